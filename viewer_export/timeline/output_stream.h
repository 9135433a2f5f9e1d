// Fills an OutputFile through a stream, and turns a failed write into an Error.
#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/common/error.h"
#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof::timeline {

// Not even --force trades a trace for a picture of it.
inline void protect_trace(const TraceReader& trace, const std::string& output_path) {
  std::error_code ignored;
  if (std::filesystem::equivalent(trace.database().label(), output_path, ignored)) {
    fail("{} is the trace itself: choose another name for the output", output_path);
  }
}

// The caller commits.
template <class Writer>
void fill(const OutputFile& output, Writer&& write) {
  std::ofstream stream;
  stream.exceptions(std::ios::failbit | std::ios::badbit);
  try {
    stream.open(output.temporary_path(), std::ios::binary);
    write(stream);
    stream.close();
  } catch (const std::ios::failure&) {
    fail("cannot write {}: {}", output.path(), std::strerror(errno));
  }
}

}  // namespace xferprof::timeline
