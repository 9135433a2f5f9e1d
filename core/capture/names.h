// The numbers that stand for texts, functions and sites in a process's records. They last as long as the
// process, so each recording's file of names begins with all those given out before it.
#pragma once

#include <atomic>
#include <string_view>

#include "core/capture/recorder.h"

namespace xferprof::capture {

// `none` for the empty text, and if memory has run out.
Text intern(std::string_view text);

// A function that calls are recorded under. Declare it static.
class Function {
 public:
  constexpr Function(const char* name, Api api, Role role) : name_(name), api_(api), role_(role) {}

  uint32_t id() {
    const uint32_t id = id_.load(std::memory_order_acquire);
    return id != 0 ? id : introduce();
  }
  Role role() const { return role_; }

 private:
  uint32_t introduce();

  const char* name_;
  Api api_;
  Role role_;
  std::atomic<uint32_t> id_{0};
};

// Each gives the record a new id, and returns it. They may throw std::bad_alloc.
uint32_t add_name(Module record, std::string_view path);
Site add_name(CodeSite record);
Site add_name(SourceSite record);
void add_name(FileAlias record);

// Writes all names to `writer`, and later ones too. The caller holds journal_lock.
void send_names_to(Writer* writer);

// Adds a diagnostic to the trace.
void note(Severity severity, std::string_view kind, std::string_view message);

}  // namespace xferprof::capture
