// MPI's blocking calls.
#include <array>
#include <tuple>

#include "core/capture/guarded.h"
#include "core/capture/scope.h"
#include "core/interpose/hook.h"
#include "mpi_hooks/call_bytes.h"

namespace xferprof::mpi_hooks {
namespace {

using namespace capture;
constexpr int kNone = -1;

struct Signature {
  const char* name;
  int communicator;  // its place among the arguments
  int64_t (*bytes)(const Given&) = nullptr;
  int status = kNone;  // the place of that which says how much arrived
};

// A large-count form is recorded under the plain name, as the ranks of one collective may mix the two.
template <const Signature& kSignature, bool kLargeCounts, class... Words>
int call_mpi(Words... arguments) {
  static Function function(kSignature.name, Api::mpi, Role::mpi);
  const Scope scope(Api::mpi);
  std::array<MpiWord, sizeof...(Words)> words{arguments...};
  const auto word_at = [&](int place) { return place != kNone ? words[place] : 0; };
  const Abi* abi = scope && kSignature.bytes != nullptr ? abi_of_library() : nullptr;
  std::array<int64_t, 8> own_status;  // larger than any implementation's
  if constexpr (kSignature.status != kNone)
    if (abi != nullptr && words[kSignature.status] == abi->ignored_status)
      words[kSignature.status] = reinterpret_cast<MpiWord>(own_status.data());

  Call call(scope, function);
  const int result = std::apply(interpose::real<call_mpi<kSignature, kLargeCounts, Words...>>(), words);
  if (call.returned(result, result != 0) != 0 || !scope) return result;
  if (abi == nullptr && kSignature.communicator == kNone) return result;
  guarded([&] {
    const MpiWord communicator = word_at(kSignature.communicator);
    const int64_t bytes =
        abi != nullptr
            ? kSignature.bytes({*abi, words.data(), communicator, word_at(kSignature.status), kLargeCounts})
            : kUnknownBytes;
    call.detail(Key::none, bytes,
                kSignature.communicator != kNone ? name_of_communicator(communicator) : Text::none);
  });
  return result;
}

template <const Signature& kSignature, bool kLargeCounts, size_t... kIndex>
constexpr auto mpi_hook(std::index_sequence<kIndex...>) {
  return &call_mpi<kSignature, kLargeCounts, std::conditional_t<kIndex >= 0, MpiWord, void>...>;
}

#define MPI_FORM(name, large_counts, arguments, symbol) \
  XFERPROF_HOOK((*mpi_hook<k##name, large_counts>(std::make_index_sequence<arguments>())), symbol)
#define MPI_HOOK(name, arguments, ...)                    \
  constexpr Signature k##name{"MPI_" #name, __VA_ARGS__}; \
  MPI_FORM(name, false, arguments, "MPI_" #name)
// With 32 bits a large count is two words, and the places would be wrong.
#if __SIZEOF_POINTER__ == 8
#define MPI_HOOKS(name, arguments, ...)   \
  MPI_HOOK(name, arguments, __VA_ARGS__); \
  MPI_FORM(name, true, arguments, "MPI_" #name "_c")
#else
#define MPI_HOOKS MPI_HOOK
#endif

MPI_HOOK(Barrier, 1, 0);
MPI_HOOKS(Bcast, 5, 4, broadcast_bytes);
MPI_HOOKS(Reduce, 7, 6, reduce_bytes);
MPI_HOOKS(Allreduce, 6, 5, allreduce_bytes);
MPI_HOOKS(Scan, 6, 5, allreduce_bytes);
MPI_HOOKS(Exscan, 6, 5, allreduce_bytes);
MPI_HOOKS(Reduce_scatter_block, 6, 5, reduce_scatter_block_bytes);
MPI_HOOKS(Reduce_scatter, 6, 5, reduce_scatter_bytes);
MPI_HOOKS(Gather, 8, 7, gather_bytes);
MPI_HOOKS(Gatherv, 9, 8, gatherv_bytes);
MPI_HOOKS(Scatter, 8, 7, scatter_bytes);
MPI_HOOKS(Scatterv, 9, 8, scatterv_bytes);
MPI_HOOKS(Allgather, 7, 6, allgather_bytes);
MPI_HOOKS(Allgatherv, 8, 7, allgatherv_bytes);
MPI_HOOKS(Alltoall, 7, 6, alltoall_bytes);
MPI_HOOKS(Alltoallv, 9, 8, alltoallv_bytes);
MPI_HOOKS(Alltoallw, 9, 8, alltoallw_bytes);
MPI_HOOKS(Send, 6, 5, send_bytes);
MPI_HOOKS(Ssend, 6, 5, send_bytes);
MPI_HOOKS(Bsend, 6, 5, send_bytes);
MPI_HOOKS(Rsend, 6, 5, send_bytes);
MPI_HOOKS(Recv, 7, 5, receive_bytes, 6);
MPI_HOOKS(Mrecv, 5, kNone, receive_bytes, 4);
MPI_HOOKS(Sendrecv, 12, 10, exchange_bytes, 11);
MPI_HOOKS(Sendrecv_replace, 9, 7, replace_bytes, 8);
MPI_HOOK(Probe, 4, 2);
MPI_HOOK(Mprobe, 5, 2);
MPI_HOOK(Wait, 2, kNone);
MPI_HOOK(Waitall, 3, kNone);
MPI_HOOK(Waitany, 4, kNone);
MPI_HOOK(Waitsome, 5, kNone);

}  // namespace
}  // namespace xferprof::mpi_hooks
