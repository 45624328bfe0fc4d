// The commands that give the user's examples back, mended.

#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/cli/inputs.h>
#include <lehr/train/data/writers.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/use/denoise_data.h>
#include <lehr/train/use/inpaint_data.h>

namespace lehr {
namespace {

void tell_estimates(const std::vector<float>& sigmas) {
  const auto [lowest, highest] = std::ranges::minmax(sigmas);
  tell(fmt::format("estimated noise: σ = {:.3g}{}", lowest,
                   highest > lowest ? fmt::format(" to {:.3g}", highest) : ""));
}

// Each example `times` over, under numbered names.
Collection repeated(const Collection& once, int64_t times) {
  if (times == 1) return once;
  Collection many;
  many.has_header = once.has_header;
  many.channels_first = once.channels_first;
  many.columns = once.columns;
  for (Column& column : many.columns) column.text.clear();
  if (const std::optional<Shape>& shape = once.file_shape) {
    const bool has_batch_axis = once.size() > 1 || ((*shape)[0] == 1 && shape->rank() > 2);
    many.file_shape = (has_batch_axis ? shape->without(0) : *shape).inserted(0, once.size() * times);
    if (!once.is_images()) many.file_shape.reset();
  }
  for (int64_t copy = 0; copy < once.size() * times; ++copy) {
    const int64_t index = copy / times;
    many.append(once[index].with_new_axis(0));
    for (size_t i = 0; i < once.columns.size(); ++i) {
      if (!once.columns[i].feature) many.columns[i].text.push_back(once.columns[i].text[index]);
    }
    if (once.files.empty()) continue;
    const Path file = once.files[index];
    many.files.push_back(fmt::format("{}-{}{}", Path(file).replace_extension().string(), copy % times + 1,
                                     file.extension().string()));
  }
  return many;
}

}  // namespace

void run_denoise(const DenoiseCommand& command) {
  const Model model = load_model(command.model);
  check_can_denoise(model);
  const Output out(command.out, kinds_for_examples(model.architecture.example), inputs_of(command));
  if (command.sigma) check_noise_level(model, *command.sigma);
  if (command.sigma && !model.takes_noise() && !model.single_sigma)
    tell("this multiscale model judges the noise by itself, so --sigma has no effect");
  const Dataset data = load_for_restoring(command.in, model, command.reading);
  const auto writer = make_writer(out, data.collection());
  const std::vector<float> sigmas = noise_levels_of(model, data, command.sigma);
  if (model.takes_noise() && !command.sigma) tell_estimates(sigmas);
  denoise_data(model, data, sigmas, [&](const Example& clean) { writer->add(clean); });
  writer->finish();
  fmt::print("{}\n", command.out);
}

void run_inpaint(const InpaintCommand& command, const Key& key) {
  require(command.count >= 1 && command.count <= 10'000, "-n must be from 1 to 10000, not {}", command.count);
  require(command.steps.value_or(1) >= 1, "--steps must be at least 1, not {}", command.steps.value_or(1));
  const Target target({{load_model(command.model)}}, command.label);
  const Output out(command.out, kinds_for_examples(target.model.architecture.example),
                   inputs_of(command, command.mask));
  DataOptions reading = command.reading;
  reading.allows_missing = true;
  const Dataset data = load_for_restoring(command.in, target.model, reading);
  const Masks masks(command.mask, data, target.model.units.columns);
  const std::vector<float> first = masks[0].values;
  tell(fmt::format("the {}mask hides {} of {} {}", data.size() > 1 ? "first example's " : "",
                   std::ranges::count(first, 1), first.size(), data.is_images() ? "pixels" : "cells"));
  const Collection results = repeated(data.collection(), command.count);
  const auto writer = make_writer(out, results);
  inpaint_data(target, data, masks, {command.count, command.steps}, key,
               [&](const Example& completion) { writer->add(completion); });
  writer->finish();
  fmt::print("{}\n", command.out);
}

}  // namespace lehr
