#pragma once

#include <lehr/train/data/array.h>

namespace lehr {

inline constexpr std::array<std::string_view, 10> kCifarClasses = {
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"};

struct CifarBatch {
  RawArray images;  // N,32,32,3
  RawArray labels;
};

// One file of CIFAR-10's binary version.
CifarBatch read_cifar(FileReader& reader);

}  // namespace lehr
