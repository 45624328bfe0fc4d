#include <lehr/ops/compile/views.h>

namespace lehr {
namespace {

View whole(const Shape& shape) { return {row_major_strides(shape)}; }

View view_of(const Shape& larger, const Region& region) {
  View view = whole(larger);
  for (int axis = 0; axis < larger.rank(); ++axis) {
    view.first += region.start[axis] * view.strides[axis];
    view.strides[axis] *= region.step[axis];
  }
  return view;
}

}  // namespace

std::vector<Move> moves_of(const Group& group) {
  const Primitive& primitive = group.last().primitive;
  const Shape& source = group.input_spec(0).shape;
  const Shape& result = group.last().shape();
  if (primitive.op == Op::slice)
    return {{0, result, view_of(source, primitive.get<Region>()), whole(result)}};
  if (primitive.op == Op::pad) return {{0, source, whole(source), view_of(result, primitive.get<Region>())}};
  if (primitive.op == Op::transpose) {
    const Strides strides = row_major_strides(source);
    View permuted;
    for (const int64_t axis : primitive.get<Axes>()) permuted.strides.push_back(strides[axis]);
    return {{0, result, permuted, whole(result)}};
  }
  const int axis = primitive.get<Along>().axis;
  std::vector<Move> moves;
  View target = whole(result);
  for (int input = 0; input < std::ssize(group.inputs); ++input) {
    const Shape& part = group.input_spec(input).shape;
    moves.push_back({input, part, whole(part), target});
    target.first += part[axis] * target.strides[axis];
  }
  return moves;
}

}  // namespace lehr
