#include <lehr/ops/compile/replay.h>

#include <lehr/ops/compile/program.h>
#include <lehr/ops/compile/trace.h>
#include <lehr/ops/tensor_data.h>

#include <list>
#include <mutex>
#include <utility>

namespace lehr {
namespace {

using States = std::vector<std::shared_ptr<Variable::State>>;

Traced trace(const Replayer::Function& function, std::span<const Tensor> arguments) {
  Trace trace;
  Tensors placeholders;
  for (const Tensor& argument : arguments) placeholders.push_back(trace.argument(argument.spec()));
  return trace.finish(function(placeholders));
}

Device sole_device(const Graph& graph) {
  if (graph.outputs.empty()) return default_device();
  const Device device = graph[graph.outputs[0]].spec.device;
  for (const int id : graph.outputs) {
    require(graph[id].spec.device == device, "compile: one function cannot compute on both {} and {}", device,
            graph[id].spec.device);
  }
  return device;
}

// A program with its arena, bound to the variables that it reads and assigns.
class Replay {
 public:
  Replay(Traced traced, const CompileOptions& options)
      : state_(std::move(traced.state)), assigned_(std::move(traced.assigned)), versions_(state_.size()) {
    const Graph& graph = traced.graph;
    for (size_t i = 0; i < graph.inputs.size() - state_.size(); ++i) {
      argument_specs_.push_back(graph[graph.inputs[i]].spec);
    }
    for (const int id : graph.outputs) output_specs_.push_back(graph[id].spec);
    outputs_.resize(graph.outputs.size());
    operands_.resize(graph.inputs.size() + graph.outputs.size());
    const Device device = sole_device(graph);
    program_ = backend_for(device).prepare(std::move(traced.graph), options);
    arena_ = std::make_unique<Buffer>(device, program_->arena_bytes());
  }

  bool accepts(std::span<const Tensor> arguments) const {
    return std::ranges::equal(argument_specs_, arguments, {}, {}, &Tensor::spec);
  }

  std::span<const Tensor> run(std::span<const Tensor> arguments) {
    const size_t first_output = arguments.size() + state_.size();
    const size_t results = outputs_.size() - assigned_.size();
    bool state_changed = !std::exchange(last_run_finished_, false);
    for (size_t i = 0; i < arguments.size(); ++i) operands_[i] = memory_of(arguments[i]);
    for (size_t i = 0; i < state_.size(); ++i) {
      operands_[arguments.size() + i] = memory_of(state_[i]->value);
      const bool changed = std::exchange(versions_[i], state_[i]->version) != state_[i]->version;
      state_changed |= changed && program_->prepares(static_cast<int>(arguments.size() + i));
    }
    for (size_t i = 0; i < results; ++i) operands_[first_output + i] = writable_output(i);
    for (size_t i = results; i < outputs_.size(); ++i) {
      const size_t input = arguments.size() + assigned_[i - results];
      const bool in_place = state_[assigned_[i - results]]->value.is_sole_owner() &&
                            program_->can_overwrite(static_cast<int>(input), static_cast<int>(i));
      if (in_place) outputs_[i] = {};
      operands_[first_output + i] = in_place ? operands_[input] : writable_output(i);
    }

    // Beforehand, since a run that throws may already have written in place.
    for (const int position : assigned_) ++state_[position]->version;
    program_->run(operands_.data(), arena_->data(), state_changed);

    for (size_t i = results; i < outputs_.size(); ++i) {
      Variable::State& variable = *state_[assigned_[i - results]];
      if (outputs_[i].defined()) std::swap(variable.value, outputs_[i]);
    }
    last_run_finished_ = true;
    return std::span(outputs_).first(results);
  }

  const States& state() const { return state_; }
  ProgramStats stats() const { return program_->stats(); }

 private:
  // An earlier result that the caller has let go of is written again. Two take turns, so x = f(x) needs no
  // more.
  void* writable_output(size_t position) {
    spares_.resize(outputs_.size());
    Tensor& output = outputs_[position];
    if (output.defined() && !output.is_sole_owner()) std::swap(output, spares_[position]);
    if (!output.defined() || !output.is_sole_owner()) output = allocate_tensor(output_specs_[position]);
    return memory_of(output);
  }

  States state_;
  std::vector<int> assigned_;
  std::vector<std::uint64_t> versions_;
  std::vector<Spec> argument_specs_;
  std::vector<Spec> output_specs_;
  Tensors outputs_;
  Tensors spares_;
  std::vector<void*> operands_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Buffer> arena_;
  bool last_run_finished_ = false;
};

}  // namespace

struct Replayer::Programs {
  // Each holds an arena, so a function that meets ever new shapes must forget old ones.
  static constexpr size_t kMostKept = 8;

  std::mutex mutex;
  std::list<Replay> recent_first;
  std::weak_ptr<Variable::State> last_followed;  // saves tracing again only to find the same variable
};

Replayer::Replayer(Function function, const CompileOptions& options)
    : function_(std::move(function)), options_(options), programs_(std::make_unique<Programs>()) {}

Replayer::~Replayer() = default;

bool Replayer::call(std::span<const Tensor> arguments, Predicate is_followed, const Receiver& receive) {
  if (is_followed(arguments)) return false;
  const std::scoped_lock lock(programs_->mutex);
  const auto holds_followed = [&](const std::shared_ptr<Variable::State>& state) {
    if (state == nullptr || !is_followed(std::span(&state->value, 1))) return false;
    programs_->last_followed = state;
    return true;
  };
  std::list<Replay>& replays = programs_->recent_first;
  const auto found = std::ranges::find_if(replays, [&](const Replay& r) { return r.accepts(arguments); });
  if (found != replays.end()) {
    if (std::ranges::any_of(found->state(), holds_followed)) return false;
    replays.splice(replays.begin(), replays, found);
  } else {
    if (holds_followed(programs_->last_followed.lock())) return false;
    Traced traced = trace(function_, arguments);
    // Such a trace is not kept: the next call may capture another tensor in the followed one's place.
    if (std::ranges::any_of(traced.state, holds_followed)) return false;
    if (replays.size() == Programs::kMostKept) replays.pop_back();
    replays.emplace_front(std::move(traced), options_);
  }
  receive(replays.front().run(arguments));
  return true;
}

ProgramStats Replayer::stats() const {
  const std::scoped_lock lock(programs_->mutex);
  require(!programs_->recent_first.empty(), "stats: this function has not been compiled yet; call it first");
  return programs_->recent_first.front().stats();
}

bool is_tracing() { return Trace::current() != nullptr; }

}  // namespace lehr
