// A loop round a DMA is carried out in virtual time, as it is and as rewritten. The one must predict the
// other.
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

struct DmaHabits {
  Ns pack_ns;
  Ns unpack_ns;
  bool arms_before_packing = false;
  bool waits_for_send = true;  // else it finds the send done only when it sends again
};

// A packet takes 3 ms from its send, and both directions end together. The host sees an end only when it
// looks.
class DmaHost {
 public:
  explicit DmaHost(DmaHabits habits) : habits_(habits) {
    host_.current_device().shared_memory = true;
    in_ = host_.through(Api::pynq).buffer(4096);
    out_ = host_.buffer(1024);
  }

  TraceReader serial() {
    for (int i = 0; i < kPackets; ++i) {
      if (habits_.arms_before_packing) arm();
      now_ns_ += habits_.pack_ns;
      if (!habits_.arms_before_packing) arm();
      send();
      collect();
      now_ns_ += habits_.unpack_ns;
    }
    return finish();
  }

  TraceReader doubled() {
    for (int i = 0; i <= kPackets; ++i) {
      if (i < kPackets) now_ns_ += habits_.pack_ns;
      if (i > 0) collect();
      if (i < kPackets) {
        arm();
        send();
      }
      if (i > 0) now_ns_ += habits_.unpack_ns;
    }
    return finish();
  }

 private:
  static constexpr int kPackets = 50;
  static constexpr Ns kCallNs = 20_us;

  Transfer* begin(int line, Direction direction, BufferId buffer) {
    const Call& call = host_.at_line(line).call(CallRole::enqueue, now_ns_, now_ns_ + kCallNs);
    Transfer& row = host_.transfer(call, direction, buffer, now_ns_, kUnknown);
    row.kind = TransferKind::stream;
    row.status = Status::ok;
    now_ns_ += kCallNs;
    return &row;
  }
  void arm() { receive_ = begin(1, Direction::d2h, out_); }
  void send() {
    look(2, send_);
    host_.at_line(2).upload(in_, now_ns_, now_ns_ + kCallNs).kind = TransferKind::cache;
    now_ns_ += kCallNs;
    send_ = begin(2, Direction::h2d, in_);
    done_ns_ = now_ns_ + 3_ms;
  }
  void collect() {
    if (habits_.waits_for_send) look(3, send_);
    look(4, receive_);
  }
  void look(int line, Transfer*& open) {
    if (open == nullptr) return;
    Transfer& row = *std::exchange(open, nullptr);
    const bool late = now_ns_ >= done_ns_;
    row.end_ns = std::max(now_ns_, done_ns_) + kCallNs;
    row.end_timing = late ? Timing::bound : Timing::host;
    row.end_error_ns = late ? row.end_ns - row.start_ns : kCallNs;
    host_.depend(row.id, host_.at_line(line).call(CallRole::poll, now_ns_, row.end_ns).id,
                 DependencyKind::wait);
    now_ns_ = row.end_ns;
  }
  TraceReader finish() {
    look(5, send_);
    return host_.finish();
  }

  DmaHabits habits_;
  TraceBuilder host_;
  BufferId in_{};
  BufferId out_{};
  Transfer* send_ = nullptr;
  Transfer* receive_ = nullptr;
  Ns now_ns_ = 0;
  Ns done_ns_ = 0;
};

TEST(Streams, ASerialLoopPredictsItsRewrite) {
  for (const DmaHabits habits : {DmaHabits{700_us, 600_us},
                                 {2_ms, 900_us},
                                 {4_ms, 1_ms},
                                 {700_us, 600_us, true},
                                 {700_us, 600_us, false, false},
                                 {4_ms, 1_ms, true, false}}) {
    SCOPED_TRACE(testing::Message() << habits.pack_ns << ' ' << habits.arms_before_packing
                                    << habits.waits_for_send);
    DmaHost serial(habits);
    DmaHost doubled(habits);
    const TraceReader trace = serial.serial();
    const Summary summary = summarise(trace);
    const Summary rewritten = summarise(doubled.doubled());
    const auto true_ns = static_cast<double>(rewritten.measures.span.total_ns());
    EXPECT_EQ(summary.verdict.limit, habits.pack_ns + habits.unpack_ns > 3_ms ? Limit::host : Limit::stream);
    EXPECT_EQ(finding_kinds(summary), std::vector<std::string>{"serial_loop"});
    EXPECT_NEAR(whatif(trace, {}, pipeline_of(2)).predicted_ns, true_ns, 0.02 * true_ns);
    EXPECT_TRUE(finding_kinds(rewritten).empty());
  }
}

TEST(Streams, WhatNeedsTheLinksOwnTimeIsDeclined) {
  DmaHost host({700_us, 600_us});
  EXPECT_EQ(why_declined(whatif(host.serial(), {}, Changes().add("batch", 2))), "declined.streams");
}

}  // namespace
}  // namespace xferprof
