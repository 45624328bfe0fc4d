#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// A named place for a value that changes: a weight, an optimiser's moment, a counter. Copies share it.
// A compiled function reads and assigns its variables afresh on every call.
class Variable {
 public:
  struct State {
    Tensor value;
    std::uint64_t version = 0;
  };

  explicit Variable(const Tensor& initial);

  Tensor value() const;
  operator Tensor() const { return value(); }
  const Spec& spec() const { return state_->value.spec(); }

  // The new value must have the same spec. No gradient flows through an assignment.
  void assign(const Tensor& value) const;

 private:
  std::shared_ptr<State> state_;
};

using Variables = std::vector<Variable>;

}  // namespace lehr
