#include <lehr/models/inference/cuts.h>

namespace lehr {
namespace {

// Pieces from one end to the other, weighted in proportion to weight(start, place).
Cuts covering(int64_t side, int64_t length, int64_t stride, const auto& weight) {
  Cuts cuts{length, {}};
  for (int64_t start = 0; start < side - length; start += stride) cuts.starts.push_back(start);
  cuts.starts.push_back(side - length);

  std::vector<float> totals(side);
  for (const int64_t start : cuts.starts) {
    for (int64_t place = 0; place < length; ++place) totals[start + place] += weight(start, place);
  }
  for (const int64_t start : cuts.starts) {
    std::vector<float>& weights = cuts.weights.emplace_back(length);
    for (int64_t place = 0; place < length; ++place)
      weights[place] = weight(start, place) / totals[start + place];
  }
  return cuts;
}

}  // namespace

Cuts Cuts::patches(int64_t side, int64_t patch) {
  return covering(side, patch, ceil_div(patch, 2), [&](int64_t, int64_t place) {
    return static_cast<float>(std::min(place + 1, patch - place));
  });
}

Cuts Cuts::tiles(int64_t side, int64_t most, const Locality& locality) {
  const int64_t whole = round_up(side, locality.grid);
  const int64_t margin = round_up(locality.reach, locality.grid);
  const int64_t inner = std::max<int64_t>(1, whole - 2 * margin);
  const int64_t count = ceil_div(inner, std::max(most - 2 * margin, 2 * margin));
  const int64_t stride = round_up(ceil_div(inner, count), locality.grid);
  const int64_t length = std::min(whole, stride + 2 * margin);
  return covering(whole, length, stride, [&](int64_t start, int64_t place) {
    const bool sees_before = start == 0 || place >= margin;
    const bool sees_after = start + length == whole || place < length - margin;
    return sees_before && sees_after ? 1.0F : 0.0F;
  });
}

Cuts Cuts::samples(int64_t side, int64_t length, int64_t most_pieces) {
  Cuts cuts{std::min(side, length), {}};
  const int64_t count = std::min(side / cuts.length, most_pieces);
  for (int64_t piece = 0; piece < count; ++piece)
    cuts.starts.push_back(((2 * piece + 1) * side / count - cuts.length) / 2);
  return cuts;
}

}  // namespace lehr
