#include <lehr/train/run/training.h>

#include <fmt/ranges.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/samplers/registry.h>
#include <lehr/ops/profile.h>
#include <lehr/train/apply/ordinary.h>
#include <lehr/train/data/fit_units.h>
#include <lehr/train/progress.h>
#include <lehr/train/run/signals.h>

#include <ranges>

namespace lehr {
namespace {

// Otherwise they would quietly learn from a mixture, or wait for each other for ever.
void check_ranks_start_alike(const std::string& fingerprint, const Trainer& trainer) {
  require(ranks_agree(fingerprint), "the ranks found different data; this one has {}", fingerprint);
  require(ranks_agree(std::to_string(trainer.steps_done())),
          "the ranks found different checkpoints: the run folder must be shared by all nodes");
}

std::string description_of(const Feature& feature) {
  std::string text(format_as(feature.kind));
  if (feature.kind == ColumnKind::category) text += fmt::format(" of {}", feature.slots());
  if (feature.warp.width > 0 && feature.kind != ColumnKind::constant) text += ", heavy tail";
  if (feature.codes.empty() && feature.kind != ColumnKind::constant && feature.tame != Interval())
    text += ", winsorised";
  return text;
}

void announce(const Trainer& trainer, const DataSplit& data, const RunFolder& folder) {
  const Recipe& recipe = trainer.recipe();
  const Model& model = trainer.in_training();
  const size_t classes = data.training.classes().size();
  notice(fmt::format(
      "{} of width {} ({} parameters) by {} on {} examples of shape {} ({} more held out{}), in {}",
      recipe.model, recipe.width, model.parameters.count(), recipe.loss, data.training.size(),
      data.training.example(), data.held_out.size(), classes > 1 ? fmt::format(", {} classes", classes) : "",
      folder.path().string()));
  if (!data.training.is_images()) announce_columns(model.units, data.training.collection());
  if (ranks().count > 1)
    notice(fmt::format("{} ranks of {} threads share each batch", ranks().count, thread_count()));
  if (trainer.steps_done() > 0) notice(fmt::format("resuming after step {}", trainer.steps_done()));
}

// Lets go of the trainer before it draws.
TrainedRun finish(std::unique_ptr<Trainer>& trainer, const DataSplit& data, const RunFolder& folder,
                  bool profiled) {
  announce(*trainer, data, folder);
  std::optional<Profile> profile;
  if (profiled) profile.emplace();
  train_to_end(*trainer, data, folder);
  const std::string kernels = profile ? profile->table() : "";
  profile.reset();
  const Recipe recipe = trainer->recipe();
  trainer.reset();
  return {folder.path() / kModelFileName, kernels, preview(recipe, data, folder.path())};
}

std::unique_ptr<Trainer> trainer_for(const ResolvedRecipe& chosen, const DataSplit& data,
                                     const BaseDensity& base = {}) {
  auto trainer = std::make_unique<Trainer>(chosen.recipe, data.training, CompileOptions(),
                                           RunContext{data.held_out, base});
  if (chosen.chose_sampler) resolved(trainer->in_training(), {chosen.recipe.sampler});
  return trainer;
}

TrainedRun start(const TrainingRequest& request) {
  if (!request.out.empty() && ranks().is_first()) check_unused(request.out);
  const ResolvedRecipe chosen =
      resolve_recipe({request.recipe, request.settings, request.default_model}, request.data);
  const DataSplit data = hold_out(chosen.data, chosen.recipe);
  std::unique_ptr<Trainer> trainer = trainer_for(chosen, data);
  RunFacts facts = request.machine;
  facts["examples"] = chosen.data.fingerprint();
  check_ranks_start_alike(facts["examples"], *trainer);
  if (!ranks().is_first()) {
    follow_to_end(*trainer);
    return {};
  }
  const Path title = !request.recipe.empty() ? request.recipe : chosen.data.is_images() ? "quick" : "table";
  const RunFolder folder(request.out.empty() ? unused_run_path(title.stem()) : Path(request.out),
                         chosen.recipe, facts);
  try {
    save_ordinary(folder.path(), ordinary_examples(chosen.data));
    return finish(trainer, data, folder, request.profile);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception&) {
    if (trainer && trainer->steps_done() == 0) folder.discard();
    throw;
  }
}

TrainedRun resume(const TrainingRequest& request) {
  require(request.recipe.empty() && request.out.empty(),
          "`resume` continues a run as it was set up, so it cannot take a recipe or `out`: start a new run "
          "from it with `init`");
  const RunFolder folder(request.resume);
  // Another device, precision or thread count rounds differently, so those of the start hold by default.
  RunFacts facts = request.machine;
  facts.insert(folder.facts().begin(), folder.facts().end());
  if (facts.contains("threads"))
    set_thread_count(static_cast<int>(value_as<int64_t>("threads", facts["threads"])));
  if (facts.contains("precision")) set_precision(parse_precision(facts["precision"]));
  const DeviceScope scope(facts.contains("device") ? device_of_rank(facts["device"]) : default_device());

  const ResolvedRecipe chosen = resolve_resumed(folder.recorded(), request.settings, request.data);
  const std::string fingerprint = chosen.data.fingerprint();
  require(fingerprint == facts["examples"],
          "the data has changed since the run in {} began (from {} to {}): restore it, or start a new run "
          "with `init`",
          request.resume, facts["examples"], fingerprint);
  const DataSplit data = hold_out(chosen.data, chosen.recipe);
  std::unique_ptr<Trainer> trainer = trainer_for(chosen, data, folder.saved_base());
  folder.restore(*trainer);
  require(chosen.recipe.steps >= trainer->steps_done(),
          "the run has already taken {} steps, so it cannot end at step {}", trainer->steps_done(),
          chosen.recipe.steps);
  check_ranks_start_alike(fingerprint, *trainer);
  if (!ranks().is_first()) {
    follow_to_end(*trainer);
    return {};
  }
  folder.write_recipe(chosen.recipe);
  save_ordinary(folder.path(), ordinary_examples(chosen.data));
  return finish(trainer, data, folder, request.profile);
}

}  // namespace

void announce_columns(const Units& units, const Collection& data) {
  const auto list = [](std::string_view title, const std::vector<std::string>& entries) {
    constexpr size_t kMostListed = 40;
    if (entries.empty()) return;
    notice(fmt::format("{}: {}{}", title, fmt::join(entries | std::views::take(kMostListed), ", "),
                       entries.size() > kMostListed ? ", …" : ""));
  };
  std::vector<std::string> modelled;
  std::vector<std::string> carried;
  for (const Column& column : columns_of(data)) {
    if (column.feature) {
      modelled.push_back(
          fmt::format("{} ({})", column.name, description_of(units.features[*column.feature])));
    } else if (!column.carried_as.empty()) {
      carried.push_back(fmt::format("{} ({})", column.name, column.carried_as));
    }
  }
  list("columns", modelled);
  list("not modelled", carried);
}

TrainedRun train(const TrainingRequest& request) {
  return request.resume.empty() ? start(request) : resume(request);
}

}  // namespace lehr
