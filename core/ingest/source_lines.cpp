#include "core/ingest/source_lines.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>

namespace xferprof::ingest {
namespace {

using Words = std::initializer_list<std::string_view>;

bool begins_with_any(std::string_view text, Words prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](auto prefix) { return text.rfind(prefix, 0) == 0; });
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_library_module(std::string_view path) {
  return begins_with_any(
      base_name(path), {"libxferprof_capture", "libxrt", "libxilinxopencl", "libxdp_", "libOpenCL", "libpocl",
                        "libc.", "libc-", "libstdc++", "libpthread", "libffi", "ld-linux", "libpython"});
}

bool is_library_source(std::string_view path) {
  const Words folders = {"/include/c++/", "/include/xrt/",      "/xrt/include/",
                         "/CL/",          "/include/xferprof/", "/include/boost/"};
  return path.rfind("/usr/include/", 0) == 0 ||
         std::any_of(folders.begin(), folders.end(),
                     [&](auto folder) { return path.find(folder) != path.npos; }) ||
         begins_with_any(base_name(path), {"cl.hpp", "cl2.hpp", "opencl.hpp"});
}

bool is_library_symbol(std::string_view symbol) {
  return begins_with_any(symbol, {"_ZN3xrt", "_ZNK3xrt", "_ZN2cl", "_ZNK2cl", "_ZSt", "_ZNSt", "_ZNKSt",
                                  "_ZZNSt", "_ZN9__gnu_cxx"});
}

std::string demangled(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      symbol[0] == '_' ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, free);
  return name ? name.get() : symbol;
}

// Some compilers write no index of addresses.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;)
    if (dwarf_haspc(unit, address - bias) == 1) break;
  return unit;
}

// The functions that hold an address, outermost first: one real one, and those inlined into it.
void find_functions(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& found, int depth = 0) {
  constexpr int kDeepest = 256;
  Dwarf_Die die;
  if (depth > kDeepest || dwarf_child(&parent, &die) != 0) return;
  do {
    const int tag = dwarf_tag(&die);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) == 1) {
      if (is_function) found.push_back(die);
      return find_functions(die, address, found, depth + 1);
    }
    // A lambda's code is described within the function that it was written in, but lies outside it.
    if (found.empty() &&
        (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
         tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
      find_functions(die, address, found, depth + 1);
    if (!found.empty() && depth == 0) return;
  } while (dwarf_siblingof(&die, &die) == 0);
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

// Walks out of inlined functions, and keeps those in the user's source. `symbol` names the one real function.
// Nothing if the address has no line.
std::optional<std::vector<SourceLine>> find_lines(Dwarf_Die* unit, Dwarf_Addr address,
                                                  const std::string& symbol) {
  Dwarf_Line* innermost = dwarf_getsrc_die(unit, address);
  const char* file = innermost != nullptr ? dwarf_linesrc(innermost, nullptr, nullptr) : nullptr;
  int line = 0;
  Dwarf_Files* files = nullptr;
  if (file == nullptr || dwarf_lineno(innermost, &line) != 0 || dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return std::nullopt;
  // With a relative -I, only the whole path shows that a header is a library's.
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  const auto whole_path = [&](const char* path) -> std::string {
    return path[0] != '/' && folder != nullptr && folder[0] == '/' ? fmt::format("{}/{}", folder, path)
                                                                   : path;
  };
  std::vector<Dwarf_Die> functions;
  find_functions(*unit, address, functions);
  std::vector<SourceLine> lines;
  for (; file != nullptr; functions.pop_back()) {
    const bool inlined = functions.size() > 1;
    const char* name = inlined ? dwarf_diename(&functions.back()) : nullptr;
    if (const std::string path = whole_path(file); !is_library_source(path))
      lines.push_back(
          {std::filesystem::path(path).lexically_normal(), line, name != nullptr ? name : symbol});
    if (!inlined) break;
    file = dwarf_filesrc(files, number_of(functions.back(), DW_AT_call_file), nullptr, nullptr);
    line = static_cast<int>(number_of(functions.back(), DW_AT_call_line));
  }
  return lines;
}

}  // namespace

Dwfl_Module* SourceLines::open(const ModuleFile& file) {
  static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                        dwfl_offline_section_address, nullptr};
  const auto [entry, added] = opened_.try_emplace({file.path, file.changed_ns});
  Opened& opened = entry->second;
  if (!added) return opened.module;
  struct stat now {};
  if (stat(file.path.c_str(), &now) != 0 || !S_ISREG(now.st_mode) || now.st_size != file.bytes ||
      int64_t{now.st_mtim.tv_sec} * 1'000'000'000 + now.st_mtim.tv_nsec != file.changed_ns) {
    changed_.push_back(file.path);
    return nullptr;
  }
  opened.session.reset(dwfl_begin(&callbacks), dwfl_end);
  if (opened.session == nullptr) return nullptr;
  opened.module = dwfl_report_elf(opened.session.get(), "", file.path.c_str(), -1, 0, true);
  dwfl_report_end(opened.session.get(), nullptr, nullptr);
  return opened.module;
}

std::vector<SourceLine> SourceLines::look_up(const ModuleFile& file, uint64_t return_address) {
  if (file.path.empty() || is_library_module(file.path)) return {};
  SourceLine without_line{"", 0, fmt::format("{}+0x{:x}", base_name(file.path), return_address)};
  Dwfl_Module* module = open(file);
  if (module == nullptr) return {without_line};
  const Dwarf_Addr address = (return_address & ~uint64_t{sizeof(void*) == 4}) - 1;  // within the call itself
  GElf_Sym symbol;
  GElf_Off offset = 0;
  const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  const bool has_name = name != nullptr && offset < symbol.st_size;
  if (has_name) without_line.function = demangled(name);
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = unit_at(module, address, bias)) {
    if (auto lines = find_lines(unit, address - bias, without_line.function)) return std::move(*lines);
  }
  if (has_name && is_library_symbol(name)) return {};
  return {without_line};
}

const std::vector<SourceLine>& SourceLines::find(const ModuleFile& file, uint64_t return_address) {
  const auto [entry, added] = found_.try_emplace({return_address, file.path, file.changed_ns});
  if (added) entry->second = look_up(file, return_address);
  return entry->second;
}

}  // namespace xferprof::ingest
