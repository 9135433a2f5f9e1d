// xferprof doctor: what a recording on this machine will capture.
#include "core/doctor/doctor.h"

#include <filesystem>

#include "cli/verb.h"
#include "core/common/error.h"
#include "core/common/text.h"

namespace xferprof {
namespace {

class DoctorVerb : public Verb {
 public:
  void declare(Options&) override {}

  int run() override {
    constexpr const char* kHealthNames[] = {"ok", "absent", "warning", "PROBLEM"};
    std::error_code error;
    const std::string folder = std::filesystem::current_path(error);
    bool can_record = true;
    for (const Checkup& checkup : examine_machine(error ? "." : folder)) {
      const auto line = [](std::string_view health, std::string_view topic, const std::string& text) {
        fmt::print("{:<8} {:<12} {}\n", health, topic, printable(text));
      };
      line(kHealthNames[static_cast<int>(checkup.health)], checkup.topic, checkup.found);
      line("", "", checkup.effect);
      if (!checkup.remedy.empty()) line("", "", "To do: " + checkup.remedy);
      can_record = can_record && checkup.health != Health::problem;
    }
    return can_record ? 0 : 1;
  }
};

const bool doctor_registered = register_verb<DoctorVerb>(
    130, "doctor", "Say what will be captured on this machine, and what to mend", "xferprof doctor");

}  // namespace
}  // namespace xferprof
