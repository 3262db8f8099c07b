#include "cli/launch.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/toolkit.h"

enum { OPTION_SOC = 0x1000, OPTION_DEVICE, OPTION_THREADS };

static const struct argp_option options[] = {
    {"soc", OPTION_SOC, "NAME", 0, "Refuse what this chip refuses (FOOTHILL_SOC)", 0},
    {"device", OPTION_DEVICE, "KIND", 0, "Run on cpu or cuda (FOOTHILL_DEVICE)", 0},
    {"threads", OPTION_THREADS, "N", 0, "Use N threads (FOOTHILL_NUM_THREADS)", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  switch (key) {
    case OPTION_SOC:
      fh_launch_setenv("FOOTHILL_SOC", argument);
      return 0;
    case OPTION_DEVICE:
      fh_launch_setenv("FOOTHILL_DEVICE", argument);
      return 0;
    case OPTION_THREADS:
      fh_launch_setenv("FOOTHILL_NUM_THREADS", argument);
      return 0;
    case ARGP_KEY_ARG:  // All that follows is the program's, options included.
      *(char ***)state->input = state->argv + state->next - 1;
      state->next = state->argc;
      return 0;
    case ARGP_KEY_NO_ARGS:
      argp_error(state, "name a program to run");
      return EINVAL;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

static const struct argp parser = {options, parse_option, .args_doc = "PROGRAM [ARG...]"};
const struct argp_child fh_launch_options[] = {{.argp = &parser}, {0}};

void fh_launch_setenv(const char *name, const char *value) {
  if (setenv(name, value, 1) != 0) err(FH_EXIT_TROUBLE, "cannot set %s", name);
}

void fh_launch_set_path(const char *name, const char *path) {
  char *absolute = realpath(path, NULL);
  if (!absolute) err(FH_EXIT_TROUBLE, "cannot find %s", path);
  fh_launch_setenv(name, absolute);
  free(absolute);
}

static void prepend(const char *name, const char *first) {
  char *value = fh_prepended(name, first);
  fh_launch_setenv(name, value);
  free(value);
}

_Noreturn void fh_launch(char **program) {
  fh_toolkit_environment(fh_launch_setenv);
  // The loader never searches for a library whose SONAME is already loaded. Each of these aliases
  // has an Ascend library's SONAME and a file name that no other toolkit has, so LD_LIBRARY_PATH
  // finds it. Full paths would not do: LD_PRELOAD splits them at spaces.
  prepend("LD_PRELOAD", FH_PRELOAD_ALIASES);
  // A program built with AddressSanitizer otherwise refuses to start behind a preload.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  execvp(program[0], program);
  err(errno == ENOENT ? 127 : 126, "cannot run '%s'", program[0]);
}

int fh_launch_and_wait(char **program) {
  sigset_t awaited, before;
  sigemptyset(&awaited);
  for (const int *number = (const int[]){SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0}; *number;) {
    sigaddset(&awaited, *number++);
  }
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const pid_t child = fork();
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &before, NULL);
    fh_launch(program);
  }
  if (child < 0) {
    warn("cannot start '%s'", program[0]);
    return FH_EXIT_TROUBLE;
  }
  signal(SIGPIPE, SIG_IGN);  // so that `| head` does not cut short the files written afterwards
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info;
    const int number = sigwaitinfo(&awaited, &info);
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL) kill(child, number);
  }
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  warnx("'%s' ended with signal %d (%s)", program[0], WTERMSIG(status),
        strsignal(WTERMSIG(status)));
  return 128 + WTERMSIG(status);
}
