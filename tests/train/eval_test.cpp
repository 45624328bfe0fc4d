#include <lehr/train/apply/auroc.h>
#include <lehr/train/eval/classifier.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/eval/distances.h>
#include <lehr/train/eval/neighbours.h>
#include <support/known_models.h>

#include <random>

namespace lehr::testing {
namespace {

TEST_CASE("the Fréchet distance of a shifted and scaled set has its closed form") {
  const Tensor a = matmul(normal({500, 3}, Key(0)), normal({3, 3}, Key(1)));
  const double spread = sum(variance(a, 0)).item() * 500 / 499;
  CHECK(frechet_distance(a, 3 * (a - mean(a, 0)) + mean(a, 0) + 2) == near(12 + 4 * spread, 1e-4));
  // Covariances that do not commute: for 2×2 ones, tr √(AB) = √(tr AB + 2√(det AB)).
  const Tensor cross = std::sqrt(1.5) * tensor({1, 0, -1, 0, 0, 1, 0, -1}, {4, 2});
  CHECK(frechet_distance(cross * tensor({2, 1}), matmul(cross, tensor({1, 1, 0, 1}, {2, 2}))) ==
        near(5 + 3 - 2 * std::sqrt(6 + 2 * 2), 1e-5));
}

TEST_CASE("the kernel distance is its definition, and is zero on average for one distribution") {
  CHECK(kernel_distance(tensor({1, 2}, {2, 1}), tensor({0, 1}, {2, 1})) ==
        near(27 + 1 - (1 + 8 + 1 + 27) / 2.0));
  CHECK(std::abs(kernel_distance(normal({500, 8}, Key(0)), normal({500, 8}, Key(1)))) < 0.03);
}

TEST_CASE("AUROC counts the pairs that are in order, and ties as half") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<float> scores;
    std::vector<bool> positive;
    for (int i = 0; i < 30; ++i) {
      scores.push_back(static_cast<float>(random() % 8));
      positive.push_back(i % 3 == 0);
    }
    double wins = 0;
    for (int i = 0; i < 30; i += 3) {
      for (int j = 0; j < 30; ++j)
        wins += positive[j] ? 0 : scores[i] > scores[j] ? 1 : scores[i] == scores[j] ? 0.5 : 0;
    }
    CHECK(auroc(scores, positive) == near(wins / 200));
  }
}

TEST_CASE("a copy of a training example is found, across chunks") {
  const Tensor rows = normal({6000, 400}, Key(0));
  const Tensor places = tensor({7, 5999, 5300}, DType::i64);
  const std::vector<Neighbour> found = nearest_neighbours(take(rows, places) + 0.01, Dataset(rows), {});
  for (size_t i = 0; i < 3; ++i) {
    CHECK(found[i].index == places.values<int64_t>()[i]);
    CHECK(found[i].distance == near(0.01, 1e-3));
  }
}

TEST_CASE("a denoising trial measures a Gaussian's least possible error") {
  const Model model = correlated_gaussian(true);
  const Tensor rows = sample(model, 2000, Key(0));
  const DenoisingTrial trial =
      try_denoising(model, examples_to_denoise(Dataset(rows), 2000), 1, Told::sigma, Key(1));
  CHECK(trial.loss == near((1.6 / 2.6 + 0.4 / 1.4) / 2, 0.08));
}

TEST_CASE("the classifier learns its labels") {
  const Tensor bright = uniform({200, 1, 1, 1}, Key(0)) > 0.5;
  const Tensor images = 0.5 * uniform({200, 10, 9, 1}, Key(1)) + where(bright, scalar(0.3), 0);
  Collection collection;
  collection.append(RawArray::of(images.values<float>(), images.shape()));
  collection.labels = labels_from(RawArray::of(bright.values<int64_t>(), {200}));
  CHECK(Classifier(Dataset(collection))(images).labels == bright.values<int64_t>());
}

}  // namespace
}  // namespace lehr::testing
