#include "core/observe/python_stacks.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <codecvt>
#include <cstring>
#include <locale>
#include <system_error>

#include "core/observe/python_lines.h"

namespace xferprof::observe {
namespace {

// Bounds for what a torn read may claim.
constexpr size_t kMostPythonThreads = 1024;
constexpr size_t kMostPythonFrames = 256;
constexpr uint64_t kLongestContents = 1 << 20;
constexpr size_t kMostCodesKept = 1 << 14;
// CO_GENERATOR, CO_COROUTINE and CO_ASYNC_GENERATOR.
constexpr uint32_t kYieldingFlags = 0x20 | 0x80 | 0x200;

bool read_memory(uint32_t pid, uint64_t address, void* data, size_t bytes) {
  const iovec here{data, bytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
  const iovec there{reinterpret_cast<void*>(static_cast<uintptr_t>(address)), bytes};
  return process_vm_readv(static_cast<pid_t>(pid), &here, 1, &there, 1, 0) == static_cast<ssize_t>(bytes);
}

// 0 if it cannot be read.
template <class Value = uint64_t>
Value value_at(uint32_t pid, uint64_t address) {
  Value value = 0;
  return read_memory(pid, address, &value, sizeof value) ? value : 0;
}

// The start of a structure, read at once so that its fields belong together. Zeros if it cannot be read.
class Fields {
 public:
  Fields(uint32_t pid, uint64_t address, int last_offset_bytes) {
    if (!read_memory(pid, address, bytes_, last_offset_bytes + sizeof(uint64_t)))
      std::memset(bytes_, 0, sizeof bytes_);
  }
  template <class Value = uint64_t>
  Value at(int offset_bytes) const {
    Value value;
    std::memcpy(&value, bytes_ + offset_bytes, sizeof value);
    return value;
  }

 private:
  char bytes_[256] = {};
};

// Where libc keeps a thread's number in what a pthread_t points to. It is the same for the same libc.
size_t offset_of_thread_number() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pthread_t is that address
  const auto* words = reinterpret_cast<const int32_t*>(pthread_self());
  constexpr size_t kSearchedWords = 256;
  return sizeof *words * (std::find(words, words + kSearchedWords, syscall(SYS_gettid)) - words);
}

// From "python3.11" or "libpython3.11.so.1.0". Builds with a letter after it lay their objects out otherwise.
int minor_version_in(const std::string& name) {
  const size_t at = name.find("python3.");
  if (at == std::string::npos) return 0;
  char* rest = nullptr;
  const auto minor = static_cast<int>(std::strtol(name.c_str() + at + std::strlen("python3."), &rest, 10));
  return *rest == '\0' || *rest == '.' ? minor : -1;
}

}  // namespace

std::unique_ptr<PythonStacks> PythonStacks::find(uint32_t pid, AddressSpace& space) {
  for (const std::string& path : space.paths()) {
    const std::string name = path.substr(path.rfind('/') + 1);
    if (name.rfind("python", 0) != 0 && name.rfind("libpython", 0) != 0) continue;
    const std::optional<uint64_t> runtime = space.address_of(path, "_PyRuntime");
    const std::optional<uint64_t> code_type = space.address_of(path, "PyCode_Type");
    if (!runtime || !code_type) continue;
    if (uint64_t word = 0; !read_memory(pid, *runtime, &word, sizeof word)) {
      if (errno == ESRCH || errno == EFAULT) return nullptr;  // it has ended, or is still being mapped
      throw std::system_error(errno, std::generic_category());
    }
    int minor = minor_version_in(name);
    if (const std::optional<uint64_t> version =
            minor == 0 ? space.address_of(path, "Py_Version") : std::nullopt)
      minor = static_cast<int>(value_at(pid, *version) >> 16 & 0xff);
    for (const PythonLayout& layout : kPythonLayouts) {
      if (layout.minor == minor && sizeof(void*) == sizeof(uint64_t))
        return std::make_unique<PythonStacks>(pid, layout, *runtime, *code_type, space.edition());
    }
    throw std::system_error(ENOTSUP, std::generic_category());
  }
  return nullptr;
}

std::map<uint32_t, uint64_t> PythonStacks::threads() const {
  static const size_t number_offset_bytes = offset_of_thread_number();
  std::map<uint32_t, uint64_t> found;
  const uint64_t interpreter = value_at(pid_, runtime_ + layout_.main_interpreter);
  uint64_t thread = interpreter == 0 ? 0 : value_at(pid_, interpreter + layout_.first_thread);
  for (size_t count = 0; thread != 0 && count < kMostPythonThreads; ++count) {
    const Fields fields(pid_, thread, layout_.thread.id);
    const uint64_t id = fields.at(layout_.thread.id);
    found[layout_.minor < 11 ? value_at<uint32_t>(pid_, id + number_offset_bytes) : id] = thread;
    thread = fields.at(PythonLayout::kNextThread);
  }
  // In the child of a fork, some versions keep the parent's number for the thread that goes on.
  const auto is_parents = [&](uint32_t tid) {
    return access(("/proc/" + std::to_string(pid_) + "/task/" + std::to_string(tid)).c_str(), F_OK) != 0;
  };
  if (found.size() == 1 && found.count(pid_) == 0 && is_parents(found.begin()->first))
    return {{pid_, found.begin()->second}};
  return found;
}

std::string PythonStacks::contents_of(uint64_t object, int offset_bytes, size_t bytes_each) const {
  const uint64_t length = value_at(pid_, object + PythonLayout::kLengthOfObject);
  std::string contents(length <= kLongestContents ? length * bytes_each : 0, '\0');
  return read_memory(pid_, object + offset_bytes, contents.data(), contents.size()) ? contents : "";
}

std::string PythonStacks::string_at(uint64_t address) const {
  // Its state has two bits on interning, three for the bytes in a character, one "compact" and one "ASCII".
  const auto state = value_at<uint8_t>(pid_, address + PythonLayout::kStateOfString);
  const size_t bytes_each = state >> 2 & 7;
  if ((state & 0x40) != 0) return contents_of(address, layout_.characters.ascii, 1);
  if (bytes_each != 1 && bytes_each != 2 && bytes_each != 4) return "";
  const std::string units = contents_of(address, layout_.characters.other, bytes_each);
  std::u32string characters(units.size() / bytes_each, 0);
  for (size_t at = 0; at < characters.size(); ++at)
    std::memcpy(&characters[at], &units[at * bytes_each], bytes_each);
  return std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>("?").to_bytes(characters);
}

const PythonStacks::Code* PythonStacks::code_at(uint64_t address) {
  const Fields fields(pid_, address, layout_.code.line_table);
  if (fields.at(PythonLayout::kTypeOfObject) != code_type_) return nullptr;
  const uint64_t identity[] = {fields.at(layout_.code.file), fields.at(layout_.code.name),
                               fields.at(layout_.code.line_table)};
  if (codes_.size() == kMostCodesKept) codes_.clear();
  Code& code = codes_[address];
  if (std::memcmp(code.identity, identity, sizeof identity) != 0) {
    code = {{identity[0], identity[1], identity[2]},
            string_at(identity[0]),
            string_at(identity[1]),
            contents_of(identity[2], PythonLayout::kDataOfBytes, 1),
            fields.at<int32_t>(layout_.code.first_line),
            (fields.at<uint32_t>(layout_.code.flags) & kYieldingFlags) != 0};
  }
  return &code;
}

// The thread runs on meanwhile. A generator that yields forgets its caller, and would seem to be the whole
// stack.
bool PythonStacks::read_stack(uint64_t thread, std::vector<PythonFrame>& frames) {
  uint64_t frame = value_at(pid_, thread + layout_.thread.frame);
  if (layout_.thread.inner_frame != PythonLayout::kAbsent)
    frame = value_at(pid_, frame + layout_.thread.inner_frame);
  frames.clear();
  bool outermost_yields = false;
  for (size_t count = 0; frame != 0; ++count) {
    if (count == kMostPythonFrames) return true;
    const Fields fields(pid_, frame, layout_.frame.instruction);
    frame = fields.at(layout_.frame.back);
    const uint64_t address = fields.at(layout_.frame.code) & ~uint64_t{1};  // from 3.14 that bit is a tag
    const Code* code = code_at(address);
    // From 3.12 on, a frame without code of its own stands wherever C has called Python.
    if (layout_.minor >= 12 && address != 0 && (code == nullptr || code->file == "<shim>")) continue;
    if (code == nullptr) {
      frames.clear();
      return false;
    }
    outermost_yields = code->yields;
    const int64_t offset_bytes =
        layout_.code.instructions != PythonLayout::kAbsent
            ? static_cast<int64_t>(fields.at(layout_.frame.instruction) - address - layout_.code.instructions)
            : int64_t{fields.at<int32_t>(layout_.frame.instruction)} * (layout_.minor == 10 ? 2 : 1);
    const int64_t line = code->first_line + lines_after_first(layout_.minor, code->line_table, offset_bytes);
    frames.push_back({code->file, code->function, static_cast<uint32_t>(std::max<int64_t>(line, 0))});
  }
  return !outermost_yields;
}

std::vector<PythonFrame> PythonStacks::stack_of(uint64_t thread) {
  constexpr int kAttempts = 12;
  std::vector<PythonFrame> frames;
  for (int attempt = 1; !read_stack(thread, frames) && attempt < kAttempts; ++attempt) continue;
  return frames;
}

}  // namespace xferprof::observe
