// A loaded ELF object: the symbols that it defines, and the slots through which it reaches those it imports.
#pragma once

#include <link.h>

#include <functional>
#include <string_view>

namespace xferprof::interpose {

class ElfObject {
 public:
  explicit ElfObject(const dl_phdr_info& info);

  // Empty for the program itself.
  const char* path() const { return info_.dlpi_name; }
  std::string_view file_name() const;
  uintptr_t load_bias() const { return info_.dlpi_addr; }
  bool contains(const void* address) const;
  // Whether its file's name begins with one of these.
  bool is_named(std::initializer_list<std::string_view> prefixes) const;
  // Whether it is part of XRT, with its OpenCL and its profiler.
  bool is_xrt() const;

  // The default version of a function that it defines; null if there is none.
  void* find_function(const char* symbol) const;
  // `with_inline` adds the calls of its own inline functions, for which another object's copy may stand in.
  void for_each_import(const std::function<void(const char* symbol, void** slot)>& visit,
                       bool with_inline = false) const;
  // Stores into one of its slots, also a read-only one.
  void store(void** slot, void* value) const;

 private:
  struct Relocations {
    uintptr_t address = 0;
    size_t bytes = 0;
    bool with_addends = false;
  };
  const ElfW(Phdr) * segment_at(const void* address, ElfW(Word) type) const;
  void* definition(uint32_t index, const char* symbol) const;

  dl_phdr_info info_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* strings_ = nullptr;
  const ElfW(Half) * versions_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* sysv_hash_ = nullptr;
  Relocations relocations_[3] = {{}, {}, {0, 0, true}};  // PLT, REL, RELA
};

}  // namespace xferprof::interpose
