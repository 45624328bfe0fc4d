#include <lehr/train/run/preview.h>

#include <lehr/autodiff/shaping.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/progress.h>

namespace lehr {
namespace {

void show_denoising(const Model& model, const Recipe& recipe, const DataSplit& data, Preview& shown) {
  const bool bundled = recipe.data.empty();
  const bool held_out = data.held_out.size() > 0;
  const Tensor clean = bundled ? first_examples(load_dataset(bundled_images("test"), options_for(model)), 500)
                               : first_examples(held_out ? data.held_out : data.training, 100);
  Tensors examples;
  for (int64_t i = 0; i < clean.size(0); ++i) examples.push_back(slice(clean, 0, i, i + 1));
  std::vector<DenoisingTrial> trials;
  for (const double sigma : kUsualSigmas) {
    trials.push_back(
        try_denoising(model, examples, sigma, Told::nothing, Key(recipe.seed).fold(-1 - std::ssize(trials))));
    shown.psnr[sigma] = trials.back().psnr;
  }
  write_png(shown.denoising, denoising_picture(trials));
  shown.denoised = fmt::format("{} {} images", clean.size(0),
                               bundled    ? "test"
                               : held_out ? "held-out"
                                          : "training");
}

}  // namespace

Preview preview(const Recipe& recipe, const DataSplit& data, const Path& folder) {
  if (recipe.preview == 0) return {};
  const Model model = load_model(folder / kModelFileName);
  Preview shown{folder / "samples.png"};
  try {
    if (data.training.is_images() && density_noise(model.parametrization) > 0) {
      shown.denoising = folder / "denoising.png";
      show_denoising(model, recipe, data, shown);
    }
    const Tensor samples = sample(model, recipe.preview, Key(recipe.seed), std::nullopt,
                                  Progress("sampling", *resolved(model, {}).steps));
    write_png(shown.samples, samples_picture(model, samples, data.training));
    return shown;
  } catch (const Error& error) {
    fail("the model is saved, but no samples were drawn: {}", error.what());
  }
}

}  // namespace lehr
