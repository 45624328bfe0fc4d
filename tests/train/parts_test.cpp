#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

TEST_CASE("a part of a batch gets the numbers that it has in the whole") {
  std::mt19937 random(2);
  for (const Device device : {Device::cpu, Device::reference}) {
    const DeviceScope scope(device);
    for (int trial = 0; trial < 40; ++trial) {
      const int64_t whole = 2 + random() % 50;
      const int64_t first = random() % whole;
      const Shape part{static_cast<int64_t>(1 + random() % (whole - first)),
                       static_cast<int64_t>(1 + random() % 37)};
      const Key key = Key(trial).for_part({scalar(first, DType::i64), whole}).fold(5);
      const Tensor all = normal(part.with(0, whole), Key(trial).fold(5));
      CHECK(normal(part, key).values() == slice(all, 0, first, first + part[0]).values());
    }
  }
}

TEST_CASE("a batch taken in parts trains the same model, for every objective") {
  Collection collection;
  collection.append(RawArray::of(uniform({30 * 16}, Key(0)).values<float>(), {30, 4, 4, 1}));
  collection.labels = labels_from(ramp({30}));
  const Dataset data(collection);
  for (const ObjectiveKind& kind : registered_objectives()) {
    INFO(kind.name);
    const auto state_after = [&](int64_t parts) {
      Trainer trainer({.model = "mlp",
                       .width = 8,
                       .depth = 1,
                       .loss = kind.name,
                       .sigma_max = kind.teaches == Teaches::one_level ? 0.1 : 2,
                       .batch = 11,
                       .lr = 0.01,
                       .warmup = 0,
                       .flip = true,
                       .conditional = true,
                       .optimizer = "sgd",
                       .accumulate = parts,
                       .options = kind.name == "pcd" ? Settings{{"chain-steps", 2}} : Settings()},
                      data);
      for (int step = 0; step < 4; ++step) trainer.step();
      Tensors values;
      for (const auto& [name, value] : trainer.state())
        values.push_back(flatten(reshape(cast(value, DType::f32), {1, -1})));
      return concat(values, 1);
    };
    CHECK_CLOSE(state_after(3), state_after(1), 1e-5);
  }
}

TEST_CASE("buckets give back what went in, and large tensors get their own") {
  const std::vector<Shape> shapes = {{}, {3, 2}, {1100, 1000}, {0}, {700, 1000}, {5}};
  Tensors tensors;
  for (const Shape& shape : shapes) tensors.push_back(uniform(shape, Key(tensors.size())));
  const Buckets buckets(shapes);
  CHECK(buckets.pack(tensors).size() == 3);
  CHECK_PASSES(check_close("unpacked", buckets.unpack(buckets.pack(tensors)), tensors, 0));
}

}  // namespace
}  // namespace lehr::testing
