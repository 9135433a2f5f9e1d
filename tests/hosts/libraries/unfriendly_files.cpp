// Preloaded, it makes the folder UNFRIENDLY_FOLDER behave like a poor network file system, which can neither
// map nor lock; or, with UNFRIENDLY_BYTES, like a disk on which no file can grow beyond that.
#include <dlfcn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

bool is_in_folder(int descriptor) {
  char link[40];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const char* folder = getenv("UNFRIENDLY_FOLDER");
  return descriptor >= 0 && folder != nullptr && readlink(link, path, sizeof path - 1) > 0 &&
         strncmp(path, folder, strlen(folder)) == 0;
}

bool is_poor(int descriptor) { return getenv("UNFRIENDLY_BYTES") == nullptr && is_in_folder(descriptor); }

}  // namespace

#define NEXT(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

void* mmap64(void* address, size_t bytes, int protection, int flags, int descriptor,
             off64_t offset) noexcept {
  if (!is_poor(descriptor)) return NEXT(mmap64)(address, bytes, protection, flags, descriptor, offset);
  errno = ENODEV;
  return MAP_FAILED;
}

int flock(int descriptor, int operation) noexcept {
  if (!is_poor(descriptor)) return NEXT(flock)(descriptor, operation);
  errno = ENOLCK;
  return -1;
}

ssize_t pwrite64(int descriptor, const void* data, size_t bytes, off64_t offset) {
  const char* limit = getenv("UNFRIENDLY_BYTES");
  if (limit == nullptr || offset + static_cast<off64_t>(bytes) <= atol(limit) || !is_in_folder(descriptor))
    return NEXT(pwrite64)(descriptor, data, bytes, offset);
  errno = ENOSPC;
  return -1;
}
