#include <lehr/train/eval/distances.h>
#include <support/testing.h>

namespace lehr::testing {
namespace {

TEST_CASE("the Fréchet distance is the same in a space with far more dimensions than vectors") {
  const Tensor a = normal({12, 3}, Key(0));
  const Tensor b = matmul(normal({30, 3}, Key(1)), normal({3, 3}, Key(2))) + 1;
  // Copies of each column, scaled to keep all lengths. A covariance of this side would take 29 GB.
  constexpr int64_t kCopies = 20'000;
  const auto widened = [&](const Tensor& x) {
    return flatten(broadcast_to(unsqueeze(x, 2), {x.size(0), 3, kCopies})) / std::sqrt(kCopies);
  };
  CHECK(frechet_distance(widened(a), widened(b)) == near(frechet_distance(a, b), 1e-5));
  CHECK(frechet_distance(widened(b), widened(a)) == near(frechet_distance(a, b), 1e-5));
}

}  // namespace
}  // namespace lehr::testing
