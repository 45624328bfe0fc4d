#pragma once

#include <lehr/ops/shape.h>

#include <vector>

namespace lehr {

// All that is needed to build an energy again.
struct Architecture {
  std::string name;
  Shape example;  // H,W,C for images, or the columns of a table
  int64_t width = 16;
  int64_t depth = 3;  // for energies whose name does not fix it
  std::string head = "quadratic";

  // An energy that does not offer one of these options refuses it.
  bool noise_input = false;
  std::vector<std::string> classes;  // their names
  int64_t groups = 0;                // of channels that are normalised together; 0 for no normalisation
  bool attention = false;
  bool bias_free = false;

  // Of all the values in the training data, as the energy sees them.
  double mean = 0;
  double deviation = 1;

  // The names of the options in use, such as "attention".
  std::vector<std::string> options() const;
};

// The examples' H,W,C, or an error if they are not images.
const Shape& image_shape(const Architecture& architecture);

// Such as "unet of width 16 and depth 4 with noise input, on [28, 28, 1]".
std::string format_as(const Architecture& architecture);

}  // namespace lehr
