#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

namespace lehr {

// Keeps examples that are slow to make: the first of them, as many as fit in an eighth of the memory. Any
// thread may use it.
class ExampleCache {
 public:
  using Make = std::function<void(std::span<float> values)>;

  explicit ExampleCache(std::int64_t examples) : examples_(examples) {}

  // Calls `make` unless that example has been kept. All must have the same number of values.
  void read(std::int64_t index, std::span<float> values, const Make& make);

 private:
  std::int64_t examples_;
  std::once_flag allocated_;
  std::vector<std::once_flag> made_;
  std::vector<float> values_;
};

}  // namespace lehr
