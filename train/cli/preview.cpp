#include <lehr/train/cli/preview.h>

#include <lehr/autodiff/shaping.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/run/progress.h>

namespace lehr {
namespace {

void show_denoising(const Model& model, const Recipe& recipe, const DataSplit& data, const Path& path) {
  const bool bundled = recipe.data.empty();
  const bool held_out = data.held_out.size() > 0;
  const Tensor clean = bundled ? first_examples(load_dataset(bundled_images("test"), options_for(model)), 500)
                               : first_examples(held_out ? data.held_out : data.training, 100);
  Tensors examples;
  for (int64_t i = 0; i < clean.size(0); ++i) examples.push_back(slice(clean, 0, i, i + 1));
  std::vector<DenoisingTrial> trials;
  std::string scores;
  for (const double sigma : kUsualSigmas) {
    trials.push_back(
        try_denoising(model, examples, sigma, Told::nothing, Key(recipe.seed).fold(-1 - std::ssize(trials))));
    scores += fmt::format("  {:.1f} dB at σ {:g}", trials.back().psnr, sigma);
  }
  write_png(path, denoising_picture(trials));
  fmt::print("blind denoising of {} {} images:{}\n", clean.size(0),
             bundled    ? "test"
             : held_out ? "held-out"
                        : "training",
             scores);
  fmt::print("denoising  {}\n", path.string());
}

void show_samples(const Model& model, const Recipe& recipe, const Dataset& data, const Path& path) {
  Progress progress("sampling", *resolved(model, {}).steps);
  const Tensor samples = sample(model, recipe.preview, Key(recipe.seed), std::nullopt,
                                [&](int64_t done) { progress.update(done); });
  write_png(path, samples_picture(model, samples, data));
  fmt::print("samples    {}\n", path.string());
}

}  // namespace

void preview(const DataSplit& data, const RunFolder& folder) {
  const Recipe& recipe = folder.recipe();
  if (recipe.preview == 0) return;
  const Model model = load_model(folder.path());
  try {
    if (data.training.is_images() && !model.calibrated)
      show_denoising(model, recipe, data, folder.path() / "denoising.png");
    show_samples(model, recipe, data.training, folder.path() / "samples.png");
  } catch (const Error& error) {
    fail("the model is saved, but no samples were drawn: {}", error.what());
  }
}

}  // namespace lehr
