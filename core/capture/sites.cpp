#include "core/capture/sites.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>
#include <map>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/names.h"
#include "core/capture/python_sites.h"
#include "core/interpose/loaded_objects.h"

namespace xferprof::capture {
namespace {

// Enough for XRT's and OpenCL's header wrappers when nothing is inlined.
constexpr int kWrapperDepth = 8;
// With room for the user's own wrappers and their callers.
constexpr int kDepth = 16;
// A frame's size may change, and its return address is then looked for in the wrong place. So small an error
// stays within any stack. Past a larger frame the chain goes on only within the known bounds of the thread's.
constexpr ptrdiff_t kSmallFrameBytes = 1024;
constexpr size_t kBuckets = 4096;
constexpr size_t kMostNodes = 65536;

// One return address in a chain. Nodes are never freed, so readers need no lock.
struct Node {
  const void* address;
  const Node* inner;
  const Node* next_in_bucket;
  Caller caller;
  bool is_large;
  bool has_left_capture;  // it, or a frame within, is not ours
  // One more than the distance from Origin::stack to the next return address; 0 ends the chain.
  mutable std::atomic<uint32_t> outer_offset_bytes;
  // The first caller that was met. Most frames have no other, and it needs no search.
  mutable std::atomic<const Node*> first_outer{nullptr};
};

std::atomic<const Node*> buckets[kBuckets];
size_t node_count = 0;

std::atomic<const Node*>& bucket_of(const Node* inner, const void* address) {
  const auto mixed =
      static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address) ^ reinterpret_cast<uintptr_t>(inner));
  return buckets[(mixed * 0x9e3779b1U) >> 20];
}

[[gnu::always_inline]] inline const Node* find_node(const Node* inner, const void* address) {
  const Node* node = bucket_of(inner, address).load(std::memory_order_acquire);
  while (node != nullptr && (node->address != address || node->inner != inner)) node = node->next_in_bucket;
  return node;
}

// It reads other functions' frames.
__attribute__((no_sanitize("address", "thread"))) const void* word_at(const char* place) {
  return *reinterpret_cast<const void* const*>(place);
}

struct StackBounds {
  uintptr_t low;
  uintptr_t high;  // 0 until asked for
};
[[gnu::tls_model("initial-exec")]] __thread StackBounds own_stack;

[[gnu::noinline]] void find_own_stack() {
  own_stack = {1, 1};
  guarded([] {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void* low = nullptr;
    size_t bytes = 0;
    if (pthread_attr_getstack(&attributes, &low, &bytes) == 0)
      own_stack = {reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + bytes};
    pthread_attr_destroy(&attributes);
  });
}

// False on a coroutine's stack, or a signal handler's.
bool is_within_own_stack(const char* from, size_t bytes) {
  if (own_stack.high == 0) find_own_stack();
  const auto start = reinterpret_cast<uintptr_t>(from);
  return start >= own_stack.low && start < own_stack.high && bytes <= own_stack.high - start;
}

struct Frame {
  const void* address;
  const char* stack;
  uint32_t outer_offset_bytes;
  bool is_large;
  uint32_t module;
  uintptr_t linked_address;
  bool in_capture;
  bool in_opencl_on_xrt;
  bool in_system_library;
};

struct Frames {
  Frame at[kDepth];
  int count;
  int most;
};

Frames unwind_from(Origin origin) {
  // Python tells its own lines, and the interpreter's many frames would only multiply the chains.
  const bool seeks_callers = !python_is_present.load(std::memory_order_relaxed);
  Frames frames{{{origin.return_address, origin.stack}}, 0, seeks_callers ? kDepth : kWrapperDepth};
  if (!interpose::is_unwinding_safe()) return {{frames.at[0]}, 1};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& found = *static_cast<Frames*>(data);
#ifdef __arm__
        const auto* address = reinterpret_cast<const void*>(_Unwind_GetGR(context, 15));
        const auto* stack = reinterpret_cast<const char*>(_Unwind_GetGR(context, 13));
#else
        const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(context));
        const auto* stack = reinterpret_cast<const char*>(_Unwind_GetCFA(context));
#endif
        if (found.count > 0 || address == found.at[0].address) found.at[found.count++] = {address, stack};
        return found.count < found.most ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  frames.count = std::max(frames.count, 1);
  for (int i = 0; i + 1 < frames.count; ++i) {
    Frame& frame = frames.at[i];
    const Frame& outer = frames.at[i + 1];
    if (frame.stack < origin.stack) break;
    frame.is_large = outer.stack - frame.stack > kSmallFrameBytes;
    if (frame.is_large && !(seeks_callers && is_within_own_stack(origin.stack, outer.stack - origin.stack)))
      break;
    for (const char* place = outer.stack; place > frame.stack && frame.outer_offset_bytes == 0;) {
      place -= sizeof(void*);
      if (word_at(place) == outer.address) frame.outer_offset_bytes = place - origin.stack + 1;
    }
  }
  return frames;
}

