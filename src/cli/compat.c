#include <ar.h>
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
#include "cli/needs.h"
#include "cli/text.h"
#include "cli/toolkit.h"

enum { LONGEST_NAME = 255, OPEN_FOLDERS = 32 };

static const char source_pattern[] =
    "*.@(c|cc|cpp|cxx|c++|cppm|ixx|cu|cuh|h|hh|hpp|hxx|h++|inc|inl|ipp|tpp|tcc|txx|mm|hip)?(.in)";
static const char python_pattern[] = "*.py?(i|w)";
// These could hold calls that would not be seen.
static const char archive_pattern[] = "*.@(whl|egg|zip|tgz|tar?(.*))";
static const char other_code_pattern[] =
    "*.@(rs|go|java|kt|scala|cs|swift|jl|lua|zig|pyx|pxd|pxi|ipynb|f90|def|tpl|j2|jinja)";

typedef struct {
  char *name;
  char *first_user;  // The file that first needs it; null if none does.
  fh_need need;
  bool is_declared;  // by the toolkit's headers, which leave out what only lets a client load
  bool is_programs;  // The program defines it, or has a header of this name.
} entry;

// nftw and twalk pass no context to their callbacks.
static struct {
  void *entries;
  const char *path;
  bool reading_toolkit, json, incomplete;
  int files_read, needed, missing;
} survey;

static int compare_names(const void *left, const void *right) {
  return strcmp(((const entry *)left)->name, ((const entry *)right)->name);
}

static entry *entry_named(const char *name) {
  entry **found = tfind(&(entry){.name = (char *)name}, &survey.entries, compare_names);
  if (found != NULL) return *found;
  entry *added = calloc(1, sizeof *added);
  if (added != NULL) added->name = fh_format("%s", name);
  if (added == NULL || tsearch(added, &survey.entries, compare_names) == NULL) {
    errx(FH_EXIT_TROUBLE, "out of memory");
  }
  return added;
}

static void note_need(const char *name, fh_need need) {
  entry *named = entry_named(name);
  if (named->first_user == NULL) named->first_user = fh_format("%s", survey.path);
  if (named->need != FH_NEEDS_FUNCTION) named->need = need;
}

static bool lies_beside(const char *header) {
  const int folder_length = (int)(basename(survey.path) - survey.path);
  char *path = fh_format("%.*s%s", folder_length, survey.path, header);
  const bool exists = access(path, F_OK) == 0;
  free(path);
  return exists;
}

static void note_mention(const char *text, size_t length, fh_mention mention) {
  char copy[LONGEST_NAME + 1];
  snprintf(copy, sizeof copy, "%.*s", (int)(length < LONGEST_NAME ? length : LONGEST_NAME), text);
  const char *name = copy;
  const fh_need need = fh_need_for(&name, mention);
  if (need == FH_NEEDS_NOTHING) return;
  if (survey.reading_toolkit) {
    entry_named(name)->is_declared = true;
  } else if (mention == FH_MENTION_DEFINITION) {
    entry_named(name)->is_programs |= need != FH_NEEDS_COMPONENT;
  } else if (mention != FH_MENTION_INCLUDE || !lies_beside(copy)) {
    note_need(name, need);
  }
}

// So that the program's own "tiling/plan.h" is not taken for the toolkit's.
static void note_own_header(const char *path) {
  for (const char *tail = path; tail != NULL; tail = strchr(tail, '/')) {
    const char *name = tail += *tail == '/';
    if (fh_need_for(&name, FH_MENTION_INCLUDE) == FH_NEEDS_HEADER)
      entry_named(name)->is_programs = true;
  }
}

