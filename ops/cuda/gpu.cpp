#include <lehr/ops/cuda/gpu.h>

#include <lehr/ops/error.h>

#include <utility>

namespace lehr::cuda {

Gpu::Gpu(const Plugin& plugin, int index)
    : runtime(plugin.open(index)),
      kernels(plugin, *runtime),
      bad_index(new (runtime->allocate_shared(sizeof(BadIndex))) BadIndex) {}

std::unique_lock<std::recursive_mutex> Gpu::lock() {
  std::unique_lock held(mutex_);
  runtime->make_current();
  return held;
}

void Gpu::release(void* memory) noexcept {
  const std::scoped_lock held(mutex_);
  runtime->release(memory);
}

void Gpu::finish() const {
  runtime->wait();
  const BadIndex bad = std::exchange(*bad_index, {});
  require(bad.op == 0, "{}: index {} is out of range for axis {} of size {}",
          name_of(static_cast<Op>(bad.op)), bad.index, bad.axis, bad.size);
}

}  // namespace lehr::cuda
