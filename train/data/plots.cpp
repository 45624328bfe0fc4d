#include <lehr/train/data/plots.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/data/axis.h>
#include <lehr/train/data/formats/cells.h>
#include <lehr/train/data/tails.h>

#include <cmath>

namespace lehr {
namespace {

using Values = std::vector<double>;

constexpr Colour kGrey = {0.7F, 0.7F, 0.7F};
constexpr Colour kBlue = {0.1F, 0.3F, 0.8F};
constexpr int kLegendHeight = 30;
constexpr int kPanelWidth = 340;
constexpr int kPanelHeight = 190;
constexpr int kScatterSide = 512;

// One column of both tables.
struct Series {
  Series(const Tensor& all_rows, const Tensor& all_data, const std::vector<Feature>& features, int64_t column)
      : feature(features[column]),
        title(feature.name.empty() ? fmt::format("column {}", column + 1) : feature.name),
        rows(slice(all_rows, 1, column, column + 1).values()),
        data(all_data.defined() ? slice(all_data, 1, column, column + 1).values() : Values()) {}

  // It leaves out gross errors, which would squeeze everything else into a corner.
  Axis axis() const {
    Axis axis{.step = feature.step, .of_dates = feature.kind == ColumnKind::date};
    if (!axis.of_dates && feature.kind != ColumnKind::constant) axis.warp = feature.warp;
    Values all = rows;
    all.insert(all.end(), data.begin(), data.end());
    std::erase_if(all, [](double value) { return !std::isfinite(value); });
    std::erase_if(all, [between = fences(all, axis.warp)](double value) { return !between.contains(value); });
    const auto [low, high] = std::ranges::minmax(all.empty() ? Values{0} : all);
    const double margin = low < high ? feature.step / 2 : std::max(1.0, std::abs(low));
    axis.range = {low - margin, high + margin};
    return axis;
  }

