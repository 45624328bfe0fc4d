#include <lehr/train/apply/auroc.h>

#include <lehr/ops/error.h>

#include <algorithm>

namespace lehr {

double auroc(const std::vector<float>& scores, const std::vector<bool>& positive) {
  require(scores.size() == positive.size(), "auroc: there are {} scores but {} labels", scores.size(),
          positive.size());
  std::vector<float> negatives;
  std::vector<float> positives;
  for (size_t i = 0; i < scores.size(); ++i) (positive[i] ? positives : negatives).push_back(scores[i]);
  require(!positives.empty() && !negatives.empty(),
          "auroc: there must be both positive and negative examples");
  std::ranges::sort(negatives);
  double wins = 0;
  for (const float score : positives) {
    const auto tied = std::ranges::equal_range(negatives, score);
    wins += static_cast<double>(tied.begin() - negatives.begin()) + static_cast<double>(tied.size()) / 2;
  }
  return wins / static_cast<double>(positives.size() * negatives.size());
}

}  // namespace lehr
