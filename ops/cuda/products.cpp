// The ops that go to cuBLAS and cuDNN.

#include <lehr/ops/cuda/kernels.h>

namespace lehr::cuda {
namespace {

constexpr std::array<Address, 3> kOperands = {{{0}, {1}, {2}}};

// bf16 is the top half of an f32. Narrowing rounds to the nearest even, and keeps NaN a NaN.
Address add_narrowing(Launches& launches, Address from, int64_t elements) {
  const Address to = launches.reserve(2 * elements);
  Source source("narrow", elements);
  source.pointer("from", "unsigned", from).pointer("to", "unsigned short", to).size("elements", elements);
  source.code(R"(
  if (thread >= elements) return;
  const unsigned bits = from[thread];
  to[thread] = (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;)");
  launches.add(source, elements);
  return to;
}

void add_widening(Launches& launches, Address from, Address to, int64_t elements) {
  Source source("widen", elements);
  source.pointer("from", "unsigned short", from).pointer("to", "unsigned", to).size("elements", elements);
  source.code("if (thread < elements) to[thread] = unsigned(from[thread]) << 16;");
  launches.add(source, elements);
}

}  // namespace

void add_matmul(Launches& launches, const Group& group) {
  const Node& node = group.last();
  const auto transposed = node.primitive.get<Transposed>();
  const Shape& shape = node.shape();
  launches.add(
      launches.gpu().runtime->plan_product({.dtype = node.spec.dtype,
                                            .precision = precision(),
                                            .transposed = transposed,
                                            .batch = shape.range(0, shape.rank() - 2).product(),
                                            .rows = shape[-2],
                                            .columns = shape[-1],
                                            .depth = group.input_spec(0).shape[transposed.left ? -2 : -1]}),
      kOperands);
}

void add_convolution(Launches& launches, const Group& group) {
  const Node& node = group.last();
  // f64 is for checking results, where plain loops are fast enough.
  if (node.spec.dtype == DType::f64) return add_plain_convolution(launches, group);
  const auto plan = [&](Precision wanted) {
    return launches.gpu().runtime->plan_convolution(
        {node.op(), wanted, node.primitive.get<Convolution>(), conv_shapes(group.graph, node)});
  };

  KernelPtr call = plan(precision());
  if (call && precision() == Precision::bf16) {
    const Address result = launches.reserve(2 * node.spec.elements());
    launches.add(std::move(call),
                 {add_narrowing(launches, kOperands[0], group.input_spec(0).elements()),
                  add_narrowing(launches, kOperands[1], group.input_spec(1).elements()), result});
    return add_widening(launches, result, kOperands[2], node.spec.elements());
  }
  if (!call && precision() != Precision::f32) call = plan(Precision::f32);
  if (!call) return add_plain_convolution(launches, group);
  launches.add(std::move(call), kOperands);
}

}  // namespace lehr::cuda
