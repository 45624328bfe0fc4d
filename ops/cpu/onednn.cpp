// oneDNN's direct convolutions and its matmul, on our thread pool.

#include <lehr/ops/cpu/onednn.h>

#include <lehr/ops/cpu/threads.h>
#include <lehr/ops/guards.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <oneapi/dnnl/dnnl_threadpool.hpp>
#include <optional>
#include <utility>

namespace lehr::cpu {
namespace {

using Description = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto kF32 = dnnl::memory::data_type::f32;
constexpr auto kDirect = dnnl::algorithm::convolution_direct;

class PoolAdapter final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit PoolAdapter(int threads) : threads_(threads) {}

  int get_num_threads() const override { return threads_; }
  bool get_in_parallel() const override { return inside; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}
  void parallel_for(int tasks, const std::function<void(int, int)>& body) override {
    cpu::parallel_for(threads_, tasks, [&](int64_t task) {
      const bool was_inside = std::exchange(inside, true);
      body(static_cast<int>(task), tasks);
      inside = was_inside;
    });
  }

 private:
  static inline thread_local bool inside = false;
  int threads_;
};

const dnnl::engine& engine() {
  static const auto* const instance =
      new dnnl::engine(dnnl::engine::kind::cpu, 0);  // outlives cached kernels
  return *instance;
}

dnnl::stream& stream_for(int threads) {
  struct Queue {
    explicit Queue(int count) : pool(count), stream(dnnl::threadpool_interop::make_stream(engine(), &pool)) {}
    PoolAdapter pool;
    dnnl::stream stream;
  };
  thread_local std::unordered_map<int, Queue> queues;
  return queues.try_emplace(threads, threads).first->second.stream;
}

// Also fixes the thread count of the descriptors that this thread makes next.
dnnl::primitive_attr attributes_for(int threads) {
  dnnl_threadpool_interop_set_max_concurrency(threads);
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

// One or two primitives in a row, over the kernel's three operands and a reordered copy of the weights.
class Primitives final : public Kernel {
 public:
  static constexpr int kReordered = 3;

  struct Argument {
    int role;
    Description description;
    int operand;
  };

  explicit Primitives(int threads) : threads_(threads) {}

  void add(const dnnl::primitive_desc_base& description, std::vector<Argument> arguments) {
    for (const Argument& argument : arguments) {
      if (argument.operand != kReordered) continue;
      reordered_bytes_ = argument.description.get_size();
    }
    arguments.push_back({DNNL_ARG_SCRATCHPAD, description.scratchpad_desc(), kScratchpad});
    scratchpad_bytes_ = std::max(scratchpad_bytes_, description.scratchpad_desc().get_size());
    calls_.emplace_back(dnnl::primitive(description.get()), std::move(arguments));
  }

  void add_reorder(const Argument& from, const Argument& to) {
    add(dnnl::reorder::primitive_desc(engine(), from.description, engine(), to.description,
                                      attributes_for(threads_)),
        {{DNNL_ARG_FROM, from.description, from.operand}, {DNNL_ARG_TO, to.description, to.operand}});
  }

  size_t workspace_bytes() const override { return scratchpad_offset() + scratchpad_bytes_; }

  void run(const Operands& operands) const override {
    const std::array<void*, 5> pointers = {operands.at(0), operands.at(1), operands.at(2),
                                           operands.workspace + guard_bytes(),
                                           operands.workspace + scratchpad_offset()};
    // The scratchpad lies between this guard and the workspace's own.
    std::optional<Guard> guard;
    if (guard_bytes() > 0) guard.emplace(pointers[kReordered], reordered_bytes_, "oneDNN's weights");
    for (const auto& [primitive, arguments] : calls_) {
      std::unordered_map<int, dnnl::memory> memories;
      for (const auto& [role, description, operand] : arguments) {
        if (!description.is_zero()) memories.try_emplace(role, description, engine(), pointers[operand]);
      }
      primitive.execute(stream_for(threads_), memories);
    }
  }

 private:
  static constexpr int kScratchpad = 4;

  size_t scratchpad_offset() const {
    return round_up(static_cast<int64_t>(reordered_bytes_), 64) + 2 * guard_bytes();
  }

  int threads_;
  size_t reordered_bytes_ = 0;
  size_t scratchpad_bytes_ = 0;
  std::vector<std::pair<dnnl::primitive, std::vector<Argument>>> calls_;
};

Description image_of(const Shape& shape) {
  return {{shape[0], shape[3], shape[1], shape[2]}, kF32, Tag::nhwc};
}

Description kernel_of(const Shape& shape, int64_t groups) {
  if (groups == 1) return {{shape[0], shape[3], shape[1], shape[2]}, kF32, Tag::ohwi};
  return {{groups, shape[0] / groups, shape[3], shape[1], shape[2]}, kF32, Tag::abdec};
}

Description matrix_of(int64_t rows, int64_t columns, bool transposed = false) {
  return {{rows, columns}, kF32, transposed ? Tag::ba : Tag::ab};
}

// oneDNN's own batches give wrong sums when the depth is great and there are more threads than matrices.
class EachMatrix final : public Kernel {
 public:
  EachMatrix(KernelPtr product, const ProductSizes& sizes) : product_(std::move(product)), sizes_(sizes) {}

  size_t workspace_bytes() const override { return product_->workspace_bytes(); }

  void run(const Operands& operands) const override {
    const auto [count, rows, depth, columns] = sizes_;
    for (int64_t i = 0; i < count; ++i) {
      const std::array<void*, 3> matrices = {operands.at(0) + i * rows * depth,
                                             operands.at(1) + i * depth * columns,
                                             operands.at(2) + i * rows * columns};
      product_->run({matrices.data(), operands.workspace});
    }
  }

 private:
  KernelPtr product_;
  ProductSizes sizes_;
};

// A hundred times slower than its other code.
bool is_reference(const dnnl::primitive_desc_base& description) {
  return std::string_view(description.impl_info_str()).find("ref:") != std::string_view::npos;
}

}  // namespace

bool suits_onednn(const Convolution& conv, const ConvShapes& shapes) {
  const auto& [input, kernel, output] = shapes;
  const ConvolutionLimits& most = kOnednnConvolutions;
  const auto [down, across] = conv.stride;
  const bool is_line = input[1] == 1 && kernel[1] == 1 && down == 1 && conv.padding.height == 0;
  const bool is_square =
      kernel[1] == kernel[2] && down == across && conv.padding.height == conv.padding.width;
  const bool is_ordinary = (is_line || is_square) && conv.dilation == Extent(1) && kernel[2] > 1 &&
                           conv.padding.width <= kernel[2] / 2;
  return is_ordinary && input[0] <= most.batch && std::max(input[1], input[2]) <= most.side &&
         std::max(kernel[3], kernel[0] / conv.groups) <= most.channels && conv.groups <= most.groups &&
         kernel[2] <= most.kernel && across <= most.stride;
}

bool suits_onednn(const ProductSizes& sizes) {
  std::array sides = {sizes.rows, sizes.depth, sizes.columns};
  std::ranges::sort(sides);
  return sides[1] >= kOnednnLongSide && sides[2] <= kOnednnLongestSide;
}

KernelPtr make_onednn_convolution(const Group& group, int threads) {
  const Node& node = group.last();
  const auto& conv = node.primitive.get<Convolution>();
  const ConvShapes shapes = conv_shapes(group.graph, node);
  if (!suits_onednn(conv, shapes)) return nullptr;
  const Description input = image_of(shapes.input);
  const Description output = image_of(shapes.output);
  const Primitives::Argument plain{0, kernel_of(shapes.kernel, conv.groups),
                                   node.op() == Op::conv_weight_grad ? 2 : 1};
  const Description any(plain.description.get_dims(), kF32, Tag::any);
  const dnnl::memory::dims stride{conv.stride.height, conv.stride.width};
  const dnnl::memory::dims padding{conv.padding.height, conv.padding.width};
  const dnnl::primitive_attr attributes = attributes_for(threads);
  const dnnl::convolution_forward::primitive_desc forward(engine(), dnnl::prop_kind::forward_training,
                                                          kDirect, input, any, output, stride, padding,
                                                          padding, attributes);

  auto kernel = std::make_unique<Primitives>(threads);
  if (node.op() == Op::conv) {
    if (is_reference(forward)) return nullptr;
    const Primitives::Argument weights{DNNL_ARG_WEIGHTS, forward.weights_desc(), Primitives::kReordered};
    kernel->add_reorder(plain, weights);
    kernel->add(forward, {{DNNL_ARG_SRC, input, 0}, weights, {DNNL_ARG_DST, output, 2}});
  } else if (node.op() == Op::conv_input_grad) {
    const dnnl::convolution_backward_data::primitive_desc backward(
        engine(), kDirect, input, any, output, stride, padding, padding, forward, attributes);
    if (is_reference(backward)) return nullptr;
    const Primitives::Argument weights{DNNL_ARG_WEIGHTS, backward.weights_desc(), Primitives::kReordered};
    kernel->add_reorder(plain, weights);
    kernel->add(backward, {{DNNL_ARG_DIFF_DST, output, 0}, weights, {DNNL_ARG_DIFF_SRC, input, 2}});
  } else {
    const dnnl::convolution_backward_weights::primitive_desc backward(
        engine(), kDirect, input, any, output, stride, padding, padding, forward, attributes);
    if (is_reference(backward)) return nullptr;
    const Primitives::Argument weights{DNNL_ARG_DIFF_WEIGHTS, backward.diff_weights_desc(),
                                       Primitives::kReordered};
    kernel->add(backward, {{DNNL_ARG_SRC, input, 0}, {DNNL_ARG_DIFF_DST, output, 1}, weights});
    kernel->add_reorder(weights, plain);
  }
  return kernel;
}

KernelPtr make_onednn_matmul(const Group& group, KernelSettings settings) {
  const ProductSizes sizes = product_sizes(group.graph, group.last());
  if (!suits_onednn(sizes)) return nullptr;
  const Description left = matrix_of(sizes.rows, sizes.depth, group.last().primitive.get<Transposed>().left);
  const Description right = matrix_of(sizes.depth, sizes.columns);
  const Description result = matrix_of(sizes.rows, sizes.columns);
  dnnl::primitive_attr attributes = attributes_for(settings.threads);
  if (settings.accumulate) {
    dnnl::post_ops add_to_result;
    add_to_result.append_sum();
    attributes.set_post_ops(add_to_result);
  }
  const dnnl::matmul::primitive_desc product(engine(), left, right, result, attributes);
  if (is_reference(product)) return nullptr;
  auto kernel = std::make_unique<Primitives>(settings.threads);
  kernel->add(product, {{DNNL_ARG_SRC, left, 0}, {DNNL_ARG_WEIGHTS, right, 1}, {DNNL_ARG_DST, result, 2}});
  return std::make_unique<EachMatrix>(std::move(kernel), sizes);
}

}  // namespace lehr::cpu
