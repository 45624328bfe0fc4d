#pragma once

#include <map>
#include <string>
#include <vector>

namespace lehr {

// Figures in named rows and columns, which keep the order that they first came in.
class Report {
 public:
  struct Row {
    std::string key;      // for JSON, such as "psnr_0.1"
    std::string heading;  // for people
  };

  void set(const std::string& column, const Row& row, double value);
  void remark(const std::string& text);

  std::string table() const;
  // {"results": {column: {key: value}}, "remarks": […]}
  std::string json() const;

 private:
  std::vector<std::string> columns_;
  std::vector<Row> rows_;
  std::map<std::pair<std::string, std::string>, double> values_;  // by column and key
  std::vector<std::string> remarks_;
};

}  // namespace lehr
