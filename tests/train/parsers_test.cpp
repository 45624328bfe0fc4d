#include <fuzz/targets.h>
#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

TEST_CASE("the fuzzers' seeds and finds, and random changes to them, are read or refused") {
  for (const auto& [name, parse] : fuzz_targets()) {
    int read = 0;
    int refused = 0;
    for (const auto& entry : std::filesystem::directory_iterator(fixture("fuzz/" + name))) {
      const std::string seed = contents_of(entry);
      std::mt19937 random(4);
      for (int trial = 0; trial < 400; ++trial) {
        std::string bytes = seed;
        for (int change = 0; change < trial % 4; ++change)
          bytes.replace(random() % bytes.size(), random() % 3, random() % 3, seed[random() % seed.size()]);
        try {
          parse(bytes);
          ++read;
        } catch (const Error&) {
          ++refused;
        }
      }
    }
    CAPTURE(name);
    CHECK(read > 0);
    CHECK(refused > 0);
  }
}

TEST_CASE("a safetensors offset that is not a whole number is refused") {
  CHECK_REFUSED(read_safetensors(fixture("fuzz/safetensors/real-offset.safetensors")), "header is damaged");
}

}  // namespace
}  // namespace lehr::testing
