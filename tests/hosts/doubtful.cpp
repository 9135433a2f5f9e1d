// A serial loop that can pause its recording, abort, or give up on a run that does not end.
#include <sys/resource.h>
#include <xferprof/annotate.h>

#include "tests/hosts/vadd.h"

namespace {

void loop() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  Vadd vadd;
  BufferSet set(vadd);
  for (int i = 0; i < option("iterations", 12); ++i) {
    if (i == option("abort_at", -1)) abort();
    if (i == option("pause_at", -1)) {
      xferprof_pause();
      sleep_us(option("pause_us", 500'000));
      xferprof_resume();
    }
    set.upload(i);
    set.run.start();
    if (set.run.wait(std::chrono::milliseconds(option("patience_ms", 0))) != ERT_CMD_STATE_COMPLETED) abort();
    set.download(i);
  }
}

}  // namespace

int main(int argc, char** argv) { return run_scenario(argc, argv, {{"loop", loop}}); }
