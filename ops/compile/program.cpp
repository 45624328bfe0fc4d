#include <lehr/ops/compile/program.h>

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/guards.h>
#include <lehr/ops/profile.h>

#include <forward_list>
#include <set>

namespace lehr {
namespace {

// Places are shared over time, so their guards last for one step. The caller's operands have their own.
std::forward_list<Guard> guards_for(const StepPlaces& places, std::byte* arena, std::string_view label) {
  std::forward_list<Guard> guards;
  const auto guard = [&](const Place& place) {
    if (place.in_arena && place.bytes > 0) guards.emplace_front(arena + place.position, place.bytes, label);
  };
  std::ranges::for_each(places.operands, guard);
  guard(places.workspace);
  return guards;
}

}  // namespace

Step::Step(std::vector<int> reads, std::vector<int> writes, KernelPtr prepared)
    : kernel(std::move(prepared)), inputs(std::move(reads)), outputs(std::move(writes)) {}

Step::Step(const Group& group, KernelPtr prepared) : Step(group.inputs, group.outputs, std::move(prepared)) {
  label = label_of(group);
  flops = flops_of(group.graph, group.last());
  bytes = bytes_moved_by(group);
  for (int output = 0; output < std::ssize(outputs); ++output) {
    for (int input = 0; input < std::ssize(inputs); ++input) {
      if (group.can_overwrite(input, output)) overwritable.emplace_back(input, output);
    }
  }
}

Program::Program(const Graph& graph, std::vector<Step> steps, const CompileOptions& options)
    : steps_(std::move(steps)), plan_(plan_memory(graph, steps_, options.reuse_memory)) {
  for (size_t index = 0; index < steps_.size(); ++index) {
    const std::vector<Place>& places = plan_.steps[index].operands;
    most_operands_ = std::max(most_operands_, places.size());
    for (const Place& place : places) {
      if (steps_[index].state_only && !place.in_arena)
        prepared_inputs_.insert(static_cast<int>(place.position));
    }
  }
}

void Program::run(void* const* operands, void* arena, bool state_changed) const {
  PointerSpace space;
  std::pmr::vector<void*> pointers(most_operands_, space.resource());

  auto* const base = static_cast<std::byte*>(arena);
  Profile* const profile = Profile::current();
  for (size_t index = 0; index < steps_.size(); ++index) {
    const Step& step = steps_[index];
    if (step.state_only && !state_changed) continue;
    const StepPlaces& places = plan_.steps[index];
    std::ranges::transform(places.operands, pointers.begin(), [&](const Place& place) -> void* {
      return place.in_arena ? base + place.position : operands[place.position];
    });
    const Operands memory{pointers.data(), base + places.workspace.position};
    const auto guards = plan_.guarded ? guards_for(places, base, step.label) : std::forward_list<Guard>();
    if (profile != nullptr && step.kernel->inner_kernels() == 0) {
      profile->time(step.label, step.flops, step.bytes, [&] { step.kernel->run(memory); });
    } else {
      step.kernel->run(memory);
    }
  }
}

ProgramStats Program::stats() const {
  int kernels = 0;
  for (const Step& step : steps_) kernels += std::max(1, step.kernel->inner_kernels());
  return {kernels, plan_.bytes};
}

void prepend_constants(const Graph& graph, std::vector<Step>& steps,
                       const std::function<KernelPtr(const Group&)>& make_kernel) {
  std::set<int> needed;
  const auto note = [&](int id) {
    id = source_of_view(graph, id);
    if (graph[id].op() == Op::constant) needed.insert(id);
  };
  std::ranges::for_each(graph.outputs, note);
  for (const Step& step : steps) std::ranges::for_each(step.inputs, note);
  for (const int id : needed) {
    Group group{.outputs = {id}};
    group.graph.outputs = {group.graph.add(graph[id])};
    steps.emplace(steps.begin(), group, make_kernel(group));
  }
}

}  // namespace lehr
