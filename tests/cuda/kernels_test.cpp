// What the op table's small, tame inputs do not reach.

#include <cuda/gpu_testing.h>
#include <support/calculus.h>

#include <limits>
#include <random>
#include <thread>

namespace lehr::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

unsigned mul_high(unsigned a, unsigned b) { return static_cast<unsigned>(std::uint64_t{a} * b >> 32); }

#include <lehr/ops/scalar/random-inl.h>

Tensor noise(const Shape& shape, int seed = 0) {
  const DeviceScope scope(Device::cpu);
  return normal(shape, Key(seed));
}

class PrecisionScope {
 public:
  explicit PrecisionScope(Precision chosen) { set_precision(chosen); }
  ~PrecisionScope() { set_precision(Precision::f32); }
};

TEST_CASE("GPU kernels that take four elements at a time broadcast and end properly") {
  ON_THE_GPU();
  const auto f = [](const Tensors& x) {
    const Tensor y = elu(x[0] + x[1]) * x[2];
    return Tensors{y, y < x[1], cast(y, DType::f64), mean_pool2d(y, 2, {.stride = 1, .padding = 1}),
                   upsample2d(y, {1, 2})};
  };
  for (const int64_t channels : {12, 13}) {
    check_on_gpu(f, {noise({7, 29, 28, channels}), noise({channels}, 1), noise({7, 1, 1, 1}, 2)}, 1e-5);
  }
}

TEST_CASE("GPU reductions are right for every tiling") {
  ON_THE_GPU();
  const auto f = [](const Tensors& x) {
    Tensors results;
    for (const Axes& axes : {Axes{0}, Axes{1}, Axes{2}, Axes{0, 2}, Axes{0, 1, 2}}) {
      const Tensor shifted = x[0] + 1;
      results.insert(results.end(),
                     {sum(shifted, axes), shifted, max(x[0], axes), argmax(floor(x[0]), axes)});
    }
    return results;
  };
  for (const Shape& shape : {Shape{3, 2, 5003}, Shape{1301, 3, 5}, Shape{2, 257, 33}}) {
    INFO(to_string(shape));
    check_on_gpu(f, {noise(shape)}, 1e-5);
  }
}

// Values that are shared, reshaped, reduced and dropped at random, to try fusion and the reuse of memory.
Tensors random_graph(Tensors values, unsigned seed) {
  std::mt19937 random(seed);
  const auto recent = [&] {
    return values[values.size() - 1 - random() % std::min<size_t>(values.size(), 5)];
  };
  for (int node = 0; node < 25; ++node) {
    const Tensor a = recent();
    const Tensor b = recent();
    const int axis = static_cast<int>(random() % 2);
    switch (random() % 8) {
      case 0: values.push_back(tanh(a) * b); break;
      case 1: values.push_back(a - 0.5 * b); break;
      case 2: values.push_back(where(a < 0.123, b, a)); break;
      case 3: values.push_back(mean(square(a), axis, Keep::dims) + 0.1); break;
      case 4: values.push_back(max(a, axis, Keep::dims)); break;
      case 5: values.push_back(reshape(a, {a.size(1), a.size(0)})); break;
      case 6: values.push_back(transpose(a)); break;
      default: values.push_back(softmax(a + b, axis));
    }
  }
  return {values.back(), recent(), values[random() % values.size()]};
}

TEST_CASE("random graphs on the GPU agree with the reference") {
  ON_THE_GPU();
  const auto graphs = [](const Tensors& inputs) {
    Tensors results;
    for (unsigned seed = 0; seed < 25; ++seed) {
      std::ranges::move(random_graph(inputs, seed), std::back_inserter(results));
    }
    return results;
  };
  check_on_gpu(graphs, {noise({19, 19}), noise({1, 19}, 1)}, 1e-4);
}

TEST_CASE("the GPU treats infinities, NaN and ties as the reference does") {
  ON_THE_GPU();
  const Tensor edges = tensor({-kInfinity, -1e30, -90, -1, -0.0, 1e-40, 0.5, 1, 90, kNan, kInfinity, kNan});
  check_on_gpu(
      [](const Tensors& in) {
        const Tensor& x = in[0];
        const Tensor column = unsqueeze(x, 1);
        return Tensors{log(x),
                       log1p(x),
                       sqrt(x),
                       tanh(x),
                       erf(x),
                       sigmoid(x),
                       softplus(x),
                       silu(x),
                       elu(x),
                       sign(x),
                       gelu(x),
                       pow(column, x),
                       maximum(column, x),
                       column < x,
                       column == x,
                       max(x),
                       argmax(x),
                       cast(x, DType::i64),
                       argmax(minimum(column, x), 0)};
      },
      {edges}, 1e-6);
}

