#include <cuda/gpu_testing.h>

namespace lehr::testing {
namespace {

TEST_CASE("two ranks on one GPU sum their gradients through the host") {
  if (!has_gpu() || !has_mpi()) return;
  const TempFolder folder;
  // A round Gaussian's axes have gradients of mere rounding, which Adam would magnify.
  const std::string train =
      "lehr train gaussian --data moons --optimizer sgd --steps 5 --batch 7 --preview 0 --device cuda:0 "
      "--out ";
  const Outcome outcome =
      run_program(folder, train + "one && LEHR_NCCL=0 \"$LEHR_MPIRUN\" -n 2 " + train + "two");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const Tensor x = normal({4, 2}, Key(1));
  CHECK_CLOSE(load_model(folder / "two")(x), load_model(folder / "one")(x), 1e-4);
}

}  // namespace
}  // namespace lehr::testing
