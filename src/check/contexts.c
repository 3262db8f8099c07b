#include "check/contexts.h"

#include <string.h>

#include "check/report.h"
#include "runtime/context.h"
#include "runtime/runtime.h"

// Whether a reset undoes one aclrtSetDevice or all of them is not confirmed. It is certain to have
// destroyed things only once it has done both.
static struct {
  uint64_t sets, resets, resets_before_last_set, last_certain_reset;
  const fh_stack *last_reset;
  uint64_t peers;
} devices[FH_MAX_DEVICES];

void fh_device_was_set(int device) {
  devices[device].sets++;
  devices[device].resets_before_last_set = devices[device].resets;
}

void fh_device_was_reset(int device) {
  const bool is_forced = strcmp(fh_current_call(), "aclrtResetDeviceForce") == 0;
  devices[device].resets++;
  devices[device].last_reset = fh_stack_here();
  devices[device].sets = is_forced || !devices[device].sets ? 0 : devices[device].sets - 1;
  if (devices[device].sets == 0) devices[device].last_certain_reset = devices[device].resets;
}

void fh_peer_was_enabled(int device, int peer) { devices[device].peers |= UINT64_C(1) << peer; }

uint64_t fh_resets_before_last_set(int device) { return devices[device].resets_before_last_set; }

bool fh_can_reach(int device, int memory_device) {
  return device == memory_device || (devices[device].peers >> memory_device & 1);
}

void fh_report_no_device(const char *call, const fh_stack *stack) {
  fh_report_finding(&(fh_finding){FH_NO_DEVICE, FH_ERROR, call, .stack = stack,
                                  .fix = "call aclrtSetDevice or aclrtSetCurrentContext on each "
                                         "thread that uses the device"},
                    "this thread has no current device, which is error 107002 on an NPU");
}

static const char reset_fix[] = "reset the device last, after freeing its memory and streams";

// The reset is the one call to move, so a warning is about that, however much comes after it.
static fh_finding early_reset(int device, const fh_stack *stack, const char *label) {
  return (fh_finding){FH_WRONG_CONTEXT,   FH_WARNING,
                      "aclrtResetDevice", .stack = devices[device].last_reset,
                      .other = stack,     .other_label = label,
                      .fix = reset_fix};
}

void fh_check_use_after_reset(const char *call, const char *what, int device, uint64_t stamp,
                              const fh_stack *stack) {
  if (stamp == devices[device].resets) return;
  if (stamp >= devices[device].last_certain_reset) {
    const fh_finding finding = early_reset(device, stack, "it was used");
    fh_report_finding(&finding,
                      "device %d is reset before %s uses it, which is safe only if "
                      "resets are counted against aclrtSetDevice",
                      fh_id_of_device(device), call);
    return;
  }
  fh_report_finding(&(fh_finding){FH_WRONG_CONTEXT, FH_ERROR, call, .stack = stack,
                                  .other = devices[device].last_reset,
                                  .other_label = "the device was reset", .fix = reset_fix},
                    "%s belongs to device %d, which has been reset", what, fh_id_of_device(device));
}

// Clients that run on NPUs do this, so it is never an error.
void fh_check_release_after_reset(const char *what, int device, uint64_t stamp,
                                  const fh_stack *stack) {
  if (stamp == devices[device].resets) return;
  const fh_finding finding = early_reset(device, stack, "it was released");
  fh_report_finding(&finding, "device %d is reset before %s releases its %s",
                    fh_id_of_device(device), fh_current_call(), what);
}

void fh_check_stream_is_current(const char *call, fh_stream *stream, const fh_stack *stack) {
  const aclrtContext context = fh_current_context();
  if (!context || stream->is_default) return;
  const int device = fh_current_device();
  if (stream->device == device && (!stream->context || stream->context == context)) return;
  fh_report_finding(
      &(fh_finding){FH_WRONG_CONTEXT, FH_ERROR, call, .stack = stack,
                    .other = fh_lane_of(stream)->created, .other_label = "the stream was created",
                    .fix = "first make the stream's own device or context current"},
      "stream %d belongs to a context of device %d, but the thread is in %s of device %d; that is "
      "error 107003 on an NPU",
      stream->id, fh_id_of_device(stream->device), stream->device == device ? "another" : "one",
      fh_id_of_device(device));
}
