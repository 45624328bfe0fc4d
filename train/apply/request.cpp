#include <lehr/train/apply/request.h>

#include <lehr/train/data/folders.h>

namespace lehr {

std::vector<Path> FileRequest::inputs(const std::string& another) const {
  std::vector<Path> files = {in};
  if (!model.empty()) files.push_back(metrics_beside(model));
  for (const std::string& name : {reading.labels, another}) {
    if (!name.empty()) files.emplace_back(name);
  }
  return files;
}

}  // namespace lehr
