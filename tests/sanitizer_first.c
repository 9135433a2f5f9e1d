/* Preloaded by scripts/sanitize, so that programs which were not built with a sanitizer can load libraries
 * that were. */
#include <stdlib.h>

void SANITIZER_INIT(void);

/* The capture library starts from other libraries' initialisers, before its own would have called this. */
__attribute__((constructor)) static void start_sanitizer(void) { SANITIZER_INIT(); }

/* XRT asks for sizes that are no multiple of the alignment, which glibc allows and a sanitizer does not. */
void* aligned_alloc(size_t alignment, size_t bytes) {
  void* memory = NULL;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}
