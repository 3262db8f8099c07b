// Graphs: work that was captured from streams, to be replayed.
//
// A graph is a list in the order of capture, which respects every dependency between its streams,
// so a replay submits it to one stream from start to end. A stream's lock comes before a graph's.
#pragma once

#include <pthread.h>

#include "acl/acl_mdl.h"
#include "device/work.h"
#include "runtime/ranges.h"

typedef struct fh_graph fh_graph;

typedef struct fh_node {
  fh_work *work;
  fh_range **ranges;  // for each operand: retained, or null
  int32_t stream_id;
} fh_node;

// The nodes in [first, end) that came from one stream.
typedef struct fh_task_group {
  fh_graph *graph;
  aclrtTaskGrp handle;
  size_t first, end;
  int32_t stream_id;
  struct fh_task_group *next;
} fh_task_group;

struct fh_graph {
  fh_counted counted;
  aclmdlRI handle;
  pthread_mutex_t lock;
  fh_node *nodes;
  size_t count, capacity;
  fh_task_group *groups;
  uint64_t verified;           // fh_ranges_version when its virtual memory was last seen mapped
  struct fh_capture *capture;  // null once the capture has ended
};

fh_graph *fh_graph_create(void);  // null if memory ran out
// The caller holds the graph's lock.
aclError fh_graph_append(fh_graph *graph, const fh_work *work, int32_t stream_id);
// Withdraws its handles, and releases the reference that they stood for.
void fh_graph_retire(fh_graph *graph);
// Exchanges the group's nodes with all of `update`'s.
aclError fh_graph_update(const fh_task_group *group, fh_graph *update);
// Freed allocations stay with the graph, but virtual memory can be unmapped under it. The caller
// holds the graph's lock.
aclError fh_graph_verify_mappings(fh_graph *graph);
