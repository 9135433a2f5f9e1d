#include "core/target/read_target.h"

#include <charconv>

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/open_trace/open_trace.h"
#include "core/target/boards.h"

namespace xferprof {
namespace {

// From one element to a card's whole memory, or the reverse.
constexpr double kLargestScale = 1e10;

double parse_scale(const std::string& text) {
  double scale = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), scale);
  if (error != std::errc() || rest != text.data() + text.size() ||
      !(scale >= 1 / kLargestScale && scale <= kLargestScale)) {
    fail("--scale {}: give how many times as large the buffers are to be, as in 256 or 0.5, up to {:g}",
         printable(text), kLargestScale);
  }
  return scale;
}

}  // namespace

Target read_target(const TargetOptions& options) {
  if (!options.link_rate.empty() && !options.link_from.empty())
    fail("give either --link-rate or --link-from, not both");
  if (!options.smaller.empty() && options.scale.empty())
    fail("--smaller needs --scale: the full size, as a multiple of the larger trace's");
  Target target;
  if (!options.scale.empty()) target.scale = parse_scale(options.scale);
  if (!options.smaller.empty()) target.smaller = open_trace(options.smaller);
  if (!options.board.empty()) target.board = find_board(options.board);
  if (!options.link_rate.empty()) target.link = stated_link(parse_rate(options.link_rate));
  if (!options.link_from.empty()) target.link = fitted_link(open_trace(options.link_from), options.link_from);
  for (const auto& [name, value] : {std::pair("scale", options.scale),
                                    {"smaller", options.smaller},
                                    {"board", options.board},
                                    {"link_rate", options.link_rate},
                                    {"link_from", options.link_from}}) {
    if (!value.empty()) target.options.emplace_back(name, value);
  }
  return target;
}

}  // namespace xferprof
