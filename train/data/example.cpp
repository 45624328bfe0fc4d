#include <lehr/train/data/example.h>

#include <cmath>

namespace lehr {
namespace {

bool has_alpha(int64_t channels) { return channels == 2 || channels == 4; }

// Resizes the middle axis of values laid out as [outer, from, inner].
std::vector<float> resize_axis(const std::vector<float>& values, int64_t from, int64_t to, int64_t inner) {
  const int64_t outer = std::ssize(values) / (from * inner);
  const double ratio = static_cast<double>(from) / static_cast<double>(to);
  const double reach = std::max(ratio, 1.0);
  std::vector<float> result(outer * to * inner);
  for (int64_t target = 0; target < to; ++target) {
    const double centre = (static_cast<double>(target) + 0.5) * ratio - 0.5;
    const int64_t first = std::max<int64_t>(0, std::llround(std::ceil(centre - reach)));
    const int64_t last = std::min<int64_t>(from - 1, std::llround(std::floor(centre + reach)));
    const auto weight = [&](int64_t source) {
      return reach - std::abs(static_cast<double>(source) - centre);
    };
    double total = 0;
    for (int64_t source = first; source <= last; ++source) total += weight(source);
    for (int64_t source = first; source <= last; ++source) {
      const auto share = static_cast<float>(weight(source) / total);
      for (int64_t line = 0; line < outer; ++line) {
        const float* in = &values[(line * from + source) * inner];
        float* out = &result[(line * to + target) * inner];
        for (int64_t i = 0; i < inner; ++i) out[i] += share * in[i];
      }
    }
  }
  return result;
}

}  // namespace

float full_scale(NumberType type) {
  if (type.kind == 'f' || type.kind == 'b') return 1;
  return type.kind == 'u' && type.bytes == 2 ? 65535 : 255;
}

void read_pixels(const RawArray& pixels, std::span<float> values) {
  pixels.read(values);
  if (const float white = full_scale(pixels.type()); white != 1) {
    for (float& value : values) value /= white;
  }
}

Example read_pixels(const RawArray& pixels) {
  Example image{pixels.shape()};
  read_pixels(pixels, image.values);
  return image;
}

RawArray store_pixels(const Example& image, NumberType type) {
  if (type.kind == 'f') return RawArray::of(image.values, image.shape);
  std::string bytes;
  for (const float value : image.values) {
    const auto level = std::lround(std::clamp(value, 0.0F, 1.0F) * full_scale(type));
    for (int byte = 0; byte < type.bytes; ++byte)
      bytes += static_cast<char>(level >> 8 * (type.big_endian ? type.bytes - 1 - byte : byte));
  }
  return {image.shape, type, Bytes(std::move(bytes))};
}

bool can_convert_channels(int64_t from, int64_t to) {
  return from == to || (from <= 4 && (to == 1 || to == 3));
}

Example with_channels(Example image, int64_t channels) {
  const int64_t from = image.shape[2];
  if (from == channels) return image;
  Example result{image.shape.with(2, channels)};
  for (int64_t pixel = 0; pixel < image.shape[0] * image.shape[1]; ++pixel) {
    const float* in = &image.values[pixel * from];
    const float alpha = has_alpha(from) ? in[from - 1] : 1;
    for (int64_t channel = 0; channel < channels; ++channel) {
      // Rec. 601 luma, in a form that leaves a grey pixel exactly as it is.
      const float colour = from < 3        ? in[0]
                           : channels == 3 ? in[channel]
                                           : in[1] + 0.299F * (in[0] - in[1]) + 0.114F * (in[2] - in[1]);
      result.values[pixel * channels + channel] = alpha * colour + (1 - alpha);
    }
  }
  return result;
}

Example with_channels_of(const Example& original, Example result) {
  const int64_t channels = original.shape[2];
  if (result.shape[2] == channels) return result;
  if (!has_alpha(channels)) return with_channels(std::move(result), channels);
  const int64_t colours = channels - 1;
  const Example on_white = with_channels(std::move(result), colours);
  Example restored = original;
  for (int64_t pixel = 0; pixel < original.shape[0] * original.shape[1]; ++pixel) {
    float* out = &restored.values[pixel * channels];
    const float alpha = out[colours];
    for (int64_t channel = 0; channel < colours && alpha > 0; ++channel)
      out[channel] =
          std::clamp((on_white.values[pixel * colours + channel] - (1 - alpha)) / alpha, 0.0F, 1.0F);
  }
  return restored;
}

Example resized(Example image, int64_t height, int64_t width) {
  const Shape& from = image.shape;
  if (from[0] != height) image.values = resize_axis(image.values, from[0], height, from[1] * from[2]);
  if (from[1] != width) image.values = resize_axis(image.values, from[1], width, from[2]);
  return {{height, width, from[2]}, std::move(image.values)};
}

}  // namespace lehr
