#include <lehr/ops/cpu/kernels.h>

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/custom_ops.h>
#include <lehr/ops/cpu/onednn.h>
#include <lehr/ops/cpu/threads.h>
#include <lehr/ops/cpu/vector_loops.h>
#include <lehr/ops/reference/reference_backend.h>

namespace lehr::cpu {
namespace {

// Lets a kernel that can only overwrite add to its output.
class Accumulating final : public Kernel {
 public:
  Accumulating(const Group& group, KernelPtr inner, int threads)
      : inner_(std::move(inner)),
        inputs_(group.inputs.size()),
        elements_(group.last().spec.elements()),
        threads_(threads) {}

  size_t workspace_bytes() const override { return term_bytes() + inner_->workspace_bytes(); }

  void run(const Operands& operands) const override {
    std::array<void*, 3> pointers{};
    std::copy_n(operands.pointers, inputs_, pointers.begin());
    pointers[inputs_] = operands.workspace;
    inner_->run({pointers.data(), operands.workspace + term_bytes()});
    add_into(operands.at(inputs_), static_cast<float*>(pointers[inputs_]), elements_, threads_);
  }

 private:
  size_t term_bytes() const { return round_up(4 * elements_, 64); }

  KernelPtr inner_;
  size_t inputs_;
  int64_t elements_;
  int threads_;
};

KernelPtr make_matmul(const Group& group, KernelSettings settings) {
  KernelPtr kernel = make_onednn_matmul(group, settings);
  return kernel != nullptr ? std::move(kernel) : make_small_matmul(group, settings);
}

KernelPtr make_convolution(const Group& group, int threads) {
  KernelPtr kernel = make_onednn_convolution(group, threads);
  return kernel != nullptr ? std::move(kernel) : make_direct_convolution(group, threads);
}

KernelPtr make_overwriting(const Group& group, int threads, bool dense_f32) {
  const Node& node = group.last();
  if (has_formula(node.op()) && can_fuse(group.graph, node)) return make_elementwise(group, threads);
  switch (node.op()) {
    case Op::transpose:
    case Op::slice:
    case Op::pad:
    case Op::concat: return make_copy(group, threads);
    default: break;
  }
  if (!dense_f32) return reference::make_kernel(group);
  if (is_convolution(node.op())) return make_convolution(group, threads);
  switch (node.op()) {
    case Op::sum:
    case Op::max: return make_reduction(group, threads);
    case Op::pool:
    case Op::spread: return make_pool(group, threads);
    case Op::uniform:
    case Op::normal: return make_random(group, threads);
    default: return reference::make_kernel(group);
  }
}

}  // namespace

bool can_fuse(const Graph& graph, const Node& node) {
  const auto fits_a_lane = [](const Node& value) {
    return value.spec.dtype == DType::f32 || value.spec.dtype == DType::boolean;
  };
  return fits_a_lane(node) &&
         std::ranges::all_of(node.inputs, [&](int id) { return fits_a_lane(graph[id]); });
}

KernelPtr make_kernel(const Group& group, KernelSettings settings) {
  const Node& node = group.last();
  const bool dense_f32 =
      node.spec.dtype == DType::f32 &&
      std::ranges::all_of(group.graph.nodes, [](const Node& n) { return n.spec.elements() > 0; });
  if (const auto* custom = custom_op_of<CpuOp>(node)) return custom->kernel(group, settings);
  if (node.op() == Op::matmul && dense_f32) return make_matmul(group, settings);
  KernelPtr kernel = make_overwriting(group, settings.threads, dense_f32);
  if (!settings.accumulate) return kernel;
  return std::make_unique<Accumulating>(group, std::move(kernel), settings.threads);
}

int threads_worth(const Group& group, int threads) {
  constexpr double kFlopsWorthAThread = 4e6;
  return static_cast<int>(
      std::clamp<double>(flops_of(group.graph, group.last()) / kFlopsWorthAThread, 1, threads));
}

void add_into(float* total, const float* addend, int64_t count, int threads) {
  static const FormulaLoop kAdd = formula_loop(Op::add);
  parallel_ranges(threads, count, 1, [&](int64_t begin, int64_t end) {
    kAdd(total + begin, total + begin, addend + begin, nullptr, end - begin);
  });
}

}  // namespace lehr::cpu
