// What does not reach the output adds nothing to any derivative, and costs nothing where it need not.

#include <lehr/ops/compile/trace.h>
#include <support/calculus.h>

#include <random>

namespace lehr::testing {
namespace {

// Derivatives by the input and the weights, to the third order and through every transform.
Tensors all_derivatives(const MultiFunction& f, const Tensors& inputs) {
  const Tensor& x = inputs[0];
  const Tensor v = normal_like(x, Key(5));
  const auto under = [&](const Tensors& in) -> Function {
    return [&f, w = in[1]](const Tensor& y) { return f({y, w}); };
  };
  const MultiFunction curvature = [&](const Tensors& in) {
    return curvature_along(under(in), in[0], v).curvature;
  };
  Tensors results = value_and_derivatives(f, inputs);
  results.insert(results.end(), {jvp(f, inputs, {v, ones_like(inputs[1])}).gradient, hvp(under(inputs), x, v),
                                 curvature(inputs)});
  std::ranges::move(grad(curvature, inputs), std::back_inserter(results));
  return results;
}

// f must not depend on x where `kept` is false, so whatever stands there must change no derivative.
void check_ignores(const MultiFunction& f, const Tensor& kept, const Shape& shape, const Shape& weights) {
  const Tensor x = 0.5 + uniform(shape, Key(1));
  const Tensor w = 0.1 + uniform(weights, Key(2)) / 4;
  const auto eager = [&](const Tensors& inputs) { return all_derivatives(f, inputs); };
  const auto compiled = compile(eager);
  const Tensors expected = eager({x, w});
  for (const Tensor& result : expected) REQUIRE(min(is_finite(result)).item() == 1);
  for (const double poison : std::initializer_list<double>{0, -1, NAN, INFINITY}) {
    INFO("poison ", poison);
    const Tensors inputs = {where(kept, x, poison), w};
    CHECK_PASSES(check_close("eager", eager(inputs), expected, 1e-5));
    CHECK_PASSES(check_close("compiled", compiled(inputs), expected, 1e-3));
  }
}

Tensor flags(const std::vector<double>& values, const Shape& shape) { return tensor(values, shape) > 0; }

Tensor scaled_root(const Tensor& x, const Tensor& w) {
  static const MultiFunction kOp = custom_op(
      "scaled_root", [](const Tensors& in) { return in[1] * sqrt(in[0]); },
      [](const Tensors& in, const Tensor&, const Tensor& g) {
        return Tensors{g * in[1] / (2 * sqrt(in[0])), sum_to(g * sqrt(in[0]), in[1].shape())};
      });
  return kOp({x, w});
}

// A seeded network that keeps the rows of its [4, 3] input apart, and positive.
Tensor random_network(unsigned seed, const Tensor& x, const Tensor& w) {
  std::mt19937 random(seed);
  Tensors values = {x};
  for (int count = 0; count < 6; ++count) {
    const Tensor a = values.back();
    const Tensor b = values[random() % values.size()];
    const Tensor row = slice(w, 0, 0, 1);
    switch (random() % 14) {
      case 0: values.push_back(sqrt(a) * row); break;
      case 1: values.push_back(log1p(a) / b); break;
      case 2: values.push_back(pow(a, row) + b); break;
      case 3: values.push_back(matmul(a, w)); break;
      case 4: values.push_back(transpose(linear(sqrt(w), a))); break;
      case 5: values.push_back(reshape(sqrt(reshape(a, {2, 6})), {4, 3})); break;
      case 6: values.push_back(concat({slice(a, 1, 1, 3), slice(b, 1, 0, 1)}, 1)); break;
      case 7: values.push_back(a / sum(b, 1, Keep::dims)); break;
      case 8: values.push_back(softmax(a) + max(b, 1, Keep::dims)); break;
      case 9: values.push_back(scaled_root(a, row)); break;
      case 10: values.push_back(where(a > 1, log(a) + 1, relu(b) * a)); break;
      case 11: values.push_back(take(a, tensor({2, 0, 0}, DType::i64), 1) * norm(b, 1, Keep::dims)); break;
      case 12:
        values.push_back(reshape(conv1d(unsqueeze(a, 2), unsqueeze(row, 2), {.padding = 1}), {4, 3}));
        break;
      default: values.push_back(gelu(a) + elu(b)); break;
    }
  }
  return values.back() * sum(w);
}

TEST_CASE("unselected rows of random networks leave no trace") {
  const Tensor kept = flags({1, 0, 1, 0}, {4, 1});
  for (unsigned seed = 0; seed < 30; ++seed) {
    INFO("seed ", seed);
    const Tensor condition = seed % 2 == 0 ? kept : broadcast_to(kept, {4, 3});
    check_ignores(
        [&](const Tensors& in) { return sum(sin(where(condition, random_network(seed, in[0], in[1]), 0))); },
        kept, {4, 3}, {3, 3});
  }
}

TEST_CASE("unselected elements leave no trace in the weights that they meet") {
  const Tensor kept = flags({1, 0, 0, 0, 1, 0}, {2, 3});
  const auto check = [&](const MultiFunction& branch) {
    check_ignores([&](const Tensors& in) { return square(sum(where(kept, branch(in), in[1]))); }, kept,
                  {2, 3}, {3});
  };
  check([](const Tensors& in) { return in[1] * sqrt(in[0]); });
  check([](const Tensors& in) { return in[1] * in[0] * in[0]; });
  check([](const Tensors& in) { return scaled_root(in[0], in[1]); });
  check([](const Tensors& in) { return transpose(log(transpose(in[0] * in[1]))); });
}

TEST_CASE("unselected columns of a product leave no trace") {
  const Tensor kept = flags({1, 0, 1}, {3});
  check_ignores([&](const Tensors& in) { return sum(where(kept, sqrt(matmul(in[1], log1p(in[0]))), 0)); },
                kept, {2, 3}, {4, 2});
}

TEST_CASE("a branch that nothing selects leaves no trace") {
  const Tensor none = flags({0, 0}, {2, 1});
  const auto f = [&](const Tensors& in) {
    return sum(square(where(none, matmul(in[1], sqrt(in[0])), in[1])));
  };
  check_ignores(f, none, {2, 2}, {2, 2});
}

TEST_CASE("the pole of an element that is left out is not felt") {
  const Tensor x = tensor({0, 4});
  const std::vector<Function> functions = {
      [](const Tensor& y) { return sum(slice(log(y), 0, 1, 2)); },
      [](const Tensor& y) { return sum(take(log(y), tensor({1}, DType::i64))); },
      [](const Tensor& y) { return max(log(y)); },
      [](const Tensor& y) { return sum(relu(log(y))); },
      [](const Tensor& y) { return sum(maximum(log(y), -100)); },
      [](const Tensor& y) { return -sum(minimum(-log(y), 100)); },
      [](const Tensor& y) { return sum(clamp(log(y), -100, 100)); }};
  for (const Function& f : functions) {
    CHECK_CLOSE(grad(f, x), tensor({0, 0.25}), 0);
    CHECK_CLOSE(hessian(f, x), tensor({0, 0, 0, -0.0625}, {2, 2}), 0);
    CHECK(jvp(f, x, ones({2})).gradient.item() == 0.25);
    CHECK(curvature_along(f, x, ones({2})).curvature.item() == -0.0625);
  }
  CHECK_CLOSE(jacobian(sqrt, x), tensor({INFINITY, 0, 0, 0.25}, {2, 2}), 0);
  const Function root = [](const Tensor& y) { return sqrt(relu(y)); };
  CHECK_CLOSE(derivative(root, tensor({-1, 4}), 2), tensor({0, -0.03125}), 0);
  CHECK_CLOSE(jvp(root, tensor({-1, 4}), ones({2})).gradient, tensor({0, 0.25}), 0);
}

TEST_CASE("custom rules that are not elementwise, not linear or their own transpose hold under a mask") {
  const auto gradient_with = [](const Function& forward, const Function& rule) {
    const MultiFunction op = custom_op(
        "op", [&](const Tensors& x) { return forward(x[0]); },
        [&](const Tensors&, const Tensor&, const Tensor& g) { return Tensors{rule(g)}; });
    return grad([&](const Tensor& x) { return sum(where(flags({1, 0}, {2}), 5 * op({square(x)}), 0)); },
                tensor({1, 2}));
  };
  const Function same = [](const Tensor& x) { return x; };
  const Function swap = [](const Tensor& x) { return take(x, tensor({1, 0}, DType::i64)); };
  CHECK_CLOSE(gradient_with(swap, swap), tensor({0, 20}), 0);
  CHECK_CLOSE(gradient_with(same, [](const Tensor& g) { return clamp(g, -1, 1); }), tensor({2, 0}), 0);
  CHECK_CLOSE(gradient_with(same, sign), tensor({2, 0}), 0);
  MultiFunction symmetric;
  symmetric = custom_op(
      "swap", [&](const Tensors& x) { return swap(x[0]); },
      [&](const Tensors&, const Tensor&, const Tensor& g) { return Tensors{symmetric({g})}; });
  CHECK_CLOSE(gradient_with(swap, [&](const Tensor& g) { return symmetric({g}); }), tensor({0, 20}), 0);
}

// How many ops of a double backward select, or make something to select by.
int64_t selections(const Function& activation, const Function& head, int depth) {
  const Tensor x = ones({4, 8});
  Trace trace;
  const auto loss = [&](const Tensor& w) {
    const auto energy = [&](Tensor h) {
      for (int layer = 0; layer < depth; ++layer) h = activation(linear(h, w) / 3);
      return sum(head(h));
    };
    return squared_norm(grad(energy, x));
  };
  const Graph graph = remove_dead_nodes(trace.finish({grad(loss, trace.argument({{8, 8}}))}).graph);
  return std::ranges::count_if(graph.nodes, [](const Node& node) {
    return node.op() == Op::where || node.op() == Op::piecewise || node.spec.dtype == DType::boolean;
  });
}

TEST_CASE("masks cost the layers of an ordinary network nothing") {
  const auto per_layer = [](const Function& activation, const Function& head) {
    return selections(activation, head, 4) - selections(activation, head, 3);
  };
  CHECK(per_layer(silu, square) == 0);
  CHECK(per_layer(relu, square) == 5);  // the rule, its transpose, the rule again, and two comparisons
  CHECK(per_layer(silu, [](const Tensor& h) { return slice(log_softmax(h), 1, 0, 1); }) == 0);
  const Function huber = [](const Tensor& h) { return where(abs(h) < 1, h * h / 2, abs(h) - 0.5); };
  CHECK(per_layer(silu, huber) == 0);
  CHECK(per_layer(silu, [&](const Tensor& h) { return slice(huber(exp(h)), 1, 0, 1); }) == 0);
  CHECK(per_layer(silu, [](const Tensor& h) { return where(h < 0, exp(h), where(h < 1, 1 + h, 2 * h)); }) ==
        0);
}

}  // namespace
}  // namespace lehr::testing
