#include "runtime/capture.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "runtime/object.h"
#include "runtime/observer.h"

// A stream in a capture. Times are read from the capture's own clock.
typedef struct fh_member {
  fh_stream *stream;
  uint64_t last_work;
  uint64_t joined_up_to;  // the origin's end comes after this stream's work up to this time
  bool in_group;
  size_t group_first;
  struct fh_member *next;
} fh_member;

// `waiter` waited for an event that `recorder` had recorded.
typedef struct edge {
  fh_member *recorder, *waiter;
  uint64_t recorded, waited;
  struct edge *earlier;
} edge;

typedef struct fh_capture {
  fh_member origin;  // heads the list of members
  edge *latest_edge;
  uint64_t clock;
  pthread_t thread;
  bool strict;            // ends on `thread`, which may not wait meanwhile
  aclrtTaskGrp updating;  // the group that this capture's work replaces, or null
} fh_capture;

static _Thread_local int strict_captures;
static _Thread_local aclmdlRICaptureMode thread_mode;

aclError fh_require_not_capturing(const fh_stream *stream) {
  if (!stream->capture) return ACL_SUCCESS;
  fh_note_misuse(FH_MISUSE_WAIT_IN_CAPTURE, stream);
  return fh_reject(ACL_ERROR_RT_STREAM_CAPTURED,
                   "stream is capturing; call aclmdlRICaptureEnd first");
}

aclmdlRICaptureMode fh_exchange_capture_mode(aclmdlRICaptureMode mode) {
  aclmdlRICaptureMode previous = thread_mode;
  thread_mode = mode;
  return previous;
}

