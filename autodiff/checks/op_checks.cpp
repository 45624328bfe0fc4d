#include <lehr/autodiff/checks/op_checks.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

constexpr std::array<int64_t, 4> kSizes = {0, 1, 3, 23};
constexpr double kF32Tolerance = 1e-4;

Tensors inputs_of(const std::vector<Shape>& shapes, int64_t size, bool positive) {
  const Generator generator(1);
  Tensors inputs;
  for (Shape shape : shapes) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == kAnySize) shape[axis] = size;
    }
    inputs.push_back(positive ? 0.5 + 2 * uniform(shape, generator.next()) : normal(shape, generator.next()));
  }
  return inputs;
}

// A different weight for each element, so that symmetries such as softmax's fixed sum do not cancel terms.
Tensor uneven_weights(const Tensor& x) {
  const DeviceScope scope(x.device());
  return normal_like(x, Key(2));
}

}  // namespace

Tensors sample_inputs(const OpRow& row, int64_t size) {
  return inputs_of(row.shapes, size, row.positive_inputs);
}

Tensors value_and_derivatives(const MultiFunction& f, const Tensors& inputs) {
  // Softplus is nearly linear far out, so it does not magnify rounding in large outputs.
  const auto bend = [](const Tensor& y) { return sum(softplus(y * uneven_weights(y))); };
  const MultiFunction first = [&](const Tensors& x) { return bend(f(x)); };
  const MultiFunction second = [&](const Tensors& x) {
    Tensor total = full({}, 0, x[0].dtype(), x[0].device());
    for (const Tensor& gradient : grad(first, x)) total = total + bend(gradient);
    return total;
  };
  Tensors results = {f(inputs)};
  for (const MultiFunction& g : {first, second})
    std::ranges::move(grad(g, inputs), std::back_inserter(results));
  return results;
}

CheckResult check_close(const std::string& what, const Tensors& actual, const Tensors& expected,
                        double tolerance) {
  if (actual.size() != expected.size()) return {0, what + ": the numbers of results differ"};
  CheckResult result;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double error = relative_error(actual[i], expected[i]);
    result.merge(
        {error, error <= tolerance ? "" : fmt::format("{}: result {} is off by {:.1e}", what, i, error)});
  }
  return result;
}

CheckResult check_derivatives(const OpRow& row) {
  // The sine gives a linear op's rules higher derivatives to get right.
  return gradcheck([&](const Tensors& x) { return sin(0.1 * row.function(x)); }, sample_inputs(row, 2), 3);
}

CheckResult check_against_reference(const OpRow& row) {
  CheckResult result;
  for (const int64_t size : kSizes) {
    const Tensors inputs = sample_inputs(row, size);
    Tensors exact;
    for (const Tensor& input : inputs) exact.push_back(cast(input.to(Device::reference), DType::f64));
    result.merge(check_close(fmt::format("size {}", size), value_and_derivatives(row.function, inputs),
                             value_and_derivatives(row.function, exact), kF32Tolerance));
  }
  return result;
}

CheckResult check_compiled(const OpRow& row) {
  const auto eager = [&](const Tensors& inputs) { return value_and_derivatives(row.function, inputs); };
  const auto compiled = compile(eager);
  CheckResult result;
  for (const int64_t size : kSizes) {
    const Tensors inputs = sample_inputs(row, size);
    result.merge(check_close(fmt::format("size {}", size), compiled(inputs), eager(inputs), kF32Tolerance));
  }
  return result;
}

CheckResult check_complaint(const OpRow& row) {
  // An op that takes any shape must still refuse a tensor with no value.
  const bool takes_anything = row.wrong_shapes.empty();
  const std::string expected = takes_anything ? "undefined" : row.complaint;
  try {
    row.function(takes_anything ? Tensors(row.shapes.size()) : inputs_of(row.wrong_shapes, 2, false));
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(expected) != std::string_view::npos) return {};
    return {0, fmt::format("said \"{}\" instead of \"{}\"", error.what(), expected)};
  }
  return {0, "accepted wrong inputs"};
}

}  // namespace lehr
