#include <lehr/autodiff/mask.h>

#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/shaping.h>

namespace lehr {
namespace {

// Longer chains of conditions, and longer lists of masks, are computed rather than compared.
constexpr int kMostNested = 8;
constexpr size_t kMostCompared = 32;

}  // namespace

// The elements of `outer` at which the condition equals `side`.
struct Mask::Choice {
  Mask outer;
  Tensor condition;
  bool side;
  Risk least;
  int depth;
  Tensor selected;
};

Mask::Mask(const Tensor& selected, Risk least) : Mask(Mask().narrowed(selected, true, least)) {}

Risk Mask::least_risk() const { return is_full() ? Risk::poles : choice_->least; }
const Tensor& Mask::selected() const { return choice_->selected; }

Mask Mask::narrowed(const Tensor& condition, bool side, Risk least) const {
  const int depth = is_full() ? 1 : choice_->depth + 1;
  if (depth > kMostNested) return Mask(selected(), least_risk()).narrowed(condition, side, least);
  const Tensor chosen = side ? condition : !condition;
  Mask result;
  result.choice_ = std::make_shared<Choice>(*this, condition, side, std::min(least, least_risk()), depth,
                                            is_full() ? chosen : selected() & chosen);
  return result;
}

Mask Mask::reduced_to(const Shape& shape) const {
  if (is_full() || broadcast_shapes(selected().shape(), shape) == shape) return *this;
  Shape kept;
  for (int axis = -std::min(shape.rank(), selected().rank()); axis < 0; ++axis)
    kept.push_back(selected().size(axis) == 1 ? 1 : shape[axis]);
  return {sum_to(cast(selected(), DType::f32), kept) > 0, least_risk()};
}

bool Mask::splits_like(const Mask& other) const {
  return choice_->outer.choice_ == other.choice_->outer.choice_ &&
         choice_->condition.identity() == other.choice_->condition.identity();
}

bool Mask::contains(const Mask& other) const {
  if (is_full() || other.is_full()) return is_full();
  return (splits_like(other) && choice_->side == other.choice_->side) || contains(other.choice_->outer);
}

Mask Mask::any_of(std::vector<Mask> masks) {
  std::vector<Mask> distinct;
  while (!masks.empty()) {
    Mask mask = std::move(masks.back());
    masks.pop_back();
    if (mask.is_full()) return mask;
    if (distinct.size() < kMostCompared) {
      if (std::ranges::any_of(distinct, [&](const Mask& kept) { return kept.contains(mask); })) continue;
      if (std::ranges::any_of(distinct, [&](const Mask& kept) { return kept.splits_like(mask); })) {
        masks.push_back(mask.choice_->outer);
        continue;
      }
      std::erase_if(distinct, [&](const Mask& kept) { return mask.contains(kept); });
    }
    distinct.push_back(std::move(mask));
  }
  if (distinct.empty()) return {};
  Mask all = distinct[0];
  for (const Mask& mask : std::span(distinct).subspan(1))
    all = Mask(all.selected() | mask.selected(), std::min(all.least_risk(), mask.least_risk()));
  return all;
}

Tensor Mask::applied_to(const Tensor& x) const {
  if (is_full()) return x;
  const auto choose = least_risk() == Risk::poles ? piecewise : where;
  // By the condition itself if possible, so that its two sides cancel in the next order too.
  return choice_->depth == 1 && !choice_->side ? choose(choice_->condition, 0, x) : choose(selected(), x, 0);
}

}  // namespace lehr
