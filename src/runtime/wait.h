// The host's waits for streams and devices, and the faults that they bring to light.
#pragma once

#include "runtime/marker.h"
#include "runtime/stream.h"

enum { FH_ALL_DEVICES = -1 };

// From a timeout in milliseconds, where -1 is for ever.
aclError fh_deadline(int32_t timeout, int64_t *deadline);
// Refuses a wait from inside a host function.
aclError fh_require_may_wait(void);
// Implicit waits, which no observer sees. Faults stay where they are.
aclError fh_drain(int device);
// Leaves out the streams that communicate: another rank may be waiting for this thread to go on.
aclError fh_drain_own_work(int device);
// Refuses the group's later work, and waits for its earlier.
void fh_close_group(struct fh_group *group);
// Returns, once, the first fault of the stream's work up to `sequence`.
aclError fh_report_fault(fh_stream *stream, uint64_t sequence);
aclError fh_report_device_fault(int device);

// Waits that the program asked for. These report faults.
aclError fh_synchronize_stream(fh_stream *stream, int64_t deadline);
aclError fh_synchronize_device(int device, int64_t deadline);
// These do not, and give ACL_ERROR_RT_WAIT_TIMEOUT, with no message, for work that is not over.
aclError fh_poll_stream(fh_stream *stream);
aclError fh_wait_for_marker(fh_marker *marker, int64_t deadline);
