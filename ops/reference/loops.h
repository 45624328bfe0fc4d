#pragma once

#include <lehr/ops/compile/kernel.h>
#include <lehr/ops/compile/schedule.h>

namespace lehr::reference {

// One node, and the memory of its operands.
struct Call {
  const Group& group;
  const Operands& operands;

  const Node& node() const { return group.last(); }
  const Shape& shape() const { return node().shape(); }
  const Shape& input_shape(int position) const { return group.input_spec(position).shape; }

  template <class T>
  const T* input(int position) const {
    return operands.at<T>(position);
  }
  template <class T>
  T* output() const {
    return operands.at<T>(group.inputs.size());
  }
};

void elementwise(const Call& call);
void constant(const Call& call);
void fold_key(const Call& call);
void random(const Call& call);

void reduce(const Call& call);
void rearrange(const Call& call);  // transpose, slice, pad and concat
void index(const Call& call);      // gather and scatter_add

void matmul(const Call& call);
void convolve(const Call& call);  // all three convolution primitives
void pool(const Call& call);      // and spread

}  // namespace lehr::reference
