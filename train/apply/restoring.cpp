#include <lehr/train/apply/restoring.h>

#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/impute.h>
#include <lehr/train/apply/denoise_data.h>
#include <lehr/train/apply/inpaint_data.h>
#include <lehr/train/apply/piecewise.h>
#include <lehr/train/data/writers.h>
#include <lehr/train/progress.h>

namespace lehr {
namespace {

void notice_estimates(const std::vector<float>& sigmas) {
  const auto [lowest, highest] = std::ranges::minmax(sigmas);
  notice(fmt::format("estimated noise: σ = {:.3g}{}", lowest,
                     highest > lowest ? fmt::format(" to {:.3g}", highest) : ""));
}

void check_count(int64_t count) {
  require(count >= 1 && count <= 10'000, "`count` must be from 1 to 10000, not {}", count);
}

// Each example `times` over, under numbered names.
Collection repeated(const Collection& once, int64_t times) {
  if (times == 1) return once;
  std::vector<int64_t> indices;
  for (int64_t copy = 0; copy < once.size() * times; ++copy) indices.push_back(copy / times);
  Collection many = once.subset(indices);
  for (int64_t copy = 0; std::string& name : many.files) {
    const Path file = name;
    name = fmt::format("{}-{}{}", Path(file).replace_extension().string(), copy++ % times + 1,
                       file.extension().string());
  }
  return many;
}

}  // namespace

void denoise_file(const DenoisingRequest& request) {
  const Model model = load_model(request.model);
  const bool estimates = !level_to_denoise(model, request.sigma);
  if (request.sigma && assumed_noise(model.parametrization) == 0 && model.example().rank() == 3)
    notice("this multiscale model sees the level of noise in an image, so `sigma` changes little");
  const Output out(request.out, kinds_for_examples(model.example()), request.inputs());
  const Dataset data = load_for_restoring(request.in, model, request.reading);
  require(data.complete().size() == data.size(), "{} has gaps: impute them before denoising", request.in);
  const auto writer = make_writer(out, data.collection());
  const std::vector<float> sigmas = noise_levels_of(model, data, request.sigma);
  if (estimates) notice_estimates(sigmas);
  denoise_data(model, data, sigmas, [&](const Example& clean) { writer->add(clean); });
  writer->finish();
}

void inpaint_file(const InpaintingRequest& request) {
  check_count(request.count);
  const Target target({{load_model(request.model)}}, request.label);
  const Output out(request.out, kinds_for_examples(target.model.example()), request.inputs(request.mask));
  DataOptions reading = request.reading;
  reading.allows_missing = true;
  const Dataset data = load_for_restoring(request.in, target.model, reading);
  const Masks masks(request.mask, data, target.model.units.names());
  const std::vector<float> first = masks[0].values;
  notice(fmt::format("the {}mask hides {} of {} {}", data.size() > 1 ? "first example's " : "",
                     std::ranges::count(first, 1), first.size(), data.is_images() ? "pixels" : "cells"));
  const Collection results = repeated(data.collection(), request.count);
  const auto writer = make_writer(out, results);
  inpaint_data(target, data, masks, {request.count, request.steps}, Key(request.seed),
               [&](const Example& completion) { writer->add(completion); });
  writer->finish();
}

void impute_file(const ImputingRequest& request) {
  const int64_t count = request.count.value_or(1);
  check_count(count);
  const Model model = load_model(request.model);
  require(model.example().rank() == 1, "{} is a model of images: use inpaint, with a mask", request.model);
  const Output out(request.out, {".csv", ".tsv", ".npy"}, request.inputs());
  const Dataset data = load_for_restoring(request.in, model, request.reading);
  notice(fmt::format("{} of {} rows have gaps", data.size() - data.complete().size(), data.size()));
  const Collection results = repeated(data.collection(), count);
  const auto writer = make_writer(out, results);
  const Progress progress("imputing", data.size());
  const int64_t width = data.example()[0];
  const int64_t most = ceil_div(kValuesInABatch, count * width);
  for (int64_t first = 0; first < data.size(); first += most) {
    const Tensor rows = data.rows(first, std::min(most, data.size() - first));
    const Key key = Key(request.seed).fold(first);
    const auto report = [&](int64_t done) { progress.update(first + done); };
    const std::vector<float> values =
        (request.count ? draw_completions(model, rows, count, key, report) : impute(model, rows, key, report))
            .values<float>();
    for (auto row = values.begin(); row != values.end(); row += width)
      writer->add({data.example(), {row, row + width}});
  }
  writer->finish();
}

}  // namespace lehr
