// Finds the bytes that each task uses, and so the earlier tasks that it must not overtake.
#include <set>

#include "core/analysis/model/byte_map.h"

namespace xferprof {
namespace {

// Older readers of the same bytes are as good as done by the time that so many more were asked for.
constexpr size_t kMostReaders = 16;
constexpr size_t kMostHazards = 64;

Use resolve(const Graph& graph, BufferId buffer, int64_t offset_bytes, int64_t bytes, Access access) {
  const auto find_buffer = [&](BufferId id) {
    const auto row = graph.buffers.find(id);
    return row != graph.buffers.end() ? &row->second : nullptr;
  };
  Use use = resolve_use(find_buffer, buffer, offset_bytes, bytes);
  use.access = access;
  return use;
}

void find_uses(const Catalog& catalog, Graph& graph) {
  graph.uses.resize(graph.program.tasks.size());
  auto arg = graph.run_args.begin();
  for (size_t at = 0; at < graph.uses.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    std::vector<Use>& uses = graph.uses[at];
    if (task.kind == TaskKind::run) {
      for (; arg != graph.run_args.end() && arg->run == graph.runs[task.row].id; ++arg) {
        if (arg->buffer == BufferId::none) continue;
        const Access access =
            arg->parameter == ParameterId::none ? Access::unknown : catalog.parameters[arg->parameter].access;
        uses.push_back(resolve(graph, arg->buffer, arg->offset_bytes, arg->bytes, access));
        uses.back().parameter = arg->parameter;
      }
      continue;
    }
    const Transfer& row = graph.transfers[task.row];
    if (row.buffer == BufferId::none) continue;
    uses.push_back(resolve(graph, row.buffer, row.offset_bytes, row.bytes,
                           row.direction == Direction::d2h ? Access::read : Access::write));
    if (row.src_buffer != BufferId::none)
      uses.push_back(resolve(graph, row.src_buffer, 0, kUnknown, Access::read));
  }
}

// By buffer. Bit 0: it is uploaded; bit 1: downloaded.
using Moves = std::map<BufferId, unsigned>;

void note_moves(const Graph& graph, Moves& moves) {
  for (size_t at = 0; at < graph.uses.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    if (task.kind == TaskKind::run || task.kind == TaskKind::copy || graph.transfers[task.row].implicit)
      continue;
    for (const Use& use : graph.uses[at]) moves[use.root] |= use.access == Access::write ? 1U : 2U;
  }
}

// An address inside a buffer seems to reach to its end, and an argument's direction is often not declared.
// The transfers say more about both.
void refine_arguments(Moves& moves, Graph& graph) {
  std::map<std::pair<BufferId, int64_t>, int64_t> slice_ends;
  std::set<std::pair<BufferId, int64_t>> argument_starts;
  for (size_t at = 0; at < graph.uses.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    for (const Use& use : graph.uses[at]) {
      if (task.kind == TaskKind::run) {
        argument_starts.emplace(use.root, use.begin);
      } else if (task.kind != TaskKind::copy && !graph.transfers[task.row].implicit) {
        int64_t& end = slice_ends[{use.root, use.begin}];
        end = std::max(end, use.end);
      }
    }
  }
  for (size_t at = 0; at < graph.uses.size(); ++at) {
    if (graph.program.tasks[at].kind != TaskKind::run) continue;
    for (Use& use : graph.uses[at]) {
      const auto next = argument_starts.upper_bound({use.root, use.begin});
      const auto slice = slice_ends.find({use.root, use.begin});
      const bool followed = next != argument_starts.end() && next->first == use.root;
      if (followed)
        use.end = std::min(use.end, std::max(next->second, slice == slice_ends.end() ? 0 : slice->second));
      constexpr Access kByMoves[] = {Access::unknown, Access::read, Access::write, Access::both};
      const unsigned moved = moves[use.root];
      // A buffer that may be read and written says less than the way in which its bytes travel.
      if (use.access == Access::unknown || use.access == Access::both) use.access = kByMoves[moved];
    }
  }
}

struct Users {
  Index writer = kNoIndex;
  std::vector<Index> readers;
};

void find_hazards(Graph& graph) {
  ByteMap<Users> bytes;
  for (Index at = 0; at < graph.uses.size(); ++at) {
    std::vector<Index> after;
    for (const Use& use : graph.uses[at]) {
      const bool writes = use.access != Access::read;
      bytes.for_each(use, [&](Users& users) {
        if (users.writer != kNoIndex) after.push_back(users.writer);
        if (writes) {
          after.insert(after.end(), users.readers.begin(), users.readers.end());
          return;
        }
        if (users.readers.size() == kMostReaders) users.readers.erase(users.readers.begin());
        users.readers.push_back(at);
      });
      if (writes) bytes.assign(use, {at, {}});
    }
    // XRT uploads a buffer that is two arguments twice, and at once.
    const std::vector<Task>& tasks = graph.program.tasks;
    const auto is_itself = [&](Index other) {
      return other == at || (tasks[other].step == tasks[at].step && tasks[other].kind == TaskKind::upload &&
                             tasks[at].kind == TaskKind::upload);
    };
    after.erase(std::remove_if(after.begin(), after.end(), is_itself), after.end());
    std::sort(after.begin(), after.end());
    after.erase(std::unique(after.begin(), after.end()), after.end());
    graph.program.tasks[at].after_for_data.assign(
        after.end() - static_cast<ptrdiff_t>(std::min(after.size(), kMostHazards)), after.end());
  }
}

}  // namespace

void trace_data_flow(const Catalog& catalog, const std::vector<Graph*>& graphs) {
  Moves moves;
  for (Graph* graph : graphs) {
    find_uses(catalog, *graph);
    note_moves(*graph, moves);
  }
  for (Graph* graph : graphs) {
    refine_arguments(moves, *graph);
    find_hazards(*graph);
  }
}

}  // namespace xferprof
