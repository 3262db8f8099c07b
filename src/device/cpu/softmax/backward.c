// Each row is summed, then read again from the cache for its gradient.
#include "device/cpu/softmax/kernels/backward.h"

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/streaming.h"
#include "prim/softmax.h"

FH_KERNEL_TABLES(fh_reduce_kernels, fh_reduce_kernel_sets);
FH_KERNEL_TABLES(fh_softmax_backward_kernels, fh_softmax_backward_kernel_sets);

enum { STRIP = 4096, BATCH_ELEMENTS = 1024, MOST_ROWS = 64 };

typedef struct {
  const fh_reduce_kernels *folds;
  const fh_softmax_backward_kernels *kernels;
  fh_dtype type;
  fh_fold fold;
  fh_rows grad, result, out;
  int64_t length;
  bool streams;
} differentiation;

typedef struct {
  float grad[STRIP], result[STRIP], out[STRIP];
} workspace;

static fh_terms read_terms(const differentiation *job, fh_patch patch, workspace *work) {
  return (fh_terms){job->type,
                    job->fold,
                    fh_patch_read(&job->grad, patch, work->grad),
                    fh_patch_read(&job->result, patch, work->result),
                    patch.count,
                    patch.n};
}

static void finish_patch(const differentiation *job, fh_patch patch, const fh_terms *terms,
                         const fh_wide *sums, workspace *work) {
  const fh_strips out = fh_patch_place(&job->out, patch, work->out);
  const bool is_buffered = out.data == (char *)work->out;
  job->kernels->finish(terms, sums, out, job->streams && !is_buffered);
  if (is_buffered) fh_patch_scatter(&job->out, patch, out);
}

static void short_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const differentiation *job = context;
  const int64_t batch = fh_min(MOST_ROWS, fh_ceil_div(BATCH_ELEMENTS, job->length));
  for (fh_patch patch = {begin, 0, 0, job->length}; patch.first < end; patch.first += patch.count) {
    patch.count = fh_rows_in_run(&job->grad, patch.first, fh_min(batch, end - patch.first));
    const fh_terms terms = read_terms(job, patch, scratch);
    fh_wide sums[MOST_ROWS];
    job->folds->along(&terms, sums);
    finish_patch(job, patch, &terms, sums, scratch);
  }
  if (job->streams) fh_finish_streaming();
}

static void long_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const differentiation *job = context;
  for (int64_t row = begin; row < end; row++) {
    fh_wide sum = {0}, part;
    for (int64_t start = 0; start < job->length; start += STRIP) {
      const fh_patch patch = {row, 1, start, fh_min(STRIP, job->length - start)};
      const fh_terms terms = read_terms(job, patch, scratch);
      job->folds->along(&terms, &part);
      sum.real += part.real;
    }
    for (int64_t start = 0; start < job->length; start += STRIP) {
      const fh_patch patch = {row, 1, start, fh_min(STRIP, job->length - start)};
      const fh_terms terms = read_terms(job, patch, scratch);
      finish_patch(job, patch, &terms, &sum, scratch);
    }
  }
  if (job->streams) fh_finish_streaming();
}

static void run_softmax_backward(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *grad = &step->operands[FH_SOFTMAX_BACKWARD_GRAD];
  const fh_operand *result = &step->operands[FH_SOFTMAX_BACKWARD_RESULT];
  const fh_operand *out = &step->operands[FH_SOFTMAX_BACKWARD_GRAD_INPUT];
  differentiation job;
  job.folds = fh_reduce_kernel_sets[fh_cpu_isa()];
  job.kernels = fh_softmax_backward_kernel_sets[fh_cpu_isa()];
  job.type = fh_shared_float_type((const fh_operand *[]){grad, result, out}, 3);
  job.fold = ((const fh_softmax_params *)step->params)->logarithm ? FH_FOLD_SUM : FH_FOLD_DOT;
  fh_rows_open(&job.grad, grad, context->bases, 1, job.type);
  fh_rows_open(&job.result, result, context->bases, 1, job.type);
  fh_rows_open(&job.out, out, context->bases, 1, job.type);
  job.length = job.grad.inner.count;
  job.streams = fh_should_stream(step, FH_SOFTMAX_BACKWARD_OPERANDS, FH_SOFTMAX_BACKWARD_GRAD_INPUT,
                                 context->bases);
  fh_parallel_for(job.grad.outer.count, fh_grain_for(4 + 0.2 * (double)job.length),
                  job.length <= STRIP ? short_rows : long_rows, &job);
}

static bool declines(const fh_step *step) {
  for (int i = 0; i < FH_SOFTMAX_BACKWARD_OPERANDS; i++) {
    if (fh_view_of(step, i)->dtype == ACL_DOUBLE) return true;
  }
  return fh_is_walked_crosswise(fh_view_of(step, FH_SOFTMAX_BACKWARD_RESULT));
}

const fh_cpu_driver fh_cpu_softmax_backward = {run_softmax_backward, declines};