uint32_t module_id(const std::string& loaded_as) {
  const char* link = loaded_as.empty() ? "/proc/self/exe" : loaded_as.c_str();
  char path[PATH_MAX];
  struct stat file {};
  if (realpath(link, path) == nullptr || stat(path, &file) != 0) snprintf(path, sizeof path, "%s", link);
  const int64_t changed_ns = int64_t{file.st_mtim.tv_sec} * 1'000'000'000 + file.st_mtim.tv_nsec;
  const Locked locked(objects_lock);
  uint32_t& id = immortal<std::map<std::pair<std::string, int64_t>, uint32_t>>()[{path, changed_ns}];
  if (id == 0) id = add_name(Module{{}, file.st_size, changed_ns}, path);
  return id;
}

void locate(Frame& frame) {
  std::string path;
  bool found = false;
  interpose::for_each_object([&](const interpose::ElfObject& object) {
    if (!object.contains(frame.address)) return false;
    path = object.path();
    frame.linked_address = reinterpret_cast<uintptr_t>(frame.address) - object.load_bias();
    frame.in_capture = object.contains(buckets);
    frame.in_opencl_on_xrt = object.is_named({"libxrt++", "libxilinxopencl"});
    frame.in_system_library = object.is_xrt() || object.is_named({"libc.", "libc-", "libpthread", "libffi"});
    return found = true;
  });
  if (found) frame.module = module_id(path);
}

// Null if there is no room. Callers get half of it at most, so that each new line still finds some.
const Node* add_node(const Node* inner, Frame& frame, int depth) {
  locate(frame);
  const Locked locked(objects_lock);
  if (const Node* node = find_node(inner, frame.address)) return node;
  if (node_count >= (depth < kWrapperDepth ? kMostNodes : kMostNodes / 2)) return nullptr;
  ++node_count;
  const bool had_left_capture = inner != nullptr && inner->has_left_capture;
  const Site inner_site = inner != nullptr ? inner->caller.site : Site::none;
  const Caller caller{add_name(CodeSite{{}, inner_site, frame.module, frame.linked_address}),
                      had_left_capture ? inner->caller.is_opencl_on_xrt : frame.in_opencl_on_xrt};
  auto& bucket = bucket_of(inner, frame.address);
  return bucket = new Node{frame.address,
                           inner,
                           bucket,
                           caller,
                           frame.is_large,
                           had_left_capture || !frame.in_capture,
                           {frame.in_system_library ? 0 : frame.outer_offset_bytes}};
}

Caller learn_chain(Origin origin) {
  Frames frames = unwind_from(origin);
  const Node* inner = nullptr;
  for (int i = 0; i < frames.count; ++i) {
    Frame& frame = frames.at[i];
    const Node* node = find_node(inner, frame.address);
    if (node == nullptr) node = add_node(inner, frame, i);
    if (node == nullptr) {
      if (inner != nullptr) inner->outer_offset_bytes = 0;
      break;
    }
    if (node->outer_offset_bytes != frame.outer_offset_bytes)
      node->outer_offset_bytes = 0;  // its size varies
    if (inner != nullptr && inner->first_outer == nullptr) inner->first_outer = node;
    inner = node;
    if (node->outer_offset_bytes == 0) break;
  }
  return inner != nullptr ? inner->caller : Caller{};
}

[[gnu::noinline]] Caller learn_chain_unnoticed(Origin origin) {
  const int64_t start_ns = now_ns();
  Caller caller;
  guarded([&] { caller = learn_chain(origin); });
  note_first_use(start_ns);
  return caller;
}

}  // namespace

Caller find_caller(Origin origin) {
  for (const Node* node = find_node(nullptr, origin.return_address); node != nullptr;) {
    const uint32_t offset_bytes = node->outer_offset_bytes.load(std::memory_order_relaxed);
    if (offset_bytes == 0) return node->caller;
    if (node->is_large && !is_within_own_stack(origin.stack, offset_bytes - 1 + sizeof(void*)))
      return node->caller;
    const void* address = word_at(origin.stack + offset_bytes - 1);
    const Node* outer = node->first_outer.load(std::memory_order_acquire);
    node = outer != nullptr && outer->address == address ? outer : find_node(node, address);
  }
  return learn_chain_unnoticed(origin);
}

void forget_sites() {
  const Locked locked(objects_lock);
  for (auto& bucket : buckets) bucket = nullptr;
}

}  // namespace xferprof::capture
