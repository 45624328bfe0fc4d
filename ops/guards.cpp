#include <lehr/ops/guards.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes)
#endif

namespace lehr {
namespace {

constexpr size_t kGuardBytes = 256;

// Signalling NaNs of f32. Reading one spoils a result, and adding to one changes its bits.
constexpr auto kPattern = [] {
  std::array<std::uint32_t, kGuardBytes / 4> words{};
  words.fill(0x7FA5A5A5);
  return words;
}();

}  // namespace

size_t guard_bytes(Device device) {
  static const bool kAreOn = [] {
    const char* setting = std::getenv("LEHR_GUARDS");
    return setting != nullptr && std::string_view(setting) == "1";
  }();
  return kAreOn && device != Device::cuda ? kGuardBytes : 0;
}

void poison(void* memory, size_t bytes) { std::memset(memory, 0xFF, bytes); }

Guard::Guard(void* block, size_t bytes, std::string_view name)
    : block_(static_cast<std::byte*>(block)), bytes_(bytes), name_(name) {
  for (std::byte* side : {block_ - kGuardBytes, block_ + bytes_}) {
    ASAN_UNPOISON_MEMORY_REGION(side, kGuardBytes);
    std::memcpy(side, kPattern.data(), kGuardBytes);
    ASAN_POISON_MEMORY_REGION(side, kGuardBytes);
  }
}

// Whatever lies past the guard may be damaged too, so it is not safe to throw and go on.
Guard::~Guard() {
  for (std::byte* side : {block_ - kGuardBytes, block_ + bytes_}) {
    ASAN_UNPOISON_MEMORY_REGION(side, kGuardBytes);
    if (std::memcmp(side, kPattern.data(), kGuardBytes) == 0) continue;
    std::fprintf(stderr, "lehr: internal error: memory %s a block of %zu bytes was overwritten (%.*s)\n",
                 side < block_ ? "before" : "after", bytes_, static_cast<int>(name_.size()), name_.data());
    std::abort();
  }
}

}  // namespace lehr
