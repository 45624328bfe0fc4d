#include <lehr/ops/reference/reference_backend.h>

#include <lehr/ops/compile/program.h>
#include <lehr/ops/compile/simplify.h>
#include <lehr/ops/error.h>
#include <lehr/ops/host_backend.h>
#include <lehr/ops/reference/loops.h>

namespace lehr::reference {
namespace {

using Loop = void (*)(const Call&);

Loop loop_for(Op op) {
  if (has_formula(op)) return elementwise;
  if (is_convolution(op)) return convolve;
  switch (op) {
    case Op::constant: return constant;
    case Op::sum:
    case Op::max:
    case Op::argmax: return reduce;
    case Op::transpose:
    case Op::slice:
    case Op::pad:
    case Op::concat: return rearrange;
    case Op::gather:
    case Op::scatter_add: return index;
    case Op::matmul: return matmul;
    case Op::pool:
    case Op::spread: return pool;
    case Op::fold_key: return fold_key;
    case Op::uniform:
    case Op::normal: return random;
    default: fail("the reference backend has no loop for {}", name_of(op));
  }
}

class LoopKernel final : public Kernel {
 public:
  explicit LoopKernel(const Group& group) : group_(group), loop_(loop_for(group.last().op())) {}
  void run(const Operands& operands) const override { loop_({group_, operands}); }

 private:
  Group group_;
  Loop loop_;
};

class ReferenceBackend final : public HostBackend {
 public:
  // As an oracle it runs the graph as it was traced.
  std::unique_ptr<Program> prepare(Graph graph, const CompileOptions& options) override {
    graph = remove_dead_nodes(graph);
    separate_outputs(graph);
    std::vector<Step> steps;
    for (const Group& group : schedule(graph, all_nodes(graph), {}))
      steps.emplace_back(group, make_kernel(group));
    prepend_constants(graph, steps, make_kernel);
    return std::make_unique<Program>(graph, std::move(steps), options);
  }
};

}  // namespace

KernelPtr make_kernel(const Group& group) { return std::make_unique<LoopKernel>(group); }

Backend& backend() {
  static auto* const instance = new ReferenceBackend;  // outlives static tensors
  return *instance;
}

}  // namespace lehr::reference
