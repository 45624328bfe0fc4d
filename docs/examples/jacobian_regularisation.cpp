// Jacobian regularisation (Hoffman, Roberts and Yaida): a classifier whose logits change little with its
// input.

#include <lehr/lehr.h>

using namespace lehr;

constexpr int64_t kClasses = 3;

// Each example's ‖v·J‖², where J is the Jacobian of its logits.
Tensor projected(const Function& logits, const Tensor& x, const Tensor& v) {
  return squared_norm(vjp(logits, x, v).gradient, 1);
}

// The mean of ‖J‖², from a backward pass for each class.
Tensor exact_penalty(const Function& logits, const Tensor& x) {
  Tensors rows;
  for (int64_t k = 0; k < kClasses; ++k)
    rows.push_back(
        projected(logits, x, broadcast_to(slice(eye(kClasses), 0, k, k + 1), {x.size(0), kClasses})));
  return mean(sum(stack(rows, 0), 0));
}

// The same on average, from one pass: a random unit vector sees a share of 1/classes.
Tensor random_penalty(const Function& logits, const Tensor& x, const Key& key) {
  const Tensor v = normal({x.size(0), kClasses}, key);
  return kClasses * mean(projected(logits, x, v / norm(v, 1, Keep::dims)));
}

struct Result {
  double accuracy;
  double exact;
  double estimate;
};

Result train(double strength) {
  const Tensor labels = cast(kClasses * uniform({4000, 1}, Key(0)), DType::i64);
  const Tensor angles = 2.1 * cast(labels, DType::f32);
  const Tensor x = concat({cos(angles), sin(angles)}, 1) + 0.25 * normal({4000, 2}, Key(1));

  const Parameters parameters(Key(2));
  const Linear hidden(parameters / "hidden", 2, 32);
  const Linear out(parameters / "out", 32, kClasses);
  const Function logits = [&](const Tensor& points) { return out(tanh(hidden(points))); };

  const Adam adam(parameters);
  const Generator generator(3);
  const auto loss = [&] {
    return -mean(gather(log_softmax(logits(x)), labels, 1)) +
           strength * random_penalty(logits, x, generator.next());
  };
  const auto step = compile([&] { adam.update(value_and_grad(loss, parameters.variables()), scalar(0.02)); });
  for (int i = 0; i < 200; ++i) step();
  return {mean(cast(argmax(logits(x), 1, Keep::dims) == labels, DType::f32)).item(),
          exact_penalty(logits, x).item(), random_penalty(logits, x, Key(4)).item()};
}

int main() {
  const Result plain = train(0);
  const Result smooth = train(0.05);
  for (const auto& [accuracy, exact, estimate] : {plain, smooth})
    fmt::print("accuracy {:.3f}, ‖J‖² {:.3f}, estimated as {:.3f}\n", accuracy, exact, estimate);
  const bool unbiased = std::abs(plain.estimate / plain.exact - 1) < 0.1;
  return unbiased && smooth.exact < plain.exact / 5 && smooth.accuracy > 0.98 ? 0 : 1;
}
