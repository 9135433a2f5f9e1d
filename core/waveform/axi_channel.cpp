#include "core/waveform/axi_channel.h"

#include <algorithm>

namespace xferprof {
namespace {

// AXI4's fields: a burst has up to 256 words, of up to 128 bytes.
constexpr uint32_t kLengthMask = 0xff;
constexpr uint32_t kSizeMask = 0x7;
constexpr int64_t kWidestWordBytes = 128;

// The strobes have a bit for each byte, and are far less to dump than the data.
int64_t word_bytes_of(const SignalsByName& signals) {
  for (const auto& [name, bits_each] : {std::pair("wstrb", 1), {"rdata", 8}, {"wdata", 8}}) {
    const auto found = signals.find(name);
    const int64_t bytes = found == signals.end() ? 0 : found->second.bits / bits_each;
    if (bytes > 0 && bytes <= kWidestWordBytes) return bytes;
  }
  return kUnknown;
}

struct Handshake {
  Handshake(SignalValues& values, const SignalsByName& signals, const std::string& channel)
      : valid(values.watch(signals, channel + "valid")), ready(values.watch(signals, channel + "ready")) {}
  bool passes() const { return valid.high() && ready.high(); }
  bool refused() const { return valid.high() && !ready.high(); }
  bool wanted() const { return ready.high() && !valid.high(); }

  const Wire& valid;
  const Wire& ready;
};

// A burst's bytes count when it is asked for, as only its address says how wide its words are.
class ReadChannel : public AxiChannel {
 public:
  ReadChannel(const SignalsByName& signals, SignalValues& values)
      : address_(values, signals, "ar"),
        data_(values, signals, "r"),
        length_(values.watch(signals, "arlen")),
        size_(values.watch(signals, "arsize")),
        word_bytes_(word_bytes_of(signals)) {}

  ChannelCycle sample() override {
    ChannelCycle cycle;
    cycle.asks = address_.valid.high();
    cycle.burst = address_.passes();
    cycle.moves = data_.passes();
    cycle.active = cycle.asks || words_due_ > 0;
    cycle.waits = words_due_ > 0 ? data_.wanted() : address_.refused();
    if (cycle.burst) {
      const int64_t words = (length_.number() & kLengthMask) + 1;
      words_due_ += words;
      cycle.bytes = words * (size_.present() ? int64_t{1} << (size_.number() & kSizeMask) : word_bytes_);
    }
    if (cycle.moves && words_due_ > 0) --words_due_;
    return cycle;
  }
  int64_t word_bytes() const override { return word_bytes_; }

 private:
  Handshake address_;
  Handshake data_;
  const Wire& length_;
  const Wire& size_;
  int64_t word_bytes_;
  int64_t words_due_ = 0;
};

class WriteChannel : public AxiChannel {
 public:
  WriteChannel(const SignalsByName& signals, SignalValues& values)
      : address_(values, signals, "aw"),
        data_(values, signals, "w"),
        response_(values, signals, "b"),
        length_(values.watch(signals, "awlen")),
        strobes_(values.watch(signals, "wstrb")),
        word_bytes_(word_bytes_of(signals)) {}

  ChannelCycle sample() override {
    ChannelCycle cycle;
    cycle.asks = address_.valid.high();
    cycle.burst = address_.passes();
    cycle.moves = data_.passes();
    cycle.active = cycle.asks || data_.valid.high() || responses_due_ > 0;
    cycle.waits = address_.refused() || data_.refused();
    cycle.awaits_response = responses_due_ > 0 && words_due_ <= 0 && response_.wanted();
    if (cycle.burst) {
      words_due_ += (length_.number() & kLengthMask) + 1;
      ++responses_due_;
    }
    if (cycle.moves) {
      --words_due_;
      cycle.bytes = strobes_.present() ? std::min<int64_t>(strobes_.ones(), word_bytes_) : word_bytes_;
    }
    if (response_.passes() && responses_due_ > 0) --responses_due_;
    return cycle;
  }
  int64_t word_bytes() const override { return word_bytes_; }

 private:
  Handshake address_;
  Handshake data_;
  Handshake response_;
  const Wire& length_;
  const Wire& strobes_;
  int64_t word_bytes_;
  int64_t words_due_ = 0;  // below 0 where the data goes ahead of its address
  int64_t responses_due_ = 0;
};

}  // namespace

std::unique_ptr<AxiChannel> follow_channel(const PortSignals& port, PortDirection direction,
                                           SignalValues& values, std::string& lacking) {
  const SignalsByName& signals = port.signals;
  const auto has = [&](const std::string& name) { return signals.count(name) > 0; };
  const bool reads = direction == PortDirection::read;
  const std::vector<std::string> needed =
      reads ? std::vector<std::string>{"arvalid", "arready", "arlen", "rvalid", "rready"}
            : std::vector<std::string>{"awvalid", "awready", "awlen", "wvalid", "wready", "bvalid", "bready"};
  lacking.clear();
  if (std::none_of(needed.begin(), needed.end(), has)) return nullptr;
  if (const auto absent = std::find_if_not(needed.begin(), needed.end(), has); absent != needed.end()) {
    lacking = *absent;
  } else if (!known(word_bytes_of(signals)) && !(reads && has("arsize"))) {
    lacking = reads ? "arsize" : "wstrb";
  }
  if (!lacking.empty()) return nullptr;
  if (reads) return std::make_unique<ReadChannel>(signals, values);
  return std::make_unique<WriteChannel>(signals, values);
}

}  // namespace xferprof
