#include <lehr/train/eval/classifier.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/conv.h>
#include <lehr/train/data/batches.h>
#include <lehr/train/optim/adam.h>
#include <lehr/train/optim/schedule.h>
#include <lehr/train/progress.h>

namespace lehr {
namespace {

constexpr int64_t kFeatures = 64;
constexpr int64_t kBatch = 64;
constexpr int64_t kMostSteps = 2500;
constexpr int64_t kMostEpochs = 30;

using Network = std::function<Tensors(const Tensor&)>;

// Stages halve the sides until they are 8 at most.
Network build(const Parameters& parameters, Shape image, int64_t classes) {
  const Conv2d stem(parameters / "stem", std::exchange(image[2], 16), 16);
  std::vector<Conv2d> stages;
  while (std::max(image[0], image[1]) > 8 && std::min(image[0], image[1]) > 1) {
    const Shape halved{image[0] / 2, image[1] / 2, std::min<int64_t>(2 * image[2], 64)};
    stages.emplace_back(parameters / "stages" / std::ssize(stages), image[2], halved[2]);
    image = halved;
  }
  const Linear hidden(parameters / "hidden", image.product(), kFeatures);
  const Linear out(parameters / "out", kFeatures, std::max<int64_t>(classes, 1));
  return [=](const Tensor& x) {
    Tensor h = relu(stem(4 * x - 2));
    for (const Conv2d& stage : stages) h = relu(stage.pooled(h));
    const Tensor features = silu(hidden(flatten(h)));
    return Tensors{features, out(features)};
  };
}

void fit(const Network& network, const Parameters& parameters, const Dataset& data) {
  const int64_t steps = std::clamp<int64_t>(kMostEpochs * data.size() / kBatch, 100, kMostSteps);
  const CosineSchedule schedule{.peak = 4e-3, .warmup = 50, .steps = steps};
  const Adam adam(parameters, {.clip = 5, .weight_decay = 0.05});
  const auto step = compile([&](const Tensor& images, const Tensor& labels) {
    const auto loss = [&] { return -mean(gather(log_softmax(network(images)[1]), unsqueeze(labels, 1), 1)); };
    adam.update(value_and_grad(loss, parameters.variables()), schedule(adam.steps()));
  });
  Batches batches(data, kBatch, 0, false);
  Progress progress("training a classifier", steps);
  for (int64_t done = 0; done < steps; progress.update(++done))
    step(batches.examples(done), batches.labels(done));
}

}  // namespace

Classifier::Classifier(const Dataset& images) {
  require(images.is_images(), "the classifier is for images, but the examples have shape {}",
          images.example());
  const Parameters parameters(Key(0));
  const Network network = build(parameters, images.example(), std::ssize(images.classes()));
  if (images.classes().size() > 1) fit(network, parameters, images);
  features_and_logits_ = compile(network);
}

Classifier::Verdict Classifier::operator()(const Tensor& images) const {
  constexpr int64_t kAtOnce = 500;
  Tensors features;
  Tensors labels;
  for (int64_t first = 0; first < images.size(0); first += kAtOnce) {
    const Tensors results =
        features_and_logits_(slice(images, 0, first, std::min(first + kAtOnce, images.size(0))));
    features.push_back(results[0]);
    labels.push_back(argmax(results[1], 1));
  }
  return {concat(features, 0), concat(labels, 0).values<int64_t>()};
}

}  // namespace lehr
