#include <lehr/train/data/writers.h>

#include <lehr/train/data/formats/csv.h>
#include <lehr/train/data/formats/image.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/data/plots.h>
#include <lehr/train/data/table_writer.h>

#include <set>

namespace lehr {
namespace {

constexpr NumberType kReals{'f', 4};

// The one shape of all the examples.
Shape common_shape(const Collection& like, const Path& out) {
  const Shape shape = like[0].shape();
  for (const Collection::Group& group : like.groups()) {
    require(like[group.first].shape() == shape,
            "cannot write {}: the images differ in shape, so give a FOLDER/ instead", out.string());
  }
  return shape;
}

// Integer pixels go back on the scale that they came on.
NumberType result_type(const Collection& like) {
  const float white = full_scale(like[0].type());
  const auto alike = [&](const Collection::Group& group) {
    return full_scale(like[group.first].type()) == white;
  };
  if (!like.is_images() || white == 1 || !std::ranges::all_of(like.groups(), alike)) return kReals;
  return {'u', white == 255 ? 1 : 2};
}

std::string png_like(const Example& image, const RawArray& original) {
  if (image.shape[2] > 4) return png_of(Tensor::from(image.values, image.shape));
  return encode_png(store_pixels(image, {'u', full_scale(original.type()) > 255 ? 2 : 1, true}));
}

class ArrayWriter : public ExampleWriter {
 public:
  ArrayWriter(const Path& path, const Collection& like, const Shape& example, NumberType type)
      : file_(path), type_(type) {
    const bool as_in_file = like.file_shape && like[0].shape() == example;
    channels_first_ = as_in_file && like.channels_first;
    if (!like.is_images() && like[0].shape() == example) order_ = like.file_order();
    file_.write(npy_header(as_in_file ? *like.file_shape : example.inserted(0, like.size()), type));
  }

  void add(const Example& result) override {
    const RawArray stored = store_pixels(order_.empty() ? result : in_file_order(result), type_);
    std::string bytes;
    (channels_first_ ? stored.transposed({2, 0, 1}) : stored).append_bytes_to(bytes);
    file_.write(bytes);
  }
  void finish() override { file_.commit(); }

 private:
  Example in_file_order(const Example& row) const {
    Example ordered{row.shape};
    std::ranges::transform(order_, ordered.values.begin(),
                           [&](int64_t feature) { return row.values[feature]; });
    return ordered;
  }

  FileWriter file_;
  NumberType type_;
  std::vector<int64_t> order_;  // of a table's features
  bool channels_first_ = false;
};

// One image as it is, several as a grid, and a table as a plot.
class PictureWriter : public ExampleWriter {
 public:
  PictureWriter(Path path, const Collection& like)
      : path_(std::move(path)), like_(like), shape_(common_shape(like, path_).inserted(0, like.size())) {
    constexpr int64_t kCopies = 8;  // made on the way to a grid
    if (!is_one_image())
      check_fits_in_memory(kCopies * shape_.product() * sizeof(float), "drawing every result in one picture");
  }

  void add(const Example& result) override {
    if (is_one_image()) return write_file(path_, png_like(result, like_[0]));
    values_.insert(values_.end(), result.values.begin(), result.values.end());
  }

  void finish() override {
    if (is_one_image()) return;
    const Tensor all = Tensor::from(values_, shape_);
    write_png(path_, like_.is_images() ? image_grid(all) : plot_table(all, {}, like_.features));
  }

 private:
  bool is_one_image() const { return like_.is_images() && like_.size() == 1; }

  Path path_;
  const Collection& like_;
  Shape shape_;
  std::vector<float> values_;
};

class FolderWriter : public ExampleWriter {
 public:
  FolderWriter(const Path& folder, const Collection& like)
      : folder_(follow_links(folder)), like_(like), taken_(like.files.begin(), like.files.end()) {}

  void add(const Example& result) override {
    const Path path = folder_ / next_name();
    std::filesystem::create_directories(path.parent_path());
    // The folder was empty, so a power cut can destroy nothing older.
    write_file(path, png_like(result, like_[index_++]), Flush::no);
  }
  void finish() override {}

 private:
  std::string next_name() {
    if (like_.files.empty())
      return fmt::format("{:0{}}.png", index_, std::to_string(like_.size() - 1).size());
    const std::string& original = like_.files[index_];
    if (extension_of(original) == ".png") return original;
    // a.jpg becomes a.png, or a.jpg.png if that is taken.
    std::string name = Path(original).replace_extension(".png");
    for (std::string longer = original; !taken_.insert(name).second;) name = longer += ".png";
    return name;
  }

  Path folder_;
  const Collection& like_;
  std::set<std::string> taken_;
  int64_t index_ = 0;
};

}  // namespace

std::unique_ptr<ExampleWriter> make_writer(const Output& out, const Collection& like) {
  if (out.is("/")) return std::make_unique<FolderWriter>(out.path(), like);
  if (out.is(".png")) return std::make_unique<PictureWriter>(out.path(), like);
  if (out.is(".npy"))
    return std::make_unique<ArrayWriter>(out.path(), like, common_shape(like, out.path()), result_type(like));
  return make_table_writer(out, like);
}

std::unique_ptr<ExampleWriter> make_array_writer(const Path& path, const Collection& like,
                                                 const Shape& example) {
  return std::make_unique<ArrayWriter>(path, like, example, kReals);
}

std::string score_table(const Collection& examples, const std::string& name, std::span<const float> scores) {
  std::string text = "index,";
  std::vector<const std::vector<std::string>*> carried;
  const auto carry = [&](const std::string& heading, const std::vector<std::string>& cells) {
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    text += csv_cell(heading) + ",";
    carried.push_back(&cells);
  };
  carry("file", examples.files);
  for (const Column& column : examples.columns)
    carry(column.heading.empty() ? "column " + column.name : column.heading, column.text);
  text += name + "\n";
  for (size_t index = 0; index < scores.size(); ++index) {
    text += fmt::format("{},", index);
    for (const auto* cells : carried) text += csv_cell((*cells)[index]) + ",";
    text += fmt::format("{}\n", scores[index]);
  }
  return text;
}

}  // namespace lehr
