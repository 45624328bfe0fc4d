#pragma once

#include <lehr/ops/tensor.h>

#include <functional>

namespace lehr {

struct Measurement {
  std::string name;  // a step's case, or an op with its size
  std::string work;  // "train" or "langevin"; "value", "gradient" or "second gradient"
  double seconds = 0;
  double flops = 0;  // if done the plain way
  double bytes = 0;  // that must be read or written
  Tensor result;     // a few of its values, on the CPU, to compare devices by
};

// Evenly spaced values, on the CPU.
Tensor excerpt_of(const Tensor& result);

// The median time of one call, after warming up. It runs for about `budget` seconds, and at least three
// times.
double time_call(const std::function<void()>& call, double budget);

// A training step and a Langevin step, for a case such as resnet12:16:32x32x1:128.
std::vector<Measurement> measure_steps(const std::string& name, double budget);

// Eager ops from 16 to 16 million elements, and a fused chain.
std::vector<Measurement> measure_ops(double budget);

struct MachineLimits {
  double flops = 0;
  double copy_bytes = 0;  // read plus written, per second
};

MachineLimits measure_machine();

}  // namespace lehr
