#pragma once

#include <lehr/ops/compile/graph.h>
#include <lehr/ops/variable.h>

#include <unordered_map>

namespace lehr {

// A traced function. The graph's inputs are the arguments and then `state`; its outputs are the results and
// then the new values of the `assigned` state.
struct Traced {
  Graph graph;
  std::vector<std::shared_ptr<Variable::State>> state;
  std::vector<int> assigned;  // positions in `state`
};

// While one lives, this thread's ops add to a graph instead of running.
class Trace {
 public:
  Trace();
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  static Trace* current();

  // All arguments are declared before anything else is traced.
  Tensor argument(const Spec& spec);
  Tensor record(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs);
  Tensor read(const std::shared_ptr<Variable::State>& variable);
  void write(const std::shared_ptr<Variable::State>& variable, const Tensor& value);

  Traced finish(const Tensors& results);

 private:
  struct Slot {
    Tensor value;
    bool assigned = false;
  };

  Tensor tensor_for(int node) const;
  int node_of(const Tensor& tensor);
  Slot& slot_of(const std::shared_ptr<Variable::State>& variable);

  std::uint64_t serial_;
  Traced traced_;
  std::vector<Slot> slots_;                            // parallel to traced_.state
  std::unordered_map<const void*, size_t> positions_;  // of variables and captured tensors, in slots_
};

}  // namespace lehr
