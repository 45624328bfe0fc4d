#include <lehr/train/data/table_writer.h>

#include <lehr/train/data/fit_units.h>
#include <lehr/train/data/formats/cells.h>
#include <lehr/train/data/formats/csv.h>

#include <cmath>

namespace lehr {
namespace {

// Semicolons go with decimal commas, which unchanged cells keep.
char delimiter_for(const Output& out, const Collection& like) {
  if (out.is(".tsv")) return '\t';
  return like.source && like.source->delimiter == ';' ? ';' : ',';
}

class TableWriter : public ExampleWriter {
 public:
  TableWriter(const Output& out, const Collection& like)
      : file_(out.path()),
        like_(like),
        columns_(columns_of(like)),
        features_(like.features),
        delimiter_(delimiter_for(out, like)),
        original_(like[0].shape()[0]) {
    features_.resize(original_.size());
    if (like.has_header) write_row([&](size_t column) { return columns_[column].heading; });
  }

  void add(const Example& result) override {
    const TableText* source = like_.source.get();
    if (source != nullptr) {
      like_[row_].read(std::span(original_));
      const size_t start = source->row_starts[like_.place_of(row_)];
      RecordReader(std::string_view(source->text).substr(start), source->delimiter).read_record(record_);
    }
    write_row([&](size_t column) {
      const std::optional<int64_t> feature = columns_[column].feature;
      if (!feature) return like_.columns[column].text[row_];
      const float value = result.values[*feature];
      if (source == nullptr) return spelled(features_[*feature], value);
      const float before = original_[*feature];
      if (value == before || (std::isnan(value) && std::isnan(before)))
        return std::string(record_.cell(column));
      return spelled(features_[*feature], value, source->decimal_mark);
    });
    ++row_;
  }
  void finish() override { file_.commit(); }

 private:
  void write_row(const auto& text_of_cell) {
    std::string line;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (column > 0) line += delimiter_;
      line += csv_cell(text_of_cell(column), delimiter_);
    }
    // A blank line would be no row.
    file_.write(line.empty() ? "\"\"\n" : line + '\n');
  }

  FileWriter file_;
  const Collection& like_;
  std::vector<Column> columns_;
  std::vector<Feature> features_;
  char delimiter_;
  int64_t row_ = 0;
  std::vector<float> original_;
  Record record_;
};

}  // namespace

std::unique_ptr<ExampleWriter> make_table_writer(const Output& out, const Collection& like) {
  return std::make_unique<TableWriter>(out, like);
}

}  // namespace lehr
