#include "check/use.h"

#include <inttypes.h>
#include <string.h>

#include "check/contexts.h"
#include "check/faults.h"
#include "check/guard.h"
#include "runtime/runtime.h"

fh_text fh_use_text(const fh_use *use) {
  fh_text out;
  if (use->slot) {
    snprintf(out.text, sizeof out.text, "%.50s (%.20s %.120s)", fh_slot_name(use->slot).text,
             fh_dtype_name(use->slot->view.dtype), fh_shape_text(&use->slot->view).text);
  } else {
    snprintf(out.text, sizeof out.text, "%s (%" PRId64 " bytes)", use->argument,
             fh_end_byte(&use->region) - fh_first_byte(&use->region));
  }
  return out;
}

static void report_freed(const fh_job *job, const fh_use *use, const fh_stack *freed) {
  const bool is_replay = job->route == FH_ROUTE_REPLAY;
  fh_finding finding =
      fh_finding_for(job, use, FH_USE_AFTER_FREE,
                     is_replay ? "keep the memory as long as the graph, or capture the graph again"
                               : "free the memory after the last work that uses it");
  finding.other = freed;
  finding.other_label = "it was freed";
  fh_report_finding(&finding, "%s is in memory that %s", fh_use_text(use).text,
                    is_replay ? "was freed before this graph was replayed" : "has been freed");
}

static void check_device(const fh_job *job, const fh_use *use, int device) {
  const fh_allocation *allocation = use->allocation;
  fh_check_use_after_reset(job->work->call, use->argument, allocation->device, allocation->resets,
                           job->stack);
  if (job->work->kind != FH_WORK_LAUNCH || fh_can_reach(job->stream->device, device)) return;
  fh_finding finding = fh_finding_for(job, use, FH_WRONG_CONTEXT,
                                      "give each device memory of its own, and copy between them");
  finding.other = allocation->allocated;
  finding.other_label = "it was allocated";
  fh_report_finding(&finding, "%s is memory of device %d, but stream %d runs on device %d",
                    fh_use_text(use).text, fh_id_of_device(device), job->stream->id,
                    fh_id_of_device(job->stream->device));
}

bool fh_check_allocation(const fh_job *job, const fh_use *use) {
  const fh_allocation *allocation = use->allocation;
  const fh_stretch *stretch = NULL;
  fh_is_mapped(allocation, fh_first_byte(&use->region), fh_end_byte(&use->region), &stretch);
  const fh_stack *freed = stretch && stretch->unmapped ? stretch->unmapped : allocation->freed;
  if (freed) {
    report_freed(job, use, freed);
  } else if (fh_is_device_memory(allocation)) {
    check_device(job, use, stretch ? stretch->device : allocation->device);
  }
  return !freed;
}

bool fh_is_in_bounds(const fh_use *use) {
  const fh_allocation *allocation = use->allocation;
  const int64_t first = fh_first_byte(&use->region), end = fh_end_byte(&use->region);
  const fh_stretch *stretch = NULL;
  if (allocation->kind == FH_RANGE_RESERVED) return fh_is_mapped(allocation, first, end, &stretch);
  const int64_t start = (intptr_t)allocation->address;
  return first >= start && end - start <= (int64_t)allocation->bytes;
}

static void report_out_of_bounds(const fh_job *job, const fh_use *use) {
  const fh_allocation *allocation = use->allocation;
  const int64_t start = (intptr_t)allocation->address;
  fh_finding finding = fh_finding_for(
      job, use, FH_OUT_OF_BOUNDS,
      use->slot ? "check its shape, strides, offset and dtype against the size allocated"
                : "check the count and the pointer against the size allocated");
  finding.other = allocation->allocated;
  finding.other_label = "it was allocated";
  char layout[sizeof(fh_text) + 64] = "";
  if (use->slot) {
    const fh_view *view = &use->slot->view;
    snprintf(layout, sizeof layout, "; its strides are %s, and its offset is %" PRId64,
             fh_dims_text(view->rank, view->stride).text, view->offset);
  }
  fh_report_finding(&finding, "%s covers bytes %" PRId64 " to %" PRId64 " of %s %zu bytes%s%s",
                    fh_use_text(use).text, fh_first_byte(&use->region) - start,
                    fh_end_byte(&use->region) - start - 1,
                    allocation->kind == FH_RANGE_RESERVED ? "a reservation of" : "an allocation of",
                    allocation->bytes,
                    allocation->kind == FH_RANGE_RESERVED ? ", and not all of them are mapped" : "",
                    layout);
}

