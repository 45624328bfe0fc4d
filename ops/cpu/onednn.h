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
  int64_t dilation;
  int64_t padding;
};

struct ProductLimits {
  int64_t count;  // of matrices in a batch
  int64_t side;
};

inline constexpr ConvolutionLimits kOnednnConvolutions{.batch = 4096,
                                                       .side = 16384,
                                                       .channels = 2048,
                                                       .groups = 2048,
                                                       .kernel = 31,
                                                       .stride = 4,
                                                       .dilation = 4,
                                                       .padding = 15};

inline constexpr ProductLimits kOnednnProducts{.count = 65536, .side = 65536};

// What suits oneDNN still does with a smaller batch, so a slice needs no second opinion.
bool suits_onednn(const Convolution& conv, const ConvShapes& shapes);
bool suits_onednn(const ProductSizes& sizes);

// Null if the convolution does not suit oneDNN, or oneDNN has only its slow reference code for it.
KernelPtr make_onednn_convolution(const Group& group, int threads);

KernelPtr make_onednn_matmul(const Group& group, KernelSettings settings);

}  // namespace lehr::cpu
