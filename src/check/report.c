#include "check/report.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/symbols.h"
#include "check/table.h"

typedef enum { UNSEEN, REPORTED, SUPPRESSED } fate;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock;

static fh_check_options options;
static char *journal;  // null without a launcher
static fh_tally own_tally, *tally = &own_tally;
static bool is_forked;
static fh_table fates;

void fh_check_lock(void) {
  pthread_mutex_lock(&lock);
  holds_lock = true;
}

void fh_check_unlock(void) {
  holds_lock = false;
  pthread_mutex_unlock(&lock);
}

bool fh_check_is_locked_by_me(void) { return holds_lock; }

void fh_reports_start(void) {
  options = fh_check_options_read();
  const char *path = getenv(FH_JOURNAL_VARIABLE);
  fh_tally *shared = path ? fh_journal_map(path) : NULL;
  if (!shared) return;
  journal = fh_check_need(strdup(path));
  tally = shared;
}

bool fh_is_checked(fh_finding_kind kind) { return options.enabled >> kind & 1; }

void fh_count_launch(void) { tally->launches++; }

void fh_reports_after_fork(void) {
  if (journal) return;
  memset(&own_tally, 0, sizeof own_tally);
  fh_table_clear(&fates);
  is_forked = true;
}

bool fh_reports_conclude(void) {
  const bool is_bystander = is_forked && !tally->launches && !tally->findings[FH_ERROR];
  return journal || is_bystander || fh_tally_conclude(tally);
}

static uint64_t hash_text(uint64_t hash, const char *text) {
  while (text && *text) hash = fh_hash(hash, (unsigned char)*text++);
  return fh_hash(hash, 0);
}

// The same in every process, and for every copy that a compiler has made of a line.
static uint64_t signature_of(const fh_finding *finding, const char *format, const fh_party *party) {
  uint64_t hash = fh_hash(finding->kind, finding->severity << 8);
  hash = hash_text(hash_text(hash_text(hash, format), finding->call), finding->argument);
  for (int i = 0; i < party->depth && !finding->is_once_per_call; i++) {
    const fh_frame *frame = &party->frames[i];
    hash = frame->file[0] ? fh_hash(hash_text(hash, frame->file), frame->line)
                          : fh_hash(hash_text(hash, frame->module), frame->offset);
  }
  return hash;
}

static uint64_t key_of(const fh_finding *finding, const char *format) {
  uint64_t hash = fh_hash((uintptr_t)format, finding->severity);
  hash = fh_hash(fh_hash(hash, (uintptr_t)finding->call), (uintptr_t)finding->argument);
  hash = fh_hash(hash, finding->kind);
  return finding->is_once_per_call ? hash : fh_hash(hash, (uintptr_t)finding->stack);
}

// Test runners capture what their children print, and drop it if the test passes.
static bool is_stderr_captured(void) {
  struct stat own;
  return journal && (fstat(STDERR_FILENO, &own) != 0 || own.st_dev != tally->stderr_device ||
                     own.st_ino != tally->stderr_inode);
}

static bool append_to_journal(const fh_report *report) {
  const int file = open(journal, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_whole = write(file, report, sizeof *report) == sizeof *report;
  close(file);
  return is_whole;
}

static void publish(fh_report *report) {
  const uint64_t errors_before =
      report->severity == FH_ERROR ? tally->findings[FH_ERROR]++ : tally->findings[FH_ERROR];
  if (report->severity != FH_ERROR) tally->findings[report->severity]++;
  const bool is_wanted = errors_before < options.error_limit;
  tally->unprinted += !is_wanted;
  report->is_deferred = is_wanted && is_stderr_captured();
  const bool is_journalled = journal && append_to_journal(report);
  if (is_wanted && !(report->is_deferred && is_journalled)) fh_report_print(report);
}

static fate report_first(const fh_finding *finding, const char *format, va_list arguments) {
  static fh_report report;  // too large for a signal handler's stack
  const bool is_raised = options.is_strict && finding->severity == FH_WARNING;
  memset(&report, 0, sizeof report);
  report.kind = finding->kind;
  report.severity = is_raised ? FH_ERROR : finding->severity;
  snprintf(report.call, sizeof report.call, "%s", finding->call);
  fh_stack_describe(finding->stack, &report.culprit);
  if (fh_is_suppressed(&options, &report)) {
    tally->suppressed++;
    return SUPPRESSED;
  }
  if (!fh_tally_add_signature(tally, signature_of(finding, format, &report.culprit))) {
    tally->repeats++;
    return REPORTED;
  }
  fh_copy_printable(report.process, sizeof report.process, program_invocation_short_name);
  vsnprintf(report.message, sizeof report.message, format, arguments);
  if (finding->fix) snprintf(report.fix, sizeof report.fix, "%s", finding->fix);
  if (finding->other) {
    snprintf(report.other.label, sizeof report.other.label, "%s", finding->other_label);
    fh_stack_describe(finding->other, &report.other);
  }
  publish(&report);
  return REPORTED;
}

bool fh_report_finding(const fh_finding *finding, const char *format, ...) {
  if (!fh_is_checked(finding->kind)) return false;
  fh_table_entry *known = fh_table_enter(&fates, key_of(finding, format));
  if (known->number == UNSEEN) {
    const int programs_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    known->number = report_first(finding, format, arguments);
    va_end(arguments);
    errno = programs_errno;
  } else if (known->number == REPORTED && !finding->is_once_per_call) {
    tally->repeats++;
  }
  return known->number == REPORTED;
}
