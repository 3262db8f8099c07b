#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/json.h"
#include "cli/text.h"
#include "foothill/foothill.h"

typedef struct {
  size_t index;
  foothillOperatorInfo info;
  foothillOperatorDetails details;
} operator_entry;

// A set of dtypes or of chip families.
typedef struct {
  uint64_t bits;
  const char *(*name)(uint32_t bit);
} name_set;

static const char *dtype_name(uint32_t bit) { return foothillGetDataTypeName((aclDataType)bit); }

static name_set dtypes(uint64_t bits) { return (name_set){bits, dtype_name}; }

static name_set chips(uint32_t bits) { return (name_set){bits, foothillGetChipFamilyName}; }

static name_set unknown_chips(const operator_entry *op) {
  uint32_t all = 0;
  for (uint32_t bit = 0; foothillGetChipFamilyName(bit); bit++) all |= 1U << bit;
  return chips(all & ~(op->info.chips | op->details.lackingChips));
}

// Takes the next name out of the set; null when it is empty.
static const char *take_name(name_set *set) {
  if (set->bits == 0) return NULL;
  const uint32_t bit = __builtin_ctzll(set->bits);
  set->bits &= set->bits - 1;
  return set->name(bit);
}

static void print_names(name_set set, const char *if_empty) {
  if (set.bits == 0) fputs(if_empty, stdout);
  for (const char *name; (name = take_name(&set));) printf("%s%s", name, set.bits ? " " : "");
}

static void print_json_names(const char *key, name_set set) {
  fh_json_open(key, '[');
  for (const char *name; (name = take_name(&set));) fh_json_string(NULL, name);
  fh_json_close(']');
}

static foothillParameterInfo parameter_of(const operator_entry *op, int position) {
  foothillParameterInfo parameter = {0};
  foothillGetParameterInfo(op->index, position, &parameter);
  return parameter;
}

static foothillChipRule rule_of(const operator_entry *op, int position) {
  foothillChipRule rule = {0};
  foothillGetChipRule(op->index, position, &rule);
  return rule;
}

// ggml's calls show the order of the arguments, but not their exact types. A sibling shows neither.
static bool is_confirmed(const operator_entry *op) {
  const char *source = op->info.prototypeSource;
  return strcmp(source, "ggml") != 0 && strcmp(source, "sibling") != 0;
}

// Neighbouring parameters that take the same dtypes share one list of them.
static void print_dtypes(const operator_entry *op, const char *between_lists) {
  for (int i = 0; i < op->info.parameterCount; i++) {
    const foothillParameterInfo parameter = parameter_of(op, i);
    const bool is_last = i + 1 == op->info.parameterCount;
    fputs(parameter.name, stdout);
    if (!is_last && parameter_of(op, i + 1).dtypes == parameter.dtypes) {
      fputs(", ", stdout);
      continue;
    }
    fputs(": ", stdout);
    print_names(dtypes(parameter.dtypes), "must be null");
    if (!is_last) fputs(between_lists, stdout);
  }
}

static void print_chips(const char *label, name_set set) {
  if (set.bits == 0) return;
  printf("  %s: ", label);
  print_names(set, "");
  putchar('\n');
}

static void print_text(const operator_entry *op) {
  printf("%s\n  chips: ", op->info.name);
  print_names(chips(op->info.chips), "not known");
  putchar('\n');
  print_chips("not on", chips(op->details.lackingChips));
  if (op->info.chips) print_chips("not known on", unknown_chips(op));
  printf("  cuda: %s\n  ", op->details.cudaRoute);
  print_dtypes(op, "\n  ");
  putchar('\n');
  for (int i = 0; i < op->details.chipRuleCount; i++) {
    const foothillChipRule rule = rule_of(op, i);
    fputs(rule.refuses ? "  rule for " : "  advice for ", stdout);
    print_names(chips(rule.chips), "");
    printf(": %s (%s)\n", rule.text, rule.source);
  }
}

static void print_declared(const operator_entry *op) {
  print_text(op);
  printf("\n#include <%s>\n%s;\n\n", op->details.header, op->details.prototype);
}

static void print_markdown_row(const operator_entry *op) {
  printf("| %s | ", op->info.name);
  print_dtypes(op, "<br>");
  const name_set columns[] = {chips(op->info.chips), chips(op->details.lackingChips),
                              unknown_chips(op)};
  for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
    fputs(" | ", stdout);
    print_names(columns[i], "-");
  }
  printf(" | %s | %s (%s) |\n", op->details.cudaRoute, is_confirmed(op) ? "yes" : "no",
         op->info.prototypeSource);
}

static void print_json_rules(const operator_entry *op) {
  fh_json_open("chip_rules", '[');
  for (int i = 0; i < op->details.chipRuleCount; i++) {
    const foothillChipRule rule = rule_of(op, i);
    fh_json_open(NULL, '{');
    print_json_names("chips", chips(rule.chips));
    fh_json_string("text", rule.text);
    fh_json_string("source", rule.source);
    fh_json_bool("refuses", rule.refuses);
    fh_json_close('}');
  }
  fh_json_close(']');
}

