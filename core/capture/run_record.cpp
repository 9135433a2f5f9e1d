#include "core/capture/run_record.h"

#include "core/capture/guarded.h"

namespace xferprof::capture {

void Arguments::set(uint32_t index, std::shared_ptr<BufferInfo> buffer, const void* address) {
  constexpr size_t kMostArguments = 512;  // with a packet's registers, they fit a record
  auto entry = std::find_if(entries_.begin(), entries_.end(),
                            [&](const Entry& other) { return other.argument.index == index; });
  if (index == RunArgument::kAnyIndex) entry = entries_.end();
  if (buffer == nullptr) {
    if (entry != entries_.end()) entries_.erase(entry);
    return;
  }
  const RunArgument argument{address != nullptr ? key_of(address) : buffer->key(), index, address != nullptr};
  if (entry != entries_.end()) {
    *entry = {argument, std::move(buffer)};
  } else if (entries_.size() < kMostArguments) {
    guarded([&] {
      entries_.reserve(4);
      entries_.push_back({argument, std::move(buffer)});
    });
  }
}

void Arguments::write_run(Writer& writer, Run run, const uint32_t* registers, size_t register_count) const {
  constexpr size_t kMostRegisters = 1024;
  register_count = std::min(register_count, kMostRegisters);
  run.arguments = entries_.size();
  run.registers = register_count > Run::kFirstRegister ? register_count - Run::kFirstRegister : 0;
  auto& stored =
      writer.begin<Run>(0, 0, run.arguments * sizeof(RunArgument) + run.registers * sizeof(uint32_t));
  run.head.type = stored.head.type;
  run.head.words = stored.head.words;
  stored = run;
  auto* argument = reinterpret_cast<RunArgument*>(&stored + 1);
  for (const Entry& entry : entries_) *argument++ = entry.argument;
  if (run.registers != 0)
    std::memcpy(argument, registers + Run::kFirstRegister, run.registers * sizeof(uint32_t));
  writer.commit();
}

}  // namespace xferprof::capture
