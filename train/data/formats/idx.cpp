#include <lehr/train/data/formats/idx.h>

#include <map>

namespace lehr {
namespace {

const std::map<char, NumberType> kTypes = {{0x08, {'u', 1, true}}, {0x09, {'i', 1, true}},
                                           {0x0B, {'i', 2, true}}, {0x0C, {'i', 4, true}},
                                           {0x0D, {'f', 4, true}}, {0x0E, {'f', 8, true}}};

}  // namespace

bool is_idx(std::string_view start) {
  return start.size() >= 4 && start[0] == 0 && start[1] == 0 && kTypes.contains(start[2]);
}

RawArray read_idx(FileReader& reader) {
  const std::string start = reader.read(4, "header");
  require(is_idx(start), "this is not an IDX file");
  const int rank = static_cast<unsigned char>(start[3]);
  require(rank <= kMaxRank, "its {} axes are past the limit of {}", rank, kMaxRank);
  const RawArray sizes({rank}, {'u', 4, true}, Bytes(reader.read(size_t{4} * rank, "header")));
  Shape shape;
  for (const double size : sizes.values()) shape.push_back(static_cast<int64_t>(size));
  return read_elements(reader, shape, kTypes.at(start[2]));
}

}  // namespace lehr
