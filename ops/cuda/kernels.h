#pragma once

#include <lehr/ops/cuda/launches.h>

namespace lehr::cuda {

KernelPtr make_kernel(Gpu& gpu, const Group& group);

// Each adds the launches for a group whose result is not empty. Only the first four take empty operands.
void add_elementwise(Launches& launches, const Group& group);
void add_reduction(Launches& launches, const Group& group);  // with the elementwise nodes before it
void add_concat(Launches& launches, const Group& group);
void add_indexing(Launches& launches, const Group& group);  // gather and scatter_add
void add_copy(Launches& launches, const Group& group);      // transpose, slice and pad
void add_fold_key(Launches& launches, const Group& group);
void add_random(Launches& launches, const Group& group);
void add_pool(Launches& launches, const Group& group);  // and spread
void add_matmul(Launches& launches, const Group& group);
void add_convolution(Launches& launches, const Group& group);
void add_plain_convolution(Launches& launches, const Group& group);  // for what cuDNN does not take

constexpr bool is_reduction(Op op) { return op == Op::sum || op == Op::max || op == Op::argmax; }

// A kernel named after the group's last op, with the type T of its result.
Source source_for(const Group& group);

// The same, with a pointer of each given name to the group's operands in turn.
Source source_for(const Group& group, std::initializer_list<std::string_view> operands);

inline Address result_of(const Group& group) {
  return {static_cast<int>(group.inputs.size() + group.outputs.size()) - 1};
}

// The strides that read each of a graph's inputs as if it had this shape.
std::vector<Strides> input_strides(const Graph& graph, const Shape& shape);

// How many neighbouring elements one thread takes. Small arrays do better with more threads.
int lanes_for(int64_t elements, int64_t innermost);

// Declares v0, v1… for a graph's inputs, constants and formulas, given an expression for each input.
void write_formulas(Source& source, const Graph& graph, const std::vector<std::string>& inputs);

}  // namespace lehr::cuda
