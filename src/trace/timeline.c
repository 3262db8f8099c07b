#include "trace/timeline.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/arith.h"
#include "device/latch.h"
#include "runtime/runtime.h"

enum {
  FIRST_STREAM_TRACK = 1 << 22,  // above every thread id
  SHOWN_OPERANDS = 16,
  MAX_EVENT_BYTES = 1 << 13,
  BUFFER_BYTES = 1 << 16,
};

static const char ending[] = "\n]\n";

static char *path;     // null once writing has failed
static pid_t process;  // 0 until its name has been written
static char buffer[BUFFER_BYTES + sizeof ending];
static size_t length;

void fh_timeline_open(const char *file) { path = strdup(file); }

void fh_timeline_after_fork(void) { length = process = 0; }

// Each event starts with a comma, which the array's first must lose.
static bool append_to(int file) {
  const off_t end = flock(file, LOCK_EX) == 0 ? lseek(file, -(off_t)strlen(ending), SEEK_END) : -1;
  if (end == 1) buffer[0] = ' ';
  const ssize_t bytes = stpcpy(buffer + length, ending) - buffer;
  return end > 0 && write(file, buffer, bytes) == bytes;
}

void fh_timeline_flush(void) {
  if (path && length > 0) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0 || !append_to(file)) {
      warn("cannot add to the trace in %s", path);
      free(path);
      path = NULL;
    }
    if (file >= 0) close(file);
  }
  length = 0;
}

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t room = BUFFER_BYTES - length;
  length += fh_min(vsnprintf(buffer + length, room, format, arguments), (int64_t)room - 1);
  va_end(arguments);
}

// Bytes outside ASCII may be no UTF-8 at all, and become question marks.
static void name_process(void) {
  process = getpid();
  put(",\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"", process);
  const char *name = program_invocation_short_name;
  for (int i = 0; name[i] && i < 64; i++) {
    const unsigned char c = name[i];
    put(c < ' ' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c < 0x80 ? c : '?');
  }
  put("\"}}");
}

static void begin_event(char phase, int track, const char *name) {
  if (length > BUFFER_BYTES - MAX_EVENT_BYTES) fh_timeline_flush();
  if (!process) name_process();
  put(",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":\"%s\"", phase, process, track, name);
}

// In microseconds, and without printf's floats, which follow the program's locale.
static void put_time(const char *key, int64_t nanoseconds) {
  put(",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

int fh_track_of_stream(int32_t stream_id) { return FIRST_STREAM_TRACK + stream_id; }

void fh_timeline_name_stream(int32_t stream_id, int32_t device_id, bool is_default) {
  if (!path) return;
  begin_event('M', fh_track_of_stream(stream_id), "thread_name");
  put(",\"args\":{\"name\":\"device %d, %sstream %d\"}}", device_id, is_default ? "default " : "",
      stream_id);
}

// Returns whether there were any.
static bool put_operands(const fh_plan *plan) {
  int32_t shown = 0;
  for (int32_t i = 0; i < plan->slot_count && shown < SHOWN_OPERANDS; i++) {
    const fh_slot *slot = &plan->slots[i];
    if (slot->kind != FH_SLOT_ARGUMENT) continue;
    put("%s\"%s\":\"%s %s\"", shown++ ? "," : "", fh_slot_name(slot).text,
        fh_dtype_name(slot->view.dtype), fh_shape_text(&slot->view).text);
  }
  return shown > 0;
}

// Nothing is said of a device that has only one route.
static void put_route(const fh_plan *plan, bool follows) {
  const fh_backend *backend = fh_runtime.backend;
  if (backend == &fh_cpu_backend) return;
  const fh_step *step = plan->steps;
  while (step && backend->supports(step) != FH_STAGES) step = step->next;
  put("%s\"route\":\"%s%s\"", follows ? "," : "", step ? "staged " : backend->name,
      step ? fh_primitives[step->prim].name : "");
}

void fh_timeline_slice(int track, const char *name, const fh_work *work, int64_t start,
                       int64_t end) {
  if (!path) return;
  begin_event('X', track, name);
  put_time("ts", start);
  put_time("dur", end - start);
  put(",\"args\":{");
  if (work && work->kind == FH_WORK_LAUNCH)
    put_route(work->launch.plan, put_operands(work->launch.plan));
  if (work && (work->kind == FH_WORK_COPY || work->kind == FH_WORK_FILL)) {
    put("\"bytes\":%zu", work->transfer.width * work->transfer.rows);
  }
  put("}}");
}

void fh_timeline_memory(uint64_t bytes) {
  if (!path) return;
  begin_event('C', 0, "device memory");
  put_time("ts", fh_now());
  put(",\"args\":{\"bytes\":%" PRIu64 "}}", bytes);
}
