#include "core/waveform/vcd_reader.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <utility>

#include "core/common/error.h"
#include "core/common/file_kind.h"
#include "core/common/strings.h"

namespace xferprof {
namespace {

// A line holds a signal's every bit, and a memory may be dumped as one signal.
constexpr size_t kLongestVcdLineBytes = size_t{16} << 20;
// Far beyond any real design; they keep a damaged file from taking all memory.
constexpr size_t kMostDeclarationWords = 100'000;
constexpr size_t kDeepestScope = 1000;

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

std::string quoted_word(std::string_view word) {
  constexpr size_t kShown = 40;
  return fmt::format("'{}'", word.substr(0, kShown));
}

// What to do about a waveform in another format; empty for any other file.
std::string_view hint_on_format(const std::string& path) {
  using namespace std::string_view_literals;
  const std::string head = head_of_file(path);
  if (begins_with(head, "\0\0\0\0\0\0\0\x01\x49"sv)) return "an FST file: convert it with GTKWave's fst2vcd";
  if (begins_with(head, "Xilinx WAVE DATABASE") || std::filesystem::path(path).extension() == ".wdb")
    return "xsim's own database, which only Vivado reads: have xsim write a VCD, with xsim/open_vcd.tcl";
  if (begins_with(head, "\x1f\x8b") && contains_text(path, ".vcd"))
    return "compressed: unpack it with gunzip";
  return {};
}

const std::string& checked_path(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))
    fail("{} is not a VCD waveform: it is not a regular file", path);
  if (const std::string_view hint = hint_on_format(path); !hint.empty()) fail("{} is {}", path, hint);
  return path;
}

uint64_t size_or_zero(const std::string& path) {
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(path, error);
  return error ? 0 : bytes;
}

}  // namespace

