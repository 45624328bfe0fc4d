#pragma once

// A table's two Gaussian mixtures, as tensors of a model file.

#include <lehr/models/files/safetensors.h>
#include <lehr/models/model.h>

namespace lehr {

void put_mixtures(const Model& model, TensorFile& file);
bool is_mixture_tensor(const std::string& name);

// These take the tensors out of the file, which leaves the weights. A file without a trust has no base.
GaussianMixture take_gap_mixture(TensorFile& file, const Shape& example);
BaseDensity take_base(TensorFile& file, const Shape& example, std::optional<double> trust);

}  // namespace lehr
