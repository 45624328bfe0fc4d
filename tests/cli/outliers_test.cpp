#include <lehr/models/inference/neighbours.h>
#include <lehr/train/apply/auroc.h>
#include <support/data_files.h>

#include <fmt/ranges.h>

namespace lehr::testing {
namespace {

const std::string kTrain = "lehr train --steps 200 --width 16 --preview 0 --data train.csv --out m";

std::string csv_of(const std::string& header, const Tensor& rows) {
  std::string text = header + "\n";
  for (int64_t i = 0; i < rows.size(0); ++i)
    text += fmt::format("{}\n", fmt::join(slice(rows, 0, i, i + 1).values<float>(), ","));
  return text;
}

// Of the outliers among the ordinary rows, by a model of `training`.
double auroc_of(const Tensor& training, const Tensor& ordinary, const Tensor& outliers) {
  const TempFolder folder;
  put(folder / "train.csv", csv_of("a,b", training));
  put(folder / "test.csv", csv_of("a,b", concat({ordinary, outliers}, 0)));
  succeeds(folder, kTrain + " && lehr outliers m --in test.csv --out s.npy");
  const std::vector<double> scores = read_npy_file(folder / "s.npy").values();
  return auroc({scores.begin(), scores.end()},
               (arange(std::ssize(scores)) >= ordinary.size(0)).values<bool>());
}

Tensor noise(int64_t count, int64_t seed) { return normal({count, 2}, Key(seed)); }

TEST_CASE("outliers are found between clusters, off a correlation, and in a column with a gross error") {
  const auto clusters = [](int64_t seed) {
    return noise(500, seed) + 10 * sign(normal({500, 1}, Key(seed + 10)));
  };
  CHECK(auroc_of(clusters(0), clusters(1), noise(30, 2)) > 0.99);
  const Tensor ridge = tensor({1, 1, 0, 0.1}, {2, 2});
  CHECK(auroc_of(matmul(noise(500, 0), ridge), matmul(noise(500, 1), ridge),
                 matmul(noise(30, 2), ridge) + tensor({0, 0.7})) > 0.99);
  CHECK(auroc_of(concat({noise(500, 0), tensor({-9999, 0}, {1, 2})}, 0), noise(500, 1),
                 noise(30, 2) + tensor({7, 0})) > 0.99);
  const Tensor flat = tensor({1, 0});
  CHECK(auroc_of(noise(500, 0) * flat, noise(500, 1) * flat, noise(30, 2) * flat + tensor({0, 0.001})) == 1);
}

TEST_CASE("one dirty file is ranked in one command, with a p-value and the column to blame") {
  const TempFolder folder;
  const Tensor people = noise(400, 0) * tensor({8, 10}) + tensor({170, 70});
  put(folder / "train.csv", csv_of("height,weight", people) + "171,704\n,71\n1e30,70\n");
  const std::string top = " | tail -n +2 | sort -t, -k2 -gr | head -n 2 | cut -d, -f1,4";
  CHECK(succeeds(folder, "lehr outliers --in train.csv" + top) == "402,height\n400,weight\n");
  CHECK(succeeds(folder, kTrain + " >/dev/null && lehr outliers m --in train.csv" + top) ==
        "402,height\n400,weight\n");

  INFO("the p-values of new ordinary rows are uniform");
  put(folder / "new.csv", csv_of("height,weight", noise(1000, 1) * tensor({8, 10}) + tensor({170, 70})));
  const int below =
      std::stoi(succeeds(folder, "lehr outliers m --in new.csv | awk -F, 'NR > 1 && $3 < 0.1' | wc -l"));
  CHECK((below > 50 && below < 160));

  INFO("the model file works without the run's examples");
  CHECK(succeeds(folder,
                 "cp m/model.safetensors alone.safetensors; lehr outliers alone.safetensors --in train.csv" +
                     top) == "402,height\n400,weight\n");
}

TEST_CASE("a repeated sentinel, a broken relation and an impossible value all stand out, and are blamed") {
  const TempFolder folder;
  const Tensor free = noise(600, 0) * 15 + 120;
  const Tensor rows = concat({free, slice(free, 1, 0, 1) + 0.4 * normal({600, 1}, Key(1))}, 1);
  std::string text = csv_of("a,b,c", rows) + "120,120,140\n120,300,120\n-1,120,-1\n";
  for (int copy = 0; copy < 20; ++copy) text += fmt::format("{0},-999,{0}\n", 110 + copy);
  put(folder / "in.csv", text);
  succeeds(folder, "lehr outliers --in in.csv --out s.csv");
  CHECK(succeeds(folder, "tail -n +2 s.csv | sort -t, -k2 -gr | head -n 26 | awk -F, '$1 >= 600' | wc -l") ==
        "23\n");
  CHECK(succeeds(folder, "tail -n 20 s.csv | cut -d, -f4 | uniq") == "b\n");
}

TEST_CASE("images that are too simple are outliers, as are those that are too complex") {
  const Model model = load_model("fashion-unet");
  const Dataset garments = load_dataset(bundled_images("test"));
  const Tensor odd = concat(
      {zeros({1, 28, 28, 1}), 0.3 + 0.03 * normal({1, 28, 28, 1}, Key(1)), uniform({1, 28, 28, 1}, Key(0))},
      0);
  const Outliers found =
      detect_outliers(model, {garments.rows(100, 40)}, Dataset(concat({garments.rows(0, 20), odd}, 0)));
  const std::span scores(found.scores);
  CHECK(std::ranges::min(scores.last(3)) > std::ranges::max(scores.first(20)));
}

TEST_CASE("the nearest neighbours are those that sorting all distances gives") {
  for (int64_t seed = 0; seed < 10; ++seed) {
    const Tensor rows = normal({1 + 37 * seed, 1 + seed}, Key(seed));
    const Tensor query = normal({1, 1 + seed}, Key(seed).fold(0));
    std::vector<double> all = norm(rows - query, 1).values();
    std::ranges::sort(all);
    const std::vector<Neighbour> found = NeighbourSearch(rows)(query, 5)[0];
    REQUIRE(found.size() == std::min<size_t>(5, all.size()));
    for (size_t i = 0; i < found.size(); ++i) CHECK(found[i].distance == near(all[i], 1e-4));
  }
}

}  // namespace
}  // namespace lehr::testing
