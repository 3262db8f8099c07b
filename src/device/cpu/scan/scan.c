// Terms are taken strictly in order, so that sums of positive terms never decrease. Vectors
// therefore span rows, where the layout allows it.
#include "prim/scan.h"

#include <math.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/reduce/kernels/reduce.h"
#include "device/cpu/rows/rows.h"
#include "prim/scaled.h"

FH_KERNEL_TABLES(fh_reduce_kernels, fh_reduce_kernel_sets);

enum { STRIP = 1024 };

typedef struct {
  fh_dtype type;
  fh_reduce_op op;
  fh_rows input, out, positions;
  int64_t length;
  fh_tiling tiling;
} scan;

// Not a union, which would take each sum from one kind of register to the other and back.
typedef struct {
  double real;
  int64_t integer;
  int64_t position;
  int64_t exponent;  // of a real product
} running;

typedef struct {
  fh_wide values[STRIP], terms[STRIP];
  int64_t positions[STRIP];
  fh_scaled products[STRIP];
} workspace;

FH_INLINE bool is_extreme(fh_reduce_op op) { return op == FH_REDUCE_MAX || op == FH_REDUCE_MIN; }

FH_INLINE running start_from(bool is_real, const fh_wide *x, int64_t at) {
  return is_real ? (running){.real = x->real, .position = at}
                 : (running){.integer = x->integer, .position = at};
}

FH_INLINE void store_value(bool is_real, fh_wide *to, running so_far) {
  if (is_real) {
    to->real = fh_scaled_value((fh_scaled){so_far.real, so_far.exponent});
  } else {
    to->integer = so_far.integer;
  }
}

FH_INLINE running advance(bool is_real, fh_reduce_op op, running a, const fh_wide *next,
                          int64_t at) {
  const running x = start_from(is_real, next, at);
  if (is_extreme(op)) {
    const running high = op == FH_REDUCE_MAX ? x : a, low = op == FH_REDUCE_MAX ? a : x;
    const bool wins =
        is_real ? high.real >= low.real || isnan(x.real) : high.integer >= low.integer;
    return wins ? x : a;
  }
  if (is_real && op == FH_REDUCE_SUM) return (running){.real = a.real + x.real};
  if (is_real) {
    const fh_scaled product =
        fh_scaled_product((fh_scaled){a.real, a.exponent}, (fh_scaled){x.real});
    return (running){.real = product.value, .exponent = product.exponent};
  }
  const uint64_t left = a.integer, right = x.integer;
  return (running){.integer = (int64_t)(op == FH_REDUCE_SUM ? left + right : left * right)};
}

// Scans each row of a patch, in place in work->values. Only a single row can resume.
FH_INLINE running scan_patch_as(bool is_real, fh_reduce_op op, fh_patch patch, running so_far,
                                workspace *work) {
  for (int64_t row = 0; row < patch.count; row++) {
    fh_wide *x = work->values + row * patch.n;
    int64_t *positions = work->positions + row * patch.n, i = 0;
    if (patch.start == 0) {
      so_far = start_from(is_real, &x[i++], 0);
      if (is_extreme(op)) positions[0] = 0;
    }
#pragma GCC unroll 4
    for (; i < patch.n; i++) {
      so_far = advance(is_real, op, so_far, &x[i], patch.start + i);
      store_value(is_real, &x[i], so_far);
      if (is_extreme(op)) positions[i] = so_far.position;
    }
  }
  return so_far;
}

FH_INLINE running scan_patch_in(bool is_real, fh_reduce_op op, fh_patch patch, running so_far,
                                workspace *work) {
  if (op == FH_REDUCE_SUM) return scan_patch_as(is_real, FH_REDUCE_SUM, patch, so_far, work);
  if (op == FH_REDUCE_MAX) return scan_patch_as(is_real, FH_REDUCE_MAX, patch, so_far, work);
  if (op == FH_REDUCE_MIN) return scan_patch_as(is_real, FH_REDUCE_MIN, patch, so_far, work);
  return scan_patch_as(is_real, FH_REDUCE_PRODUCT, patch, so_far, work);
}

static void store_patch(const scan *job, fh_patch patch, workspace *work) {
  const int64_t pitch = patch.n * (int64_t)sizeof(fh_wide);
  fh_patch_scatter(&job->out, patch, (fh_strips){(char *)work->values, pitch});
  if (!job->positions.data) return;
  fh_patch_scatter(&job->positions, patch, (fh_strips){(char *)work->positions, pitch});
}

