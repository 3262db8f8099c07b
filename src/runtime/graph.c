#include "runtime/graph.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "runtime/object.h"
#include "runtime/operands.h"

static void drop_node(fh_node *node) {
  for (size_t i = 0; i < node->work->operand_count; i++) fh_release((fh_counted *)node->ranges[i]);
  free(node->ranges);
  fh_work_drop(node->work);
}

static void destroy_graph(fh_counted *counted) {
  fh_graph *graph = (fh_graph *)counted;
  pthread_mutex_destroy(&graph->lock);
  free(graph);
}

fh_graph *fh_graph_create(void) {
  fh_graph *graph = fh_malloc(sizeof *graph);
  if (graph) *graph = (fh_graph){.counted = {1, destroy_graph}, .lock = PTHREAD_MUTEX_INITIALIZER};
  return graph;
}

// An event that was recorded in the capture may keep the graph itself, so its contents go now.
void fh_graph_retire(fh_graph *graph) {
  if (graph->handle) fh_object_withdraw(FH_HANDLE_GRAPH, graph->handle, "modelRI");
  while (graph->groups) {
    fh_task_group *group = graph->groups;
    graph->groups = group->next;
    fh_object_withdraw(FH_HANDLE_TASK_GROUP, group->handle, "handle");
    free(group);
  }
  for (size_t i = 0; i < graph->count; i++) drop_node(&graph->nodes[i]);
  free(graph->nodes);
  fh_release(&graph->counted);
}

static bool make_room(fh_graph *graph) {
  if (graph->count < graph->capacity) return true;
  size_t capacity = 2 * graph->capacity + 16;
  fh_node *nodes = fh_realloc(graph->nodes, capacity * sizeof *nodes);
  if (!nodes) return false;
  graph->nodes = nodes;
  graph->capacity = capacity;
  return true;
}

aclError fh_graph_append(fh_graph *graph, const fh_work *work, int32_t stream_id) {
  fh_node node = {.stream_id = stream_id};
  if (!make_room(graph) ||
      !(node.ranges = fh_malloc((work->operand_count + 1) * sizeof *node.ranges)) ||
      !(node.work = fh_work_keep(work))) {
    free(node.ranges);
    return fh_out_of_host_memory();
  }
  for (size_t i = 0; i < work->operand_count; i++) {
    fh_extent extent;
    node.ranges[i] = fh_range_find(work->addresses[i], &extent) ? extent.range : NULL;
    fh_retain((fh_counted *)node.ranges[i]);
  }
  graph->nodes[graph->count++] = node;
  return ACL_SUCCESS;
}

static aclError exchange_nodes(const fh_task_group *group, fh_graph *update) {
  fh_node *nodes = group->graph->nodes;
  size_t members = 0;
  for (size_t i = group->first; i < group->end; i++)
    members += nodes[i].stream_id == group->stream_id;
  if (members != update->count) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID, "the update has %zu tasks; wanted the group's %zu",
                     update->count, members);
  }
  fh_node *replacement = update->nodes;
  for (size_t i = group->first; i < group->end; i++) {
    if (nodes[i].stream_id != group->stream_id) continue;
    fh_node old = nodes[i];
    nodes[i] = *replacement;
    nodes[i].stream_id = old.stream_id;
    *replacement++ = old;
  }
  group->graph->verified = 0;
  return ACL_SUCCESS;
}

aclError fh_graph_update(const fh_task_group *group, fh_graph *update) {
  pthread_mutex_lock(&group->graph->lock);
  aclError status = exchange_nodes(group, update);
  pthread_mutex_unlock(&group->graph->lock);
  return status;
}

aclError fh_graph_verify_mappings(fh_graph *graph) {
  uint64_t version = fh_ranges_version();
  if (graph->verified == version) return ACL_SUCCESS;
  aclError status = ACL_SUCCESS;
  for (size_t n = 0; n < graph->count; n++) {
    const fh_node *node = &graph->nodes[n];
    for (size_t i = 0; i < node->work->operand_count; i++) {
      if (!node->ranges[i] || node->ranges[i]->kind != FH_RANGE_RESERVED) continue;
      fh_extent extent = fh_range_extent(node->ranges[i], node->work->addresses[i]);
      if ((status = fh_require_within(&extent, node->work, i))) return status;
    }
  }
  graph->verified = version;
  return ACL_SUCCESS;
}
