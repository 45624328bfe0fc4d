#include <lehr/ops/cpu/steps.h>

#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/reference/reference_backend.h>

namespace lehr::cpu {

std::vector<Step> make_steps(const Graph& graph, std::span<const int> members, const CompileOptions& options,
                             int threads, const std::vector<bool>& accumulated) {
  std::vector<bool> accumulates(graph.size());
  for (size_t i = 0; i < accumulated.size(); ++i) accumulates[graph.outputs[i]] = accumulated[i];
  std::vector<Step> steps;
  for (const Group& group : schedule(graph, members, {can_fuse, options.fuse ? kMostFusedNodes : 1})) {
    steps.emplace_back(group, make_kernel(group, {threads, accumulates[group.outputs[0]]}));
  }
  return steps;
}

void add_constants(const Graph& graph, std::vector<Step>& steps) {
  prepend_constants(graph, steps, reference::make_kernel);
}

}  // namespace lehr::cpu
