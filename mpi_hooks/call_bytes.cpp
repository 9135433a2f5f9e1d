// Above each function are the arguments of its calls; the numbers in it are places in that list.
#include "mpi_hooks/call_bytes.h"

namespace xferprof::mpi_hooks {
namespace {

int64_t count_at(const Given& given, int place) {
  return given.large_counts ? static_cast<int64_t>(given.words[place]) : static_cast<int>(given.words[place]);
}

int64_t count_for_rank(const Given& given, int place, int rank) {
  return given.large_counts ? reinterpret_cast<const int64_t*>(given.words[place])[rank]
                            : reinterpret_cast<const int*>(given.words[place])[rank];
}

int64_t sum_of_counts(const Given& given, int place, int ranks) {
  int64_t sum = 0;
  for (int rank = 0; rank < ranks; ++rank) sum += count_for_rank(given, place, rank);
  return sum;
}

// For a count that its type follows.
int64_t blocks_at(const Given& given, int place, int blocks = 1) {
  return bytes_of(count_at(given, place) * blocks, given.words[place + 1]);
}

int rank_at(const Given& given, int place) { return static_cast<int>(given.words[place]); }
bool takes_no_part(const Given& given, int place) { return rank_at(given, place) == given.abi.no_process; }
bool works_in_place(const Given& given) { return given.words[0] == given.abi.in_place; }

bool is_root(const Given& given, int place, const Ranks& ranks) {
  return rank_at(given, place) == (ranks.two_groups ? given.abi.root : ranks.own);
}

}  // namespace

// buffer, count, type, destination
int64_t send_bytes(const Given& given) { return takes_no_part(given, 3) ? 0 : blocks_at(given, 1); }

// buffer, capacity, type
int64_t receive_bytes(const Given& given) {
  return count_at(given, 1) == 0 ? 0 : bytes_received(given.status, given.words[2]);
}

// buffer, count, type, destination, tag, buffer, capacity, type
int64_t exchange_bytes(const Given& given) {
  if (!takes_no_part(given, 3)) return blocks_at(given, 1);
  return count_at(given, 6) == 0 ? 0 : bytes_received(given.status, given.words[7]);
}

// buffer, count, type, destination
int64_t replace_bytes(const Given& given) {
  return takes_no_part(given, 3) ? receive_bytes(given) : blocks_at(given, 1);
}

// buffer, count, type, root
int64_t broadcast_bytes(const Given& given) { return takes_no_part(given, 3) ? 0 : blocks_at(given, 1); }

// from, to, count, type, operation, root
int64_t reduce_bytes(const Given& given) { return takes_no_part(given, 5) ? 0 : blocks_at(given, 2); }

// from, to, count, type
int64_t allreduce_bytes(const Given& given) { return blocks_at(given, 2); }

// from, to, count for each rank, type
int64_t reduce_scatter_block_bytes(const Given& given) {
  return blocks_at(given, 2, ranks_of(given.communicator).local);
}

// from, to, counts, type
int64_t reduce_scatter_bytes(const Given& given) {
  return bytes_of(sum_of_counts(given, 2, ranks_of(given.communicator).local), given.words[3]);
}

// from, count, type, to, count from each rank, type, root
int64_t gather_bytes(const Given& given) {
  if (takes_no_part(given, 6)) return 0;
  if (rank_at(given, 6) == given.abi.root) return blocks_at(given, 4, ranks_of(given.communicator).peers);
  return allgather_bytes(given);
}

// from, count, type, to, counts, displacements, type, root
int64_t gatherv_bytes(const Given& given) {
  if (takes_no_part(given, 7)) return 0;
  if (rank_at(given, 7) == given.abi.root)
    return bytes_of(sum_of_counts(given, 4, ranks_of(given.communicator).peers), given.words[6]);
  return allgatherv_bytes(given);
}

// from, count for each rank, type, to, count, type, root
int64_t scatter_bytes(const Given& given) {
  if (takes_no_part(given, 6)) return 0;
  const Ranks ranks = ranks_of(given.communicator);
  return is_root(given, 6, ranks) ? blocks_at(given, 1, ranks.peers) : blocks_at(given, 4);
}

// from, counts, displacements, type, to, count, type, root
int64_t scatterv_bytes(const Given& given) {
  if (takes_no_part(given, 7)) return 0;
  const Ranks ranks = ranks_of(given.communicator);
  return is_root(given, 7, ranks) ? bytes_of(sum_of_counts(given, 1, ranks.peers), given.words[3])
                                  : blocks_at(given, 5);
}

// from, count, type, to, count from each rank, type
int64_t allgather_bytes(const Given& given) { return blocks_at(given, works_in_place(given) ? 4 : 1); }

// from, count, type, to, counts, displacements, type
int64_t allgatherv_bytes(const Given& given) {
  if (!works_in_place(given)) return blocks_at(given, 1);
  return bytes_of(count_for_rank(given, 4, ranks_of(given.communicator).own), given.words[6]);
}

// from, count for each rank, type, to, count from each rank, type
int64_t alltoall_bytes(const Given& given) {
  return blocks_at(given, works_in_place(given) ? 4 : 1, ranks_of(given.communicator).peers);
}

// from, counts, displacements, type, to, counts, displacements, type
int64_t alltoallv_bytes(const Given& given) {
  const int counts = works_in_place(given) ? 5 : 1;
  return bytes_of(sum_of_counts(given, counts, ranks_of(given.communicator).peers), given.words[counts + 2]);
}

// from, counts, displacements, types, to, counts, displacements, types
int64_t alltoallw_bytes(const Given& given) {
  const int counts = works_in_place(given) ? 5 : 1;
  const MpiWord types = given.words[counts + 2];
  int64_t sum = 0;
  for (int rank = 0, peers = ranks_of(given.communicator).peers; rank < peers; ++rank) {
    const MpiWord type = given.abi.handles_are_ints ? reinterpret_cast<const uint32_t*>(types)[rank]
                                                    : reinterpret_cast<const MpiWord*>(types)[rank];
    const int64_t bytes = bytes_of(count_for_rank(given, counts, rank), type);
    if (bytes == kUnknownBytes) return kUnknownBytes;
    sum += bytes;
  }
  return sum;
}

}  // namespace xferprof::mpi_hooks
