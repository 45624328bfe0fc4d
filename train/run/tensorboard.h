#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/ops/tensor.h>

namespace lehr {

inline constexpr std::string_view kEventFilePrefix = "events.out.tfevents.";

// A new event file in a folder. It tells TensorBoard to forget what earlier files hold from `first_step` on.
class EventFile {
 public:
  EventFile(const Path& folder, int64_t first_step);

  void add_scalars(int64_t step, const std::vector<std::pair<std::string, double>>& scalars) const;
  // As write_png takes it.
  void add_image(int64_t step, const std::string& tag, const Tensor& image) const;

 private:
  void add_event(int64_t step, const std::string& fields) const;

  Path path_;
};

}  // namespace lehr
