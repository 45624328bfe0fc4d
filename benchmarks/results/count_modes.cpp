// Counts the different triples of digits in images that have one in each channel.
//   lehr-count-modes DIGITS LABELS IMAGES…

#include <lehr/lehr.h>
#include <lehr/train/eval/classifier.h>

#include <cmath>

using namespace lehr;

void count_modes(const Classifier& classifier, const char* path) {
  constexpr double kModes = 1000;
  const Dataset data = load_dataset(path);
  const Tensor planes = reshape(transpose(data.rows(0, data.size()), {0, 3, 1, 2}), {-1, 28, 28, 1});
  const std::vector<int64_t> digits = classifier(planes).labels;
  std::map<int64_t, double> shares;
  for (size_t i = 0; i < digits.size(); i += 3)
    shares[100 * digits[i] + 10 * digits[i + 1] + digits[i + 2]] += 1 / static_cast<double>(data.size());
  double divergence = 0;
  for (const auto& [mode, share] : shares) divergence += share * std::log(share * kModes);
  fmt::print("{}: {} modes of 1000 in {} images (model-labelled), {:.3f} nats from uniform\n", path,
             shares.size(), data.size(), divergence);
}

int main(int argc, char** argv) try {
  require(argc >= 4, "usage: lehr-count-modes DIGITS LABELS IMAGES…");
  const Classifier classifier(load_dataset(argv[1], {.labels = argv[2]}));
  for (const char* path : std::span(argv, argc).subspan(3)) count_modes(classifier, path);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
