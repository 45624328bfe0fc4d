#pragma once

#include <lehr/ops/compile/kernel.h>
#include <lehr/ops/compile/schedule.h>

namespace lehr::cpu {

struct KernelSettings {
  int threads = 1;
  bool accumulate = false;  // add to the output instead of replacing it
};

// Picks the fastest kernel for a group.
KernelPtr make_kernel(const Group& group, KernelSettings settings);

inline constexpr size_t kMostFusedNodes = 48;
bool can_fuse(const Graph& graph, const Node& node);

// The kernels to pick from. Unless noted they take f32 operands that are not empty.
KernelPtr make_elementwise(const Group& group, int threads);  // f32 and bool
KernelPtr make_copy(const Group& group, int threads);       // transpose, slice, pad and concat, of any dtype
KernelPtr make_reduction(const Group& group, int threads);  // sum and max
KernelPtr make_pool(const Group& group, int threads);       // and spread
KernelPtr make_random(const Group& group, int threads);
KernelPtr make_direct_convolution(const Group& group, int threads);  // and both gradients
KernelPtr make_small_matmul(const Group& group, KernelSettings settings);
KernelPtr make_im2col(const Group& group, int threads);                // and col2im
KernelPtr make_winograd_convolution(const Group& group, int threads);  // and input gradient
KernelPtr make_winograd_packing(const Group& group, int threads);
KernelPtr make_winograd_weight_grad(const Group& group, KernelSettings settings);

// How many of `threads` have enough of a convolution to do.
int threads_worth(const Group& group, int threads);

// total[i] += addend[i]
void add_into(float* total, const float* addend, int64_t count, int threads);

// A kernel's result as a sum of parts that threads compute. The first goes straight to the result and the
// others to the workspace, from where they are added in a fixed order.
struct PartialSums {
  int64_t floats = 0;
  int64_t parts = 1;

  size_t workspace_bytes() const { return (parts - 1) * floats * sizeof(float); }
  float* place_of(int64_t part, const Operands& operands) const {
    return part == 0 ? operands.at(2) : reinterpret_cast<float*>(operands.workspace) + (part - 1) * floats;
  }
  void add_up(const Operands& operands, int threads) const {
    for (int64_t part = 1; part < parts; ++part)
      add_into(operands.at(2), place_of(part, operands), floats, threads);
  }
};

}  // namespace lehr::cpu
