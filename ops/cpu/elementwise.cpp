// A fused group runs a tile at a time, as a list of precompiled vector loops over buffers that stay in L1.

#include <lehr/ops/compile/layout.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/threads.h>
#include <lehr/ops/cpu/vector_loops.h>

#include <optional>
#include <utility>

namespace lehr::cpu {
namespace {

constexpr int64_t kFloatsInALine = 16;
constexpr size_t kMostValues = 4 * kMostFusedNodes;  // a node and its three operands

Layout layout_of(const Group& group) {
  std::vector<Strides> strides;
  for (const int id : group.graph.inputs) {
    strides.push_back(broadcast_strides(group.graph[id].shape(), group.last().shape()));
  }
  return {group.last().shape(), strides};
}

// This may write up to a line past the end, which a buffer has spare. Whole lines become vector code.
float* fill(float* out, int64_t count, float value) {
  for (int64_t i = 0; i < count; i += kFloatsInALine) std::fill_n(out + i, kFloatsInALine, value);
  return out + count;
}

// Between f32 and the bytes of bools.
template <class From, class To>
To* copy_run(const From* __restrict from, int64_t count, To* __restrict to) {
  int64_t i = 0;
  for (; i + kFloatsInALine <= count; i += kFloatsInALine) {
    for (int k = 0; k < kFloatsInALine; ++k) to[i + k] = from[i + k] != 0;
  }
  for (; i < count; ++i) to[i] = from[i] != 0;
  return to + count;
}

float* copy_run(const float* from, int64_t count, float* to) { return std::copy_n(from, count, to); }

// Fills `out` with `rows` entries of the first axis, broadcasting as the strides say.
template <class T>
float* gather(float* out, const T* from, int64_t rows, const Layout& layout, const Strides& strides,
              int axis) {
  if (axis + 1 == layout.shape.rank()) {
    return strides[axis] == 0 ? fill(out, rows, static_cast<float>(*from)) : copy_run(from, rows, out);
  }
  for (int64_t row = 0; row < rows; ++row) {
    out = gather(out, from + row * strides[axis], layout.shape[axis + 1], layout, strides, axis + 1);
  }
  return out;
}

class Elementwise final : public Kernel {
 public:
  Elementwise(const Group& group, int threads) : layout_(layout_of(group)), threads_(threads) {
    if (group.last().spec.elements() == 0) return;
    choose_tile(group.graph);
    translate(group.graph);
  }

  void run(const Operands& operands) const override {
    const int64_t work = tile_rows_ * row_size_ * std::ssize(instructions_);
    parallel_ranges(threads_, tiles_, work,
                    [&](int64_t begin, int64_t end) { run_tiles(operands, begin, end); });
  }

 private:
  // A value's `id` is its node's.
  struct Input {
    int id;
    int operand;
    bool boolean;
    bool whole;  // it has the shape of the result
    int buffer;  // -1 if it can be read where it lies
  };
  struct Output {
    int id;
    int operand;
    bool boolean;
  };
  struct Temporary {
    int id;
    int buffer;
    std::optional<float> constant;
  };
  struct Instruction {
    FormulaLoop loop;
    std::array<int, 4> ids;  // the result, then the operands
  };

  // A tile is some rows of one axis, with all of the axes after it.
  void choose_tile(const Graph& graph) {
    const int64_t budget = graph.size() <= 4 ? 2048 : 512;
    const Shape& shape = layout_.shape;
    for (axis_ = shape.rank() - 1; axis_ > 0 && row_size_ * shape[axis_] <= budget; --axis_) {
      row_size_ *= shape[axis_];
    }
    tile_rows_ = std::min(shape[axis_], budget / row_size_);
    tiles_per_line_ = ceil_div(shape[axis_], tile_rows_);
    lines_ = shape.range(0, axis_);
    tiles_ = lines_.product() * tiles_per_line_;
  }

