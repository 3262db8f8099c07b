#include "base/settings.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arith.h"

const char *const fh_isa_names[] = {"portable", "avx2", "avx512", "avx512bf16", "neon", NULL};
const char *const fh_device_names[] = {"cpu", "cuda", NULL};
const char *const fh_gate_order_names[] = {"igfo", "ifgo", NULL};

typedef struct setting {
  const char *variable;
  size_t field;
  bool (*parse)(const struct setting *setting, const char *text, void *field);
  const char *wanted;
  const char *const *choices;
  int maximum;
} setting;

static const char *skip_spaces(const char *text) {
  while (isspace((unsigned char)*text)) text++;
  return text;
}

static int find_choice(const char *const *choices, const char *text) {
  for (int i = 0; choices[i]; i++) {
    if (strcasecmp(choices[i], text) == 0) return i;
  }
  return -1;
}

// Reads a decimal number and the spaces round it; null if there is none, or it is too large.
static const char *read_whole_number(const char *text, int64_t *value) {
  text = skip_spaces(text);
  if (!isdigit((unsigned char)*text)) return NULL;
  char *end;
  *value = strtoll(text, &end, 10);
  return *value == INT64_MAX ? NULL : skip_spaces(end);
}

static bool parse_choice(const setting *row, const char *text, void *field) {
  return (*(int *)field = find_choice(row->choices, text)) >= 0;
}

static bool parse_switch(const setting *row, const char *text, void *field) {
  const int choice = find_choice(row->choices, text);
  *(bool *)field = choice % 2;
  return choice >= 0;
}

static bool parse_queueing(const setting *row, const char *text, void *field) {
  const int choice = find_choice(row->choices, text);
  *(int *)field = choice % 2 ? FH_QUEUE_EVERYTHING : FH_QUEUE_NOTHING;
  return choice >= 0;
}

static bool parse_count(const setting *row, const char *text, void *field) {
  int64_t count;
  text = read_whole_number(text, &count);
  if (!text || *text || count < 1 || count > row->maximum) return false;
  *(int *)field = (int)count;
  return true;
}

static bool parse_bytes(const setting *row, const char *text, void *field) {
  int64_t count;
  text = read_whole_number(text, &count);
  const int unit = text ? find_choice(row->choices, text) : -1;
  return unit >= 0 && count > 0 && fh_mul_fits(count, INT64_C(1) << (unit / 3 * 10), field);
}

static bool parse_device_list(const setting *row, const char *text, void *field) {
  fh_device_list *list = field;
  uint64_t seen = 0;
  for (list->count = 0; *text; list->count++) {
    int64_t id;
    text = read_whole_number(text, &id);
    if (!text || id > row->maximum || (seen >> id & 1) || (*text && *text++ != ',')) return false;
    seen |= UINT64_C(1) << id;
    list->ids[list->count] = (int)id;
  }
  return true;
}

static bool parse_chip(const setting *row, const char *text, void *field) {
  (void)row;
  return fh_chip_find(text, field);
}

static const char *const off_and_on[] = {"0", "1", "off", "on", "false", "true", "no", "yes", NULL};

// Three spellings for each power of 1024.
static const char *const units[] = {"",    "b", "bytes", "k",   "kb", "kib", "m",   "mb",
                                    "mib", "g", "gb",    "gib", "t",  "tb",  "tib", NULL};

