#pragma once

#include <lehr/models/feature.h>
#include <lehr/ops/tensor.h>

#include <functional>

namespace lehr {

// A height for each of N,2 points.
using Landscape = std::function<Tensor(const Tensor& points)>;

// An image of each column's distribution among N,C rows in blue, over that among `data` in grey if it is
// defined. Two columns of numbers also get a scatter plot. A landscape goes under that, with contours, and
// brightest where it is lowest.
Tensor plot_table(const Tensor& rows, const Tensor& data = {}, std::vector<Feature> features = {},
                  const Landscape& landscape = {});

}  // namespace lehr
