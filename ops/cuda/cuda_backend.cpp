#include <lehr/ops/cuda/cuda_backend.h>

#include <lehr/ops/cuda/gpu_program.h>
#include <lehr/ops/cuda/loader.h>
#include <lehr/ops/memory_limit.h>

#include <atomic>

namespace lehr::cuda {
namespace {

// The first axis of a compiled function's first argument, or 0.
int64_t batch_of(const Graph& graph) {
  if (std::ssize(graph.inputs) == graph.state_inputs) return 0;
  const Shape& shape = graph[graph.inputs[0]].shape();
  return shape.rank() > 1 ? shape[0] : 0;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int index) : index_(index), gpu_(load_plugin(plugin_path()), index) {}

  Gpu& gpu() { return gpu_; }
  int index() const { return index_; }
  std::string name() const { return gpu_.runtime->name(); }

  void* allocate(size_t bytes) override { return allocate_for_batch(bytes, 0); }

  void release(void* memory, size_t /*bytes*/) noexcept override {
    if (memory != nullptr) gpu_.release(memory);
  }

  void upload(void* memory, const void* host, size_t bytes) override {
    const auto lock = gpu_.lock();
    gpu_.runtime->upload(memory, host, bytes);
  }

  void download(void* host, const void* memory, size_t bytes) override {
    const auto lock = gpu_.lock();
    if (bytes > 0) gpu_.runtime->download(host, memory, bytes);
    gpu_.finish();
  }

  void synchronize() override {
    const auto lock = gpu_.lock();
    gpu_.finish();
  }

  std::unique_ptr<Program> prepare(Graph graph, const CompileOptions& options) override {
    const auto lock = gpu_.lock();
    const int64_t batch = batch_of(graph);
    std::unique_ptr<Program> program = make_program(gpu_, std::move(graph), options);
    // A trial of the arena, while the batch is still known.
    release(allocate_for_batch(program->arena_bytes(), batch), 0);
    return program;
  }

 private:
  void* allocate_for_batch(size_t bytes, int64_t batch) {
    if (bytes == 0) return nullptr;
    const auto lock = gpu_.lock();
    if (void* memory = gpu_.runtime->allocate(bytes)) return memory;
    const double free = gigabytes(gpu_.runtime->free_bytes());
    const double share = 0.8 * std::min(1.0, free / gigabytes(bytes));
    const auto fitting = static_cast<int64_t>(share * static_cast<double>(batch));
    throw OutOfMemory(
        fmt::format("out of GPU memory: {:.2f} GB are needed at once and {:.2f} GB are free. Try {}",
                    gigabytes(bytes), free,
                    fitting > 0 ? fmt::format("a batch of {} instead of {}", fitting, batch)
                                : "a smaller batch or model"));
  }

  int index_;
  Gpu gpu_;
};

std::atomic<CudaBackend*> instance;  // never destroyed, so that it outlives static tensors

CudaBackend& opened(int index_if_new) {
  if (instance == nullptr) {
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    if (instance == nullptr) instance = new CudaBackend(index_if_new);
  }
  return *instance;
}

}  // namespace

void open(int index) {
  const int open_index = opened(index).index();
  require(open_index == index, "cannot open cuda:{}: a process uses one GPU, and this one uses cuda:{}",
          index, open_index);
}

Backend& backend() { return opened(0); }

std::string gpu_name() { return opened(0).name(); }

void with_stream(const std::function<void(void* stream)>& enqueue) {
  Gpu& gpu = opened(0).gpu();
  const auto lock = gpu.lock();
  enqueue(gpu.runtime->stream());
}

}  // namespace lehr::cuda
