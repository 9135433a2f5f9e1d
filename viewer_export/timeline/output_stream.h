// Fills an OutputFile through a stream, and turns a failed write into an Error.
#pragma once

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/common/error.h"
#include "core/common/output_file.h"

namespace xferprof::timeline {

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
