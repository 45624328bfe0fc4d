#include <lehr/train/apply/scoring.h>

#include <fmt/ranges.h>
#include <lehr/autodiff/compile.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/density.h>
#include <lehr/models/inference/outliers.h>
#include <lehr/train/apply/auroc.h>
#include <lehr/train/apply/densities.h>
#include <lehr/train/apply/gaps.h>
#include <lehr/train/apply/piecewise.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/writers.h>
#include <lehr/train/progress.h>

namespace lehr {
namespace {

Scores write_scores(const std::optional<Output>& out, const Dataset& data, const std::string& name,
                    const std::vector<float>& scores, const MoreColumns& more = {}) {
  if (!out) return {scores, score_table(data.collection(), name, scores, more)};
  if (out->is(".npy")) {
    write_npy(out->path(), Tensor::from(scores, {data.size()}));
  } else {
    write_file(out->path(), score_table(data.collection(), name, scores, more));
  }
  return {scores};
}

// Of examples in the user's units.
Energy energy_for(const EnergyRequest& request, const Model& model) {
  Energy energy = model;
  if (request.sigma) {
    check_takes_level(model.parametrization);
    check_noise_level(model, *request.sigma);
    energy = energy.at_noise(*request.sigma);
  }
  return request.label.empty() ? energy : energy.of_class(model.label_of(request.label));
}

std::vector<float> energies_with_gradients(const Energy& energy, const Dataset& data, const Path& path) {
  const Shape& example = data.example();
  const auto gradients = make_array_writer(path, data.collection(), example);
  const auto both = compile([&](const Tensor& x) {
    const auto [value, gradient] = energy.with_gradient(x);
    return Tensors{value, gradient};
  });
  std::vector<float> energies;
  Piecewise{.job = "scoring",
            .compute = [&](const Tensor& batch, const auto&) { return both(batch); },
            .on_piece =
                [&](Pieces& pieces, int64_t, const auto& results) {
                  if (pieces.count() > 1)
                    fail("`gradient` needs images of one patch, {}×{}, but these are larger", example[0],
                         example[1]);
                  energies.push_back(results[0][0]);
                  gradients->add({example, {results[1].begin(), results[1].end()}});
                }}
      .run(data);
  gradients->finish();
  return energies;
}

std::vector<std::string> blame_cells(const Outliers& found, const Model& model) {
  const std::vector<std::string> names = model.units.names();
  std::vector<std::string> cells;
  for (const std::vector<int64_t>& features : found.blame) {
    std::string& cell = cells.emplace_back();
    for (const int64_t feature : features)
      cell += (cell.empty() ? "" : "; ") +
              (names.empty() ? fmt::format("column {}", feature + 1) : names[feature]);
  }
  return cells;
}

}  // namespace

std::optional<Output> output_for_scores(const FileRequest& request) {
  if (request.out.empty()) return std::nullopt;
  return Output(request.out, {".npy", ".csv"}, request.inputs());
}

std::optional<int64_t> outlier_label(const Labels& labels, const std::string& name) {
  const std::vector<std::string>& classes = labels.classes;
  if (!name.empty()) {
    const auto found = std::ranges::find(classes, name);
    require(!classes.empty(), "`outlier-class` needs labels: give `labels`, or a subfolder for each class");
    require(found != classes.end(), "no example has the label '{}', only {}", name, fmt::join(classes, ", "));
    require(classes.size() > 1, "every example has the label '{}', so there is no AUROC", name);
    return found - classes.begin();
  }
  if (classes.size() != 2) return std::nullopt;
  if (classes == std::vector<std::string>{"0", "1"}) return 1;
  const int64_t excess = 2 * std::ranges::count(labels.of_example, 1) - std::ssize(labels.of_example);
  return excess == 0 ? std::nullopt : std::optional<int64_t>(excess < 0 ? 1 : 0);
}

Scores energies_of_file(const EnergyRequest& request) {
  const Model model = load_model(request.model);
  const Energy energy = energy_for(request, model);
  const std::optional<Output> out = output_for_scores(request);
  std::optional<Output> gradient_out;
  if (!request.gradient.empty())
    gradient_out = Output(request.gradient, {".npy"}, request.inputs(request.out));
  const Dataset data = with_gaps_filled(model, load_dataset(request.in, options_for(model, request.reading)));
  return write_scores(out, data, "energy",
                      gradient_out
                          ? energies_with_gradients(energy, data, gradient_out->path())
                          : mean_over_patches(data, "scoring", [&](const Tensor& x) { return energy(x); }));
}

Scores densities_of_file(const DensityRequest& request) {
  const Model model = load_model(request.model);
  log_density(model, request.sigma);
  const std::optional<Output> out = output_for_scores(request);
  const Dataset data = load_dataset(request.in, options_for(model, request.reading));
  return write_scores(out, data, "log_p", log_densities(model, data, request.sigma));
}

Scores outliers_of_file(const OutlierRequest& request) {
  const Model model = load_model(request.model);
  outlier_score(model, request.score);
  const std::optional<Output> out = output_for_scores(request);
  const Dataset data = load_dataset(request.in, options_for(model, request.reading));
  return report_outliers(model, ordinary_for(model, request.model), data, request, out);
}

Scores report_outliers(const Model& model, const Ordinary& ordinary, const Dataset& data,
                       const OutlierRequest& request, const std::optional<Output>& out) {
  const Labels& labels = data.collection().labels;
  const std::optional<int64_t> outlier = outlier_label(labels, request.outlier_class);
  const Outliers found = detect_outliers(model, ordinary, data, request.score);
  const std::vector<float>& scores = found.scores;
  MoreColumns more = {{"p_value", {}}};
  for (const float share : found.p_values) more[0].second.push_back(fmt::format("{:.3g}", share));
  if (!data.is_images()) more.emplace_back("blame", blame_cells(found, model));
  Scores result = write_scores(out, data, "score", scores, more);
  if (!outlier) {
    if (labels.classes.size() > 1) notice("for an AUROC, name the outliers' label with `outlier-class`");
    return result;
  }
  std::vector<bool> positive;
  for (const int64_t label : labels.of_example) positive.push_back(label == *outlier);
  result.detection = {auroc(scores, positive), labels.classes[*outlier], std::ranges::count(positive, true)};
  return result;
}

}  // namespace lehr
