#include "core/capture/child_environment.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "core/interpose/loaded_objects.h"
#include "core/journal/layout.h"

namespace xferprof::capture {
namespace {

std::atomic<const char*> own_library{nullptr};

bool has_text(std::string_view list, std::string_view text) { return list.find(text) != list.npos; }

bool sets_variable(std::string_view entry, std::string_view variable) {
  return entry.size() > variable.size() && entry[variable.size()] == '=' && entry.rfind(variable, 0) == 0;
}

bool can_be_preloaded(const char* path) {
  return path != nullptr && std::string_view(path).find_first_of(" :") == std::string_view::npos &&
         access(path, R_OK) == 0;
}

}  // namespace

void find_own_library() {
  if (own_library != nullptr) return;
  interpose::for_each_object([](const interpose::ElfObject& object) {
    if (object.contains(&own_library)) own_library = object.path();
    return own_library != nullptr;
  });
}

ChildEnvironment::ChildEnvironment(char* const* given) : given_(given) {
  while (given != nullptr && given[count_] != nullptr) ++count_;
  const std::string_view preloads = value_of("LD_PRELOAD");
  preloaded_if_mended_ = preloaded_ = has_text(preloads, journal::kLibraryName);
  if (!preloaded_ && !preloads.empty() && !value_of(journal::kFolderVariable).empty() &&
      can_be_preloaded(own_library)) {
    additions_[addition_count_++] = {"LD_PRELOAD", preloads, own_library.load()};
    preloaded_if_mended_ = true;
  }
  if (!preloaded_if_mended_) return;
  if (const std::string_view options = value_of("ASAN_OPTIONS"); !has_text(options, journal::kAsanOption))
    additions_[addition_count_++] = {"ASAN_OPTIONS", options, journal::kAsanOption};
  const std::string_view hooks = value_of(journal::kPythonHooksVariable);
  if (const std::string_view folders = value_of("PYTHONPATH"); !has_text(folders, hooks))
    additions_[addition_count_++] = {"PYTHONPATH", hooks, folders};
}

std::string_view ChildEnvironment::value_of(std::string_view variable) const {
  for (size_t i = 0; i < count_; ++i)
    if (sets_variable(given_[i], variable)) return given_[i] + variable.size() + 1;
  return "";
}

journal::Obstacle ChildEnvironment::obstacle(bool mended) const {
  const std::string_view folder = value_of(journal::kFolderVariable);
  if (folder.empty() || !(mended ? preloaded_if_mended_ : preloaded_)) return journal::Obstacle::environment;
  if (geteuid() != getuid() || getegid() != getgid()) return journal::Obstacle::privileges;
  char session[PATH_MAX];
  snprintf(session, sizeof session, "%s/session", folder.data());
  const bool reaches = access(session, R_OK | W_OK) == 0 && access(own_library, R_OK) == 0;
  return reaches ? journal::Obstacle::none : journal::Obstacle::out_of_reach;
}

size_t ChildEnvironment::bytes_to_mend() const {
  if (addition_count_ == 0) return 0;
  size_t bytes = (count_ + addition_count_ + 1) * sizeof(char*);
  for (size_t i = 0; i < addition_count_; ++i)
    bytes += additions_[i].variable.size() + additions_[i].first.size() + additions_[i].second.size() +
             sizeof "=:";
  return bytes;
}

char* const* ChildEnvironment::mend(void* memory) const {
  char** const entries = static_cast<char**>(memory);
  char** end = std::copy_n(given_, count_, entries);
  char* text = reinterpret_cast<char*>(entries + count_ + addition_count_ + 1);
  for (size_t i = 0; i < addition_count_; ++i) {
    const Addition& addition = additions_[i];
    char** const place = std::find_if(
        entries, end, [&](const char* entry) { return sets_variable(entry, addition.variable); });
    if (place == end) ++end;
    *place = text;
    const std::string_view colon = addition.first.empty() || addition.second.empty() ? "" : ":";
    for (const std::string_view part : {addition.variable, {"="}, addition.first, colon, addition.second})
      text = std::copy(part.begin(), part.end(), text);
    *text++ = '\0';
  }
  *end = nullptr;
  return entries;
}

}  // namespace xferprof::capture
