#include <dlfcn.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/json.h"
#include "cli/scan.h"
#include "cli/text.h"
#include "cli/toolkit.h"

enum { LONGEST_NAME = 255, OPEN_FOLDERS = 32 };

static const char function_pattern[] =
    "@(acl?(rt|nn|mdl|op|prof|tdt|dvpp|vdec|venc|blas|sys|grph|fv)|Hccl)[A-Z]*";
static const char header_pattern[] = "@(acl|aclnn|aclnnop|hccl)/*.h";
static const char source_pattern[] = "*.@(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|inc|inl)";

typedef struct {
  char *name;
  char *first_user;  // The file that first needs it; null if none does.
  bool is_header;
  bool is_declared;  // by the toolkit's headers, which leave out what only lets a client load
  bool is_not_acl_function;  // One of the toolkit's types, or the program's own function.
} entry;

// nftw and twalk pass no context to their callbacks.
static struct {
  void *entries;
  const char *path;
  bool reading_toolkit, json, incomplete;
  int needed, missing;
} survey;

static int compare_names(const void *left, const void *right) {
  return strcmp(((const entry *)left)->name, ((const entry *)right)->name);
}

static entry *entry_named(char *name) {
  entry **found = tfind(&(entry){.name = name}, &survey.entries, compare_names);
  if (found != NULL) return *found;
  entry *added = calloc(1, sizeof *added);
  if (added != NULL) added->name = fh_format("%s", name);
  if (added == NULL || tsearch(added, &survey.entries, compare_names) == NULL) {
    errx(FH_EXIT_TROUBLE, "out of memory");
  }
  return added;
}

static bool is_exported(const char *name) { return dlsym(RTLD_DEFAULT, name) != NULL; }

static void note_mention(const char *text, size_t length, fh_mention mention) {
  char name[LONGEST_NAME + 1];
  if (length > LONGEST_NAME || memmem(text, length < 4 ? length : 4, "cl", 2) == NULL) return;
  snprintf(name, sizeof name, "%.*s", (int)length, text);
  bool is_header = mention == FH_MENTION_INCLUDE;
  if (fnmatch(is_header ? header_pattern : function_pattern, name, FNM_EXTMATCH) != 0) return;

  entry *named = entry_named(name);
  named->is_header = is_header;
  named->is_declared |= survey.reading_toolkit;
  if (survey.reading_toolkit || mention == FH_MENTION_DEFINITION) {
    named->is_not_acl_function = !is_header && !is_exported(name);
  } else if (mention != FH_MENTION_OTHER && named->first_user == NULL) {
    named->first_user = fh_format("%s", survey.path);
  }
}

static void scan_contents(const char *bytes, size_t size, bool named_by_user) {
  const char *problem = NULL;
  if (size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0) {
    if (!fh_scan_elf(bytes, size, note_mention)) problem = "it is damaged, or not 64-bit ELF";
  } else if (fnmatch(source_pattern, survey.path, FNM_EXTMATCH | FNM_CASEFOLD) != 0) {
    if (named_by_user) problem = "it is neither an ELF file nor C or C++ source";
  } else if (memchr(bytes, '\0', size) != NULL) {
    problem = "it is not UTF-8 or another 8-bit encoding";
  } else {
    fh_scan_source(bytes, size, note_mention);
  }
  if (problem == NULL) return;
  warnx("cannot read %s: %s", survey.path, problem);
  survey.incomplete = true;
}

static bool scan_file(size_t size, bool named_by_user) {
  int file = open(survey.path, O_RDONLY);
  if (file < 0) return false;
  char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return false;
  scan_contents(bytes, size, named_by_user);
  munmap(bytes, size);
  return true;
}

static int visit_path(const char *path, const struct stat *status, int kind, struct FTW *place) {
  survey.path = path;
  if (place->level > 0 && path[place->base] == '.') return FTW_SKIP_SUBTREE;
  bool has_contents = kind == FTW_F && S_ISREG(status->st_mode) && status->st_size > 0;
  if (kind == FTW_DNR || kind == FTW_NS ||
      (has_contents && !scan_file(status->st_size, place->level == 0))) {
    warn("cannot read %s", path);
    survey.incomplete = true;
  }
  return FTW_CONTINUE;
}

static void scan_tree(const char *path) {
  if (access(path, R_OK) != 0 || nftw(path, visit_path, OPEN_FOLDERS, FTW_ACTIONRETVAL) != 0) {
    err(FH_EXIT_TROUBLE, "cannot read %s", path);
  }
}

static bool is_provided(const entry *needed) {
  if (!needed->is_header) return needed->is_declared && is_exported(needed->name);
  char *path = fh_format("%s/include/%s", fh_toolkit_root(), needed->name);
  bool exists = access(path, F_OK) == 0;
  free(path);
  return exists;
}

static void print_if_missing(const void *node, VISIT order, int depth) {
  (void)depth;
  const entry *named = *(entry *const *)node;
  if (order != postorder && order != leaf) return;
  if (named->first_user == NULL || named->is_not_acl_function) return;
  survey.needed++;
  if (is_provided(named)) return;
  survey.missing++;
  if (!survey.json) {
    printf("%-48s %s\n", named->name, named->first_user);
    return;
  }
  fh_json_open(NULL, '{');
  fh_json_string("name", named->name);
  fh_json_string("kind", named->is_header ? "header" : "function");
  fh_json_string("file", named->first_user);
  fh_json_close('}');
}

static void print_report(void) {
  if (survey.json) {
    fh_json_open(NULL, '{');
    fh_json_open("missing", '[');
  }
  twalk(survey.entries, print_if_missing);
  if (survey.json) {
    fh_json_close(']');
    fh_json_integer("needed", survey.needed);
    fh_json_close('}');
  } else if (survey.needed == 0) {
    puts("No use of ACL was found.");
  } else {
    printf("Foothill has %d of the %d ACL functions and headers that this needs.\n",
           survey.needed - survey.missing, survey.needed);
  }
}

static error_t parse_argument(int key, char *argument, struct argp_state *state) {
  switch (key) {
    case ARGP_KEY_INIT:
      state->child_inputs[0] = &survey.json;
      return 0;
    case ARGP_KEY_ARG:
      scan_tree(argument);
      return 0;
    case ARGP_KEY_NO_ARGS:
      argp_error(state, "name a binary, a source file or a folder");
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

int fh_command_compat(int argc, char **argv) {
  static const struct argp parser = {
      .parser = parse_argument,
      .args_doc = "PATH...",
      .doc =
          "Lists the ACL functions that a binary imports, or a source tree names, and that "
          "Foothill lacks.\v"
          "The exit status is 0 if nothing is missing, 1 if something is, and 2 if a file "
          "could not be read.",
      .children = fh_json_option,
  };
  argp_parse(&parser, argc, argv, 0, NULL, NULL);

  char *headers = fh_format("%s/include", fh_toolkit_root());
  survey.reading_toolkit = true;
  scan_tree(headers);
  free(headers);

  print_report();
  if (survey.incomplete) return FH_EXIT_TROUBLE;
  return survey.missing > 0 ? FH_EXIT_FINDING : EXIT_SUCCESS;
}
