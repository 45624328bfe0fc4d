#include <cuda/gpu_testing.h>
#include <lehr/train/data/npy.h>

#include <cstring>

namespace lehr::testing {
namespace {

TEST_CASE("a model trained with --device cuda gives the same results on both devices") {
  if (!has_gpu()) return;
  const TempFolder folder;
  const auto succeeds = [&](const std::string& command) {
    const Outcome outcome = run_program(folder, command);
    REQUIRE_MESSAGE(outcome.status == 0, command, ": ", outcome.err);
  };
  write_npy(folder / "data.npy", normal({64, 2}, Key(0)));
  succeeds("lehr train --data data.npy --out run --width 8 --steps 20 --batch 8 --preview 0 --device cuda:0");
  succeeds(
      "lehr train --data data.npy --out parts --width 8 --steps 20 --batch 8 --preview 0 --device cuda "
      "--accumulate 3");
  const Tensor x = normal({4, 2}, Key(1));
  CHECK_CLOSE(load_model(folder / "parts")(x), load_model(folder / "run")(x), 1e-3);
  for (const char* command : {"sample run -n 4 --steps 10", "energy run --in data.npy",
                              "denoise run --in data.npy", "sample run -n 4 --steps 3 --sampler mala"}) {
    INFO(std::string(command));
    succeeds(fmt::format("lehr {0} --out cpu.npy && lehr {0} --out gpu.npy --device cuda", command));
    const auto read = [&](const char* name) {
      const Dataset data = load_dataset(folder / name);
      return data.rows(0, data.size());
    };
    CHECK_CLOSE(read("gpu.npy"), read("cpu.npy"), 1e-3);
  }
}

TEST_CASE("bench prints the GPU beside the CPU, with the difference") {
  if (!has_gpu()) return;
  const Outcome outcome =
      run_program(TempFolder(), "lehr bench --device cuda --case mlp:8:2:8 --seconds 0.01");
  INFO(outcome.out, outcome.err);
  REQUIRE(outcome.status == 0);
  for (const char* work : {" train ", " langevin "}) {
    const size_t speed_up = outcome.out.find("×", outcome.out.find(work));
    REQUIRE(speed_up != std::string::npos);
    CHECK(std::stod(outcome.out.substr(speed_up + std::strlen("×"))) < 1e-4);
  }
}

TEST_CASE("a GPU that does not exist is refused") {
  if (!has_gpu()) return;
  const Outcome outcome = run_program(TempFolder(), "lehr zoo --device cuda:999");
  CHECK(outcome.status == 1);
  CHECK(outcome.err.starts_with("lehr: there is no cuda:999: the GPUs here are numbered from 0 to "));
  CHECK_REFUSED(parse_device("cuda:1"), "a process uses one GPU");
}

}  // namespace
}  // namespace lehr::testing
