#include "device/cpu/streaming.h"

#include "device/cpu/copy/kernels/copy.h"
#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_copy_kernel_table, fh_copy_kernels);

int64_t fh_distinct_bytes(const fh_view *view) {
  int64_t bytes = fh_dtype_size(view->dtype);
  for (int axis = 0; axis < view->rank; axis++) {
    if (view->stride[axis] != 0) bytes *= view->shape[axis];
  }
  return bytes;
}

// Streaming would only evict an output that is being read too.
bool fh_should_stream(const fh_step *step, int count, int out, char *const *bases) {
  const fh_view *result = fh_view_of(step, out);
  int64_t bytes = 0;
  for (int i = 0; i < count; i++) {
    const fh_view *view = fh_optional_view(step, i);
    if (!view) continue;
    if (i != out && fh_view_data(view, bases) == fh_view_data(result, bases)) return false;
    bytes += fh_distinct_bytes(view);
  }
  return bytes >= FH_STREAMING_BYTES;
}

void fh_finish_streaming(void) { fh_copy_kernels[fh_cpu_isa()]->fence(); }
