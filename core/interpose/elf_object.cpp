#include "core/interpose/elf_object.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace xferprof::interpose {
namespace {

#if defined(__x86_64__)
constexpr unsigned kJumpSlot = R_X86_64_JUMP_SLOT, kGlobalData = R_X86_64_GLOB_DAT, kAbsolute = R_X86_64_64;
#elif defined(__aarch64__)
constexpr unsigned kJumpSlot = R_AARCH64_JUMP_SLOT, kGlobalData = R_AARCH64_GLOB_DAT,
                   kAbsolute = R_AARCH64_ABS64;
#elif defined(__arm__)
constexpr unsigned kJumpSlot = R_ARM_JUMP_SLOT, kGlobalData = R_ARM_GLOB_DAT, kAbsolute = R_ARM_ABS32;
#else
#error "the relocation types of this architecture are not listed"
#endif

constexpr unsigned kSymbolShift = sizeof(void*) == 8 ? 32 : 8;
constexpr ElfW(Half) kHiddenVersion = 0x8000;

}  // namespace

ElfObject::ElfObject(const dl_phdr_info& info) : info_(info) {
  const ElfW(Dyn)* entry = nullptr;
  for (int i = 0; i < info.dlpi_phnum; ++i)
    if (info.dlpi_phdr[i].p_type == PT_DYNAMIC)
      entry = reinterpret_cast<const ElfW(Dyn)*>(info.dlpi_addr + info.dlpi_phdr[i].p_vaddr);
  for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    const uintptr_t value = entry->d_un.d_ptr;
    // The loader relocates these addresses in most objects, but not in the vDSO.
    const uintptr_t address = value < info.dlpi_addr ? value + info.dlpi_addr : value;
    switch (entry->d_tag) {
      case DT_SYMTAB:
        symbols_ = reinterpret_cast<const ElfW(Sym)*>(address);
        break;
      case DT_STRTAB:
        strings_ = reinterpret_cast<const char*>(address);
        break;
      case DT_VERSYM:
        versions_ = reinterpret_cast<const ElfW(Half)*>(address);
        break;
      case DT_GNU_HASH:
        gnu_hash_ = reinterpret_cast<const uint32_t*>(address);
        break;
      case DT_HASH:
        sysv_hash_ = reinterpret_cast<const uint32_t*>(address);
        break;
      case DT_JMPREL:
        relocations_[0].address = address;
        break;
      case DT_PLTRELSZ:
        relocations_[0].bytes = value;
        break;
      case DT_PLTREL:
        relocations_[0].with_addends = value == DT_RELA;
        break;
      case DT_REL:
        relocations_[1].address = address;
        break;
      case DT_RELSZ:
        relocations_[1].bytes = value;
        break;
      case DT_RELA:
        relocations_[2].address = address;
        break;
      case DT_RELASZ:
        relocations_[2].bytes = value;
        break;
      default:
        break;
    }
  }
}

std::string_view ElfObject::file_name() const {
  const std::string_view whole = path();
  return whole.substr(whole.rfind('/') + 1);
}

bool ElfObject::is_named(std::initializer_list<std::string_view> prefixes) const {
  const std::string_view name = file_name();
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](auto prefix) { return name.rfind(prefix, 0) == 0; });
}

bool ElfObject::is_xrt() const {
  return is_named({"libxrt_core", "libxrt_hwemu", "libxrt_swemu", "libxrt_noop", "libxrt_driver", "libxrt++",
                   "libxilinxopencl", "libxdp_"});
}

const ElfW(Phdr) * ElfObject::segment_at(const void* address, ElfW(Word) type) const {
  for (int i = 0; i < info_.dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = info_.dlpi_phdr[i];
    if (segment.p_type == type &&
        reinterpret_cast<uintptr_t>(address) - (info_.dlpi_addr + segment.p_vaddr) < segment.p_memsz)
      return &segment;
  }
  return nullptr;
}

bool ElfObject::contains(const void* address) const { return segment_at(address, PT_LOAD) != nullptr; }

