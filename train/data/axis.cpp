#include <lehr/train/data/axis.h>

#include <lehr/train/data/formats/dates.h>

#include <algorithm>
#include <cmath>

namespace lehr {
namespace {

constexpr Colour kLine = {0.3F, 0.3F, 0.3F};
constexpr int kTickLength = 4;

struct Tick {
  double value;
  std::string label;
};

// The multiples of 1, 2 or 5 times a power of ten, of which about `count` lie in the range.
std::vector<double> round_numbers(const Interval& range, double count, double least_step) {
  const double wanted = std::max((range.high - range.low) / count, least_step);
  double step = std::pow(10, std::floor(std::log10(wanted)));
  step *= wanted <= step ? 1 : wanted <= 2 * step ? 2 : wanted <= 5 * step ? 5 : 10;
  std::vector<double> numbers;
  const double first = std::ceil(range.low / step);
  for (int i = 0; i <= count && (first + i) * step <= range.high; ++i) numbers.push_back((first + i) * step);
  return numbers;
}

std::vector<Tick> date_ticks(const Interval& range) {
  constexpr double kYear = 365.2425;
  std::vector<Tick> ticks;
  if (range.high - range.low < 2 * kYear) {
    for (const double day : round_numbers(range, 4, 1)) ticks.push_back({day, format_date(day)});
  } else {
    for (const double year : round_numbers({1970 + range.low / kYear, 1970 + range.high / kYear}, 6, 1))
      ticks.push_back({(year - 1970) * kYear, fmt::format("{}", year)});
  }
  return ticks;
}

// The roundest first.
std::vector<Tick> candidates(const Axis& axis, double count) {
  if (axis.of_dates) return date_ticks(axis.range);
  std::vector<double> values;
  if (axis.warp.width > 0) {
    values = {0};
    const double largest = std::pow(10, std::ceil(std::log10(std::max(-axis.range.low, axis.range.high))));
    for (const double multiple : {1, -1, 3, -3}) {
      for (int decade = 0; decade < 10; ++decade) {
        const double size = largest / std::pow(10, decade);
        if (size >= std::max(axis.step, axis.warp.width / 10)) values.push_back(multiple * size);
      }
    }
  }
  std::ranges::copy(round_numbers(axis.range, count, axis.step), std::back_inserter(values));
  std::vector<Tick> ticks;
  for (const double value : values) {
    const bool is_long = std::abs(value) >= 1e7 && axis.range.high - axis.range.low >= 1e6;
    if (axis.range.contains(value))
      ticks.push_back({value, fmt::format("{:.{}g}{}", value + 0.0, is_long ? 6 : 8, axis.suffix)});
  }
  return ticks;
}

// Calls `draw(pixels from the low end, label)` for each tick whose label has room.
void for_each_tick(const Axis& axis, int length, double count, const auto& size_of, const auto& draw) {
  std::vector<Interval> taken;
  for (const auto& [value, label] : candidates(axis, count)) {
    const double place = axis.position_of(value) * length;
    const Interval own{place - size_of(label) / 2.0, place + size_of(label) / 2.0};
    const auto overlaps = [&](const Interval& other) { return own.low < other.high && other.low < own.high; };
    if (std::ranges::any_of(taken, overlaps)) continue;
    taken.push_back(own);
    draw(static_cast<int>(std::lround(place)), label);
  }
}

}  // namespace

double Axis::position_of(double value) const {
  return (warp(value) - warp(range.low)) / (warp(range.high) - warp(range.low));
}

double Axis::value_at(double position) const {
  return warp.inverse(std::lerp(warp(range.low), warp(range.high), position));
}

void Axis::draw_under(Canvas& canvas, const Box& box) const {
  canvas.fill({box.left, box.bottom(), box.width, 1}, kLine);
  const auto width = [&](const std::string& label) { return canvas.width_of(label) + 12; };
  for_each_tick(*this, box.width, 7, width, [&](int along, const std::string& label) {
    canvas.fill({box.left + along, box.bottom(), 1, kTickLength}, kLine);
    canvas.write(label, box.left + along, box.bottom() + 13, 0.5);
  });
}

void Axis::draw_beside(Canvas& canvas, const Box& box) const {
  canvas.fill({box.left - 1, box.top, 1, box.height + 1}, kLine);
  const auto height = [](const std::string&) { return 18; };
  for_each_tick(*this, box.height, std::min(8, box.height / 25), height,
                [&](int up, const std::string& label) {
                  canvas.fill({box.left - kTickLength, box.bottom() - up, kTickLength, 1}, kLine);
                  canvas.write(label, box.left - kTickLength - 3, box.bottom() - up, 1);
                });
}

}  // namespace lehr