bool is_waveform(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  if (std::filesystem::path(path).extension() == ".vcd" || !hint_on_format(path).empty()) return true;
  const TextLines lines(path);
  const std::string_view head = lines.ahead();
  const std::string_view first = head.substr(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  constexpr std::string_view kOpenings[] = {"$date", "$version", "$timescale", "$comment", "$scope"};
  return std::any_of(std::begin(kOpenings), std::end(kOpenings),
                     [&](std::string_view opening) { return begins_with(first, opening); });
}

Timescale::Timescale(int exponent) {
  for (; exponent > 0; --exponent) ns_ *= 10;
  for (; exponent < 0; ++exponent) ticks_ *= 10;
}

Ns Timescale::to_ns(Ticks ticks) const { return (ticks + ticks_ / 2) / ticks_ * ns_; }

Ticks Timescale::to_ticks(Ns time_ns) const {
  return (std::clamp<Ns>(time_ns, 0, to_ns(latest())) + ns_ / 2) / ns_ * ticks_;
}

Ticks Timescale::latest() const {
  constexpr Ns kLatestNs = Ns{1} << 42;  // over an hour, and still within 63 bits in fs
  return kLatestNs / ns_ * ticks_;
}

VcdReader::VcdReader(const std::string& path, const std::string& activity)
    : lines_(checked_path(path), kLongestVcdLineBytes), progress_(activity, size_or_zero(path)) {}

void VcdReader::fail_here(std::string_view cause) const { fail("{}:{}: {}", path(), lines_.number(), cause); }

// Empty at the end.
std::string_view VcdReader::next_word() {
  for (;;) {
    size_t start = 0;
    while (start < rest_.size() && is_blank(rest_[start])) ++start;
    size_t end = start;
    while (end < rest_.size() && !is_blank(rest_[end])) ++end;
    const std::string_view word = rest_.substr(start, end - start);
    rest_.remove_prefix(end);
    const bool may_be_cut = rest_.empty() && !lines_.terminated() && word != "$end";
    if (!word.empty() && !may_be_cut) return word;
    if (!lines_.next()) return {};
    rest_ = lines_.text();
    progress_.advance(rest_.size() + 1);
  }
}

const VcdDeclaration* VcdReader::next_declaration() {
  const bool first = declaration_.keyword.empty();
  declaration_ = {std::string(next_word()), {}};
  const std::string& keyword = declaration_.keyword;
  if (first && size_or_zero(path()) == 0)
    fail("{} is empty: the simulator wrote nothing, or was killed before it could", path());
  if (!keyword.empty() && keyword[0] != '$') {
    fail_here(fmt::format("{}: {} stands where a keyword such as $scope or $var should",
                          first ? "this is not a VCD waveform" : "the header is damaged",
                          quoted_word(keyword)));
  }
  for (std::string_view word = next_word(); word != "$end"; word = next_word()) {
    if (word.empty()) fail("{} is cut short: it ends within its header, before $enddefinitions", path());
    if (declaration_.words.size() == kMostDeclarationWords)
      fail_here(fmt::format("the header is damaged: {} has no $end", quoted_word(keyword)));
    declaration_.words.emplace_back(word);
  }
  follow_declaration();
  if (keyword != "$enddefinitions") return &declaration_;
  if (!has_timescale_) fail("{} has no $timescale, so its times have no unit", path());
  return nullptr;
}

void VcdReader::follow_declaration() {
  const auto& [keyword, words] = declaration_;
  if (keyword == "$timescale") {
    read_timescale();
  } else if (keyword == "$scope") {
    if (words.empty() || scope_.size() == kDeepestScope) fail_here("the header is damaged at this $scope");
    scope_.push_back(words.size() > 1 ? words[1] : "");
  } else if (keyword == "$upscope") {
    if (scope_.empty()) fail_here("the header is damaged: this $upscope closes no $scope");
    scope_.pop_back();
  } else if (keyword == "$var" && words.size() < 4) {
    fail_here("the header is damaged: a $var needs a type, a width, a code and a name");
  }
}

void VcdReader::read_timescale() {
  std::string text;
  for (const std::string& word : declaration_.words) text += word;
  constexpr std::pair<std::string_view, int> kUnits[] = {{"fs", -6}, {"ps", -3}, {"ns", 0},
                                                         {"us", 3},  {"ms", 6},  {"s", 9}};
  for (const auto& [unit, exponent] : kUnits) {
    for (const int zeros : {0, 1, 2}) {
      if (text != fmt::format("1{}{}", std::string(zeros, '0'), unit)) continue;
      timescale_ = Timescale(exponent + zeros);
      has_timescale_ = true;
      return;
    }
  }
  fail_here(fmt::format("{} is no timescale: it should be such as 1ps or 10ns", quoted_word(text)));
}

// False if the time is the same as before.
bool VcdReader::read_time(std::string_view word) {
  Ticks time = 0;
  const auto [end, error] = std::from_chars(word.data() + 1, word.data() + word.size(), time);
  if (error != std::errc() || end != word.data() + word.size() || time > timescale_.latest())
    fail_here(fmt::format("{} is not a whole number of ticks within an hour", quoted_word(word)));
  if (time < now_) {
    fail_here(
        fmt::format("time goes back from #{} to #{}: the file was sorted, or two were joined", now_, time));
  }
  return std::exchange(now_, time) != time;
}

const VcdChange* VcdReader::next_change() {
  for (std::string_view word = next_word(); !word.empty(); word = next_word()) {
    switch (word[0]) {
      case '#':
        if (!read_time(word)) continue;
        change_ = {VcdChange::Kind::time, {}, {}};
        return &change_;
      case 'b':
      case 'B':
      case 'r':
      case 'R':
      case 's':
      case 'S':
        value_ = word;  // the code may stand on the next line
        change_ = {VcdChange::Kind::value, value_, next_word()};
        return change_.code.empty() ? nullptr : &change_;
      case '$':
        if (word == "$end" || begins_with(word, "$dump")) {
          change_ = {VcdChange::Kind::keyword, word, {}};
          return &change_;
        }
        if (word == "$date" || word == "$version" || word == "$scope" || word == "$timescale")
          fail_here("another waveform begins here: give one file as the simulator wrote it");
        while (!word.empty() && word != "$end") word = next_word();  // a comment
        continue;
      default:
        // VHDL's nine values as well as Verilog's four.
        constexpr std::string_view kScalars = "01xzXZuwlhUWLH-";
        if (kScalars.find(word[0]) == std::string_view::npos || word.size() < 2)
          fail_here(fmt::format("{} is neither a time nor a signal's value", quoted_word(word)));
        change_ = {VcdChange::Kind::value, word.substr(0, 1), word.substr(1)};
        return &change_;
    }
  }
  return nullptr;
}

}  // namespace xferprof
