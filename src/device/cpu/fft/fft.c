#include "prim/fft.h"

#include <dlfcn.h>

#include "base/alloc.h"
#include "base/module.h"
#include "device/cpu/driver.h"
#include "device/cpu/fft/transform.h"
#include "device/cpu/pool.h"
#include "device/failure.h"

typedef struct {
  const fh_transform *transform;
  int64_t rows, lanes;
  char *data[FH_FFT_OPERANDS];
  int64_t row_bytes[FH_FFT_OPERANDS];
} transforms;

static void *row_of(const transforms *job, int operand, int64_t row) {
  return job->data[operand] + row * job->row_bytes[operand];
}

static void run_lanes(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const transforms *job = context;
  void *work = row_of(job, FH_FFT_WORKSPACE, begin);
  for (int64_t i = begin * job->rows / job->lanes; i < end * job->rows / job->lanes; i++) {
    job->transform->run(job->transform, row_of(job, FH_FFT_SIGNALS, i),
                        row_of(job, FH_FFT_SPECTRA, i), work);
  }
}

static void run_fft(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *signals = &step->operands[FH_FFT_SIGNALS].view;
  transforms job = {(const fh_transform *)step->prepared, signals->shape[0],
                    step->operands[FH_FFT_WORKSPACE].view.shape[0]};
  for (int i = 0; i < FH_FFT_OPERANDS; i++) {
    const fh_view *view = &step->operands[i].view;
    job.data[i] = fh_view_data(view, context->bases);
    job.row_bytes[i] = view->shape[1] * fh_dtype_size(view->dtype);
  }
  const double nanoseconds = 5 * (double)fh_view_count(signals) / (double)job.lanes;
  fh_parallel_for(job.lanes, fh_grain_for(nanoseconds), run_lanes, &job);
}

static aclError prepare_fft(const fh_step *step, fh_counted **prepared) {
  fh_transform_maker *make = (fh_transform_maker *)fh_module_symbol("fft", "foothill_transform", 0);
  if (!make) {
    return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                     "the FFT library did not load: %s. Install libkissfft-dev, and build again",
                     dlerror());
  }
  const fh_view *signals = &step->operands[FH_FFT_SIGNALS].view;
  fh_transform *made =
      fh_allocation_denied() ? NULL : make(signals->shape[1], signals->dtype == ACL_DOUBLE);
  if (!made) return fh_out_of_host_memory();
  *prepared = &made->counted;
  return ACL_SUCCESS;
}

const fh_cpu_driver fh_cpu_fft = {run_fft, .prepare = prepare_fft};
