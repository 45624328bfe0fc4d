#include <lehr/ops/compile/trace.h>

#include <lehr/ops/tensor_data.h>

#include <atomic>

namespace lehr {
namespace {

thread_local Trace* current_trace = nullptr;
std::atomic<std::uint64_t> last_serial;

}  // namespace

Trace::Trace() : serial_(++last_serial) { current_trace = this; }
Trace::~Trace() { current_trace = nullptr; }
Trace* Trace::current() { return current_trace; }

Tensor Trace::tensor_for(int node) const {
  return Tensor(std::make_shared<TensorData>(traced_.graph[node].spec, nullptr, serial_, node));
}

Trace::Slot& Trace::slot_of(const std::shared_ptr<Variable::State>& variable) {
  const auto [entry, is_new] = positions_.try_emplace(variable.get(), slots_.size());
  if (is_new) {
    traced_.state.push_back(variable);
    ++traced_.graph.state_inputs;
    slots_.push_back({tensor_for(traced_.graph.add_input(variable->value.spec()))});
  }
  return slots_[entry->second];
}

int Trace::node_of(const Tensor& tensor) {
  if (tensor.data().trace == serial_) return tensor.data().node;
  memory_of(tensor);
  // A captured tensor is a variable that nobody can assign.
  const auto [entry, is_new] = positions_.try_emplace(tensor.identity(), slots_.size());
  const Slot& slot = is_new ? slot_of(std::make_shared<Variable::State>(tensor)) : slots_[entry->second];
  return slot.value.data().node;
}

Tensor Trace::argument(const Spec& spec) { return tensor_for(traced_.graph.add_input(spec)); }

Tensor Trace::record(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs) {
  std::vector<int> operands;
  for (const Tensor& input : inputs) operands.push_back(node_of(input));
  return tensor_for(traced_.graph.add(primitive, result, std::move(operands)));
}

Tensor Trace::read(const std::shared_ptr<Variable::State>& variable) { return slot_of(variable).value; }

void Trace::write(const std::shared_ptr<Variable::State>& variable, const Tensor& value) {
  const Tensor traced = tensor_for(node_of(value));
  slot_of(variable) = {traced, true};
}

Traced Trace::finish(const Tensors& results) {
  std::vector<int>& outputs = traced_.graph.outputs;
  for (const Tensor& result : results) outputs.push_back(node_of(result));
  for (size_t position = 0; position < slots_.size(); ++position) {
    if (!slots_[position].assigned) continue;
    traced_.assigned.push_back(static_cast<int>(position));
    outputs.push_back(slots_[position].value.data().node);
  }
  return std::move(traced_);
}

}  // namespace lehr
