#include "cli/json.h"

#include <err.h>
#include <stdio.h>

#include "base/json.h"
#include "cli/command.h"

static error_t parse_json_option(int key, char *argument, struct argp_state *state) {
  (void)argument;
  if (key != 'j') return ARGP_ERR_UNKNOWN;
  *(bool *)state->input = true;
  return 0;
}

static const struct argp_option options[] = {{"json", 'j', NULL, 0, "Print JSON", 0}, {0}};
static const struct argp parser = {.options = options, .parser = parse_json_option};
const struct argp_child fh_json_option[] = {{.argp = &parser}, {0}};

enum { MAX_DEPTH = 32 };

static cJSON *open_containers[MAX_DEPTH];
static int depth;

static void add(const char *key, cJSON *value) {
  cJSON *container = open_containers[depth - 1];
  if (!(key ? cJSON_AddItemToObject(container, key, value)
            : cJSON_AddItemToArray(container, value))) {
    errx(FH_EXIT_TROUBLE, "out of memory");
  }
}

void fh_json_open(const char *key, char bracket) {
  cJSON *container = bracket == '[' ? cJSON_CreateArray() : cJSON_CreateObject();
  if (depth > 0) add(key, container);
  open_containers[depth++] = container;
}

void fh_json_close(char bracket) {
  (void)bracket;
  if (--depth > 0) return;
  char *text = cJSON_Print(open_containers[0]);
  if (!text) errx(FH_EXIT_TROUBLE, "out of memory");
  puts(text);
  cJSON_free(text);
  cJSON_Delete(open_containers[0]);
}

void fh_json_string(const char *key, const char *value) {
  add(key, value ? fh_json_text(value) : cJSON_CreateNull());
}

void fh_json_integer(const char *key, int64_t value) {
  add(key, cJSON_CreateNumber((double)value));
}

void fh_json_bool(const char *key, bool value) { add(key, cJSON_CreateBool(value)); }
