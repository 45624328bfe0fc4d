#include <lehr/autodiff/random.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/tape.h>

namespace lehr {
namespace {

Tensor integer(int64_t value) { return Tensor::from<int64_t>({value}, {}); }

void check_integer(const char* op, const Tensor& x) {
  require(x.dtype() == DType::i64 && x.rank() == 0, "{}: expected an i64 scalar but got {}{}", op, x.dtype(),
          x.shape());
}

Tensor draw(Op op, const Shape& shape, const Key& key, DType dtype) {
  check_shape(name_of(op), shape);
  require(is_float(dtype), "{}: the dtype must be f32 or f64, not {}", name_of(op), dtype);
  const Spec spec{shape, dtype, key.bits().device()};
  if (!key.part() || shape.rank() == 0) return apply(op, spec, {key.bits()});
  return apply(op, spec, {key.bits(), key.part()->first * static_cast<double>(shape.without(0).product())});
}

}  // namespace

Key::Key(std::uint64_t seed) : bits_(integer(static_cast<int64_t>(seed))) {}

Key::Key(Tensor bits) : bits_(std::move(bits)) { check_integer("Key", bits_); }

Key Key::fold(int64_t data) const { return fold(integer(data).to(bits_.device())); }

Key Key::fold(const Tensor& data) const {
  check_integer("fold", data);
  Key folded = *this;
  folded.bits_ = apply(Op::fold_key, bits_.spec(), {bits_, data});
  return folded;
}

Key Key::for_part(const Part& part) const {
  check_integer("for_part", part.first);
  Key key = *this;
  key.part_ = part;
  return key;
}

Tensor uniform(const Shape& shape, const Key& key, DType dtype) {
  return draw(Op::uniform, shape, key, dtype);
}
Tensor normal(const Shape& shape, const Key& key, DType dtype) { return draw(Op::normal, shape, key, dtype); }
Tensor normal_like(const Tensor& x, const Key& key) { return normal(x.shape(), key, x.dtype()); }

Generator::Generator(Key key) : key_(std::move(key)), count_(zeros_like(key_.bits())) {}

Key Generator::next() const {
  const Tensor count = count_;
  count_.assign(count + 1);
  return key_.fold(count);
}

}  // namespace lehr
