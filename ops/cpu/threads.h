#pragma once

#include <lehr/ops/shape.h>

#include <cstddef>

namespace lehr::cpu {

void run_in_pool(int64_t tasks, void (*run)(const void* body, int64_t task), const void* body);

// Calls `body(task)` for each task. Which thread runs a task must not affect the result.
template <class Body>
void parallel_for(int threads, int64_t tasks, const Body& body) {
  if (threads > 1 && tasks > 1) {
    run_in_pool(
        tasks, [](const void* erased, int64_t task) { (*static_cast<const Body*>(erased))(task); }, &body);
  } else {
    for (int64_t task = 0; task < tasks; ++task) body(task);
  }
}

// Part `index` of `count` nearly equal parts of [0, total).
struct Share {
  Share(int64_t total, int64_t count, int64_t index)
      : begin(total * index / count), end(total * (index + 1) / count) {}
  int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

// Calls `body(begin, end)` on ranges that cover [0, count), where each item touches `elements_each` elements.
template <class Body>
void parallel_ranges(int threads, int64_t count, int64_t elements_each, const Body& body) {
  constexpr int64_t kElementsWorthATask = 32768;
  const int64_t worthwhile = count * elements_each / kElementsWorthATask;
  const int64_t tasks =
      threads == 1 ? 1 : std::clamp<int64_t>(std::min(worthwhile, count), 1, 4 * int64_t{threads});
  parallel_for(threads, tasks, [&](int64_t task) {
    const Share share(count, tasks, task);
    body(share.begin, share.end);
  });
}

// This thread's own aligned memory, valid until its next call or its next parallel_for.
float* thread_scratch(int64_t floats);

}  // namespace lehr::cpu
