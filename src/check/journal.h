// What the processes of one run share with their launcher: a file that starts with a tally, which
// each maps, followed by the reports, which each appends. So a crash loses nothing.
#pragma once

#include <sys/types.h>

#include "check/options.h"

#define FH_JOURNAL_VARIABLE "FOOTHILL_CHECK_JOURNAL"

typedef struct {
  dev_t stderr_device;  // the launcher's
  ino_t stderr_inode;
  char launchers_test[1024];  // PYTEST_CURRENT_TEST, if the launcher itself runs in a test
  _Atomic uint64_t launches, findings[FH_SEVERITIES], repeats, suppressed, unprinted;
  _Atomic uint64_t signatures[1 << 13];  // of the reports, to fold them across processes
  _Atomic uint64_t claims[FH_MAX_CLAIMS];
} fh_tally;

// Null if the file cannot be mapped.
fh_tally *fh_journal_map(const char *path);

// False if the signature was there already.
bool fh_tally_add_signature(fh_tally *tally, uint64_t signature);

// Prints the run's last lines, and says whether it passed.
bool fh_tally_conclude(const fh_tally *tally);
