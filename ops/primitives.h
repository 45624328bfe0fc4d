#pragma once

#include <lehr/ops/shape.h>

#include <string_view>
#include <variant>

// X(name, operands). Each has a formula of that name in scalar/formulas-inl.h. Operands broadcast.
#define LEHR_FORMULA_OPS(X)    \
  X(broadcast, 1)              \
  X(cast, 1)                   \
  X(neg, 1)                    \
  X(abs, 1)                    \
  X(sign, 1)                   \
  X(floor, 1)                  \
  X(in_domain, 1)              \
  X(exp, 1)                    \
  X(log, 1)                    \
  X(log1p, 1)                  \
  X(sqrt, 1)                   \
  X(sin, 1)                    \
  X(cos, 1)                    \
  X(tanh, 1)                   \
  X(erf, 1)                    \
  X(sigmoid, 1)                \
  X(sigmoid_derivative, 1)     \
  X(softplus, 1)               \
  X(silu, 1)                   \
  X(silu_derivative, 1)        \
  X(silu_second_derivative, 1) \
  X(gelu, 1)                   \
  X(gelu_derivative, 1)        \
  X(relu, 1)                   \
  X(elu, 1)                    \
  X(add, 2)                    \
  X(sub, 2)                    \
  X(mul, 2)                    \
  X(div, 2)                    \
  X(pow, 2)                    \
  X(elu_gradient, 2)           \
  X(minimum, 2)                \
  X(maximum, 2)                \
  X(less, 2)                   \
  X(less_equal, 2)             \
  X(equal, 2)                  \
  X(where, 3)                  \
  X(piecewise, 3)

// X(name). What the attributes leave open, such as a sum's axes, is read off the result's shape.
#define LEHR_STRUCTURED_OPS(X) \
  X(constant)                  \
  X(sum)                       \
  X(max)                       \
  X(argmax)                    \
  X(reshape)                   \
  X(transpose)                 \
  X(slice)                     \
  X(pad)                       \
  X(concat)                    \
  X(gather)                    \
  X(scatter_add)               \
  X(matmul)                    \
  X(conv)                      \
  X(conv_input_grad)           \
  X(conv_weight_grad)          \
  X(pool)                      \
  X(spread)                    \
  X(fold_key)                  \
  X(uniform)                   \
  X(normal)

namespace lehr {

#define LEHR_ENUMERATOR(name, ...) name,
enum class Op : std::uint8_t {
  LEHR_FORMULA_OPS(LEHR_ENUMERATOR) LEHR_STRUCTURED_OPS(LEHR_ENUMERATOR)
  // The rest appear in graphs only, never on a tape.
  input,
  pack_weights,
  unfold,  // images to the [N, H, W, kernel rows, kernel columns, C] values that a convolution reads
  fold,    // its transpose
};
#undef LEHR_ENUMERATOR

inline constexpr int kPrimitiveCount = static_cast<int>(Op::input);

constexpr bool has_formula(Op op) { return op < Op::constant; }
constexpr bool is_convolution(Op op) { return op >= Op::conv && op <= Op::conv_weight_grad; }

const char* name_of(Op op);

// A size for each of an image's two axes; one number stands for both.
struct Extent {
  constexpr Extent(int64_t both) : height(both), width(both) {}
  constexpr Extent(int64_t rows, int64_t columns) : height(rows), width(columns) {}
  bool operator==(const Extent&) const = default;

  int64_t height;
  int64_t width;
};

std::string format_as(const Extent& extent);

// slice reads, and pad writes, element `start + i * step` of the larger tensor.
struct Region {
  Dims start;
  Dims step;
  bool operator==(const Region&) const = default;
};

struct Along {
  int axis = 0;
  bool operator==(const Along&) const = default;
};

// Which of matmul's operands have their last two axes swapped.
struct Transposed {
  bool left = false;
  bool right = false;
  bool operator==(const Transposed&) const = default;
};

// conv takes (input, kernel), conv_input_grad (output, kernel) and conv_weight_grad (input, output).
struct Convolution {
  Extent stride = 1;
  Extent padding = 0;
  Extent dilation = 1;
  int64_t groups = 1;
  bool operator==(const Convolution&) const = default;
};

// A convolution that the CPU has chosen to compute with Winograd's algorithm.
struct Winograd {
  Op op = Op::conv;
  int64_t stride = 1;
  Extent padding = 0;
  Extent kernel = 3;
  bool transformed = false;  // whether pack_weights has transformed the kernel, or only laid it out
  bool operator==(const Winograd&) const = default;
};

// pool sums each window and spread is its transpose; both multiply by `scale`.
struct Window {
  Extent size = 1;
  Extent stride = 1;
  Extent padding = 0;
  double scale = 1;
  bool operator==(const Window&) const = default;
};

// Compared by bits, so that NaN equals itself and the two zeros differ.
struct Number {
  double value = 0;
  bool operator==(const Number& other) const;
};

using Attributes =
    std::variant<std::monostate, Number, Axes, Region, Along, Transposed, Convolution, Winograd, Window>;

struct Primitive {
  Primitive(Op kind, const Attributes& settings = {}) : op(kind), attributes(settings) {}

  template <class T>
  const T& get() const {
    return std::get<T>(attributes);
  }
  bool operator==(const Primitive&) const = default;

  Op op;
  Attributes attributes;
};

}  // namespace lehr
