// A host that can call a function of XRT's that is not recorded.
#include <xrt/xrt_device.h>
#include <xrt/xrt_graph.h>

#include "tests/hosts/host.h"

namespace {

// The software card has no AI engines, so XRT refuses the call, and the host must hear of that.
void resume() {
  const xrt::device device(0);
  for (int i = 0; i < option("calls", 1); ++i) REQUIRE(xrtGraphResume(nullptr) != 0);
}

}  // namespace

int main(int argc, char** argv) { return run_scenario(argc, argv, {{"resume", resume}}); }
