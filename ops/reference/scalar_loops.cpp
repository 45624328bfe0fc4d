#include <lehr/ops/reference/loops.h>
#include <lehr/ops/scalar/convert.h>

#include <cmath>
#include <numbers>

namespace lehr::reference {
namespace {
namespace formula {

using std::abs, std::floor, std::exp, std::expm1, std::log, std::log1p, std::sqrt, std::sin, std::cos,
    std::tanh, std::erf, std::pow;

template <class T>
T select(bool condition, T a, T b) {
  return condition ? a : b;
}

template <class T>
T normal_cdf(T x) {
  return std::erfc(-x / std::numbers::sqrt2_v<T>) / 2;
}

unsigned mul_high(unsigned a, unsigned b) { return static_cast<unsigned>(std::uint64_t{a} * b >> 32); }

#include <lehr/ops/scalar/formulas-inl.h>
#include <lehr/ops/scalar/random-inl.h>

}  // namespace formula

template <class Real>
Real compute(Op op, const std::array<Real, 3>& x) {
#define LEHR_OPERANDS_1 x[0]
#define LEHR_OPERANDS_2 x[0], x[1]
#define LEHR_OPERANDS_3 x[0], x[1], x[2]
#define LEHR_CASE(name, operands) \
  case Op::name: return formula::name(LEHR_OPERANDS_##operands);
  switch (op) {
    LEHR_FORMULA_OPS(LEHR_CASE)
    default: return 0;
  }
}

template <class Real>
void elementwise_in(const Call& call) {
  const int count = static_cast<int>(call.group.inputs.size());
  std::array<Strides, 3> strides;
  std::array<bool, 3> whole{};
  for (int k = 0; k < count; ++k) {
    strides[k] = broadcast_strides(call.input_shape(k), call.shape());
    whole[k] = call.input_shape(k) == call.shape();
  }
  const int64_t elements = call.shape().product();
  for (int64_t i = 0; i < elements; ++i) {
    std::array<Real, 3> x{};
    for (int k = 0; k < count; ++k) {
      const int64_t offset = whole[k] ? i : offset_of(i, call.shape(), strides[k]);
      x[k] = visit_dtype(call.group.input_spec(k).dtype,
                         [&]<class T>(T) { return static_cast<Real>(call.input<T>(k)[offset]); });
    }
    const Real result = compute(call.node().op(), x);
    visit_dtype(call.node().spec.dtype, [&]<class T>(T) { call.output<T>()[i] = convert<T>(result); });
  }
}

unsigned low_word(int64_t value) { return static_cast<unsigned>(value); }
unsigned high_word(int64_t value) { return static_cast<unsigned>(static_cast<std::uint64_t>(value) >> 32); }

}  // namespace

void elementwise(const Call& call) {
  const auto is_integer = [](const Node& node) { return node.spec.dtype == DType::i64; };
  // long double holds every i64 exactly.
  return std::ranges::any_of(call.group.graph.nodes, is_integer) ? elementwise_in<long double>(call)
                                                                 : elementwise_in<double>(call);
}

void constant(const Call& call) {
  visit_dtype(call.node().spec.dtype,
              [&]<class T>(T) { *call.output<T>() = convert<T>(call.node().primitive.get<Number>().value); });
}

void fold_key(const Call& call) {
  const int64_t data = *call.input<int64_t>(1);
  unsigned words[4] = {low_word(data), high_word(data), 0, 1};  // The 1 keeps keys apart from drawn numbers.
  formula::philox(words, *call.input<int64_t>(0));
  *call.output<int64_t>() = static_cast<int64_t>(std::uint64_t{words[1]} << 32 | words[0]);
}

void random(const Call& call) {
  const int64_t first = call.group.inputs.size() > 1 ? *call.input<int64_t>(1) : 0;
  const int64_t end = first + call.shape().product();
  for (int64_t block = first / 4; 4 * block < end; ++block) {
    unsigned words[4] = {low_word(block), high_word(block), 0, 0};
    formula::philox(words, *call.input<int64_t>(0));
    std::array<double, 4> values{};
    for (int k = 0; k < 4; ++k) values[k] = formula::unit_interval<double>(words[k] >> 9);
    if (call.node().op() == Op::normal) {
      formula::make_normal(values[0], values[1]);
      formula::make_normal(values[2], values[3]);
    }
    visit_dtype(call.node().spec.dtype, [&]<class T>(T) {
      for (int64_t i = std::max(4 * block, first); i < std::min(4 * block + 4, end); ++i) {
        call.output<T>()[i - first] = convert<T>(values[i % 4]);
      }
    });
  }
}

}  // namespace lehr::reference
