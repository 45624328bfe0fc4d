#include <lehr/ops/compile/graph.h>

#include <lehr/ops/error.h>

#include <numeric>

namespace lehr {
namespace {

Graph rebuild_live_nodes(const Graph& graph, const std::function<int(Graph&, Node)>& replace) {
  std::vector<bool> live(graph.size());
  for (const int id : graph.outputs) live[id] = true;
  for (int id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (const int input : graph[id].inputs) live[input] = true;
  }

  Graph result;
  result.state_inputs = graph.state_inputs;
  std::vector<int> renamed(graph.size(), -1);
  for (const int id : graph.inputs) renamed[id] = result.add_input(graph[id].spec);
  for (int id = 0; id < graph.size(); ++id) {
    if (!live[id] || graph[id].op() == Op::input) continue;
    Node node = graph[id];
    for (int& input : node.inputs) input = renamed[input];
    renamed[id] = replace(result, std::move(node));
    require(result[renamed[id]].spec == graph[id].spec,
            "internal error: a compiler pass changed the shape of {}", name_of(graph[id].op()));
  }
  for (const int id : graph.outputs) result.outputs.push_back(renamed[id]);
  return result;
}

}  // namespace

int Graph::add(Node node) {
  nodes.push_back(std::move(node));
  return size() - 1;
}

int Graph::add(const Primitive& primitive, const Spec& spec, std::vector<int> operands) {
  return add({primitive, spec, std::move(operands)});
}

int Graph::add_input(const Spec& spec) { return inputs.emplace_back(add(Op::input, spec, {})); }

std::vector<int> all_nodes(const Graph& graph) {
  std::vector<int> ids(graph.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

int source_of_view(const Graph& graph, int id) {
  while (graph[id].op() == Op::reshape) id = graph[id].inputs[0];
  return id;
}

std::vector<std::vector<int>> users_of(const Graph& graph) {
  std::vector<std::vector<int>> users(graph.size());
  for (int id = 0; id < graph.size(); ++id) {
    for (const int input : graph[id].inputs) users[input].push_back(id);
  }
  return users;
}

Graph remove_dead_nodes(const Graph& graph) {
  return rebuild_live_nodes(graph, [](Graph& result, Node node) { return result.add(std::move(node)); });
}

Graph rewrite(const Graph& graph, const std::function<int(Graph&, Node)>& replace) {
  return remove_dead_nodes(rebuild_live_nodes(graph, replace));
}

void separate_outputs(Graph& graph) {
  std::vector<bool> taken(graph.size());
  for (const int id : graph.inputs) taken[id] = true;
  for (int& output : graph.outputs) {
    const int source = source_of_view(graph, output);
    if (taken[source]) output = graph.add(Op::broadcast, graph[output].spec, {output});
    taken[source] = true;
  }
}

}  // namespace lehr
