// The accesses to one allocation that the host does not yet know to be over.
#pragma once

#include "check/order.h"
#include "check/region.h"

typedef struct {
  uint64_t time;
  bool writes;
  bool is_guessed;  // indices that could not be read decide which part of the region is touched
  bool is_on_default_stream;
  bool is_excused;  // a load or store has been reported against it, and may now go ahead
  int32_t stream_id, device;
  const void *graph;  // that it was captured in, or null if it runs
  const char *call, *argument;
  const fh_stack *stack;
  const fh_stack *origin, *stream_created;  // where its tensor and its stream were made
  fh_region region;
} fh_access;

// A list of logs, one for each lane; null is an empty one.
typedef struct fh_history fh_history;

// Logs an access by the lane's newest work. The time and region within `access` are not read.
const fh_access *fh_history_add(fh_history **history, const fh_lane *lane, const fh_access *access,
                                const fh_region *region);
void fh_history_destroy(fh_history **history);

// Visits the accesses that the viewer's next work is not ordered after, newest first in each lane,
// until `visit` returns true; returns that access. A null viewer is the host. Lanes that have
// touched nothing near a given `region` are skipped.
typedef bool fh_access_visitor(void *context, fh_access *access);
fh_access *fh_history_find(fh_history *history, const fh_lane *viewer, const fh_region *region,
                           fh_access_visitor *visit, void *context);

static inline bool fh_access_conflicts(const fh_access *access, const fh_region *region,
                                       bool writes) {
  return (writes || access->writes) && access->region.begin < region->end &&
         region->begin < access->region.end && fh_regions_overlap(&access->region, region);
}