void* ElfObject::definition(uint32_t index, const char* symbol) const {
  const ElfW(Sym)& entry = symbols_[index];
  const bool found = entry.st_shndx != SHN_UNDEF && ELF32_ST_TYPE(entry.st_info) == STT_FUNC &&
                     (versions_ == nullptr || (versions_[index] & kHiddenVersion) == 0) &&
                     std::strcmp(strings_ + entry.st_name, symbol) == 0;
  return found ? reinterpret_cast<void*>(info_.dlpi_addr + entry.st_value) : nullptr;
}

void* ElfObject::find_function(const char* symbol) const {
  if (symbols_ == nullptr || strings_ == nullptr) return nullptr;
  if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
    uint32_t hash = 5381;
    for (const char* c = symbol; *c != '\0'; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
    const uint32_t first_hashed = gnu_hash_[1];
    const uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / 4);
    const uint32_t* chain = buckets + gnu_hash_[0];
    for (uint32_t index = buckets[hash % gnu_hash_[0]]; index != 0 && index >= first_hashed; ++index) {
      const uint32_t entry = chain[index - first_hashed];
      if (void* address = (entry | 1) == (hash | 1) ? definition(index, symbol) : nullptr) return address;
      if ((entry & 1) != 0) break;
    }
  } else if (sysv_hash_ != nullptr && sysv_hash_[0] != 0) {
    uint32_t hash = 0;
    for (const char* c = symbol; *c != '\0'; ++c) {
      hash = (hash << 4) + static_cast<unsigned char>(*c);
      hash = (hash ^ ((hash & 0xf0000000) >> 24)) & 0x0fffffff;
    }
    const uint32_t* chain = sysv_hash_ + 2 + sysv_hash_[0];
    for (uint32_t index = sysv_hash_[2 + hash % sysv_hash_[0]]; index != 0; index = chain[index])
      if (void* address = definition(index, symbol)) return address;
  }
  return nullptr;
}

void ElfObject::for_each_import(const std::function<void(const char*, void**)>& visit,
                                bool with_inline) const {
  if (symbols_ == nullptr || strings_ == nullptr) return;
  for (const Relocations& table : relocations_) {
    const size_t step = table.with_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t offset = 0; table.address != 0 && offset + step <= table.bytes; offset += step) {
      const auto& relocation = *reinterpret_cast<const ElfW(Rel)*>(table.address + offset);
      const auto type = static_cast<unsigned>(relocation.r_info & ((uint64_t{1} << kSymbolShift) - 1));
      if (type != kJumpSlot && type != kGlobalData && type != kAbsolute) continue;
      const ElfW(Sym)& symbol = symbols_[relocation.r_info >> kSymbolShift];
      auto** slot = reinterpret_cast<void**>(info_.dlpi_addr + relocation.r_offset);
      const bool is_inline = with_inline && type == kJumpSlot && ELF64_ST_BIND(symbol.st_info) == STB_WEAK;
      if ((symbol.st_shndx == SHN_UNDEF || is_inline) &&
          reinterpret_cast<uintptr_t>(slot) % alignof(void*) == 0)
        visit(strings_ + symbol.st_name, slot);
    }
  }
}

void ElfObject::store(void** slot, void* value) const {
  const ElfW(Phdr)* segment = segment_at(slot, PT_LOAD);
  if (segment == nullptr || (segment->p_flags & PF_W) == 0) return;
  const auto page_bytes = static_cast<uintptr_t>(getpagesize());
  const uintptr_t page = reinterpret_cast<uintptr_t>(slot) & -page_bytes;
  // The loader protects only the whole pages of RELRO; the rest of its last page is ordinary data.
  const ElfW(Phdr)* relro = segment_at(slot, PT_GNU_RELRO);
  const bool read_only =
      relro != nullptr && page + page_bytes <= info_.dlpi_addr + relro->p_vaddr + relro->p_memsz;
  if (read_only && mprotect(reinterpret_cast<void*>(page), page_bytes, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
  if (read_only) mprotect(reinterpret_cast<void*>(page), page_bytes, PROT_READ);
}

}  // namespace xferprof::interpose
