// The checker's options, from FOOTHILL_CHECK_* variables. The `foothill` command shares this file.
#pragma once

#include <stdio.h>

#include "check/finding.h"

typedef struct fh_suppression fh_suppression;

typedef struct {
  uint32_t enabled;  // a bit for each kind
  bool is_strict;    // warnings count as errors
  uint64_t error_limit;
  int frames;  // to print
  fh_suppression *suppressions;
} fh_check_options;

// A bad value, or a bad suppressions file, ends the process with a message.
fh_check_options fh_check_options_read(void);
void fh_check_options_release(fh_check_options options);

// A line that begins with `one` serves a single finding. `claims` holds the signature that each has
// served, for all the processes of a run.
enum { FH_MAX_CLAIMS = 1 << 14 };

bool fh_is_suppressed(const fh_check_options *options, const fh_report *report, uint64_t signature,
                      _Atomic uint64_t *claims);

// The line that suppresses a report and no other, from malloc.
char *fh_suppression_for(const fh_report *report);

// Prints a message and ends the process with status 2: no verdict could be reached.
__attribute__((format(printf, 1, 2))) _Noreturn void fh_check_give_up(const char *format, ...);

// A block that is not null. Without memory the checker gives up.
__attribute__((returns_nonnull)) void *fh_check_need(void *block);
