// Generated kernels, compiled by the host's compiler and run thread by thread.

#include <cuda/emulator/emulator.h>
#include <dlfcn.h>
#include <lehr/ops/cuda/plugin/compiler.h>

#include <deque>
#include <filesystem>
#include <fstream>

using namespace lehr;
using namespace lehr::testing;

struct CUlib_st {
  std::string source;
};

struct CUkern_st {
  std::string name;
  size_t argument_bytes;
  void (*thread)(const void*) = nullptr;
  bool (*run_block)(void (*)(const void*), const void*, unsigned, unsigned, unsigned, unsigned,
                    unsigned) = nullptr;
};

namespace {

// Of a larger grid only the first and the last blocks run, which is enough to test 64-bit indices.
constexpr unsigned kMostBlocks = 1 << 19;
constexpr unsigned kBlocksAtEachEnd = 64;

std::deque<CUlib_st> libraries;
std::deque<CUkern_st> kernels;

// Starting the compiler costs more than a kernel does, so all that are waiting go together.
void compile_new_kernels() {
  std::string folder = std::filesystem::temp_directory_path() / "lehr-kernels-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "emulator: cannot make a temporary folder");
  std::ofstream file(folder + "/kernels.cpp");
  for (const CUkern_st& kernel : kernels) {
    if (kernel.thread != nullptr) continue;
    file << lehr_emulator.sources.at(kernel.name)
         << fmt::format(
                R"(extern "C" void {0}_thread(const void* p) {{ lehr::{0}(*(lehr::{0}_arguments*)p); }})",
                kernel.name);
  }
  file.close();
  // A GPU faults on a misaligned access, so here one traps.
  const std::string command = fmt::format(
      "'{0}' -std=c++20 -w -fno-exceptions -fsanitize=alignment -fsanitize-undefined-trap-on-error -shared "
      "-fPIC -include '{1}' '{2}/kernels.cpp' -o '{2}/kernels.so'",
      LEHR_HOST_COMPILER, LEHR_SHIM, folder);
  require(std::system(command.c_str()) == 0, "emulator: this failed: {}", command);
  void* library = dlopen((folder + "/kernels.so").c_str(), RTLD_NOW);
  if (library == nullptr) fail("emulator: {}", dlerror());
  std::filesystem::remove_all(folder);
  for (CUkern_st& kernel : kernels) {
    if (kernel.thread != nullptr) continue;
    kernel.thread =
        reinterpret_cast<decltype(kernel.thread)>(dlsym(library, (kernel.name + "_thread").c_str()));
    kernel.run_block = reinterpret_cast<decltype(kernel.run_block)>(dlsym(library, "run_block"));
  }
}

void run_grid(const CUkern_st& kernel, dim3 grid, unsigned threads, const void* arguments) {
  if (kernel.thread == nullptr) compile_new_kernels();
  for (unsigned y = 0; y < grid.y; ++y) {
    for (unsigned x = 0; x < grid.x; ++x) {
      if (grid.x > kMostBlocks && x == kBlocksAtEachEnd) x = grid.x - kBlocksAtEachEnd;
      require(kernel.run_block(kernel.thread, arguments, threads, x, y, grid.x, grid.y),
              "emulator: some threads of {} missed a barrier", kernel.name);
    }
  }
}

}  // namespace

// The image is the source itself.
std::string cuda::compiler() { return "emulator"; }
cuda::Binary cuda::compile(const std::string& source, int /*architecture*/) { return {source}; }

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  refuse_while_capturing("loading a kernel");
  *library = &libraries.emplace_back(static_cast<const char*>(image));
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  const std::string assertion = fmt::format("sizeof({}_arguments) == ", name);
  const size_t found = library->source.find(assertion);
  if (found == std::string::npos) return cudaErrorSymbolNotFound;
  lehr_emulator.sources[name] = library->source;
  *kernel = &kernels.emplace_back(name, std::stoul(library->source.substr(found + assertion.size())));
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t /*shared*/,
                             cudaStream_t stream) {
  if (grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 || grid.y > 65535)
    return cudaErrorInvalidConfiguration;
  ++lehr_emulator.launches;
  const auto* kernel = static_cast<const CUkern_st*>(function);
  const auto* first = static_cast<const std::byte*>(arguments[0]);
  enqueue_compute(stream, [=, copied = std::vector(first, first + kernel->argument_bytes)] {
    run_grid(*kernel, grid, block.x, copied.data());
  });
  return cudaSuccess;
}
