#include <lehr/ops/guards.h>
#include <support/sweep.h>

#include <map>

namespace lehr::testing {
namespace {

constexpr double kTolerance = 1e-4;

TEST_CASE("random convolutions, pools and products agree with f64") {
  REQUIRE(guard_bytes() > 0);
  double worst = 0;
  for (const std::uint64_t seed : sweep_seeds(500)) {
    const SweepCase drawn = draw_case(seed);
    INFO(drawn.description);
    // Only a GPU rounds, so here every precision has f32's tolerance.
    set_precision(std::array{Precision::f32, Precision::tf32, Precision::bf16}[seed % 3]);
    const CheckResult result = check_case(drawn, kTolerance);
    CHECK_MESSAGE(result.failure.empty(), result.failure);
    worst = std::max(worst, result.error);
  }
  set_precision(Precision::f32);
  MESSAGE("the largest error is ", worst);
}

TEST_CASE("the sweep reaches every limit of what oneDNN is given, and passes it") {
  std::map<std::string, int> at_limit;
  std::map<std::string, int> past_limit;
  for (std::uint64_t seed = 0; seed < 60'000; ++seed) {
    const SweepCase drawn = draw_case(seed);
    bool suits = false;
    const auto note = [&](const char* name, int64_t size, int64_t limit) {
      at_limit[name] += suits && size == limit ? 1 : 0;
      past_limit[name] += size > limit ? 1 : 0;
      if (size > limit) CHECK_FALSE(suits);
    };
    if (const auto* product = std::get_if<ProductSizes>(&drawn.sizes)) {
      suits = cpu::suits_onednn(*product);
      note("rows", product->rows, cpu::kOnednnLongestSide);
      note("depth", product->depth, cpu::kOnednnLongestSide);
      note("columns", product->columns, cpu::kOnednnLongestSide);
    } else if (const auto* convolution = std::get_if<std::pair<Convolution, ConvShapes>>(&drawn.sizes)) {
      const auto& [conv, shapes] = *convolution;
      const cpu::ConvolutionLimits& most = cpu::kOnednnConvolutions;
      suits = cpu::suits_onednn(conv, shapes);
      note("batch", shapes.input[0], most.batch);
      note("height", shapes.input[1], most.side);
      note("width", shapes.input[2], most.side);
      note("channels", shapes.kernel[3], most.channels);
      note("filters", shapes.kernel[0] / conv.groups, most.channels);
      note("groups", conv.groups, most.groups);
      note("kernel", shapes.kernel[2], most.kernel);
      note("stride", conv.stride.width, most.stride);
    }
  }
  for (const auto& [name, count] : at_limit) {
    INFO(name);
    CHECK(count > 0);
    CHECK(past_limit[name] > 0);
  }
}

void check_convolution(const Shape& input, const Shape& kernel, const Convolution& options) {
  for (const int threads : {1, 2, 3}) {
    INFO(fmt::format("images {}, kernel {}, {} threads", input, kernel, threads));
    const MultiFunction function = [&](const Tensors& x) { return conv2d(x[0], x[1], options); };
    CHECK_PASSES(
        check_case({.function = function, .inputs = {input, kernel}, .threads = threads}, kTolerance));
  }
}

TEST_CASE("a ResNet's shortcut, which oneDNN gets wrong with few channels") {
  check_convolution({9, 12, 12, 3}, {5, 1, 1, 3}, {.stride = 2});
  check_convolution({32, 28, 28, 6}, {16, 1, 1, 6}, {.stride = 2});
}

TEST_CASE("a column of taps over many channels, and a dilated depthwise kernel, which oneDNN gets wrong") {
  check_convolution({2, 24, 2, 1128}, {1, 9, 1, 1128},
                    {.stride = {1, 3}, .padding = {1, 0}, .dilation = {2, 1}});
  check_convolution({1, 1, 68, 2}, {2, 1, 7, 1},
                    {.stride = {1, 2}, .padding = {0, 15}, .dilation = {1, 5}, .groups = 2});
}

TEST_CASE("a deep batch of products on more threads than matrices, which oneDNN gets wrong") {
  const MultiFunction product = [](const Tensors& x) { return matmul(x[0], x[1]); };
  CHECK_PASSES(check_case({.function = product, .inputs = {{2, 260, 20'000}, {2, 20'000, 2}}, .threads = 3},
                          kTolerance));
}

TEST_CASE("wide dilation and padding, for which oneDNN has only reference code") {
  check_convolution({4, 1, 300, 32}, {32, 1, 9, 32}, {.padding = {0, 32}, .dilation = {1, 8}});
  check_convolution({2, 9, 8, 17}, {20, 5, 5, 17}, {.stride = 3, .padding = 33});
}

}  // namespace
}  // namespace lehr::testing
