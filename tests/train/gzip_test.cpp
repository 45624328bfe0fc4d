#include <support/data_files.h>

namespace lehr::testing {
namespace {

std::string gzipped(const std::string& bytes) {
  const TempFolder folder;
  put(folder / "plain", bytes);
  return succeeds(folder, "gzip < plain");
}

TEST_CASE("zeros between gzip members lose no rows") {
  CHECK(load_dataset(fixture("tables/padded.csv.gz")).size() == 20);
}

TEST_CASE("in every format, a gzipped file is read to its end or refused") {
  const TempFolder folder;
  const std::string record = contents_of(fixture("fuzz/cifar/one.bin"));
  const std::string zeros(100'000, 0);
  for (const auto& [name, bytes] :
       std::map<std::string, std::string>{{"a.csv.gz", "1,2\n3,4\n"},
                                          {"a.npy.gz", npy_of(ramp({4, 2}))},
                                          {"a.idx.gz", contents_of(fixture("fuzz/idx/shorts.idx"))},
                                          {"a.bin.gz", record + record}}) {
    CAPTURE(name);
    const auto load = [&, path = folder / name](const std::vector<std::string>& parts) {
      std::string contents;
      for (const std::string& part : parts) contents += part;
      return all_values(load_dataset(put(path, contents)));
    };
    const std::string first = gzipped(bytes.substr(0, bytes.size() / 2));
    const std::string second = gzipped(bytes.substr(bytes.size() / 2));
    CHECK(load({first, second}) == load({bytes}));
    CHECK(load({first, zeros, second, zeros}) == load({bytes}));
    CHECK_REFUSED(load({first, "junk", second}), "followed by bytes that are not gzip");
    CHECK_REFUSED(load({first, second, zeros, "5,6\n"}), "followed by bytes that are not gzip");
    CHECK_REFUSED(load({first, second, "\x1Fjunk"}), "damaged");
    for (size_t size = 1; size < second.size(); size += 1 + size / 8)
      CHECK_REFUSED(load({first, second.substr(0, size)}), "cut short");
  }
}

}  // namespace
}  // namespace lehr::testing
