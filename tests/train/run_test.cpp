#include <lehr/train/eval/held_out.h>
#include <lehr/train/run/metrics.h>
#include <support/data_files.h>

#include <cstring>

namespace lehr::testing {
namespace {

Recipe tiny_recipe() { return {.model = "mlp", .width = 8, .depth = 1, .steps = 100, .batch = 8}; }
Dataset points() { return Dataset(normal({64, 2}, Key(1))); }

TEST_CASE("an energy that mixes the examples of a batch is refused") {
  register_energy({"centred", "", [](const Parameters& parameters, const Architecture&) -> Energy {
                     return [scale = parameters.add("scale", scalar(1))](const Tensor& x) {
                       return scale * squared_norm(x - mean(x, 0), 1);
                     };
                   }});
  CHECK_REFUSED(Trainer({.model = "centred"}, Dataset(normal({8, 2}, Key(0)))),
                "mixes the examples of a batch");
}

TEST_CASE("a non-finite loss never reaches the weights, and a replay names the op") {
  register_energy(
      {"root", "not finite for negative input", [](const Parameters& parameters, const Architecture&) {
         return [a = parameters.add("a", scalar(1))](const Tensor& x) { return sum(a * sqrt(x), 1); };
       }});
  Recipe recipe = tiny_recipe();
  recipe.model = "root";
  Trainer trainer(recipe, points());
  for (int step = 0; step < 3; ++step) trainer.step();
  CHECK_REFUSED(trainer.report(),
                "not finite at step 1. In a replay, the first op to make such a value is sqrt");
  CHECK_REFUSED(trainer.state(), "training diverged");
  CHECK(trainer.averaged_weights().at("a").item() == 1);
}

TEST_CASE("weights that overflow in the update itself are not saved") {
  Recipe recipe = tiny_recipe();
  recipe.lr = 1e300;
  Trainer trainer(recipe, points());
  trainer.step();
  CHECK_REFUSED(trainer.state(), "had overflowed by step 1");
}

TEST_CASE("the held-out loss of a flat energy is the number of dimensions in every band") {
  const Recipe recipe = tiny_recipe();
  const Dataset data(normal({400, 50}, Key(2)));
  const Trainer trainer(recipe, data);
  const HeldOutLoss loss(recipe, trainer.model(), data, 400);
  CHECK(loss.band_names().front() == "held_out_0.1_to_0.234");
  NamedTensors flat = trainer.averaged_weights();
  const std::vector<double> before = loss.measure(flat);
  for (auto& [name, weight] : flat) weight = zeros_like(weight);
  const std::vector<double> losses = loss.measure(flat);
  CHECK(losses.size() == 4);
  for (const double value : losses) CHECK(value == near(50, 0.04));
  CHECK(losses != before);
  CHECK(loss.measure(trainer.averaged_weights()) == before);
}

TEST_CASE("metrics go back to the checkpoint, and lose a line that was cut short") {
  const TempFolder folder;
  put(folder / "metrics.csv", "step,loss,gradient_norm,lr,a\n10,1,1,1,\n20,2,2,2,\n3");
  Metrics(folder / "", {"a"}, 10).log({15, 0.5, 2, 0.25}, {7});
  CHECK(contents_of(folder / "metrics.csv") == "step,loss,gradient_norm,lr,a\n10,1,1,1,\n15,0.5,2,0.25,7\n");
}

// Bit by bit, to share nothing with the writer.
std::uint32_t masked_crc32c(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 * 0x82F63B78);
  }
  return std::rotr(~crc, 15) + 0xa282ead8;
}

TEST_CASE("an event file is framed and encoded as TensorBoard expects") {
  const TempFolder folder;
  EventFile(folder / "", 1).add_scalars(300, {{"loss", 1}});
  const std::string bytes = contents_of(*std::filesystem::directory_iterator(folder / ""));
  const auto word_at = [&](size_t at) {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes.at(at), sizeof(word));
    return word;
  };
  std::vector<std::string> events;
  for (size_t at = 0; at < bytes.size(); at += 16 + events.back().size()) {
    events.push_back(bytes.substr(at + 12, word_at(at)));
    CHECK(word_at(at + 8) == masked_crc32c(bytes.substr(at, 8)));
    CHECK(word_at(at + 12 + word_at(at)) == masked_crc32c(events.back()));
  }
  REQUIRE(events.size() == 3);
  CHECK(
      events[0].ends_with("\x1a\x0d"
                          "brain.Event:2"));
  CHECK(events[2].substr(9) == std::string("\x10\xac\x02\x2a\x0d\x0a\x0b\x0a\x04loss\x15\0\0\x80\x3f", 18));
}

}  // namespace
}  // namespace lehr::testing
