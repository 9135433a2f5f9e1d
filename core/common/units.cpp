#include "core/common/units.h"

#include <charconv>
#include <cmath>
#include <initializer_list>

#include "core/common/error.h"

namespace xferprof {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

constexpr double kLargest = 9e18;

// A negative result means that the text is no quantity in these units.
double parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !(value >= 0)) return -1;
  std::string_view name = text.substr(rest - text.data());
  if (!name.empty() && name.front() == ' ') name.remove_prefix(1);
  if (name.empty() && value == 0) return 0;
  for (const Unit& unit : units) {
    if (unit.name == name) return value * unit.scale < kLargest ? value * unit.scale : -1;
  }
  return -1;
}

double parse_size(std::string_view text) {
  return parse_quantity(text, {{"", 1},
                               {"B", 1},
                               {"kB", 1e3},
                               {"KB", 1e3},
                               {"MB", 1e6},
                               {"GB", 1e9},
                               {"TB", 1e12},
                               {"KiB", 0x1p10},
                               {"MiB", 0x1p20},
                               {"GiB", 0x1p30},
                               {"TiB", 0x1p40}});
}

std::string format_scaled(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const double size = std::abs(value);
  const int decimals = unit == units.begin() || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

int64_t parse_duration_ns(std::string_view text) {
  const double ns = parse_quantity(
      text, {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}});
  if (ns < 0) fail("'{}' is not a time: give a number and a unit (ns, us, ms, s, min, h), as in 1.5ms", text);
  return std::llround(ns);
}

int64_t parse_bytes(std::string_view text) {
  const double bytes = parse_size(text);
  if (bytes < 0)
    fail("'{}' is not a size: give a number and a unit (kB, MB, GB, KiB, MiB, GiB), as in 500MB", text);
  return std::llround(bytes);
}

double parse_rate(std::string_view text) {
  const bool per_second = text.size() > 2 && text.substr(text.size() - 2) == "/s";
  const double rate = per_second ? parse_size(text.substr(0, text.size() - 2)) : -1;
  if (rate <= 0) fail("'{}' is not a rate: give bytes a second, above zero, as in 12GB/s", text);
  return rate;
}

std::string format_duration(double ns) { return format_scaled(ns, {"ns", "us", "ms", "s"}); }

std::string format_bytes(double bytes) { return format_scaled(bytes, {"B", "kB", "MB", "GB", "TB"}); }

std::string format_rate(double bytes_per_second) { return format_bytes(bytes_per_second) + "/s"; }

std::string format_percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string format_count(int64_t count) {
  std::string text = std::to_string(count);
  const int first_digit = count < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3) text.insert(at, ",");
  return text;
}

std::string format_count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace xferprof
