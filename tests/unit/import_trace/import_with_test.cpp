// Joining monitor times to a recording, with clocks whose true offset the test chose.
#include <gmock/gmock.h>

#include "core/import_trace/import_trace.h"
#include "tests/unit/import/import_files.h"
#include "tests/unit/trace_builder.h"

namespace xferprof {
namespace {

// The files' clock is 50 ms behind the trace's.
TEST(ImportWith, RunsTakeTheMonitorsTimesAndCusOnTheHostsClock) {
  TraceBuilder host;
  host.catalog().processes.front().pid = 7;
  const CuId guessed = host.cu("scale");
  host.cu("scale");
  host.run(guessed, 51_ms, 52_ms);
  host.run(guessed, 55_ms, 56_ms);
  host.finish();
  const std::string monitored =
      span(1, 1020, 1900, 2, "KERNEL", "2,3") + span(3, 5100, 5980, 1, "KERNEL", "2,3");
  ImportedFiles files;
  const auto join = [&](const std::string& contents) {
    import_trace({{files.file("d", contents).path("d")}, host.path()},
                 OutputFile(files.path("out.db"), Overwrite::yes));
    return TraceReader(files.path("out.db")).all<xferprof::Run>();
  };
  const auto runs = join(device_trace(2, monitored));
  EXPECT_EQ(runs.at(0).start_ns, 51'020_us);
  EXPECT_EQ(runs.at(1).end_ns, 55'980_us);
  EXPECT_EQ(runs.at(0).end_error_ns, 20_us);
  EXPECT_EQ(runs.at(0).cu, CuId{2});
  EXPECT_THROW(join(device_trace(2, span(1, 1020, 4100, 2, "KERNEL", "2,3"))), Error);
  EXPECT_THROW(join(opencl_trace(enqueue(1, 1020, 1900))), Error);
  EXPECT_THROW(join(opencl_trace(enqueue(1, 1020, 1900), 8)), Error);
}

}  // namespace
}  // namespace xferprof
