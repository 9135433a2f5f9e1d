#include "core/analysis/replay/changes.h"

#include <charconv>

#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// A kernel's name may itself hold '='. A number that is missing or malformed comes back as 0.
template <class Number>
std::pair<std::string, Number> split_assignment(const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos || equals == 0) return {"", 0};
  Number value = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + equals + 1, end, value);
  return {text.substr(0, equals), error == std::errc() && rest == end ? value : 0};
}

}  // namespace

void parse_cus(const std::string& text, Changes& changes) {
  const auto [kernel, count] = split_assignment<int>(text);
  if (count < 1) fail("--cus {}: give a kernel and a whole number of CUs, as in vadd=4", text);
  changes.cus[kernel] = count;
}

void parse_speedup(const std::string& text, Changes& changes) {
  const auto [kernel, factor] = split_assignment<double>(text);
  if (!(factor > 0)) fail("--speedup {}: give a kernel and a factor above zero, as in vadd=1.5", text);
  changes.speedup[kernel] = factor;
}

std::string as_options(const Changes& changes) {
  std::string text;
  if (changes.batch > 0) text += fmt::format(" --batch {}", changes.batch);
  if (changes.chunks > 0) text += fmt::format(" --chunks {}", changes.chunks);
  if (changes.pipeline > 0) text += fmt::format(" --pipeline {}", changes.pipeline);
  if (changes.async_transfers) text += " --async-transfers";
  for (const auto& [kernel, count] : changes.cus) text += fmt::format(" --cus {}={}", kernel, count);
  for (const auto& [kernel, factor] : changes.speedup)
    text += fmt::format(" --speedup {}={}", kernel, factor);
  if (changes.link_bytes_per_second > 0) {
    std::string rate = format_rate(changes.link_bytes_per_second);
    text += " --link-rate " + rate.erase(rate.find(' '), 1);
  }
  return text.empty() ? text : text.substr(1);
}

}  // namespace xferprof
