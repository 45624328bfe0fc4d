#include <lehr/train/eval/sample_judge.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/eval/distances.h>
#include <lehr/train/eval/neighbours.h>
#include <lehr/train/eval/samples.h>

namespace lehr {
namespace {

constexpr const char* kRealData = "real data";
constexpr int64_t kMostReferences = 10'000;
constexpr size_t kMostClassesListed = 20;

const char* remark_on_features(const Dataset& training) {
  if (!training.is_images()) return "Distances are between the standardised columns.";
  if (training.classes().size() < 2)
    return "The data has no classes, so distances are in a random network's features. They are not Inception "
           "scores.";
  return "Distances are in the features of a small classifier trained on this data, and are not Inception "
         "scores. The classes of samples are model-labelled, by that classifier.";
}

Tensor some_of(const Dataset& data, int64_t most) {
  const Dataset part = shuffled_part(data, most);
  return part.rows(0, part.size());
}

void report_nearness(Report& report, const std::string& column, const std::vector<Neighbour>& neighbours) {
  std::vector<double> distances;
  for (const Neighbour& neighbour : neighbours) distances.push_back(neighbour.distance);
  std::ranges::sort(distances);
  report.set(column, {"nearest_median", "to the nearest training example, median"},
             distances[distances.size() / 2]);
  report.set(column, {"nearest_percentile", "  the closest 1% are within"},
             distances[distances.size() / 100]);
}

}  // namespace

SampleJudge::SampleJudge(const Dataset& reference, const Dataset& training, Report& report)
    : reference_(reference), training_(training), report_(report), units_(training.units()) {
  if (training.is_images()) classifier_.emplace(training);
  const Dataset some = shuffled_part(reference, kMostReferences);
  const Classifier::Verdict verdict = look_at(some.rows(0, some.size()));
  reference_features_ = verdict.features;
  report.remark(remark_on_features(training));
  if (!classifier_ || training.classes().size() < 2 || reference.classes() != training.classes()) return;
  report.set(kRealData, {"classifier_accuracy", "the classifier's accuracy on the data"},
             mean(cast(some.labels() == Tensor::from(verdict.labels, {some.size()}), DType::f32)).item());
}

Classifier::Verdict SampleJudge::look_at(const Tensor& examples) const {
  return classifier_ ? (*classifier_)(examples) : Classifier::Verdict{units_.encode(examples)};
}

Tensor SampleJudge::features_of(const Dataset& data) const {
  return look_at(some_of(data, kMostReferences)).features;
}

void SampleJudge::compare(const std::string& column, const Tensor& examples, const Tensor& reference) const {
  const auto [features, labels] = look_at(examples);
  report_.set(column, {"samples", "samples"}, static_cast<double>(examples.size(0)));
  report_.set(column, {"frechet_distance", "Fréchet distance"}, frechet_distance(features, reference));
  report_.set(column, {"kernel_distance", "kernel distance"}, kernel_distance(features, reference));
  const std::vector<std::string>& classes = training_.classes();
  if (!classifier_ || classes.size() < 2) return;

  std::vector<double> shares(classes.size());
  for (const int64_t label : labels) shares[label] += 1 / static_cast<double>(labels.size());
  report_.set(column, {"classes_found", fmt::format("classes found, of {}", classes.size())},
              static_cast<double>(std::ssize(shares) - std::ranges::count(shares, 0)));
  report_.set(column, {"rarest_class_share", "share of the rarest class"}, std::ranges::min(shares));
  for (size_t i = 0; i < classes.size() && classes.size() <= kMostClassesListed; ++i)
    report_.set(column, {"share_" + classes[i], "  share of class " + classes[i]}, shares[i]);
}

void SampleJudge::judge_real_data(int64_t count) const {
  if (&training_ != &reference_) {
    compare(kRealData, some_of(training_, count), reference_features_);
    return report_nearness(report_, kRealData,
                           nearest_neighbours(some_of(reference_, count), training_, units_));
  }
  const auto [rest, held] = reference_.split(std::min(count, reference_.size() / 2));
  compare(kRealData, some_of(held, count), features_of(rest));
  report_nearness(report_, kRealData, nearest_neighbours(some_of(held, count), rest, units_));
  report_.remark(
      "Without `training-data`, `data` stands in for it, and the real data is a part of that against the "
      "rest.");
}

Tensor SampleJudge::judge(const std::string& column, const Tensor& samples) const {
  compare(column, samples, reference_features_);
  const std::vector<Neighbour> neighbours = nearest_neighbours(samples, training_, units_);
  report_nearness(report_, column, neighbours);
  return training_.is_images() ? neighbours_picture(samples, neighbours, training_) : Tensor();
}

}  // namespace lehr
