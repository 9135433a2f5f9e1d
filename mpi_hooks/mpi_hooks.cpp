// MPI's blocking calls. No MPI header is used: a handle is a pointer in Open MPI and an int in MPICH, and
// either travels as one word.
#include "core/capture/guarded.h"
#include "core/capture/scope.h"
#include "core/interpose/hook.h"

namespace xferprof::mpi_hooks {
namespace {

using namespace capture;
using MpiWord = uintptr_t;
constexpr int kNone = -1;

// Where a function has its communicator, and the count and type of what this rank gives.
struct Signature {
  const char* name;
  int communicator;
  int count;
  int type;
  // The rank that it sends to, or its root. If that is negative (MPI_PROC_NULL, or MPI_ROOT between two
  // groups), MPI may ignore the count and type, and asking about the type would abort the job.
  int peer = kNone;
  // The count and type of what it receives, for a collective that works in place.
  int in_place_count = kNone;
  int in_place_type = kNone;
};

Text name_of_communicator(MpiWord communicator) {
  static interpose::Import<int(MpiWord, char*, int*)> get_name("PMPI_Comm_get_name");
  static interpose::Import<int(MpiWord, int*)> get_size("PMPI_Comm_size");
  char name[512] = "";
  int length = 0;
  int ranks = 0;
  if (get_name.get() != nullptr && get_name.get()(communicator, name, &length) == 0 && length == 0 &&
      get_size.get() != nullptr && get_size.get()(communicator, &ranks) == 0)
    snprintf(name, sizeof name, "unnamed, of %d ranks", ranks);
  // Interning costs system calls, and a thread mostly stays with one communicator.
  static thread_local char last_name[64];
  static thread_local Text last_text;
  if (std::strcmp(name, last_name) != 0) {
    last_text = intern(name);
    last_name[std::string_view(name).copy(last_name, sizeof last_name - 1)] = '\0';
  }
  return last_text;
}

int64_t bytes_given(const Signature& signature, const MpiWord* words) {
  static interpose::Import<int(MpiWord, int*)> get_size("PMPI_Type_size");
  if (signature.count == kNone || get_size.get() == nullptr) return -1;
  if (signature.peer != kNone && static_cast<int>(words[signature.peer]) < 0) return -1;
  // MPI_IN_PLACE is 1 in Open MPI and -1 in MPICH. The sending type may then be anything, and must not be
  // used.
  const bool in_place = signature.in_place_count != kNone && (words[0] == 1 || words[0] == ~MpiWord{0});
  const auto count = static_cast<int>(words[in_place ? signature.in_place_count : signature.count]);
  int size = 0;
  if (count == 0) return 0;
  const bool asked = get_size.get()(words[in_place ? signature.in_place_type : signature.type], &size) == 0;
  return asked && size >= 0 ? int64_t{count} * size : -1;  // a size beyond an int's is MPI_UNDEFINED
}

template <const Signature& kSignature, class... Words>
int call_mpi(Words... arguments) {
  static Function function(kSignature.name, Api::mpi, Role::mpi);
  const Scope scope(Api::mpi);
  Call call(scope, function);
  const int result = interpose::real<call_mpi<kSignature, Words...>>()(arguments...);
  if (call.returned(result, result != 0) != 0 || !scope || kSignature.communicator == kNone) return result;
  const MpiWord words[] = {arguments...};
  guarded([&] {
    call.detail(Key::none, bytes_given(kSignature, words),
                name_of_communicator(words[std::max(0, kSignature.communicator)]));
  });
  return result;
}

template <const Signature& kSignature, size_t... kIndex>
constexpr auto mpi_hook(std::index_sequence<kIndex...>) {
  return &call_mpi<kSignature, std::conditional_t<kIndex >= 0, MpiWord, void>...>;
}

#define MPI_HOOK(name, arguments, ...)                    \
  constexpr Signature k##name{"MPI_" #name, __VA_ARGS__}; \
  XFERPROF_HOOK(*mpi_hook<k##name>(std::make_index_sequence<arguments>()), "MPI_" #name)

MPI_HOOK(Barrier, 1, 0, kNone, kNone);
MPI_HOOK(Bcast, 5, 4, 1, 2, 3);
MPI_HOOK(Reduce, 7, 6, 2, 3, 5);
MPI_HOOK(Allreduce, 6, 5, 2, 3);
MPI_HOOK(Scan, 6, 5, 2, 3);
MPI_HOOK(Exscan, 6, 5, 2, 3);
MPI_HOOK(Reduce_scatter_block, 6, 5, 2, 3);
MPI_HOOK(Reduce_scatter, 6, 5, kNone, kNone);
MPI_HOOK(Gather, 8, 7, 1, 2, 6, 4, 5);
MPI_HOOK(Allgather, 7, 6, 1, 2, kNone, 4, 5);
MPI_HOOK(Alltoall, 7, 6, 1, 2, kNone, 4, 5);
// Of these, which count and type are valid depends on the rank.
MPI_HOOK(Scatter, 8, 7, kNone, kNone);
MPI_HOOK(Scatterv, 9, 8, kNone, kNone);
MPI_HOOK(Gatherv, 9, 8, kNone, kNone);
MPI_HOOK(Allgatherv, 8, 7, kNone, kNone);
MPI_HOOK(Alltoallv, 9, 8, kNone, kNone);
MPI_HOOK(Send, 6, 5, 1, 2, 3);
MPI_HOOK(Ssend, 6, 5, 1, 2, 3);
MPI_HOOK(Recv, 7, 5, 1, 2);
MPI_HOOK(Sendrecv, 12, 10, 1, 2, 3);
MPI_HOOK(Probe, 4, 2, kNone, kNone);
MPI_HOOK(Wait, 2, kNone, kNone, kNone);
MPI_HOOK(Waitall, 3, kNone, kNone, kNone);
MPI_HOOK(Waitany, 4, kNone, kNone, kNone);
MPI_HOOK(Waitsome, 5, kNone, kNone, kNone);

}  // namespace
}  // namespace xferprof::mpi_hooks
