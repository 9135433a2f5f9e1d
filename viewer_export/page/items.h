// What the page draws: intervals with a style and a few facts, merged into blocks where detail is given up.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "core/analysis/model/critical_path.h"
#include "viewer_export/page/columns.h"
#include "viewer_export/page/detail.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

// The low bits of a style are its tint, a position in tint_names(). viewer/types.js has the same flags.
enum Style : uint32_t {
  kTintMask = 63,
  kInferred = 1 << 6,  // its start
  kBound = 1 << 7,     // its end
  kUnfinished = 1 << 8,
  kFailed = 1 << 9,
  kContinuous = 1 << 10,
  kBlock = 1 << 11,
  kClipped = 1 << 12,
  kSpacing = 1 << 13,
  kEndInferred = 1 << 14,
};

std::vector<std::string> tint_names();
uint32_t tint_of(IdleCause cause);
uint32_t tint_of(PathKind kind);

// The texts that the page needs, numbered from the empty one.
class PageTexts {
 public:
  explicit PageTexts(const Catalog& catalog) : catalog_(catalog) { number_of(""); }
  uint32_t number_of(std::string_view text);
  uint32_t number_of(SiteId site);
  const std::vector<std::string>& all() const { return texts_; }

 private:
  const Catalog& catalog_;
  std::vector<std::string> texts_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::unordered_map<SiteId, uint32_t> sites_;
};

// Its texts are looked up only if it is kept.
struct Item {
  Interval time;
  uint32_t style = 0;
  std::string_view name;
  std::string_view note;  // a transfer's bank, a call's detail or an xclbin's path
  SiteId site{};
  EventId id{};
  EventId call{};
  BufferId buffer{};
  DeviceId source{};  // of a copy between devices
  int64_t bytes = kUnknown;
  int64_t count = 1;
  Ns error_ns = 0;
  Ns idle_ns = 0;  // within a block
};

Item item_of(const Catalog& catalog, const Slice& slice, Clock clock);

inline constexpr std::array kItemColumns = {"start", "length", "style",  "idle",  "name",  "note",  "site",
                                            "id",    "call",   "buffer", "bytes", "count", "error", "source"};

// The items of one lane, which come in order of start.
class Series {
 public:
  // With `by_tint`, items of different tints never share a block, and keep their order only within a tint.
  Series(const Detail& detail, PageTexts& texts, bool by_tint)
      : detail_(detail), texts_(texts), by_tint_(by_tint) {}

  // Whether it would be kept as itself: if detail is exact, or it is the first in its cell to last a cell.
  bool keeps(const Item& item) const;
  void add(const Item& item);
  void finish();

  size_t size() const { return size_; }
  const Column& column(size_t index) const { return columns_[index]; }

 private:
  struct Block {
    Item sum;
    Item first;
    int64_t members = 0;
    Ns busy_ns = 0;
    Ns cell_end_ns = 0;
  };
  void flush(Block& block, Ns next_start_ns);
  void store(const Item& item);

  const Detail& detail_;
  PageTexts& texts_;
  bool by_tint_;
  std::array<Column, kItemColumns.size()> columns_;
  std::map<uint32_t, Block> blocks_;
  size_t size_ = 0;
  Ns last_end_ns_ = 0;
  Ns next_long_ns_ = kUnknown;
};

}  // namespace xferprof::timeline
