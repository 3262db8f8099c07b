#include "check/finding.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

const fh_rule fh_rules[FH_FINDING_KINDS] = {
    [FH_OUT_OF_BOUNDS] = {"out-of-bounds", "A view or copy leaves the bytes that were allocated"},
    [FH_USE_AFTER_FREE] = {"use-after-free", "Freed memory or a destroyed object is used"},
    [FH_MISSING_SYNC] = {"missing-sync", "The host touches what queued work still uses"},
    [FH_STREAM_RACE] = {"stream-race", "Two unordered streams touch the same bytes, one writing"},
    [FH_UNINITIALIZED_READ] = {"uninitialized-read", "An operator reads bytes that nothing wrote"},
    [FH_HOST_ACCESS] = {"host-access", "Device memory is used as host memory, or the reverse"},
    [FH_BAD_INDEX] = {"bad-index", "An index is out of range"},
    [FH_BAD_WORKSPACE] = {"workspace", "A workspace is null, too small, or overlaps an operand"},
    [FH_OVERLAP] = {"overlap", "An output overlaps another operand or itself"},
    [FH_NO_DEVICE] = {"no-device", "A thread that never set a device does device work"},
    [FH_WRONG_CONTEXT] = {"context", "A stream or memory is used outside its device or context"},
    [FH_BAD_CAPTURE] = {"capture", "A graph capture holds a wait or a synchronous copy"},
    [FH_WRONG_CHIP] = {"chip", "The named chip refuses a call, or may refuse it"},
    [FH_LEAK] = {"leak", "Memory or an object is still alive at exit"},
    [FH_MAKES_NAN] = {"nan", "An operator makes NaN or infinity from finite inputs"},
    [FH_DISPUTED] = {"disputed", "Sources disagree on what an operator computes"},
    [FH_BAD_COLLECTIVE] = {"collective", "Ranks disagree, or one waits for what never comes"},
    [FH_FAILED_CALL] = {"failed-call", "A call is refused, and the program goes on"},
    [FH_WRONG_DTYPE] = {"dtype", "Bytes of one dtype are read as another"},
};

const char *const fh_severity_names[FH_SEVERITIES] = {"error", "warning", "note"};

static bool spells(const char *text, const char *name) {
  for (; *name; text++, name++) {
    if ((*text == '_' ? '-' : tolower((unsigned char)*text)) != *name) return false;
  }
  return *text == '\0';
}

int fh_rule_find(const char *name) {
  for (int kind = 0; kind < FH_FINDING_KINDS; kind++) {
    if (spells(name, fh_rules[kind].name)) return kind;
  }
  return -1;
}

const fh_frame *fh_location_of(const fh_party *party) {
  const fh_frame *best = NULL;
  int best_merit = -1;
  for (const fh_frame *frame = party->frames; frame < party->frames + party->depth; frame++) {
    const int merit = frame->role == FH_PLUMBING  ? 0
                      : !frame->file[0]           ? 1
                      : frame->role == FH_LIBRARY ? 2
                                                  : 3;
    if (merit <= best_merit) continue;
    best = frame;
    best_merit = merit;
  }
  return best;
}

static void print_frame(FILE *out, const char *word, const fh_frame *frame) {
  fprintf(out, "    %s %s ", word, frame->function[0] ? frame->function : "?");
  if (frame->file[0]) {
    fprintf(out, "(%s:%d)\n", frame->file, frame->line);
  } else {
    fprintf(out, "(%s+%#" PRIx64 ")\n", frame->module, frame->offset);
  }
}

static void print_party(FILE *out, const fh_party *party, int room) {
  if (party->depth > 0 && party->label[0]) fprintf(out, "  %s\n", party->label);
  const fh_frame *location = fh_location_of(party);
  bool is_cut = party->is_cut;
  for (const fh_frame *frame = party->frames; frame < party->frames + party->depth; frame++) {
    if (frame->role == FH_PLUMBING && frame != location) continue;
    if (room-- > 0 || frame == location) {
      print_frame(out, frame < location ? "in" : frame == location ? "at" : "by", frame);
    } else {
      is_cut = true;
    }
  }
  if (is_cut) fputs("    ... and more, which --frames shows\n", out);
}

void fh_report_print(const fh_report *report) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (!out) return;
  fprintf(out, "foothill: %s [%s] in %s\n  %s: %s\n", fh_severity_names[report->severity],
          fh_rules[report->kind].name, report->process, report->call, report->message);
  print_party(out, &report->culprit, report->printed_frames);
  print_party(out, &report->other, report->printed_frames);
  if (report->streams[0]) fprintf(out, "  %s\n", report->streams);
  if (report->fix[0]) fprintf(out, "  fix: %s\n", report->fix);
  fputc('\n', out);
  if (fclose(out) == 0) {
    fh_keep_utf8(text);
    fputs(text, stderr);
  }
  free(text);
}