static bool is_named(const char *pattern) {
  return fnmatch(pattern, survey.path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool begins_with(const char *bytes, size_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static bool names_the_toolkit(const char *bytes, size_t size) {
  static const char *const signs[] = {"aclrt",      "aclnn",     "aclmdl", "Hccl",
                                      "import acl", "torch_npu", NULL};
  const char *const *sign = signs;
  while (*sign && !memmem(bytes, size, *sign, strlen(*sign))) sign++;
  return *sign != NULL;
}

static bool is_python(const char *bytes, size_t size) {
  const char *line_end = begins_with(bytes, size, "#!") ? memchr(bytes, '\n', size) : NULL;
  return is_named(python_pattern) || (line_end && memmem(bytes, line_end - bytes, "python", 6));
}

// Returns what kept it from being read, or null.
static const char *scan_contents(const char *bytes, size_t size, bool named_by_user) {
  const char *component = fh_component_of_file(survey.path);
  if (component) {
    note_need(component, FH_NEEDS_COMPONENT);
  } else if (begins_with(bytes, size, ELFMAG)) {
    if (!fh_scan_elf(bytes, size, note_mention)) return "it is damaged, or not 64-bit ELF";
  } else if (is_named(source_pattern) || is_python(bytes, size)) {
    if (memchr(bytes, '\0', size) != NULL) return "it is not UTF-8 or another 8-bit encoding";
    (is_named(source_pattern) ? fh_scan_source : fh_scan_python)(bytes, size, note_mention);
  } else if (is_named(archive_pattern) ||
             (begins_with(bytes, size, ARMAG) && names_the_toolkit(bytes, size))) {
    return "it is an archive; unpack it";
  } else if (named_by_user || (is_named(other_code_pattern) && names_the_toolkit(bytes, size))) {
    return "it is neither an ELF file nor C, C++ or Python source";
  } else {
    return NULL;
  }
  survey.files_read += !survey.reading_toolkit;
  return NULL;
}

static bool scan_file(size_t size, bool named_by_user) {
  int file = open(survey.path, O_RDONLY);
  if (file < 0) return false;
  char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return false;
  const char *problem = scan_contents(bytes, size, named_by_user);
  if (problem != NULL) warnx("cannot read %s: %s", survey.path, problem);
  survey.incomplete |= problem != NULL;
  munmap(bytes, size);
  return true;
}

static int visit_path(const char *path, const struct stat *status, int kind, struct FTW *place) {
  survey.path = path;
  if (place->level > 0 && path[place->base] == '.') return FTW_SKIP_SUBTREE;
  if (kind == FTW_F && !survey.reading_toolkit) note_own_header(path);
  bool has_contents = kind == FTW_F && S_ISREG(status->st_mode) && status->st_size > 0;
  if (kind == FTW_DNR || kind == FTW_NS || (kind == FTW_SLN && is_named(source_pattern)) ||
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
  if (needed->need == FH_NEEDS_HEADER) return fh_has_header(needed->name);
  if (needed->need == FH_NEEDS_TORCH_NPU) return fh_serves_torch_npu(needed->name);
  return needed->need != FH_NEEDS_COMPONENT && needed->is_declared;
}

// Types and constants count only if they are missing. A copy of one of the toolkit's headers, or a
// stub for one of its functions, does not make that the program's own.
static bool is_counted(const entry *named) {
  if (named->first_user == NULL) return false;
  if (named->need == FH_NEEDS_HEADER) return !named->is_programs || fh_has_header(named->name);
  return fh_is_exported(named->name) || !(named->is_programs || named->is_declared);
}

static void print_if_missing(const void *node, VISIT order, int depth) {
  (void)depth;
  const entry *named = *(entry *const *)node;
  if (order != postorder && order != leaf) return;
  if (!is_counted(named)) return;
  survey.needed++;
  if (is_provided(named)) return;
  survey.missing++;
  if (!survey.json) {
    printf("%-48s %s\n", named->name, named->first_user);
    return;
  }
  fh_json_open(NULL, '{');
  fh_json_string("name", named->name);
  fh_json_string("kind", fh_need_names[named->need]);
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
    puts(survey.incomplete ? "No use of ACL was found in what could be read."
                           : "No use of ACL was found.");
  } else {
    printf("Foothill has %d of the %d functions, headers and other parts that this needs.\n",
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
          "Lists what a binary or a source tree needs of Ascend's toolkit or torch_npu, and "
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

  if (survey.files_read == 0 && !survey.incomplete) {
    warnx("there is no ELF file, and no C, C++ or Python source, to read");
    survey.incomplete = true;
  }
  print_report();
  if (survey.incomplete) return FH_EXIT_TROUBLE;
  return survey.missing > 0 ? FH_EXIT_FINDING : EXIT_SUCCESS;
}
