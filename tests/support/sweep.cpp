#include <support/sweep.h>

#include <lehr/ops/compile/trace.h>

#include <random>

namespace lehr::testing {
namespace {

// Touching an element costs about as much as this many multiplications.
constexpr double kElementCost = 8;

struct Size {
  int64_t* value;
  int64_t least;
  int64_t most;
};

// The standard's distributions differ from one library to the next.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_(seed) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(bits_() % (most - least + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }

  // Every octave is as likely. Kernels treat whole vectors differently, so those get more than their share.
  int64_t size(int64_t least, int64_t most) {
    const double fraction = static_cast<double>(bits_() >> 11) * 0x1p-53;
    const int64_t drawn = least - 1 + static_cast<int64_t>(std::pow(most - least + 2, fraction));
    return drawn >= least + 8 && one_in(3) ? drawn / 8 * 8 : drawn;
  }

  // Draws each size from its whole range, and then shrinks them at random until the case is cheap. Now and
  // then one is held at its limit, if the case can still be run in a second or two.
  void draw_sizes(const std::vector<Size>& ranges, const std::function<double()>& cost) {
    std::vector<Size> sizes = ranges;
    for (const auto& [value, least, most] : sizes) *value = size(least, most);
    double budget = one_in(100) ? 3e7 : one_in(10) ? 2e6 : 1e5;
    if (one_in(100)) {
      Size& held = sizes[between(0, std::ssize(sizes) - 1)];
      *held.value = held.least = held.most;
      budget = 3e7;
    }
    while (cost() > budget) {
      std::erase_if(sizes, [](const Size& one) { return *one.value == one.least; });
      if (sizes.empty()) break;
      const Size& shrunk = sizes[between(0, std::ssize(sizes) - 1)];
      *shrunk.value = size(shrunk.least, *shrunk.value - 1);
    }
    if (cost() > 3e8) draw_sizes(ranges, cost);
  }

 private:
  std::mt19937_64 bits_;
};

// In floating point, since a first draw can overflow.
double elements_of(const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(size);
  return count;
}

// One axis of a sliding window.
struct Axis {
  int64_t least_pixels = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t any_padding = 0;
  std::optional<int64_t> most_same_padding;  // if set, the padding keeps the size as far as this allows

  int64_t span() const { return (window - 1) * dilation + 1; }
  int64_t padding() const {
    return most_same_padding ? std::min(span() / 2, *most_same_padding) : any_padding;
  }
  int64_t pixels() const { return std::max(least_pixels, span() - 2 * padding()); }
  int64_t outputs() const { return (pixels() + 2 * padding() - span()) / stride + 1; }
  // Pixels past the last window.
  int64_t extra() const { return (pixels() + 2 * padding() - span()) % stride; }
};

struct ConvolutionDraw {
  Axis rows;
  Axis columns;
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t filters = 1;
  int64_t groups = 1;
  bool is_square = false;  // the window's rows are as its columns

