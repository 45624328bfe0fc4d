#include <lehr/train/data/formats/dates.h>

#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <cmath>

namespace lehr {

std::optional<double> parse_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool digits = true;
  const auto field = [&](size_t first, size_t count) {
    unsigned value = 0;
    const char* end = text.data() + first + count;
    digits &= std::from_chars(text.data() + first, end, value).ptr == end;
    return value;
  };
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(field(0, 4))),
                                         std::chrono::month(field(5, 2)), std::chrono::day(field(8, 2)));
  if (!digits || !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::string format_date(double days) {
  const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days(std::llround(days))));
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

}  // namespace lehr
