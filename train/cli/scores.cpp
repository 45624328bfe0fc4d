// The commands that give each example a number.

#include <fmt/ranges.h>
#include <lehr/autodiff/compile.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/outliers.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/cli/inputs.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/writers.h>
#include <lehr/train/eval/auroc.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/use/piecewise.h>

namespace lehr {
namespace {

std::optional<Output> output_for_scores(const ModelCommand& command) {
  if (command.out.empty()) return std::nullopt;
  return Output(command.out, {".npy", ".csv"}, inputs_of(command));
}

void write_scores(const std::optional<Output>& out, const Dataset& data, const std::string& name,
                  const std::vector<float>& scores) {
  if (!out) return fmt::print("{}", score_table(data.collection(), name, scores));
  if (out->is(".npy")) {
    write_npy(out->path(), Tensor::from(scores, {data.size()}));
  } else {
    write_file(out->path(), score_table(data.collection(), name, scores));
  }
  fmt::print("{}\n", out->path().string());
}

// Of examples in the user's units.
Energy energy_for(const EnergyCommand& command, const Model& model) {
  Energy energy = model;
  if (command.sigma) {
    require(model.takes_noise(), "--sigma is for noise-conditioned models, which this {} is not",
            model.architecture.name);
    check_noise_level(model, *command.sigma);
    energy = energy.at_noise(*command.sigma);
  }
  return command.label.empty() ? energy : energy.of_class(model.label_of(command.label));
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
                    fail("--gradient needs images of one patch, {}×{}, but these are larger", example[0],
                         example[1]);
                  energies.push_back(results[0][0]);
                  gradients->add({example, {results[1].begin(), results[1].end()}});
                }}
      .run(data);
  gradients->finish();
  return energies;
}

// Nothing if the labels do not say which examples are outliers.
std::optional<int64_t> outlier_label(const Labels& labels, const std::string& name) {
  const std::vector<std::string>& classes = labels.classes;
  if (!name.empty()) {
    const auto found = std::ranges::find(classes, name);
    require(!classes.empty(), "--outlier-class needs labels: give --labels, or a subfolder for each class");
    require(found != classes.end(), "no example has the label '{}', only {}", name, fmt::join(classes, ", "));
    require(classes.size() > 1, "every example has the label '{}', so there is no AUROC", name);
    return found - classes.begin();
  }
  if (classes.size() != 2) return std::nullopt;
  if (classes == std::vector<std::string>{"0", "1"}) return 1;
  const int64_t excess = 2 * std::ranges::count(labels.of_example, 1) - std::ssize(labels.of_example);
  return excess == 0 ? std::nullopt : std::optional<int64_t>(excess < 0 ? 1 : 0);
}

}  // namespace

void run_energy(const EnergyCommand& command) {
  const Model model = load_model(command.model);
  const Energy energy = energy_for(command, model);
  const std::optional<Output> out = output_for_scores(command);
  std::optional<Output> gradient_out;
  if (!command.gradient.empty())
    gradient_out = Output(command.gradient, {".npy"}, inputs_of(command, command.out));
  const Dataset data = load_dataset(command.in, options_for(model, command.reading));
  write_scores(out, data, "energy",
               gradient_out ? energies_with_gradients(energy, data, gradient_out->path())
                            : mean_over_patches(data, "scoring", [&](const Tensor& x) { return energy(x); }));
  if (out && gradient_out) fmt::print("{}\n", command.gradient);
}

void run_outliers(const OutliersCommand& command) {
  const Model model = load_model(command.model);
  const Function score = outlier_score(model, command.score);
  const std::optional<Output> out = output_for_scores(command);
  const Dataset data = load_dataset(command.in, options_for(model, command.reading));
  const Labels& labels = data.collection().labels;
  const std::optional<int64_t> outlier = outlier_label(labels, command.outlier_class);
  const std::vector<float> scores = mean_over_patches(data, "scoring", score);
  write_scores(out, data, "score", scores);
  if (!outlier) {
    if (labels.classes.size() > 1) tell("for an AUROC, name the outliers' label with --outlier-class");
    return;
  }
  std::vector<bool> positive;
  for (const int64_t label : labels.of_example) positive.push_back(label == *outlier);
  // Standard output may be taken by the table.
  fmt::print(out ? stdout : stderr, "AUROC {:.4f}, with the {} examples labelled {} as the outliers\n",
             auroc(scores, positive), std::ranges::count(positive, true), labels.classes[*outlier]);
}

}  // namespace lehr
