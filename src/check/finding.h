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

enum { FH_MAX_FRAMES = 16 };

// Texts are empty where nothing is known, and hold no control characters.
typedef struct {
  char function[128], file[320], module[64];
  int32_t line;
  uint64_t offset;  // in the module
} fh_frame;

typedef struct {
  char label[128];
  int32_t depth;
  fh_frame frames[FH_MAX_FRAMES];  // innermost first
} fh_party;

// Plain bytes, so that it can pass from a process to its launcher.
typedef struct {
  fh_finding_kind kind;
  fh_severity severity;
  bool is_deferred;  // the launcher is to print it: the process's standard error leads elsewhere
  char process[64], call[64], message[640], fix[256];
  fh_party culprit, other;
} fh_report;

// To standard error, in one write.
void fh_report_print(const fh_report *report);
