#include <err.h>
#include <stdbool.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/launch.h"
#include "cli/summary.h"

enum { OPTION_TRACE = 0x2000, OPTION_SUMMARY };

static const struct argp_option options[] = {
    {"trace", OPTION_TRACE, "FILE", 0, "Write a timeline that Perfetto opens", 0},
    {"summary", OPTION_SUMMARY, NULL, 0, "Print time by operator, and peak memory, at exit", 0},
    {0},
};

// An empty timeline, which every process of the run extends.
static void start_trace(const char *path) {
  FILE *file = fopen(path, "w");
  if (!file || fputs("[\n]\n", file) < 0 || fclose(file) != 0) {
    err(FH_EXIT_TROUBLE, "cannot write %s", path);
  }
  fh_launch_set_path("FOOTHILL_TRACE_FILE", path);
}

typedef struct {
  char **program;
  const char *trace;
  bool summary;
} request;

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  request *asked = state->input;
  switch (key) {
    case ARGP_KEY_INIT:
      state->child_inputs[0] = &asked->program;
      return 0;
    case OPTION_TRACE:
      asked->trace = argument;
      return 0;
    case OPTION_SUMMARY:
      asked->summary = true;
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

int fh_command_run(int argc, char **argv) {
  static const struct argp parser = {
      options,
      parse_option,
      .doc =
          "Runs a program on Foothill, even one that was linked against another toolkit.\v"
          "The exit status is the program's.",
      .children = fh_launch_options,
  };
  request asked = {0};
  argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &asked);
  if (asked.trace) start_trace(asked.trace);
  if (!asked.summary) fh_launch(asked.program);
  char *folder = fh_summaries_begin();
  const int status = fh_launch_and_wait(asked.program);
  fh_summaries_end(folder);
  return status;
}
