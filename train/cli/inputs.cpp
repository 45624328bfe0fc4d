#include <lehr/train/cli/inputs.h>

#include <lehr/train/run/metrics.h>

namespace lehr {

Path metrics_beside(const Path& model) {
  return (std::filesystem::is_directory(model) ? model : model.parent_path()) / kMetricsFileName;
}

std::vector<Path> inputs_of(const ModelCommand& command, const std::string& another) {
  std::vector<Path> files = {command.in, metrics_beside(command.model)};
  for (const std::string& name : {command.reading.labels, another}) {
    if (!name.empty()) files.emplace_back(name);
  }
  return files;
}

}  // namespace lehr
