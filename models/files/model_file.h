#pragma once

#include <lehr/models/files/safetensors.h>
#include <lehr/models/model.h>

namespace lehr {

inline constexpr int64_t kFormatVersion = 1;
inline constexpr const char* kModelFileName = "model.safetensors";

// Marks a file as lehr's, of this version, and of a kind such as "model".
void stamp_format(TensorFile& file, const std::string& kind);
void check_format(const TensorFile& file, const std::string& kind);

void save_model(const Path& path, const Model& model);

// From a model file or a run folder, onto the default device.
Model load_model(const Path& path, DType dtype = DType::f32);

}  // namespace lehr
