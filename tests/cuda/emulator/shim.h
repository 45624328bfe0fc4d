// What generated CUDA source needs to compile as host code. It comes first in each batch of kernels.

#include <coroutine>

#define __global__
#define __launch_bounds__(threads)
#define __shared__ static

#define LEHR_LIBM(name)            \
  extern "C" float name##f(float); \
  extern "C" double name(double);
LEHR_LIBM(fabs)
LEHR_LIBM(floor)
LEHR_LIBM(exp)
LEHR_LIBM(expm1)
LEHR_LIBM(log)
LEHR_LIBM(log1p)
LEHR_LIBM(sqrt)
LEHR_LIBM(sin)
LEHR_LIBM(cos)
LEHR_LIBM(tanh)
LEHR_LIBM(erf)
LEHR_LIBM(erfc)
extern "C" double pow(double, double);

inline double normcdf(double x) { return erfc(x * -0.7071067811865476) / 2; }
inline float normcdff(float x) { return static_cast<float>(normcdf(x)); }

inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }

static struct {
  unsigned x, y;
} threadIdx, blockIdx, gridDim;

// A kernel with a barrier becomes a coroutine, and each thread stops there until the others have arrived.
static std::coroutine_handle<> at_barrier[1024];

struct Barrier : std::suspend_always {
  void await_suspend(std::coroutine_handle<> thread) const noexcept { at_barrier[threadIdx.x] = thread; }
};

#define __syncthreads() co_await Barrier()

struct ThreadPromise {
  void get_return_object() noexcept {}
  std::suspend_never initial_suspend() noexcept { return {}; }
  std::suspend_never final_suspend() noexcept { return {}; }
  void return_void() noexcept {}
  void unhandled_exception() noexcept {}
};

template <class Arguments>
struct std::coroutine_traits<void, Arguments> {
  using promise_type = ThreadPromise;
};

// False if only some threads reached a barrier. Low threads go first, so they would read what higher ones
// have yet to write if a barrier were missing.
extern "C" bool run_block(void (*thread)(const void*), const void* arguments, unsigned threads, unsigned x,
                          unsigned y, unsigned columns, unsigned rows) {
  blockIdx = {x, y};
  gridDim = {columns, rows};
  for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) thread(arguments);
  for (;;) {
    unsigned resumed = 0;
    for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
      const std::coroutine_handle<> waiting = at_barrier[threadIdx.x];
      if (!waiting) continue;
      at_barrier[threadIdx.x] = nullptr;
      ++resumed;
      waiting.resume();
    }
    if (resumed < threads) return resumed == 0;
  }
}