  Axis down() const {
    Axis axis = is_square ? columns : rows;
    axis.least_pixels = rows.least_pixels;
    return axis;
  }
  Convolution options() const {
    const Axis y = down();
    return {
        {y.stride, columns.stride}, {y.padding(), columns.padding()}, {y.dilation, columns.dilation}, groups};
  }
  ConvShapes shapes() const {
    const Axis y = down();
    return {{batch, y.pixels(), columns.pixels(), groups * channels},
            {groups * filters, y.window, columns.window, channels},
            {batch, y.outputs(), columns.outputs(), groups * filters}};
  }
  double terms() const {
    const auto [input, kernel, output] = shapes();
    return elements_of(output) * elements_of(kernel.without(0));
  }
  double cost() const {
    const auto [input, kernel, output] = shapes();
    const double taps = elements_of(output.without(3)) * elements_of(kernel.range(1, 3));
    return terms() + kElementCost * (elements_of(input) + elements_of(kernel) + elements_of(output) + taps);
  }
};

enum class Form : std::uint8_t { line, square, oblong, pointwise, winograd };

ConvolutionDraw draw_convolution(Dice& dice, Form form, bool ordinary) {
  cpu::ConvolutionLimits most = cpu::kOnednnConvolutions;
  if (!ordinary) {
    for (int64_t* limit : {&most.batch, &most.side, &most.channels, &most.groups}) *limit *= 2;
    for (int64_t* limit : {&most.kernel, &most.stride}) *limit *= 5;
  }
  ConvolutionDraw draw{.is_square = form != Form::line && form != Form::oblong};
  std::vector<Size> sizes = {{&draw.batch, 1, most.batch}, {&draw.columns.least_pixels, 1, most.side}};
  if (form != Form::line) sizes.push_back({&draw.rows.least_pixels, 1, most.side});

  const bool grouped = form != Form::winograd && dice.one_in(3);
  if (grouped) sizes.push_back({&draw.groups, 2, most.groups});
  if (!grouped || dice.one_in(2))  // or else depthwise
    sizes.insert(sizes.end(), {{&draw.channels, 1, most.channels}, {&draw.filters, 1, most.channels}});

  for (Axis* axis : {&draw.columns, &draw.rows}) {
    if (axis == &draw.rows && form != Form::oblong) break;
    axis->stride = dice.size(1, form == Form::winograd ? 2 : most.stride);
    if (form == Form::winograd) {
      axis->window = dice.between(3, 2 + axis->stride);
    } else if (form != Form::pointwise) {
      sizes.push_back({&axis->window, axis == &draw.columns && form != Form::oblong ? 2 : 1, most.kernel});
    }
    if (!ordinary && form != Form::winograd && dice.one_in(3)) sizes.push_back({&axis->dilation, 2, 32});
    if (ordinary || dice.one_in(2)) {
      axis->most_same_padding =
          dice.one_in(3) ? std::numeric_limits<int64_t>::max() : dice.size(0, most.kernel / 2);
    } else {
      sizes.push_back({&axis->any_padding, 0, 100});
    }
  }
  dice.draw_sizes(sizes, [&] { return draw.cost(); });
  return draw;
}

SweepCase convolution_case(Dice& dice) {
  // Half are drawn from all that oneDNN may be given, and half from far more.
  const bool ordinary = dice.one_in(2);
  constexpr std::array kForms = {Form::line, Form::square, Form::winograd, Form::oblong, Form::pointwise};
  const Form form = kForms[dice.between(0, ordinary ? 2 : 4)];
  const ConvolutionDraw draw = draw_convolution(dice, form, ordinary);
  const Convolution conv = draw.options();
  const ConvShapes shapes = draw.shapes();

  SweepCase drawn{
      .inputs = {shapes.input, shapes.kernel}, .terms = draw.terms(), .sizes = std::pair(conv, shapes)};
  const auto call = [&](const char* name, MultiFunction function) {
    drawn.function = std::move(function);
    drawn.description =
        fmt::format("{} of {} and {}, stride {}, padding {}, dilation {}, {} groups", name, drawn.inputs[0],
                    drawn.inputs[1], conv.stride, conv.padding, conv.dilation, conv.groups);
    return drawn;
  };
  if (dice.one_in(4)) {
    const Extent extra{draw.down().extra(), draw.columns.extra()};
    drawn.inputs[0] = shapes.output;
    return call("conv2d_transpose",
                [=](const Tensors& x) { return conv2d_transpose(x[0], x[1], conv, extra); });
  }
  if (form == Form::line) {
    const Convolution1d along{conv.stride.width, conv.padding.width, conv.dilation.width, conv.groups};
    drawn.inputs = {shapes.input.without(1), shapes.kernel.without(1)};
    return call("conv1d", [=](const Tensors& x) { return conv1d(x[0], x[1], along); });
  }
  // The compiler moves this filter onto the weights.
  if (form == Form::winograd && conv == Convolution{.stride = 2}) {
    return call("conv2d after a box filter", [=](const Tensors& x) {
      return conv2d(mean_pool2d(x[0], 2, {.stride = 1, .padding = 1}), x[1], conv);
    });
  }
  return call("conv2d", [=](const Tensors& x) { return conv2d(x[0], x[1], conv); });
}

SweepCase pool_case(Dice& dice) {
  ConvolutionDraw draw;
  const bool tiles = dice.one_in(3);
  for (Axis* axis : {&draw.rows, &draw.columns}) {
    axis->window = dice.size(1, 7);
    axis->stride = tiles ? axis->window : dice.size(1, 8);
    axis->any_padding = tiles ? 0 : dice.between(0, axis->window - 1);
  }
  dice.draw_sizes({{&draw.batch, 1, 256},
                   {&draw.rows.least_pixels, 1, 512},
                   {&draw.columns.least_pixels, 1, 512},
                   {&draw.groups, 1, 512}},
                  [&] { return kElementCost * draw.cost(); });
  const auto [input, kernel, output] = draw.shapes();
  const Extent window{kernel[1], kernel[2]};
  const Pooling options{draw.options().stride, draw.options().padding};
  const auto call = [&](const char* name, const Shape& shape, MultiFunction function) {
    return SweepCase{fmt::format("{} of {}, window {}, stride {}, padding {}", name, shape, window,
                                 *options.stride, options.padding),
                     std::move(function),
                     {shape}};
  };
  if (tiles && dice.one_in(2))
    return call("upsample2d", output, [=](const Tensors& x) { return upsample2d(x[0], window); });
  if (dice.one_in(3))
    return call("max_pool2d", input, [=](const Tensors& x) { return max_pool2d(x[0], window, options); });
  return call("mean_pool2d", input, [=](const Tensors& x) { return mean_pool2d(x[0], window, options); });
}

SweepCase product_case(Dice& dice) {
  ProductSizes product{1, 1, 1, 1};
  auto& [count, rows, depth, columns] = product;
  const int64_t longest = (dice.one_in(4) ? 2 : 1) * cpu::kOnednnLongestSide;
  std::vector<Size> sizes = {{&rows, 1, longest}, {&depth, 1, longest}, {&columns, 1, longest}};
  const bool batched = dice.one_in(2);
  if (dice.one_in(5)) {
    // Two long sides, as oneDNN's share has. With them, the budget would leave the third at 1.
    const int64_t third = dice.between(0, 2);
    for (Size& side : sizes)
      side.least = &side == &sizes[third] ? dice.size(1, dice.one_in(20) ? 400 : 16) : cpu::kOnednnLongSide;
    if (batched) count = dice.between(1, 2);
  } else if (batched) {
    sizes.push_back({&count, 1, 4096});
  }
  const auto terms = [&] { return elements_of({count, rows, depth, columns}); };
  dice.draw_sizes(sizes, [&] {
    return terms() +
           kElementCost * static_cast<double>(count * (rows * depth + depth * columns + rows * columns));
  });

  const Transposed transposed{dice.one_in(2), dice.one_in(2)};
  const auto matrices = [&](int64_t height, int64_t width, bool swapped) {
    const Shape shape = swapped ? Shape{width, height} : Shape{height, width};
    return batched ? shape.inserted(0, count) : shape;
  };
  const std::vector inputs = {matrices(rows, depth, transposed.left),
                              matrices(depth, columns, transposed.right)};
  const Shape result = matrices(rows, columns, false);
  return {fmt::format("matmul of {}{} and {}{}", inputs[0], transposed.left ? "ᵀ" : "", inputs[1],
                      transposed.right ? "ᵀ" : ""),
          [=](const Tensors& x) { return apply({Op::matmul, transposed}, x[0].spec().with(result), x); },
          inputs, terms(), product};
}

// A short sum may cancel to nothing, so the error is also measured against a typical sum of as many terms.
double error_of(const Tensor& actual, const Tensor& exact, double terms, double tolerance) {
  const double typical = std::sqrt(std::max(1.0, terms / static_cast<double>(exact.size())));
  const double error = relative_error(actual, exact);
  return error <= tolerance ? error : error * std::clamp(max(abs(exact)).item() / typical, 1e-3, 1.0);
}

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoull(text);
}

}  // namespace

