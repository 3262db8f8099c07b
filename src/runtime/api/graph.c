// The calls that replay and destroy a graph.
#include "runtime/graph.h"
#include "device/failure.h"
#include "runtime/capture.h"
#include "runtime/init.h"
#include "runtime/object.h"
#include "runtime/submit.h"
#include "runtime/wait.h"

static aclError replay(fh_graph *graph, fh_stream *stream) {
  aclError status = fh_graph_verify_mappings(graph);
  if (status) return status;
  for (size_t i = 0; i < graph->count; i++) {
    if ((status = fh_replay_entered(stream, graph->nodes[i].work))) return status;
  }
  return ACL_SUCCESS;
}

static aclError find_finished_graph(aclmdlRI handle, fh_graph **graph) {
  *graph = fh_object_find(FH_HANDLE_GRAPH, handle, "modelRI");
  if (!*graph) return ACL_ERROR_RT_INVALID_HANDLE;
  pthread_mutex_lock(&(*graph)->lock);
  bool capturing = (*graph)->capture != NULL;
  pthread_mutex_unlock(&(*graph)->lock);
  if (!capturing) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_MODEL_CAPTURED,
                   "modelRI is still being captured; call aclmdlRICaptureEnd first");
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
  fh_graph *graph = NULL;
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = find_finished_graph(modelRI, &graph))) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  if ((status = fh_stream_enter(on))) return status;
  status = fh_require_not_capturing(on);
  if (status == ACL_SUCCESS) {
    pthread_mutex_lock(&graph->lock);
    status = replay(graph, on);
    pthread_mutex_unlock(&graph->lock);
  }
  fh_stream_leave(on);
  return status;
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
  fh_graph *graph = NULL;
  fh_set_call(__func__);
  aclError status = find_finished_graph(modelRI, &graph);
  if (status) return status;
  if ((status = fh_drain(FH_ALL_DEVICES)))
    return status;  // a queued replay may use memory that only the graph keeps
  fh_graph_retire(graph);
  return ACL_SUCCESS;
}
