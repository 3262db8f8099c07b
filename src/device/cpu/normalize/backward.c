// The rows are cut, by their shape alone, into parts. Each part has its own sums for the weight and
// the bias, and those are added in order at the end.
#include <string.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/normalize/kernels/backward.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/scratch.h"
#include "prim/normalize.h"

FH_KERNEL_TABLES(fh_normalize_backward_kernels, fh_normalize_backward_kernel_sets);

enum {
  LONGEST_ROW = 32768,
  BATCH_ELEMENTS = 1024,
  BLOCK_ROWS = 32,  // summed in FP32 before FP64 takes over
  MOST_PARTS = 64,
  PART_ELEMENTS = 32768,  // the least that is worth a task
  // Buffers that are used together start on different cache sets.
  BUFFER = LONGEST_ROW + 80,
};

typedef struct {
  const fh_normalize_backward_kernels *kernels;
  fh_dtype type;
  fh_rows grad, input, mean, rstd, weight, grad_input, grad_weight, grad_bias;
  int64_t length, part_rows, parts;
  double *totals;  // [parts, 2, length]: the weight's, then the bias's
} differentiation;

typedef struct {
  float grad[BUFFER], x[BUFFER], out[BUFFER], weight[BUFFER], sums[2 * BUFFER];
  float means[BLOCK_ROWS], rstds[BLOCK_ROWS];
} workspace;

_Static_assert(sizeof(workspace) <= FH_SCRATCH_BYTES, "buffers must fit");

static void differentiate_block(const differentiation *job, int64_t first, int64_t count,
                                workspace *work) {
  const int64_t n = job->length, batch = fh_min(FH_BACKWARD_MOST_ROWS, BATCH_ELEMENTS / n + 1);
  if (job->mean.data) fh_row_gather(&job->mean, job->mean.data, first, count, work->means);
  fh_row_gather(&job->rstd, job->rstd.data, first, count, work->rstds);
  for (int64_t done = 0; done < count;) {
    const fh_patch patch = {
        first + done, fh_rows_in_run(&job->input, first + done, fh_min(batch, count - done)), 0, n};
    const fh_backward_rows rows = {job->type,
                                   fh_patch_read(&job->grad, patch, work->grad),
                                   fh_patch_read(&job->input, patch, work->x),
                                   job->grad_input.data
                                       ? fh_patch_place(&job->grad_input, patch, work->out)
                                       : (fh_strips){NULL},
                                   patch.count,
                                   n,
                                   job->mean.data ? work->means + done : NULL,
                                   work->rstds + done,
                                   work->weight,
                                   work->sums,
                                   work->sums + n};
    job->kernels->differentiate(&rows);
    if (rows.grad_input.data == (char *)work->out)
      fh_patch_scatter(&job->grad_input, patch, rows.grad_input);
    done += patch.count;
  }
}

static void differentiate_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  const differentiation *job = context;
  workspace *work = scratch;
  const int64_t n = job->length, rows = job->input.outer.count;
  if (job->weight.data) {
    fh_row_gather(&job->weight, job->weight.data, 0, n, work->weight);
  } else {
    for (int64_t i = 0; i < n; i++) work->weight[i] = 1;
  }
  memset(work->sums, 0, 2 * n * sizeof(float));
  for (int64_t part = begin; part < end; part++) {
    double *totals = job->totals + part * 2 * n;
    memset(totals, 0, 2 * n * sizeof *totals);
    const int64_t last = fh_min((part + 1) * job->part_rows, rows);
    for (int64_t first = part * job->part_rows; first < last; first += BLOCK_ROWS) {
      differentiate_block(job, first, fh_min(BLOCK_ROWS, last - first), work);
      job->kernels->drain(totals, work->sums, 2 * n);
    }
  }
}

static void store_totals(const differentiation *job, const fh_rows *out, double *restrict totals,
                         int64_t begin, int64_t n) {
  if (!out->data) return;
  for (int64_t part = 1; part < job->parts; part++) {
    const double *more = totals + part * 2 * job->length;
    for (int64_t i = begin; i < begin + n; i++) totals[i] += more[i];
  }
  fh_row_scatter(out, out->data, begin, n, totals + begin);
}

static void merge_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const differentiation *job = context;
  store_totals(job, &job->grad_weight, job->totals, begin, end - begin);
  store_totals(job, &job->grad_bias, job->totals + job->length, begin, end - begin);
}

static void cut_work(differentiation *job) {
  const int64_t rows = job->input.outer.count, n = job->length;
  const int64_t room = FH_SHARED_SCRATCH_BYTES / (2 * n * (int64_t)sizeof(double));
  const int64_t least_rows = fh_max(PART_ELEMENTS / n, BLOCK_ROWS / 2);
  job->part_rows = fh_max(least_rows, fh_ceil_div(rows, fh_min(MOST_PARTS, room)));
  job->parts = fh_ceil_div(rows, job->part_rows);
}

static void run_normalize_backward(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  char *const *bases = context->bases;
  const fh_operand *input = &operands[FH_NORMALIZE_BACKWARD_INPUT];
  const fh_operand *grad = &operands[FH_NORMALIZE_BACKWARD_GRAD];
  const fh_operand *out = &operands[FH_NORMALIZE_BACKWARD_GRAD_INPUT];
  const int rank = operands[FH_NORMALIZE_BACKWARD_RSTD].view.rank,
            row_rank = input->view.rank - rank;
  differentiation job;
  job.kernels = fh_normalize_backward_kernel_sets[fh_cpu_isa()];
  job.type = fh_shared_float_type((const fh_operand *[]){input, grad, out}, 3);
  fh_rows_open(&job.grad, grad, bases, row_rank, job.type);
  fh_rows_open(&job.input, input, bases, row_rank, job.type);
  fh_rows_open(&job.grad_input, out, bases, row_rank, job.type);
  fh_rows_open(&job.mean, &operands[FH_NORMALIZE_BACKWARD_MEAN], bases, rank, ACL_FLOAT);
  fh_rows_open(&job.rstd, &operands[FH_NORMALIZE_BACKWARD_RSTD], bases, rank, ACL_FLOAT);
  fh_rows_open(&job.weight, &operands[FH_NORMALIZE_BACKWARD_WEIGHT], bases, row_rank, ACL_FLOAT);
  fh_rows_open(&job.grad_weight, &operands[FH_NORMALIZE_BACKWARD_GRAD_WEIGHT], bases, row_rank,
               ACL_DOUBLE);
  fh_rows_open(&job.grad_bias, &operands[FH_NORMALIZE_BACKWARD_GRAD_BIAS], bases, row_rank,
               ACL_DOUBLE);
  job.length = job.input.inner.count;
  job.totals = context->shared_scratch;
  cut_work(&job);
  fh_parallel_for(job.parts, 1, differentiate_parts, &job);
  fh_parallel_for(job.length, fh_round_up(fh_grain_for(0.5 * (double)job.parts), 64), merge_parts,
                  &job);
}

static bool declines(const fh_step *step) {
  const fh_view *x = fh_view_of(step, FH_NORMALIZE_BACKWARD_INPUT);
  const int64_t rows = fh_view_count(fh_view_of(step, FH_NORMALIZE_BACKWARD_RSTD));
  return x->dtype == ACL_DOUBLE || fh_view_count(x) / rows > LONGEST_ROW ||
         fh_is_walked_crosswise(x);
}

const fh_cpu_driver fh_cpu_normalize_backward = {run_normalize_backward, declines};
