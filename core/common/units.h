// Reads and writes times, sizes and rates with their units.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xferprof {

// "1.5ms", "20 us", "2min". The unit is required, except for 0. Throws Error.
int64_t parse_duration_ns(std::string_view text);
// "4096", "10MB" (powers of 1000), "2GiB" (powers of 1024). Throws Error.
int64_t parse_bytes(std::string_view text);
// "12GB/s", in bytes a second. Throws Error.
double parse_rate(std::string_view text);

// Three significant digits: "12.3 ms", "4.19 MB", "11.9 GB/s", "87.5%".
std::string format_duration(double ns);
std::string format_bytes(double bytes);
std::string format_rate(double bytes_per_second);
std::string format_percent(double fraction);
// "1,234,567".
std::string format_count(int64_t count);
// "1 run", "2,000 runs".
std::string format_count(int64_t count, std::string_view noun);

}  // namespace xferprof
