#include <lehr/train/run/screening.h>

#include <lehr/train/progress.h>
#include <lehr/train/recipes/resolve.h>
#include <lehr/train/run/loop.h>
#include <lehr/train/run/training.h>

namespace lehr {
namespace {

Model learnt(const Dataset& table, const OutlierRequest& request) {
  Recipe recipe = resolve_recipe({.settings = {{"seed", request.seed}}}, table).recipe;
  recipe.reading = request.reading;
  const DataSplit data = hold_out(table, recipe);
  Trainer trainer(recipe, data.training, {}, {data.held_out});
  announce_columns(trainer.in_training().units, table.collection());
  for (const Progress progress("training", recipe.steps); trainer.steps_done() < recipe.steps;
       progress.update(trainer.steps_done()))
    trainer.step();
  trainer.check_health();
  return trainer.model();
}

}  // namespace

Scores find_outliers(const OutlierRequest& request) {
  if (!request.model.empty()) return outliers_of_file(request);
  const std::optional<Output> out = output_for_scores(request);
  const Dataset table = load_dataset(request.in, request.reading);
  require(!table.is_images(),
          "without a model, this is for tables: train one on ordinary images, and name it");
  require(table.size() >= 5, "{} has only {} rows, which cannot say what is ordinary", request.in,
          table.size());
  outlier_label(table.collection().labels, request.outlier_class);
  return report_outliers(learnt(table, request), ordinary_examples(table), table, request, out);
}

}  // namespace lehr
