#include <lehr/ops/compile/batch.h>

#include <lehr/ops/compile/cost.h>

#include <map>

namespace lehr {

std::optional<Slicing> slicing_of(const Graph& graph, const Node& node) {
  if (node.inputs.empty()) return std::nullopt;
  const Shape& first = graph.input_of(node, 0).shape();
  const auto has_the_rows = [&](int id) {
    const Shape& shape = graph[id].shape();
    return shape.rank() > 0 && shape.rank() == node.shape().rank() && shape[0] == node.shape()[0];
  };
  Slicing matching;
  for (const int input : node.inputs) matching.reads_rows.push_back(has_the_rows(input));
  const auto if_rows_are_kept = [&](bool condition) {
    return condition && matching.reads_rows[0] ? std::optional(matching) : std::nullopt;
  };

  if (has_formula(node.op())) return matching;
  switch (node.op()) {
    case Op::custom: return custom_op_of(node)->slicing(graph, node);
    case Op::reshape: return Slicing{{true}};
    case Op::sum: return matching.reads_rows[0] ? matching : Slicing{{true}, true};
    case Op::max:
    case Op::argmax:
    case Op::pool:
    case Op::spread: return if_rows_are_kept(true);
    case Op::transpose: return if_rows_are_kept(first.rank() > 0 && node.primitive.get<Axes>()[0] == 0);
    case Op::slice:
    case Op::pad: return if_rows_are_kept(first.rank() > 0 && node.primitive.get<Region>().step[0] == 1);
    case Op::concat:
    case Op::gather:
    case Op::scatter_add: return if_rows_are_kept(node.primitive.get<Along>().axis != 0);
    case Op::conv:
    case Op::conv_input_grad: return Slicing{{true, false}};
    case Op::conv_weight_grad: return Slicing{{true, true}, true};
    case Op::matmul: {
      const auto [left, right] = node.primitive.get<Transposed>();
      if (first.rank() > 2) return Slicing{{true, true}};
      if (!left) return Slicing{{true, false}};
      return right ? std::nullopt : std::optional(Slicing{{true, true}, true});
    }
    default: return std::nullopt;
  }
}

namespace {

// A 1×1 convolution, or a layer applied to every token, has many rows per example: look through its reshape.
int64_t examples_in(const Graph& graph, const Node& node) {
  const Node* source = &graph.input_of(node, 0);
  if (node.op() == Op::matmul && source->op() == Op::reshape) {
    const Node& before = graph.input_of(*source, 0);
    if (before.shape().rank() > source->shape().rank()) source = &before;
  }
  return source->shape()[0];
}

}  // namespace

BatchSplit::BatchSplit(const Graph& graph)
    : graph_(graph),
      users_(users_of(graph)),
      phases_(graph.size(), Phase::before),
      reads_rows_(graph.size()) {
  double heaviest = 0;
  for (const Node& node : graph.nodes) {
    const double flops = flops_of(graph, node);
    if (flops <= heaviest) continue;
    heaviest = flops;
    batch_ = examples_in(graph, node);
  }
  for (int id = 0; id < graph.size(); ++id) {
    if (batch_ > 0) classify(id);
    (phases_[id] == Phase::before ? before_ : phases_[id] == Phase::after ? after_ : members_).push_back(id);
  }
  for (const int id : members_) {
    for (size_t position = 0; position < graph[id].inputs.size(); ++position) {
      const Operand operand{graph[id].inputs[position], reads_rows_[id][position]};
      const bool from_outside =
          phases_[operand.node] == Phase::before && graph[operand.node].op() != Op::constant;
      if (from_outside && std::ranges::count(inputs_, operand) == 0) inputs_.push_back(operand);
    }
  }
  find_outputs();
}

void BatchSplit::classify(int id) {
  const Node& node = graph_[id];
  const bool follows =
      std::ranges::any_of(node.inputs, [&](int input) { return phases_[input] != Phase::before; });
  // The loop starts at a product, or at a backend's preparation for one.
  if (!follows && flops_of(graph_, node) == 0 && node.op() != Op::custom) return;
  phases_[id] = follows ? Phase::after : Phase::before;

  // The terms of a gradient go straight into one total.
  const auto is_private_sum = [&](int input) {
    return phases_[input] == Phase::summed && graph_[input].spec == node.spec && users_[input].size() == 1 &&
           std::ranges::count(graph_.outputs, input) == 0;
  };
  if (node.op() == Op::add && std::ranges::all_of(node.inputs, is_private_sum)) {
    phases_[id] = Phase::summed;
    reads_rows_[id] = {false, false};
    return;
  }

  const auto divides = [&](const Shape& shape) {
    return shape.rank() > 0 && shape.product() > 0 && shape[0] % batch_ == 0;
  };
  const std::optional<Slicing> slicing = slicing_of(graph_, node);
  if (!slicing || !(slicing->sums ? node.spec.dtype == DType::f32 : divides(node.shape()))) return;
  for (size_t position = 0; position < node.inputs.size(); ++position) {
    const int input = node.inputs[position];
    const bool usable = slicing->reads_rows[position]
                            ? phases_[input] <= Phase::rows && divides(graph_[input].shape())
                            : phases_[input] == Phase::before;
    if (!usable) return;
  }
  phases_[id] = slicing->sums ? Phase::summed : Phase::rows;
  reads_rows_[id] = slicing->reads_rows;
}

void BatchSplit::find_outputs() {
  for (const int id : members_) {
    const bool read_later =
        std::ranges::any_of(users_[id], [&](int user) { return phases_[user] == Phase::after; });
    if (!read_later && std::ranges::count(graph_.outputs, id) == 0) continue;
    add_terms(id, static_cast<int>(outputs_.size()));
    outputs_.push_back({id, phases_[id] == Phase::rows});
  }
}

void BatchSplit::add_terms(int id, int output) {
  if (phases_[id] != Phase::summed || graph_[id].op() != Op::add) return terms_.push_back({id, output});
  for (const int input : graph_[id].inputs) add_terms(input, output);
}

Graph BatchSplit::body(int64_t rows) const {
  const auto spec_of = [&](const Operand& operand) {
    const Spec& whole = graph_[operand.node].spec;
    return operand.by_rows ? whole.with(whole.shape.with(0, whole.shape[0] / batch_ * rows)) : whole;
  };
  Graph body;
  std::map<Operand, int> local;
  for (const Operand& input : inputs_) local[input] = body.add_input(spec_of(input));
  for (const int id : members_) {
    Node node = graph_[id];
    if (phases_[id] == Phase::summed && node.op() == Op::add) continue;
    for (size_t position = 0; position < node.inputs.size(); ++position) {
      const Operand operand{node.inputs[position], reads_rows_[id][position]};
      if (!local.contains(operand)) local[operand] = body.add(graph_[operand.node]);  // a constant
      node.inputs[position] = local[operand];
    }
    const Operand result{id, phases_[id] == Phase::rows};
    node.spec = spec_of(result);
    local[result] = body.add(std::move(node));
  }
  for (const Term& term : terms_)
    body.outputs.push_back(local.at({term.node, outputs_[term.output].by_rows}));
  return body;
}

}  // namespace lehr
