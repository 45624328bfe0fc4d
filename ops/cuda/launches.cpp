#include <lehr/ops/cuda/launches.h>

#include <lehr/ops/error.h>
#include <lehr/ops/profile.h>

namespace lehr::cuda {
namespace {

constexpr size_t kMostWords = 4096 / sizeof(std::uint64_t);  // what a kernel's parameters may take

std::byte* resolve(Address address, const Operands& operands) {
  const bool in_workspace = address.operand == Address::kWorkspace;
  return (in_workspace ? operands.workspace : operands.at<std::byte>(address.operand)) + address.offset;
}

}  // namespace

Address Launches::reserve(size_t bytes) {
  const Address address{.offset = workspace_bytes_};
  workspace_bytes_ += round_up(static_cast<int64_t>(bytes), 256);
  return address;
}

void Launches::add(const Source& source, Grid grid) {
  if (grid.x == 0) return;
  require(source.words().size() <= kMostWords && grid.x <= INT32_MAX, "CUDA: the kernel {} is too large",
          source.name());
  actions_.emplace_back(
      [this, grid, words = source.words(), addresses = source.addresses(),
       function = gpu_.kernels.find(source.name(), source.definition())](const Operands& operands) {
        std::array<std::uint64_t, kMostWords> arguments;
        std::ranges::copy(words, arguments.begin());
        for (const auto& [word, address] : addresses) {
          arguments[word] = reinterpret_cast<std::uintptr_t>(resolve(address, operands));
        }
        gpu_.runtime->launch(function, grid, arguments.data());
      });
}

void Launches::add(KernelPtr library_call, const std::array<Address, 3>& addresses) {
  const Address workspace = reserve(library_call->workspace_bytes());
  actions_.emplace_back(
      [call = std::shared_ptr(std::move(library_call)), addresses, workspace](const Operands& operands) {
        std::array<void*, 3> pointers{};
        for (size_t i = 0; i < pointers.size(); ++i) pointers[i] = resolve(addresses[i], operands);
        call->run({pointers.data(), resolve(workspace, operands)});
      });
}

void Launches::add_zeroing(Address address, size_t bytes) {
  actions_.emplace_back([this, address, bytes](const Operands& operands) {
    gpu_.runtime->zero(resolve(address, operands), bytes);
  });
}

void Launches::run(const Operands& operands) const {
  for (const auto& action : actions_) action(operands);
  // A profile reads the host's clock.
  if (Profile::current() != nullptr) gpu_.runtime->wait();
}

}  // namespace lehr::cuda
