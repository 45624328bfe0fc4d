#include <lehr/autodiff/checks/gradcheck.h>

#include <lehr/autodiff/functions.h>

#include <cmath>
#include <limits>

namespace lehr {
namespace {

constexpr double kStep = 1e-5;
constexpr int kDirections = 3;

// A random linear function of x, the same for the same key.
Tensor project(const Tensor& x, const Key& key) {
  require(x.dtype() == DType::f64,
          "gradcheck: the function returned {}; differences need it to compute in f64", x.dtype());
  return sum(x * normal(x.shape(), key, DType::f64).to(x.device()));
}

CheckResult check_gradients(const MultiFunction& f, const Tensors& inputs, const Key& key, double tolerance) {
  const auto [value, gradients] = value_and_grad(f, inputs);
  CheckResult result;
  for (size_t which = 0; which < inputs.size(); ++which) {
    for (int trial = 0; trial < kDirections; ++trial) {
      const Tensor& x = inputs[which];
      const Tensor direction = normal(x.shape(), key.fold(trial), DType::f64).to(x.device());
      const auto moved_by = [&](double step) {
        Tensors moved = inputs;
        moved[which] = x + step * direction;
        return f(moved).item();
      };
      const double numeric = (moved_by(kStep) - moved_by(-kStep)) / (2 * kStep);
      const double analytic = sum(gradients[which] * direction).item();
      // Rounding in the value limits what a difference can resolve.
      const double scale = norm(gradients[which]).item() + std::abs(numeric) + 1e-3 * std::abs(value.item());
      const double error = analytic == numeric ? 0 : std::abs(analytic - numeric) / std::max(scale, 1e-6);
      result.merge({error, error <= tolerance
                               ? ""
                               : fmt::format("input {} has derivative {:.8g} but differences give {:.8g}",
                                             which, analytic, numeric)});
    }
  }
  return result;
}

}  // namespace

void CheckResult::merge(const CheckResult& other) {
  if (!(other.error <= error)) error = other.error;
  if (failure.empty()) failure = other.failure;
}

std::string format_as(const CheckResult& result) {
  return result ? fmt::format("passed, within {:.0e}", result.error) : result.failure;
}

CheckResult gradcheck(const MultiFunction& f, const Tensors& inputs, int order, double tolerance) {
  require(order >= 1, "gradcheck: the order must be at least 1, not {}", order);
  Tensors reals;
  for (const Tensor& input : inputs) {
    if (is_float(input.dtype())) reals.push_back(cast(input, DType::f64));
  }
  require(!reals.empty(), "gradcheck: there is no f32 or f64 input to differentiate");

  const Key key(0);
  MultiFunction scalar_function = [&](const Tensors& values) {
    Tensors all = inputs;
    auto next = values.begin();
    for (Tensor& input : all) {
      if (is_float(input.dtype())) input = *next++;
    }
    return project(f(all), key);
  };
  CheckResult result;
  for (int level = 1; level <= order && result; ++level) {
    result.merge(check_gradients(scalar_function, reals, key.fold(-level), tolerance));
    if (!result) result.failure = fmt::format("order {}: {}", level, result.failure);
    // The next order is the gradient of a random combination of this order's.
    scalar_function = [previous = scalar_function, mixing = key.fold(level)](const Tensors& values) {
      const Tensors gradients = grad(previous, values);
      Tensor total = project(gradients[0], mixing);
      for (int64_t i = 1; i < std::ssize(gradients); ++i)
        total = total + project(gradients[i], mixing.fold(i));
      return total;
    };
  }
  return result;
}

CheckResult gradcheck(const Function& f, const Tensor& x, int order, double tolerance) {
  return gradcheck([&](const Tensors& inputs) { return f(inputs[0]); }, Tensors{x}, order, tolerance);
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (actual.shape() != expected.shape()) return kInfinity;
  const std::vector<double> got = actual.values();
  const std::vector<double> wanted = expected.values();
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(got[i]) && std::isfinite(wanted[i])) {
      difference = std::max(difference, std::abs(got[i] - wanted[i]));
      size = std::max(size, std::abs(wanted[i]));
    } else if (got[i] != wanted[i] && !(std::isnan(got[i]) && std::isnan(wanted[i]))) {
      return kInfinity;
    }
  }
  return size > 0 ? difference / size : difference;
}

}  // namespace lehr
