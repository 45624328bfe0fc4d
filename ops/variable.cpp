#include <lehr/ops/variable.h>

#include <lehr/ops/compile/trace.h>
#include <lehr/ops/tensor_data.h>

namespace lehr {

Variable::Variable(const Tensor& initial) : state_(std::make_shared<State>(initial.alias())) {
  require(Trace::current() == nullptr,
          "a Variable cannot be made inside a compiled function: make it before");
  memory_of(initial);
}

Tensor Variable::value() const {
  Trace* trace = Trace::current();
  return trace != nullptr ? trace->read(state_) : state_->value;
}

void Variable::assign(const Tensor& value) const {
  require(value.spec() == spec(), "assign: the variable is {} but the value is {}", spec(), value.spec());
  if (Trace* trace = Trace::current()) return trace->write(state_, value);
  memory_of(value);
  state_->value = value.alias();
  ++state_->version;
}

}  // namespace lehr
