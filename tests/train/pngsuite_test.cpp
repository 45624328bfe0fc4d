#include <support/data_files.h>

#include <fstream>

namespace lehr::testing {
namespace {

std::vector<std::uint16_t> as_rgba16(const RawArray& image) {
  const int64_t channels = image.shape()[2];
  const double scale = image.type().bytes == 1 ? 257 : 1;
  const std::vector<double> values = image.values();
  std::vector<std::uint16_t> rgba;
  for (size_t i = 0; i < values.size(); i += channels) {
    for (int colour = 0; colour < 3; ++colour)
      rgba.push_back(scale * values[i + (channels < 3 ? 0 : colour)]);
    rgba.push_back(channels % 2 == 0 ? scale * values[i + channels - 1] : 65535);
  }
  return rgba;
}

TEST_CASE("all of PngSuite decodes to the pixels that other decoders give") {
  const char* folder = std::getenv("LEHR_TEST_DATA");
  if (folder == nullptr) return skip("PngSuite: set LEHR_TEST_DATA to a folder that holds pngsuite/");
  std::ifstream list(fixture("pngsuite.txt"));
  std::string name;
  int count = 0;
  for (std::uint32_t expected = 0; list >> name >> expected; ++count) {
    CAPTURE(name);
    const Dataset data = load_dataset(Path(folder) / "pngsuite" / name);
    const std::vector<std::uint16_t> pixels = as_rgba16(data.collection()[0]);
    CHECK(checksum(std::as_bytes(std::span(pixels))) == expected);
  }
  CHECK(count == 161);
}

}  // namespace
}  // namespace lehr::testing
