#include <lehr/ops/cpu/peak.h>

#include <lehr/ops/cpu/isa.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/stopwatch.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/nanobenchmark.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double time_multiply_adds() {
  constexpr int kChains = 12;
  constexpr int kRounds = 4'000'000;
  const hn::ScalableTag<float> tag;
  const auto factor = hn::Set(tag, 0.5F * static_cast<float>(hwy::Unpredictable1()));
  hn::Vec<decltype(tag)> chains[kChains];
  for (int chain = 0; chain < kChains; ++chain) chains[chain] = hn::Iota(tag, chain);
  const Stopwatch watch;
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  auto total = hn::Zero(tag);
#pragma GCC unroll 12
  for (const auto& chain : chains) total = hn::Add(total, chain);
  hwy::PreventElision(hn::ReduceSum(tag, total));
  return 2.0 * kChains * kRounds * static_cast<double>(hn::Lanes(tag)) / watch.seconds();
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(time_multiply_adds);

double measure_peak_flops() {
  limit_instruction_set();
  return HWY_DYNAMIC_DISPATCH(time_multiply_adds)();
}

}  // namespace lehr::cpu
#endif
