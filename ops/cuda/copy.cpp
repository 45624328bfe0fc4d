// Kernels that move elements: strided copies, concat, gather and scatter_add.

#include <lehr/ops/compile/views.h>
#include <lehr/ops/cuda/kernels.h>

namespace lehr::cuda {
namespace {

// Declares `is_valid(index)`, which reports an index that is not.
void write_index_check(Source& source, const Gpu& gpu, Op op, int axis, int64_t size) {
  source.pointer("bad_index", "i64", gpu.bad_index)
      .constant("kOp", static_cast<int>(op))
      .size("axis", axis)
      .number("size", DType::i64, static_cast<double>(size))
      .code(R"(
  const auto is_valid = [&](i64 index) {
    if (index >= 0 && index < size) return true;
    bad_index[0] = kOp, bad_index[1] = index, bad_index[2] = axis, bad_index[3] = size;
    return false;
  };)");
}

}  // namespace

void add_copy(Launches& launches, const Group& group) {
  const Spec& result = group.last().spec;
  if (group.last().op() == Op::pad) launches.add_zeroing(result_of(group), result.bytes());
  const Move move = moves_of(group)[0];
  Source source = source_for(group);
  source.pointer("from", stored_type(result.dtype), Address{0, move.from.first * size_of(result.dtype)})
      .pointer("to", stored_type(result.dtype), Address{1, move.to.first * size_of(result.dtype)})
      .size("elements", move.shape.product())
      .code("if (thread >= elements) return;");
  const auto offsets = source.offsets("thread", Layout(move.shape, {move.from.strides, move.to.strides}));
  source.line("to[{}] = from[{}];", offsets[1], offsets[0]);
  launches.add(source, move.shape.product());
}

// Each part is a matrix that goes beside the one before, and each row of the grid copies one part.
void add_concat(Launches& launches, const Group& group) {
  constexpr int kPartsPerLaunch = 32;
  const Spec& result = group.last().spec;
  const int64_t rows = result.shape.range(0, group.last().primitive.get<Along>().axis).product();
  const std::vector<Move> moves = moves_of(group);
  for (int first = 0; first < std::ssize(moves); first += kPartsPerLaunch) {
    const int parts = std::min(kPartsPerLaunch, static_cast<int>(moves.size()) - first);
    Source source = source_for(group);
    source.pointer("to", stored_type(result.dtype), result_of(group))
        .size("rows", rows)
        .size("total_width", result.elements() / rows)
        .code("T* from = nullptr;")
        .code("Index width = 0, start = 0;");
    int64_t largest = 0;
    for (int part = 0; part < parts; ++part) {
      const Move& move = moves[first + part];
      largest = std::max(largest, move.shape.product());
      source.pointer(fmt::format("from{}", part), stored_type(result.dtype), Address{move.input})
          .size(fmt::format("width{}", part), move.shape.product() / rows)
          .size(fmt::format("start{}", part), move.to.first)
          .line("if (blockIdx.y == {0}) from = from{0}, width = width{0}, start = start{0};", part);
    }
    source.code(
        "if (thread < rows * width) to[thread / width * total_width + start + thread % width] = "
        "from[thread];");
    launches.add(source, Grid{ceil_div(largest, kBlock), parts});
  }
}

void add_indexing(Launches& launches, const Group& group) {
  const Node& node = group.last();
  const bool gathers = node.op() == Op::gather;
  const int axis = node.primitive.get<Along>().axis;
  const Shape& table = gathers ? group.input_spec(0).shape : node.shape();
  const Shape& picked = gathers ? node.shape() : group.input_spec(0).shape;
  const Strides table_strides = row_major_strides(table);
  const Strides picked_strides = row_major_strides(picked);
  const Strides index_strides = broadcast_strides(group.input_spec(1).shape, picked);
  // A scatter's thread takes a whole line along the axis, so that repeated indices add up in order.
  const Shape threads = gathers ? picked : picked.with(axis, 1);

  Source source = source_for(group, {"from", "indices", "to"});
  source.size("threads", threads.product())
      .size("table_step", table_strides[axis])
      .code("if (thread >= threads) return;");
  write_index_check(source, launches.gpu(), node.op(), axis, table[axis]);
  const auto offsets =
      source.offsets("thread", Layout(threads, {table_strides.with(axis, 0), index_strides, picked_strides}));
  source.line("const Index in_table = {}, in_indices = {}, in_picked = {};", offsets[0], offsets[1],
              offsets[2]);
  if (gathers) {
    source.code(R"(
  const i64 index = indices[in_indices];
  to[in_picked] = is_valid(index) ? from[in_table + index * table_step] : T(0);)");
  } else {
    launches.add_zeroing(result_of(group), node.spec.bytes());
    source.type("Real", arithmetic_type(node.spec.dtype))
        .size("count", picked[axis])
        .size("index_step", index_strides[axis])
        .size("picked_step", picked_strides[axis])
        .code(R"(
  for (Index k = 0; k < count; ++k) {
    const i64 index = indices[in_indices + k * index_step];
    if (!is_valid(index)) return;
    T& entry = to[in_table + index * table_step];
    entry = convert<T>(Real(entry) + Real(from[in_picked + k * picked_step]));
  })");
  }
  launches.add(source, threads.product());
}

}  // namespace lehr::cuda
