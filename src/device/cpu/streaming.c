#include "device/cpu/streaming.h"

#include "device/cpu/copy/kernels/copy.h"
#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_copy_kernel_table, fh_copy_kernels);

// Streaming would only evict an output that is being read too.
bool fh_should_stream(const fh_step *step, int count, int out, char *const *bases) {
  const fh_view *result = fh_view_of(step, out);
  int64_t bytes_each = 0;
  for (int i = 0; i < count; i++) {
    const fh_view *view = fh_optional_view(step, i);
    if (!view) continue;
    if (i != out && fh_view_data(view, bases) == fh_view_data(result, bases)) return false;
    bytes_each += fh_dtype_size(view->dtype);
  }
  return fh_view_count(result) * bytes_each >= FH_STREAMING_BYTES;
}

void fh_finish_streaming(void) { fh_copy_kernels[fh_cpu_isa()]->fence(); }