aclError fh_require_thread_not_capturing(void) {
  if (strict_captures == 0 || thread_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return ACL_SUCCESS;
  fh_note_misuse(FH_MISUSE_WAIT_IN_CAPTURE, NULL);
  return fh_reject(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
                   "this thread is capturing a stream, and only ACL_MODEL_RI_CAPTURE_MODE_RELAXED "
                   "allows synchronous calls meanwhile");
}

// Null if the stream is no member, or the capture has ended. The caller holds the graph's lock.
static fh_member *member_of(fh_graph *graph, const fh_stream *stream) {
  fh_member *member = graph->capture ? &graph->capture->origin : NULL;
  while (member && member->stream != stream) member = member->next;
  return member;
}

static aclError refuse_not_capturing(void) {
  fh_reject(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "stream is not capturing");
  return ACL_ERROR_RT_STREAM_NOT_CAPTURED;
}

aclError fh_capture_work(fh_stream *stream, const fh_work *work) {
  fh_graph *graph = stream->capture;
  pthread_mutex_lock(&graph->lock);
  fh_member *member = member_of(graph, stream);
  aclError status = member ? fh_graph_append(graph, work, stream->id) : refuse_not_capturing();
  if (status == ACL_SUCCESS) member->last_work = ++graph->capture->clock;
  pthread_mutex_unlock(&graph->lock);
  return status;
}

fh_capture_point fh_capture_record(fh_stream *stream) {
  fh_graph *graph = stream->capture;
  fh_retain(&graph->counted);
  pthread_mutex_lock(&graph->lock);
  fh_member *member = member_of(graph, stream);
  fh_capture_point point = {graph, member, member ? ++graph->capture->clock : 0};
  pthread_mutex_unlock(&graph->lock);
  return point;
}

static aclError refuse_default_stream(void) {
  return fh_reject(ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT,
                   "stream is null; the default stream cannot be captured");
}

static aclError add_edge(fh_stream *stream, fh_capture_point point) {
  fh_capture *capture = point.graph->capture;
  if (!capture) {
    return fh_reject(ACL_ERROR_RT_EVENT_CAPTURED,
                     "event was last recorded in a capture that has ended");
  }
  if (stream->is_default) return refuse_default_stream();
  if (stream->capture && stream->capture != point.graph) {
    return fh_reject(ACL_ERROR_RT_CAPTURE_DEPENDENCY, "stream and event are in different captures");
  }
  edge *added = fh_malloc(sizeof *added);
  fh_member *waiter = member_of(point.graph, stream);
  if (added && !waiter && (waiter = fh_malloc(sizeof *waiter))) {
    *waiter = (fh_member){.stream = stream, .next = capture->origin.next};
    capture->origin.next = waiter;
    stream->capture = point.graph;
  }
  if (!added || !waiter) {
    free(added);
    return fh_out_of_host_memory();
  }
  *added = (edge){point.member, waiter, point.time, ++capture->clock, capture->latest_edge};
  capture->latest_edge = added;
  return ACL_SUCCESS;
}

aclError fh_capture_wait(fh_stream *stream, fh_capture_point point) {
  pthread_mutex_lock(&point.graph->lock);
  aclError status = add_edge(stream, point);
  pthread_mutex_unlock(&point.graph->lock);
  return status;
}

static aclError attach(fh_stream *stream, fh_graph *graph) {
  pthread_mutex_lock(&stream->lock);
  bool busy = stream->capture != NULL;
  if (!busy) stream->capture = graph;
  pthread_mutex_unlock(&stream->lock);
  return busy ? fh_reject(ACL_ERROR_RT_STREAM_CAPTURED, "stream is capturing already")
              : ACL_SUCCESS;
}

static void detach(fh_stream *stream) {
  pthread_mutex_lock(&stream->lock);
  stream->capture = NULL;
  if (fh_observer.capturing) fh_observer.capturing(stream, FH_CAPTURE_LEAVE, NULL);
  pthread_mutex_unlock(&stream->lock);
}

aclError fh_capture_begin(fh_stream *stream, bool strict, aclrtTaskGrp updating) {
  if (stream->is_default) return refuse_default_stream();
  fh_capture *capture = fh_malloc(sizeof *capture);
  fh_graph *graph = capture ? fh_graph_create() : NULL;
  if (!graph) {
    free(capture);
    return fh_out_of_host_memory();
  }
  *capture = (fh_capture){
      .origin.stream = stream, .thread = pthread_self(), .strict = strict, .updating = updating};
  graph->capture = capture;
  aclError status =
      updating ? ACL_SUCCESS : fh_object_publish(FH_HANDLE_GRAPH, graph, &graph->handle);
  if (status == ACL_SUCCESS) status = attach(stream, graph);
  if (status != ACL_SUCCESS) {
    fh_graph_retire(graph);
    free(capture);
    return status;
  }
  strict_captures += strict;
  return ACL_SUCCESS;
}

// On success the stream and its graph are locked, until leave_capture.
static aclError enter_capture(fh_stream *stream, fh_graph **graph, fh_member **member) {
  pthread_mutex_lock(&stream->lock);
  if ((*graph = stream->capture)) {
    pthread_mutex_lock(&(*graph)->lock);
    if ((*member = member_of(*graph, stream))) return ACL_SUCCESS;
    pthread_mutex_unlock(&(*graph)->lock);
  }
  pthread_mutex_unlock(&stream->lock);
  return refuse_not_capturing();
}

static void leave_capture(fh_graph *graph, const fh_member *member) {
  fh_stream *stream = member->stream;
  pthread_mutex_unlock(&graph->lock);
  pthread_mutex_unlock(&stream->lock);
}

static const char *why_not_end(const fh_capture *capture, const fh_member *member, bool update) {
  if (member != &capture->origin) return "stream joined the capture, and did not begin it";
  if (update != (capture->updating != NULL)) {
    return update ? "stream is in a capture, not a task update"
                  : "stream is in a task update, not a capture";
  }
  if (capture->strict && !pthread_equal(capture->thread, pthread_self())) {
    return "another thread began the capture, and not in relaxed mode";
  }
  return NULL;
}

// Walks the waits backwards from the origin's end, then frees the capture.
static aclError dissolve(fh_capture *capture) {
  capture->origin.joined_up_to = capture->clock;
  for (edge *next = capture->latest_edge; next;) {
    edge wait = *next;
    free(next);
    next = wait.earlier;
    if (wait.waited <= wait.waiter->joined_up_to && wait.recorded > wait.recorder->joined_up_to) {
      wait.recorder->joined_up_to = wait.recorded;
    }
  }
  aclError status = ACL_SUCCESS;
  for (fh_member *next = capture->origin.next; next;) {
    fh_member member = *next;
    free(next);
    next = member.next;
    if (member.last_work > member.joined_up_to) {
      status = fh_reject(ACL_ERROR_RT_STREAM_UNJOINED,
                         "stream %d has captured work that the first stream never waited for",
                         member.stream->id);
    }
    detach(member.stream);
  }
  detach(capture->origin.stream);
  strict_captures -= capture->strict;
  free(capture);
  return status;
}

aclError fh_capture_end(fh_stream *stream, aclrtTaskGrp *updated, fh_graph **graph) {
  fh_member *member = NULL;
  aclError status = enter_capture(stream, graph, &member);
  if (status) return status;
  fh_capture *capture = (*graph)->capture;
  const char *objection = why_not_end(capture, member, updated != NULL);
  if (!objection) (*graph)->capture = NULL;
  leave_capture(*graph, member);
  if (objection) return fh_reject(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "%s", objection);
  if (updated) *updated = capture->updating;
  status = dissolve(capture);
  if (status != ACL_SUCCESS) fh_graph_retire(*graph);
  return status;
}

aclmdlRI fh_capture_handle(fh_stream *stream) {
  pthread_mutex_lock(&stream->lock);
  const fh_graph *graph = stream->capture;
  aclmdlRI handle = graph ? graph->handle : NULL;
  pthread_mutex_unlock(&stream->lock);
  return handle;
}

aclError fh_capture_begin_group(fh_stream *stream) {
  fh_graph *graph = NULL;
  fh_member *member = NULL;
  aclError status = enter_capture(stream, &graph, &member);
  if (status) return status;
  bool nested = member->in_group || graph->capture->updating;
  if (!nested) {
    member->in_group = true;
    member->group_first = graph->count;
  }
  leave_capture(graph, member);
  if (!nested) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED,
                   "stream is in a task group or update already");
}

static aclError close_group(fh_graph *graph, fh_member *member, aclrtTaskGrp *handle) {
  if (!member->in_group) {
    return fh_reject(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "stream has begun no task group");
  }
  fh_task_group *group = fh_malloc(sizeof *group);
  if (!group) return fh_out_of_host_memory();
  *group = (fh_task_group){
      graph, NULL, member->group_first, graph->count, member->stream->id, graph->groups};
  aclError status = fh_object_publish(FH_HANDLE_TASK_GROUP, group, &group->handle);
  if (status != ACL_SUCCESS) {
    free(group);
    return status;
  }
  graph->groups = group;
  member->in_group = false;
  *handle = group->handle;
  return ACL_SUCCESS;
}

aclError fh_capture_end_group(fh_stream *stream, aclrtTaskGrp *handle) {
  fh_graph *graph = NULL;
  fh_member *member = NULL;
  aclError status = enter_capture(stream, &graph, &member);
  if (status) return status;
  status = close_group(graph, member, handle);
  leave_capture(graph, member);
  return status;
}
