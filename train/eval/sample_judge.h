#pragma once

#include <lehr/train/eval/classifier.h>
#include <lehr/train/eval/report.h>

namespace lehr {

// Compares samples with data: by distances between their features, by the classes that they cover, and by how
// close they come to single training examples. Images are judged in the features of a classifier that learns
// from `training`, and tables in their standardised columns.
class SampleJudge {
 public:
  static constexpr int64_t kFewestExamples = 4;

  // `training` may be `reference` itself.
  SampleJudge(const Dataset& reference, const Dataset& training, Report& report);

  // Gives the column "real data" the figures that up to `count` real examples get.
  void judge_real_data(int64_t count) const;
  // Returns a picture of images beside their nearest neighbours, or nothing for a table.
  Tensor judge(const std::string& column, const Tensor& samples) const;

 private:
  Classifier::Verdict look_at(const Tensor& examples) const;
  Tensor features_of(const Dataset& data) const;
  void compare(const std::string& column, const Tensor& examples, const Tensor& reference) const;

  const Dataset& reference_;
  const Dataset& training_;
  Report& report_;
  Units units_;
  std::optional<Classifier> classifier_;
  Tensor reference_features_;
};

}  // namespace lehr
