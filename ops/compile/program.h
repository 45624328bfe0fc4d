#pragma once

#include <lehr/ops/compile/arena.h>
#include <lehr/ops/compile/kernel.h>
#include <lehr/ops/compile/options.h>
#include <lehr/ops/compile/schedule.h>

#include <string>

namespace lehr {

struct Step {
  Step(const Group& group, KernelPtr prepared);
  Step(std::vector<int> reads, std::vector<int> writes, KernelPtr prepared);

  KernelPtr kernel;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::pair<int, int>> overwritable;  // positions of an input and an output that may share memory
  bool state_only = false;                        // its result stands until the state changes
  std::string label;
  double flops = 0;
  double bytes = 0;
};

// Kernels in order, with a place for every value.
class Program {
 public:
  // The graph's outputs must be separate: see separate_outputs.
  Program(const Graph& graph, std::vector<Step> steps, const CompileOptions& options);
  virtual ~Program() = default;

  // `operands` are the graph's inputs and then its outputs. If the arena is as the last run left it and no
  // state input has changed since, say so, and the work that depends on state alone is skipped.
  virtual void run(void* const* operands, void* arena, bool state_changed = true) const;

  // Whether such work reads this input. Changes to other state, such as a counter, need not be reported.
  bool prepares(int input) const { return prepared_inputs_.contains(input); }

  size_t arena_bytes() const { return plan_.bytes; }
  ProgramStats stats() const;

  // Whether the caller may pass the same memory for this input and this output.
  bool can_overwrite(int input, int output) const { return plan_.overwritable.contains({input, output}); }

 private:
  std::vector<Step> steps_;
  MemoryPlan plan_;
  size_t most_operands_ = 0;
  std::set<int> prepared_inputs_;
};

// Steps for the constants that `steps` or the graph's outputs need in memory, put in front of `steps`.
void prepend_constants(const Graph& graph, std::vector<Step>& steps,
                       const std::function<KernelPtr(const Group&)>& make_kernel);

}  // namespace lehr
