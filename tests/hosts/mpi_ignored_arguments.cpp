// Three ranks give MPI_DATATYPE_NULL, with a count, wherever MPI says that it ignores the type.
#include <mpi.h>

#include "tests/hosts/host.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Ranks 0 and 1 are one group, with 0 as its root, and rank 2 is the other.
  MPI_Comm group{};
  MPI_Comm between{};
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 2 ? 0 : 2, 0, &between);
  constexpr int kCount = 10;
  int values[3 * kCount] = {rank};
  const MPI_Datatype ignored = MPI_DATATYPE_NULL;

  if (rank == 0) MPI_Gather(nullptr, kCount, ignored, values, kCount, MPI_INT, MPI_ROOT, between);
  if (rank == 1) MPI_Gather(nullptr, kCount, ignored, nullptr, kCount, ignored, MPI_PROC_NULL, between);
  if (rank == 2) MPI_Gather(values, kCount, MPI_INT, nullptr, kCount, ignored, 0, between);
  REQUIRE(rank != 0 || values[0] == 2);

  if (rank == 0) MPI_Scatter(values, kCount, MPI_INT, nullptr, kCount, ignored, MPI_ROOT, between);
  if (rank == 1) MPI_Scatter(nullptr, kCount, ignored, nullptr, kCount, ignored, MPI_PROC_NULL, between);
  if (rank == 2) MPI_Scatter(nullptr, kCount, ignored, values, kCount, MPI_INT, 0, between);

  MPI_Allgather(MPI_IN_PLACE, kCount, ignored, values, kCount, MPI_INT, MPI_COMM_WORLD);
  MPI_Alltoall(MPI_IN_PLACE, kCount, ignored, values, kCount, MPI_INT, MPI_COMM_WORLD);
  MPI_Send(values, kCount, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Finalize();
}
