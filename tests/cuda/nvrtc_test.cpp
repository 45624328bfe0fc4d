// The emulator collects the kernels, and the real plugin compiles them. NVRTC needs no driver.

#include <cuda/gpu_testing.h>
#include <lehr/ops/cuda/loader.h>

#include <sstream>

namespace lehr::testing {
namespace {

void run_op_table() {
  for (const OpRow& row : op_table()) {
    for (const auto check : {check_derivatives, check_against_reference, check_compiled}) check(row);
  }
}

// At their real sizes, where kernels take four elements at a time and reductions take two passes.
void run_zoo_steps() {
  for (const EnergyKind& kind : registered_energies()) {
    for (const Shape& example : {Shape{2}, Shape{28, 28, 1}, Shape{32, 32, 3}}) {
      const Recipe recipe{.model = kind.name, .batch = 128};
      try {
        build_energy(Parameters(Key(0)), recipe.architecture(example));
      } catch (const Error&) {
        continue;  // It does not take such examples.
      }
      const Dataset data(uniform(example.inserted(0, recipe.batch), Key(0)));
      Trainer trainer(recipe, data);
      trainer.step();
      sample(trainer.model(), 64, Key(0), 1);
    }
  }
}

void run_rare_kernels() {
  const Tensor images = ones({(1 << 20) + 1, 16, 16, 4});
  const Tensor kernel = ones({4, 3, 3, 4});
  sum(mean_pool2d(images + normal_like(images, Key(0)), 2));
  sum(images, 0), argmax(images), transpose(images), take(images, arange(2), 0);
  set_precision(Precision::bf16);
  conv2d(images, kernel);
  set_precision(Precision::f32);
}

TEST_CASE("every generated kernel compiles with NVRTC, and spills no registers") {
  const char* architecture = std::getenv("LEHR_TEST_SM");
  if (emulator() == nullptr || architecture == nullptr) return skip("this needs the CUDA toolkit, and CTest");
  ON_THE_GPU();
  for (const auto work : {run_op_table, run_zoo_steps, run_rare_kernels}) dry_run(work);

  // One program for all, as starting NVRTC costs more than most kernels do.
  std::string program;
  const size_t kernels = emulator()->sources.size();
  for (const auto& [name, source] : emulator()->sources) program += source;
  const cuda::Plugin plugin = cuda::load_plugin(cuda::default_plugin_path());
  CHECK(plugin.compiler().starts_with("NVRTC "));
  CHECK_REFUSED(plugin.compile("nonsense", std::stoi(architecture)), "NVRTC cannot compile a kernel");
  const cuda::Binary binary = plugin.compile(program, std::stoi(architecture));
  CHECK(binary.image.starts_with("\177ELF"));

  size_t reports = 0;
  std::istringstream log(binary.log);
  for (std::string line, previous; std::getline(log, line); previous = line) {
    reports += line.find("Compiling entry function") != std::string::npos ? 1 : 0;
    if (line.find("spill") == std::string::npos) continue;
    CHECK_MESSAGE(line.ends_with(" 0 bytes spill stores, 0 bytes spill loads"), previous, line);
  }
  CHECK(reports == kernels);
  CHECK(binary.log.find("spill") != std::string::npos);
  fmt::print("{} kernels compiled for sm_{}\n", kernels, architecture);
}

}  // namespace
}  // namespace lehr::testing
