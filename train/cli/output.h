#pragma once

#include <lehr/train/cli/commands.h>

namespace lehr {

// Where a command's result goes. It is checked when made, before any long work.
class Output {
 public:
  // `kinds` are extensions such as ".npy", and "/" for a folder. The result may not replace any of `keep`,
  // nor a file inside one.
  Output(const std::string& path, const std::vector<std::string>& kinds, const std::vector<Path>& keep);

  const Path& path() const { return path_; }
  bool is(std::string_view kind) const { return kind_ == kind; }

 private:
  Path path_;
  std::string kind_;
};

// Of a run's own files, this is the one whose name a result could take and that cannot be made again.
Path metrics_beside(const Path& model);

// The files that a command's result must not replace.
std::vector<Path> inputs_of(const ModelCommand& command, const std::string& another = "");

// What examples of this shape can be written as.
std::vector<std::string> kinds_for_examples(const Shape& example);

}  // namespace lehr
