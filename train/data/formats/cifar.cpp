#include <lehr/train/data/formats/cifar.h>

namespace lehr {

CifarBatch read_cifar(FileReader& reader) {
  constexpr int64_t kSide = 32;
  constexpr int64_t kRecordBytes = 1 + 3 * kSide * kSide;  // a label, then planes of red, green and blue
  const Bytes bytes(reader.read_rest("data"));
  const int64_t size = std::ssize(bytes.view());
  require(size > 0 && size % kRecordBytes == 0,
          "a .bin file is read as CIFAR-10, in records of {} bytes, but this one has {} bytes", kRecordBytes,
          size);
  const RawArray records({size / kRecordBytes, kRecordBytes}, {}, bytes);
  const RawArray labels = records.transposed({1, 0})[0];
  const double highest = std::ranges::max(labels.values());
  require(highest < kCifarClasses.size(), "this is not CIFAR-10: it has the label {}", highest);
  return {records.sliced(1, 1, kRecordBytes - 1).split(1, 3).split(2, kSide).transposed({0, 2, 3, 1}),
          labels};
}

}  // namespace lehr
