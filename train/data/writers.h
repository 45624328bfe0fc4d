#pragma once

#include <lehr/train/data/collection.h>
#include <lehr/train/data/output.h>

namespace lehr {

// Takes one result for each example of a collection, in order. No file appears half written.
class ExampleWriter {
 public:
  virtual ~ExampleWriter() = default;
  virtual void add(const Example& result) = 0;
  virtual void finish() = 0;
};

// Writes results in the shape, units, names and columns of `like`, which must outlive the writer.
std::unique_ptr<ExampleWriter> make_writer(const Output& out, const Collection& like);

// Writes f32 results of one shape to an npy file: in the layout of `like` if they have its examples' shape.
std::unique_ptr<ExampleWriter> make_array_writer(const Path& path, const Collection& like,
                                                 const Shape& example);

using MoreColumns = std::vector<std::pair<std::string, std::vector<std::string>>>;

// CSV with a row for each example: its index, its file or the columns that were left out, its score, and
// any more columns of text.
std::string score_table(const Collection& examples, const std::string& name, std::span<const float> scores,
                        const MoreColumns& more = {});

}  // namespace lehr
