#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace lehr {

enum class ColumnKind : std::uint8_t { real, positive, bounded, whole, flag, category, date, constant };

inline constexpr std::array<std::string_view, 8> kColumnKindNames = {
    "real", "positive", "bounded", "whole", "flag", "category", "date", "constant"};

inline std::string_view format_as(ColumnKind kind) { return kColumnKindNames[static_cast<int>(kind)]; }

// The code of a word that a model has not seen.
inline constexpr double kUnseen = -0x1p100;

// The standard deviation of the noise that dequantises a flag, a category or an atom, as a share of the
// distance between neighbouring values.
inline constexpr double kBlur = 0.125;

struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool contains(double x) const { return x >= low && x <= high; }
  bool operator==(const Interval&) const = default;
};

// asinh((x − centre) / width): linear near the centre, and logarithmic far from it on either side. With a
// width of 0 it is the identity.
struct Warp {
  double centre = 0;
  double width = 0;

  double operator()(double x) const;
  double inverse(double warped) const;
  double derivative(double x) const;
  bool operator==(const Warp&) const = default;
};

// A modelled column of a table. A date is its days since 1970, and a flag or a category is one of `codes`.
// It is encoded as (warp(x) − shift) / scale, once its atoms have been moved apart from the other values.
struct Feature {
  std::string name;  // empty if the table had no header
  double shift = 0;
  double scale = 1;
  ColumnKind kind = ColumnKind::real;
  Warp warp;
  Interval bounds;  // of the valid values
  Interval tame;    // training winsorises to this
  double step = 0;  // between neighbouring values, or 0 if there is no such grid
  // The room beyond a bound, in warped units, for the rows that lie exactly on it. 0 if it is no atom.
  double low_atom = 0;
  double high_atom = 0;

  std::vector<double> codes;
  std::vector<double> shares;      // of each of a category's codes in training
  std::vector<std::string> words;  // how a text file spells each code
  int decimals = -1;               // how it spells a number, or −1 for as many as f32 needs

  int64_t slots() const { return kind == ColumnKind::category ? std::ssize(codes) : 1; }
  double shift_of(int64_t slot) const;
  double scale_of(int64_t slot) const;
  // The standard deviation of the Gaussian that dequantises every value, in warped units, or 0.
  double blur() const;
};

// Mean and standard deviation alone. With a standard deviation of 0 it always decodes to the mean.
Feature standardised_feature(std::string name, double mean, double standard_deviation);

// For messages: its name in quotes, or its place counted from 1.
std::string label_of(const std::vector<Feature>& features, size_t index);

}  // namespace lehr
