#include <lehr/train/apply/denoise_data.h>
#include <lehr/train/apply/piecewise.h>
#include <lehr/train/data/example_cache.h>
#include <lehr/train/data/writers.h>
#include <support/data_files.h>
#include <support/known_models.h>

#include <future>

namespace lehr::testing {
namespace {

using Indices = std::vector<int64_t>;
using Values = std::vector<double>;

Path write_back(const Path& path, const Collection& examples) {
  const auto writer = make_writer(Output(path, kinds_for_examples(examples[0].shape()), {}), examples);
  for (int64_t index = 0; index < examples.size(); ++index) writer->add(read_pixels(examples[index]));
  writer->finish();
  return path;
}

TEST_CASE("the collection of a subset is the subset, and shares its values") {
  Collection whole = collect_array(ramp({20}));
  whole.labels = labels_from(ramp({20}));
  const auto [rest, held] = Dataset(whole).split(5);
  for (const Dataset& part : {rest, held, rest.shuffled(7), rest.split(3).second}) {
    const Collection& collection = part.collection();
    REQUIRE(collection.size() == part.size());
    const Values values = all_values(part);
    for (int64_t index = 0; index < part.size(); ++index) {
      CHECK(collection[index].values() == Values{values[index]});
      CHECK(collection[index].storage().data() == whole[0].storage().data());
      CHECK(collection.labels.of_example[index] == values[index]);
      CHECK(collection.name_of(index) == fmt::format("example {} (counted from 0)", values[index]));
    }
    CHECK_REFUSED(collection[part.size()], "there is no example");
    CHECK(part.fingerprint() != Dataset(whole).fingerprint());
  }
  CHECK(Dataset(whole).split(0).second.collection().groups().empty());
}

TEST_CASE("scoring and denoising work on a split") {
  const Dataset held = Dataset(normal({40, 2}, Key(0))).split(6).second;
  const Tensor rows = held.rows(0, 6);
  const auto total = [](const Tensor& x) { return sum(x, 1); };
  CHECK(mean_over_patches(held, "scoring", total) == total(rows).values<float>());

  const Model model = correlated_gaussian(true);
  std::vector<float> clean;
  denoise_data(model, held, std::vector(6, 0.5F),
               [&](const Example& row) { clean.insert(clean.end(), row.values.begin(), row.values.end()); });
  CHECK_CLOSE(Tensor::from(clean, {6, 2}), denoise(model, rows, full({6}, 0.5)), 1e-6);
}

TEST_CASE("a subset of a table is written with its own rows' text") {
  const TempFolder folder;
  const Dataset data = load_dataset(put(folder / "t.csv", "id,x\na,1\nb,2\nc,3\n"), {.ignore = "id"});
  const Collection part = data.subset(Indices{2, 0}).collection();
  CHECK(contents_of(write_back(folder / "part.csv", part)) == "id,x\nc,3\na,1\n");
  CHECK(score_table(part, "score", std::vector{7.0F, 8.0F}) == "index,id,score\n0,c,7\n1,a,8\n");
}

TEST_CASE("a subset of an array is written in the array's layout") {
  const TempFolder folder;
  const RawArray images = ramp({4, 3, 5, 6});
  const RawArray two =
      read_npy_file(write_back(folder / "two.npy", collect_array(images).subset(Indices{3, 1})));
  REQUIRE(two.shape() == Shape{2, 3, 5, 6});
  CHECK(two[0].values() == images[3].values());
  const Collection twice = collect_array(ramp({5, 6}), Shape{5, 6, 1}).subset(Indices{0, 0});
  CHECK(read_npy_file(write_back(folder / "twice.npy", twice)).shape() == Shape{2, 5, 6});
}

TEST_CASE("a subset of a folder has its own names and shapes") {
  const TempFolder folder;
  for (const int side : {4, 5, 6})
    put(folder / fmt::format("in/{}.png", side), encode_png(ramp({side, side, 1})));
  const Collection part = load_dataset(folder / "in", {.patch = "4"}).subset(Indices{2}).collection();
  CHECK(read_npy_file(write_back(folder / "one.npy", part)).shape() == Shape{1, 6, 6, 1});
  write_back(folder / "out/", part);
  CHECK(load_dataset(folder / "out").collection().files == std::vector<std::string>{"6.png"});
  CHECK(contents_of(folder / "out/6.png") == contents_of(folder / "in/6.png"));
}

TEST_CASE("the fingerprints that released runs recorded still match their data") {
  for (const auto& [run, data] :
       {std::pair("version-1", load_dataset(fixture("version-1/points.csv"))),
        std::pair("version-2", load_dataset(fixture("version-2/images.npy"),
                                            {.labels = fixture("version-2/labels.npy")}))})
    CHECK(contents_of(fixture(run) / "recipe.toml").find(data.fingerprint()) != std::string::npos);
}

TEST_CASE("concurrency: a cache makes each example once") {
  ExampleCache cache(50);
  std::atomic<int> made = 0;
  const auto total = [&] {
    float sum = 0;
    std::array<float, 2> values{};
    for (int index = 0; index < 50; ++index) {
      cache.read(index, values, [&](std::span<float> result) {
        ++made;
        std::ranges::fill(result, index);
      });
      sum += values[1];
    }
    return sum;
  };
  std::future<float> other = std::async(std::launch::async, total);
  CHECK(total() == 49 * 25);
  CHECK(other.get() == 49 * 25);
  CHECK(made == 50);
}

TEST_CASE("an image is resized once, flipped or not, and a subset finds its own") {
  const auto pixels = std::make_shared<std::string>(ramp({3, 7, 9, 1}).storage());
  const RawArray images({3, 7, 9, 1}, {}, {pixels, *pixels});
  const Dataset data(collect_array(images), {4, 5, 1}, Fit::resize);
  const auto read = [](const Dataset& from, int64_t index, bool flip) {
    std::vector<float> values(20);
    from.read(index, values, {.flip = flip});
    return values;
  };
  const std::vector<float> plain = resized(read_pixels(images[2]), 4, 5).values;
  const std::vector<float> flipped = resized(read_pixels(images[2].reversed(1)), 4, 5).values;
  CHECK(read(data, 0, false) != plain);
  CHECK(read(data, 2, false) == plain);
  CHECK(read(data, 2, true) == flipped);
  // A second resizing would now give black.
  std::ranges::fill(*pixels, 0);
  CHECK(read(data.subset(Indices{2}), 0, false) == plain);
  CHECK(read(data, 2, true) == flipped);
}

}  // namespace
}  // namespace lehr::testing
