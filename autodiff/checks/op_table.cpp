#include <lehr/autodiff/checks/op_table.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

constexpr int64_t n = kAnySize;
using In = const Tensors&;

OpRow unary(const char* name, Tensor (*f)(const Tensor&), bool positive = false) {
  return {name, [f](In x) { return f(x[0]); }, {{n, 37}}, {}, "", positive};
}

OpRow binary(const char* name, Tensor (*f)(const Operand&, const Operand&), bool positive = false) {
  return {
      name,    [f](In x) { return f(x[0], x[1]); }, {{n, 1, 19}, {3, 19}}, {{2, 3}, {4}}, "do not broadcast",
      positive};
}

OpRow reduction(const std::string& name, Tensor (*f)(const Tensor&, const Over&, Keep)) {
  return {name,
          [f](In x) { return f(x[0], {1, -1}, Keep::nothing); },
          {{n, 3, 2, 19}},
          {{5}},
          name + ": axis 1 is out of range for shape [5]"};
}

OpRow convolution(const std::string& name, const Shape& image, const Shape& kernel, Convolution options) {
  return {"conv2d " + name,
          [options](In x) { return conv2d(x[0], x[1], options); },
          {image, kernel},
          {{8, 32, 32, 99}, kernel},
          "conv2d: the input has 99 channels (shape [8, 32, 32, 99]) but the kernel expects"};
}

OpRow on_images(const char* name, MultiFunction f, const Shape& image) {
  return {name, std::move(f), {image}, {{4, 4}}, "expected images as N,H,W,C but the shape is [4, 4]"};
}

Tensor indices(const Tensor& like, const std::vector<int64_t>& values, const Shape& shape) {
  return Tensor::from(values, shape).to(like.device());
}

Key key_beside(const Tensor& x) { return Key(Key(7).bits().to(x.device())).fold(3); }

std::vector<OpRow> elementwise_rows() {
  return {
      unary("neg", operator-),
      unary("abs", abs),
      unary("sign", sign),
      unary("floor", floor),
      unary("square", square),
      unary("sqrt", sqrt, true),
      unary("exp", exp),
      unary("log", log, true),
      unary("log1p", log1p, true),
      unary("sin", sin),
      unary("cos", cos),
      unary("tanh", tanh),
      unary("erf", erf),
      unary("sigmoid", sigmoid),
      unary("softplus", softplus),
      unary("elu", elu),
      unary("silu", silu),
      unary("gelu", gelu),
      unary("relu", relu),
      unary("leaky_relu", [](const Tensor& x) { return leaky_relu(x, 0.2); }),
      unary("clamp", [](const Tensor& x) { return clamp(x, -0.5, 0.7); }),
      unary("pow by a number", [](const Tensor& x) { return pow(x, 5) + pow(x, 3) + pow(2, x); }),
      unary("cast",
            [](const Tensor& x) { return cast(cast(x, DType::f64) * cast(3 * x, DType::i64), x.dtype()); }),
      unary("masks",
            [](const Tensor& x) { return x * (((x > -1) & (x <= 0)) | !(x < 1)) + x * is_finite(x); }),
      unary("uniform", [](const Tensor& x) { return x * uniform(x.shape(), key_beside(x), x.dtype()); }),
      unary("normal", [](const Tensor& x) { return x * normal_like(x, key_beside(x)); }),
      binary("add", operator+),
      binary("sub", operator-),
      binary("mul", operator*),
      binary("div", operator/, true),
      binary("pow", pow, true),
      binary("minimum", minimum),
      binary("maximum", maximum),
      binary("where", [](const Operand& a, const Operand& b) { return where(a < b, a * b, a); }),
      binary("comparisons",
             [](const Operand& a, const Operand& b) { return a * (a >= b) + b * (a != b) + (a == a); }),
  };
}

std::vector<OpRow> array_rows() {
  return {
      reduction("sum", sum),
      reduction("mean", mean),
      reduction("variance", variance),
      reduction("squared_norm", squared_norm),
      reduction("norm", norm),
      reduction("max", max),
      reduction("min", min),
      reduction("logsumexp", logsumexp),
      {"sum of all", [](In x) { return sum(square(x[0])); }, {{n, 37}}},
      {"sum of rows",
       [](In x) { return sum(x[0], 0, Keep::dims); },
       {{n, 37}},
       {{}},
       "sum: axis 0 is out of range"},
      {"argmax",
       [](In x) { return gather(x[0], argmax(x[0], 1, Keep::dims), 1); },
       {{n, 19}},
       {{3, 0}},
       "argmax: shape [3, 0] has no elements along the reduced axes"},
      {"softmax", [](In x) { return softmax(x[0]); }, {{n, 19}}, {{}}, "softmax: axis -1 is out of range"},
      {"log_softmax",
       [](In x) { return log_softmax(x[0], 0); },
       {{5, n}},
       {{}},
       "log_softmax: axis 0 is out of range"},
      {"normalize",
       [](In x) { return normalize(x[0], {1, 3}); },
       {{n, 5, 2, 3}},
       {{5}},
       "normalize: axis 1 is out"},
      {"reshape",
       [](In x) { return sin(reshape(sin(x[0]), {-1, 6})); },
       {{n, 3, 4}},
       {{5}},
       "reshape: shape [5] has 5 elements, which do not fill shape [-1, 6]"},
      {"broadcast_to",
       [](In x) { return broadcast_to(x[0], {2, x[0].size(0), 5}); },
       {{n, 1}},
       {{3, 2}},
       "broadcast_to: shape [3, 2] does not broadcast to [2, 3, 5]"},
      {"transpose",
       [](In x) { return transpose(x[0], {2, 0, 1}); },
       {{n, 3, 19}},
       {{2, 2, 2, 2}},
       "transpose: [2, 0, 1] is not an order of the axes of shape [2, 2, 2, 2]"},
      {"slice",
       [](In x) { return slice(x[0], 1, 2, -1, 3); },
       {{n, 11, 5}},
       {{4, 2}},
       "slice: 2 to -1 is out of range for axis 1 of shape [4, 2]"},
      {"pad",
       [](In x) { return pad(x[0], {1, 0, 2}, {0, 3, 1}); },
       {{n, 2, 5}},
       {{4}},
       "pad: shape [4] needs 1 counts"},
      {"concat",
       [](In x) { return concat({x[0], x[1], x[0]}, 1); },
       {{3, n, 5}, {3, 2, 5}},
       {{3, 1}, {4, 1}},
       "concat: shapes [3, 1] and [4, 1] differ outside axis 1"},
      {"stack",
       [](In x) { return stack(x, -1); },
       {{n, 3}, {n, 3}},
       {{2}, {3}},
       "stack: shapes [2] and [3] differ"},
      {"take",
       [](In x) { return take(x[0], indices(x[0], {4, 0, 4}, {3}), 1); },
       {{n, 5, 3}},
       {{2, 3}},
       "gather: index 4 is out of range for axis 1 of size 3"},
      {"scatter_add",
       [](In x) { return scatter_add(x[0], indices(x[0], {1, 3, 1}, {1, 3}), x[1], 1); },
       {{n, 4}, {n, 3}},
       {{2, 4}, {2, 2}},
       "scatter_add: the updates are"},
  };
}

