#include <lehr/train/data/array.h>

#include <lehr/train/data/idx.h>
#include <lehr/train/data/npy.h>

#include <bit>
#include <cstring>

namespace lehr {
namespace {

using Converter = void (*)(const char* from, bool swap, std::span<double> values);

template <class T>
void convert(const char* from, bool swap, std::span<double> values) {
  std::array<char, sizeof(T)> bytes{};
  for (double& value : values) {
    std::memcpy(bytes.data(), from, sizeof(T));
    if (swap) std::ranges::reverse(bytes);
    value = static_cast<double>(std::bit_cast<T>(bytes));
    from += sizeof(T);
  }
}

Converter converter_for(NumberType type) {
  const auto by_size = [&](Converter one, Converter two, Converter four, Converter eight) {
    return type.bytes == 1   ? one
           : type.bytes == 2 ? two
           : type.bytes == 4 ? four
           : type.bytes == 8 ? eight
                             : nullptr;
  };
  switch (type.kind) {
    case 'b':
    case 'u':
      return by_size(convert<std::uint8_t>, convert<std::uint16_t>, convert<std::uint32_t>,
                     convert<std::uint64_t>);
    case 'i':
      return by_size(convert<std::int8_t>, convert<std::int16_t>, convert<std::int32_t>,
                     convert<std::int64_t>);
    case 'f': return by_size(nullptr, convert<_Float16>, convert<float>, convert<double>);
    default: return nullptr;
  }
}

}  // namespace

void RawArray::read(int64_t first, std::span<double> values) const {
  converter_for(type)(bytes.data() + first * type.bytes,
                      type.big_endian != (std::endian::native == std::endian::big), values);
}

RawArray RawArray::transposed(const Axes& order) const {
  const Strides own = row_major_strides(shape);
  RawArray result{{}, type, std::string(bytes.size(), '\0')};
  Strides strides;
  for (const int64_t axis : order) {
    result.shape.push_back(shape[axis]);
    strides.push_back(own[axis]);
  }
  const int64_t elements = shape.product();
  for (int64_t i = 0; i < elements; ++i) {
    std::copy_n(&bytes[offset_of(i, result.shape, strides) * type.bytes], type.bytes,
                &result.bytes[i * type.bytes]);
  }
  return result;
}

RawArray read_elements(FileReader& reader, const Shape& shape, NumberType type) {
  require(converter_for(type) != nullptr,
          "it holds values of type '{}{}', but lehr reads only booleans, integers and reals", type.kind,
          type.bytes);
  check_shape("the header is damaged", shape);
  RawArray array{shape, type, reader.read(shape.product() * type.bytes, "data")};
  reader.expect_end();
  return array;
}

RawArray read_array(const Path& path) {
  FileReader reader(path);
  const std::string start = reader.read_up_to(4);
  require(!start.empty(), "the file is empty");
  if (start == "\x93NUM") return read_npy(reader);
  require(start.size() == 4 && start[0] == 0 && start[1] == 0, "this is neither an npy nor an IDX file");
  return read_idx(reader, start[2], start[3]);
}

}  // namespace lehr