static void scan_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const scan *job = context;
  workspace *work = scratch;
  const int64_t batch = fh_max(STRIP / job->length, 1);
  for (int64_t first = begin; first < end; first += batch) {
    running so_far = {0};
    for (int64_t start = 0; start < job->length; start += STRIP) {
      const fh_patch patch = {first, fh_min(batch, end - first), start,
                              fh_min(STRIP, job->length - start)};
      fh_patch_gather(&job->input, patch,
                      (fh_strips){(char *)work->values, patch.n * (int64_t)sizeof(fh_wide)});
      so_far = job->type == ACL_DOUBLE ? scan_patch_in(true, job->op, patch, so_far, work)
                                       : scan_patch_in(false, job->op, patch, so_far, work);
      store_patch(job, patch, work);
    }
  }
}

static void advance_extremes(const scan *job, const fh_wide *x, int64_t n, int64_t at,
                             workspace *work) {
  const bool is_real = job->type == ACL_DOUBLE;
  for (int64_t i = 0; i < n; i++) {
    const running so_far = start_from(is_real, at ? &work->values[i] : &x[i], work->positions[i]);
    const running next = advance(is_real, job->op, so_far, &x[i], at);
    store_value(is_real, &work->values[i], next);
    work->positions[i] = next.position;
  }
}

static void advance_products(const double *x, int64_t n, bool resumes, workspace *work) {
  for (int64_t i = 0; i < n; i++) {
    const fh_scaled next = {x[i]};
    work->products[i] = resumes ? fh_scaled_product(work->products[i], next) : next;
    work->values[i].real = fh_scaled_value(work->products[i]);
  }
}

// The operands are transposed: each row is folded into what lies above it.
static void scan_columns(void *context, int64_t begin, int64_t end, void *scratch) {
  const scan *job = context;
  const fh_reduce_kernels *kernels = fh_reduce_kernel_sets[fh_cpu_isa()];
  const fh_fold fold = job->op == FH_REDUCE_SUM ? FH_FOLD_SUM : FH_FOLD_PRODUCT;
  workspace *work = scratch;
  for (int64_t index = begin; index < end; index++) {
    const fh_tile tile = fh_tile_at(&job->tiling, index);
    for (int64_t i = 0; i < job->length; i++) {
      const fh_patch row = {i, 1, tile.start, tile.width};
      if (is_extreme(job->op)) {
        fh_row_gather(&job->input, fh_row(&job->input, i), tile.start, tile.width, work->terms);
        advance_extremes(job, work->terms, tile.width, i, work);
      } else if (job->op == FH_REDUCE_PRODUCT && job->type == ACL_DOUBLE) {
        const fh_strips x = fh_patch_read(&job->input, row, work->terms);
        advance_products((const double *)x.data, tile.width, i > 0, work);
      } else {
        const fh_strips x = fh_patch_read(&job->input, row, work->terms);
        kernels->across(&(fh_terms){job->type, fold, x, x, 1, tile.width}, work->values, i > 0);
      }
      store_patch(job, row, work);
    }
  }
}

static void run_scan(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  scan job;
  job.op = ((const fh_scan_params *)step->params)->op;
  job.type = fh_dtype_is_float(operands[FH_SCAN_OUT].view.dtype) ? ACL_DOUBLE : ACL_INT64;
  fh_rows_open(&job.input, &operands[FH_SCAN_INPUT], context->bases, 1, job.type);
  fh_rows_open(&job.out, &operands[FH_SCAN_OUT], context->bases, 1, job.type);
  fh_rows_open(&job.positions, &operands[FH_SCAN_POSITIONS], context->bases, 1, ACL_INT64);
  job.length = job.input.inner.count;
  if (!fh_rows_are_interleaved(&job.input)) {
    fh_parallel_for(job.input.outer.count, fh_grain_for(1 + (double)job.length), scan_rows, &job);
    return;
  }
  fh_rows_transpose(&job.input);
  fh_rows_transpose(&job.out);
  if (job.positions.data) fh_rows_transpose(&job.positions);
  job.tiling = fh_tiling_of(&job.input.inner, STRIP / 2);
  const double nanoseconds = (20 + 0.2 * (double)job.tiling.width) * (double)job.length;
  fh_parallel_for(job.tiling.count, fh_grain_for(nanoseconds), scan_columns, &job);
}

const fh_cpu_driver fh_cpu_scan = {run_scan};
