// Preloaded, it makes each second of sleep() a millisecond. XRT's emulation library sleeps for 20 s in all.
#include <unistd.h>

unsigned sleep(unsigned seconds) {
  usleep(seconds * 1000);
  return 0;
}
