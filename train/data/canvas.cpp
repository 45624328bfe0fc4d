#include <lehr/train/data/canvas.h>

#include <ft2build.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <filesystem>

// The font is compiled in, so that a program draws wherever it is copied to.
asm(".pushsection .rodata\n"
    "lehr_font: .incbin \"" LEHR_FONT
    "\"\n"
    "lehr_font_end:\n"
    ".popsection");
extern const FT_Byte kFont[] asm("lehr_font") __attribute__((visibility("hidden")));
extern const FT_Byte kFontEnd[] asm("lehr_font_end") __attribute__((visibility("hidden")));

namespace lehr {

class Canvas::Font {
 public:
  static constexpr int kSize = 13;

  Font() {
    FT_Library library = nullptr;
    require(FT_Init_FreeType(&library) == 0, "FreeType cannot start");
    library_.reset(library);
    require(FT_New_Memory_Face(library, kFont, kFontEnd - kFont, 0, &face_) == 0 &&
                FT_Set_Pixel_Sizes(face_, 0, kSize) == 0,
            "the font {} that lehr was built with is damaged", LEHR_FONT);
  }

  // Calls `visit(glyph, its distance from the start)`, and returns the whole width.
  int lay_out(std::string_view text, const auto& visit) {
    int x = 0;
    for (const char32_t letter : std::filesystem::path(text).u32string()) {
      if (FT_Load_Char(face_, std::max(letter, U' '), FT_LOAD_RENDER) != 0) continue;
      visit(*face_->glyph, x);
      x += static_cast<int>(face_->glyph->advance.x / 64);
    }
    return x;
  }

 private:
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library_{nullptr, FT_Done_FreeType};
  FT_Face face_ = nullptr;  // the library's to free
};

Canvas::Canvas(int width, int height)
    : width_(width),
      height_(height),
      pixels_(size_t{3} * width * height, 1),
      font_(std::make_shared<Font>()) {}

void Canvas::fill(const Box& box, const Colour& colour, float opacity) {
  for (int64_t y = std::max(box.top, 0); y < std::min(box.bottom(), height_); ++y) {
    for (int64_t x = std::max(box.left, 0); x < std::min(box.right(), width_); ++x) {
      float* pixel = &pixels_[(y * width_ + x) * 3];
      for (size_t i = 0; i < colour.size(); ++i) pixel[i] += opacity * (colour[i] - pixel[i]);
    }
  }
}

void Canvas::write(std::string_view text, int x, int y, double anchor) {
  constexpr Colour kInk = {0.1F, 0.1F, 0.1F};
  const int start = x - static_cast<int>(anchor * width_of(text));
  const int baseline = y + Font::kSize * 2 / 5;
  font_->lay_out(text, [&](const FT_GlyphSlotRec& glyph, int along) {
    const FT_Bitmap& bitmap = glyph.bitmap;
    for (int row = 0; row < static_cast<int>(bitmap.rows); ++row) {
      for (int column = 0; column < static_cast<int>(bitmap.width); ++column) {
        fill({start + along + glyph.bitmap_left + column, baseline - glyph.bitmap_top + row, 1, 1}, kInk,
             static_cast<float>(bitmap.buffer[row * bitmap.pitch + column]) / 255);
      }
    }
  });
}

int Canvas::width_of(std::string_view text) const {
  return font_->lay_out(text, [](const auto&...) {});
}

std::string Canvas::shortened(std::string text, int width) const {
  if (width_of(text) <= width) return text;
  // fmt cuts between characters.
  for (int kept = width / 3; kept > 0; --kept) {
    std::string cut = fmt::format("{:.{}}…", text, kept);
    if (width_of(cut) <= width) return cut;
  }
  return "";
}

}  // namespace lehr
