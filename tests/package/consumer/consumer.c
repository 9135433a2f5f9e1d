#include <xferprof/annotate.h>

int main(void) {
  xferprof_range_begin("frame");
  xferprof_range_end();
  return 0;
}
