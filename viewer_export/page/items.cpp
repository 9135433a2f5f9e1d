#include "viewer_export/page/items.h"

#include <algorithm>

#include "core/analysis/statistics.h"

namespace xferprof::timeline {
namespace {

enum Tint : uint32_t {
  kH2d,
  kD2h,
  kD2d,
  kStream,
  kCache,
  kRun,
  kRegion,
  kCall,
  kWait,
  kCopy,
  kSetup,
  kMpi,
  kTints
};
constexpr std::string_view kTintNames =
    "h2d, d2h, d2d, stream, cache, run, region, call, wait, copy, setup, mpi";

Tint call_tint(CallRole role) {
  switch (role) {
    case CallRole::wait:
    case CallRole::poll:
      return kWait;
    case CallRole::host_read:
    case CallRole::host_write:
      return kCopy;
    case CallRole::setup:
    case CallRole::load:
    case CallRole::alloc:
    case CallRole::free:
      return kSetup;
    case CallRole::mpi:
      return kMpi;
    default:
      return kCall;
  }
}

Tint transfer_tint(const Transfer& transfer) {
  if (transfer.kind != TransferKind::dma) return transfer.kind == TransferKind::cache ? kCache : kStream;
  return transfer.direction == Direction::h2d ? kH2d : transfer.direction == Direction::d2h ? kD2h : kD2d;
}

void add_operation_facts(Item& item, const Operation& operation, Clock clock) {
  item.id = operation.id;
  item.call = operation.call;
  item.error_ns = std::max<Ns>(0, clock == Clock::wall ? operation.end_error_ns : operation.sim_error_ns);
  if (operation.status == Status::error) item.style |= kFailed;
  if (clock == Clock::simulated) {
    if (item.error_ns > 0) item.style |= kInferred | kEndInferred;
    return;
  }
  if (operation.start_timing == Timing::inferred || !known(operation.start_ns)) item.style |= kInferred;
  if (operation.end_timing == Timing::inferred) item.style |= kEndInferred;
  if (operation.end_timing != Timing::bound) return;
  item.style |= kBound;
  if (!known(operation.end_error_ns)) {
    item.error_ns = item.time.length_ns();
  } else if (known(operation.end_ns)) {
    item.error_ns = std::max<Ns>(0, item.error_ns - (operation.end_ns - item.time.end_ns));
  }
}

}  // namespace

std::vector<std::string> tint_names() {
  std::vector<std::string> names;
  for (unsigned tint = 0; tint < kTints; ++tint) names.emplace_back(code_name(kTintNames, tint));
  for (unsigned cause = 0; cause < code_count<IdleCause>(); ++cause) {
    names.push_back("idle-" + std::string(name_of(static_cast<IdleCause>(cause))));
  }
  for (size_t kind = 0; kind < kPathKinds; ++kind) {
    names.push_back("path-" + std::string(name_of(static_cast<PathKind>(kind))));
  }
  return names;
}

uint32_t tint_of(IdleCause cause) { return kTints + static_cast<uint32_t>(cause); }
uint32_t tint_of(PathKind kind) { return kTints + code_count<IdleCause>() + static_cast<uint32_t>(kind); }

uint32_t PageTexts::number_of(std::string_view text) {
  if (text.empty() && !texts_.empty()) return 0;
  const auto [entry, added] = numbers_.try_emplace(std::string(text), texts_.size());
  if (added) texts_.emplace_back(text);
  return entry->second;
}

uint32_t PageTexts::number_of(SiteId site) {
  const auto [entry, added] = sites_.try_emplace(site);
  if (added) {
    // Folders would crowd the tooltip and match every search; the table of calls has them.
    const std::string name = site_name(catalog_, site);
    const bool is_file = site != SiteId::none && catalog_.sites[site].file != TextId::none;
    entry->second = number_of(std::string_view(name).substr(is_file ? name.rfind('/') + 1 : 0));
  }
  return entry->second;
}

Item item_of(const Catalog& catalog, const Slice& slice, Clock clock) {
  Item item{slice.time, kRegion, slice_name(catalog, slice)};
  if (const auto* call = slice.as<Call>()) {
    item.style = call_tint(catalog.functions[call->function].role);
    if (call->status == Status::error) item.style |= kFailed;
    item.note = catalog.text(call->detail);
    item.site = call->site;
    item.id = call->id;
    item.buffer = call->buffer;
    item.bytes = call->bytes;
    item.count = std::max<int64_t>(1, call->count);
  } else if (const auto* transfer = slice.as<Transfer>()) {
    item.style = transfer_tint(*transfer);
    item.note = catalog.text(transfer->bank);
    item.buffer = transfer->buffer;
    item.source = transfer->src_device;
    item.bytes = transfer->bytes;
  } else if (const auto* run = slice.as<Run>()) {
    item.style = kRun;
    if (run->kind != RunKind::single) item.style |= run->kind == RunKind::spacing ? kSpacing : kContinuous;
  } else if (const auto* load = slice.as<XclbinLoad>()) {
    item.style = kSetup;
    item.note = catalog.text(load->path);
  }
  if (const Operation* operation = slice.operation()) add_operation_facts(item, *operation, clock);
  if (slice.unfinished) item.style |= kUnfinished;
  if (slice.clipped) item.style |= kClipped;
  return item;
}

bool Series::keeps(const Item& item) const {
  return detail_.exact_at(item.time.start_ns) ||
         (item.time.length_ns() >= detail_.cell_ns && item.time.start_ns >= next_long_ns_);
}

void Series::add(const Item& item) {
  if (detail_.exact_at(item.time.start_ns)) return store(item);
  const uint32_t tint = item.style & kTintMask;
  Block& block = blocks_[by_tint_ ? tint : 0];
  const bool kept = keeps(item);
  if (kept || item.time.start_ns >= block.cell_end_ns) flush(block, item.time.start_ns);
  if (kept) {
    next_long_ns_ = detail_.cell_end_ns(item.time.start_ns);
    return store(item);
  }
  Item& sum = block.sum;
  if (block.members++ == 0) {
    block.first = item;
    block.cell_end_ns = detail_.cell_end_ns(item.time.start_ns);
    sum = {{item.time.start_ns, item.time.start_ns}, tint | kBlock, item.name, item.note};
  }
  block.busy_ns += std::max<Ns>(0, item.time.end_ns - std::max(item.time.start_ns, sum.time.end_ns));
  sum.time.end_ns = std::max(sum.time.end_ns, item.time.end_ns);
  sum.count = block.members;
  if (item.bytes > 0) {
    sum.bytes = std::max<int64_t>(sum.bytes, 0);
    add_capped(sum.bytes, item.bytes);
  }
  if (sum.name != item.name) sum.name = {};
  if (sum.note != item.note) sum.note = {};
  if ((sum.style & kTintMask) != tint) sum.style = kCall | kBlock;
}

void Series::flush(Block& block, Ns next_start_ns) {
  if (block.members == 1) {
    store(block.first);
  } else if (block.members > 1) {
    // Neighbouring blocks share a row.
    block.sum.time.end_ns = std::min(block.sum.time.end_ns, next_start_ns);
    block.sum.idle_ns = std::max<Ns>(0, block.sum.time.length_ns() - block.busy_ns);
    store(block.sum);
  }
  block.members = block.busy_ns = 0;
}

void Series::finish() {
  for (auto& [tint, block] : blocks_) flush(block, std::numeric_limits<Ns>::max());
}

void Series::store(const Item& item) {
  auto& [start, length, style, idle, name, note, site, id, call, buffer, bytes, count, error, source] =
      columns_;
  start.add(item.time.start_ns - last_end_ns_);
  length.add(item.time.length_ns());
  style.add(item.style);
  idle.add(item.idle_ns);
  name.add(texts_.number_of(item.name));
  note.add(texts_.number_of(item.note));
  site.add(texts_.number_of(item.site));
  id.add_step(number(item.id));
  call.add_step(number(item.call));
  buffer.add_step(number(item.buffer));
  bytes.add(std::max<int64_t>(item.bytes, -1));
  count.add(item.count);
  error.add(item.error_ns);
  source.add(number(item.source));
  last_end_ns_ = item.time.end_ns;
  ++size_;
}

}  // namespace xferprof::timeline
