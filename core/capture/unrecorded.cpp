#include "core/capture/unrecorded.h"

#include <cxxabi.h>

#include <memory>
#include <string>

#include "core/capture/guarded.h"
#include "core/capture/names.h"

namespace xferprof::capture {
namespace {

void warn_once(std::atomic<uint32_t>& warned_in, const char* kind, const char* verb, const char* symbol) {
  if (!is_recording() || warned_in.exchange(generation()) == generation()) return;
  guarded([&] {
    const bool mangled = std::string_view(symbol).rfind("_Z", 0) == 0;
    const std::unique_ptr<char, void (*)(void*)> name(
        mangled ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, free);
    note(Severity::warning, kind,
         std::string("the program ") + verb + " " + (name ? name.get() : symbol) + ", which is not recorded");
  });
}

}  // namespace

void Unrecorded::called(const char* symbol) { warn_once(called_in_, "unrecorded", "called", symbol); }

void Unrecorded::looked_up(const char* symbol) {
  warn_once(looked_up_in_, "unknown_call", "can call", symbol);
}

}  // namespace xferprof::capture
