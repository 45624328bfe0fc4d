#pragma once

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/kernels.h>

// oneDNN is trusted only with what has been tested: outside these limits, our own kernels do the work.
// tests/ops/sweep_test.cpp reads them, and draws every size from 1 up to its limit.
namespace lehr::cpu {

struct ConvolutionLimits {
  int64_t batch;
  int64_t side;      // of the input
  int64_t channels;  // of a group, in and out
  int64_t groups;
  int64_t kernel;  // a side
  int64_t stride;
};

// The convolution must also be an ordinary one: along a line or the same along both axes, undilated, with a
// kernel of more than one pixel, and padded by at most half of it. oneDNN has faults in the other kinds.
inline constexpr ConvolutionLimits kOnednnConvolutions{
    .batch = 4096, .side = 16384, .channels = 2048, .groups = 2048, .kernel = 11, .stride = 2};

// oneDNN takes some microseconds to start, and repacks operands. That pays only if two sides are long.
inline constexpr int64_t kOnednnLongSide = 257;
inline constexpr int64_t kOnednnLongestSide = 65536;

bool suits_onednn(const Convolution& conv, const ConvShapes& shapes);
bool suits_onednn(const ProductSizes& sizes);

// Null if the node does not suit oneDNN, or oneDNN has only its slow reference code for it.
KernelPtr make_onednn_convolution(const Group& group, int threads);
KernelPtr make_onednn_matmul(const Group& group, KernelSettings settings);

}  // namespace lehr::cpu
