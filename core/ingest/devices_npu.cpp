// The part of Devices that stands an NPU's hardware contexts in the place of CUs.
#include <fmt/core.h>

#include "core/ingest/devices.h"

namespace xferprof::ingest {

void Devices::add_context(DeviceState& device, ProcessId process, const journal::HardwareContext& record) {
  const bool has_xclbin = (record.head.flags & journal::HardwareContext::kHasXclbin) != 0;
  device.contexts_take_turns = (record.head.flags & journal::HardwareContext::kTakesTurns) != 0;
  device.contexts[{process, record.head.id}].design =
      has_xclbin ? &design_of(device, record.uuid, TextId::none) : &device.designs[TextId::none];
}

const CuChoice& Devices::choose_context(DeviceState& device, ProcessId process,
                                        std::optional<uint32_t> number, TextId selection) {
  constexpr uint32_t kNotSeen = ~0U;
  HardwareContext& hardware = device.contexts[{process, number.value_or(kNotSeen)}];
  Design& design = number && hardware.design != nullptr ? *hardware.design : *device.design;
  const auto [entry, added] = hardware.choices.try_emplace({&design, selection});
  CuChoice& choice = entry->second;
  if (added) {
    const std::string name = context_.catalog.text(selection);
    const std::string kernel = name.substr(0, name.find(':'));
    if (device.contexts_take_turns && !device.context_cus.empty()) hardware.cu = device.context_cus.front();
    if (hardware.cu == nullptr) {
      const std::string label =
          device.contexts_take_turns ? "NPU" : fmt::format("context {}", device.context_cus.size() + 1);
      hardware.cu =
          device.context_cus.emplace_back(add_cu(device, design, {kernel, label, "", journal::kNoAddress}));
    }
    choice = {{hardware.cu},
              context_.catalog.intern_cu_set({hardware.cu->id}),
              context_.catalog.intern(kernel),
              buffers_of(design, kernel)};
  }
  if (std::any_of(device.context_cus.begin(), device.context_cus.end(),
                  [&](const CuState* other) { return other != hardware.cu && !other->in_flight.empty(); }))
    context_.catalog.diagnose(
        Severity::warning, "shared_columns",
        "runs were started beside another context's; if the two share the NPU's columns, "
        "their times include waiting for those");
  return choice;
}

}  // namespace xferprof::ingest
