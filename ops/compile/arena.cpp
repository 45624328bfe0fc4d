#include <lehr/ops/compile/arena.h>

#include <lehr/ops/compile/program.h>
#include <lehr/ops/guards.h>

#include <map>
#include <optional>
#include <utility>

namespace lehr {
namespace {

// Best fit over the gaps in an arena that grows at its end.
class Space {
 public:
  explicit Space(size_t margin) : margin_(margin) {}

  Place take(size_t bytes) { return {true, take_gap(padded(bytes)) + margin_, bytes}; }

  // Memory that no earlier step writes to.
  Place take_fresh(size_t bytes) { return {true, grow(padded(bytes)) + margin_, bytes}; }

  void give_back(const Place& place) {
    if (padded(place.bytes) == 0) return;
    auto gap = gaps_.emplace(place.position - margin_, padded(place.bytes)).first;
    if (gap != gaps_.begin() && std::prev(gap)->first + std::prev(gap)->second == gap->first) --gap;
    while (std::next(gap) != gaps_.end() && gap->first + gap->second == std::next(gap)->first) {
      gap->second += std::next(gap)->second;
      gaps_.erase(std::next(gap));
    }
  }

  size_t size() const { return size_; }
  bool is_guarded() const { return margin_ > 0; }

 private:
  size_t padded(size_t bytes) const { return round_up(static_cast<int64_t>(bytes), 64) + 2 * margin_; }

  size_t grow(size_t bytes) { return std::exchange(size_, size_ + bytes); }

  size_t take_gap(size_t bytes) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {
      const bool ends_in_gap = !gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_;
      if (!ends_in_gap) return grow(bytes);
      best = std::prev(gaps_.end());
      size_ = best->first + bytes;
    }
    const auto [offset, length] = *best;
    gaps_.erase(best);
    if (length > bytes) gaps_[offset + bytes] = length - bytes;
    return offset;
  }

  size_t margin_;                  // for guard bytes, on each side of a place
  std::map<size_t, size_t> gaps_;  // offset to length
  size_t size_ = 0;
};

class Planner {
 public:
  Planner(const Graph& graph, std::span<const Step> steps, bool reuse)
      : graph_(graph),
        steps_(steps),
        reuse_(reuse),
        values_(graph.size()),
        space_(graph.nodes.empty() ? 0 : guard_bytes(graph.nodes.back().spec.device)) {
    for (int index = 0; index < std::ssize(steps); ++index) {
      for (const int id : steps[index].outputs) values_[id].written = index;
    }
    // A reshape lives in its source's memory, unless a kernel writes it.
    for (int id = 0; id < graph.size(); ++id) {
      const bool is_view = graph[id].op() == Op::reshape && values_[id].written < 0;
      owners_.push_back(is_view ? owners_[graph[id].inputs[0]] : id);
    }
    for (int index = 0; index < std::ssize(steps); ++index) {
      for (const int id : steps[index].inputs) {
        value(id).last_read = index;
        value(id).read_every_run |= !steps[index].state_only;
      }
    }
    size_t position = 0;
    for (const int id : graph.inputs) value(id).place = {false, position++};
    for (const int id : graph.outputs) value(id).place = {false, position++};
  }

  MemoryPlan run() {
    MemoryPlan plan;
    for (int index = 0; index < std::ssize(steps_); ++index) plan.steps.push_back(place_step(index));
    plan.bytes = space_.size();
    plan.guarded = space_.is_guarded();
    for (int input = 0; input < std::ssize(graph_.inputs); ++input) {
      for (int output = 0; output < std::ssize(graph_.outputs); ++output) {
        if (can_share(graph_.inputs[input], graph_.outputs[output])) plan.overwritable.emplace(input, output);
      }
    }
    return plan;
  }

 private:
  struct Value {
    int written = -1;
    int last_read = -1;
    bool read_every_run = false;
    std::optional<Place> place;
    bool returnable = false;  // it holds arena space that is free after its last read
  };

  Value& value(int id) { return values_[owners_[id]]; }

  // Whether `written` can take the memory of `read`.
  bool can_share(int read, int written) {
    const int index = value(written).written;
    if (!reuse_ || graph_[read].spec.bytes() != graph_[written].spec.bytes()) return false;
    if (value(read).last_read != index) return value(read).last_read < index;
    const Step& step = steps_[index];
    const auto output = std::ranges::find(step.outputs, owners_[written]) - step.outputs.begin();
    for (int input = 0; input < std::ssize(step.inputs); ++input) {
      if (owners_[step.inputs[input]] != owners_[read]) continue;
      if (std::ranges::count(step.overwritable, std::pair<int, int>(input, output)) == 0) return false;
    }
    return true;
  }

  void place_output(const Step& step, int id) {
    Value& output = value(id);
    if (output.place) return;
    if (step.state_only && output.read_every_run) {
      output.place = space_.take_fresh(graph_[id].spec.bytes());
      return;
    }
    output.returnable = reuse_;
    for (const int input : step.inputs) {
      if (value(input).returnable && can_share(input, id)) {
        value(input).returnable = false;
        output.place = value(input).place;
        return;
      }
    }
    output.place = space_.take(graph_[id].spec.bytes());
  }

  StepPlaces place_step(int index) {
    const Step& step = steps_[index];
    for (const int id : step.outputs) place_output(step, id);
    StepPlaces places;
    if (const size_t bytes = step.kernel->workspace_bytes(); bytes > 0) {
      places.workspace = space_.take(bytes);
      space_.give_back(places.workspace);
    }
    for (const auto* ids : {&step.inputs, &step.outputs}) {
      for (const int id : *ids) {
        Value& operand = value(id);
        places.operands.push_back(operand.place.value());
        if (operand.last_read <= index && std::exchange(operand.returnable, false)) {
          space_.give_back(places.operands.back());
        }
      }
    }
    return places;
  }

  const Graph& graph_;
  std::span<const Step> steps_;
  bool reuse_;
  std::vector<Value> values_;
  std::vector<int> owners_;
  Space space_;
};

}  // namespace

MemoryPlan plan_memory(const Graph& graph, std::span<const Step> steps, bool reuse) {
  return Planner(graph, steps, reuse).run();
}

}  // namespace lehr
