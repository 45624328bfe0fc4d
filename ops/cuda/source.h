#pragma once

#include <lehr/ops/compile/layout.h>
#include <lehr/ops/spec.h>

#include <string>
#include <vector>

namespace lehr::cuda {

// Memory that is known only at launch: one of a step's operands, or a place in its workspace.
struct Address {
  static constexpr int kWorkspace = -1;
  int operand = kWorkspace;
  size_t offset = 0;
};

std::string_view stored_type(DType dtype);
std::string_view arithmetic_type(DType dtype);

// A kernel being written, with its arguments. Sizes and numbers are arguments rather than text, so that one
// compiled kernel serves many shapes.
//
// The code can use the prelude, kBlock, the unsigned type Index, and `thread`, its position along the grid.
class Source {
 public:
  // Index is 64 bits wide only if `most_elements` calls for it.
  Source(std::string_view title, int64_t most_elements);

  // Each declares `name` for the code.
  Source& pointer(std::string_view name, std::string_view element, Address address);
  Source& pointer(std::string_view name, std::string_view element, const void* fixed);
  Source& size(std::string_view name, int64_t value);
  Source& number(std::string_view name, DType dtype, double value);
  Source& constant(std::string_view name, int64_t value);  // compiled in
  Source& type(std::string_view name, std::string_view meaning);

  Source& code(std::string_view text);
  template <class... Args>
  Source& line(fmt::format_string<Args...> format, Args&&... arguments) {
    return code(fmt::format(format, std::forward<Args>(arguments)...));
  }

  // Expressions for each array's offset at the row-major position `index` of the layout.
  std::vector<std::string> offsets(const std::string& index, const Layout& layout);

  std::string name() const;
  std::string definition() const;

  // Every argument takes one word. Those with addresses are filled in at launch.
  const std::vector<std::uint64_t>& words() const { return words_; }
  const std::vector<std::pair<size_t, Address>>& addresses() const { return addresses_; }

 private:
  Source& argument(std::string_view name, std::string_view type, std::uint64_t word);
  std::string unnamed_size(int64_t value);

  std::string title_;
  std::string_view index_type_;
  std::string fields_;
  std::string declarations_;
  std::string code_;
  std::vector<std::uint64_t> words_;
  std::vector<std::pair<size_t, Address>> addresses_;
};

}  // namespace lehr::cuda
