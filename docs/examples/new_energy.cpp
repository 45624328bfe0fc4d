// A new energy, trained on a noisy ring and then sampled.

#include <lehr/lehr.h>

using namespace lehr;

// A product of experts, each of which dislikes one side of a line.
struct Experts {
  Experts(const Parameters& parameters, const Architecture& architecture)
      : lines(parameters / "lines", architecture.example.product(), architecture.width),
        strengths(parameters / "strengths", architecture.width, 1, Bias::no) {}

  Tensor operator()(const Tensor& x) const { return 10 * strengths(softplus(8 * lines(flatten(x)))); }

  Linear lines;
  Linear strengths;
};

int main() {
  register_energy<Experts>("experts", "a product of softplus experts");

  const Tensor angle = 6.2832 * uniform({4000}, Key(0));
  const Dataset ring(stack({cos(angle), sin(angle)}, 1) + 0.02 * normal({4000, 2}, Key(1)));
  const Recipe recipe{
      .model = "experts", .width = 128, .sigma_max = 1, .steps = 5000, .batch = 256, .lr = 0.02};
  Trainer trainer(recipe, ring);
  while (trainer.steps_done() < recipe.steps) trainer.step();

  const Tensor radius = norm(sample(trainer.model(), 500, Key(2)), 1);
  const double miss = mean(abs(radius - 1)).item();
  fmt::print("samples lie {:.3f} from the ring, on average\n", miss);
  return miss < 0.1 ? 0 : 1;
}
