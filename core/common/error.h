// The one exception for bad input: its message is the line that the user sees.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace xferprof {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Name the thing, the cause and, where there is one, the next step.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace xferprof
