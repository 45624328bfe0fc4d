// These need no GPU and no toolkit.

#include <lehr/ops/cuda/kernel_cache.h>
#include <support/testing.h>

namespace lehr::testing {
namespace {

TEST_CASE("the program links no CUDA library") {
  const Outcome outcome = run_program(TempFolder(), "LD_TRACE_LOADED_OBJECTS=1 lehr");
  CHECK(outcome.out.find("libc.so") != std::string::npos);
  for (const char* library : {"libcud", "libcublas", "libnvrtc"})
    CHECK(outcome.out.find(library) == std::string::npos);
}

TEST_CASE("--device cuda says in one line what is missing, and does nothing else") {
  const TempFolder folder;
  for (const auto& [setting, complaint] :
       {std::pair("LEHR_CUDA_PLUGIN=./absent.so", "lehr: CUDA needs lehr's plugin"),
        {"LEHR_CUDA_PLUGIN=libc.so.6", "lehr: libc.so.6 is not lehr's CUDA plugin"},
        {"CUDA_VISIBLE_DEVICES=", "lehr: CUDA "}}) {
    const Outcome outcome =
        run_program(folder, fmt::format("{} lehr train --device cuda --out run", setting));
    INFO(outcome.err);
    CHECK(outcome.status == 1);
    CHECK(outcome.err.starts_with(complaint));
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK(!std::filesystem::exists(folder / "run"));
  }
}

TEST_CASE("wrong device names and precisions are refused") {
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda0", "cuda:99999999999"}) {
    CHECK_REFUSED(parse_device(name), "unknown device");
  }
  CHECK_REFUSED(parse_precision("f16"), "unknown precision 'f16': choose f32, tf32 or bf16");
  CHECK(run_program(TempFolder(), "lehr zoo --precision tf32").err ==
        "lehr: --precision tf32 needs --device cuda\n");
}

TEST_CASE("a kernel is compiled again only if its cache file is missing or damaged") {
  static int compilations = 0;
  const cuda::Plugin counting = {[] { return std::string("counting"); },
                                 [](const std::string& source, int architecture) {
                                   ++compilations;
                                   return cuda::Binary{fmt::format("{}{}{}", source, '\0', architecture)};
                                 }};
  const TempFolder folder;
  const auto compiles = [&](const std::string& source, int architecture, const char* cache) {
    const int before = compilations;
    CHECK(cuda::compile_cached(counting, source, architecture, folder / cache) ==
          fmt::format("{}{}{}", source, '\0', architecture));
    return compilations > before;
  };
  CHECK(compiles("a", 80, "cache"));
  CHECK(!compiles("a", 80, "cache"));
  CHECK(compiles("a", 90, "cache"));
  CHECK(compiles("b", 80, "cache"));
  for (const auto& file : std::filesystem::directory_iterator(folder / "cache")) {
    std::filesystem::resize_file(file, file.file_size() - 1);
  }
  CHECK(compiles("a", 80, "cache"));
  CHECK(!compiles("a", 80, "cache"));
  write_file(folder / "file", "");
  CHECK(compiles("a", 80, "file/cache"));
}

}  // namespace
}  // namespace lehr::testing
