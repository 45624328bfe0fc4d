#pragma once

#include <array>

namespace lehr::cpu {

// A linear map from `kSize` values to their values at `kPoints` interpolation points.
template <int kPointCount, int kValueCount>
struct Evaluation {
  static constexpr int kPoints = kPointCount;
  static constexpr int kSize = kValueCount;

  // Whether rows `point` and `point + 1` differ only in the signs of their odd columns, as for points ±p.
  constexpr bool is_mirrored(int point) const {
    if (point < 0 || point + 1 >= kPoints) return false;
    for (int j = 0; j < kSize; ++j) {
      if (rows[point + 1][j] != (j % 2 == 0 ? rows[point][j] : -rows[point][j])) return false;
    }
    return true;
  }

  float rows[kPoints][kSize]{};
};

inline constexpr int kTileSide = 4;

// Toom and Cook's construction of F(4, kTaps): outputs = Aᵀ[(G·taps) ⊙ (Bᵀ·inputs)].
template <int kTaps>
struct WinogradMatrices {
  static constexpr int kPoints = kTileSide + kTaps - 1;

  constexpr WinogradMatrices() {
    constexpr std::array<double, 5> kFinitePoints = {0, 1, -1, 2, -2};  // The last point is infinity.
    for (int i = 0; i < kPoints; ++i) {
      // The product of (x − p) over the other finite points, and its value at this one.
      std::array<double, kPoints> coefficients{1};
      double value = 1;
      for (int other = 0; other < kPoints - 1; ++other) {
        if (other == i) continue;
        for (int j = kPoints - 1; j >= 0; --j) {
          coefficients[j] = (j > 0 ? coefficients[j - 1] : 0) - kFinitePoints[other] * coefficients[j];
        }
        if (i < kPoints - 1) value *= kFinitePoints[i] - kFinitePoints[other];
      }
      for (int j = 0; j < kPoints; ++j) inputs.rows[i][j] = static_cast<float>(coefficients[j]);
      if (i == kPoints - 1) break;
      double power = 1;
      for (int j = 0; j < kTileSide; ++j, power *= kFinitePoints[i]) {
        outputs.rows[i][j] = static_cast<float>(power);
        if (j < kTaps) taps.rows[i][j] = static_cast<float>(power / value);
      }
    }
    outputs.rows[kPoints - 1][kTileSide - 1] = 1;
    taps.rows[kPoints - 1][kTaps - 1] = 1;
  }

  Evaluation<kPoints, kPoints> inputs;     // Bᵀ
  Evaluation<kPoints, kTaps> taps;         // G
  Evaluation<kPoints, kTileSide> outputs;  // A
};

template <int kSize>
inline constexpr auto kIdentity = [] {
  Evaluation<kSize, kSize> matrix;
  for (int i = 0; i < kSize; ++i) matrix.rows[i][i] = 1;
  return matrix;
}();

template <int kTaps>
inline constexpr auto kInputMatrix = WinogradMatrices<kTaps>().inputs;
template <int kTaps>
inline constexpr auto kTapMatrix = WinogradMatrices<kTaps>().taps;
template <int kTaps>
inline constexpr auto kOutputMatrix = WinogradMatrices<kTaps>().outputs;

}  // namespace lehr::cpu
