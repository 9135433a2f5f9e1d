// Any files give either an Error, or a trace that the store reads back.
#include "core/common/error.h"
#include "core/import/import.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace xferprof;
  const ScratchFolder folder;
  std::vector<std::string> paths;
  for (const std::string_view file : fuzzed_files(data, size)) {
    write_fuzzed_file(paths.emplace_back(folder / std::to_string(paths.size())), file);
  }
  VendorRun run;
  try {
    run = read_vendor_run(paths);
  } catch (const Error&) {
    return 0;
  }
  TraceWriter writer(OutputFile(folder / "trace.db", Overwrite::no), "imported");
  write_vendor_run(std::move(run), writer);
  const TraceReader trace = writer.read();
  trace.all<Call>();
  trace.all<Transfer>();
  trace.all<Run>();
  trace.all<Range>();
  return 0;
}
