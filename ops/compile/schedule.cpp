#include <lehr/ops/compile/schedule.h>

#include <unordered_map>

namespace lehr {
namespace {

// Elementwise nodes wait until something else needs one of them; then all that touch it run together.
// Between waiting nodes shapes can only grow, so groups of one shape cannot depend on each other in a circle.
class Scheduler {
 public:
  Scheduler(const Graph& graph, const Fusion& fusion)
      : graph_(graph),
        fusion_(fusion),
        users_(users_of(graph)),
        waiting_(graph.size()),
        is_output_(graph.size()) {
    for (const int id : graph.outputs) is_output_[id] = true;
  }

  std::vector<Group> run(std::span<const int> members) {
    for (const int id : members) {
      const Node& node = graph_[id];
      if (node.op() == Op::input || node.op() == Op::constant) continue;
      if (has_formula(node.op()) && fusion_.accepts != nullptr && fusion_.accepts(graph_, node)) {
        waiting_[id] = true;
        continue;
      }
      for (const int input : node.inputs) flush(input);
      if (node.op() != Op::reshape) emit(std::span(&id, 1), false);
    }
    for (const int id : members) flush(id);
    return std::move(groups_);
  }

 private:
  // Takes the waiting nodes of this shape that are linked to `start` by an edge or a shared operand.
  std::vector<int> take_neighbourhood(int start) {
    std::vector<int> found;
    const auto take = [&](int id) {
      if (!waiting_[id] || graph_[id].shape() != graph_[start].shape()) return;
      waiting_[id] = false;
      found.push_back(id);
    };
    take(start);
    for (size_t next = 0; next < found.size(); ++next) {
      const int id = found[next];
      for (const int user : users_[id]) take(user);
      for (const int input : graph_[id].inputs) {
        if (graph_[input].shape() != graph_[id].shape() || graph_[input].op() == Op::constant) continue;
        take(input);
        for (const int sibling : users_[input]) take(sibling);
      }
    }
    std::ranges::sort(found);
    return found;
  }

  void flush(int id) {
    if (!waiting_[id]) return;
    const std::vector<int> members = take_neighbourhood(id);
    for (const int member : members) {
      for (const int input : graph_[member].inputs) flush(input);
    }
    for (size_t first = 0; first < members.size(); first += fusion_.most_nodes) {
      emit(std::span(members).subspan(first, std::min(fusion_.most_nodes, members.size() - first)), true);
    }
  }

  void emit(std::span<const int> members, bool fused) {
    Group group;
    std::unordered_map<int, int> local;
    for (const int id : members) {
      Node node = graph_[id];
      for (int& input : node.inputs) {
        // An unfused kernel finds its operands by position, so a repeated one is listed again.
        if (!fused || !local.contains(input)) local[input] = import(group, input, fused);
        input = local[input];
      }
      local[id] = group.graph.add(std::move(node));
      const auto is_outside = [&](int user) { return !std::ranges::binary_search(members, user); };
      if (is_output_[id] || std::ranges::any_of(users_[id], is_outside)) {
        group.graph.outputs.push_back(local[id]);
        group.outputs.push_back(id);
      }
    }
    groups_.push_back(std::move(group));
  }

  int import(Group& group, int id, bool fused) const {
    if (fused && graph_[id].op() == Op::constant) return group.graph.add(graph_[id]);
    group.inputs.push_back(id);
    return group.graph.add_input(graph_[id].spec);
  }

  const Graph& graph_;
  Fusion fusion_;
  std::vector<std::vector<int>> users_;
  std::vector<bool> waiting_;
  std::vector<bool> is_output_;
  std::vector<Group> groups_;
};

}  // namespace

bool Group::can_overwrite(int input, int output) const {
  const int read = graph.inputs[input];
  const int written = graph.outputs[output];
  if (!has_formula(graph[written].op()) || graph[read].spec != graph[written].spec) return false;
  return std::ranges::none_of(std::span(graph.nodes).subspan(written + 1),
                              [&](const Node& later) { return std::ranges::count(later.inputs, read) > 0; });
}

std::vector<Group> schedule(const Graph& graph, std::span<const int> members, const Fusion& fusion) {
  return Scheduler(graph, fusion).run(members);
}

}  // namespace lehr