TEST_CASE("the GPU's formulas and their derivatives have a small relative error") {
  ON_THE_GPU();
  dry_run([] { formula_errors(DType::f32), formula_errors(DType::f64), pow_error(); });
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const auto& [name, error] : formula_errors(dtype))
      CHECK_MESSAGE(error <= 8, fmt::format("{} in {}", name, dtype));
  }
  CHECK(pow_error() <= 1);
}

TEST_CASE("integers on the GPU are exact and saturate") {
  ON_THE_GPU();
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const Tensor x = Tensor::from<int64_t>({kMost - 1, -kMost - 1, -3}, {3});
  CHECK((x + 2).values<int64_t>() == std::vector<int64_t>{kMost, -kMost + 1, -1});
  CHECK((x * x).values<int64_t>() == std::vector<int64_t>{kMost, kMost, 9});
  CHECK(abs(x).values<int64_t>() == std::vector<int64_t>{kMost - 1, kMost, 3});
  CHECK(sum(x).values<int64_t>()[0] == -5);
}

TEST_CASE("the GPU draws the CPU's noise") {
  ON_THE_GPU();
  const auto draw = [](Device device, int64_t count) {
    const DeviceScope scope(device);
    const Key key = Key(0xFEDCBA9876543210).fold(-7).fold(int64_t{5} << 40);
    return Tensors{key.bits(), uniform({count}, key), normal({count}, key), normal({count}, key, DType::f64)};
  };
  for (const int64_t count : {1, 2, 3, 4, 1027}) {
    const Tensors cpu = draw(Device::cpu, count);
    const Tensors gpu = draw(Device::cuda, count);
    CHECK(gpu[0].bytes() == cpu[0].bytes());
    CHECK(gpu[1].bytes() == cpu[1].bytes());
    CHECK_CLOSE(gpu[2], cpu[2], 1e-5);
    CHECK_CLOSE(gpu[3], cpu[3], 1e-12);
  }
}

TEST_CASE("the GPU joins more parts than one launch takes") {
  ON_THE_GPU();
  Tensors parts;
  for (int part = 0; part < 70; ++part) parts.push_back(noise({3, part % 4 * 50, 2}, part));
  check_on_gpu([](const Tensors& x) { return Tensors{concat(x, 1)}; }, parts, 0);
}

// The emulator runs only both ends of such a grid, so only the ends are read.
TEST_CASE("GPU indices go past 32 bits") {
  ON_THE_GPU();
  constexpr int64_t kRows = int64_t{1} << 24;
  constexpr int64_t kColumns = 257;
  const auto last_rows = [](const Tensor& x) { return slice(x, 0, x.size(0) - 2, x.size(0)); };
  const Tensor tail = (noise({2, kColumns}) > 1.5).to(Device::cuda);
  const Tensor mask = (noise({kColumns}, 1) > 0).to(Device::cuda);
  const Tensor huge = pad(tail, {kRows, 0}, {0, 0});
  REQUIRE(huge.size() > int64_t{1} << 32);
  CHECK_CLOSE(last_rows(huge | mask), tail | mask, 0);
  CHECK_CLOSE(last_rows(argmax(huge, 1)), argmax(tail, 1), 0);
  CHECK_CLOSE(take(huge, Tensor::from<int64_t>({kRows, kRows + 1}, {2}), 0), tail, 0);
}

TEST_CASE("GPU noise, windows and sums address bytes past 32 bits") {
  ON_THE_GPU();
  constexpr int64_t kImages = (1 << 20) + 1;
  const auto last_image = [](const Tensor& x) { return slice(x, 0, kImages - 1, kImages); };
  const auto blur = [](const Tensor& x) { return mean_pool2d(x, {2, 1}, {.stride = 1}); };
  const Tensor huge = uniform({kImages, 16, 16, 4}, Key(5));
  const Tensor last = last_image(huge);
  unsigned words[4] = {static_cast<unsigned>(huge.size() / 4 - 1), 0, 0, 0};
  philox(words, 5);
  CHECK(last.values().back() == unit_interval<double>(words[3] >> 9));
  CHECK_CLOSE(last_image(blur(huge)), blur(last), 0);
  CHECK_CLOSE(last_image(sum(huge, {1, 2, 3})), sum(last, {1, 2, 3}), 0);
}

