#include "trace/summary.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *folder;         // null once making the file has failed
static fh_summary *summary;  // null until the process has done some work
static const char *names[FH_SUMMARY_ROWS];
static uint64_t peak_bytes;

void fh_summary_open(const char *path) { folder = strdup(path); }

void fh_summary_after_fork(void) {
  if (summary) munmap(summary, sizeof *summary);
  summary = NULL;
}

static void create_summary(void) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d-XXXXXX", folder, getpid());
  const int file = mkostemp(path, O_CLOEXEC);
  void *mapped = MAP_FAILED;
  if (file >= 0 && (errno = posix_fallocate(file, 0, sizeof *summary)) == 0) {
    mapped = mmap(NULL, sizeof *summary, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  if (mapped == MAP_FAILED) {
    warn("cannot keep a summary in %s", folder);
    free(folder);
    folder = NULL;
  } else {
    summary = mapped;
    snprintf(summary->process, sizeof summary->process, "%s", program_invocation_short_name);
    summary->peak_bytes = peak_bytes;
  }
  if (file >= 0) close(file);
}

void fh_summary_add(const char *name, int64_t nanoseconds) {
  if (folder && !summary) create_summary();
  if (!summary) return;
  size_t i = 0;
  while (i < summary->row_count && names[i] != name) i++;
  if (i == FH_SUMMARY_ROWS) return;
  fh_summary_row *row = &summary->rows[i];
  if (i == summary->row_count) {
    snprintf(row->name, sizeof row->name, "%s", names[i] = name);
    summary->row_count++;
  }
  row->calls++;
  row->nanoseconds += nanoseconds;
}

void fh_summary_memory(uint64_t bytes) {
  if (bytes > peak_bytes) peak_bytes = bytes;
  if (summary) summary->peak_bytes = peak_bytes;
}
