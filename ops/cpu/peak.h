#pragma once

namespace lehr::cpu {

// What one thread's multiply-add units can do, measured for a moment.
double measure_peak_flops();

}  // namespace lehr::cpu
