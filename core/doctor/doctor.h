// Looks at this machine and its environment, and says what a recording here will capture.
#pragma once

#include <string>
#include <vector>

namespace xferprof {

// `absent` is no fault: few machines have every runtime.
enum class Health { ok, absent, warning, problem };

struct Checkup {
  std::string topic;
  Health health{};
  std::string found;
  std::string effect;  // on what is captured
  std::string remedy;  // empty if there is nothing to do
};

// It opens no device and writes only a temporary file, in `folder`, where the traces are to go.
std::vector<Checkup> examine_machine(const std::string& folder);

}  // namespace xferprof