static void print_json(const operator_entry *op) {
  fh_json_open(NULL, '{');
  fh_json_string("name", op->info.name);
  print_json_names("chips", chips(op->info.chips));
  print_json_names("chips_lacking", chips(op->details.lackingChips));
  print_json_names("chips_not_known", unknown_chips(op));
  print_json_rules(op);
  fh_json_string("header", op->details.header);
  fh_json_string("prototype", op->details.prototype);
  fh_json_string("form_of", op->details.formOf);
  fh_json_string("cuda_route", op->details.cudaRoute);
  fh_json_string("prototype_source", op->info.prototypeSource);
  fh_json_bool("prototype_confirmed", is_confirmed(op));
  fh_json_open("tensors", '[');
  for (int i = 0; i < op->info.parameterCount; i++) {
    const foothillParameterInfo parameter = parameter_of(op, i);
    fh_json_open(NULL, '{');
    fh_json_string("name", parameter.name);
    fh_json_bool("input", parameter.isInput);
    fh_json_bool("output", parameter.isOutput);
    fh_json_bool("optional", parameter.isOptional);
    fh_json_bool("list", parameter.isList);
    fh_json_integer("min_rank", parameter.minRank);
    fh_json_integer("max_rank", parameter.maxRank);
    print_json_names("dtypes", dtypes(parameter.dtypes));
    fh_json_close('}');
  }
  fh_json_close(']');
  fh_json_close('}');
}

static const char markdown_head[] =
    "# Operator table\n\n"
    "Generated by `make operator-table`; `foothill ops` prints the same facts.\n\n"
    "- **Dtypes** are what each tensor may have. An operator can have further rules on mixing "
    "them.\n"
    "- **Chips** are the families that a source says have the operator, and **Not on** those said "
    "to lack it. Of the rest, nothing is known. [Chips](chips.md) credits the sources.\n"
    "- **CUDA** is `kernels` if all the work is on the GPU, and `staged` if some [runs on the "
    "CPU](cuda.md#routes).\n"
    "- **Confirmed** says whether a source gives the prototype's exact types. ggml's calls give "
    "only the order of the arguments. `sibling` means that no source shows a call.\n\n"
    "| Operator | Dtypes | Chips | Not on | Not known | CUDA | Confirmed |\n"
    "|---|---|---|---|---|---|---|\n";

// Returns how many it printed.
static size_t print_matches(const char *pattern, void (*print)(const operator_entry *)) {
  const size_t total = foothillGetOperatorCount();
  operator_entry *matches = calloc(total + 1, sizeof *matches);
  if (!matches) errx(FH_EXIT_TROUBLE, "out of memory");
  char *anywhere = fh_format("*%s*", pattern);
  size_t count = 0;
  for (size_t index = 0; index < total; index++) {
    matches[count].index = index;
    foothillGetOperatorInfo(index, &matches[count].info);
    foothillGetOperatorDetails(index, &matches[count].details);
    count += fnmatch(anywhere, matches[count].info.name, FNM_CASEFOLD) == 0;
  }
  for (size_t i = 0; i < count; i++) print(&matches[i]);
  free(anywhere);
  free(matches);
  return count;
}

typedef struct {
  const char *pattern;
  bool json, markdown;
} request;

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  request *asked = state->input;
  switch (key) {
    case ARGP_KEY_INIT:
      state->child_inputs[0] = &asked->json;
      return 0;
    case 'm':
      asked->markdown = true;
      return 0;
    case ARGP_KEY_ARG:
      asked->pattern = argument;
      return state->arg_num == 0 ? 0 : ARGP_ERR_UNKNOWN;
    case ARGP_KEY_END:
      if (asked->json && asked->markdown) argp_error(state, "choose --json or --markdown");
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

int fh_command_ops(int argc, char **argv) {
  static const struct argp_option options[] = {{"markdown", 'm', NULL, 0, "Print a table"}, {0}};
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .args_doc = "[PATTERN]",
      .doc =
          "Lists the operators, with their dtypes and chips.\v"
          "PATTERN is any part of a name, in any letter case, and may hold * and ?. "
          "Operators that match it are shown with their header and prototype. "
          "The exit status is 1 if nothing matches.",
      .children = fh_json_option,
  };
  request asked = {.pattern = ""};
  argp_parse(&parser, argc, argv, 0, NULL, &asked);

  if (asked.markdown) fputs(markdown_head, stdout);
  if (asked.json) fh_json_open(NULL, '[');
  void (*print)(const operator_entry *) = *asked.pattern ? print_declared : print_text;
  if (asked.markdown) print = print_markdown_row;
  const size_t count = print_matches(asked.pattern, asked.json ? print_json : print);
  if (asked.json) fh_json_close(']');
  if (count > 0) return EXIT_SUCCESS;
  warnx("no operator matches '%s'", asked.pattern);
  return FH_EXIT_FINDING;
}