  Feature feature;
  std::string title;
  Values rows;
  Values data;
};

struct Histogram {
  Values edges;  // from 0 to 1 across the plot
  Values rows;
  Values data;
};

// The percentage of the values in each bin. `bin_of` may be out of range.
Values percentages(const Values& values, size_t bins, const auto& bin_of) {
  const auto present = std::ranges::count_if(values, [](double value) { return !std::isnan(value); });
  Values shares(bins);
  for (const double value : values) {
    if (const size_t bin = bin_of(value); bin < bins && !std::isnan(value))
      shares[bin] += 100 / static_cast<double>(present);
  }
  return shares;
}

Histogram histogram_of_codes(const Series& series) {
  const Values& codes = series.feature.codes;
  const auto bin_of = [&](double value) {
    return std::ranges::find(codes, static_cast<float>(value),
                             [](double code) { return static_cast<float>(code); }) -
           codes.begin();
  };
  return {linspace(0, 1, std::ssize(codes) + 1, DType::f64).values(),
          percentages(series.rows, codes.size(), bin_of), percentages(series.data, codes.size(), bin_of)};
}

// Edges lie between the values of a grid, so bins may differ in width. Heights are for one of mean width.
Histogram histogram_along(const Axis& axis, const Series& series) {
  constexpr int kBins = 24;
  Values edges = {0};
  for (int bin = 1; bin < kBins; ++bin) {
    const double value = axis.value_at(static_cast<double>(bin) / kBins);
    const double edge =
        axis.position_of(axis.step > 0 ? (std::floor(value / axis.step) + 0.5) * axis.step : value);
    if (edge > edges.back() + 1e-3 && edge < 1 - 1e-3) edges.push_back(edge);
  }
  edges.push_back(1);
  const size_t bins = edges.size() - 1;
  const auto heights = [&](const Values& values) {
    Values shares = percentages(values, bins, [&](double value) -> size_t {
      if (!axis.range.contains(value)) return bins;
      return std::upper_bound(edges.begin() + 1, edges.end() - 1, axis.position_of(value)) - edges.begin() -
             1;
    });
    for (size_t bin = 0; bin < bins; ++bin)
      shares[bin] /= static_cast<double>(bins) * (edges[bin + 1] - edges[bin]);
    return shares;
  };
  return {edges, heights(series.rows), heights(series.data)};
}

int pixels(double share, int length) { return static_cast<int>(std::lround(share * length)); }

void draw_bars(Canvas& canvas, const Box& box, const Histogram& histogram) {
  const double tallest = std::max({std::ranges::max(histogram.rows), std::ranges::max(histogram.data), 1.0});
  const Axis percent{.range = {0, 1.05 * tallest}, .suffix = "%"};
  const auto top_of = [&](double height) {
    return box.bottom() - pixels(percent.position_of(height), box.height);
  };
  const auto edge = [&](size_t bin) { return box.left + pixels(histogram.edges[bin], box.width); };
  const size_t bins = histogram.rows.size();
  for (size_t bin = 0; bin < bins; ++bin) {
    const int top = top_of(histogram.data[bin]);
    canvas.fill({edge(bin) + 1, top, edge(bin + 1) - edge(bin) - 1, box.bottom() - top}, kGrey);
  }
  for (size_t bin = 0; bin < bins; ++bin) {
    const int top = top_of(histogram.rows[bin]);
    const int next = top_of(bin + 1 < bins ? histogram.rows[bin + 1] : 0);
    if (bin == 0) canvas.fill({edge(0), top - 1, 2, box.bottom() - top + 1}, kBlue);
    canvas.fill({edge(bin), top - 1, edge(bin + 1) - edge(bin), 2}, kBlue);
    canvas.fill({edge(bin + 1) - 1, std::min(top, next) - 1, 2, std::abs(top - next) + 2}, kBlue);
  }
  percent.draw_beside(canvas, box);
}

void draw_distribution(Canvas& canvas, int left, int top, const Series& series) {
  const Box box{left + 52, top + 28, kPanelWidth - 76, kPanelHeight - 60};
  const Values& codes = series.feature.codes;
  const Axis axis = series.axis();
  const std::string note = axis.warp.width > 0 ? "  (asinh scale)" : "";
  canvas.write(canvas.shortened(series.title, box.width - canvas.width_of(note)) + note,
               box.left + box.width / 2, top + 14, 0.5);
  if (codes.empty()) {
    draw_bars(canvas, box, histogram_along(axis, series));
    return axis.draw_under(canvas, box);
  }
  draw_bars(canvas, box, histogram_of_codes(series));
  // Of many categories, only some are named.
  constexpr int64_t kMostNamed = 8;
  const int64_t count = std::ssize(codes);
  const int64_t stride = ceil_div(count, kMostNamed);
  for (int64_t i = 0; i < count; i += stride) {
    const auto room = static_cast<int>(box.width * stride / count);
    canvas.write(canvas.shortened(spelled(series.feature, static_cast<float>(codes[i])), room - 2),
                 box.left + static_cast<int>(box.width * (2 * i + 1) / (2 * count)), box.bottom() + 13, 0.5);
  }
}

void shade(Canvas& canvas, const Box& box, const Axis& across, const Axis& up, const Landscape& landscape) {
  constexpr double kContours = 14;
  // Heights are found at every other pixel.
  constexpr int kCells = kScatterSide / 2;
  Values places;
  for (int row = 0; row < kCells; ++row) {
    for (int column = 0; column < kCells; ++column)
      places.insert(places.end(),
                    {across.value_at((column + 0.5) / kCells), up.value_at(1 - (row + 0.5) / kCells)});
  }
  const Tensor heights = reshape(landscape(tensor(places, {int64_t{kCells} * kCells, 2})), {-1, 1});
  const Tensor raised = log1p(heights - min(heights));
  const Tensor level = floor(kContours * raised / maximum(max(raised), 1e-30)) / kContours;
  const Tensor valley = tensor({1, 0.98, 0.86});
  const Tensor peak = tensor({0.55, 0.16, 0.2});
  const std::vector<float> shades =
      (valley + (peak - valley) * pow(level, tensor({2, 1, 0.6}))).values<float>();
  for (int cell = 0; cell < kCells * kCells; ++cell) {
    const float* own = &shades[size_t{3} * cell];
    canvas.fill({box.left + 2 * (cell % kCells), box.top + 2 * (cell / kCells), 2, 2},
                {own[0], own[1], own[2]});
  }
}

void draw_scatter(Canvas& canvas, const Box& box, const Series& x, const Series& y,
                  const Landscape& landscape) {
  const auto with_margin = [](Axis axis) {
    axis.range = {axis.value_at(-0.07), axis.value_at(1.07)};
    return axis;
  };
  const Axis across = with_margin(x.axis());
  const Axis up = with_margin(y.axis());
  if (landscape) shade(canvas, box, across, up, landscape);
  for (const auto& [values, colour] : {std::pair(&Series::data, kGrey), std::pair(&Series::rows, kBlue)}) {
    for (size_t i = 0; i < (x.*values).size(); ++i) {
      if (!across.range.contains((x.*values)[i]) || !up.range.contains((y.*values)[i])) continue;
      canvas.fill({box.left + pixels(across.position_of((x.*values)[i]), box.width) - 1,
                   box.bottom() - pixels(up.position_of((y.*values)[i]), box.height) - 1, 3, 3},
                  colour);
    }
  }
  across.draw_under(canvas, box);
  up.draw_beside(canvas, box);
  canvas.write(canvas.shortened(x.title, box.width), box.left + box.width / 2, box.bottom() + 32, 0.5);
  canvas.write(canvas.shortened(y.title, box.width), box.left - 30, box.top - 12);
}

void draw_legend(Canvas& canvas, bool has_data, const std::string& remark) {
  int left = 16;
  const auto entry = [&](const Box& mark, const Colour& colour, const std::string& text) {
    canvas.fill(mark, colour);
    canvas.write(text, mark.right() + 6, kLegendHeight / 2);
    left = mark.right() + canvas.width_of(text) + 24;
  };
  if (has_data) {
    entry({left, kLegendHeight / 2 - 6, 18, 12}, kGrey, "data");
    entry({left, kLegendHeight / 2 - 1, 18, 3}, kBlue, "samples");
  }
  canvas.write(remark, left, kLegendHeight / 2);
}

}  // namespace

Tensor plot_table(const Tensor& rows, const Tensor& data, std::vector<Feature> features,
                  const Landscape& landscape) {
  constexpr int64_t kMostShown = 48;
  require(rows.rank() == 2 && rows.size() > 0, "plot_table: expected rows as N,C but the shape is {}",
          rows.shape());
  features.resize(rows.size(1));
  const int shown = static_cast<int>(std::min(rows.size(1), kMostShown));
  std::vector<Series> series;
  series.reserve(shown);
  for (int column = 0; column < shown; ++column) series.emplace_back(rows, data, features, column);

  const bool scatters = shown == 2 && features[0].codes.empty() && features[1].codes.empty();
  const Box scatter{80, kLegendHeight + 24, kScatterSide, kScatterSide};
  const int left = scatters ? scatter.right() + 20 : 0;
  const int in_a_row = scatters ? 1 : static_cast<int>(std::ceil(std::sqrt(shown)));
  const int bottom = kLegendHeight + kPanelHeight * static_cast<int>(ceil_div(shown, in_a_row));
  Canvas canvas(left + in_a_row * kPanelWidth, scatters ? scatter.bottom() + 48 : bottom);
  draw_legend(canvas, data.defined(),
              shown < rows.size(1)    ? fmt::format("the first {} of {} columns", shown, rows.size(1))
              : scatters && landscape ? "the background is lightest where the energy is lowest"
                                      : "");
  if (scatters) draw_scatter(canvas, scatter, series[0], series[1], landscape);
  for (int i = 0; i < shown; ++i)
    draw_distribution(canvas, left + i % in_a_row * kPanelWidth, kLegendHeight + i / in_a_row * kPanelHeight,
                      series[i]);
  return canvas.image();
}

}  // namespace lehr
