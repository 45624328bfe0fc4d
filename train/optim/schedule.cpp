#include <lehr/train/optim/schedule.h>

#include <lehr/autodiff/elementwise.h>

#include <numbers>

namespace lehr {

Tensor CosineSchedule::operator()(const Tensor& done) const {
  const Tensor t = cast(done, DType::f64);
  const auto rising = static_cast<double>(warmup);
  const Tensor fallen = clamp((t - rising) / std::max(1.0, static_cast<double>(steps) - rising), 0, 1);
  const double lowest = std::min(last, peak);
  return (lowest + (peak - lowest) / 2 * (1 + cos(std::numbers::pi * fallen))) *
         minimum((t + 1) / std::max(1.0, rising), 1);
}

}  // namespace lehr
