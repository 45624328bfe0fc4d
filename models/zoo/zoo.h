#pragma once

#include <lehr/models/registry.h>

namespace lehr {

EnergyKind mlp();
EnergyKind unet();
EnergyKind convnet();

// These have an exact log Z.
EnergyKind gaussian();
EnergyKind mixture();
EnergyKind rbm();
EnergyKind kde();

// The blocks at full size, and then in each of three stages that begin by halving the sides.
EnergyKind resnet(const std::string& name, const std::array<int, 4>& blocks);

}  // namespace lehr
