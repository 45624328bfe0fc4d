#pragma once

#include <lehr/models/files/safetensors.h>
#include <lehr/models/model.h>

namespace lehr {

inline constexpr int64_t kFormatVersion = 3;
inline constexpr const char* kModelFileName = "model.safetensors";

// Marks a file as lehr's, of this version, and of a kind such as "model".
void stamp_format(TensorFile& file, const std::string& kind);
// Returns the file's version.
int64_t check_format(const TensorFile& file, const std::string& kind);

// Refuses an energy whose options would take the place of other metadata.
void check_can_save(const Model& model);

void save_model(const Path& path, const Model& model);

// The names of the trained models that come with lehr.
std::vector<std::string> shipped_models();
Path shipped_model_path(const std::string& name);
// Whether a name stands for one of them, as it does unless `folder` has something of that name.
bool is_shipped_model(const std::string& name, const Path& folder = ".");

// From a model file, a run folder or a shipped model's name, onto the default device.
Model load_model(const Path& path, DType dtype = DType::f32);

}  // namespace lehr
