// The code that a process has mapped, and the unwinding of a copy of its stack, by libdw.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/observe/registers.h"

struct Dwfl;
struct Dwfl_Module;

namespace xferprof::observe {

struct CodeAddress {
  std::string_view path;  // valid until the next refresh()
  uint64_t address;       // as its module was linked
};

class AddressSpace {
 public:
  explicit AddressSpace(uint32_t pid) : pid_(pid) {}
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  // Reads what is mapped now, and returns whether that has changed. Of a process that has ended, the last is
  // kept.
  bool refresh();
  // It changes whenever some code has gone, as in an exec.
  uint64_t edition() const { return edition_; }

  // Innermost first, as far as the copy and the modules' unwinding tables reach. It needs no frame pointers.
  std::vector<CodeAddress> unwind(const StackCopy& copy);

  // The files that hold its code.
  std::vector<std::string> paths() const;
  std::optional<uint64_t> address_of(const std::string& path, std::string_view symbol);

 private:
  struct Mapped {
    std::string path;
    uint64_t base = 0;  // of the file's first segment
    uint64_t start = 0;
  };
  struct Opened {
    Dwfl_Module* module = nullptr;
    uint64_t bias = 0;
  };
  const Opened& open(const Mapped& mapped);
  std::optional<CodeAddress> locate(uint64_t address);
  bool attach();

  uint32_t pid_;
  std::map<uint64_t, Mapped> code_;    // by its end
  std::map<uint64_t, Opened> opened_;  // by its base
  std::shared_ptr<Dwfl> session_;
  bool attached_ = false;
  uint64_t edition_ = 0;
  // While unwinding.
  const StackCopy* copy_ = nullptr;
  std::vector<CodeAddress> frames_;
};

}  // namespace xferprof::observe
