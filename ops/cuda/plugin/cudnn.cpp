#include <lehr/ops/cuda/plugin/libraries.h>

namespace lehr::cuda {
namespace {

using TensorDescriptor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

constexpr size_t kMostWorkspaceBytes = size_t{1} << 30;

// Unless it is told FMA, cuDNN rounds f32 to TF32.
cudnnMathType_t math_type(Precision precision) {
  switch (precision) {
    case Precision::tf32: return CUDNN_DEFAULT_MATH;
    case Precision::bf16: return CUDNN_TENSOR_OP_MATH;
    default: return CUDNN_FMA_MATH;
  }
}

// cuDNN takes sizes in the order N,C,H,W whatever the layout is.
void describe_images(TensorDescriptor& descriptor, const Shape& shape, cudnnDataType_t type) {
  LEHR_CALL(cudnnCreateTensorDescriptor, descriptor.out());
  LEHR_CALL(cudnnSetTensor4dDescriptor, descriptor, CUDNN_TENSOR_NHWC, type, shape[0], shape[3], shape[1],
            shape[2]);
}

class CudnnConvolution final : public Kernel {
 public:
  CudnnConvolution(cudnnHandle_t handle, const ConvolutionProblem& problem)
      : handle_(handle), op_(problem.op) {
    const auto& [input, kernel, output] = problem.shapes;
    const auto& [stride, padding, dilation, groups] = problem.options;
    const cudnnDataType_t type =
        problem.precision == Precision::bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
    describe_images(input_, input, type);
    describe_images(output_, output, type);
    LEHR_CALL(cudnnCreateFilterDescriptor, kernel_.out());
    LEHR_CALL(cudnnSetFilter4dDescriptor, kernel_, type, CUDNN_TENSOR_NHWC, kernel[0], kernel[3], kernel[1],
              kernel[2]);
    LEHR_CALL(cudnnCreateConvolutionDescriptor, window_.out());
    LEHR_CALL(cudnnSetConvolution2dDescriptor, window_, padding.height, padding.width, stride.height,
              stride.width, dilation.height, dilation.width, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
    LEHR_CALL(cudnnSetConvolutionGroupCount, window_, groups);
    LEHR_CALL(cudnnSetConvolutionMathType, window_, math_type(problem.precision));

    int n = 0, c = 0, h = 0, w = 0;
    LEHR_CALL(cudnnGetConvolution2dForwardOutputDim, window_, input_, kernel_, &n, &c, &h, &w);
    require(Shape{n, h, w, c} == output, "CUDA: cuDNN would convolve {} with {} into {}, not {}", input,
            kernel, Shape{n, h, w, c}, output);
  }

  bool choose_algorithm() {
    switch (op_) {
      case Op::conv:
        return choose<cudnnConvolutionFwdAlgoPerf_t>(cudnnGetConvolutionForwardAlgorithm_v7,
                                                     cudnnGetConvolutionForwardWorkspaceSize, input_, kernel_,
                                                     window_, output_);
      case Op::conv_input_grad:
        return choose<cudnnConvolutionBwdDataAlgoPerf_t>(cudnnGetConvolutionBackwardDataAlgorithm_v7,
                                                         cudnnGetConvolutionBackwardDataWorkspaceSize,
                                                         kernel_, output_, window_, input_);
      default:
        return choose<cudnnConvolutionBwdFilterAlgoPerf_t>(cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                                                           cudnnGetConvolutionBackwardFilterWorkspaceSize,
                                                           input_, output_, window_, kernel_);
    }
  }

  size_t workspace_bytes() const override { return workspace_bytes_; }

  void run(const Operands& operands) const override {
    const float one = 1;
    const float zero = 0;
    const void* first = operands.at<void>(0);
    const void* second = operands.at<void>(1);
    void* result = operands.at<void>(2);
    if (op_ == Op::conv) {
      LEHR_CALL(cudnnConvolutionForward, handle_, &one, input_, first, kernel_, second, window_,
                static_cast<cudnnConvolutionFwdAlgo_t>(algorithm_), operands.workspace, workspace_bytes_,
                &zero, output_, result);
    } else if (op_ == Op::conv_input_grad) {
      LEHR_CALL(cudnnConvolutionBackwardData, handle_, &one, kernel_, second, output_, first, window_,
                static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm_), operands.workspace, workspace_bytes_,
                &zero, input_, result);
    } else {
      LEHR_CALL(cudnnConvolutionBackwardFilter, handle_, &one, input_, first, output_, second, window_,
                static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm_), operands.workspace,
                workspace_bytes_, &zero, kernel_, result);
    }
  }

 private:
  // A broken installation is an error, not a reason to take a slower way.
  static bool is_supported(cudnnStatus_t status, const char* what) {
    const bool broken = status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER ||
                        status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART ||
                        status == CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE;
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED && !broken) return false;
    check(status, what);
    return true;
  }

  // The first deterministic algorithm in cuDNN's own ranking. Choosing by timing would make runs differ.
  template <class Candidate>
  bool choose(auto rank, auto get_workspace, const auto&... descriptors) {
    std::array<Candidate, 16> candidates{};
    int count = 0;
    if (!is_supported(rank(handle_, descriptors..., candidates.size(), &count, candidates.data()),
                      "ranking cuDNN's algorithms")) {
      return false;
    }
    for (const Candidate& candidate : std::span(candidates).first(count)) {
      if (candidate.status != CUDNN_STATUS_SUCCESS || candidate.determinism != CUDNN_DETERMINISTIC) continue;
      algorithm_ = candidate.algo;
      // The ranking may assume another math type than the descriptor's, so the size is asked for again.
      if (is_supported(get_workspace(handle_, descriptors..., candidate.algo, &workspace_bytes_),
                       "sizing cuDNN's workspace") &&
          workspace_bytes_ <= kMostWorkspaceBytes) {
        return true;
      }
    }
    return false;
  }

  cudnnHandle_t handle_;
  Op op_;
  TensorDescriptor input_;
  TensorDescriptor output_;
  Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> kernel_;
  Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> window_;
  int algorithm_ = 0;
  size_t workspace_bytes_ = 0;
};

}  // namespace

Cudnn::Cudnn(cudaStream_t stream) {
  LEHR_CALL(cudnnCreate, handle_.out());
  LEHR_CALL(cudnnSetStream, handle_, stream);
}

KernelPtr Cudnn::plan(const ConvolutionProblem& problem) const {
  const auto& [input, kernel, output] = problem.shapes;
  if (std::max({input.product(), kernel.product(), output.product()}) > INT32_MAX) return nullptr;
  auto convolution = std::make_unique<CudnnConvolution>(handle_, problem);
  if (!convolution->choose_algorithm()) return nullptr;
  return convolution;
}

}  // namespace lehr::cuda
