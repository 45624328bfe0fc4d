#pragma once

// What lehr needs of NVIDIA's libraries. Only the plugin links them, so programs start where they are absent.

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/compile/kernel.h>

namespace lehr::cuda {

// The threads in a block, for every generated kernel.
inline constexpr int64_t kBlock = 256;

struct Grid {
  int64_t x = 1;
  int64_t y = 1;
};

// `batch` products of row-major matrices.
struct ProductProblem {
  DType dtype;
  Precision precision;
  Transposed transposed;
  int64_t batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

// The operands and the result are f32, unless the precision is bf16: then they are too.
struct ConvolutionProblem {
  Op op;
  Precision precision;
  Convolution options;
  ConvShapes shapes;
};

// A CUDA graph, ready to launch.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() const = 0;
};

// One GPU and one queue of work on it. Calls return once the work is queued, unless noted. One thread at a
// time may call, after make_current; `release` needs none.
class Runtime {
 public:
  using Function = const void*;

  virtual ~Runtime() = default;

  virtual void make_current() = 0;
  virtual std::string name() const = 0;
  virtual int architecture() const = 0;  // 90 for sm_90

  virtual void* allocate(size_t bytes) = 0;  // null if there is not enough
  virtual void release(void* memory) noexcept = 0;
  virtual size_t free_bytes() = 0;
  // Host memory that kernels can write to. It is never freed.
  virtual void* allocate_shared(size_t bytes) = 0;

  virtual void upload(void* memory, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* memory, size_t bytes) = 0;  // waits
  virtual void zero(void* memory, size_t bytes) = 0;
  virtual void wait() = 0;
  virtual void* stream() = 0;  // the queue, as a cudaStream_t

  virtual Function load(const std::string& image, const std::string& name) = 0;
  // The function takes one structure, by value.
  virtual void launch(Function function, Grid grid, void* arguments) = 0;

  virtual KernelPtr plan_product(const ProductProblem& problem) = 0;
  // Null if cuDNN has no deterministic algorithm for it.
  virtual KernelPtr plan_convolution(const ConvolutionProblem& problem) = 0;

  // Captures the work that `enqueue` queues, without running it.
  virtual std::unique_ptr<Recording> record(const std::function<void()>& enqueue) = 0;
};

struct Binary {
  std::string image;
  std::string log;  // with each kernel's registers and spills
};

// What the plugin's one symbol, lehr_cuda_plugin, points to. Only `open` needs a driver.
struct Plugin {
  std::string (*compiler)();  // its name, version and options
  Binary (*compile)(const std::string& source, int architecture);
  std::unique_ptr<Runtime> (*open)(int index);
};

}  // namespace lehr::cuda
