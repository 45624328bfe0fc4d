#pragma once

#include <lehr/train/data/example.h>
#include <lehr/train/data/formats/table.h>

namespace lehr {

struct Labels {
  std::vector<int64_t> of_example;  // empty if there are none
  std::vector<std::string> classes;
};

// Classes in natural order, in which 2 comes before 10.
Labels labels_from(const std::vector<std::string>& names);
Labels labels_from(const RawArray& numbers);

bool naturally_before(const std::string& a, const std::string& b);

// Examples as the user's files hold them. Images may differ in size, channels and type.
class Collection {
 public:
  // Neighbouring examples of one shape and type.
  struct Group {
    int64_t first;
    int64_t count;
  };

  // Adds examples that are alike: N,H,W,C or N,D. A subset takes no more.
  void append(RawArray block);

  // These examples in this order, with their files, labels and cells. Their values are shared, not copied,
  // and the classes keep their numbers.
  Collection subset(std::span<const int64_t> indices) const;
  // The same rows of a table with other values, [N, C].
  Collection with_values(RawArray rows) const;

  int64_t size() const { return places_ ? std::ssize(*places_) : stored(); }
  bool is_images() const { return blocks_.front().shape().rank() == 4; }
  RawArray operator[](int64_t index) const;
  std::vector<Group> groups() const;
  // Its place in labels.classes.
  int64_t label_of(int64_t index) const { return labels.of_example[checked(index)]; }

  // Where the example stood in the data as it was read, before any subset was taken.
  int64_t place_of(int64_t index) const;
  // For messages: the file's name, or the example's place.
  std::string name_of(int64_t index) const;

  // One column of a table's values.
  std::vector<double> values_of(int64_t feature) const;
  // A table's features, in the order that the file has them.
  std::vector<int64_t> file_order() const;

  // Changes if the values, their order or the labels do.
  std::uint32_t checksum() const;

  Labels labels;
  std::vector<std::string> files;           // of images that each had one, relative to their folder
  std::vector<Column> columns;              // of a table in a text file
  std::vector<Feature> features;            // of a table, as far as its text or a model has decided them
  std::shared_ptr<const TableText> source;  // whose rows are counted by place_of
  bool has_header = false;
  std::optional<Shape> file_shape;  // of an array
  bool has_batch_axis = true;       // in that shape, which may be of a lone example
  bool channels_first = false;      // in the file, that is
  bool unit_range = true;           // every pixel lies in [0, 1]
  int64_t channels = 0;             // how many a new model should have

 private:
  int64_t stored() const { return ends_.empty() ? 0 : ends_.back(); }
  int64_t checked(int64_t index) const;
  int64_t block_at(int64_t place) const;

  std::vector<RawArray> blocks_;
  std::vector<int64_t> ends_;
  std::optional<std::vector<int64_t>> places_;  // of a subset's examples
};

// Works out which axes are which, and refuses values that cannot be right. `expected` is the shape of a
// model's examples, if known. A table may always have missing values.
Collection collect_array(const RawArray& array, const std::optional<Shape>& expected = std::nullopt,
                         bool allows_missing = false);

}  // namespace lehr
