// libpng and libjpeg must not be returned to after an error, so their error handlers throw.

#include <lehr/train/data/formats/image.h>

#include <jpeglib.h>
#include <libexif/exif-data.h>
#include <png.h>

// This one needs the settings in jpeglib.h.
#include <jerror.h>

namespace lehr {
namespace {

constexpr std::string_view kPngMagic = "\x89PNG";
constexpr std::string_view kJpegMagic = "\xFF\xD8\xFF";
constexpr std::string_view kExifMagic("Exif\0\0", 6);

template <class Cleanup>
class AtExit {
 public:
  explicit AtExit(Cleanup cleanup) : cleanup_(cleanup) {}
  ~AtExit() { cleanup_(); }
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;

 private:
  Cleanup cleanup_;
};

void check_pixel_count(int64_t height, int64_t width) {
  constexpr int64_t kMostPixels = int64_t{1} << 28;
  require(height * width <= kMostPixels, "its {}×{} pixels are past the limit of {}", height, width,
          kMostPixels);
}

// Untouched memory, so that a file that declares more than it holds costs nothing.
struct Canvas {
  Canvas(const Shape& shape, int sample_bytes)
      : row_bytes(shape[1] * shape[2] * sample_bytes), pixels({}, {}, {}) {
    const size_t size = shape[0] * row_bytes;
    check_fits_in_memory(size, "its pixels");
    memory = std::make_shared_for_overwrite<unsigned char[]>(size);
    pixels = {
        shape, {'u', sample_bytes, true}, {memory, {reinterpret_cast<const char*>(memory.get()), size}}};
  }
  unsigned char* row(size_t y) const { return memory.get() + y * row_bytes; }

  size_t row_bytes;
  std::shared_ptr<unsigned char[]> memory;
  RawArray pixels;
};

int orientation_of(std::string_view exif) {
  if (exif.empty()) return 1;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()), exif.size()),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

RawArray upright(RawArray pixels, std::string_view exif) {
  const int code = orientation_of(exif);
  if (code >= 5 && code <= 8) pixels = pixels.transposed({1, 0, 2});
  if (code == 2 || code == 3 || code == 6 || code == 7) pixels = pixels.reversed(1);
  if (code == 3 || code == 4 || code == 7 || code == 8) pixels = pixels.reversed(0);
  return pixels;
}

void on_png_error(png_structp, const char* message) { fail("this PNG is damaged: {}", message); }
void on_png_warning(png_structp, const char*) {}

RawArray decode_png(std::string_view bytes) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_png_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
  const AtExit cleanup([&] { png_destroy_read_struct(&png, &info, nullptr); });
  png_set_read_fn(png, &bytes, [](png_structp reader, png_bytep space, size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(reader));
    require(rest.size() >= count, "this PNG is cut short");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(space), count));
  });
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);
  const int64_t height = png_get_image_height(png, info);
  const int64_t width = png_get_image_width(png, info);
  check_pixel_count(height, width);
  png_set_expand(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const Canvas canvas({height, width, png_get_channels(png, info)}, png_get_bit_depth(png, info) / 8);
  for (int64_t row = 0; row < passes * height; ++row) png_read_row(png, canvas.row(row % height), nullptr);
  png_read_end(png, info);
  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &size, &exif) == 0) return canvas.pixels;
  return upright(canvas.pixels, std::string(kExifMagic).append(exif, exif + size));
}

void on_jpeg_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  fail("this JPEG is damaged or unsupported: {}", message.data());
}

// libjpeg only warns when it has had to make pixels up.
void on_jpeg_message(j_common_ptr jpeg, int level) {
  constexpr std::array kHarmless = {JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL,
                                    JWRN_ADOBE_XFORM};
  if (level < 0 && std::ranges::count(kHarmless, jpeg->err->msg_code) == 0) on_jpeg_error(jpeg);
}

// JPEG stores inks inverted, so each times black is the light that is left.
void inks_to_light(std::span<unsigned char> inks) {
  for (size_t i = 0; i < inks.size(); i += 4) {
    for (size_t ink = i; ink < i + 3; ++ink) inks[ink] = (inks[ink] * inks[i + 3] + 127) / 255;
  }
}

RawArray decode_jpeg(std::string_view bytes) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors)};
  errors.error_exit = on_jpeg_error;
  errors.emit_message = on_jpeg_message;
  jpeg_create_decompress(&jpeg);
  const AtExit cleanup([&] { jpeg_destroy_decompress(&jpeg); });
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  check_pixel_count(jpeg.image_height, jpeg.image_width);
  jpeg_start_decompress(&jpeg);

  const Canvas canvas({jpeg.output_height, jpeg.output_width, jpeg.output_components}, 1);
  const bool inks = jpeg.out_color_space == JCS_CMYK;
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = canvas.row(jpeg.output_scanline);
    jpeg_read_scanlines(&jpeg, &row, 1);
    if (inks) inks_to_light({row, canvas.row_bytes});
  }
  RawArray pixels = inks ? canvas.pixels.sliced(2, 0, 3) : canvas.pixels;
  for (auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifMagic)) return upright(pixels, data);
  }
  return pixels;
}

}  // namespace

bool is_image(std::string_view start) {
  return start.starts_with(kPngMagic) || start.starts_with(kJpegMagic);
}

RawArray decode_image(std::string_view bytes) {
  require(!bytes.empty(), "the file is empty");
  require(is_image(bytes), "this is neither a PNG nor a JPEG");
  return bytes.starts_with(kPngMagic) ? decode_png(bytes) : decode_jpeg(bytes);
}

std::string encode_png(const RawArray& pixels) {
  constexpr std::array kColourTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGBA};
  const auto on_error = [](png_structp, const char* message) { fail("cannot make a PNG: {}", message); };
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
  const AtExit cleanup([&] { png_destroy_write_struct(&png, &info); });
  std::string encoded;
  const auto append = [](png_structp writer, png_bytep bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<const char*>(bytes), count);
  };
  png_set_write_fn(png, &encoded, append, [](png_structp) {});
  const Shape& shape = pixels.shape();
  png_set_IHDR(png, info, shape[1], shape[0], 8 * pixels.type().bytes, kColourTypes.at(shape[2] - 1),
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  for (int64_t y = 0; y < shape[0]; ++y) {
    std::string row;
    pixels[y].append_bytes_to(row);
    png_write_row(png, reinterpret_cast<png_const_bytep>(row.data()));
  }
  png_write_end(png, info);
  return encoded;
}

}  // namespace lehr
