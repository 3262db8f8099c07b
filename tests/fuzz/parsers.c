// A libFuzzer target for each parser of ours. FUZZ_PARSER chooses one: see tools/fuzz.
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/settings.h"
#include "check/options.h"
#include "cli/scan.h"

static jmp_buf refused;

// The checker ends the process on a bad option; the build sends that here.
_Noreturn void refuse(int status) { longjmp(refused, status); }

static void read_name(const char *name, size_t length, fh_mention mention) {
  (void)mention;
  free(strndup(name, length));
}

static void parse_suppressions(const char *bytes, size_t size) {
  char path[32];
  const int file = memfd_create("suppressions", 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  setenv("FOOTHILL_CHECK_SUPPRESSIONS", path, 1);
  if (write(file, bytes, size) == (ssize_t)size && setjmp(refused) == 0) {
    static const fh_report report = {.call = "aclnnAdd", .culprit = {.depth = 2}};
    const fh_check_options options = fh_check_options_read();
    static _Atomic uint64_t claims[FH_MAX_CLAIMS];
    fh_is_suppressed(&options, &report, 1, claims);
    fh_check_options_release(options);
  }
  closefrom(file);
}

// The input is NAME=VALUE.
static void parse_setting(const char *bytes, size_t size) {
  char *name = strndup(bytes, size), *equals = strchr(name, '=');
  if (equals) {
    *equals = '\0';
    setenv(name, equals + 1, 1);
    fh_expire_settings();
    fh_load_settings("fuzz");
    unsetenv(name);
  }
  free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *parser;
  if (!parser) parser = getenv("FUZZ_PARSER");
  if (!parser) abort();
  const char *bytes = (const char *)data;
  if (strcmp(parser, "source") == 0) fh_scan_source(bytes, size, read_name);
  if (strcmp(parser, "python") == 0) fh_scan_python(bytes, size, read_name);
  if (strcmp(parser, "elf") == 0) fh_scan_elf(bytes, size, read_name);
  if (strcmp(parser, "suppressions") == 0) parse_suppressions(bytes, size);
  if (strcmp(parser, "settings") == 0) parse_setting(bytes, size);
  return 0;
}
