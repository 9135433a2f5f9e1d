// What the hooks ask of the MPI library. No MPI header is used: a handle is a pointer in Open MPI and an int
// in MPICH, and either travels as one word.
#pragma once

#include <cstdint>

#include "core/capture/names.h"

namespace xferprof::mpi_hooks {

using MpiWord = uintptr_t;
inline constexpr int64_t kUnknownBytes = -1;

// The constants that differ between implementations.
struct Abi {
  int no_process;  // MPI_PROC_NULL
  int root;        // MPI_ROOT
  MpiWord in_place;
  MpiWord ignored_status;
  bool handles_are_ints;
};
// Null for an implementation whose constants we do not know.
const Abi* abi_of_library();

struct Ranks {
  int own = 0;
  int local = 0;
  int peers = 0;  // the other group's, if the communicator joins two
  bool two_groups = false;
};
Ranks ranks_of(MpiWord communicator);
capture::Text name_of_communicator(MpiWord communicator);

// A type that is not valid aborts the job, so ask only about one that the call has used.
int64_t bytes_of(int64_t count, MpiWord type);
int64_t bytes_received(MpiWord status, MpiWord type);

}  // namespace xferprof::mpi_hooks
