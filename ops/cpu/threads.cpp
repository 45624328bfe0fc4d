#include <lehr/ops/cpu/threads.h>

#include <hwy/aligned_allocator.h>
#include <lehr/ops/device.h>
#include <lehr/ops/error.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

namespace lehr {
namespace {

struct Pool {
  Pool() { resize(tbb::info::default_concurrency()); }

  void resize(int size) {
    threads = size;
    limit.emplace(tbb::global_control::max_allowed_parallelism, size);
    arena.emplace(size);
  }

  int threads = 1;
  std::optional<tbb::global_control> limit;
  std::optional<tbb::task_arena> arena;
};

Pool& pool() {
  static Pool instance;
  return instance;
}

}  // namespace

int thread_count() { return pool().threads; }

void set_thread_count(int threads) {
  constexpr int kMostThreads = 1024;
  require(threads >= 1 && threads <= kMostThreads, "the thread count must be from 1 to {}, not {}",
          kMostThreads, threads);
  pool().resize(threads);
}

namespace cpu {

void run_in_pool(int64_t tasks, void (*run)(const void*, int64_t), const void* body) {
  pool().arena->execute([&] {
    // A thread that waits here must not pick up another kernel's task in the middle of this one.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(int64_t{0}, tasks, [&](int64_t task) { run(body, task); }, tbb::simple_partitioner());
    });
  });
}

float* thread_scratch(int64_t floats) {
  thread_local hwy::AlignedFreeUniquePtr<float[]> memory;
  thread_local int64_t capacity = 0;
  if (floats > capacity) {
    capacity = 0;
    memory = hwy::AllocateAligned<float>(floats);
    require(memory != nullptr, "out of memory: could not allocate {} bytes of scratch space", 4 * floats);
    capacity = floats;
  }
  return memory.get();
}

}  // namespace cpu
}  // namespace lehr
