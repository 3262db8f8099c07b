// A libFuzzer target for each parser of ours. FUZZ_PARSER chooses one: see tools/fuzz.
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "check/options.h"
#include "cli/scan.h"
#include "hccl/settings.h"

static jmp_buf refused;

// The checker ends the process on a bad option; the build sends that here.
_Noreturn void refuse(int status) { longjmp(refused, status); }

// A refusal leaves its file open, so the build sends fopen here too.
static FILE *opened;
static const char *file_bytes;
static size_t file_size;

FILE *open_input(const char *path, const char *mode) {
  (void)path, (void)mode;
  return opened = fmemopen((char *)file_bytes, file_size, "r");
}

static void read_name(const char *name, size_t length, fh_mention mention) {
  (void)mention;
  if (__asan_region_is_poisoned((char *)name, length)) abort();
}

static void read_check_options(void) {
  static const fh_report report = {
      .call = "aclnnAdd",
      .culprit = {.depth = 2, .frames = {{"step", "src/model.c"}, {"<module>", "train.py"}}}};
  static _Atomic uint64_t claims[FH_MAX_CLAIMS];
  opened = NULL;
  if (setjmp(refused) == 0) {
    const fh_check_options options = fh_check_options_read();
    fh_is_suppressed(&options, &report, 1, claims);
    fh_check_options_release(options);
  } else if (opened) {
    fclose(opened);
  }
}

static void parse_suppressions(const char *bytes, size_t size) {
  file_bytes = bytes, file_size = size;
  static char *settings[] = {"FOOTHILL_CHECK_SUPPRESSIONS=input", NULL};
  environ = settings;
  read_check_options();
}

// The input is NAME=VALUE, and the whole environment.
static void parse_setting(const char *bytes, size_t size) {
  char *setting = strndup(bytes, size);
  environ = (char *[]){setting, NULL};
  fh_expire_settings();
  fh_load_settings("fuzz");
  fh_read_hccl_settings(&(fh_hccl_settings){0});
  read_check_options();
  free(setting);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *parser;
  if (!parser) parser = getenv("FUZZ_PARSER");
  if (!parser) abort();
  char **const environment = environ;
  const char *bytes = (const char *)data;
  if (strcmp(parser, "source") == 0) fh_scan_source(bytes, size, read_name);
  if (strcmp(parser, "python") == 0) fh_scan_python(bytes, size, read_name);
  if (strcmp(parser, "elf") == 0) fh_scan_elf(bytes, size, read_name);
  if (strcmp(parser, "suppressions") == 0) parse_suppressions(bytes, size);
  if (strcmp(parser, "settings") == 0) parse_setting(bytes, size);
  environ = environment;
  return 0;
}