std::vector<OpRow> product_rows() {
  const auto product = [](In x) { return matmul(x[0], x[1]); };
  const std::string mismatch = "matmul: the inner sizes of shapes [2, 3] and [4, 5] differ";
  return {
      {"matmul", product, {{n, 19}, {19, 21}}, {{2, 3}, {4, 5}}, mismatch},
      {"matmul of any depth", product, {{5, n}, {n, 3}}, {{2, 3}, {4, 5}}, mismatch},
      {"matmul of vectors", product, {{n}, {n}}, {{}, {}}, "matmul: the inner sizes"},
      {"matmul, batched", product, {{n, 1, 3, 4}, {2, 4, 5}}, {{2, 3, 4}, {5, 4, 3}}, "do not broadcast"},
      {"linear",
       [](In x) { return linear(x[0], x[1]); },
       {{n, 2, 19}, {5, 19}},
       {{2, 3}, {3, 2}},
       "linear: an input of shape [2, 3] does not fit a weight of shape [3, 2]"},
      convolution("3x3", {n, 6, 5, 3}, {5, 3, 3, 3}, {.padding = 1}),
      convolution("3x3, unpadded", {2, 7, 6, n}, {n, 3, 3, n}, {}),
      convolution("3x3, stride 2", {n, 7, 8, 2}, {3, 3, 3, 2}, {.stride = 2, .padding = 1}),
      convolution("4x4, stride 2", {n, 10, 7, 2}, {3, 4, 4, 2}, {.stride = 2, .padding = {1, 2}}),
      convolution("1x1", {n, 3, 3, 5}, {4, 1, 1, 5}, {}),
      convolution("5x2, stride 3", {n, 9, 6, 2}, {3, 5, 2, 2}, {.stride = 3, .padding = 1}),
      convolution("grouped and dilated", {n, 7, 7, 4}, {6, 3, 2, 2}, {{2, 1}, {2, 1}, 2, 2}),
      {"conv2d after a box filter",
       [](In x) { return conv2d(mean_pool2d(x[0], 2, {.stride = 1, .padding = 1}), x[1], {.stride = 2}); },
       {{n, 6, 8, 2}, {3, 3, 3, 2}},
       {{1, 1, 1, 2}, {3, 3, 3, 2}},
       "conv2d: a 3x3 window does not fit"},
      {"conv2d_transpose",
       [](In x) { return conv2d_transpose(x[0], x[1], {2, 1, 2, 2}, {1, 0}); },
       {{n, 3, 4, 4}, {4, 3, 3, 3}},
       {{1, 3, 3, 2}, {4, 3, 3, 3}},
       "conv2d_transpose: the input has 2 channels"},
      {"conv1d",
       [](In x) { return conv1d(x[0], x[1], {.stride = 2, .padding = 1}); },
       {{n, 9, 2}, {3, 4, 2}},
       {{9, 2}, {3, 4, 2}},
       "conv1d: expected N,L,C and O,L,I"},
      on_images("mean_pool2d", [](In x) { return mean_pool2d(x[0], 2); }, {n, 5, 6, 19}),
      on_images("mean_pool2d, overlapping", [](In x) { return mean_pool2d(x[0], {3, 2}, {2, 1}); },
                {2, 5, 6, n}),
      on_images("max_pool2d", [](In x) { return max_pool2d(x[0], 2); }, {n, 4, 6, 3}),
      on_images("max_pool2d, overlapping", [](In x) { return max_pool2d(x[0], 3, {2, 1}); }, {n, 5, 4, 3}),
      on_images("upsample2d", [](In x) { return upsample2d(x[0], {2, 3}); }, {n, 3, 2, 5}),
  };
}

}  // namespace

const std::vector<OpRow>& op_table() {
  static const std::vector<OpRow> kRows = [] {
    std::vector<OpRow> rows;
    for (const auto part : {elementwise_rows, array_rows, product_rows})
      std::ranges::move(part(), std::back_inserter(rows));
    return rows;
  }();
  return kRows;
}

}  // namespace lehr
