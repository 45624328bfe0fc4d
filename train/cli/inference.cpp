// The commands that use a trained model.

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/ops/profile.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/cli/output.h>
#include <lehr/train/data/dataset.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/run/progress.h>

#include <cmath>

namespace lehr {
namespace {

// Runs `f` on the data a batch at a time, and joins each of its results.
Tensors map_batches(const std::string& job, const Dataset& data,
                    const std::function<Tensors(const Tensor&)>& f) {
  constexpr int64_t kValuesInABatch = 1 << 18;
  const int64_t batch = std::clamp<int64_t>(kValuesInABatch / data.example().product(), 1, 4096);
  const auto compiled = compile(f);
  Progress progress(job, data.size());
  std::vector<Tensors> pieces;
  for (int64_t first = 0; first < data.size(); first += batch) {
    const int64_t count = std::min(batch, data.size() - first);
    const Tensors results = compiled(data.rows(first, count));
    pieces.resize(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const Tensor overflowed = max(!is_finite(flatten(results[i])), 1);
      if (max(overflowed).item() != 0) {
        fail("the result for example {} (counted from 0) is not finite: it is too far from the training data",
             first + argmax(overflowed).values<int64_t>()[0]);
      }
      pieces[i].push_back(results[i]);
    }
    progress.update(first + count);
  }
  Tensors joined;
  for (const Tensors& parts : pieces) joined.push_back(concat(parts, 0));
  return joined;
}

std::string energy_table(const Tensor& energies) {
  std::string text = "index,energy\n";
  int64_t index = 0;
  for (const float energy : energies.values<float>()) text += fmt::format("{},{}\n", index++, energy);
  return text;
}

}  // namespace

void run_sample(const SampleCommand& command) {
  require(command.count >= 1, "-n must be at least 1, not {}", command.count);
  require(command.steps >= 1, "--steps must be at least 1, not {}", command.steps);
  const Model model = load_model(command.model);
  const Output out(command.out, kinds_for_examples(model.architecture.example), {command.model});
  std::optional<Profile> profile;
  if (command.profile) profile.emplace();
  Progress progress("sampling", command.steps);
  const Tensor samples = sample(model, command.count, Key(command.seed), command.steps,
                                [&](int64_t done) { progress.update(done); });
  if (profile) fmt::print("{}", profile->table());
  out.write_examples(samples);
  fmt::print("{}\n", command.out);
}

void run_energy(const EnergyCommand& command) {
  const Model model = load_model(command.model);
  std::optional<Output> out;
  std::optional<Output> gradient_out;
  if (!command.out.empty()) out = Output(command.out, {".npy", ".csv"}, {command.model, command.in});
  if (!command.gradient.empty()) {
    gradient_out =
        Output(command.gradient, {".npy"}, {command.model, command.in, out ? command.out : command.in});
  }
  const Dataset data = load_dataset(command.in, model.architecture.example);
  const Tensors results = map_batches("scoring", data, [&](const Tensor& x) {
    if (!gradient_out) return Tensors{model(x)};
    const auto [energies, gradients] = vjp(std::cref(model), x, ones({x.size(0)}));
    return Tensors{energies, gradients};
  });

  if (gradient_out) write_npy(gradient_out->path(), data.in_original_layout(results[1]));
  if (!out) return fmt::print("{}", energy_table(results[0]));
  out->is(".npy") ? write_npy(out->path(), results[0]) : write_file(out->path(), energy_table(results[0]));
  fmt::print("{}\n{}", command.out, gradient_out ? command.gradient + "\n" : "");
}

void run_denoise(const DenoiseCommand& command) {
  const Model model = load_model(command.model);
  const Output out(command.out, kinds_for_examples(model.architecture.example), {command.model, command.in});
  if (command.sigma) {
    require(*command.sigma > 0 && std::isfinite(*command.sigma), "--sigma must be a positive number, not {}",
            *command.sigma);
    if (!model.single_sigma)
      fmt::print(stderr, "this multiscale model judges the noise by itself, so --sigma has no effect\n");
  }
  const Dataset data = load_dataset(command.in, model.architecture.example);
  const Tensor denoised = map_batches(
      "denoising", data, [&](const Tensor& x) { return Tensors{denoise(model, x, command.sigma)}; })[0];
  out.write_examples(out.is(".npy") ? data.in_original_layout(denoised) : denoised);
  fmt::print("{}\n", command.out);
}

}  // namespace lehr