void fh_check_operand(fh_job *job, const fh_use *use, size_t operand) {
  if (fh_check_allocation(job, use) && !fh_is_in_bounds(use)) report_out_of_bounds(job, use);
  // The runtime takes an address that it does not know on trust, and this one would fault.
  if (job->will_run && use->allocation->kind != FH_RANGE_REGISTERED &&
      job->work->memory[operand] == use->address) {
    job->will_run = false;
  }
}

typedef struct {
  const fh_access *own;
  const fh_region *part;
  const fh_access *doubtful;  // the first conflict that is not certain
} conflict_search;

// No source says how an NPU orders the default stream against the device's others.
static bool meets_default_stream(const fh_access *a, const fh_access *b) {
  return (a->is_on_default_stream || b->is_on_default_stream) && a->device == b->device;
}

static bool is_certain_conflict(void *context, fh_access *other) {
  conflict_search *search = context;
  const fh_access *own = search->own;
  if (other->graph != own->graph || !fh_access_conflicts(other, search->part, own->writes)) {
    return false;
  }
  if (!own->is_guessed && !other->is_guessed && !meets_default_stream(own, other)) return true;
  if (!search->doubtful) search->doubtful = other;
  return false;
}

// Some races are not for want of an event, but come from how memory is handed out.
static void name_shared_memory(const fh_use *use, const fh_access *own, const fh_access *other,
                               fh_finding *finding) {
  if (own->origin != other->origin) {
    finding->fix =
        "the other work's tensor was freed, and its memory reused; keep it alive, or call "
        "record_stream on it";
  } else if (!strcmp(use->argument, "workspace") && !strcmp(other->argument, "workspace")) {
    finding->cause = own->origin;
    finding->fix = "give each stream a workspace of its own";
  }
}

static void report_conflict(const fh_job *job, const fh_use *use, const fh_access *own,
                            const fh_access *other, fh_severity severity) {
  fh_finding finding = fh_finding_for(
      job, use, job->stream ? FH_STREAM_RACE : FH_MISSING_SYNC,
      job->stream ? "record an event after the earlier work, and make this stream wait for it"
                  : "first synchronise the stream, or an event recorded after that work");
  finding.severity = severity;
  finding.other = other->stack;
  finding.other_label = other->graph ? "the other work was captured" : "the other work was queued";
  finding.streams[0].id = other->stream_id;
  finding.streams[0].created = other->stream_created;
  finding.streams[1].id = own->stream_id;
  finding.streams[1].created = own->stream_created;
  if (job->stream) name_shared_memory(use, own, other, &finding);
  char place[32] = "by the host";
  if (job->stream) snprintf(place, sizeof place, "on stream %d", own->stream_id);
  const char *doubt = severity == FH_ERROR               ? ""
                      : meets_default_stream(own, other) ? "; one is the default stream"
                                                         : "; that depends on their indices";
  fh_report_finding(&finding, "%s is %s %s while %s, on stream %d, may still be %s it as %s%s",
                    fh_use_text(use).text, own->writes ? "written" : "read", place, other->call,
                    other->stream_id, other->writes ? "writing" : "reading", other->argument,
                    doubt);
}

void fh_check_order(const fh_job *job, const fh_use *use, const fh_region *part, unsigned access) {
  fh_allocation *allocation = use->allocation;
  if (!job->will_run || allocation->freed) return;
  const fh_stream *stream = job->stream;
  fh_access own;
  own.writes = access & FH_WRITE;
  own.is_guessed = access & FH_PARTLY;
  own.is_on_default_stream = stream && stream->is_default;
  own.is_excused = false;
  own.stream_id = stream ? stream->id : -1;
  own.device = stream ? stream->device : -1;
  own.graph = stream && job->route == FH_ROUTE_CAPTURE ? stream->capture : NULL;
  own.call = job->work->call;
  own.argument = use->argument;
  own.stack = job->stack;
  own.origin = fh_origin_of(allocation, fh_first_byte(part));
  own.stream_created = stream ? fh_lane_of(job->stream)->created : NULL;

  conflict_search search = {&own, part};
  const fh_access *certain =
      fh_history_find(allocation->history, job->lane, part, is_certain_conflict, &search);
  if (certain || search.doubtful) {
    report_conflict(job, use, &own, certain ? certain : search.doubtful,
                    certain ? FH_ERROR : FH_WARNING);
  }
  if (!stream) return;
  const fh_access *logged = fh_history_add(&allocation->history, job->lane, &own, part);
  if (allocation->kind == FH_RANGE_PINNED && !own.graph && fh_is_checked(FH_MISSING_SYNC)) {
    fh_catch_faults();
    fh_guard_access(allocation, logged);
  }
}
