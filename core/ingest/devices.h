// The devices of a recording, each one card however many processes and handles reach it, and their CUs.
#pragma once

#include <deque>
#include <set>

#include "core/ingest/consensus.h"
#include "core/ingest/context.h"
#include "core/ingest/xclbin.h"

namespace xferprof::ingest {

using CuBits = std::array<uint64_t, 2>;

struct CuState {
  CuId id;
  TextId kernel;
  bool can_overlap_runs;
  uint64_t uses = 0;
  std::deque<EventId> in_flight;  // in order of submission
  Ns free_ns = 0;
  Ns earliest_free_ns = 0;  // the least that free_ns may truly be
  Consensus run_ns;
};

// The CUs that a run may use.
struct CuChoice {
  std::vector<CuState*> cus;
  CuSetId set{};
  TextId kernel{};
  const XclbinMetadata::Arguments* buffers = nullptr;  // null if no xclbin describes the kernel
  bool takes_first_ready = false;  // as emulation's scheduler does; the driver takes the least used
};

// An xclbin on one device.
struct Design {
  TextId uuid{};
  const XclbinMetadata* metadata = nullptr;
  std::vector<CuState*> cus;          // as in the metadata
  std::map<int, CuState*> cu_of_bit;  // as the driver has said; otherwise it is the position
  std::map<std::tuple<CuBits, uint64_t, TextId>, CuChoice> choices;
  std::map<std::pair<TextId, uint64_t>, CuState*> undescribed;  // cores that only the host has named
};

// One of an NPU's.
struct HardwareContext {
  Design* design = nullptr;
  CuState* cu = nullptr;
  std::map<std::pair<const Design*, TextId>, CuChoice> choices;
};

struct DeviceState {
  DeviceId id;
  journal::Api api;
  std::map<TextId, Design> designs;
  Design* design = nullptr;  // the one loaded; never null
  std::map<std::pair<ProcessId, uint32_t>, HardwareContext> contexts;
  std::vector<CuState*> context_cus;  // one for all, if they take turns
  bool contexts_take_turns = false;
};

class Devices {
 public:
  explicit Devices(Context& context) : context_(context) {}

  // `others` are the devices that the process already knows by other handles.
  DeviceState& identify(const journal::Device& record, TextId name, TextId pci_address,
                        const std::multiset<DeviceId>& others);
  // For an operation whose device the process never learnt.
  DeviceState& fallback();

  // `during` is unknown if it was loaded before the recording began.
  void load(DeviceState& device, const uint8_t (&uuid)[16], TextId path, Interval during);
  void learn_bits(DeviceState& device, TextId selection, const CuBits& bits);
  const CuChoice& choose(DeviceState& device, const CuBits& bits, uint64_t address, TextId selection,
                         bool by_register);
  // On an NPU. Without a number, the run's context was not seen being made.
  void add_context(DeviceState& device, ProcessId process, const journal::HardwareContext& record);
  const CuChoice& choose_context(DeviceState& device, ProcessId process, std::optional<uint32_t> number,
                                 TextId selection);
  TextId bank_name(const DeviceState& device, uint32_t index);

 private:
  DeviceState& add(Device row, journal::Api api);
  Design& design_of(DeviceState& device, const uint8_t (&uuid)[16], TextId path);
  static const XclbinMetadata::Arguments* buffers_of(const Design& design, const std::string& kernel);
  CuState* add_cu(DeviceState& device, Design& design, const XclbinMetadata::Cu& cu);
  const XclbinMetadata& metadata_of(const uint8_t (&uuid)[16], const std::string& label);
  std::vector<CuState*> cus_named(const Design& design, std::string_view selection) const;

  Context& context_;
  std::deque<DeviceState> devices_;
  std::deque<CuState> cus_;
  std::map<std::string, XclbinMetadata> xclbins_;
};

}  // namespace xferprof::ingest
