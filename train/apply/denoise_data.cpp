#include <lehr/train/apply/denoise_data.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/train/apply/piecewise.h>

#include <cmath>

namespace lehr {
namespace {

bool takes_any_size(const Model& model, const Dataset& data) {
  return data.fit() != Fit::resize && model.locality();
}

// A tile's activations then take about half a gigabyte.
int64_t longest_tile(const Model& model) {
  return static_cast<int64_t>(
      512 * std::sqrt(32.0 / static_cast<double>(std::max<int64_t>(32, model.architecture.width))));
}

float median_of(std::vector<float> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

float noise_of_table(const Model& model, const Dataset& data) {
  constexpr int64_t kEnoughRows = 4096;
  const Dataset some = data.shuffled(std::min(data.size(), kEnoughRows));
  const auto estimate = compile([&](const Tensor& rows) { return estimate_noise(model, rows); });
  return estimate(some.rows(0, some.size())).values<float>()[0];
}

}  // namespace

Dataset load_for_restoring(const Path& path, const Model& model, const DataOptions& reading) {
  DataOptions options = options_for(model, reading);
  options.keep_originals = true;
  options.any_size = model.locality() && options.size.empty();
  return load_dataset(path, options);
}

std::vector<float> estimate_noise(const Model& model, const Dataset& data) {
  constexpr int64_t kPiecesAlongASide = 3;
  constexpr float kLeastNoisyShare = 0.1;
  if (!data.is_images()) return std::vector<float>(data.size(), noise_of_table(model, data));
  const auto estimate = compile([&](const Tensor& batch) {
    return Tensors{estimate_noise(model, batch), mean(may_be_noisy(batch), feature_axes(batch))};
  });
  const int64_t grid = takes_any_size(model, data) ? model.locality()->grid : 1;
  const auto cut = [&](int axis, int64_t side) {
    // Padding has no noise, so a piece must need none.
    const int64_t length = std::min(side < grid ? side : side - side % grid, data.example()[axis]);
    return Cuts::samples(side, length, kPiecesAlongASide);
  };
  std::vector<float> of_pieces;
  std::vector<float> sigmas;
  const auto note = [&](Pieces&, int64_t, const auto& results) {
    if (results[1][0] > kLeastNoisyShare) of_pieces.push_back(results[0][0]);
  };
  const auto conclude = [&](Pieces&) {
    sigmas.push_back(of_pieces.empty() ? static_cast<float>(training_noise(model.parametrization).lowest)
                                       : median_of(of_pieces));
    of_pieces.clear();
  };
  Piecewise{.job = "measuring the noise",
            .cutting = {.by_channel = true, .ignores_alpha = takes_any_size(model, data), .along = cut},
            .compute = [&](const Tensor& batch, const auto&) { return estimate(batch); },
            .on_piece = note,
            .on_example = conclude}
      .run(data);
  return sigmas;
}

std::vector<float> noise_levels_of(const Model& model, const Dataset& data, std::optional<double> given) {
  const std::optional<double> level = level_to_denoise(model, given);
  return level ? std::vector<float>(data.size(), static_cast<float>(*level)) : estimate_noise(model, data);
}

void denoise_data(const Model& model, const Dataset& data, const std::vector<float>& sigmas,
                  const std::function<void(const Example&)>& receive) {
  const auto clean =
      compile([&](const Tensor& batch, const Tensor& sigma) { return denoise(model, batch, sigma); });
  Cutting cutting{.by_channel = true, .ignores_alpha = takes_any_size(model, data)};
  if (takes_any_size(model, data))
    cutting.along = [&](int, int64_t side) {
      return Cuts::tiles(side, longest_tile(model), *model.locality());
    };
  const auto compute = [&](const Tensor& batch, const std::vector<int64_t>& owners) {
    std::vector<float> levels;
    for (const int64_t owner : owners) levels.push_back(sigmas[owner]);
    return Tensors{clean(batch, Tensor::from(levels, {batch.size(0)}))};
  };
  Piecewise{
      .job = "denoising",
      .cutting = cutting,
      .compute = compute,
      .on_piece = [](Pieces& pieces, int64_t piece, const auto& results) { pieces.add(piece, results[0]); },
      .on_example = [&](Pieces& pieces) { receive(std::move(pieces).assemble()); }}
      .run(data);
}

}  // namespace lehr
