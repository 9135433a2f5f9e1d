// Writes each distinct frame of the samples to the journal once, as a tree from the outermost frames inwards.
#pragma once

#include <tuple>

#include "core/journal/writer.h"
#include "core/observe/python_stacks.h"

namespace xferprof::observe {

class StackNames {
 public:
  StackNames(const std::string& path, journal::Session& session) : writer_(path, session) {}

  // Both take the innermost frame first, and return its id.
  journal::Site name(const std::vector<CodeAddress>& frames);
  journal::Site name(const std::vector<PythonFrame>& frames);

 private:
  uint32_t module(std::string_view path);
  journal::Text text(const std::string& text);
  template <class Record>
  journal::Site frame(uint32_t within, uint64_t place, Record record);

  journal::Writer writer_;
  uint32_t last_id_ = 0;
  std::map<std::string, uint32_t, std::less<>> modules_;
  std::unordered_map<std::string, journal::Text> texts_;
  std::map<std::tuple<journal::Site, uint32_t, uint64_t>, journal::Site> frames_;
};

}  // namespace xferprof::observe
