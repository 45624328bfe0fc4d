#pragma once

#include <lehr/ops/tensor.h>

#include <array>

namespace lehr {

using Colour = std::array<float, 3>;

// In pixels, from the top left.
struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  int right() const { return left + width; }
  int bottom() const { return top + height; }
};

// A white picture to draw on. What falls outside it is dropped.
class Canvas {
 public:
  Canvas(int width, int height);

  void fill(const Box& box, const Colour& colour, float opacity = 1);

  // UTF-8, centred on the height y. x is its left end, middle or right end for an anchor of 0, ½ or 1.
  void write(std::string_view text, int x, int y, double anchor = 0);
  int width_of(std::string_view text) const;
  // With an ellipsis for what does not fit.
  std::string shortened(std::string text, int width) const;

  // As H,W,3.
  Tensor image() const { return Tensor::from(pixels_, {height_, width_, 3}); }

 private:
  class Font;

  int width_;
  int height_;
  std::vector<float> pixels_;
  std::shared_ptr<Font> font_;
};

}  // namespace lehr
