#pragma once

// The jobs that give the user's examples back, mended. Their loops are denoise_data and inpaint_data.

#include <lehr/train/apply/request.h>

namespace lehr {

struct DenoisingRequest : FileRequest {
  std::optional<double> sigma;
};

struct InpaintingRequest : FileRequest {
  std::string mask;
  std::string label;
  int64_t count = 1;
  std::optional<int64_t> steps;
  int64_t seed = 0;
};

struct ImputingRequest : FileRequest {
  std::optional<int64_t> count;  // of completions to draw for each row, instead of the best estimate
  int64_t seed = 0;
};

void denoise_file(const DenoisingRequest& request);
void inpaint_file(const InpaintingRequest& request);
void impute_file(const ImputingRequest& request);

}  // namespace lehr
