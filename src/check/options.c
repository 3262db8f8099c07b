#include "check/options.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { DEFAULT_ERROR_LIMIT = 100, DEFAULT_FRAMES = 8, GENERATED_FRAMES = 3, MOST_PATTERNS = 17 };
enum { ANY_KIND = -1, NO_CLAIM = -1 };

struct fh_suppression {
  fh_suppression *next;
  int kind;
  int claim;  // of a line that begins with `one`
  int count;
  const char *patterns[MOST_PATTERNS];
  char text[];
};

_Noreturn void fh_check_give_up(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("foothill check: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  _exit(2);
}

void *fh_check_need(void *block) {
  if (!block) fh_check_give_up("out of memory");
  return block;
}

static char *trim(char *text) {
  while (isspace((unsigned char)*text)) text++;
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1])) *--end = '\0';
  return text;
}

static int find_kind(const char *name, const char *place) {
  const int kind = fh_rule_find(name);
  if (kind >= 0) return kind;
  char names[512] = "", *end = names;
  for (int i = 0; i < FH_FINDING_KINDS; i++) end = stpcpy(stpcpy(end, " "), fh_rules[i].name);
  fh_check_give_up("%s: no finding is named \"%s\"; the names are:%s", place, name, names);
}

static uint32_t parse_kinds(char *list, const char *place) {
  static const char separators[] = ", \t\r\n";
  uint32_t kinds = 0;
  char *rest = NULL;
  for (char *name = strtok_r(list, separators, &rest); name;
       name = strtok_r(NULL, separators, &rest)) {
    kinds |= 1U << find_kind(name, place);
  }
  return kinds;
}

static void read_enabled(fh_check_options *options, char *text, const char *place) {
  options->enabled |= parse_kinds(text, place);
}

static void read_disabled(fh_check_options *options, char *text, const char *place) {
  options->enabled &= ~parse_kinds(text, place);
}

static void read_failure_level(fh_check_options *options, char *text, const char *place) {
  options->is_strict = strcasecmp(text, "warning") == 0;
  if (options->is_strict || strcasecmp(text, "error") == 0) return;
  fh_check_give_up("%s is \"%s\"; expected error or warning", place, text);
}

static void read_error_limit(fh_check_options *options, char *text, const char *place) {
  if (text[strspn(text, "0123456789")] != '\0') {
    fh_check_give_up("%s is \"%s\"; expected a whole number, or 0 for no limit", place, text);
  }
  const uint64_t limit = strtoull(text, NULL, 10);
  options->error_limit = limit ? limit : UINT64_MAX;
}

static void read_frames(fh_check_options *options, char *text, const char *place) {
  char *end;
  const long frames = strtol(text, &end, 10);
  if (*end || frames < 1 || frames > FH_MAX_FRAMES) {
    fh_check_give_up("%s is \"%s\"; expected a number from 1 to %d", place, text, FH_MAX_FRAMES);
  }
  options->frames = (int)frames;
}

static int next_claim(const fh_check_options *options, const char *place) {
  const fh_suppression *latest = options->suppressions;
  while (latest && latest->claim == NO_CLAIM) latest = latest->next;
  if (latest && latest->claim + 1 == FH_MAX_CLAIMS) fh_check_give_up("%s: too many lines", place);
  return latest ? latest->claim + 1 : 0;
}

// "[one] NAME PATTERN | PATTERN ...".
static void add_suppression(fh_check_options *options, const char *line, const char *place) {
  fh_suppression *added = fh_check_need(calloc(1, sizeof *added + strlen(line) + 1));
  char *rest = memcpy(added->text, line, strlen(line) + 1);
  const char *name = strsep(&rest, " \t:");
  added->claim = NO_CLAIM;
  if (rest && strcasecmp(name, "one") == 0) {
    added->claim = next_claim(options, place);
    rest = trim(rest);
    name = strsep(&rest, " \t:");
  }
  added->kind = strcmp(name, "*") == 0 ? ANY_KIND : find_kind(name, place);
  while (rest) {
    if (added->count == MOST_PATTERNS) fh_check_give_up("%s: too many patterns", place);
    const char *pattern = trim(strsep(&rest, "|"));
    if (!*pattern) fh_check_give_up("%s: a pattern is empty", place);
    added->patterns[added->count++] = pattern;
  }
  added->next = options->suppressions;
  options->suppressions = added;
}

static void read_suppressions(fh_check_options *options, char *path, const char *variable) {
  static const char utf8_mark[] = "\xEF\xBB\xBF";
  FILE *file = fopen(path, "re");
  char *line = NULL;
  size_t capacity = 0;
  ssize_t length = 0;
  for (int number = 1; file && (length = getline(&line, &capacity, file)) >= 0; number++) {
    char place[512];
    snprintf(place, sizeof place, "%s:%d", path, number);
    if (strlen(line) != (size_t)length) fh_check_give_up("%s: the file is not UTF-8 text", place);
    char *rest = line + (strncmp(line, utf8_mark, 3) == 0 ? 3 : 0);
    while (rest) {  // a lone carriage return ends a line too
      char *text = strsep(&rest, "\r");
      text[strcspn(text, "#")] = '\0';
      text = trim(text);
      if (*text) add_suppression(options, text, place);
    }
  }
  if (!file || ferror(file)) {
    fh_check_give_up("%s: cannot read %s: %s", variable, path, strerror(errno));
  }
  free(line);
  fclose(file);
}

