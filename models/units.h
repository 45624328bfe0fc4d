#pragma once

#include <lehr/autodiff/random.h>
#include <lehr/models/feature.h>
#include <lehr/models/support.h>

namespace lehr {

// How images of another size are brought to a model's.
enum class Fit : std::uint8_t { exact, resize, patch };

// How the user's numbers relate to those that the energy sees. A table's rows are [N, C], with one number for
// each feature. Encoded, they are [N, D]: a category has a slot for each of its codes, and any other feature
// has one. Without features the data is taken as it is.
struct Units {
  std::vector<Feature> features;
  bool unit_range = false;  // the data lay in [0, 1], as pixels do, so results are clipped to that
  Fit fit = Fit::exact;
  std::vector<int64_t> carried;  // the places in the training file of its ids and free text

  // NaN fills its feature's slots. Anything else gives finite numbers, however far it is from the data.
  Tensor encode(const Tensor& x) const;
  // For training: gross errors are winsorised and discrete values dequantised, so there is a density to
  // learn.
  Tensor encode(const Tensor& x, const Key& key) const;
  // Valid values: rounded, within bounds, and of a known category.
  Tensor decode(const Tensor& z) const;

  // For each example, what to add to log p(encode(x)) to get log p(x), which is a probability in discrete
  // columns and at atoms, and a density elsewhere. Constant and missing cells count 0.
  Tensor log_jacobian(const Tensor& x) const;
  // The part of that which the warps make vary, up to a constant, as a smooth function of encoded rows.
  Tensor log_warp_jacobian(const Tensor& z) const;

  // The box that holds the training encoding of any rows in this one.
  Support encode(const Support& rows) const;

  std::vector<int64_t> column_of_slot() const;
  // From something of each feature, [N, C], to the same for each of its slots, [N, D].
  Tensor to_slots(const Tensor& x) const;
  // Of the encoding of examples of this shape.
  Shape encoded_shape(const Shape& example) const;
  // Empty if the table had no header.
  std::vector<std::string> names() const;
};

}  // namespace lehr
