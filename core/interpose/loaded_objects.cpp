#include "core/interpose/loaded_objects.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <exception>

#include "core/interpose/hook.h"

namespace xferprof::interpose {
namespace {

std::atomic<bool> lock_trusted{true};

// A library's ELF header is at its load bias, unless it was linked for a fixed address.
bool find_program_headers(dl_phdr_info& info) {
  auto* header = reinterpret_cast<ElfW(Ehdr)*>(info.dlpi_addr);
  unsigned char resident = 0;
  if (mincore(header, 1, &resident) != 0 || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;
  info.dlpi_phdr = reinterpret_cast<const ElfW(Phdr)*>(info.dlpi_addr + header->e_phoff);
  info.dlpi_phnum = header->e_phnum;
  return true;
}

void walk_without_lock(const std::function<bool(const ElfObject&)>& visit) {
  const int error = errno;
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    dl_phdr_info info{map->l_addr, map->l_name, reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)),
                      static_cast<ElfW(Half)>(getauxval(AT_PHNUM))};
    if ((map == _r_debug.r_map || find_program_headers(info)) && visit(ElfObject(info))) break;
  }
  errno = error;
}

}  // namespace

void trust_loaders_lock(bool trusted) { lock_trusted = trusted; }

bool is_unwinding_safe() {
  bool safe = lock_trusted;
  if (safe) return true;
  walk_without_lock([&](const ElfObject& object) {
    if (!object.is_named({"libgcc_s."})) return false;
    object.for_each_import(
        [&](const char* symbol, void**) { safe = safe || std::strcmp(symbol, "_dl_find_object") == 0; });
    return true;
  });
  return safe;
}

void for_each_object(const std::function<bool(const ElfObject&)>& visit) {
  if (!lock_trusted) return walk_without_lock(visit);
  struct Context {
    const std::function<bool(const ElfObject&)>& visit;
    std::exception_ptr failure;
  } context{visit, nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) -> int {
        auto& context = *static_cast<Context*>(data);
        try {
          return context.visit(ElfObject(*info)) ? 1 : 0;
        } catch (...) {  // it must not unwind through the loader, which holds a lock
          context.failure = std::current_exception();
          return 1;
        }
      },
      &context);
  if (context.failure) std::rethrow_exception(context.failure);
}

void* find_symbol(const char* symbol) {
  void* address = nullptr;
  for_each_object(
      [&](const ElfObject& object) { return (address = object.find_function(symbol)) != nullptr; });
  return address;
}

void* find_symbol_beside(const void* address, const char* symbol) {
  void* found = nullptr;
  for_each_object([&](const ElfObject& object) {
    if (object.contains(address)) found = object.find_function(symbol);
    return found != nullptr;
  });
  return found;
}

}  // namespace xferprof::interpose
