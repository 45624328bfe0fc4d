#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

const Path kSample = fixture("version-1/model.safetensors");

Model load_with(const std::string& key, const std::string& value) {
  const TempFolder folder;
  TensorFile file = read_safetensors(kSample);
  file.metadata[key] = value;
  write_safetensors(folder / "edited.safetensors", file);
  return load_model(folder / "edited.safetensors");
}

TEST_CASE("a model file of version 1 opens, and gives the energies that NumPy computes from it") {
  const Model model = load_model(kSample);
  CHECK(model.units.names() == std::vector<std::string>{"x", "y", "fixed"});
  CHECK_CLOSE(model(load_dataset(fixture("version-1/points.csv")).rows(0, 4)),
              tensor({-0.4163114, -0.2780338, -0.2490674, -0.4437354}), 1e-5);
}

TEST_CASE("a model file of version 2 opens whole") {
  const Model model = load_model(fixture("version-2/model.safetensors"));
  CHECK(
      format_as(model.architecture) ==
      R"(unet of width 2 and depth 1 with noise input and 2 classes and groups = 2 and attention, on [4, 4, 1])");
  CHECK(model.class_shares == std::vector{0.25, 0.75});
  CHECK(std::get<NoiseConditioned>(model.parametrization).noise == NoiseRange{0.01, 10});
  CHECK(model.architecture.classes == std::vector<std::string>{"0", "1"});
  const Tensor x = load_dataset(fixture("version-2/images.npy")).rows(0, 2);
  CHECK_CLOSE(model(x, {scalar(0.5), model.label_of("1")}), tensor({2.302084, 2.6707127}), 1e-5);
}

TEST_CASE("a model file of version 3 opens whole, and gives the densities that it gave when it was saved") {
  const Model model = load_model(fixture("version-3"));
  CHECK(model.units.names() == std::vector<std::string>{"plan", "member", "kids", "weight"});
  CHECK((model.mixture.defined() && model.architecture.base.slots.any()));
  const Tensor rows = load_dataset(fixture("version-3/people.csv"), options_for(model)).rows(0, 2);
  CHECK_CLOSE(log_density(model)(rows), tensor({-7.2361717, -6.3030715}), 1e-5);
  CHECK(ordinary_for(model, fixture("version-3")).chosen_from == 40);
}

TEST_CASE("a model comes back as it was saved, and a resnet's file holds only its weights") {
  const TempFolder folder;
  Model model({"resnet6", {6, 9, 3}, 2}, Parameters(Key(1)));
  model.units = {.unit_range = true, .fit = Fit::patch};
  model.parametrization = SingleScale{0.3};
  save_model(folder / kModelFileName, model);
  const Model loaded = load_model(folder / "");
  const Tensor x = uniform({2, 6, 9, 3}, Key(2));
  CHECK(loaded(x).values() == model(x).values());
  CHECK((loaded.units.unit_range && loaded.units.fit == Fit::patch &&
         std::get<SingleScale>(loaded.parametrization).sigma == 0.3));
  CHECK(read_safetensors(folder / kModelFileName).tensors.size() == model.parameters.names().size());
}

TEST_CASE("a newer version, another kind of file and damaged metadata are refused by name") {
  CHECK_REFUSED(load_with("lehr_format", "4"), "edited.safetensors: its format is version 4");
  CHECK_REFUSED(load_model(fixture("version-1/checkpoint.safetensors")), "this is a checkpoint, not a model");
  CHECK_REFUSED(load_model(fixture("fuzz/safetensors/three.safetensors")), "not a lehr model");
  CHECK_REFUSED(load_with("width", "4"), "has shape [3, 3] instead of [4, 3]");
  CHECK_REFUSED(load_with("width", "wide"), "width is damaged");
  CHECK_REFUSED(load_with("columns", "[1, 2, 3]"), "columns are damaged");
}

TEST_CASE("a file that is cut anywhere, or has any bit of its tensors flipped, is refused") {
  const TempFolder folder;
  const std::string whole = contents_of(kSample);
  const size_t data_bytes = whole.size() - whole.rfind("}}") - 10;
  std::mt19937 random(5);
  for (int trial = 0; trial < 40; ++trial) {
    CHECK_REFUSED(load_model(put(folder / "cut", whole.substr(0, random() % whole.size()))),
                  "cut: the file is cut short");
    std::string flipped = whole;
    flipped[whole.size() - 1 - random() % data_bytes] ^= 1 << random() % 8;
    CHECK_REFUSED(load_model(put(folder / "bit", flipped)), "bit: the file is damaged");
  }
}

}  // namespace
}  // namespace lehr::testing
