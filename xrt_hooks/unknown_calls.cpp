#include "xrt_hooks/unknown_calls.h"

#include <cxxabi.h>

#include <memory>
#include <set>

#include "core/capture/names.h"
#include "core/interpose/binder.h"
#include "core/interpose/loaded_objects.h"

namespace xferprof::xrt_hooks {
namespace {

bool seems_to_do_work(std::string_view symbol) {
  const auto begins = [&](std::string_view prefix) { return symbol.rfind(prefix, 0) == 0; };
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](auto word) { return symbol.find(word) != symbol.npos; });
  };
  if (begins("_ZN3xrt") || begins("_ZNK3xrt"))
    return has_any({"4syncE", "5asyncE", "4copyE", "5startE", "7executeE", "7enqueueE", "6submitE"}) &&
           !has_any({"profil"});
  return (begins("xrt") || begins("xcl") || has_any({"xrtSync"})) &&
         has_any({"Sync", "Copy", "ReadQueue", "WriteQueue", "Stream"});
}

}  // namespace

void note_unknown_calls() {
  static std::atomic<uint32_t> noted_in{0};
  if (noted_in.exchange(capture::generation()) == capture::generation()) return;
  std::set<std::string> unknown;
  interpose::for_each_object([&](const interpose::ElfObject& object) {
    if (!object.is_xrt())
      object.for_each_import([&](const char* symbol, void**) {
        if (seems_to_do_work(symbol) && !interpose::is_hooked(symbol)) unknown.insert(symbol);
      });
    return false;
  });
  for (const std::string& symbol : unknown) {
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
    capture::note(journal::Severity::warning, "unknown_call",
                  "the program can call " + (name ? name.get() : symbol) + ", which is not recorded");
  }
}

}  // namespace xferprof::xrt_hooks
