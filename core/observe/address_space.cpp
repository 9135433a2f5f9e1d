#include "core/observe/address_space.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace xferprof::observe {
namespace {

constexpr size_t kDeepestStack = 128;
constexpr std::string_view kVdso = "[vdso]";

// The kernel gives every process the same code for reading the clock, and it has no file.
int open_own_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over
  const auto* image = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr || image->e_ident[EI_CLASS] != ELFCLASS64) return -1;
  const auto bytes = static_cast<size_t>(image->e_shoff) + size_t{image->e_shnum} * image->e_shentsize;
  const int descriptor = memfd_create("vdso", MFD_CLOEXEC);
  if (descriptor < 0 || write(descriptor, image, bytes) == static_cast<ssize_t>(bytes)) return descriptor;
  close(descriptor);
  return -1;
}

// Separate debug files are for ingest: the tables for unwinding are in the module itself.
int no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                  char**) {
  return -1;
}

}  // namespace

bool AddressSpace::refresh() {
  std::map<uint64_t, Mapped> code;
  std::ifstream maps("/proc/" + std::to_string(pid_) + "/maps");
  Mapped file;
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const uint64_t start = std::strtoull(line.c_str(), &rest, 16);
    const uint64_t end = std::strtoull(rest + 1, &rest, 16);
    const size_t name = line.find_first_of("/[");
    if (name == std::string::npos) continue;
    if (line.compare(name, std::string::npos, file.path) != 0) file = {line.substr(name), start};
    if (std::strncmp(rest, " r-x", 4) == 0) code[end] = {file.path, file.base, start};
  }
  const auto is_still_there = [&](const auto& entry) {
    const auto now = code.find(entry.first);
    return now != code.end() && now->second.path == entry.second.path &&
           now->second.base == entry.second.base;
  };
  if (code.empty()) return false;
  const bool only_grew = std::all_of(code_.begin(), code_.end(), is_still_there);
  if (only_grew && code.size() == code_.size()) return false;
  if (!only_grew) {
    session_.reset();
    opened_.clear();
    attached_ = false;
    ++edition_;
  }
  code_ = std::move(code);
  return true;
}

const AddressSpace::Opened& AddressSpace::open(const Mapped& mapped) {
  static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, no_debug_file, dwfl_offline_section_address,
                                        nullptr};
  const auto [entry, added] = opened_.try_emplace(mapped.base, Opened{nullptr, mapped.base});
  Opened& opened = entry->second;
  if (!added) return opened;
  if (session_ == nullptr) session_.reset(dwfl_begin(&callbacks), dwfl_end);
  const char* path = mapped.path.c_str();
  const int descriptor = mapped.path == kVdso ? open_own_vdso() : ::open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return opened;
  opened.module = dwfl_report_elf(session_.get(), path, path, descriptor, mapped.base, false);
  if (opened.module == nullptr) close(descriptor);
  if (Dwarf_Addr bias = 0; dwfl_module_getelf(opened.module, &bias) != nullptr) opened.bias = bias;
  return opened;
}

std::optional<CodeAddress> AddressSpace::locate(uint64_t address) {
  const auto found = code_.upper_bound(address);
  if (found == code_.end() || address < found->second.start) return std::nullopt;
  return CodeAddress{found->second.path, address - open(found->second).bias};
}

// It takes the architecture from a module, so one must be open.
bool AddressSpace::attach() {
  static const Dwfl_Thread_Callbacks callbacks{
      [](Dwfl*, void*, void**) { return pid_t{0}; },
      [](Dwfl*, pid_t, void* self, void** thread) { return (*thread = self) != nullptr; },
      [](Dwfl*, Dwarf_Addr address, Dwarf_Word* value, void* self) {
        const StackCopy& copy = *static_cast<AddressSpace*>(self)->copy_;
        const uint64_t offset_bytes = address - copy.registers[kStackPointer];
        uintptr_t word = 0;
        if (offset_bytes > copy.stack.size() || copy.stack.size() - offset_bytes < sizeof word) return false;
        std::memcpy(&word, copy.stack.data() + offset_bytes, sizeof word);
        *value = word;
        return true;
      },
      [](Dwfl_Thread* thread, void* self) {
        const uint64_t* registers = static_cast<AddressSpace*>(self)->copy_->registers;
        Dwarf_Word ordered[std::size(kInDwarfOrder)];
        for (size_t at = 0; at < std::size(ordered); ++at) ordered[at] = registers[kInDwarfOrder[at]];
        dwfl_thread_state_register_pc(thread, registers[kProgramCounter]);
        return dwfl_thread_state_registers(thread, 0, std::size(ordered), ordered);
      }};
  return attached_ = attached_ ||
                     dwfl_attach_state(session_.get(), nullptr, static_cast<pid_t>(pid_), &callbacks, this);
}

std::vector<CodeAddress> AddressSpace::unwind(const StackCopy& copy) {
  const std::optional<CodeAddress> innermost = locate(copy.registers[kProgramCounter]);
  if (!innermost) return {};
  copy_ = &copy;
  frames_.clear();
  // Each frame's module is opened just before libdw needs it to find the next frame.
  const auto on_frame = [](Dwfl_Frame* frame, void* data) -> int {
    auto& self = *static_cast<AddressSpace*>(data);
    Dwarf_Addr address = 0;
    if (!dwfl_frame_pc(frame, &address, nullptr)) return DWARF_CB_ABORT;
    // A return address may already belong to the next line, or the next function.
    const std::optional<CodeAddress> found = self.locate(self.frames_.empty() ? address : address - 1);
    if (found) self.frames_.push_back(*found);
    return found && self.frames_.size() < kDeepestStack ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  if (attach()) dwfl_getthread_frames(session_.get(), static_cast<pid_t>(pid_), on_frame, this);
  return frames_.empty() ? std::vector{*innermost} : frames_;
}

std::vector<std::string> AddressSpace::paths() const {
  std::vector<std::string> paths;
  paths.reserve(code_.size());
  for (const auto& [end, mapped] : code_) paths.push_back(mapped.path);
  return paths;
}

std::optional<uint64_t> AddressSpace::address_of(const std::string& path, std::string_view symbol) {
  const auto mapped =
      std::find_if(code_.begin(), code_.end(), [&](const auto& entry) { return entry.second.path == path; });
  Dwfl_Module* module = mapped == code_.end() ? nullptr : open(mapped->second).module;
  for (int at = dwfl_module_getsymtab(module) - 1; at > 0; --at) {
    GElf_Sym entry;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module, at, &entry, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && name == symbol && entry.st_shndx != SHN_UNDEF) return address;
  }
  return std::nullopt;
}

}  // namespace xferprof::observe
