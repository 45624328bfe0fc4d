#include <lehr/train/data/idx.h>

#include <map>

namespace lehr {

RawArray read_idx(FileReader& reader, unsigned char type_code, unsigned char rank) {
  static const std::map<int, NumberType> kTypes = {{0x08, {'u', 1, true}}, {0x09, {'i', 1, true}},
                                                   {0x0B, {'i', 2, true}}, {0x0C, {'i', 4, true}},
                                                   {0x0D, {'f', 4, true}}, {0x0E, {'f', 8, true}}};
  require(kTypes.contains(type_code) && rank <= kMaxRank, "this is neither an npy nor an IDX file");
  const RawArray header{{rank}, {'u', 4, true}, reader.read(size_t{4} * rank, "header")};
  std::vector<double> sizes(rank);
  header.read(0, sizes);
  Shape shape;
  for (const double size : sizes) shape.push_back(static_cast<int64_t>(size));
  return read_elements(reader, shape, kTypes.at(type_code));
}

}  // namespace lehr
