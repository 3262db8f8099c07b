// Time by operator, and peak memory. Each process keeps them in a mapped file, so that `foothill
// run` can print them however the process ends.
#pragma once

#include <stdint.h>

// It names the folder of those files.
#define FH_SUMMARY_VARIABLE "FOOTHILL_TRACE_SUMMARY"

enum { FH_SUMMARY_ROWS = 2048 };  // more than the library has calls

typedef struct {
  char name[96];
  int64_t calls, nanoseconds;
} fh_summary_row;

typedef struct {
  char process[256];
  uint64_t peak_bytes, row_count;
  fh_summary_row rows[FH_SUMMARY_ROWS];
} fh_summary;

// The caller serialises these calls. They do nothing until the first has been made.
void fh_summary_open(const char *path);
void fh_summary_after_fork(void);

// `name` is a string that lasts.
void fh_summary_add(const char *name, int64_t nanoseconds);
void fh_summary_memory(uint64_t bytes);
