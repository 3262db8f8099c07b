// Terms are taken strictly in order, so that sums of positive terms never decrease. Vectors
// therefore span rows, where the layout allows it.
#include "prim/scan.h"

#include <math.h>
#include <string.h>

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
  fh_dtype type;  // as terms are loaded and results stored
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
    return __builtin_expect(wins, false) ? x : a;  // a branch, off the chain of dependencies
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

// Where a patch's terms are read, and its results and positions written.
typedef struct {
  fh_strips terms, values, positions;
} places;

// `stored` is FLOAT, which is widened here, DOUBLE or INT64.
FH_INLINE fh_wide load_term(fh_dtype stored, const char *terms, int64_t i) {
  fh_wide wide;
  float single;
  if (stored == ACL_FLOAT) {
    memcpy(&single, terms + i * sizeof single, sizeof single);
    return (fh_wide){.real = single};
  }
  memcpy(&wide, terms + i * sizeof wide, sizeof wide);
  return wide;
}

FH_INLINE void store_result(fh_dtype stored, fh_reduce_op op, char *values, int64_t i,
                            running so_far) {
  if (op == FH_REDUCE_PRODUCT)
    so_far.real = fh_scaled_value((fh_scaled){so_far.real, so_far.exponent});
  const float single = (float)so_far.real;
  if (stored == ACL_FLOAT) memcpy(values + i * sizeof single, &single, sizeof single);
  if (stored == ACL_DOUBLE) memcpy(values + i * sizeof(double), &so_far.real, sizeof(double));
  if (stored == ACL_INT64) memcpy(values + i * sizeof(int64_t), &so_far.integer, sizeof(int64_t));
}

// Scans each row of a patch. Only a single row can resume.
FH_INLINE running scan_patch_as(fh_dtype stored, fh_reduce_op op, fh_patch patch, running so_far,
                                places at) {
  const bool is_real = stored != ACL_INT64;
  for (int64_t row = 0; row < patch.count; row++) {
    const char *terms = fh_strip_at(at.terms, row);
    char *values = fh_strip_at(at.values, row), *positions = fh_strip_at(at.positions, row);
    int64_t i = 0;
    if (patch.start == 0) {
      const fh_wide first = load_term(stored, terms, i++);
      so_far = start_from(is_real, &first, 0);
      store_result(stored, op, values, 0, so_far);
      if (is_extreme(op)) memset(positions, 0, sizeof(int64_t));
    }
    for (; i < patch.n; i++) {
      const fh_wide next = load_term(stored, terms, i);
      so_far = advance(is_real, op, so_far, &next, patch.start + i);
      store_result(stored, op, values, i, so_far);
      if (is_extreme(op)) memcpy(positions + i * sizeof i, &so_far.position, sizeof i);
    }
  }
  return so_far;
}

FH_INLINE running scan_patch_in(fh_dtype stored, fh_reduce_op op, fh_patch patch, running so_far,
                                places at) {
  if (op == FH_REDUCE_SUM) return scan_patch_as(stored, FH_REDUCE_SUM, patch, so_far, at);
  if (op == FH_REDUCE_MAX) return scan_patch_as(stored, FH_REDUCE_MAX, patch, so_far, at);
  if (op == FH_REDUCE_MIN) return scan_patch_as(stored, FH_REDUCE_MIN, patch, so_far, at);
  return scan_patch_as(stored, FH_REDUCE_PRODUCT, patch, so_far, at);
}

static running scan_patch(const scan *job, fh_patch patch, running so_far, workspace *work) {
  places at = {fh_patch_read(&job->input, patch, work->terms),
               fh_patch_place(&job->out, patch, work->values),
               {(char *)work->positions, patch.n * (int64_t)sizeof(int64_t)}};
  if (job->positions.data) at.positions = fh_patch_place(&job->positions, patch, work->positions);
  so_far = job->type == ACL_FLOAT    ? scan_patch_in(ACL_FLOAT, job->op, patch, so_far, at)
           : job->type == ACL_DOUBLE ? scan_patch_in(ACL_DOUBLE, job->op, patch, so_far, at)
                                     : scan_patch_in(ACL_INT64, job->op, patch, so_far, at);
  if (at.values.data == (char *)work->values) fh_patch_scatter(&job->out, patch, at.values);
  if (job->positions.data && at.positions.data == (char *)work->positions) {
    fh_patch_scatter(&job->positions, patch, at.positions);
  }
  return so_far;
}

static void store_patch(const scan *job, fh_patch patch, workspace *work) {
  const int64_t pitch = patch.n * (int64_t)sizeof(fh_wide);
  fh_patch_scatter(&job->out, patch, (fh_strips){(char *)work->values, pitch});
  if (!job->positions.data) return;
  fh_patch_scatter(&job->positions, patch, (fh_strips){(char *)work->positions, pitch});
}

static void scan_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const scan *job = context;
  const int64_t batch = fh_max(STRIP / job->length, 1);
  for (int64_t first = begin; first < end; first += batch) {
    running so_far = {0};
    for (int64_t start = 0; start < job->length; start += STRIP) {
      const fh_patch patch = {first, fh_min(batch, end - first), start,
                              fh_min(STRIP, job->length - start)};
      so_far = scan_patch(job, patch, so_far, scratch);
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

static void open_operands(scan *job, const fh_operand *operands, char *const *bases,
                          fh_dtype type) {
  job->type = type;
  fh_rows_open(&job->input, &operands[FH_SCAN_INPUT], bases, 1, type);
  fh_rows_open(&job->out, &operands[FH_SCAN_OUT], bases, 1, type);
  fh_rows_open(&job->positions, &operands[FH_SCAN_POSITIONS], bases, 1, ACL_INT64);
}

static void run_scan(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  scan job;
  job.op = ((const fh_scan_params *)step->params)->op;
  const bool is_real = fh_dtype_is_float(operands[FH_SCAN_OUT].view.dtype);
  open_operands(&job, operands, context->bases, is_real ? ACL_DOUBLE : ACL_INT64);
  job.length = job.input.inner.count;
  if (!fh_rows_are_interleaved(&job.input)) {
    if (operands[FH_SCAN_INPUT].view.dtype == ACL_FLOAT &&
        operands[FH_SCAN_OUT].view.dtype == ACL_FLOAT) {
      open_operands(&job, operands, context->bases, ACL_FLOAT);
    }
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
