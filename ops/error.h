#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace lehr {

// Everything that lehr refuses is reported as an Error with a one-line message.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... arguments) {
  throw_error(format.str, fmt::make_format_args(arguments...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... arguments) {
  if (!condition) [[unlikely]] {
    throw_error(format.str, fmt::make_format_args(arguments...));
  }
}

}  // namespace lehr
