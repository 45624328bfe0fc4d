#pragma once

#include <lehr/models/base_density.h>
#include <lehr/models/options.h>

namespace lehr {

// All that is needed to build an energy again.
struct Architecture {
  std::string name;
  Shape example;  // H,W,C for images, or the columns of a table
  int64_t width = 16;
  int64_t depth = 3;  // for energies whose name does not fix it

  // An energy refuses those of these that it has not declared.
  Settings options;
  bool noise_input = false;
  std::vector<std::string> classes;  // their names

  // The mean and standard deviation of all the values in the training data, as the energy sees them.
  double mean = 0;
  double deviation = 1;
  // Fitted to that data, if the energy asked for one.
  BaseDensity base;

  template <class T>
  T get(const Option& option) const {
    return option.in<T>(options);
  }
};

// The examples' H,W,C, or an error if they are not images.
const Shape& image_shape(const Architecture& architecture);

// Such as "unet of width 16 and depth 4 with noise input, on [28, 28, 1]".
std::string format_as(const Architecture& architecture);

}  // namespace lehr
