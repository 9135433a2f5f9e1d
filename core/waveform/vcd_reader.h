// Streams a value change dump (IEEE 1364): first its declarations, then its changes. Every failure is an
// Error.
#pragma once

#include <vector>

#include "core/common/progress.h"
#include "core/import/text_lines.h"
#include "core/store/ids.h"

namespace xferprof {

// Whether the file is a waveform, in this format or in one that VcdReader names as it refuses it.
bool is_waveform(const std::string& path);

// A time or a length in the file's own unit.
using Ticks = int64_t;

class Timescale {
 public:
  Timescale() = default;
  // A tick is 10 to this power of ns.
  explicit Timescale(int exponent);

  // Both round to the nearest.
  Ns to_ns(Ticks ticks) const;
  Ticks to_ticks(Ns time_ns) const;
  double tick_ns() const { return static_cast<double>(ns_) / static_cast<double>(ticks_); }
  // No later time can be converted.
  Ticks latest() const;

 private:
  int64_t ticks_ = 1;  // so many ticks are so many ns; one of the two is 1
  int64_t ns_ = 1;
};

// Such as `$var wire 1 ! ap_clk $end`, whose keyword is "$var" and which has four words.
struct VcdDeclaration {
  std::string keyword;
  std::vector<std::string> words;
};

struct VcdChange {
  enum class Kind { time, value, keyword };
  Kind kind{};
  std::string_view text;  // a value ("1", "b10x", "r1.5") or a keyword ("$dumpoff", "$end")
  std::string_view code;  // of the signal whose value it is
};

class VcdReader {
 public:
  // `activity` is shown as progress.
  VcdReader(const std::string& path, const std::string& activity);

  // Null after the last. Then the timescale is known, and the changes follow.
  const VcdDeclaration* next_declaration();
  // The names of the scopes that are open, outermost first.
  const std::vector<std::string>& scope() const { return scope_; }
  const Timescale& timescale() const { return timescale_; }

  // Valid until the next call; null after the last. Times only rise. A last word that may be cut is dropped.
  const VcdChange* next_change();
  Ticks now() const { return now_; }

  const std::string& path() const { return lines_.path(); }
  [[noreturn]] void fail_here(std::string_view cause) const;

 private:
  std::string_view next_word();
  void follow_declaration();
  void read_timescale();
  bool read_time(std::string_view word);

  TextLines lines_;
  Progress progress_;
  std::string_view rest_;  // of the line
  VcdDeclaration declaration_;
  std::vector<std::string> scope_;
  Timescale timescale_;
  bool has_timescale_ = false;
  VcdChange change_;
  std::string value_;
  Ticks now_ = 0;
};

}  // namespace xferprof