  void translate(const Graph& graph) {
    const Strides dense = row_major_strides(layout_.shape);
    int operand = 0;
    for (const int id : graph.inputs) {
      const Strides& strides = layout_.strides[operand];
      const bool boolean = graph[id].spec.dtype == DType::boolean;
      const bool in_place =
          !boolean && strides.range(axis_, dense.rank()) == dense.range(axis_, dense.rank());
      inputs_.push_back({id, operand++, boolean, strides == dense, in_place ? -1 : buffers_++});
    }
    for (const int id : graph.outputs)
      outputs_.push_back({id, operand++, graph[id].spec.dtype == DType::boolean});

    const auto users = users_of(graph);
    std::vector<int> idle;
    std::vector<int> held(graph.size(), -1);
    for (int id = 0; id < graph.size(); ++id) {
      const Node& node = graph[id];
      if (node.op() == Op::constant) {
        const double value = node.primitive.get<Number>().value;
        temporaries_.push_back({id, buffers_++, node.spec.dtype == DType::boolean ? value != 0 : value});
      }
      if (!has_formula(node.op())) continue;
      Instruction instruction{formula_loop(node.op()), {id, id, id, id}};
      std::ranges::copy(node.inputs, instruction.ids.begin() + 1);
      instructions_.push_back(instruction);
      for (const int input : node.inputs) {
        if (users[input].back() == id && held[input] >= 0) idle.push_back(std::exchange(held[input], -1));
      }
      const bool is_output = std::ranges::count(graph.outputs, id) > 0;
      if (is_output && node.spec.dtype == DType::f32) continue;
      if (idle.empty()) idle.push_back(buffers_++);
      temporaries_.push_back({id, idle.back(), std::nullopt});
      if (!is_output) held[id] = idle.back();
      idle.pop_back();
    }
  }

  void run_tiles(const Operands& operands, int64_t begin, int64_t end) const {
    const int64_t capacity = round_up(tile_rows_ * row_size_, kFloatsInALine) +
                             kFloatsInALine;  // The spare line staggers cache sets.
    float* const scratch = thread_scratch(buffers_ * capacity);
    std::array<float*, kMostValues> values;
    std::array<int64_t, kMostValues> gathered_from;
    std::fill_n(gathered_from.begin(), inputs_.size(), -1);
    for (const Temporary& temporary : temporaries_) {
      values[temporary.id] = scratch + temporary.buffer * capacity;
      if (temporary.constant) fill(values[temporary.id], tile_rows_ * row_size_, *temporary.constant);
    }

    int64_t line = begin / tiles_per_line_;
    int64_t row = begin % tiles_per_line_ * tile_rows_;
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t rows = std::min(tile_rows_, layout_.shape[axis_] - row);
      const int64_t first = (line * layout_.shape[axis_] + row) * row_size_;
      const int64_t count = rows * row_size_;
      for (const Input& input : inputs_) {
        const Strides& strides = layout_.strides[input.operand];
        const int64_t offset = input.whole ? first : offset_of(line, lines_, strides) + row * strides[axis_];
        if (input.buffer < 0) {
          values[input.id] = operands.at(input.operand) + offset;
          continue;
        }
        // A bias or a scalar looks the same in tile after tile, and is gathered once.
        values[input.id] = scratch + input.buffer * capacity;
        if (std::exchange(gathered_from[input.operand], offset) == offset) continue;
        const int64_t wanted = strides[axis_] == 0 ? tile_rows_ : rows;
        if (input.boolean) {
          gather(values[input.id], operands.at<std::uint8_t>(input.operand) + offset, wanted, layout_,
                 strides, axis_);
        } else {
          gather(values[input.id], operands.at(input.operand) + offset, wanted, layout_, strides, axis_);
        }
      }
      for (const Output& output : outputs_) {
        if (!output.boolean) values[output.id] = operands.at(output.operand) + first;
      }
      for (const auto& [loop, ids] : instructions_) {
        loop(values[ids[0]], values[ids[1]], values[ids[2]], values[ids[3]], count);
      }
      for (const Output& output : outputs_) {
        if (output.boolean)
          copy_run(values[output.id], count, operands.at<std::uint8_t>(output.operand) + first);
      }
      row += rows;
      if (row == layout_.shape[axis_]) {
        row = 0;
        ++line;
      }
    }
  }

  Layout layout_;
  int threads_;
  int axis_ = 0;
  Shape lines_;  // the axes before axis_
  int64_t row_size_ = 1;
  int64_t tile_rows_ = 1;
  int64_t tiles_per_line_ = 1;
  int64_t tiles_ = 0;
  int buffers_ = 0;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::vector<Temporary> temporaries_;
  std::vector<Instruction> instructions_;
};

}  // namespace

KernelPtr make_elementwise(const Group& group, int threads) {
  return std::make_unique<Elementwise>(group, threads);
}

}  // namespace lehr::cpu
