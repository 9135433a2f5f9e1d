// What goes on inside a CU.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases kernels_phrases() {
  return {
      {"kernel.starved_by.memory",
       "{cu}[ (like {twins:other CU})] is starved by memory, not computing: it waits for {stalled_share} of "
       "its "
       "running time.[ {bursts}]"},
      {"kernel.starved_by.handshakes",
       "{cu}[ (like {twins:other CU})] is starved by memory, by its ports' handshakes: they wait, and move "
       "nothing, for {stalled_share} of its running time. A kernel that reads ahead may be computing "
       "meanwhile.[ {bursts}]"},
      {"kernel.short_bursts",
       "Bursts on {port} average {burst_bytes}: longer ones, or more in flight, would hide the memory's "
       "latency."},
      {"kernel.starved_by.stream",
       "{cu}[ (like {twins:other CU})] waits on a stream for {stalled_share} of its running time: look at "
       "what is "
       "at the other end."},
      {"kernel.starved_by.dataflow",
       "In {cu}[ (like {twins:other CU})], dataflow processes wait for each other for {stalled_share} of its "
       "running time: look for the slowest, or a FIFO that is too short."},
      {"kernel.tiny_bursts",
       "{cu}[ (like {twins:other CU})] may be waiting for memory: {port} makes {bursts:burst} of only "
       "{burst_bytes}. "
       "Build with v++ --profile.stall to have its stalls counted."},
      {"kernel.full_port",
       "{port} of {cu}[ (like {twins:other CU})] runs at {peak_share} of a word in every cycle: only a wider "
       "port, or more ports, would make it much faster."},
  };
}

}  // namespace xferprof
