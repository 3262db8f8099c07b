#include "check/pages.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arith.h"

size_t fh_page_bytes(void) { return (size_t)getpagesize(); }

size_t fh_whole_pages(size_t bytes) {
  return (size_t)fh_round_up((int64_t)bytes, (int64_t)fh_page_bytes());
}

static char *map(char *start, size_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (start ? MAP_FIXED : 0);
  char *mapped = mmap(start, bytes, protection, flags, -1, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

char *fh_pages_claim(size_t bytes) { return map(NULL, bytes, PROT_NONE); }

void fh_pages_release(char *start, size_t bytes) { munmap(start, bytes); }

void fh_pages_seal(char *start, size_t bytes) { map(start, bytes, PROT_NONE); }

bool fh_pages_renew(char *start, size_t bytes) { return map(start, bytes, PROT_READ | PROT_WRITE); }

// An old size of 0 asks for a second mapping of the same pages.
bool fh_pages_alias(char *start, char *shared, size_t bytes) {
  return mremap(shared, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED;
}

static bool map_file(char *start, size_t bytes, int file) {
  return mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
}

bool fh_pages_twin(char *twin, char *original, size_t bytes, size_t kept) {
  const int file = memfd_create("foothill", MFD_CLOEXEC);
  if (file < 0) return false;
  const bool has_twin = ftruncate(file, (off_t)bytes) == 0 && map_file(twin, bytes, file);
  if (has_twin) memcpy(twin, original, kept);
  const bool has_both = has_twin && map_file(original, bytes, file);
  close(file);
  return has_both;
}

bool fh_page_lend(const char *address) {
  return fh_pages_renew((char *)((uintptr_t)address & -fh_page_bytes()), fh_page_bytes());
}
