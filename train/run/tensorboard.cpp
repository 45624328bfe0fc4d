// Events are protocol buffers, of which so little is needed that they are written by hand.

#include <lehr/train/run/tensorboard.h>

#include <crc32c/crc32c.h>
#include <lehr/train/data/pictures.h>

#include <bit>
#include <chrono>

namespace lehr {
namespace {

// Field numbers in TensorBoard's event.proto and summary.proto.
constexpr int kEventTime = 1, kEventStep = 2, kEventVersion = 3, kEventSummary = 5, kEventSessionLog = 7;
constexpr int kSummaryValue = 1;
constexpr int kValueTag = 1, kValueNumber = 2, kValueImage = 4;
constexpr int kImageHeight = 1, kImageWidth = 2, kImagePng = 4;
constexpr int kLogStatus = 1, kStatusStart = 1;

template <class T>
std::string little_endian(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string integer_field(int number, int64_t value) { return varint(number << 3) + varint(value); }
std::string double_field(int number, double value) { return varint(number << 3 | 1) + little_endian(value); }
std::string float_field(int number, float value) { return varint(number << 3 | 5) + little_endian(value); }
std::string bytes_field(int number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

std::string summary_value(const std::string& tag, const std::string& field) {
  return bytes_field(kSummaryValue, bytes_field(kValueTag, tag) + field);
}

std::string with_checksum(const std::string& bytes) {
  return bytes + little_endian<std::uint32_t>(std::rotr(crc32c::Crc32c(bytes), 15) + 0xa282ead8);
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

// TensorBoard reads a folder's files in the order of their names.
EventFile::EventFile(const Path& folder, int64_t first_step)
    : path_(folder / fmt::format("{}{:.6f}", kEventFilePrefix, seconds_since_1970())) {
  add_event(0, bytes_field(kEventVersion, "brain.Event:2"));
  add_event(first_step, bytes_field(kEventSessionLog, integer_field(kLogStatus, kStatusStart)));
}

void EventFile::add_event(int64_t step, const std::string& fields) const {
  const std::string event =
      double_field(kEventTime, seconds_since_1970()) + integer_field(kEventStep, step) + fields;
  append_to_file(path_, with_checksum(little_endian<std::uint64_t>(event.size())) + with_checksum(event));
}

void EventFile::add_scalars(int64_t step, const std::vector<std::pair<std::string, double>>& scalars) const {
  std::string summary;
  for (const auto& [tag, value] : scalars)
    summary += summary_value(tag, float_field(kValueNumber, static_cast<float>(value)));
  add_event(step, bytes_field(kEventSummary, summary));
}

void EventFile::add_image(int64_t step, const std::string& tag, const Tensor& image) const {
  const std::string fields = integer_field(kImageHeight, image.size(0)) +
                             integer_field(kImageWidth, image.size(1)) +
                             bytes_field(kImagePng, png_of(image));
  add_event(step, bytes_field(kEventSummary, summary_value(tag, bytes_field(kValueImage, fields))));
}

}  // namespace lehr
