#include "runtime/marker.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "runtime/runtime.h"

static void destroy_marker(fh_counted *counted) {
  fh_marker *marker = (fh_marker *)counted;
  if (marker->stream->forks == fh_runtime.forks) fh_runtime.backend->destroy_signal(marker->signal);
  fh_release(&marker->stream->counted);
  free(marker->observer_data);
  free(marker);
}

aclError fh_marker_create(fh_stream *stream, fh_marker **marker) {
  fh_marker *made = fh_malloc(sizeof *made);
  if (!made) return fh_out_of_host_memory();
  *made = (fh_marker){.counted = {1, destroy_marker}, .stream = stream};
  aclError status = fh_runtime.backend->create_signal(stream->device, &made->signal);
  if (status != ACL_SUCCESS) {
    free(made);
    return status;
  }
  fh_retain(&stream->counted);
  *marker = made;
  return ACL_SUCCESS;
}