TEST_CASE("uploads larger than the ring of pinned buffers arrive whole") {
  ON_THE_GPU();
  const Tensor values = noise({9'000'001});
  CHECK(values.to(Device::cuda).bytes() == values.bytes());
}

TEST_CASE("a compiled function reports a bad index at the next read, once") {
  ON_THE_GPU();
  const auto pick = compile([](const Tensor& x, const Tensor& indices) { return 2 * take(x, indices, 0); });
  const Tensor x = tensor({1, 2, 3});
  CHECK_REFUSED(pick(x, Tensor::from<int64_t>({-1}, {1})).item(),
                "gather: index -1 is out of range for axis 0 of size 3");
  CHECK(pick(x, Tensor::from<int64_t>({2}, {1})).item() == 6);
}

TEST_CASE("running out of GPU memory names the size and a batch, and does no harm") {
  ON_THE_GPU();
  const auto widen =
      compile([](const Tensor& x) { return slice(pad(x, {0, 0}, {0, 250'000'000}), 1, 0, 1); });
  CHECK_REFUSED(widen(ones({1000, 1})), "out of GPU memory: 1000.00 GB are needed at once");
  CHECK_REFUSED(widen(ones({1000, 1})), " instead of 1000");
  CHECK_REFUSED(ones({1000, 250'000'000}), "Try a smaller batch");
  CHECK(sum(ones({5})).item() == 5);
}

Tensors products_of(const Tensors& x) {
  const MultiFunction convolve = [](const Tensors& in) { return conv2d(in[0], in[1], {.padding = 1}); };
  Tensors results = vjp(convolve, x, x[0]).gradient;
  results.insert(results.end(), {convolve(x), linear(flatten(x[0]), flatten(x[0]))});
  return results;
}

TEST_CASE("products on the GPU are true f32 unless asked otherwise") {
  ON_THE_GPU();
  const Tensors inputs = {noise({8, 6, 6, 16}), noise({16, 3, 3, 16}, 1)};
  for (const auto& [chosen, tolerance] :
       {std::pair(Precision::f32, 1e-4), {Precision::tf32, 3e-3}, {Precision::bf16, 3e-2}}) {
    const PrecisionScope scope(chosen);
    check_on_gpu(products_of, inputs, tolerance);
  }

  // The libraries may ignore a licence to round, but bf16 convolutions really are given bf16.
  const Tensors on_gpu = {inputs[0].to(Device::cuda), inputs[1].to(Device::cuda)};
  const Tensor exact = products_of(on_gpu)[2];
  const PrecisionScope scope(Precision::bf16);
  CHECK(relative_error(products_of(on_gpu)[2], exact) > 1e-4);
}

// A real cuDNN cannot be made to refuse.
TEST_CASE("a convolution that cuDNN refuses runs as a generated kernel" * doctest::skip(!is_emulated())) {
  ON_THE_GPU();
  const long calls = emulator()->cudnn_calls;
  emulator()->cudnn_refuses = true;
  check_on_gpu(products_of, {noise({2, 5, 4, 3}), noise({3, 3, 3, 3}, 1)}, 1e-5);
  emulator()->cudnn_refuses = false;
  CHECK(emulator()->cudnn_calls == calls);
}

TEST_CASE("replays on the GPU follow operands that move") {
  ON_THE_GPU();
  const auto step = compile([](const Tensor& x) { return x + mean(x); });
  Tensor x = ones({5});
  Tensors kept;
  for (int i = 0; i < 60; ++i) {
    x = step(x);
    if (i > 10 && i % 3 != 0) kept.push_back(x);
  }
  CHECK(x.values() == std::vector(5, 0x1p60));
  CHECK(kept.front().values() == std::vector(5, 0x1p12));
}

TEST_CASE("threads can share the GPU") {
  ON_THE_GPU();
  std::array<double, 3> results{};
  const auto count_up = [](double& result) {
    const DeviceScope scope(Device::cuda);
    const auto step = compile([](const Tensor& x) { return x + max(x) / x; });
    Tensor x = ones({3});
    for (int i = 0; i < 200; ++i) x = step(x);
    result = sum(x).item();
  };
  {
    std::array<std::jthread, 3> threads;
    for (size_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(count_up, std::ref(results[i]));
  }
  CHECK(results == std::array{603.0, 603.0, 603.0});
}

}  // namespace
}  // namespace lehr::testing
