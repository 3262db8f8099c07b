#include "runtime/submit.h"

#include "prim/collective.h"
#include "runtime/capture.h"
#include "runtime/context.h"
#include "runtime/marker.h"
#include "runtime/observer.h"
#include "runtime/operands.h"
#include "runtime/ranges.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

static aclError submit_unobserved(fh_stream *stream, fh_work_kind kind, fh_marker *marker) {
  fh_work work = {.kind = kind, .signal = marker->signal, .owner = &marker->counted};
  return fh_runtime.backend->submit(stream->queue, &work);
}

// Records a marker that no observer sees. The caller holds the stream's lock.
static aclError mark(fh_stream *stream, fh_marker **marker) {
  aclError status = fh_marker_create(stream, marker);
  if (status) return status;
  (*marker)->sequence = stream->submitted;
  status = submit_unobserved(stream, FH_WORK_RECORD, *marker);
  if (status != ACL_SUCCESS) fh_release(&(*marker)->counted);
  return status;
}

static aclError wait_for_stream(fh_stream *stream, fh_stream *leader) {
  fh_marker *marker = NULL;
  pthread_mutex_lock(&leader->lock);
  aclError status = mark(leader, &marker);
  pthread_mutex_unlock(&leader->lock);
  if (status != ACL_SUCCESS) return status;
  status = submit_unobserved(stream, FH_WORK_WAIT, marker);
  fh_release(&marker->counted);
  return status;
}

// Programs queue work on the default stream, never wait for it, and use the result elsewhere.
static aclError follow_default_stream(fh_stream *stream) {
  fh_stream *leader = fh_default_stream(stream->device);
  if (!leader || leader == stream) return ACL_SUCCESS;
  uint64_t submitted = atomic_load_explicit(&leader->submitted, memory_order_acquire);
  if (submitted == stream->followed) return ACL_SUCCESS;
  aclError status = ACL_SUCCESS;
  if (fh_runtime.backend->wait_queue(leader->queue, FH_POLL) != ACL_SUCCESS) {
    if ((status = wait_for_stream(stream, leader))) return status;
  }
  stream->followed = submitted;
  return ACL_SUCCESS;
}

aclError fh_stream_enter(fh_stream *stream) {
  pthread_mutex_lock(&stream->lock);
  aclError status = follow_default_stream(stream);
  if (status != ACL_SUCCESS) fh_stream_leave(stream);
  return status;
}

void fh_stream_leave(fh_stream *stream) { pthread_mutex_unlock(&stream->lock); }

// The device that holds an operand, or `otherwise` for host memory.
static int device_holding(const void *address, int otherwise) {
  fh_extent extent;
  return fh_range_find(address, &extent) && fh_range_is_on_device(extent.range) ? extent.device
                                                                                : otherwise;
}

static aclError settle(int device) {
  aclError status = fh_drain_own_work(device);
  if (status) return status;
  return fh_report_device_fault(device);
}

static aclError run_synchronously(const fh_work *work) {
  const void *last_operand = work->addresses[work->operand_count - 1];
  int source = device_holding(last_operand, fh_device_for_query());
  int destination = device_holding(work->addresses[FH_DESTINATION], source);
  source = device_holding(last_operand, destination);
  aclError status = settle(destination);
  if (status) return status;
  if (source != destination && (status = settle(source))) return status;
  return fh_runtime.backend->transfer(destination, work);
}

// Every rank must meet a group's collectives in one order, so each waits for the one before.
static aclError submit_in_turn(fh_stream *stream, const fh_work *work, fh_group *group) {
  fh_marker *previous = (fh_marker *)group->latest, *marker = NULL;
  aclError status = ACL_SUCCESS;
  stream->communicates = true;
  if (previous && previous->stream != stream) {
    if ((status = submit_unobserved(stream, FH_WORK_WAIT, previous))) return status;
  }
  if ((status = fh_runtime.backend->submit(stream->queue, work))) return status;
  if (mark(stream, &marker) != ACL_SUCCESS) {
    return fh_runtime.backend->wait_queue(stream->queue, FH_FOREVER);
  }
  fh_release(group->latest);
  group->latest = &marker->counted;
  return ACL_SUCCESS;
}

static aclError submit_to_queue(fh_stream *stream, const fh_work *work) {
  fh_group *group = fh_group_of(work);
  if (!group) return fh_runtime.backend->submit(stream->queue, work);
  pthread_mutex_lock(&group->order);
  const aclError status = group->is_closed ? fh_reject(ACL_ERROR_RT_INVALID_HANDLE,
                                                       "its communicator has been destroyed")
                                           : submit_in_turn(stream, work, group);
  pthread_mutex_unlock(&group->order);
  return status;
}

static aclError deliver(fh_stream *stream, const fh_work *work, fh_route route) {
  if (route == FH_ROUTE_SYNCHRONOUS) return run_synchronously(work);
  if (route == FH_ROUTE_CAPTURE) return fh_capture_work(stream, work);
  aclError status = submit_to_queue(stream, work);
  if (status) return status;
  atomic_store_explicit(&stream->submitted, work->sequence, memory_order_release);
  return ACL_SUCCESS;
}

// All work passes here. `refusal` is what came of resolving its operands.
static aclError submit(fh_stream *stream, fh_work *work, fh_route route, aclError refusal) {
  if (route == FH_ROUTE_STREAM || route == FH_ROUTE_REPLAY) {
    work->sequence = atomic_load_explicit(&stream->submitted, memory_order_relaxed) + 1;
    work->skipped_after_fault = stream->stops_on_fault && work->operand_count > 0;
  }
  if (!fh_observer.submitting)
    return refusal != ACL_SUCCESS ? refusal : deliver(stream, work, route);

  bool allowed = fh_observer.submitting(stream, work, route, refusal);
  if (!allowed || refusal != ACL_SUCCESS) return refusal;
  aclError status = deliver(stream, work, route);
  if (fh_observer.submitted) fh_observer.submitted(stream, work, route, status);
  return status;
}

aclError fh_submit_entered(fh_stream *stream, fh_work *work) {
  fh_route route = stream->capture ? FH_ROUTE_CAPTURE : FH_ROUTE_STREAM;
  return submit(stream, work, route, fh_resolve_operands(work));
}

aclError fh_replay_entered(fh_stream *stream, const fh_work *captured) {
  fh_work work = *captured;
  return submit(stream, &work, FH_ROUTE_REPLAY, ACL_SUCCESS);
}

aclError fh_submit(fh_stream *stream, fh_work *work) {
  aclError status = fh_stream_enter(stream);
  if (status) return status;
  status = fh_submit_entered(stream, work);
  fh_stream_leave(stream);
  return status;
}

aclError fh_submit_synchronous(fh_work *work) {
  return submit(NULL, work, FH_ROUTE_SYNCHRONOUS, fh_resolve_operands(work));
}