static const setting table[] = {
    {"FOOTHILL_DEVICE", offsetof(fh_settings, device), parse_choice, "cpu or cuda",
     .choices = fh_device_names},
    {"FOOTHILL_DEVICE_COUNT", offsetof(fh_settings, device_count), parse_count,
     "a number from 1 to 64", .maximum = FH_MAX_DEVICES},
    {"FOOTHILL_DEVICE_MEMORY", offsetof(fh_settings, device_memory), parse_bytes,
     "a whole number of bytes, or of K, M, G or T, such as 512M", .choices = units},
    {"ASCEND_RT_VISIBLE_DEVICES", offsetof(fh_settings, visible), parse_device_list,
     "distinct device numbers below 64, such as 0,2", .maximum = FH_MAX_DEVICES - 1},
    {"FOOTHILL_ISA", offsetof(fh_settings, isa), parse_choice,
     "portable, avx2, avx512, avx512bf16 or neon", .choices = fh_isa_names},
    {"FOOTHILL_NUM_THREADS", offsetof(fh_settings, threads), parse_count, "a number from 1 to 256",
     .maximum = FH_MAX_THREADS},
    {"FOOTHILL_LSTM_GATES", offsetof(fh_settings, lstm_gates), parse_choice, "igfo or ifgo",
     .choices = fh_gate_order_names},
    {"FOOTHILL_ASYNC", offsetof(fh_settings, queues), parse_queueing, "0 or 1",
     .choices = off_and_on},
    {"FOOTHILL_LOWER", offsetof(fh_settings, lower), parse_switch, "0 or 1", .choices = off_and_on},
    {"FOOTHILL_CHECK", offsetof(fh_settings, check), parse_switch, "0 or 1", .choices = off_and_on},
    {"FOOTHILL_CUDA_FP8_CORES", offsetof(fh_settings, cuda_fp8_cores), parse_switch, "0 or 1",
     .choices = off_and_on},
    {"FOOTHILL_SOC", offsetof(fh_settings, chip), parse_chip, .wanted = fh_chip_name_hint},
};

static const fh_settings defaults = {
    .device = FH_DEVICE_CPU,
    .device_count = FH_UNSET,
    .device_memory = FH_UNSET,
    .visible = {.count = FH_UNSET},
    .isa = FH_UNSET,
    .threads = FH_UNSET,
    .lstm_gates = FH_UNSET,
    .queues = FH_UNSET,
    .chip = FH_NO_CHIP_NAMED,
};

static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
static fh_settings loaded;
static const fh_settings *_Atomic current = &defaults;
static _Atomic bool is_fresh;

// A blank value counts as unset.
static fh_status read_setting(const setting *row, fh_settings *settings, const char *call) {
  const char *raw = getenv(row->variable);
  const char *start = skip_spaces(raw ? raw : "");
  size_t length = strlen(start);
  while (length && isspace((unsigned char)start[length - 1])) length--;
  if (length == 0) return ACL_SUCCESS;

  char text[512] = "";
  memcpy(text, start, fh_min(length, sizeof text - 1));
  if (length < sizeof text && row->parse(row, text, (char *)settings + row->field)) {
    return ACL_SUCCESS;
  }
  return fh_fail(ACL_ERROR_INVALID_PARAM, call, "%s is \"%s\"; expected %s", row->variable, text,
                 row->wanted);
}

static bool is_loaded(const char *library) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle) dlclose(handle);
  return handle;
}

static void suit_torch_npu(fh_settings *settings) {
  // It passes PyTorch's gates as they are, whatever the API page says.
  if (settings->lstm_gates == FH_UNSET) settings->lstm_gates = FH_GATES_IFGO;
  // Python takes tens of microseconds to reach the next launch, in which the other cores would
  // idle.
  if (settings->queues == FH_UNSET) settings->queues = FH_QUEUE_LARGE_LAUNCHES;
}

static fh_status read_environment(const char *call) {
  fh_settings settings = defaults;
  for (size_t i = 0; i < FH_COUNT_OF(table); i++) {
    const fh_status status = read_setting(&table[i], &settings, call);
    if (status != ACL_SUCCESS) return status;
  }
  if (is_loaded("libtorch_npu.so")) suit_torch_npu(&settings);
  loaded = settings;
  current = &loaded;
  is_fresh = true;
  return ACL_SUCCESS;
}

fh_status fh_load_settings(const char *call) {
  if (is_fresh) return ACL_SUCCESS;
  pthread_mutex_lock(&load_lock);
  const fh_status status = is_fresh ? ACL_SUCCESS : read_environment(call);
  pthread_mutex_unlock(&load_lock);
  return status;
}

const fh_settings *fh_current_settings(void) { return current; }

void fh_expire_settings(void) { is_fresh = false; }
