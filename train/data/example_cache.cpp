#include <lehr/train/data/example_cache.h>

#include <lehr/ops/memory_limit.h>

#include <algorithm>

namespace lehr {

void ExampleCache::read(std::int64_t index, std::span<float> values, const Make& make) {
  // All at once, so that a training step is planned for the memory that is really left.
  std::call_once(allocated_, [&] {
    const size_t room = memory_limit() / 8 / (values.size_bytes() + sizeof(std::once_flag));
    made_ = std::vector<std::once_flag>(std::min<size_t>(examples_, room));
    values_.resize(made_.size() * values.size());
  });
  if (index >= std::ssize(made_)) return make(values);
  const std::span kept = std::span(values_).subspan(index * values.size(), values.size());
  std::call_once(made_[index], make, kept);
  std::ranges::copy(kept, values.begin());
}

}  // namespace lehr
