#include <lehr/ops/cuda/plugin/compiler.h>
#include <lehr/ops/cuda/plugin/libraries.h>
#include <lehr/ops/cuda/plugin/uploader.h>

#include <optional>

namespace lehr::cuda {
namespace {

using CapturedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;

class GraphRecording final : public Recording {
 public:
  GraphRecording(cudaGraph_t graph, cudaStream_t stream) : stream_(stream) {
    LEHR_CALL(cudaGraphInstantiate, executable_.out(), graph, 0);
  }
  void replay() const override { LEHR_CALL(cudaGraphLaunch, executable_, stream_); }

 private:
  cudaStream_t stream_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

class CudaRuntime final : public Runtime {
 public:
  explicit CudaRuntime(int index) : index_(index) {
    make_current();
    LEHR_CALL(cudaGetDeviceProperties, &properties_, index);
    require(properties_.memoryPoolsSupported != 0, "CUDA: {} has no stream-ordered allocator", name());
    LEHR_CALL(cudaStreamCreateWithFlags, stream_.out(), cudaStreamNonBlocking);
    uploader_.emplace(stream_);
    // The pool keeps what is freed, which makes allocation cheap and lets addresses recur.
    std::uint64_t everything = UINT64_MAX;
    LEHR_CALL(cudaDeviceGetDefaultMemPool, &pool_, index);
    LEHR_CALL(cudaMemPoolSetAttribute, pool_, cudaMemPoolAttrReleaseThreshold, &everything);
  }

  void make_current() override { LEHR_CALL(cudaSetDevice, index_); }
  std::string name() const override { return properties_.name; }
  int architecture() const override { return 10 * properties_.major + properties_.minor; }

  void* allocate(size_t bytes) override {
    if (void* memory = try_allocate(bytes)) return memory;
    empty_pool();
    return try_allocate(bytes);
  }

  // A failure here means a broken device, which the next call reports.
  void release(void* memory) noexcept override {
    if (cudaSetDevice(index_) == cudaSuccess) cudaFreeAsync(memory, stream_);
  }

  size_t free_bytes() override {
    empty_pool();
    size_t free = 0;
    size_t total = 0;
    LEHR_CALL(cudaMemGetInfo, &free, &total);
    return free;
  }

  // Addresses are unified, so the device uses the host's pointer.
  void* allocate_shared(size_t bytes) override {
    void* memory = nullptr;
    LEHR_CALL(cudaHostAlloc, &memory, bytes, cudaHostAllocMapped);
    return memory;
  }

  void upload(void* memory, const void* host, size_t bytes) override {
    uploader_->upload(memory, host, bytes);
  }

  void download(void* host, const void* memory, size_t bytes) override {
    LEHR_CALL(cudaMemcpyAsync, host, memory, bytes, cudaMemcpyDeviceToHost, stream_);
    wait();
  }

  void zero(void* memory, size_t bytes) override { LEHR_CALL(cudaMemsetAsync, memory, 0, bytes, stream_); }
  void wait() override { LEHR_CALL(cudaStreamSynchronize, stream_); }
  void* stream() override { return static_cast<cudaStream_t>(stream_); }

  Function load(const std::string& image, const std::string& name) override {
    cudaLibrary_t library = nullptr;  // It stays loaded.
    LEHR_CALL(cudaLibraryLoadData, &library, image.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    cudaKernel_t kernel = nullptr;
    LEHR_CALL(cudaLibraryGetKernel, &kernel, library, name.c_str());
    return kernel;
  }

  void launch(Function function, Grid grid, void* arguments) override {
    LEHR_CALL(cudaLaunchKernel, function, dim3(grid.x, grid.y), dim3(kBlock), &arguments, 0, stream_);
  }

  // The libraries take a while to start, so each waits until it is needed.
  KernelPtr plan_product(const ProductProblem& problem) override {
    if (!cublas_) cublas_.emplace(stream_);
    return cublas_->plan(problem);
  }

  KernelPtr plan_convolution(const ConvolutionProblem& problem) override {
    if (!cudnn_) cudnn_.emplace(stream_);
    return cudnn_->plan(problem);
  }

  std::unique_ptr<Recording> record(const std::function<void()>& enqueue) override {
    CapturedGraph graph;
    LEHR_CALL(cudaStreamBeginCapture, stream_, cudaStreamCaptureModeThreadLocal);
    try {
      enqueue();
    } catch (...) {
      cudaStreamEndCapture(stream_, graph.out());  // The first error is the one to report.
      throw;
    }
    LEHR_CALL(cudaStreamEndCapture, stream_, graph.out());
    return std::make_unique<GraphRecording>(graph, stream_);
  }

 private:
  void* try_allocate(size_t bytes) {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocAsync(&memory, bytes, stream_);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // Clears it, or a library would take it for its own.
      return nullptr;
    }
    check(status, "cudaMallocAsync");
    return memory;
  }

  void empty_pool() {
    wait();
    LEHR_CALL(cudaMemPoolTrimTo, pool_, 0);
  }

  int index_;
  cudaDeviceProp properties_{};
  Stream stream_;
  cudaMemPool_t pool_ = nullptr;
  std::optional<Uploader> uploader_;
  std::optional<Cublas> cublas_;
  std::optional<Cudnn> cudnn_;
};

std::unique_ptr<Runtime> open(int index) {
  int driver = 0;
  LEHR_CALL(cudaDriverGetVersion, &driver);
  require(driver > 0, "CUDA needs an NVIDIA GPU and its driver, and no driver is installed");
  require(driver / 1000 >= CUDART_VERSION / 1000,
          "CUDA {} needs a newer NVIDIA driver: this one is for CUDA {}.{}", CUDART_VERSION / 1000,
          driver / 1000, driver % 1000 / 10);
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  require(status == cudaSuccess, "CUDA needs an NVIDIA GPU, and the driver finds none: {}", describe(status));
  require(index < count, "there is no cuda:{}: the GPUs here are numbered from 0 to {}", index, count - 1);
  return std::make_unique<CudaRuntime>(index);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Plugin lehr_cuda_plugin = {compiler, compile, open};

}  // namespace lehr::cuda
