#include "trace/timeline.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/json.h"
#include "device/latch.h"
#include "runtime/runtime.h"

enum {
  FIRST_STREAM_TRACK = 1 << 22,  // above every thread id
  SHOWN_OPERANDS = 16,
  LABEL_BYTES = 256,
};

static const char ending[] = "\n]\n";

static char *path;     // null once writing has failed
static pid_t process;  // 0 until its name has been written

void fh_timeline_open(const char *file) { path = strdup(file); }

void fh_timeline_after_fork(void) { process = 0; }

static bool append_to(int file, const char *event) {
  const off_t end = flock(file, LOCK_EX) == 0 ? lseek(file, -(off_t)strlen(ending), SEEK_END) : -1;
  return end > 0 && dprintf(file, "%s\n%s%s", end == 1 ? "" : ",", event, ending) > 0;
}

// At once, because a process may end without warning, as the workers of multiprocessing do.
static void write_event(cJSON *event) {
  char *text = cJSON_PrintUnformatted(event);
  cJSON_Delete(event);
  const int file = path && text ? open(path, O_WRONLY | O_CLOEXEC) : -1;
  if (path && (file < 0 || !append_to(file, text))) {
    warn("cannot add to the trace in %s", path);
    free(path);
    path = NULL;
  }
  if (file >= 0) close(file);
  cJSON_free(text);
}

static cJSON *new_event(const char *phase, int track, const char *name) {
  cJSON *event = cJSON_CreateObject();
  cJSON_AddStringToObject(event, "ph", phase);
  cJSON_AddNumberToObject(event, "pid", process);
  cJSON_AddNumberToObject(event, "tid", track);
  cJSON_AddStringToObject(event, "name", name);
  return event;
}

static void write_name(const char *kind, int track, const char *name) {
  cJSON *event = new_event("M", track, kind);
  cJSON_AddItemToObject(cJSON_AddObjectToObject(event, "args"), "name", fh_json_text(name));
  write_event(event);
}

static bool is_writing(void) {
  if (path && !process) {
    process = getpid();
    write_name("process_name", 0, program_invocation_short_name);
  }
  return path;
}

static void add_time(cJSON *event, const char *key, int64_t nanoseconds) {
  cJSON_AddNumberToObject(event, key, (double)nanoseconds / 1000);
}

int fh_track_of_stream(int32_t stream_id) { return FIRST_STREAM_TRACK + stream_id; }

void fh_timeline_name_stream(int32_t stream_id, int32_t device_id, bool is_default) {
  if (!is_writing()) return;
  char name[LABEL_BYTES];
  snprintf(name, sizeof name, "device %d, %sstream %d", device_id, is_default ? "default " : "",
           stream_id);
  write_name("thread_name", fh_track_of_stream(stream_id), name);
}

static void add_operands(cJSON *details, const fh_plan *plan) {
  for (int32_t i = 0, shown = 0; i < plan->slot_count && shown < SHOWN_OPERANDS; i++) {
    const fh_slot *slot = &plan->slots[i];
    if (slot->kind != FH_SLOT_ARGUMENT) continue;
    char label[LABEL_BYTES];
    snprintf(label, sizeof label, "%s %.200s", fh_dtype_name(slot->view.dtype),
             fh_shape_text(&slot->view).text);
    cJSON_AddStringToObject(details, fh_slot_name(slot).text, label);
    shown++;
  }
}

static void add_primitives(cJSON *details, const fh_plan *plan) {
  cJSON *names = cJSON_AddArrayToObject(details, "primitives");
  bool is_listed[FH_PRIM_COUNT] = {false};
  for (const fh_step *step = plan->steps; step && names; step = step->next) {
    if (is_listed[step->prim]) continue;
    is_listed[step->prim] = true;
    cJSON_AddItemToArray(names, cJSON_CreateStringReference(fh_primitives[step->prim].name));
  }
}

// Nothing is said of a device that has only one route.
static void add_route(cJSON *details, const fh_plan *plan) {
  const fh_backend *backend = fh_runtime.backend;
  if (backend == &fh_cpu_backend) return;
  const fh_step *step = plan->steps;
  while (step && backend->supports(step) != FH_STAGES) step = step->next;
  char staged[LABEL_BYTES];
  if (step) snprintf(staged, sizeof staged, "staged %s", fh_primitives[step->prim].name);
  cJSON_AddStringToObject(details, "route", step ? staged : backend->name);
}

void fh_timeline_slice(int track, const char *name, const fh_work *work, int64_t start,
                       int64_t end) {
  if (!is_writing()) return;
  cJSON *event = new_event("X", track, name);
  add_time(event, "ts", start);
  add_time(event, "dur", end - start);
  cJSON *details = cJSON_AddObjectToObject(event, "args");
  if (work && work->kind == FH_WORK_LAUNCH) {
    add_operands(details, work->launch.plan);
    add_primitives(details, work->launch.plan);
    add_route(details, work->launch.plan);
  }
  if (work && (work->kind == FH_WORK_COPY || work->kind == FH_WORK_FILL)) {
    cJSON_AddNumberToObject(details, "bytes", (double)(work->transfer.width * work->transfer.rows));
  }
  write_event(event);
}

void fh_timeline_memory(uint64_t bytes) {
  if (!is_writing()) return;
  cJSON *event = new_event("C", 0, "device memory");
  add_time(event, "ts", fh_now());
  cJSON_AddNumberToObject(cJSON_AddObjectToObject(event, "args"), "bytes", (double)bytes);
  write_event(event);
}
