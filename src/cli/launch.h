// What the commands that start a program share.
#pragma once

#include <argp.h>

// Parses --soc, --device and --threads, which set FOOTHILL_* variables, and PROGRAM ARGS. Use it
// as an argp child, with ARGP_IN_ORDER. Its input is a `char **`, which it points at PROGRAM.
extern const struct argp_child fh_launch_options[];

// Sets an environment variable for the program. Failure ends the command.
void fh_launch_setenv(const char *name, const char *value);

// The same for the path of a file that exists, made absolute: the program may change folder.
void fh_launch_set_path(const char *name, const char *path);

// Replaces this process with the program, which then runs on this toolkit, as do its children,
// whatever their RPATH names. If it cannot start, exits with 127 or 126, as a shell would.
_Noreturn void fh_launch(char **program);

// The same in a child process. Returns its status as a shell gives it. Signals that were sent to
// this process alone are passed on; those from a terminal have reached the program already.
int fh_launch_and_wait(char **program);
