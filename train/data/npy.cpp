#include <lehr/train/data/npy.h>

#include <charconv>

namespace lehr {
namespace {

constexpr size_t kMostHeaderBytes = 1 << 20;

// What follows `key` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find_first_not_of(' ', colon + 1);
  require(colon != std::string_view::npos && start != std::string_view::npos, "its npy header has no '{}'",
          key);
  return header.substr(start);
}

NumberType parse_type(std::string_view text) {
  require(!text.starts_with('['), "it is a structured array: save the plain numbers instead");
  require(text.size() > 4, "its npy header is damaged");
  require(text[2] != 'O',
          "it holds pickled Python objects, which lehr does not load: save a numeric array instead");
  NumberType type{text[2], 0, text[1] == '>'};
  std::from_chars(text.data() + 3, text.data() + text.size(), type.bytes);
  return type;
}

Shape parse_shape(std::string_view text) {
  require(text.starts_with('(') && text.find(')') != std::string_view::npos, "its npy header is damaged");
  Shape shape;
  // Python 2 wrote an L after long integers.
  constexpr std::string_view kBetweenSizes = " ,L";
  for (size_t at = text.find_first_not_of(kBetweenSizes, 1); text[at] != ')';) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), size);
    require(error == std::errc(), "its npy header is damaged");
    require(shape.rank() < kMaxRank, "its axes are past the limit of {}", kMaxRank);
    shape.push_back(size);
    at = text.find_first_not_of(kBetweenSizes, end - text.data());
  }
  return shape;
}

std::string read_header(FileReader& reader) {
  const std::string preamble = reader.read(kNpyMagic.size() + 2, "header");
  const int version = static_cast<unsigned char>(preamble[kNpyMagic.size()]);
  require(preamble.starts_with(kNpyMagic) && version >= 1 && version <= 3,
          "this is not an npy file of version 1 to 3");
  const int length_bytes = version == 1 ? 2 : 4;
  const auto length = static_cast<size_t>(
      RawArray({}, {'u', length_bytes}, Bytes(reader.read(length_bytes, "header"))).values()[0]);
  require(length <= kMostHeaderBytes, "its npy header of {} bytes is past the limit of {}", length,
          kMostHeaderBytes);
  return reader.read(length, "header");
}

}  // namespace

RawArray read_npy(FileReader& reader) {
  const std::string header = read_header(reader);
  const NumberType type = parse_type(value_of(header, "descr"));
  const Shape shape = parse_shape(value_of(header, "shape"));
  if (!value_of(header, "fortran_order").starts_with("True")) return read_elements(reader, shape, type);
  Shape reversed;
  Axes order;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    reversed.push_back(shape[axis]);
    order.push_back(axis);
  }
  return read_elements(reader, reversed, type).transposed(order);
}

std::string npy_header(const Shape& shape, NumberType type) {
  const char order = type.bytes == 1 ? '|' : type.big_endian ? '>' : '<';
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': (", order, type.kind, type.bytes);
  for (const int64_t size : shape) text += fmt::format("{}, ", size);
  text += "), }";
  const int64_t preamble = std::ssize(kNpyMagic) + 4;
  text.resize(round_up(preamble + std::ssize(text) + 1, 64) - preamble, ' ');
  text.back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() % 256),
                                          static_cast<char>(text.size() / 256)};
  return std::string(kNpyMagic) + version_and_length + text;
}

NumberType number_type_of(DType dtype) {
  return {is_float(dtype) ? 'f' : dtype == DType::boolean ? 'b' : 'i', static_cast<int>(size_of(dtype))};
}

void write_npy(const Path& path, const Tensor& tensor) {
  FileWriter writer(path);
  writer.write(npy_header(tensor.shape(), number_type_of(tensor.dtype())));
  writer.write(tensor.bytes());
  writer.commit();
}

}  // namespace lehr