fh_check_options fh_check_options_read(void) {
  static const struct {
    const char *variable, *place;
    void (*read)(fh_check_options *options, char *text, const char *place);
  } table[] = {
      {"FOOTHILL_CHECK_ENABLE", "--enable", read_enabled},
      {"FOOTHILL_CHECK_DISABLE", "--disable", read_disabled},
      {"FOOTHILL_CHECK_FAIL_ON", "--fail-on", read_failure_level},
      {"FOOTHILL_CHECK_ERROR_LIMIT", "--error-limit", read_error_limit},
      {"FOOTHILL_CHECK_FRAMES", "--frames", read_frames},
      {"FOOTHILL_CHECK_SUPPRESSIONS", "--suppressions", read_suppressions},
  };
  fh_check_options options = {.enabled = ~(1U << FH_MAKES_NAN),
                              .error_limit = DEFAULT_ERROR_LIMIT,
                              .frames = DEFAULT_FRAMES};
  for (size_t i = 0; i < sizeof table / sizeof table[0]; i++) {
    const char *value = getenv(table[i].variable);
    if (!value) continue;
    char place[64], *copy = fh_check_need(strdup(value)), *text = trim(copy);
    snprintf(place, sizeof place, "%s (%s)", table[i].place, table[i].variable);
    if (*text) table[i].read(&options, text, place);
    free(copy);
  }
  return options;
}

void fh_check_options_release(fh_check_options options) {
  while (options.suppressions) {
    fh_suppression *first = options.suppressions;
    options.suppressions = first->next;
    free(first);
  }
}

static bool matches(const char *pattern, const char *text) {
  return *text && fnmatch(pattern, text, 0) == 0;
}

static bool matches_frame(const char *pattern, const fh_frame *frame) {
  return matches(pattern, frame->function) || matches(pattern, frame->file) ||
         matches(pattern, basename(frame->file)) || matches(pattern, frame->module);
}

// The patterns must match, in order, some of the call and its frames.
static bool matches_with_gaps(const fh_suppression *suppression, const fh_report *report) {
  int matched = suppression->count > 0 && matches(suppression->patterns[0], report->call);
  for (int i = 0; i < report->culprit.depth && matched < suppression->count; i++) {
    matched += matches_frame(suppression->patterns[matched], &report->culprit.frames[i]);
  }
  return matched == suppression->count;
}

// Null for plumbing, which differs between machines.
static const char *steady_name(const fh_frame *frame) {
  if (frame->role == FH_PLUMBING) return NULL;
  if (strcmp(frame->function, "<module>") == 0) return basename(frame->file);
  return frame->function[0] ? frame->function : frame->module[0] ? frame->module : NULL;
}

// They must match the call, and then its innermost frames.
static bool matches_exactly(const fh_suppression *suppression, const fh_report *report) {
  if (suppression->count == 0) return true;
  if (!matches(suppression->patterns[0], report->call)) return false;
  int matched = 1;
  for (int i = 0; i < report->culprit.depth && matched < suppression->count; i++) {
    const fh_frame *frame = &report->culprit.frames[i];
    if (steady_name(frame) && !matches_frame(suppression->patterns[matched++], frame)) return false;
  }
  return matched == suppression->count;
}

static bool is_of_kind(const fh_suppression *suppression, const fh_report *report) {
  return suppression->kind == ANY_KIND || suppression->kind == (int)report->kind;
}

bool fh_is_suppressed(const fh_check_options *options, const fh_report *report, uint64_t signature,
                      _Atomic uint64_t *claims) {
  for (const fh_suppression *each = options->suppressions; each; each = each->next) {
    if (!is_of_kind(each, report)) continue;
    if (each->claim != NO_CLAIM && claims[each->claim] == signature) return true;
    if (each->claim == NO_CLAIM && matches_with_gaps(each, report)) return true;
  }
  for (const fh_suppression *each = options->suppressions; each; each = each->next) {
    if (each->claim == NO_CLAIM || !is_of_kind(each, report) || !matches_exactly(each, report)) {
      continue;
    }
    uint64_t holder = 0;
    if (atomic_compare_exchange_strong(&claims[each->claim], &holder, signature) ||
        holder == signature) {
      return true;
    }
  }
  return false;
}

static void print_pattern(FILE *out, const char *text) {
  for (; *text; text++) fputc(strchr("[]\\*|#", *text) ? '?' : *text, out);
}

char *fh_suppression_for(const fh_report *report) {
  char *line = NULL;
  size_t length = 0;
  FILE *out = fh_check_need(open_memstream(&line, &length));
  fprintf(out, "one %s ", fh_rules[report->kind].name);
  print_pattern(out, report->call);
  // It goes on to the program's own frame, or it would fit every use of a library's function.
  const fh_frame *location = fh_location_of(&report->culprit);
  for (int i = 0, printed = 0; i < report->culprit.depth && printed < MOST_PATTERNS - 1; i++) {
    const fh_frame *frame = &report->culprit.frames[i];
    if (printed >= GENERATED_FRAMES && frame > location) break;
    const char *name = steady_name(frame);
    if (!name) continue;
    fputs(" | ", out);
    print_pattern(out, name);
    printed++;
  }
  fputc('\n', out);
  return fh_check_need(fclose(out) == 0 ? line : NULL);
}
