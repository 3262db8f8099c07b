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
static fh_table fates, stacks_with_errors;
static char command_line[sizeof(fh_report){0}.process / 2];

void fh_check_lock(void) {
  pthread_mutex_lock(&lock);
  holds_lock = true;
}

void fh_check_unlock(void) {
  holds_lock = false;
  pthread_mutex_unlock(&lock);
}

bool fh_check_is_locked_by_me(void) { return holds_lock; }

static void read_command_line(void) {
  char words[4096] = "";
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  const ssize_t length = file < 0 ? 0 : read(file, words, sizeof words - 1);
  if (file >= 0) close(file);
  const char *program = basename(words);
  for (ssize_t i = 0; i + 1 < length; i++) {
    if (!words[i]) words[i] = ' ';
  }
  fh_copy_printable(command_line, sizeof command_line,
                    *program ? program : program_invocation_short_name);
}

void fh_reports_start(void) {
  options = fh_check_options_read();
  fh_deepen_stacks(options.frames);
  read_command_line();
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

static uint64_t hash_frames(uint64_t hash, const fh_party *party) {
  const fh_frame *location = fh_location_of(party);
  for (const fh_frame *frame = party->frames; frame < party->frames + party->depth; frame++) {
    if (frame->role == FH_PLUMBING && frame != location) continue;
    hash = frame->file[0] ? fh_hash(hash_text(hash, frame->file), frame->line)
                          : fh_hash(hash_text(hash, frame->module), frame->offset);
  }
  return hash;
}

// One line of Python can make many calls, which then have one cause.
static bool is_folded_by_line(const fh_finding *finding) {
  return finding->stack && finding->stack->python && finding->stack->is_clients &&
         (finding->kind == FH_MISSING_SYNC || finding->kind == FH_STREAM_RACE ||
          finding->kind == FH_UNINITIALIZED_READ);
}

// The same in every process, and for every copy that a compiler has made of a line.
static uint64_t signature_of(const fh_finding *finding, const char *format, const fh_party *party) {
  uint64_t hash = fh_hash(finding->kind, finding->severity << 8);
  if (finding->cause) {
    static fh_party cause;
    fh_stack_describe(finding->cause, &cause);
    return hash_frames(hash, &cause);
  }
  if (!is_folded_by_line(finding)) {
    hash = hash_text(hash_text(hash_text(hash, format), finding->call), finding->argument);
  }
  return finding->is_once_per_call ? hash : hash_frames(hash, party);
}

static uint64_t key_of(const fh_finding *finding, const char *format) {
  uint64_t hash = fh_hash((uintptr_t)format, finding->severity);
  hash = fh_hash(hash_text(hash, finding->call), (uintptr_t)finding->argument);
  hash = fh_hash(fh_hash(hash, finding->kind), (uintptr_t)finding->cause);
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

// pytest sets the variable to "test_model.py::test_step (call)".
static void name_process(fh_report *report) {
  const char *test = getenv("PYTEST_CURRENT_TEST");
  const bool is_another_runs = test && journal && strcmp(test, tally->launchers_test) == 0;
  fh_copy_printable(report->process, sizeof report->process,
                    test && journal && !is_another_runs ? test : command_line);
}

static void describe_streams(const fh_finding *finding, fh_report *report) {
  size_t length = 0;
  for (size_t i = 0; i < 2 && length < sizeof report->streams; i++) {
    // The client makes its streams in advance, on whatever line first needs one.
    if (!finding->streams[i].created || finding->streams[i].created->is_clients) continue;
    length += snprintf(report->streams + length, sizeof report->streams - length,
                       length ? ", and stream %d at %s" : "stream %d was made at %s",
                       finding->streams[i].id, fh_stack_line(finding->streams[i].created).text);
  }
}

static fate report_first(const fh_finding *finding, const char *format, va_list arguments) {
  static fh_report report;  // too large for a signal handler's stack
  const bool is_raised = options.is_strict && finding->severity == FH_WARNING;
  memset(&report, 0, sizeof report);
  report.kind = finding->kind;
  report.severity = is_raised ? FH_ERROR : finding->severity;
  snprintf(report.call, sizeof report.call, "%s", finding->call);
  fh_stack_describe(finding->stack, &report.culprit);
  const uint64_t signature = signature_of(finding, format, &report.culprit);
  if (fh_is_suppressed(&options, &report, signature, tally->claims)) {
    tally->suppressed++;
    return SUPPRESSED;
  }
  if (!fh_tally_add_signature(tally, signature)) {
    tally->repeats++;
    return REPORTED;
  }
  name_process(&report);
  describe_streams(finding, &report);
  report.printed_frames = options.frames;
  vsnprintf(report.message, sizeof report.message, format, arguments);
  if (finding->fix) snprintf(report.fix, sizeof report.fix, "%s", finding->fix);
  if (finding->other) {
    snprintf(report.other.label, sizeof report.other.label, "%s", finding->other_label);
    fh_stack_describe(finding->other, &report.other);
  }
  publish(&report);
  return REPORTED;
}

bool fh_has_error(const fh_stack *stack) {
  return fh_table_find(&stacks_with_errors, (uintptr_t)stack) != NULL;
}

bool fh_report_finding(const fh_finding *finding, const char *format, ...) {
  if (finding->stack && (finding->severity == FH_ERROR || finding->kind == FH_USE_AFTER_FREE) &&
      finding->kind != FH_FAILED_CALL) {
    fh_table_enter(&stacks_with_errors, (uintptr_t)finding->stack);
  }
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
