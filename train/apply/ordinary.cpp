#include <lehr/train/apply/ordinary.h>

#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/progress.h>

namespace lehr {
namespace {

constexpr const char* kKind = "examples";

int64_t how_many(const Shape& example, int64_t most_values, int64_t fewest, int64_t most) {
  return std::clamp(most_values / example.product(), fewest, most);
}

Ordinary drawn_by(const Model& model) {
  const bool images = model.example().rank() == 3;
  if (!images)
    notice(fmt::format("there is no {} beside this model, so rows are compared with its samples",
                       kOrdinaryFileName));
  Sampling sampling = resolved(model, {});
  sampling.on_progress = Progress("drawing ordinary examples", *sampling.steps);
  return {
      draw_samples(model, how_many(model.example(), images ? 1 << 15 : 1 << 18, 12, 2000), Key(0), sampling)
          .values};
}

}  // namespace

bool Ordinary::came_from(const Dataset& data) const {
  return chosen_from == data.size() && ordinary_examples(data).examples.bytes() == examples.bytes();
}

Ordinary ordinary_examples(const Dataset& training) {
  const int64_t most = how_many(training.example(), training.is_images() ? 1 << 18 : 1 << 22, 16, 20'000);
  const Dataset chosen = training.shuffled(std::min(training.size(), most));
  return {chosen.rows(0, chosen.size()), training.size()};
}

void save_ordinary(const Path& folder, const Ordinary& ordinary) {
  TensorFile file{{{kKind, ordinary.examples}}, {{"chosen_from", text_of(ordinary.chosen_from)}}};
  stamp_format(file, kKind);
  write_safetensors(folder / kOrdinaryFileName, file);
}

Ordinary ordinary_for(const Model& model, const Path& path) {
  const Path beside = (path.filename() == kModelFileName ? path.parent_path() : path) / kOrdinaryFileName;
  if (!std::filesystem::is_regular_file(beside)) return drawn_by(model);
  const TensorFile file = read_safetensors(beside);
  return naming_file(beside, [&] {
    check_format(file, kKind);
    require(file.tensors.contains(kKind) && file.tensors.at(kKind).size() > 0, "it holds no examples");
    model.check_batch(file.tensors.at(kKind).shape());
    return Ordinary{file.tensors.at(kKind), value_as<int64_t>("chosen_from", file.text("chosen_from"))};
  });
}

}  // namespace lehr
