#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/journal.h"
#include "check/options.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/sarif.h"
#include "cli/text.h"

enum { DISABLE = 0x2000, ENABLE, FAIL_ON, ERROR_LIMIT, FRAMES, SUPPRESSIONS, GENERATE, SARIF };

static const struct argp_option options[] = {
    {"disable", DISABLE, "NAMES", 0, "Do not report these findings", 0},
    {"enable", ENABLE, "NAMES", 0, "Report these too: nan is off by default", 0},
    {"fail-on", FAIL_ON, "LEVEL", 0, "Fail on an error (the default) or a warning", 0},
    {"error-limit", ERROR_LIMIT, "N", 0, "Print nothing after N errors (100; 0 for no limit)", 0},
    {"frames", FRAMES, "N", 0, "Print up to N frames of each stack (8; at most 48)", 0},
    {"suppressions", SUPPRESSIONS, "FILE", 0, "Ignore the findings that FILE lists", 0},
    {"gen-suppressions", GENERATE, "FILE", 0, "Add a line to FILE for each finding", 0},
    {"sarif", SARIF, "FILE", 0, "Write the findings as SARIF 2.1.0", 0},
    {0},
};

typedef struct {
  char **program;
  FILE *suppressions, *sarif;
} request;

static void add_to_list(const char *variable, const char *names) {
  const char *earlier = getenv(variable);
  char *list = fh_format("%s,%s", earlier ? earlier : "", names);
  fh_launch_setenv(variable, list);
  free(list);
}

// Opened before the run, so that a bad path wastes none, but not yet changed.
static FILE *open_output(const char *path) {
  FILE *file = fopen(path, "ae");
  if (!file) err(FH_EXIT_TROUBLE, "cannot write %s", path);
  return file;
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  request *asked = state->input;
  switch (key) {
    case ARGP_KEY_INIT:
      state->child_inputs[0] = &asked->program;
      return 0;
    case DISABLE:
    case ENABLE:
      add_to_list(key == ENABLE ? "FOOTHILL_CHECK_ENABLE" : "FOOTHILL_CHECK_DISABLE", argument);
      return 0;
    case FAIL_ON:
      fh_launch_setenv("FOOTHILL_CHECK_FAIL_ON", argument);
      return 0;
    case ERROR_LIMIT:
      fh_launch_setenv("FOOTHILL_CHECK_ERROR_LIMIT", argument);
      return 0;
    case FRAMES:
      fh_launch_setenv("FOOTHILL_CHECK_FRAMES", argument);
      return 0;
    case SUPPRESSIONS:
      fh_launch_set_path("FOOTHILL_CHECK_SUPPRESSIONS", argument);
      return 0;
    case GENERATE:
      asked->suppressions = open_output(argument);
      return 0;
    case SARIF:
      asked->sarif = open_output(argument);
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

static fh_tally *create_journal(char *path, FILE **journal) {
  const int file = mkostemp(path, O_CLOEXEC);
  if (file < 0) err(FH_EXIT_TROUBLE, "cannot create %s", path);
  errno = posix_fallocate(file, 0, sizeof(fh_tally));
  fh_tally *tally = errno == 0 ? fh_journal_map(path) : NULL;
  if (!tally || !(*journal = fdopen(file, "r"))) {
    warn("cannot prepare %s", path);
    unlink(path);
    exit(FH_EXIT_TROUBLE);
  }
  struct stat own = {0};
  fstat(STDERR_FILENO, &own);
  tally->stderr_device = own.st_dev;
  tally->stderr_inode = own.st_ino;
  const char *test = getenv("PYTEST_CURRENT_TEST");
  snprintf(tally->launchers_test, sizeof tally->launchers_test, "%s", test ? test : "");
  fh_launch_set_path(FH_JOURNAL_VARIABLE, path);
  return tally;
}

static void for_each_report(FILE *journal, void (*visit)(const fh_report *report, FILE *out),
                            FILE *out) {
  static fh_report report;
  fseek(journal, sizeof(fh_tally), SEEK_SET);
  while (fread(&report, sizeof report, 1, journal) == 1) visit(&report, out);
}

static void print_if_deferred(const fh_report *report, FILE *out) {
  (void)out;
  if (report->is_deferred) fh_report_print(report);
}

static void add_suppression(const fh_report *report, FILE *out) {
  if (report->severity == FH_NOTE) return;
  char *line = fh_suppression_for(report);
  fputs(line, out);
  free(line);
}

static void add_result(const fh_report *report, FILE *out) {
  (void)out;
  fh_sarif_result(report);
}

static void write_outputs(const request *asked, const fh_tally *tally, FILE *journal) {
  for_each_report(journal, print_if_deferred, NULL);
  if (asked->suppressions) {
    // The file may end without a line break.
    const bool adds_lines = tally->findings[FH_ERROR] || tally->findings[FH_WARNING];
    if (adds_lines && ftell(asked->suppressions) > 0) fputc('\n', asked->suppressions);
    for_each_report(journal, add_suppression, asked->suppressions);
    if (fclose(asked->suppressions) != 0) err(FH_EXIT_TROUBLE, "cannot write the suppressions");
  }
  if (asked->sarif) {
    // A pipe or a terminal has nothing to cut.
    if ((ftruncate(fileno(asked->sarif), 0) != 0 && errno != EINVAL) ||
        dup2(fileno(asked->sarif), STDOUT_FILENO) < 0) {
      err(FH_EXIT_TROUBLE, "cannot write the SARIF file");
    }
    fh_sarif_begin();
    for_each_report(journal, add_result, NULL);
    fh_sarif_end();
  }
}

int fh_command_check(int argc, char **argv) {
  static const struct argp parser = {
      options, parse_option,
      .doc =
          "Runs a program and its children, and reports the bugs that an NPU would hide.\v"
          "The exit status is 1 if there was an error, or no launch to check, and otherwise "
          "the program's.",
      .children = fh_launch_options};
  request asked = {0};
  argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &asked);
  fh_check_options_release(fh_check_options_read());  // so that a bad one stops the run here

  const char *folder = getenv("TMPDIR");
  char *path = fh_format("%s/foothill-check-XXXXXX", folder && *folder ? folder : P_tmpdir);
  FILE *journal = NULL;
  const fh_tally *tally = create_journal(path, &journal);
  fh_launch_setenv("FOOTHILL_CHECK", "1");
  const int status = fh_launch_and_wait(asked.program);
  unlink(path);
  free(path);

  write_outputs(&asked, tally, journal);
  fclose(journal);
  if (fh_tally_conclude(tally)) return status;
  return status && !tally->findings[FH_ERROR] ? status : FH_EXIT_FINDING;
}
