#include <lehr/train/eval/report.h>

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace lehr {

void Report::set(const std::string& column, const Row& row, double value) {
  if (std::ranges::count(columns_, column) == 0) columns_.push_back(column);
  if (std::ranges::count(rows_, row.key, &Row::key) == 0) rows_.push_back(row);
  values_[{column, row.key}] = value;
}

void Report::remark(const std::string& text) {
  if (std::ranges::count(remarks_, text) == 0) remarks_.push_back(text);
}

std::string Report::table() const {
  std::string text;
  const auto add_line = [&](const std::string& heading, const auto& cell) {
    text += fmt::format("{:<46}", heading);
    for (const std::string& column : columns_)
      text += fmt::format("{:>{}}", cell(column), std::max<size_t>(12, column.size() + 2));
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  add_line("", [](const std::string& column) { return column; });
  for (const Row& row : rows_) {
    add_line(row.heading, [&](const std::string& column) {
      const auto found = values_.find({column, row.key});
      return found == values_.end() ? "" : fmt::format("{:.5g}", found->second);
    });
  }
  for (const std::string& remark : remarks_) text += remark + '\n';
  return text;
}

std::string Report::json() const {
  nlohmann::json results = nlohmann::json::object();
  for (const auto& [place, value] : values_) results[place.first][place.second] = value;
  const nlohmann::json all = {{"results", results}, {"remarks", remarks_}};
  return all.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace lehr
