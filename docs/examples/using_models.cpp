// Shipped models from C++, and energies put together by hand.

#include <lehr/lehr.h>

using namespace lehr;

int main() {
  const Model model = load_model("fashion-unet");
  const Tensor samples = sample(model, 4, Key(0));
  const Tensor cleaned = denoise(model, samples + 0.2 * normal_like(samples, Key(1)));

  const Energy near_one = [](const Tensor& x) { return squared_norm(x - 1, 1) / 2; };
  const Energy near_three = [](const Tensor& x) { return squared_norm(x - 3, 1) / 2; };
  Energy both = (near_one + near_three) / 0.5;
  const Chains chains = hamiltonian([&](const Tensor&) { return both; }, zeros({1000, 1}), 100, 5, Key(2));

  const double error = sqrt(mean(square(cleaned - samples))).item();
  fmt::print("noise 0.2 became {:.3f}; the product's mean is {:.2f}\n", error, mean(chains.x).item());
  return error < 0.1 && std::abs(mean(chains.x).item() - 2) < 0.1 ? 0 : 1;
}
