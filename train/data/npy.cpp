#include <lehr/train/data/npy.h>

#include <charconv>

namespace lehr {
namespace {

constexpr size_t kMostHeaderBytes = 1 << 20;

// What follows `key` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of(' ', header.find(':', header.find(key)) + 1);
  require(header.find(key) != std::string_view::npos && start != std::string_view::npos,
          "its npy header has no '{}'", key);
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
  for (size_t at = 1; text[at = text.find_first_not_of(" ,L", at)] != ')';) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), size);
    require(error == std::errc(), "its npy header is damaged");
    shape.push_back(size);
    at = end - text.data();
  }
  return shape;
}

}  // namespace

RawArray read_npy(FileReader& reader) {
  const std::string preamble = reader.read(4, "header");
  const int version = static_cast<unsigned char>(preamble[2]);
  require(preamble.starts_with("PY") && version >= 1 && version <= 3,
          "this is not an npy file of version 1 to 3");
  const int length_bytes = version == 1 ? 2 : 4;
  double length = 0;
  RawArray{{}, {'u', length_bytes}, reader.read(length_bytes, "header")}.read(0, std::span(&length, 1));
  require(length <= kMostHeaderBytes, "its npy header of {} bytes is past the limit of {}", length,
          kMostHeaderBytes);
  const std::string header = reader.read(static_cast<size_t>(length), "header");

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

void write_npy(const Path& path, const Tensor& tensor) {
  constexpr std::array kTypes = {"<f4", "<f8", "<i8", "|b1"};  // in DType's order
  constexpr std::string_view kMagic("\x93NUMPY\x01\x00", 8);
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': (",
                                   kTypes[static_cast<int>(tensor.dtype())]);
  for (const int64_t size : tensor.shape()) header += fmt::format("{}, ", size);
  header += "), }";
  const int64_t preamble = std::ssize(kMagic) + 2;
  header.resize(round_up(preamble + std::ssize(header) + 1, 64) - preamble, ' ');
  header.back() = '\n';

  FileWriter writer(path);
  writer.write(kMagic);
  writer.write(std::string{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  writer.write(header);
  writer.write(tensor.bytes());
  writer.commit();
}

}  // namespace lehr
