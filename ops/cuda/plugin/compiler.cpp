#include <lehr/ops/cuda/plugin/compiler.h>

#include <fmt/ranges.h>
#include <lehr/ops/cuda/plugin/handles.h>

namespace lehr::cuda {
namespace {

// No fast math: division, roots and denormals stay exact. Generated code declares names that it may not use.
// lehr has a cache of its own.
constexpr std::array kOptions = {"--std=c++17",     "--device-as-default-execution-space",
                                 "--device-int128", "--disable-warnings",
                                 "--no-cache",      "--ptxas-options=--verbose"};

void destroy(nvrtcProgram program) { nvrtcDestroyProgram(&program); }

}  // namespace

std::string compiler() {
  int major = 0;
  int minor = 0;
  LEHR_CALL(nvrtcVersion, &major, &minor);
  return fmt::format("NVRTC {}.{} {}", major, minor, fmt::join(kOptions, " "));
}

Binary compile(const std::string& source, int architecture) {
  Owned<nvrtcProgram, destroy> program;
  LEHR_CALL(nvrtcCreateProgram, program.out(), source.c_str(), "lehr.cu", 0, nullptr, nullptr);
  // A real architecture, as only that gives machine code.
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  std::vector<const char*> options(kOptions.begin(), kOptions.end());
  options.push_back(target.c_str());
  const nvrtcResult status = nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());

  Binary binary;
  size_t bytes = 0;
  LEHR_CALL(nvrtcGetProgramLogSize, program, &bytes);
  binary.log.resize(bytes);
  LEHR_CALL(nvrtcGetProgramLog, program, binary.log.data());
  require(status == NVRTC_SUCCESS, "CUDA: NVRTC cannot compile a kernel for sm_{} ({}): {}", architecture,
          describe(status), binary.log.substr(0, binary.log.find('\n')));
  LEHR_CALL(nvrtcGetCUBINSize, program, &bytes);
  binary.image.resize(bytes);
  LEHR_CALL(nvrtcGetCUBIN, program, binary.image.data());
  return binary;
}

}  // namespace lehr::cuda
