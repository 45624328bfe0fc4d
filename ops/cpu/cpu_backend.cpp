#include <lehr/ops/cpu/cpu_backend.h>

#include <lehr/ops/compile/simplify.h>
#include <lehr/ops/cpu/batch_loop.h>
#include <lehr/ops/cpu/custom_ops.h>
#include <lehr/ops/cpu/isa.h>
#include <lehr/ops/cpu/lower.h>
#include <lehr/ops/cpu/steps.h>
#include <lehr/ops/host_backend.h>

namespace lehr::cpu {
namespace {

// Marks the steps that only rearrange weights, whose results can be kept until the weights change.
void mark_weight_preparation(const Graph& graph, std::vector<Step>& steps) {
  std::vector<bool> from_state(graph.size());
  for (const int id : std::span(graph.inputs).last(graph.state_inputs)) from_state[id] = true;
  for (int id = 0; id < graph.size(); ++id) {
    const Op op = graph[id].op();
    if (custom_op_of<PackWeights>(graph[id]) != nullptr || op == Op::transpose || op == Op::pool ||
        op == Op::reshape) {
      from_state[id] = from_state[graph[id].inputs[0]];
    }
  }
  // An output's memory is the caller's, and differs from run to run.
  for (const int id : graph.outputs) from_state[source_of_view(graph, id)] = false;
  for (Step& step : steps) step.state_only = from_state[step.outputs[0]];
}

std::vector<Step> steps_for(const Graph& graph, const CompileOptions& options) {
  if (options.slice_batch) {
    const BatchSplit split(graph);
    if (std::optional<Step> loop = make_batch_loop(graph, split, options)) {
      std::vector<Step> steps = make_steps(graph, split.before(), options, thread_count());
      steps.push_back(std::move(*loop));
      std::ranges::move(make_steps(graph, split.after(), options, thread_count()), std::back_inserter(steps));
      return steps;
    }
  }
  return make_steps(graph, all_nodes(graph), options, thread_count());
}

class CpuBackend final : public HostBackend {
 public:
  std::unique_ptr<Program> prepare(Graph graph, const CompileOptions& options) override {
    limit_instruction_set();
    const auto tidy = options.simplify ? simplify : remove_dead_nodes;
    graph = tidy(lower(tidy(graph), options));
    separate_outputs(graph);
    std::vector<Step> steps = steps_for(graph, options);
    add_constants(graph, steps);
    if (options.reuse_weights) mark_weight_preparation(graph, steps);
    return std::make_unique<Program>(graph, std::move(steps), options);
  }
};

}  // namespace

Backend& backend() {
  static auto* const instance = new CpuBackend;  // outlives static tensors
  return *instance;
}

}  // namespace lehr::cpu
