// The kinds of finding, and a finished report. The `foothill` command shares this file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  FH_OUT_OF_BOUNDS,
  FH_USE_AFTER_FREE,
  FH_MISSING_SYNC,
  FH_STREAM_RACE,
  FH_UNINITIALIZED_READ,
  FH_HOST_ACCESS,
  FH_BAD_INDEX,
  FH_BAD_WORKSPACE,
  FH_OVERLAP,
  FH_NO_DEVICE,
  FH_WRONG_CONTEXT,
  FH_BAD_CAPTURE,
  FH_WRONG_CHIP,
  FH_LEAK,
  FH_MAKES_NAN,
  FH_DISPUTED,
  FH_BAD_COLLECTIVE,
  FH_FAILED_CALL,
  FH_WRONG_DTYPE,
  FH_FINDING_KINDS,
} fh_finding_kind;

typedef struct {
  const char *name, *summary;
} fh_rule;

extern const fh_rule fh_rules[FH_FINDING_KINDS];

// By name, in any letter case and with `_` for `-`; -1 if there is none.
int fh_rule_find(const char *name);

typedef enum { FH_ERROR, FH_WARNING, FH_NOTE, FH_SEVERITIES } fh_severity;

extern const char *const fh_severity_names[FH_SEVERITIES];

// Of native code, and as many again of Python.
enum { FH_MAX_FRAMES = 48 };

typedef enum {
  FH_OWN,       // the program's
  FH_LIBRARY,   // shown, but not where a finding is placed
  FH_PLUMBING,  // libc, the interpreter, PyTorch: only suppressions see it
} fh_frame_role;

// Texts are empty where nothing is known, and hold no control characters.
typedef struct {
  char function[128], file[320], module[64];
  char folder[256];  // that `file` is relative to, if it is and that could be found
  int32_t line;
  fh_frame_role role;
  uint64_t offset;  // in the module
} fh_frame;

typedef struct {
  char label[128];
  int32_t depth;
  bool is_cut;
  fh_frame frames[2 * FH_MAX_FRAMES];  // innermost first
} fh_party;

// The innermost of the program's own frames that has a line, or else the best there is, or null.
const fh_frame *fh_location_of(const fh_party *party);

// Plain bytes, so that it can pass from a process to its launcher.
typedef struct {
  fh_finding_kind kind;
  fh_severity severity;
  bool is_deferred;  // the launcher is to print it: the process's standard error leads elsewhere
  int32_t printed_frames;
  char process[200], call[64], message[640], streams[400], fix[256];
  fh_party culprit, other;
} fh_report;

// To standard error, in one write.
void fh_report_print(const fh_report *report);
