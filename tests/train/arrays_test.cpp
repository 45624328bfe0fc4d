#include <lehr/train/data/formats/npz.h>
#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

using namespace std::string_literals;

const std::string kIdxHeader = "\0\0\x08\x03\0\0\0\x02\0\0\0\x05\0\0\0\x05"s;

Dataset load_array(const RawArray& array, const DataOptions& options = {}) {
  const TempFolder folder;
  return load_dataset(put(folder / "a.npy", npy_of(array)), options);
}

TEST_CASE("every numeric type, byte order and memory order that NumPy writes gives the same table") {
  const Path path = fixture("arrays/types.npz");
  const Npz archive(path);
  CHECK(archive.keys().size() == 13);
  for (const std::string& key : archive.keys()) {
    CAPTURE(key);
    const Dataset data = load_dataset(path, {.key = key});
    CHECK(data.example() == Shape{3});
    CHECK(all_values(data) == std::vector<double>{0, 1, 2, 3, 4, 5});
  }
}

TEST_CASE("an npz with several arrays takes a key, unless the other is the labels") {
  const Path path = fixture("arrays/labelled.npz");
  CHECK_REFUSED(load_dataset(path), "it holds the arrays X, y: choose one with `key`");
  CHECK_REFUSED(load_dataset(path, {.key = "Z"}), "there is no array 'Z': it holds X, y");
  const Dataset data = load_dataset(path, {.labels = "y"});
  CHECK(data.classes() == std::vector<std::string>{"-1", "7"});
  CHECK(data.labels(std::vector<int64_t>{0, 1}).values() == std::vector<double>{1, 0});
}

TEST_CASE("a reading option that the data has no use for is refused by name") {
  const std::map<std::string, DataOptions> given = {{"`header`", {.header = "no"}},
                                                    {"`decimal`", {.decimal = "comma"}},
                                                    {"`encoding`", {.encoding = "CP1252"}},
                                                    {"`ignore`", {.ignore = "1"}},
                                                    {"`key`", {.key = "X"}}};
  for (const Path& path : {fixture("version-2/images.npy"), fixture("images/grey-L.png"),
                           fixture("fuzz/cifar/one.bin"), Path("moons")}) {
    for (const auto& [name, options] : given) CHECK_REFUSED(load_dataset(path, options), name.c_str());
  }
  const TempFolder folder;
  CHECK_REFUSED(load_dataset("moons", {.labels = put(folder / "none.npy", npy_of(ramp({0})))}),
                "labels must be one number for each example");
}

TEST_CASE("a damaged npz is refused") {
  const TempFolder folder;
  std::string bytes = contents_of(fixture("arrays/labelled.npz"));
  CHECK_REFUSED(load_dataset(put(folder / "cut.npz", bytes.substr(0, 300))),
                "cut.npz: this npz archive is damaged");
  bytes[bytes.find('\n') + 9] ^= 2;
  CHECK_REFUSED(load_dataset(put(folder / "bit.npz", bytes), {.key = "X"}), "the array is damaged");
}

TEST_CASE("arrays that are not plain numbers are refused") {
  CHECK_REFUSED(load_dataset(fixture("arrays/objects.npy")), "pickled");
  CHECK_REFUSED(load_dataset(fixture("arrays/complex.npy")), "c16");
  CHECK_REFUSED(load_array(ramp({0, 3})), "there is no data");
  CHECK_REFUSED(load_array(ramp({1, 2, 2, 2, 2})), "the shape is [1, 2, 2, 2, 2]");
}

TEST_CASE("images come as N,H,W,C whatever their layout") {
  const RawArray images = ramp({2, 5, 6, 3});
  const Dataset channels_first = load_array(images.transposed({0, 3, 1, 2}));
  CHECK(channels_first.example() == Shape{5, 6, 3});
  CHECK(all_values(channels_first) == all_values(load_array(images)));
  CHECK(all_values(channels_first)[51] == near(0.2, 1e-6));
  CHECK(load_array(ramp({2, 5, 6})).example() == Shape{5, 6, 1});
  CHECK_FALSE(load_array(ramp({2, 3, 3, 3})).collection().channels_first);
  CHECK_REFUSED(load_array(images[0]), "could be one colour image");
  CHECK(load_array(images[0], {.example = Shape{5, 6, 3}}).size() == 1);
  CHECK(load_array(ramp({5, 6}), {.example = Shape{5, 6, 1}}).size() == 1);
}

