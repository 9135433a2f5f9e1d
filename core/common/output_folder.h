// Files in one folder, of which none appears unless all were written.
#pragma once

#include <deque>
#include <optional>

#include "core/common/output_file.h"

namespace xferprof {

class OutputFolder {
 public:
  // Makes the folder if there is none, and then removes it again unless it is committed. Throws Error.
  OutputFolder(std::string path, Overwrite overwrite);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  // The file stays where it is while others are added.
  const OutputFile& add(const std::string& name, FileKind kind);
  void commit();

 private:
  std::string path_;
  Overwrite overwrite_;
  std::optional<OnInterruption> removal_;  // while a folder that this made is not committed
  std::deque<OutputFile> files_;
};

}  // namespace xferprof
