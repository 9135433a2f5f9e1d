// Attaches our state to an XRT object. Up to 2.17 XRT's destructors are inline, so no hook sees an object go.
// But the last owner always calls a virtual function of the shared_ptr's control block: that block is given a
// copy of its table of virtual functions, with our state behind it. Finding the state then takes no lock and
// no map.
#pragma once

#include "core/capture/guarded.h"
#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {

// State::released(release) is called when the last owner lets go, and must call release().
template <class State>
class Attached {
 public:
  static State* find(const Object& object) {
    Block* block = block_of(object);
    const Slot* slots = block != nullptr ? __atomic_load_n(&block->slots, __ATOMIC_ACQUIRE) : nullptr;
    return slots != nullptr && slots[kDispose] == dispose ? &table_of(slots)->state : nullptr;
  }

  // Null for an empty object, and if memory has run out.
  template <class Fill>
  static State* find_or_make(const Object& object, Fill fill) {
    State* state = find(object);
    if (state != nullptr || block_of(object) == nullptr) return state;
    guarded([&] {
      Block* block = block_of(object);
      auto table = std::make_unique<Table>();
      const Slot* original = table->original = __atomic_load_n(&block->slots, __ATOMIC_ACQUIRE);
      if (original[kDispose] == dispose) return;
      std::copy_n(original - kPrefix, kPrefix + kSlots, table->slots);
      table->slots[kPrefix + kDispose] = dispose;
      table->slots[kPrefix + kDestroy] = destroy;
      fill(table->state);
      if (__atomic_compare_exchange_n(&block->slots, &original, table->slots + kPrefix, false,
                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        (void)table.release();
    });
    return find(object);
  }

 private:
  // libstdc++'s _Sp_counted_base, unchanged since C++11.
  struct Block;
  using Slot = void (*)(Block*);
  struct Block {
    const Slot* slots;
  };
  static constexpr int kPrefix = 2, kSlots = 5, kDispose = 2, kDestroy = 3;

  struct Table {
    Slot slots[kPrefix + kSlots];
    const Slot* original;
    State state;
  };

  static Block* block_of(const Object& object) {
    Block* words[2];
    std::memcpy(words, static_cast<const void*>(&object), sizeof words);
    return words[0] != nullptr ? words[1] : nullptr;
  }
  static Table* table_of(const Slot* slots) {
    return reinterpret_cast<Table*>(const_cast<Slot*>(slots - kPrefix));
  }

  static void dispose(Block* block) {
    Table* table = table_of(block->slots);
    table->state.released([&] { table->original[kDispose](block); });
  }

  static void destroy(Block* block) {
    const Table* table = table_of(block->slots);
    block->slots = table->original;
    delete table;
    block->slots[kDestroy](block);
  }
};

// The state of an object whose end needs no record.
template <class Info>
struct Shared {
  std::shared_ptr<Info> info;

  template <class Release>
  void released(Release release) {
    release();
  }
};

}  // namespace xferprof::xrt_hooks
