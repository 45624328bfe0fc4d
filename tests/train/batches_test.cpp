#include <lehr/train/data/toy_sets.h>
#include <support/data_files.h>

#include <set>

namespace lehr::testing {
namespace {

// Each row holds its own index, which is also its label.
Dataset numbered_rows(int64_t count) {
  Collection collection = collect_array(ramp({count}));
  collection.labels = labels_from(ramp({count}));
  return Dataset(collection);
}

TEST_CASE("each epoch has every example once, in a new order, with its label") {
  Batches batches(numbered_rows(21), 7, 5, false);
  std::set<std::vector<double>> orders;
  for (int64_t epoch = 0; epoch < 100; ++epoch) {
    std::vector<double> order;
    for (int64_t step = 3 * epoch; step < 3 * epoch + 3; ++step) {
      const std::vector<double> values = batches.examples(step).values();
      REQUIRE(batches.labels(step).values() == values);
      order.insert(order.end(), values.begin(), values.end());
    }
    REQUIRE(std::set(order.begin(), order.end()).size() == 21);
    orders.insert(order);
  }
  CHECK(orders.size() == 100);
}

TEST_CASE("concurrency: a batch depends on the seed and the step, not on what came before") {
  const Dataset data(collect_array(ramp({3, 7, 8})), {4, 4, 1}, Fit::patch);
  Batches in_order(data, 2, 9, true);
  std::vector<std::vector<double>> expected(600);
  for (int64_t step = 0; step < 600; ++step) expected[step] = in_order.examples(step).values();
  Batches jumping(data, 2, 9, true);
  for (const int64_t step : {599, 0, 128, 127, 384, 385, 3})
    CHECK(jumping.examples(step).values() == expected[step]);
  CHECK(Batches(data, 2, 10, true).examples(0).values() != expected[0]);
}

TEST_CASE("patches come from every place, and mirrored only if asked") {
  const Dataset data(collect_array(ramp({1, 5, 6})), {4, 4, 1}, Fit::patch);
  for (const bool flip : {false, true}) {
    Batches batches(data, 1, 0, flip);
    std::set<std::vector<double>> seen;
    for (int64_t step = 0; step < 300; ++step) seen.insert(batches.examples(step).values());
    CHECK(seen.size() == (flip ? 12 : 6));
  }
}

TEST_CASE("a split shares nothing, loses nothing and keeps the labels") {
  const auto [rest, held] = numbered_rows(50).split(10);
  std::vector<double> all = all_values(held);
  CHECK(all.size() == 10);
  CHECK(held.labels(std::vector<int64_t>{4}).item() == all[4]);
  std::ranges::copy(all_values(rest), std::back_inserter(all));
  std::ranges::sort(all);
  CHECK(all == all_values(numbered_rows(50)));
}

TEST_CASE("labels from a file must match the examples in number") {
  CHECK(load_dataset(bundled_images("test"),
                     {.labels = bundled_images("").parent_path() / "test-labels-idx1-ubyte.gz"})
            .classes()
            .size() == 10);
  CHECK_REFUSED(load_dataset(bundled_images("test"),
                             {.labels = bundled_images("").parent_path() / "train-labels-idx1-ubyte.gz"}),
                "1000 examples but 10000 labels");
}

TEST_CASE("the toy sets have their shapes") {
  for (const ToySet& set : toy_sets())
    CHECK(load_dataset(set.name).rows(0, 10'000).shape() == Shape{10'000, 2});
  const Tensor radius = sqrt(squared_norm(load_dataset("rings").rows(0, 10'000), 1));
  CHECK(sqrt(mean(square(radius - floor(radius + 0.5)))).item() == near(0.05, 0.03));
  CHECK(load_dataset("gaussians").classes().size() == 25);
}

}  // namespace
}  // namespace lehr::testing
