#include "check/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "check/report.h"
#include "check/symbols.h"
#include "check/table.h"

static _Thread_local const fh_stack *running;
static fh_table lines;  // by the stack's address, which is its `site`

void fh_running_work_from(const fh_stack *stack) { running = stack; }

static void locate(fh_notice *notice) {
  if (!running) return;
  fh_check_lock();
  fh_table_entry *line = fh_table_enter(&lines, (uintptr_t)running);
  if (!line->pointer) line->pointer = fh_check_need(strdup(fh_stack_line(running).text));
  fh_copy_printable(notice->where, sizeof notice->where, line->pointer);
  notice->site = (uintptr_t)running;
  fh_check_unlock();
}

static void blamed(const fh_verdict *verdict) {
  char call[sizeof verdict->call], text[sizeof verdict->text];
  fh_copy_printable(call, sizeof call, verdict->call);
  fh_copy_printable(text, sizeof text, verdict->text);
  fh_check_lock();
  const bool is_known = verdict->site && fh_table_find(&lines, verdict->site);
  fh_report_finding(
      &(fh_finding){FH_BAD_COLLECTIVE, FH_ERROR, call,
                    .stack = is_known ? (const fh_stack *)verdict->site : NULL,
                    .fix = "every rank must make the same collectives in the same order, and each "
                           "send must meet its receive"},
      "%s", text);
  fh_check_unlock();
}

const fh_hccl_observer fh_check_hccl_observer = {locate, blamed};
