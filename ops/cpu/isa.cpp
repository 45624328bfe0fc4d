#include <lehr/ops/cpu/isa.h>

#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/error.h>
#include <oneapi/dnnl/dnnl.h>

#include <cstdlib>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/isa.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(target_name);

void limit_instruction_set() {
  static const bool kApplied = [] {
    const char* setting = std::getenv("LEHR_CPU_ISA");
    const std::string_view limit = setting != nullptr ? setting : "";
    if (limit.empty()) return false;
    require(limit == "avx2" || limit == "baseline", "LEHR_CPU_ISA must be avx2 or baseline, not '{}'", limit);
    hwy::DisableTargets(limit == "avx2" ? HWY_AVX3 : HWY_AVX3 | HWY_AVX2);
    dnnl_set_max_cpu_isa(limit == "avx2" ? dnnl_cpu_isa_avx2 : dnnl_cpu_isa_sse41);
    return true;
  }();
  static_cast<void>(kApplied);
}

std::string instruction_set() {
  limit_instruction_set();
  const std::string name = HWY_DYNAMIC_DISPATCH(target_name)();
  return name == "AVX3" ? "AVX-512" : name;
}

}  // namespace lehr::cpu
#endif
