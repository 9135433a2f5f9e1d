#include "xrt_hooks/unknown_calls.h"

#include <set>

#include "core/capture/unrecorded.h"
#include "core/interpose/binder.h"
#include "core/interpose/loaded_objects.h"
#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {
namespace {

// A section, like the hooks' own table.
extern "C" {
[[gnu::visibility("hidden")]] extern const char* __start_xferprof_unrecorded[];
[[gnu::visibility("hidden")]] extern const char* __stop_xferprof_unrecorded[];
}

bool is_reported(std::string_view symbol) {
  return std::find(+__start_xferprof_unrecorded, +__stop_xferprof_unrecorded, symbol) !=
         __stop_xferprof_unrecorded;
}

template <const char* const& kSymbol, class Result>
Result pass_on(XFERPROF_ANY_PARAMETERS) {
  static Unrecorded entry;
  entry.called(kSymbol);
  return real<pass_on<kSymbol, Result>>()(XFERPROF_ANY_ARGUMENTS);
}

// `Result` is Returned for a function that returns an object, and otherwise Word.
#define UNRECORDED(Result, symbol) UNRECORDED_(__LINE__, Result, symbol)
#define UNRECORDED_(...) UNRECORDED__(__VA_ARGS__)
#define UNRECORDED__(line, Result, symbol)                                                   \
  [[gnu::used, gnu::section("xferprof_unrecorded")]] const char* unrecorded_##line = symbol; \
  XFERPROF_HOOK_FOR(outside_xrt, (pass_on<unrecorded_##line, Result>), symbol)

// The streams of QDMA, which XRT has dropped.
UNRECORDED(Word, "xclReadQueue");
UNRECORDED(Word, "xclWriteQueue");
// The rarer calls for AI engines.
UNRECORDED(Word, "xrtGraphResume");
UNRECORDED(Word, "_ZN3xrt5graph6resumeEv");
UNRECORDED(Word, "_ZNK3xrt3aie6buffer4syncENS_2boES2_18xclBOSyncDirection" XRT_SIZE XRT_SIZE);
UNRECORDED(Returned, "_ZNK3xrt3aie6buffer5asyncENS_2boES2_18xclBOSyncDirection" XRT_SIZE XRT_SIZE);
UNRECORDED(Returned, "_ZNK3xrt3aie6device12read_aie_memEitttjj");
UNRECORDED(Word, "_ZN3xrt3aie6device13write_aie_memEitttjRKSt6vectorIcSaIcEE");
// It holds runs back, which would then seem to last until the fence was signalled.
UNRECORDED(Word, "_ZN3xrt3run11submit_waitERKNS_5fenceE");
// It syncs and runs within XRT, where no hook reaches.
UNRECORDED(Word, "_ZN8xrt_core6runner7executeEv");

// For the functions of an XRT later than any that we have read.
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
  if (noted_in.exchange(generation()) == generation()) return;
  std::set<std::string> unknown;
  interpose::for_each_object([&](const interpose::ElfObject& object) {
    if (!object.is_xrt())
      object.for_each_import([&](const char* symbol, void**) {
        if (is_reported(symbol) || (seems_to_do_work(symbol) && !interpose::is_hooked(symbol)))
          unknown.insert(symbol);
      });
    return false;
  });
  for (const std::string& symbol : unknown) Unrecorded().looked_up(symbol.c_str());
}

extern "C" [[gnu::visibility("default")]] Coverage xferprof_capture_xrt_coverage(const char* symbol) {
  if (is_reported(symbol)) return Coverage::reported;
  return interpose::is_hooked(symbol) ? Coverage::recorded : Coverage::none;
}

}  // namespace xferprof::xrt_hooks
