#include <fuzz/targets.h>

#include <lehr/models/files/safetensors.h>
#include <lehr/train/data/formats/cifar.h>
#include <lehr/train/data/formats/csv.h>
#include <lehr/train/data/formats/idx.h>
#include <lehr/train/data/formats/table.h>
#include <lehr/train/data/npy.h>

namespace lehr::testing {
namespace {

template <auto kRead>
void array(std::string_view bytes) {
  FileReader reader = reader_of(bytes);
  kRead(reader).values();
}

void cifar(std::string_view bytes) {
  FileReader reader = reader_of(bytes);
  read_cifar(reader).images.values();
}

void safetensors(std::string_view bytes) {
  FileReader reader = reader_of(bytes);
  read_safetensors(reader);
}

void table(std::string_view bytes) {
  static const std::array<DataOptions, 4> kOptions = {
      {{}, {.labels = "1", .ignore = "id"}, {.header = "no", .decimal = "comma"}, {.columns = {"y", "x"}}}};
  const Table table = parse_table(decode_text(bytes, "UTF-8"), kOptions[bytes.size() % kOptions.size()]);
  if (table.shape.product() != std::ssize(table.values)) throw std::logic_error("the table is ragged");
}

}  // namespace

FileReader reader_of(std::string_view bytes) {
  return FileReader([bytes](std::span<char> space) mutable {
    const size_t count = bytes.copy(space.data(), space.size());
    bytes.remove_prefix(count);
    return count;
  });
}

const std::map<std::string, void (*)(std::string_view)>& fuzz_targets() {
  static const std::map<std::string, void (*)(std::string_view)> kTargets = {{"npy", array<read_npy>},
                                                                             {"idx", array<read_idx>},
                                                                             {"cifar", cifar},
                                                                             {"safetensors", safetensors},
                                                                             {"table", table}};
  return kTargets;
}

}  // namespace lehr::testing

// libFuzzer's entry point: see the script `run` in this folder.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const auto target = lehr::testing::fuzz_targets().at(std::getenv("LEHR_FUZZ_TARGET"));
  try {
    target({bytes, size});
  } catch (const lehr::Error&) {
    return 0;
  }
  return 0;
}
