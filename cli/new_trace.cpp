#include "cli/new_trace.h"

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/store/reader.h"

namespace xferprof {

void announce_new_trace(const std::string& path, const std::string& also) {
  const TraceReader trace(path);
  const auto say = [](const std::string& line) { fmt::print(stderr, "xferprof: {}\n", printable(line)); };
  for (const Diagnostic& d : trace.catalog().diagnostics) {
    if (d.severity == Severity::info && d.kind != also) continue;
    say(fmt::format("{}{}{}", d.severity == Severity::info ? "" : "warning: ", d.message,
                    d.count > 1 ? fmt::format(" ({})", format_count(d.count)) : ""));
  }
  say(fmt::format("wrote {}, {} and {}. Next: xferprof report {}",
                  format_count(trace.count<Transfer>(), "transfer"), format_count(trace.count<Run>(), "run"),
                  format_count(trace.count<Call>(), "call"), path));
}

}  // namespace xferprof
