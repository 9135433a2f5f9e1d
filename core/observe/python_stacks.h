// Reads the stacks of a running CPython from its memory. The interpreter is not stopped and runs no code of
// ours.
//
// A stack may change while it is read. Whatever is found is therefore checked for its type, and a stack that
// does not hold together is read again.
#pragma once

#include <unordered_map>

#include "core/observe/address_space.h"
#include "core/observe/python_layouts.h"

namespace xferprof::observe {

struct PythonFrame {
  std::string file;
  std::string function;
  uint32_t line;
};

class PythonStacks {
 public:
  // Null if the process has no interpreter. Throws std::system_error if it has one that cannot be read.
  static std::unique_ptr<PythonStacks> find(uint32_t pid, AddressSpace& space);

  PythonStacks(uint32_t pid, const PythonLayout& layout, uint64_t runtime, uint64_t code_type,
               uint64_t edition)
      : pid_(pid), layout_(layout), runtime_(runtime), code_type_(code_type), edition_(edition) {}

  // Whether the process still has this interpreter.
  bool is_in(const AddressSpace& space) const { return space.edition() == edition_; }
  // The address of each thread's state, by the system's number for the thread.
  std::map<uint32_t, uint64_t> threads() const;
  // Innermost first; empty if the thread runs no Python.
  std::vector<PythonFrame> stack_of(uint64_t thread);

 private:
  struct Code {
    uint64_t identity[3] = {};  // its file's, name's and table's addresses: its own may be used again
    std::string file;
    std::string function;
    std::string line_table;
    int32_t first_line = 0;
    bool yields = false;  // a generator or a coroutine
  };
  // False if the read looks torn. `frames` is then empty, or lacks its outer part.
  bool read_stack(uint64_t thread, std::vector<PythonFrame>& frames);
  // Null if there is no code object there.
  const Code* code_at(uint64_t address);
  std::string contents_of(uint64_t object, int offset_bytes, size_t bytes_each) const;
  std::string string_at(uint64_t address) const;

  uint32_t pid_;
  const PythonLayout& layout_;
  uint64_t runtime_;
  uint64_t code_type_;
  uint64_t edition_;
  std::unordered_map<uint64_t, Code> codes_;
};

}  // namespace xferprof::observe
