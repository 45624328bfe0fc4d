#include <lehr/train/apply/pieces.h>
#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

Dataset load_image(const std::string& name, const DataOptions& options = {}) {
  return load_dataset(fixture("images/" + name), options);
}

double largest_difference(const Dataset& a, const Dataset& b) {
  REQUIRE(a.example() == b.example());
  return 255 * max(abs(a.rows(0, 1) - b.rows(0, 1))).item();
}

TEST_CASE("a PNG is turned upright by its EXIF chunk, as Pillow does") {
  const RawArray pixels = decode_image(contents_of(fixture("images/exif-6-chunk.png")));
  CHECK(pixels.shape() == Shape{3, 2, 1});
  CHECK(pixels.values() == std::vector<double>{3, 0, 4, 1, 5, 2});
}

TEST_CASE("one grey picture gives the same values from every kind of PNG") {
  for (const std::string kind : {"LA", "RGB", "RGBA", "P", "16", "interlaced"}) {
    CAPTURE(kind);
    CHECK(largest_difference(load_image("grey-" + kind + ".png"), load_image("grey-L.png")) == 0);
  }
}

TEST_CASE("JPEGs are read and turned as Pillow does it") {
  std::vector<std::string> names = {"progressive", "cmyk"};
  for (int code = 1; code <= 8; ++code) names.push_back(fmt::format("exif-{}", code));
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK(largest_difference(load_image(name + ".jpg"), load_image(name + ".png")) < 1.5);
  }
}

TEST_CASE("resizing agrees with Pillow's bilinear filter") {
  CHECK(largest_difference(load_image("grey-L.png", {.size = "3x5"}), load_image("grey-shrunk.png")) < 1);
  CHECK(largest_difference(load_image("grey-L.png", {.size = "13x20"}), load_image("grey-enlarged.png")) < 1);
}

TEST_CASE("an image that is cut short is refused, not filled in") {
  for (const std::string name : {"progressive.jpg", "exif-1.jpg", "grey-RGB.png"}) {
    const std::string bytes = contents_of(fixture("images/" + name));
    for (size_t size = 0; size < bytes.size() - 2; ++size)
      CHECK_THROWS_AS(decode_image(bytes.substr(0, size)), Error);
  }
}

TEST_CASE("an image past the limit on pixels is refused from its header") {
  std::string bytes = contents_of(fixture("images/exif-1.jpg"));
  bytes.replace(bytes.find("\xFF\xC0") + 5, 4, "\xF0\xF0\xF0\xF0");
  CHECK_REFUSED(decode_image(bytes), "61680×61680 pixels are past the limit of 268435456");
}

TEST_CASE("transparency is laid on white, and taken off again") {
  const Example original{{1, 2, 4}, {0, 0, 0, 0, 1, 0.5, 0, 0.5}};
  const Example on_white = with_channels(original, 3);
  CHECK(on_white.values == std::vector<float>{1, 1, 1, 1, 0.75, 0.5});
  CHECK(with_channels_of(original, on_white).values == original.values);
  CHECK(with_channels({{1, 1, 3}, {1, 0, 0}}, 1).values[0] == near(0.299, 1e-6));
}

TEST_CASE("a folder is read in natural order, with classes, and without hidden or other files") {
  const TempFolder folder;
  const std::vector<std::string> names = {"c9/2.png", "c9/10.PNG", "c9/deep/1.png", "c10/1.jpeg"};
  for (int i = 0; i < 4; ++i) put(folder / names[i], encode_png(ramp({2, 2, 1}, 51 * i)));
  for (const char* other : {"c9/._2.png", "c9/Thumbs.db", "notes.txt", ".git/a.png", "__MACOSX/a.png",
                            "run/samples.png", "run/recipe.toml", "run/metrics.csv"})
    put(folder / other, "not an image");
  std::filesystem::create_directory_symlink("..", folder / "c9/loop");

  const Dataset data = load_dataset(folder / "");
  CHECK(data.collection().files == names);
  CHECK(data.classes() == std::vector<std::string>{"c9", "c10"});
  CHECK(data.collection().labels.of_example == std::vector<int64_t>{0, 0, 0, 1});
  CHECK(data.rows(3, 1).values()[0] == near(0.6, 1e-6));
  put(folder / "c9/a.webp", "");
  CHECK_REFUSED(load_dataset(folder / ""), "c9/a.webp is neither PNG nor JPEG");
}

TEST_CASE("mixed sizes need a size or a patch, and one colour image makes all of them colour") {
  const TempFolder folder;
  put(folder / "a.png", encode_png(ramp({4, 6, 1})));
  put(folder / "b.png", encode_png(ramp({9, 5, 3})));
  CHECK_REFUSED(load_dataset(folder / ""), "b.png is 9×5 but a.png is 4×6: give `size`");
  CHECK(load_dataset(folder / "", {.size = "5"}).rows(0, 2).shape() == Shape{2, 5, 5, 3});
  CHECK(load_dataset(folder / "", {.patch = "4x5"}).rows(0, 2).shape() == Shape{2, 4, 5, 3});
  CHECK_REFUSED(load_dataset(folder / "", {.patch = "5"}), "a.png is 4×6, smaller than a patch of 5×5");
  CHECK_REFUSED(load_dataset(folder / "", {.size = "5x"}), "`size` must be a side or HEIGHTxWIDTH");
}

TEST_CASE("concurrency: any number of threads reads a folder alike, and blames the same file") {
  const TempFolder folder;
  for (int i = 0; i < 100; ++i)
    put(folder / fmt::format("{}.png", i), encode_png(ramp({3, 3, i % 7 == 0 ? 3 : 1}, i)));
  const Dataset first = load_dataset(folder / "");
  for (const int threads : {1, 3, 8}) {
    const ThreadCount count(threads);
    const Dataset data = load_dataset(folder / "");
    CHECK(all_values(data) == all_values(first));
    CHECK(data.fingerprint() == first.fingerprint());
  }
  for (const int i : {41, 42, 90}) put(folder / fmt::format("{}.png", i), "");
  const ThreadCount count(8);
  CHECK_REFUSED(load_dataset(folder / ""), "41.png: the file is empty");
}

TEST_CASE("random images are whole again after being cut into patches") {
  std::mt19937 random(3);
  const auto from_one_to = [&](int most) { return static_cast<int64_t>(1 + random() % most); };
  for (int trial = 0; trial < 100; ++trial) {
    const Shape patch{from_one_to(6), from_one_to(6), 3};
    const RawArray image =
        ramp({patch[0] + from_one_to(9) - 1, patch[1] + from_one_to(9) - 1, trial % 2 == 0 ? 1 : 3}, trial);
    Collection collection;
    collection.append(image.with_new_axis(0));
    const Dataset data(collection, patch, Fit::patch);
    Pieces pieces(data, 0, {});
    std::vector<float> values(patch.product());
    for (int64_t i = 0; i < pieces.count(); ++i) {
      pieces.read(i, values);
      pieces.add(i, values);
    }
    REQUIRE(store_pixels(std::move(pieces).assemble(), {}).values() == image.values());
  }
}

}  // namespace
}  // namespace lehr::testing
