#pragma once

#include <lehr/autodiff/random.h>
#include <lehr/models/energy.h>
#include <lehr/models/samplers/chains.h>

namespace lehr {

struct LogZEstimate {
  double value = 0;
  double error = 0;   // its standard error, which can be trusted only while the next is small
  double spread = 0;  // the standard deviation of the single chains' estimates
};

// The forward estimate tends to be too low and the reverse one too high, so their gap shows the bias.
struct LogZ {
  LogZEstimate forward;
  LogZEstimate reverse;
};

struct ImportanceSampling {
  int64_t chains = 256;
  int64_t steps = 1000;
  int leapfrogs = 5;
  OnProgress on_progress;  // counts to total_steps()

  int64_t settling_steps() const { return steps / 10; }
  int64_t total_steps() const { return 3 * steps + settling_steps(); }
};

// Annealed importance sampling (Neal) from a Gaussian with the moments of `data`, and its reverse, with HMC
// moves. The reverse needs samples of the energy: it starts from `data`, after letting that settle.
LogZ estimate_log_z(const Energy& energy, const Tensor& data, const Key& key,
                    const ImportanceSampling& options = {});

}  // namespace lehr
