#include <lehr/benchmarks/measure.h>
#include <lehr/lehr.h>

#include <cmath>

namespace lehr {
namespace {

// peers/torch_ops.py has the same list.
struct TimedOp {
  const char* name;
  Tensor (*function)(const Tensor& x, const Tensor& other);
  int arrays;  // of the full size, read or written
};

constexpr TimedOp kOps[] = {
    {"add", [](const Tensor& x, const Tensor& y) { return x + y; }, 3},
    {"mul", [](const Tensor& x, const Tensor& y) { return x * y; }, 3},
    {"exp", [](const Tensor& x, const Tensor&) { return exp(x); }, 2},
    {"tanh", [](const Tensor& x, const Tensor&) { return tanh(x); }, 2},
    {"sigmoid", [](const Tensor& x, const Tensor&) { return sigmoid(x); }, 2},
    {"softplus", [](const Tensor& x, const Tensor&) { return softplus(x); }, 2},
    {"elu", [](const Tensor& x, const Tensor&) { return elu(x); }, 2},
    {"silu", [](const Tensor& x, const Tensor&) { return silu(x); }, 2},
    {"relu", [](const Tensor& x, const Tensor&) { return relu(x); }, 2},
    {"gelu", [](const Tensor& x, const Tensor&) { return gelu(x); }, 2},
    {"sum", [](const Tensor& x, const Tensor&) { return sum(x, -1); }, 1},
    {"logsumexp", [](const Tensor& x, const Tensor&) { return logsumexp(x, -1); }, 1},
    {"softmax", [](const Tensor& x, const Tensor&) { return softmax(x); }, 2},
    {"transpose", [](const Tensor& x, const Tensor&) { return transpose(x); }, 2},
    {"matmul", [](const Tensor& x, const Tensor& y) { return matmul(x, y); }, 3},
    {"conv2d", [](const Tensor& x, const Tensor& y) { return conv2d(x, y, {.padding = 1}); }, 2},
};

// Both operands' shapes for `side`² elements, and the arithmetic if that is what limits the op.
std::tuple<Shape, Shape, double> operands_for(std::string_view op, int64_t side) {
  const auto elements = static_cast<double>(side * side);
  if (op != "conv2d")
    return {{side, side}, {side, side}, op == "matmul" ? 2 * elements * static_cast<double>(side) : 0};
  const int64_t channels = std::clamp<int64_t>(side / 16, 1, 32);
  const int64_t image_side = std::min<int64_t>(side / 4 * 4, side <= 64 ? 4 : 32);
  return {{side * side / (image_side * image_side * channels), image_side, image_side, channels},
          {channels, 3, 3, channels},
          18 * elements * static_cast<double>(channels)};
}

void measure_op(const TimedOp& op, int64_t side, double budget, std::vector<Measurement>& results) {
  const Generator generator(0);
  const auto [shape, other_shape, flops] = operands_for(op.name, side);
  const Tensor x = normal(shape, generator.next());
  const Tensor other = normal(other_shape, generator.next());
  const Function f = [&](const Tensor& y) { return op.function(y, other); };
  const Tensor cotangent = normal_like(f(x), generator.next());
  const Function gradient_of = [&](const Tensor& y) { return vjp(f, y, cotangent).gradient; };
  // With respect to both the input and the cotangent, as training by score matching needs.
  const MultiFunction gradient_of_both = [&](const Tensors& in) { return vjp(f, in[0], in[1]).gradient; };

  const std::string name = fmt::format("{} {}", op.name, x.size());
  results.push_back({name, "value", time_call([&] { f(x); }, budget), flops,
                     4.0 * op.arrays * static_cast<double>(x.size()), excerpt_of(f(x))});
  results.push_back(
      {name, "gradient", time_call([&] { gradient_of(x); }, budget), 0, 0, excerpt_of(gradient_of(x))});
  const auto second = [&] { return vjp(gradient_of_both, Tensors{x, cotangent}, x).gradient.back(); };
  results.push_back({name, "second gradient", time_call(second, budget), 0, 0, excerpt_of(second())});
}

}  // namespace

std::vector<Measurement> measure_ops(double budget) {
  std::vector<Measurement> results;
  for (const TimedOp& op : kOps) {
    for (const int64_t side : {4, 64, 512, 4096}) {
      // A product of 16 million elements would take longer than all the rest.
      measure_op(op, op.name == std::string_view("matmul") ? std::min<int64_t>(side, 1024) : side, budget,
                 results);
    }
  }
  const Tensor x = normal({4096, 4096}, Key(0));
  const auto measure_chain = [&](const char* name, const Function& chain_of_ops) {
    const auto fused = compile(chain_of_ops);
    results.push_back({fmt::format("{} {}", name, x.size()), "value",
                       time_call([&] { fused(x); }, 5 * budget), 0,
                       2.0 * static_cast<double>(x.spec().bytes()), excerpt_of(fused(x))});
  };
  measure_chain("fused cubic", [](const Tensor& y) { return (2 * y + 1) * y * y - 3; });
  measure_chain("fused ELU chain", [](const Tensor& y) { return 0.5 * elu(2 * y + 1) * y - square(y); });
  return results;
}

}  // namespace lehr
