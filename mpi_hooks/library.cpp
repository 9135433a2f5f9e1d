#include "mpi_hooks/library.h"

#include <string>

#include "core/capture/guarded.h"
#include "core/interpose/hook.h"

namespace xferprof::mpi_hooks {
namespace {

using interpose::Import;

constexpr Abi kOpenMpi{-2, -4, 1, 0, false};
constexpr Abi kMpich{-1, -3, ~MpiWord{0}, 1, true};

const Abi* recognise_library() {
  static Import<int(char*, int*)> get_version("PMPI_Get_library_version");
  static Import<int(int*, int*)> get_standard_abi("PMPI_Abi_get_version");
  constexpr size_t kLongestVersion = 8192;  // MPICH's MPI_MAX_LIBRARY_VERSION_STRING
  std::string version(kLongestVersion, '\0');
  int length = 0;
  if (get_version.get() == nullptr || get_version.get()(version.data(), &length) != 0) return nullptr;
  // A library that was built for MPI 5's standard ABI has neither's constants.
  int major = -1;
  int minor = -1;
  if (get_standard_abi.get() != nullptr && get_standard_abi.get()(&major, &minor) == 0 && major >= 0)
    return nullptr;
  if (version.find("Open MPI") != std::string::npos) return &kOpenMpi;
  for (const char* family : {"MPICH", "MVAPICH", "Intel(R) MPI"})
    if (version.find(family) != std::string::npos) return &kMpich;
  return nullptr;
}

}  // namespace

const Abi* abi_of_library() {
  static std::atomic<bool> asked{false};
  static std::atomic<const Abi*> abi{nullptr};
  if (!asked) asked = capture::guarded([] { abi = recognise_library(); });
  return abi;
}

Ranks ranks_of(MpiWord communicator) {
  using Query = Import<int(MpiWord, int*)>;
  static Query rank("PMPI_Comm_rank");
  static Query size("PMPI_Comm_size");
  static Query joins_two("PMPI_Comm_test_inter");
  static Query remote_size("PMPI_Comm_remote_size");
  const auto ask = [&](Query& query) {
    int answer = 0;
    return query.get() != nullptr && query.get()(communicator, &answer) == 0 ? answer : 0;
  };
  const int local = ask(size);
  const bool two_groups = ask(joins_two) != 0;
  return {ask(rank), local, two_groups ? ask(remote_size) : local, two_groups};
}

capture::Text name_of_communicator(MpiWord communicator) {
  static Import<int(MpiWord, char*, int*)> get_name("PMPI_Comm_get_name");
  char name[512] = "";
  int length = 0;
  if (get_name.get() != nullptr && get_name.get()(communicator, name, &length) == 0 && length == 0)
    snprintf(name, sizeof name, "unnamed, of %d ranks", ranks_of(communicator).local);
  // Interning costs system calls, and a thread mostly stays with one communicator.
  static thread_local char last_name[64];
  static thread_local capture::Text last_text;
  if (std::strcmp(name, last_name) != 0) {
    last_text = capture::intern(name);
    last_name[std::string_view(name).copy(last_name, sizeof last_name - 1)] = '\0';
  }
  return last_text;
}

int64_t bytes_of(int64_t count, MpiWord type) {
  static Import<int(MpiWord, int64_t*)> get_size("PMPI_Type_size_x");
  if (count == 0) return 0;  // the type may then be none
  int64_t size = 0;
  const bool known = count > 0 && get_size.get() != nullptr && get_size.get()(type, &size) == 0 && size >= 0;
  return known ? count * size : kUnknownBytes;
}

// A count is negative, MPI_UNDEFINED, if the message ends within an element or an int cannot hold it.
int64_t bytes_received(MpiWord status, MpiWord type) {
  static Import<int(MpiWord, MpiWord, int64_t*)> get_large_count("PMPI_Get_count_c");
  static Import<int(MpiWord, MpiWord, int*)> get_count("PMPI_Get_count");
  if (int64_t count = 0; get_large_count.get() != nullptr && get_large_count.get()(status, type, &count) == 0)
    return bytes_of(count, type);
  int count = 0;
  return get_count.get() != nullptr && get_count.get()(status, type, &count) == 0 ? bytes_of(count, type)
                                                                                  : kUnknownBytes;
}

}  // namespace xferprof::mpi_hooks
