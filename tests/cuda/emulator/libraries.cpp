// cuBLAS and cuDNN as plain loops. Descriptors are made and read back by the real cuDNN, which needs no GPU
// for that.

#include <cuda/emulator/emulator.h>

#include <bit>
#include <cstring>
#include <vector>

using namespace lehr::testing;
using std::int64_t;

struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
};

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace {

constexpr int kF32 = 23;  // bits after the point
constexpr int kTf32 = 10;
constexpr int kBf16 = 7;

float rounded(float value, int bits) {
  const unsigned step = 1U << (kF32 - bits);
  return std::bit_cast<float>((std::bit_cast<unsigned>(value) + step / 2) & ~(step - 1));
}

// A cuDNN tensor or filter, with sizes and strides in the order N,C,H,W.
struct Array {
  explicit Array(cudnnTensorDescriptor_t tensor) {
    LEHR_CALL(cudnnGetTensor4dDescriptor, tensor, &type, &n, &c, &h, &w, &n_step, &c_step, &h_step, &w_step);
  }

  explicit Array(cudnnFilterDescriptor_t filter) {
    cudnnTensorFormat_t format{};
    LEHR_CALL(cudnnGetFilter4dDescriptor, filter, &type, &format, &n, &c, &h, &w);
    lehr::require(format == CUDNN_TENSOR_NHWC, "emulator: filters must be channels last");
    n_step = h * w * c, h_step = w * c, w_step = c, c_step = 1;
  }

  int size() const { return n * c * h * w; }
  int at(int image, int channel, int y, int x) const {
    return image * n_step + channel * c_step + y * h_step + x * w_step;
  }

  std::vector<double> load(const void* memory, int bits) const {
    std::vector<double> values(size());
    for (int i = 0; i < size(); ++i) {
      values[i] = type == CUDNN_DATA_FLOAT
                      ? rounded(static_cast<const float*>(memory)[i], bits)
                      : std::bit_cast<float>(unsigned{static_cast<const std::uint16_t*>(memory)[i]} << 16);
    }
    return values;
  }

  void store(const std::vector<double>& values, void* memory) const {
    for (int i = 0; i < size(); ++i) {
      const auto value = static_cast<float>(values[i]);
      if (type == CUDNN_DATA_FLOAT) {
        static_cast<float*>(memory)[i] = value;
      } else {
        static_cast<std::uint16_t*>(memory)[i] = std::bit_cast<unsigned>(rounded(value, kBf16)) >> 16;
      }
    }
  }

  cudnnDataType_t type{};
  int n = 0, c = 0, h = 0, w = 0;
  int n_step = 0, c_step = 0, h_step = 0, w_step = 0;
};

struct Convolution {
  Convolution(cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
              cudnnConvolutionDescriptor_t window)
      : arrays{Array(x), Array(w), Array(y)} {
    cudnnConvolutionMode_t mode{};
    cudnnDataType_t compute{};
    LEHR_CALL(cudnnGetConvolution2dDescriptor, window, &pad_y, &pad_x, &stride_y, &stride_x, &dilation_y,
              &dilation_x, &mode, &compute);
    LEHR_CALL(cudnnGetConvolutionGroupCount, window, &groups);
    LEHR_CALL(cudnnGetConvolutionMathType, window, &math);
    lehr::require(mode == CUDNN_CROSS_CORRELATION && compute == CUDNN_DATA_FLOAT,
                  "emulator: unexpected mode");
  }

  // Calls `visit` with the offsets in the input, the filter and the output that one product links.
  void for_each_product(auto visit) const {
    const auto& [x, w, y] = arrays;
    for (int i = 0; i < y.size(); ++i) {
      const int column = i % y.w, row = i / y.w % y.h, filter = i / y.w / y.h % y.c,
                image = i / y.w / y.h / y.c;
      for (int tap = 0; tap < w.h * w.w; ++tap) {
        const int from_y = row * stride_y - pad_y + tap / w.w * dilation_y;
        const int from_x = column * stride_x - pad_x + tap % w.w * dilation_x;
        if (from_y < 0 || from_y >= x.h || from_x < 0 || from_x >= x.w) continue;
        for (int c = 0; c < w.c; ++c) {
          visit(std::array{x.at(image, filter / (w.n / groups) * w.c + c, from_y, from_x),
                           w.at(filter, c, tap / w.w, tap % w.w), y.at(image, filter, row, column)});
        }
      }
    }
  }

  // Computes one of the three arrays from the other two.
  void solve_for(int unknown, const std::array<const void*, 3>& known, void* result) const {
    const int a = (unknown + 1) % 3, b = (unknown + 2) % 3;
    const int bits = math == CUDNN_FMA_MATH ? kF32 : kTf32;
    const std::vector<double> first = arrays[a].load(known[a], bits), second = arrays[b].load(known[b], bits);
    std::vector<double> totals(arrays[unknown].size());
    for_each_product(
        [&](const std::array<int, 3>& at) { totals[at[unknown]] += first[at[a]] * second[at[b]]; });
    arrays[unknown].store(totals, result);
  }

  std::array<Array, 3> arrays;
  int pad_y = 0, pad_x = 0, stride_y = 0, stride_x = 0, dilation_y = 0, dilation_x = 0, groups = 0;
  cudnnMathType_t math{};
};

// Of three ranked algorithms, the first is unsupported and the second is not deterministic.
constexpr int kGoodAlgorithm = 1;
constexpr size_t kWorkspaceBytes = 1000;

template <class Candidate>
cudnnStatus_t rank(int* count, Candidate* candidates) {
  using Algorithm = decltype(Candidate::algo);
  candidates[0] = {Algorithm(2), CUDNN_STATUS_NOT_SUPPORTED, 0, 0, CUDNN_DETERMINISTIC};
  candidates[1] = {Algorithm(0), CUDNN_STATUS_SUCCESS, 0, 0, CUDNN_NON_DETERMINISTIC};
  candidates[2] = {Algorithm(kGoodAlgorithm), CUDNN_STATUS_SUCCESS, 0, 0, CUDNN_DETERMINISTIC};
  *count = 3;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t size_workspace(const Convolution& convolution, size_t* bytes) {
  const auto& [x, w, y] = convolution.arrays;
  if (x.c != w.c * convolution.groups || y.c != w.n || x.n != y.n) return CUDNN_STATUS_BAD_PARAM;
  *bytes = kWorkspaceBytes;
  return lehr_emulator.cudnn_refuses ? CUDNN_STATUS_NOT_SUPPORTED_SHAPE : CUDNN_STATUS_SUCCESS;
}

struct Call {
  cudnnHandle_t handle;
  const void* alpha;
  const void* beta;
  int algorithm;
  void* workspace;
  size_t bytes;
};

cudnnStatus_t convolve(const Call& call, const Convolution& convolution,
                       const std::array<const void*, 3>& known, int unknown, void* result) {
  if (*static_cast<const float*>(call.alpha) != 1 || *static_cast<const float*>(call.beta) != 0 ||
      call.algorithm != kGoodAlgorithm || call.bytes < kWorkspaceBytes) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  ++lehr_emulator.cudnn_calls;
  enqueue_compute(call.handle->stream, [=] {
    std::memset(call.workspace, 0x7F, call.bytes);
    convolution.solve_for(unknown, known, result);
  });
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an emulated failure"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, nullptr};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t /*bytes*/) {
  handle->workspace = workspace;
  return CUBLAS_STATUS_SUCCESS;
}

// C = alpha op(A) op(B), column-major.
cublasStatus_t cublasGemmStridedBatchedEx_64(cublasHandle_t handle, cublasOperation_t op_a,
                                             cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                             const void* alpha, const void* a, cudaDataType type, int64_t lda,
                                             long long stride_a, const void* b, cudaDataType b_type,
                                             int64_t ldb, long long stride_b, const void* beta, void* c,
                                             cudaDataType c_type, int64_t ldc, long long stride_c,
                                             int64_t batch, cublasComputeType_t compute, cublasGemmAlgo_t) {
  const bool flip_a = op_a == CUBLAS_OP_T, flip_b = op_b == CUBLAS_OP_T, is_f64 = type == CUDA_R_64F;
  const int bits = compute == CUBLAS_COMPUTE_32F             ? kF32
                   : compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? kTf32
                                                             : kBf16;
  const auto read = [=](const void* memory, int64_t i) -> double {
    return is_f64 ? static_cast<const double*>(memory)[i]
                  : rounded(static_cast<const float*>(memory)[i], bits);
  };
  if (handle->workspace == nullptr || b_type != type || c_type != type ||
      is_f64 != (compute == CUBLAS_COMPUTE_64F) || lda < (flip_a ? k : m) || ldb < (flip_b ? n : k) ||
      ldc < m || read(alpha, 0) != 1 || read(beta, 0) != 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  enqueue_compute(handle->stream, [=] {
    for (int64_t i = 0; i < batch * n * m; ++i) {
      const int64_t row = i % m, column = i / m % n, matrix = i / m / n;
      double total = 0;
      for (int64_t j = 0; j < k; ++j) {
        total += read(a, matrix * stride_a + (flip_a ? j + row * lda : row + j * lda)) *
                 read(b, matrix * stride_b + (flip_b ? column + j * ldb : j + column * ldb));
      }
      const int64_t at = matrix * stride_c + row + column * ldc;
      if (is_f64) {
        static_cast<double*>(c)[at] = total;
      } else {
        static_cast<float*>(c)[at] = static_cast<float>(total);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

using Images = cudnnTensorDescriptor_t;
using Filter = cudnnFilterDescriptor_t;
using Window = cudnnConvolutionDescriptor_t;

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, Images, Filter, Window, Images, int,
                                                     int* count, cudnnConvolutionFwdAlgoPerf_t* candidates) {
  return rank(count, candidates);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t, Filter, Images, Window, Images, int,
                                                          int* count,
                                                          cudnnConvolutionBwdDataAlgoPerf_t* candidates) {
  return rank(count, candidates);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnnHandle_t, Images, Images, Window, Filter,
                                                            int, int* count,
                                                            cudnnConvolutionBwdFilterAlgoPerf_t* candidates) {
  return rank(count, candidates);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, Images x, Filter w, Window window,
                                                      Images y, cudnnConvolutionFwdAlgo_t, size_t* bytes) {
  return size_workspace({x, w, y, window}, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t, Filter w, Images y, Window window,
                                                           Images x, cudnnConvolutionBwdDataAlgo_t,
                                                           size_t* bytes) {
  return size_workspace({x, w, y, window}, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t, Images x, Images y, Window window,
                                                             Filter w, cudnnConvolutionBwdFilterAlgo_t,
                                                             size_t* bytes) {
  return size_workspace({x, w, y, window}, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, Images x, const void* input,
                                      Filter w, const void* filter, Window window,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace, size_t bytes,
                                      const void* beta, Images y, void* output) {
  return convolve({handle, alpha, beta, algorithm, workspace, bytes}, {x, w, y, window},
                  {input, filter, nullptr}, 2, output);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha, Filter w,
                                           const void* filter, Images y, const void* output, Window window,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           size_t bytes, const void* beta, Images x, void* input) {
  return convolve({handle, alpha, beta, algorithm, workspace, bytes}, {x, w, y, window},
                  {nullptr, filter, output}, 0, input);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, Images x,
                                             const void* input, Images y, const void* output, Window window,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm, void* workspace,
                                             size_t bytes, const void* beta, Filter w, void* filter) {
  return convolve({handle, alpha, beta, algorithm, workspace, bytes}, {x, w, y, window},
                  {input, nullptr, output}, 1, filter);
}
