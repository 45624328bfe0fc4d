#pragma once

#include <lehr/ops/device.h>

#include <cstddef>
#include <string_view>

// Guard bytes catch a kernel that writes outside its memory, even in code that oneDNN generates and no
// sanitizer sees. LEHR_GUARDS=1 turns them on for a whole process.
namespace lehr {

// The bytes to leave free on each side of a block: whole cache lines, or 0 when guards are off.
size_t guard_bytes(Device device = Device::cpu);

// Makes a read of what was never written show as NaN.
void poison(void* memory, size_t bytes);

// Fills the guard bytes round a block. If they have changed when it is destroyed, it ends the process.
class Guard {
 public:
  Guard(void* block, size_t bytes, std::string_view name);
  ~Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  std::byte* block_;
  size_t bytes_;
  std::string_view name_;
};

}  // namespace lehr
