#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/ops/shape.h>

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

// What examples of this shape can be written as.
std::vector<std::string> kinds_for_examples(const Shape& example);

}  // namespace lehr
