#include "core/common/output_folder.h"

#include <filesystem>

#include "core/common/error.h"

namespace xferprof {

OutputFolder::OutputFolder(std::string path, Overwrite overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  std::error_code error;
  if (std::filesystem::exists(path_, error) && !std::filesystem::is_directory(path_, error))
    fail("cannot write {}: this format needs a folder, and that is a file", path_);
  if (std::filesystem::create_directory(path_, error))
    removal_.emplace(OnInterruption::Action::remove, path_);
  if (error)
    fail("cannot write {}: {}; the folder must be in one that exists and can be written", path_,
         error.message());
}

OutputFolder::~OutputFolder() {
  files_.clear();
  if (removal_) removal_->act();
}

const OutputFile& OutputFolder::add(const std::string& name, FileKind kind) {
  return files_.emplace_back(std::filesystem::path(path_) / name, overwrite_, std::move(kind));
}

void OutputFolder::commit() {
  for (OutputFile& file : files_) file.commit();
  removal_.reset();
}

}  // namespace xferprof
