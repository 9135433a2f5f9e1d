// Every threshold that decides what a report says, with its reason.
#pragma once

#include "core/store/ids.h"

namespace xferprof {

struct Policy {
  // Resources are compared by what each gains when it is this many times as fast.
  static constexpr double kSpeedUp = 2;
  // Gains within this share of the span are a tie, since two runs of one program differ by nearly as much.
  static constexpr double kTie = 0.04;
  // A run this short is taken for its dispatch: no host can tell it from one, and a faster kernel would not
  // show.
  static constexpr Ns kAllDispatchNs = 60'000;
  // The limit is the span's, unless preparing for the first operation takes this many times as long.
  static constexpr int kDwarfs = 2;
  // A span this short is mostly first uses and jitter, so its shape is chance.
  static constexpr Ns kBriefSpanNs = 3'000'000;
  // Starting any process takes some tens of ms, so less than this outside the span is no news.
  static constexpr Ns kNoticeableOutsideNs = 250'000'000;
  // A host that dies with work in flight has just made waits as short as this for other things.
  static constexpr Ns kShortestHangNs = 5'000'000;
  // Less of the span than this is not worth a sentence.
  static constexpr double kWorthANote = 0.10;
  // With fewer samples, a function's share is mostly chance.
  static constexpr int64_t kFewestSamples = 10;
  // A rank holds the others up if they spend this much more of the span in MPI.
  static constexpr double kStraggling = 0.05;

  // Buffers up to these sizes may be a trial's: on a card, and in emulation, where more would take hours.
  static constexpr int64_t kLargestToyBytes = 65'536;
  static constexpr int64_t kLargestEmulatedToyBytes = 64 << 20;

  // The shares of its phase that a fix must save to be worth its effort, and more than the model's error.
  static constexpr double kWorthAnEdit = 0.03;
  static constexpr double kWorthARewrite = 0.10;
  // And of the whole span, so that a short phase does not fill the report.
  static constexpr double kWorthAFinding = 0.02;
  // The easier of two rewrites is advised if it gains this much of what the other does.
  static constexpr double kNearlyAsMuch = 0.75;
  // Less is within the jitter of a few calls.
  static constexpr Ns kSmallestSavingNs = 100'000;

  // A part of the span has regressed only if it costs this share of what the whole span may grow by. Small
  // parts, such as wake-ups, vary by far more than the whole does.
  static constexpr double kRegressionOfAPart = 0.2;

  // With these, most of the gain is had, and the buffers stay of a handy size.
  static constexpr int kAdvisedBatch = 16;
  static constexpr int kAdvisedChunks = 8;
  // Two batches' worth.
  static constexpr size_t kFewestForBatching = 32;
  // On a fast link, the latency is a good part of any transfer up to this size.
  static constexpr int64_t kLargestSmallTransferBytes = 262'144;
  // Setting a kernel's arguments takes fewer accesses than this; passing data takes more.
  static constexpr int64_t kManyAccessesForARun = 64;
  // Twin CUs differ by less through jitter, or by which of them the host looks at first.
  static constexpr double kSlowCu = 1.3;
  static constexpr double kUnevenCus = 0.75;
  // Runs take turns if less of their time than this is beside another.
  static constexpr double kTakingTurns = 0.05;

  // A CU that waits for more of its running time than this cannot be made twice as fast by faster logic.
  static constexpr double kStarved = 0.5;
  // HLS' usual burst on a port of 512 bits. A shorter one takes less time than the memory's latency.
  static constexpr double kLongBurstBytes = 1024;
  // About a card's latency from a kernel to its memory. Bursts that come more often than this, and are
  // shorter than one word of a 512-bit port, are likely to be what the kernel waits for.
  static constexpr double kMemoryLatencyNs = 300;
  static constexpr double kTinyBurstBytes = 64;
  // Starting and ending its bursts costs even a port that never rests about the remainder.
  static constexpr double kFullPort = 0.8;
};

}  // namespace xferprof
