// Any journal either cannot be opened, or gives a trace that can be finalised.
#include "core/analysis/finalise.h"
#include "core/ingest/ingest.h"
#include "core/journal/reader.h"
#include "tests/fuzz/fuzz_input.h"

// Each file of the input starts with a line that has its name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace xferprof;
  const ScratchFolder journal;
  for (const std::string_view file : fuzzed_files(data, size)) {
    const size_t end = file.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz.-_");
    if (end != std::string_view::npos)
      write_fuzzed_file(journal / std::string(file.substr(0, end)), file.substr(end + 1));
  }
  try {
    journal::read_session(journal.path());
  } catch (const std::runtime_error&) {
    return 0;
  }
  const ScratchFolder output;
  TraceWriter writer(OutputFile(output / "trace.db", Overwrite::no), "captured");
  ingest::JournalIngest(journal.path(), writer).finish();
  finalise(writer);
  return 0;
}
