// Each rank has a card, and all meet after each pass. Rank 1 dawdles, so the others' CUs wait for it.
#include <mpi.h>

#include "tests/hosts/vadd.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  run_scenario(argc, argv, {{"straggler", [] {
                               int rank = 0;
                               MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                               Vadd vadd(rank);
                               BufferSet set(vadd);
                               MPI_Barrier(MPI_COMM_WORLD);
                               for (int i = 0; i < 5; ++i) {
                                 set.pass(i);
                                 if (rank == 1) sleep_us(30'000);
                                 double values[100] = {1};
                                 MPI_Allreduce(MPI_IN_PLACE, values, 100, MPI_DOUBLE, MPI_SUM,
                                               MPI_COMM_WORLD);
                                 REQUIRE(values[0] > 1);
                               }
                             }}});
  MPI_Finalize();
}
