// XRT hosts and their rewrites, for the accuracy of `whatif`. With depth=1 each is the serial original.
#include <experimental/xrt_queue.h>

#include <deque>
#include <vector>

#include "tests/hosts/vadd.h"

namespace {

constexpr auto kToDevice = XCL_BO_SYNC_BO_TO_DEVICE;
constexpr auto kFromDevice = XCL_BO_SYNC_BO_FROM_DEVICE;

int iterations() { return static_cast<int>(option("iterations", 24)); }
int depth() { return static_cast<int>(option("depth", 1)); }
int most_elements() { return static_cast<int>(option("elements", 131072)); }

// With uneven=1, from an eighth of the buffer to all of it.
int elements_of(int iteration) {
  return option("uneven", 0) == 0 ? most_elements() : most_elements() / 8 * (1 + iteration * 5 % 8);
}

void work_on_host() { spin_us(option("host_us", 0)); }

// The buffers of one iteration in flight: its own, or with slices=1 that iteration's part of three large
// ones.
class Slot {
 public:
  Slot(Vadd& vadd, const std::vector<xrt::bo>& wholes) : run_(vadd.kernel), wholes_(wholes) {
    for (int i = 0; i < 3 && wholes.empty(); ++i)
      buffers_[i] = xrt::bo(vadd.device, most_elements() * sizeof(int), vadd.kernel.group_id(i));
  }

  void prepare(int iteration) {
    iteration_ = iteration;
    elements_ = elements_of(iteration);
    const size_t slice_bytes = most_elements() * sizeof(int);
    for (int i = 0; i < 3; ++i) {
      if (!wholes_.empty()) buffers_[i] = xrt::bo(wholes_[i], slice_bytes, iteration * slice_bytes);
      run_.set_arg(i, buffers_[i]);
    }
    run_.set_arg(3, elements_);
    buffers_[0].map<int*>()[elements_ - 1] = buffers_[1].map<int*>()[elements_ - 1] = iteration;
  }
  void upload() {
    const size_t pieces = option("pieces", 1);
    const size_t bytes = elements_ * sizeof(int) / pieces;
    for (int i = 0; i < 2; ++i)
      for (size_t piece = 0; piece < pieces; ++piece) buffers_[i].sync(kToDevice, bytes, piece * bytes);
  }
  void start() { run_.start(); }
  void wait() { REQUIRE(run_.wait() == ERT_CMD_STATE_COMPLETED); }
  void download() { buffers_[2].sync(kFromDevice, elements_ * sizeof(int), 0); }
  void consume() {
    REQUIRE(buffers_[2].map<int*>()[elements_ - 1] == 2 * iteration_);
    work_on_host();
  }

 private:
  xrt::run run_;
  const std::vector<xrt::bo>& wholes_;
  xrt::bo buffers_[3];
  int iteration_ = 0;
  int elements_ = 0;
};

struct Slots {
  Slots() {
    for (int i = 0; i < 3 && option("slices", 0) != 0; ++i)
      wholes.emplace_back(vadd.device, iterations() * most_elements() * sizeof(int), vadd.kernel.group_id(i));
    while (static_cast<int>(slots.size()) < depth()) slots.emplace_back(vadd, wholes);
  }
  Slot& operator[](int iteration) { return slots[iteration % depth()]; }

  Vadd vadd;
  std::vector<xrt::bo> wholes;
  std::deque<Slot> slots;
};

void blocking_loop() {
  Slots slots;
  for (int i = 0; i < iterations() + depth(); ++i) {
    if (i >= depth()) {
      slots[i].wait();
      slots[i].download();
      slots[i].consume();
    }
    if (i >= iterations()) continue;
    slots[i].prepare(i);
    slots[i].upload();
    slots[i].start();
  }
}

// Uploads and downloads each have an xrt::queue, so the main thread waits only for results.
void queued_loop() {
  Slots slots;
  xrt::queue uploads;
  xrt::queue downloads;
  std::vector<std::shared_future<void>> done(depth());
  for (int i = 0; i < iterations() + depth(); ++i) {
    Slot& slot = slots[i];
    if (i >= depth()) {
      done[i % depth()].wait();
      slot.consume();
    }
    if (i >= iterations()) continue;
    slot.prepare(i);
    const std::shared_future<void> started = uploads.enqueue([&slot] {
      slot.upload();
      slot.start();
    });
    done[i % depth()] = downloads.enqueue([&slot, started] {
      started.wait();
      slot.wait();
      slot.download();
    });
  }
}

// vadd feeds copy, and nothing is transferred inside the loop.
void chain() {
  Vadd vadd(0, "vadd:{vadd_1}");
  xrt::kernel copy(vadd.device, vadd.uuid, "copy");
  const size_t bytes = most_elements() * sizeof(int);
  xrt::bo in(vadd.device, bytes, 0);
  std::vector<xrt::bo> between, out;
  std::vector<xrt::run> second(depth());
  for (int i = 0; i < depth(); ++i) {
    between.emplace_back(vadd.device, bytes, 0);
    out.emplace_back(vadd.device, bytes, 0);
  }
  in.map<int*>()[0] = 21;
  in.sync(kToDevice);
  for (int i = 0; i < iterations() + depth(); ++i) {
    const int set = i % depth();
    if (i >= depth()) second[set].wait();
    if (i >= iterations()) continue;
    vadd.kernel(in, in, between[set], most_elements()).wait();
    second[set] = copy(between[set], out[set], most_elements());
  }
  out[0].sync(kFromDevice);
  REQUIRE(out[0].map<int*>()[0] == 42);
}

// Each run reads what the one before it wrote, so no rewrite can overlap them.
void feedback() {
  Vadd vadd;
  BufferSet set(vadd);
  set.upload(1);
  for (int i = 0; i < iterations(); ++i) {
    vadd.kernel(set.a, set.b, set.sum, set.elements).wait();
    set.sum.sync(kFromDevice);
    std::swap(set.a, set.sum);
  }
  REQUIRE(set.a.map<int*>()[0] == 1 + 2 * iterations());
}

// A serial loop with the faults that findings name: allocate=1, constant=1, unused=1.
void wasteful() {
  Vadd vadd;
  std::deque<BufferSet> sets;
  sets.emplace_back(vadd);
  xrt::bo spare(vadd.device, sets.back().elements * sizeof(int), 0);
  for (int i = 0; i < iterations(); ++i) {
    if (option("allocate", 0) != 0) {
      sets.pop_back();
      sets.emplace_back(vadd);
    }
    if (option("unused", 0) != 0) spare.sync(kToDevice);
    sets.back().pass(option("constant", 0) != 0 ? 7 : i + 1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"loop", blocking_loop},
                       {"queued", queued_loop},
                       {"chain", chain},
                       {"feedback", feedback},
                       {"wasteful", wasteful}});
}