SweepCase draw_case(std::uint64_t seed) {
  Dice dice(seed);
  const int64_t kind = dice.between(1, 10);
  SweepCase drawn = kind <= 6 ? convolution_case(dice) : kind <= 9 ? product_case(dice) : pool_case(dice);
  drawn.options.winograd = !dice.one_in(4);
  if (dice.one_in(2)) drawn.options.slice_rows = static_cast<int>(dice.size(1, drawn.inputs[0][0]));
  drawn.threads = static_cast<int>(dice.one_in(8) ? dice.size(4, 64) : dice.between(1, 3));
  drawn.description = fmt::format("seed {}: {}, on {} threads", seed, drawn.description, drawn.threads);
  return drawn;
}

CheckResult check_case(const SweepCase& drawn, double tolerance) {
  const ThreadCount threads(drawn.threads);
  // The last input is the cotangent.
  const auto value_and_gradients = [&](const Tensors& x) {
    auto [value, results] = vjp(drawn.function, Tensors(x.begin(), x.end() - 1), x.back());
    results.insert(results.begin(), value);
    return results;
  };
  const Generator generator(0);
  Tensors inputs;
  for (const Shape& shape : drawn.inputs) inputs.push_back(normal(shape, generator.next()));
  const Shape result = [&] {
    const Trace shapes_only;
    return drawn.function(inputs).shape();
  }();
  inputs.push_back(normal(result, generator.next()));
  Tensors exact;
  for (const Tensor& input : inputs) exact.push_back(cast(input.to(Device::reference), DType::f64));
  exact = value_and_gradients(exact);

  CheckResult outcome;
  const auto compare = [&](const char* mode, const Tensors& actual) {
    for (size_t i = 0; i < exact.size(); ++i) {
      const double error = error_of(actual[i], exact[i], drawn.terms, tolerance);
      outcome.merge(
          {error, error <= tolerance ? "" : fmt::format("{}: result {} is off by {:.1e}", mode, i, error)});
    }
  };
  compare("eager", value_and_gradients(inputs));
  compare("compiled", compile(value_and_gradients, drawn.options)(inputs));
  return outcome;
}

std::ranges::iota_view<std::uint64_t, std::uint64_t> sweep_seeds(std::uint64_t usual) {
  const std::uint64_t first = setting("LEHR_SWEEP_SEED", 0);
  return std::views::iota(first, first + setting("LEHR_SWEEP_CASES", usual));
}

}  // namespace lehr::testing
