// How long one card's transfers and runs take, and which CU takes a run. Nothing here reads a clock or waits,
// so the card and the simulation of it (tests/oracle) follow the same rules. The settings are in
// docs/testing.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace card {

// Users of one thing, each of which loses time for as long as another is busy too.
class Sharing {
 public:
  // `penalty` is the time that each of two loses, as a part of the time that they share.
  explicit Sharing(double penalty) : penalty_(penalty) {}

  // Only `growing_ns` needs the shared thing. This may put off the others' ends, and never brings one
  // forward.
  void begin(uint64_t user, int64_t start_ns, double fixed_ns, double growing_ns);
  int64_t end_ns(uint64_t user) const { return uses_.at(user).end_ns; }
  int64_t lost_ns() const { return lost_ns_; }

 private:
  struct Use {
    int64_t end_ns;
    double growing_ns;
  };
  double penalty_;
  std::map<uint64_t, Use> uses_;
  int64_t lost_ns_ = 0;
};

// A CU that a run is allowed to use.
struct Candidate {
  size_t unit;
  uint64_t uses;
  bool idle;
};

class Rules {
 public:
  explicit Rules(unsigned card);

  bool link_takes_time() const { return h2d_mbps_ != 0 && d2h_mbps_ != 0; }
  // Each direction carries one transfer at a time.
  void begin_transfer(bool to_device, int64_t start_ns, size_t bytes);
  const Sharing& link() const { return link_; }  // its users are false and true, for `to_device`

  static double ns_per_element(const std::string& kernel);
  // Nothing if the run is to wait for the first of them that comes free.
  std::optional<size_t> choose_unit(const std::vector<Candidate>& candidates) const;
  // `number` counts the card's runs. `queued_ns` is how long this one had to wait for its CU.
  void begin_run(uint64_t unit, uint64_t number, int64_t start_ns, int64_t queued_ns, double work_ns);
  const Sharing& units() const { return units_; }

  // When the driver learns of a run's end. Ask in the order of the ends, which the answers keep.
  int64_t interrupt_ns(uint64_t number, int64_t end_ns);

 private:
  enum class Draws : uint64_t { h2d, d2h, run, interrupt };
  // In [0, 1). It depends on the operation's number and on nothing that happened before it, so a host that
  // is run again on a faster card meets the same luck.
  double draw(Draws series, uint64_t number, uint64_t which) const;
  // What jitter and outliers multiply a length by.
  double stretch(Draws series, uint64_t number, double length_ns) const;

  uint64_t seed_;
  double h2d_mbps_, d2h_mbps_, latency_ns_;
  double dispatch_ns_, queued_dispatch_ns_;
  double jitter_, outlier_share_, outlier_ns_;
  double interrupt_ns_, late_share_, late_ns_;
  double link_speed_, compute_speed_, launch_speed_;
  bool first_ready_;
  Sharing link_, units_;
  uint64_t transfers_[2] = {};
  int64_t last_interrupt_ns_ = 0;
};

}  // namespace card
