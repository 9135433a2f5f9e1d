// The bytes of each kind of MPI call: those that this rank sends or, if it only receives, those that it
// receives. Each function reads only the arguments that MPI says are significant on this rank.
#pragma once

#include "mpi_hooks/library.h"

namespace xferprof::mpi_hooks {

// The arguments of a call that has succeeded.
struct Given {
  const Abi& abi;
  const MpiWord* words;
  MpiWord communicator;
  MpiWord status;
  bool large_counts;  // MPI 4's forms, whose counts have 64 bits
};

int64_t send_bytes(const Given& given);
int64_t receive_bytes(const Given& given);
int64_t exchange_bytes(const Given& given);
int64_t replace_bytes(const Given& given);
int64_t broadcast_bytes(const Given& given);
int64_t reduce_bytes(const Given& given);
int64_t allreduce_bytes(const Given& given);
int64_t reduce_scatter_block_bytes(const Given& given);
int64_t reduce_scatter_bytes(const Given& given);
int64_t gather_bytes(const Given& given);
int64_t gatherv_bytes(const Given& given);
int64_t scatter_bytes(const Given& given);
int64_t scatterv_bytes(const Given& given);
int64_t allgather_bytes(const Given& given);
int64_t allgatherv_bytes(const Given& given);
int64_t alltoall_bytes(const Given& given);
int64_t alltoallv_bytes(const Given& given);
int64_t alltoallw_bytes(const Given& given);

}  // namespace xferprof::mpi_hooks
