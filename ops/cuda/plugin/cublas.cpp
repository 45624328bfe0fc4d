#include <lehr/ops/cuda/plugin/libraries.h>

namespace lehr::cuda {
namespace {

cublasComputeType_t compute_type(const ProductProblem& problem) {
  if (problem.dtype == DType::f64) return CUBLAS_COMPUTE_64F;
  switch (problem.precision) {
    case Precision::tf32: return CUBLAS_COMPUTE_32F_FAST_TF32;
    case Precision::bf16: return CUBLAS_COMPUTE_32F_FAST_16BF;
    default: return CUBLAS_COMPUTE_32F;
  }
}

template <class T>
class Product final : public Kernel {
 public:
  Product(cublasHandle_t handle, const ProductProblem& problem) : handle_(handle), problem_(problem) {}

  // cuBLAS is column-major, so it sees every matrix transposed, and is asked for Cᵀ = Bᵀ Aᵀ.
  void run(const Operands& operands) const override {
    constexpr cudaDataType kType = std::same_as<T, float> ? CUDA_R_32F : CUDA_R_64F;
    const auto& [dtype, precision, transposed, batch, rows, columns, depth] = problem_;
    const auto operation = [](bool flipped) { return flipped ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const T one = 1;
    const T zero = 0;
    LEHR_CALL(cublasGemmStridedBatchedEx_64, handle_, operation(transposed.right), operation(transposed.left),
              columns, rows, depth, &one,                                                     //
              operands.at<T>(1), kType, transposed.right ? depth : columns, depth * columns,  //
              operands.at<T>(0), kType, transposed.left ? rows : depth, rows * depth,         //
              &zero, operands.at<T>(2), kType, columns, rows * columns,                       //
              batch, compute_type(problem_), CUBLAS_GEMM_DEFAULT);
  }

 private:
  cublasHandle_t handle_;
  ProductProblem problem_;
};

}  // namespace

// With a workspace of its own, cuBLAS allocates nothing in a captured graph, and its results repeat.
Cublas::Cublas(cudaStream_t stream) {
  constexpr size_t kWorkspaceBytes = size_t{32} << 20;
  LEHR_CALL(cudaMalloc, workspace_.out(), kWorkspaceBytes);
  LEHR_CALL(cublasCreate, handle_.out());
  LEHR_CALL(cublasSetStream, handle_, stream);  // first, because it resets the workspace
  LEHR_CALL(cublasSetWorkspace, handle_, workspace_, kWorkspaceBytes);
}

KernelPtr Cublas::plan(const ProductProblem& problem) const {
  if (problem.dtype == DType::f64) return std::make_unique<Product<double>>(handle_, problem);
  return std::make_unique<Product<float>>(handle_, problem);
}

}  // namespace lehr::cuda
