#include <lehr/ops/cuda/gpu_program.h>

#include <lehr/ops/compile/simplify.h>
#include <lehr/ops/cuda/kernels.h>
#include <lehr/ops/profile.h>

#include <list>

namespace lehr::cuda {
namespace {

constexpr size_t kMostFusedNodes = 40;

// Makes a reduction the last node of the elementwise group that feeds it, if `group` is that.
bool absorb(Group& group, const Group& reduction, bool needed_elsewhere) {
  const auto position = std::ranges::find(group.outputs, reduction.inputs[0]) - group.outputs.begin();
  if (!has_formula(group.last().op()) || position == std::ssize(group.outputs)) return false;
  Node node = reduction.last();
  node.inputs = {group.graph.outputs[position]};
  if (!needed_elsewhere) {
    group.outputs.erase(group.outputs.begin() + position);
    group.graph.outputs.erase(group.graph.outputs.begin() + position);
  }
  group.outputs.push_back(reduction.outputs[0]);
  group.graph.outputs.push_back(group.graph.add(std::move(node)));
  return true;
}

std::vector<Group> groups_of(const Graph& graph, bool fuse) {
  const Fusion fusion{[](const Graph&, const Node&) { return true; }, fuse ? kMostFusedNodes : 1};
  const std::vector<std::vector<int>> users = users_of(graph);
  const auto is_shared = [&](int id) {
    return users[id].size() > 1 || std::ranges::count(graph.outputs, id) > 0;
  };
  std::vector<Group> groups;
  for (Group& group : schedule(graph, all_nodes(graph), fusion)) {
    const bool absorbed = fuse && is_reduction(group.last().op()) && !groups.empty() &&
                          absorb(groups.back(), group, is_shared(group.inputs[0]));
    if (!absorbed) groups.push_back(std::move(group));
  }
  return groups;
}

class GpuProgram final : public Program {
 public:
  GpuProgram(Gpu& gpu, const Graph& graph, std::vector<Step> steps, const CompileOptions& options)
      : Program(graph, std::move(steps), options),
        gpu_(gpu),
        operands_(graph.inputs.size() + graph.outputs.size()),
        is_one_step_(stats().kernels <= 1),
        takes_indices_(std::ranges::any_of(graph.nodes, [](const Node& node) {
          return node.op() == Op::gather || node.op() == Op::scatter_add;
        })) {}

  void run(void* const* operands, void* arena, bool /*state_changed*/) const override {
    const auto lock = gpu_.lock();
    const auto enqueue = [&] { Program::run(operands, arena, true); };
    if (Profile::current() != nullptr) {
      gpu_.runtime->wait();
      enqueue();
    } else if (Binding* binding = is_one_step_ ? nullptr : recall({operands, operands_}, arena)) {
      if (!binding->recording) binding->recording = gpu_.runtime->record(enqueue);
      binding->recording->replay();
    } else {
      enqueue();
    }
    // An eager op throws where it is called. A longer program does not wait, and throws at the next read.
    if (is_one_step_ && takes_indices_) gpu_.finish();
  }

 private:
  // A CUDA graph has its addresses built in, and callers alternate between a few sets of them.
  struct Binding {
    std::vector<void*> operands;
    void* arena;
    std::unique_ptr<Recording> recording;
  };

  // Null for new addresses. They may never come again, and the libraries must run once before a capture.
  Binding* recall(std::span<void* const> operands, void* arena) const {
    constexpr size_t kMostBindings = 16;
    const auto found = std::ranges::find_if(recent_first_, [&](const Binding& binding) {
      return binding.arena == arena && std::ranges::equal(binding.operands, operands);
    });
    if (found != recent_first_.end()) {
      recent_first_.splice(recent_first_.begin(), recent_first_, found);
      return &*found;
    }
    if (recent_first_.size() == kMostBindings) recent_first_.pop_back();
    recent_first_.push_front({{operands.begin(), operands.end()}, arena, nullptr});
    return nullptr;
  }

  Gpu& gpu_;
  size_t operands_;
  bool is_one_step_;
  bool takes_indices_;
  mutable std::list<Binding> recent_first_;  // guarded by the GPU's lock
};

}  // namespace

std::unique_ptr<Program> make_program(Gpu& gpu, Graph graph, const CompileOptions& options) {
  graph = options.simplify ? simplify(graph) : remove_dead_nodes(graph);
  separate_outputs(graph);
  const auto kernel_for = [&](const Group& group) { return make_kernel(gpu, group); };
  std::vector<Step> steps;
  for (const Group& group : groups_of(graph, options.fuse)) steps.emplace_back(group, kernel_for(group));
  prepend_constants(graph, steps, kernel_for);
  return std::make_unique<GpuProgram>(gpu, graph, std::move(steps), options);
}

}  // namespace lehr::cuda
