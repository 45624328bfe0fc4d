// The commands that use a trained model.

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/ops/profile.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/cli/writers.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/pieces.h>
#include <lehr/train/run/metrics.h>
#include <lehr/train/run/progress.h>

#include <cmath>
#include <deque>
#include <numeric>

namespace lehr {
namespace {

// For each result of a function, its values for all the pieces of one example.
using Results = std::vector<std::vector<float>>;

// Runs a function on batches of pieces, and hands on each example's results as soon as they are complete, so
// that memory does not grow with the data.
class BatchMapper {
 public:
  using Receive = std::function<void(const Pieces&, const Results&)>;

  BatchMapper(const Dataset& data, const std::function<Tensors(const Tensor&)>& f, Receive receive)
      : data_(data), function_(compile(f)), receive_(std::move(receive)) {}

  void run(const std::string& job) {
    constexpr int64_t kValuesInABatch = 1 << 18;
    const size_t each = data_.example().product();
    const size_t batch_values = each * std::clamp<size_t>(kValuesInABatch / each, 1, 4096);
    Progress progress(job, data_.size());
    for (int64_t index = 0; index < data_.size(); ++index) {
      const Pieces pieces = waiting_.emplace_back(data_, index);
      for (int64_t piece = 0; piece < pieces.count(); ++piece) {
        batch_.resize(batch_.size() + each);
        pieces.read(piece, std::span(batch_).last(each));
        if (batch_.size() < batch_values && (index + 1 < data_.size() || piece + 1 < pieces.count()))
          continue;
        run_batch();
        if (finished_ > 0) progress.update(finished_);
      }
    }
  }

 private:
  void run_batch() {
    const int64_t count = std::ssize(batch_) / data_.example().product();
    Results values;
    for (const Tensor& result : function_(Tensor::from(batch_, data_.example().inserted(0, count))))
      values.push_back(result.values<float>());
    batch_.clear();
    results_.resize(values.size());
    for (int64_t piece = 0; piece < count; ++piece) {
      for (size_t i = 0; i < values.size(); ++i) {
        const size_t each = values[i].size() / count;
        keep(std::span(values[i]).subspan(piece * each, each), results_[i]);
      }
      if (++pieces_done_ == waiting_.front().count()) finish_example();
    }
  }

  void keep(std::span<const float> values, std::vector<float>& kept) const {
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      fail("the result for {} is not finite: it is too far from the training data",
           data_.collection().name_of(finished_));
    kept.insert(kept.end(), values.begin(), values.end());
  }

  void finish_example() {
    receive_(waiting_.front(), results_);
    waiting_.pop_front();
    for (std::vector<float>& kept : results_) kept.clear();
    pieces_done_ = 0;
    ++finished_;
  }

  const Dataset& data_;
  CompiledFunction<Tensors(const Tensor&)> function_;
  Receive receive_;
  std::deque<Pieces> waiting_;
  std::vector<float> batch_;
  Results results_;  // of the first example that is waiting
  int64_t pieces_done_ = 0;
  int64_t finished_ = 0;
};

}  // namespace

void run_inpaint(const InpaintCommand&, const Key&) {}
void run_outliers(const OutliersCommand&) {}
void run_eval(const EvalCommand&, const Key&) {}
void run_energy(const EnergyCommand& command) {
  const Model model = load_model(command.model);
  const Shape& example = model.architecture.example;
  std::optional<Output> out;
  std::optional<Output> gradient_out;
  if (!command.out.empty())
    out = Output(command.out, {".npy", ".csv"}, {command.in, metrics_beside(command.model)});
  if (!command.gradient.empty())
    gradient_out = Output(command.gradient, {".npy"}, {command.in, out ? command.out : command.in});
  const Dataset data = load_dataset(command.in, options_for(model, command.reading));
  const auto gradients =
      gradient_out ? make_array_writer(gradient_out->path(), data.collection(), example) : nullptr;

  std::vector<float> energies;
  const auto compute = [&](const Tensor& x) {
    if (!gradients) return Tensors{model(x)};
    const auto [energy, gradient] = vjp(std::cref(model), x, ones({x.size(0)}));
    return Tensors{energy, gradient};
  };
  BatchMapper(data, compute, [&](const Pieces& pieces, const Results& results) {
    energies.push_back(static_cast<float>(std::reduce(results[0].begin(), results[0].end(), 0.0) /
                                          static_cast<double>(pieces.count())));
    if (!gradients) return;
    require(pieces.count() == 1, "--gradient needs images of one patch, {}×{}, but these are larger",
            example[0], example[1]);
    gradients->add({example, results[1]});
  }).run("scoring");

  if (gradients) gradients->finish();
  if (out && out->is(".npy")) {
    write_npy(out->path(), Tensor::from(energies, {data.size()}));
  } else {
    const std::string table = score_table(data.collection(), "energy", energies);
    if (!out) return fmt::print("{}", table);
    write_file(out->path(), table);
  }
  fmt::print("{}\n{}", command.out, gradients ? command.gradient + "\n" : "");
}

void run_denoise(const DenoiseCommand& command) {
  const Model model = load_model(command.model);
  const Output out(command.out, kinds_for_examples(model.architecture.example),
                   {command.in, metrics_beside(command.model)});
  if (command.sigma) {
    require(*command.sigma > 0 && std::isfinite(*command.sigma), "--sigma must be a positive number, not {}",
            *command.sigma);
    if (!model.single_sigma)
      tell("this multiscale model judges the noise by itself, so --sigma has no effect");
  }
  DataOptions reading = options_for(model, command.reading);
  reading.keep_originals = true;
  const Dataset data = load_dataset(command.in, reading);
  const auto writer = make_writer(out, data.collection());
  BatchMapper(
      data, [&](const Tensor& x) { return Tensors{denoise(model, x, command.sigma)}; },
      [&](const Pieces& pieces, const Results& results) { writer->add(pieces.assemble(results[0])); })
      .run("denoising");
  writer->finish();
  fmt::print("{}\n", command.out);
}

}  // namespace lehr
