#include "core/analysis/model/banks.h"

#include "core/analysis/statistics.h"
#include "core/common/strings.h"

namespace xferprof {
namespace {

int64_t peak_bytes(const std::vector<const Buffer*>& buffers) {
  std::vector<std::pair<Ns, int64_t>> changes;
  for (const Buffer* buffer : buffers) {
    changes.emplace_back(buffer->alloc_ns, buffer->bytes);
    if (known(buffer->free_ns)) changes.emplace_back(buffer->free_ns, -buffer->bytes);
  }
  std::sort(changes.begin(), changes.end());
  double bytes = 0;
  double peak = 0;
  for (const auto& [time_ns, change] : changes) peak = std::max(peak, bytes += static_cast<double>(change));
  return capped(peak);
}

bool is_on_card(const Buffer& buffer, const std::string& bank) {
  // PLRAM is made of the FPGA's own blocks, as many as the design gives it.
  return buffer.parent == BufferId::none && buffer.bytes > 0 && buffer.memory_kind != MemoryKind::host_only &&
         buffer.memory_kind != MemoryKind::svm && !begins_with(bank, "PLRAM") && !begins_with(bank, "HOST");
}

// A design that was linked for a memory that the board lacks would be linked for its first.
size_t memory_for(const Board& board, const std::string& bank) {
  for (size_t at = 0; at < board.memories.size(); ++at) {
    const std::vector<std::string>& names = board.memories[at].names;
    if (std::any_of(names.begin(), names.end(),
                    [&](const std::string& name) { return begins_with(bank, name); }))
      return at;
  }
  return 0;
}

}  // namespace

std::optional<Remark> BankUse::warning_of_sets(int sets, int recorded_sets) const {
  if (!misfits.empty() || fullest_share * sets <= recorded_sets) return std::nullopt;
  return Remark{"note.sets_do_not_fit", {{"sets", sets}, {"full_share", fullest_share}}};
}

BankUse bank_use(const Catalog& catalog, const std::map<BufferId, Buffer>& buffers, const Board& board) {
  if (board.memories.empty()) return {};
  std::map<std::pair<DeviceId, size_t>, std::map<std::string, std::vector<const Buffer*>>> memories;
  for (const auto& [id, buffer] : buffers) {
    const std::string& bank = catalog.text(buffer.bank);
    if (is_on_card(buffer, bank)) memories[{buffer.device, memory_for(board, bank)}][bank].push_back(&buffer);
  }
  BankUse use;
  for (const auto& [key, banks] : memories) {
    const BoardMemory& memory = board.memories[key.second];
    std::vector<const Buffer*> all;
    std::pair<int64_t, std::string> fullest;
    for (const auto& [bank, held] : banks) {
      all.insert(all.end(), held.begin(), held.end());
      // Buffers whose banks are unknown may each lie in another.
      const auto by_size = [](const Buffer* a, const Buffer* b) { return a->bytes < b->bytes; };
      const int64_t bytes =
          bank.empty() ? (*std::max_element(held.begin(), held.end(), by_size))->bytes : peak_bytes(held);
      fullest = std::max(fullest, {bytes, bank});
    }
    use.fullest_share = std::max(use.fullest_share, ratio(fullest.first, memory.bank_bytes));
    const int64_t total_bytes = peak_bytes(all);
    const int64_t room_bytes = scaled(memory.bank_bytes, static_cast<double>(memory.banks));
    if (total_bytes > room_bytes) {
      use.misfits.push_back({"note.memory_full",
                             {{"board", board.name},
                              {"memory", memory.names.front()},
                              {"needed_bytes", total_bytes},
                              {"room_bytes", room_bytes}}});
    } else if (fullest.first > memory.bank_bytes) {
      use.misfits.push_back({memory.joins_banks ? "note.bank_full.joinable" : "note.bank_full",
                             {{"board", board.name},
                              {"memory", memory.names.front()},
                              {"bank", fullest.second},
                              {"needed_bytes", fullest.first},
                              {"room_bytes", memory.bank_bytes},
                              {"banks", (fullest.first - 1) / memory.bank_bytes + 1}}});
    }
  }
  return use;
}

}  // namespace xferprof
