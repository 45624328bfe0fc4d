// Sum, max and argmax. There are no atomics, and the order of additions depends on the shape alone.

#include <lehr/ops/cuda/kernels.h>

#include <bit>

namespace lehr::cuda {
namespace {

// A block makes `columns` results with `lanes` threads each. Long reductions are shared between `parts`
// blocks, whose partial results a second pass combines.
struct Tiling {
  int64_t lanes = 1;
  int64_t columns = 1;
  bool lanes_adjacent = false;  // neighbouring threads must read neighbouring memory
  int64_t parts = 1;
};

struct Reduction {
  explicit Reduction(const Group& group)
      : whole(group.graph.input_of(group.last(), 0).shape()), kept(group.last().shape()), reduced(whole) {
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if (kept[axis] == whole[axis]) reduced[axis] = 1;
      if (whole[axis] != 1) reduces_innermost = kept[axis] == 1;
    }
  }

  // A block takes at most `widest` neighbouring results, unless they are too short to keep it busy.
  Tiling tiling(int64_t widest, bool may_split) const {
    constexpr int64_t kEnoughBlocks = 1024;
    constexpr int64_t kTermsPerThread = 8;
    const auto power_of_two = [](int64_t n) { return static_cast<int64_t>(std::bit_ceil<std::uint64_t>(n)); };
    const int64_t side_by_side = reduces_innermost ? 1 : std::min(widest, power_of_two(kept.product()));
    const int64_t lanes = std::min(kBlock / side_by_side, power_of_two(ceil_div(reduced.product(), 4)));
    Tiling result{lanes, kBlock / lanes, reduces_innermost};
    const int64_t terms = reduced.product() / lanes;
    if (may_split && terms > 2 * kTermsPerThread) {
      const int64_t blocks = ceil_div(kept.product(), result.columns);
      result.parts = std::min(terms / kTermsPerThread, ceil_div(kEnoughBlocks, blocks));
    }
    return result;
  }

  Shape whole;
  Shape kept;
  Shape reduced;
  bool reduces_innermost = false;
};

// One thread's terms. Each element is visited once, so the group's other outputs are stored on the way.
void write_terms(Source& source, const Group& group, const Reduction& reduction,
                 const std::vector<Address>& operands) {
  const Graph& graph = group.graph;
  std::vector<Strides> strides = input_strides(graph, reduction.whole);
  strides.push_back(row_major_strides(reduction.whole));

  source.code("if (output < outputs) {");
  const std::vector<std::string> starts = source.offsets("output", Layout(reduction.kept, strides));
  source.code("#pragma unroll 1");
  source.code("for (Index k = blockIdx.y * lanes + lane; k < count; k += gridDim.y * lanes) {");
  const std::vector<std::string> steps = source.offsets("k", Layout(reduction.reduced, strides));
  std::vector<std::string> inputs;
  int operand = 0;
  for (; operand < std::ssize(graph.inputs); ++operand) {
    source.pointer(fmt::format("x{}", operand), stored_type(group.input_spec(operand).dtype),
                   operands[operand]);
    inputs.push_back(fmt::format("x{}[{} + {}]", operand, starts[operand], steps[operand]));
  }
  write_formulas(source, graph, inputs);
  for (const int id : std::span(graph.outputs).first(graph.outputs.size() - 1)) {
    source.pointer(fmt::format("y{}", id), stored_type(graph[id].spec.dtype), operands[operand++]);
    source.line("y{0}[{1} + {2}] = v{0};", id, starts.back(), steps.back());
  }
  source.line("total.add(v{}, k);", group.last().inputs[0]).code("}}");
}

void add_pass(Launches& launches, const Group& group, const Tiling& tiling,
              const std::vector<Address>& operands) {
  const Reduction reduction(group);
  const Op op = group.last().op();
  const DType dtype = group.graph.input_of(group.last(), 0).spec.dtype;
  Source source = source_for(group);
  source
      .type("State", fmt::format("{}<{}, Index>", op == Op::sum ? "Sum" : "Largest", arithmetic_type(dtype)))
      .pointer("result", stored_type(group.last().spec.dtype), operands.back())
      .size("outputs", reduction.kept.product())
      .size("count", reduction.reduced.product())
      .size("lanes", tiling.lanes)
      .size("columns", tiling.columns)
      .size("lane_step", tiling.lanes_adjacent ? 1 : tiling.columns)
      .size("column_step", tiling.lanes_adjacent ? tiling.lanes : 1)
      .code(R"(
  const Index lane = threadIdx.x / unsigned(lane_step) & (lanes - 1);
  const Index output = blockIdx.x * columns + (threadIdx.x / unsigned(column_step) & (columns - 1));
  State total = {};)");
  write_terms(source, group, reduction, operands);
  source.code(R"(
  __shared__ State totals[kBlock];
  totals[threadIdx.x] = total;
  #pragma unroll 1
  for (Index half = lanes / 2; half > 0; half /= 2) {
    __syncthreads();
    if (lane < half) totals[threadIdx.x].merge(totals[threadIdx.x + half * lane_step]);
  })");
  source.line("if (lane == 0 && output < outputs) result[blockIdx.y * outputs + output] = {};",
              op == Op::argmax ? "totals[threadIdx.x].ordinal - 1" : "convert<T>(totals[threadIdx.x].value)");
  launches.add(source, Grid{ceil_div(reduction.kept.product(), tiling.columns), tiling.parts});
}

}  // namespace

void add_reduction(Launches& launches, const Group& group) {
  const Node& node = group.last();
  std::vector<Address> operands;
  for (int operand = 0; operand <= result_of(group).operand; ++operand) operands.push_back({operand});
  const Tiling tiling = Reduction(group).tiling(32, node.op() != Op::argmax);
  if (tiling.parts == 1) return add_pass(launches, group, tiling, operands);

  const Spec partial = node.spec.with({tiling.parts, node.spec.elements()});
  operands.back() = launches.reserve(partial.bytes());
  add_pass(launches, group, tiling, operands);

  Group rest;
  rest.graph.outputs = {
      rest.graph.add(node.op(), partial.with(partial.shape.with(0, 1)), {rest.graph.add_input(partial)})};
  add_pass(launches, rest, Reduction(rest).tiling(4, false), {operands.back(), result_of(group)});
}

}  // namespace lehr::cuda