TEST_CASE("real pixels are taken as they are, unless they plainly run to 255") {
  const auto image = [](const std::vector<float>& values) { return RawArray::of(values, {1, 2, 2, 1}); };
  CHECK(all_values(load_array(image({-40, 0.5, 1.5, 41}))) == std::vector<double>{-40, 0.5, 1.5, 41});
  CHECK_REFUSED(load_array(image({0, 10, 200, 255})), "range from 0 to 255");
  CHECK_REFUSED(load_array(image({-20, 10, 200, 270})), "divide them by 255");
  CHECK_REFUSED(load_array(image({0, 0, NAN, 0})),
                "a.npy: image 0, row 1, column 0 (counted from 0): the value is missing");
  CHECK_REFUSED(load_array(RawArray::of<double>({1, 2, 3, 1e300}, {2, 2})), "row 1, column 1");
  CHECK_REFUSED(load_array(RawArray::of<int>({0, 1, 1, 0}, {1, 2, 2})), "scale is unclear");
  CHECK_REFUSED(load_array(RawArray::of<int>({0, 1, 4000, 0}, {1, 2, 2})), "scale is unclear");
}

TEST_CASE("a truncated IDX file is refused with its name, and the expected and actual sizes") {
  const TempFolder folder;
  CHECK(load_dataset(put(folder / "whole", kIdxHeader + std::string(50, 'a'))).example() == Shape{5, 5, 1});
  const Path cut = put(folder / "cut", kIdxHeader + std::string(30, 'a'));
  CHECK_REFUSED(load_dataset(cut), "cut: the file is cut short in its data: expected 66 bytes but found 46");
  succeeds(folder, "gzip cut");
  CHECK_REFUSED(load_dataset(folder / "cut.gz"), "expected 66 bytes but found 46");
  CHECK_REFUSED(load_dataset(put(folder / "long", kIdxHeader + std::string(51, 'a'))),
                "goes on after the 66 bytes");
}

TEST_CASE("headers past the limits are refused before any data is read") {
  const TempFolder folder;
  CHECK_REFUSED(load_dataset(put(folder / "rank", "\0\0\x08\x09"s)), "9 axes are past the limit of 8");
  CHECK_REFUSED(load_dataset(put(folder / "header.npy", "\x93NUMPY\x02\0\0\0\0\x01"s)),
                "16777216 bytes is past the limit of 1048576");
  put(folder / "huge.npy", npy_header({1 << 20, 1 << 12, 1 << 12}, {}));
  succeeds(folder, "gzip huge.npy");
  CHECK_REFUSED(load_dataset(folder / "huge.npy.gz"), "would take 17592.19 GB, past the limit");
}

TEST_CASE("CIFAR-10 batches are read in order, with their classes") {
  const TempFolder folder;
  std::string record = contents_of(fixture("fuzz/cifar/one.bin"));
  put(folder / "data_batch_1.bin", record);
  record[0] = 9;
  record[1 + 1024 + 32 + 2] = '\xFF';
  put(folder / "data_batch_2.bin", record);
  put(folder / "test_batch.bin", record.substr(1));
  const Dataset data = load_dataset(folder / "");
  REQUIRE(data.size() == 2);
  CHECK(data.example() == Shape{32, 32, 3});
  CHECK(data.collection()[1][1][2].values() == std::vector<double>{16, 255, 48});
  CHECK(data.classes()[data.collection().labels.of_example[1]] == "truck");
  CHECK_REFUSED(load_dataset(folder / "test_batch.bin"), "records of 3073 bytes, but this one has 3072");
}

TEST_CASE("random views agree with the same operations on tensors") {
  std::mt19937 random(1);
  const auto below = [&](int64_t limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 100; ++trial) {
    RawArray view = ramp({1 + below(4), 1 + below(4), 1 + below(4)});
    Tensor expected = tensor(view.values(), view.shape());
    for (int change = 0; change < 3; ++change) {
      const int axis = below(3);
      const int64_t size = view.shape()[axis];
      const int64_t first = below(size);
      const Axes order{axis, (axis + 2) % 3, (axis + 1) % 3};
      const int kind = below(3);
      view = kind == 0   ? view.reversed(axis)
             : kind == 1 ? view.sliced(axis, first, size - first)
                         : view.transposed(order);
      expected = kind == 0   ? take(expected, size - 1 - arange(size), axis)
                 : kind == 1 ? slice(expected, axis, first, size)
                             : transpose(expected, order);
      REQUIRE(view.values() == expected.values());
    }
  }
}

}  // namespace
}  // namespace lehr::testing
