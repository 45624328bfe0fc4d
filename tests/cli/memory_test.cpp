#include <support/data_files.h>

namespace lehr::testing {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kCanCapMemory = false;
#else
constexpr bool kCanCapMemory = true;
#endif

TEST_CASE("under a memory cap, a larger file is mapped and what cannot fit is refused with the numbers") {
  if (!kCanCapMemory) return skip("memory caps: AddressSanitizer cannot start under one");
  const TempFolder folder;
  const std::string train = "ulimit -d 250000; lehr train --threads 1 --steps 2 --preview 0 ";
  const Shape shape{100'000, 64, 64};
  const Path path = put(folder / "large.npy", npy_header(shape, {}));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) + shape.product());
  succeeds(folder, train + "--data large.npy --model mlp --out mapped");

  check_fails(folder, "head -c 1000 large.npy | gzip > large.gz; " + train + "--data large.gz",
              "would take 0.41 GB, past the limit of 0.13 GB");
  check_fails(folder, train + "--size 1024 --batch 1 --out step", "the limit is 0.26 GB");
  CHECK_FALSE(std::filesystem::exists(folder / "step"));

  const Outcome in_parts = run_program(
      folder, train + "--data moons --model mixture --width 4096 --batch 4096 --held-out 0 --out parts");
  CHECK(in_parts.status == 0);
  CHECK(in_parts.err.find("parts, to fit in memory") != std::string::npos);
}

}  // namespace
}  // namespace lehr::testing
