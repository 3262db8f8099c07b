// Outputs are cut into tiles and, when tiles are few, the folded axes into parts. Both cuts depend
// on the views alone, so a sum is added up in the same order by any number of threads.
#include "prim/reduce.h"

#include <fenv.h>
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

enum {
  STRIP = 4096,    // elements of a row that are folded in the compute type before FP64 takes over
  BLOCK = 64,      // the same when vectors span outputs
  TILE = 2048,     // the most outputs in a tile
  SHORT_RUN = 16,  // too few elements to be worth a sum across lanes
  ABREAST = 16,
  ENOUGH_TASKS = 64,
  PART_ELEMENTS = 32768,  // the least that is worth a task
};

// Beside a sum of squares this large, those that FP32 flushes do not show.
static const double LEAST_SQUARES = 0x1p-90;

typedef struct {
  const fh_reduce_kernels *kernels;
  const fh_operand *operands;
  char *const *bases;
  fh_reduce_params params;
  fh_dtype stored_type, type, wide_type;  // as kernels load it, fold it, and hand it on
  fh_fold fold;
  bool takes_magnitudes, sums_squares, gives_positions;
  bool is_scaled;      // a product of floats, which keeps an exponent in place of each position
  bool spans_outputs;  // the input and the factor are then transposed: a row for each term
  fh_rows input, factor, out;
  fh_conversion widening;  // from `type` to `wide_type`
  fh_tiling tiling;
  int64_t outputs, length, parts, part_length;
  fh_wide *part_totals;  // [parts, outputs]
  int64_t *part_positions;
} reduction;

typedef struct {
  fh_wide totals[TILE], block[TILE], widened[TILE];
  int64_t positions[TILE];
  fh_wide x[STRIP], y[STRIP];
} workspace;

_Static_assert(sizeof(workspace) <= FH_SCRATCH_BYTES && TILE <= STRIP, "buffers must fit");

static bool has_factor_per_row(const reduction *job) {
  return job->fold == FH_FOLD_WEIGHTED || job->fold == FH_FOLD_DISTANCE_FROM_POINT;
}

static fh_patch factor_patch(const reduction *job, fh_patch patch) {
  if (has_factor_per_row(job)) patch.n = 1;
  return patch;
}

// Whether kernels read the patch where it lies, so that it need not fit the buffers.
static bool is_in_place(const reduction *job, fh_patch patch, workspace *work) {
  return !job->takes_magnitudes && fh_patch_place(&job->input, patch, work).data != (char *)work &&
         (has_factor_per_row(job) || !job->factor.data ||
          fh_patch_place(&job->factor, patch, work).data != (char *)work);
}

// Reads as many of the patch's rows as one kernel call can take.
static fh_terms read_terms(const reduction *job, fh_patch patch, workspace *work) {
  patch.count = fh_rows_in_run(&job->input, patch.first, patch.count);
  if (job->factor.data) patch.count = fh_rows_in_run(&job->factor, patch.first, patch.count);
  if (patch.count * patch.n > STRIP && !is_in_place(job, patch, work))
    patch.count = STRIP / patch.n;

  const fh_strips x = fh_patch_read(&job->input, patch, work->x);
  fh_terms terms = {job->stored_type, job->fold, x, x, patch.count, patch.n};
  if (job->factor.data) terms.y = fh_patch_read(&job->factor, factor_patch(job, patch), work->y);
  if (!job->takes_magnitudes) return terms;
  terms.x = (fh_strips){(char *)work->y, patch.n * job->input.compute_size};
  for (int64_t i = 0; i < patch.count; i++) {
    job->kernels->magnitudes(job->type, fh_strip_at(terms.x, i), fh_strip_at(x, i), patch.n,
                             job->params.order);
  }
  return terms;
}

static bool exceeds(const reduction *job, fh_wide a, fh_wide b) {
  const bool is_max = job->fold == FH_FOLD_MAX;
  if (job->type == ACL_INT64) return is_max ? a.integer > b.integer : a.integer < b.integer;
  return (is_max ? a.real > b.real : a.real < b.real) || (isnan(a.real) && !isnan(b.real));
}

static fh_fold fold_of_totals(const reduction *job) {
  return job->factor.data || job->fold == FH_FOLD_DOT ? FH_FOLD_SUM : job->fold;
}

static void merge_totals(const reduction *job, fh_wide *totals, fh_wide *more, int64_t n) {
  const fh_fold fold = fold_of_totals(job);
  const fh_strips row = {(char *)more, 0};
  job->kernels->across(&(fh_terms){job->wide_type, fold, row, row, 1, n}, totals, true);
}

// Given the extreme of each row of `terms`, which start at term `start` of output i.
static void track_positions(const reduction *job, const fh_terms *terms, const fh_wide *largest,
                            int64_t start, bool is_first, int64_t i, workspace *work) {
  for (int64_t row = 0; row < terms->rows; row++, i++) {
    if (!is_first && !exceeds(job, largest[row], work->totals[i])) continue;
    work->totals[i] = largest[row];
    work->positions[i] =
        start + job->kernels->find(job->type, fh_strip_at(terms->x, row), terms->n, largest[row]);
  }
}

// Folds terms [begin, end) of each output in turn.
static void fold_along(const reduction *job, fh_tile tile, int64_t begin, int64_t end,
                       workspace *work) {
  if (begin == end) {
    job->kernels->along(&(fh_terms){job->type, job->fold, .rows = tile.width}, work->totals);
  }
  for (int64_t start = begin; start < end; start += STRIP) {
    fh_wide *values = start == begin ? work->totals : work->widened;
    for (int64_t i = 0; i < tile.width;) {
      const fh_patch rest = {tile.start + i, tile.width - i, start, fh_min(STRIP, end - start)};
      const fh_terms terms = read_terms(job, rest, work);
      job->kernels->along(&terms, values + i);
      if (job->gives_positions)
        track_positions(job, &terms, values + i, start, start == begin, i, work);
      i += terms.rows;
    }
    if (start > begin && !job->gives_positions) merge_totals(job, work->totals, values, tile.width);
  }
}

// Rows that would leave lanes idle, and adjoin, are folded as if ABREAST of them were one.
static void fold_abreast(const reduction *job, fh_terms terms, workspace *work, bool resumes) {
  const int64_t joined = terms.rows / ABREAST;
  if (joined > 0) {
    const fh_strips wide = {terms.x.data, ABREAST * terms.x.pitch};
    const fh_strips totals = {(char *)work->widened, terms.n * fh_dtype_size(job->type)};
    job->kernels->across(&(fh_terms){terms.type, terms.fold, wide, wide, joined, ABREAST * terms.n},
                         totals.data, false);
    job->kernels->across(
        &(fh_terms){job->type, fold_of_totals(job), totals, totals, ABREAST, terms.n}, work->block,
        resumes);
  }
  terms.x.data = terms.y.data = fh_strip_at(terms.x, joined * ABREAST);
  terms.rows %= ABREAST;
  job->kernels->across(&terms, work->block, resumes || joined > 0);
}

// Folds terms [begin, end) of all the tile's outputs at once.
static void fold_across(const reduction *job, fh_tile tile, int64_t begin, int64_t end,
                        workspace *work) {
  const fh_axes *down = &job->input.outer;
  const bool is_narrow = tile.width < SHORT_RUN && !job->factor.data && down->rank == 1 &&
                         down->stride[0] == tile.width && end - begin > BLOCK;
  const int64_t block = is_narrow ? ABREAST * BLOCK : BLOCK;
  for (int64_t first = begin; first < end; first += block) {
    const int64_t last = fh_min(first + block, end);
    for (int64_t row = first; row < last;) {
      const fh_terms terms =
          read_terms(job, (fh_patch){row, last - row, tile.start, tile.width}, work);
      if (is_narrow) {
        fold_abreast(job, terms, work, row > first);
      } else {
        job->kernels->across(&terms, work->block, row > first);
      }
      row += terms.rows;
    }
    fh_wide *widened = first == begin ? work->totals : work->widened;
    fh_cpu_widen(&job->widening, widened, work->block, 1, tile.width);
    if (first > begin) merge_totals(job, work->totals, widened, tile.width);
  }
}

// The same, for the positions of extremes.
static void track_across(const reduction *job, fh_tile tile, int64_t begin, int64_t end,
                         workspace *work) {
  for (int64_t row = begin; row < end;) {
    const fh_terms terms =
        read_terms(job, (fh_patch){row, end - row, tile.start, tile.width}, work);
    job->kernels->track(&terms, work->block, work->widened, row - begin);
    row += terms.rows;
  }
  if (job->parts > 1) fh_cpu_widen(&job->widening, work->totals, work->block, 1, tile.width);
  const fh_conversion to_int64 =
      fh_cpu_conversion(ACL_INT64, job->type == ACL_FLOAT ? ACL_INT32 : ACL_INT64);
  fh_cpu_widen(&to_int64, work->positions, work->widened, 1, tile.width);
  for (int64_t i = 0; begin > 0 && i < tile.width; i++) work->positions[i] += begin;
}

static void open_terms(reduction *job) {
  const fh_operand *operands = job->operands;
  const int rank = operands[FH_REDUCE_INPUT].view.rank - operands[FH_REDUCE_OUT].view.rank;
  fh_rows_open(&job->input, &operands[FH_REDUCE_INPUT], job->bases, rank, job->stored_type);
  fh_rows_open(&job->factor, &operands[FH_REDUCE_FACTOR], job->bases, rank, job->stored_type);
}

static void transpose_terms(reduction *job) {
  job->widening = fh_cpu_conversion(job->wide_type, job->type);
  fh_rows_transpose(&job->input);
  if (job->factor.data) fh_rows_transpose(&job->factor);
}

static void fold_tile(const reduction *job, fh_tile tile, int64_t begin, int64_t end,
                      workspace *work) {
  if (!job->spans_outputs) return fold_along(job, tile, begin, end, work);
  (job->gives_positions ? track_across : fold_across)(job, tile, begin, end, work);
}

// Whether FP32 may have overflowed on the way to a sum, or lost a norm's squares to underflow.
static bool has_left_range(const reduction *job, fh_tile tile, const workspace *work) {
  if (job->type != ACL_FLOAT || job->fold == FH_FOLD_MAX || job->fold == FH_FOLD_MIN) return false;
  const bool has_lost = job->sums_squares && fetestexcept(FE_UNDERFLOW);
  return !job->kernels->are_in_range(work->totals, tile.width, has_lost ? LEAST_SQUARES : 0);
}

__attribute__((cold)) static void fold_tile_in_fp64(reduction job, fh_tile tile, int64_t begin,
                                                    int64_t end, workspace *work) {
  job.stored_type = job.type = ACL_DOUBLE;
  open_terms(&job);
  if (job.spans_outputs) transpose_terms(&job);
  fold_tile(&job, tile, begin, end, work);
}

static void multiply_total(workspace *work, int64_t i, fh_scaled factor) {
  const fh_scaled product =
      fh_scaled_product((fh_scaled){work->totals[i].real, work->positions[i]}, factor);
  work->totals[i].real = product.value;
  work->positions[i] = product.exponent;
}

__attribute__((cold)) static void multiply_singly(reduction job, fh_tile tile, int64_t begin,
                                                  int64_t end, workspace *work) {
  job.stored_type = ACL_DOUBLE;
  open_terms(&job);
  if (job.spans_outputs) transpose_terms(&job);
  for (int64_t i = 0; i < tile.width; i++) work->totals[i].real = 1;
  const bool across = job.spans_outputs;
  const fh_patch all = across ? (fh_patch){begin, end - begin, tile.start, tile.width}
                              : (fh_patch){tile.start, tile.width, begin, end - begin};
  for (int64_t row = 0; row < all.count; row++) {
    for (int64_t done = 0; done < all.n; done += STRIP) {
      const int64_t n = fh_min(STRIP, all.n - done);
      const double *x = fh_row_read(&job.input, fh_row(&job.input, all.first + row),
                                    all.start + done, n, work->x);
      for (int64_t i = 0; i < n; i++) multiply_total(work, across ? i : row, (fh_scaled){x[i]});
    }
  }
}

// A vector's lane can leave the range and come back with bits missing, which only the flags show.
// The factors are then taken again, one at a time.
static void multiply_tile(const reduction *job, fh_tile tile, int64_t begin, int64_t end,
                          workspace *work) {
  memset(work->positions, 0, tile.width * sizeof(int64_t));
  feclearexcept(FE_OVERFLOW | FE_UNDERFLOW);
  fold_tile(job, tile, begin, end, work);
  if (fetestexcept(FE_OVERFLOW | FE_UNDERFLOW)) multiply_singly(*job, tile, begin, end, work);
}

static double norm_from_total(double total, double order) {
  return order == 0 || order == 1 || isinf(order) ? fabs(total) : pow(total, 1 / order);
}

static void store_tile(const reduction *job, fh_tile tile, workspace *work) {
  const fh_reduce_params *params = &job->params;
  if (job->sums_squares) {
    job->kernels->square_roots(work->totals, tile.width);
  } else if (params->op == FH_REDUCE_NORM) {
    for (int64_t i = 0; i < tile.width; i++) {
      work->totals[i].real = norm_from_total(work->totals[i].real, params->order);
    }
  } else if (job->is_scaled) {
    for (int64_t i = 0; i < tile.width; i++) {
      work->totals[i].real = fh_scaled_value((fh_scaled){work->totals[i].real, work->positions[i]});
    }
  } else if (params->op == FH_REDUCE_SUM && job->type != ACL_INT64 && params->divisor != 1) {
    job->kernels->divide(work->totals, tile.width, params->divisor);
  }
  const void *results = job->gives_positions ? (void *)work->positions : work->totals;
  fh_row_scatter(&job->out, job->out.data, tile.start, tile.width, results);
}

static void save_part(const reduction *job, fh_tile tile, int64_t part, const workspace *work) {
  const int64_t at = part * job->outputs + tile.start;
  memcpy(job->part_totals + at, work->totals, tile.width * sizeof(fh_wide));
  if (!job->gives_positions && !job->is_scaled) return;
  memcpy(job->part_positions + at, work->positions, tile.width * sizeof(int64_t));
}

static void fold_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  const reduction *job = context;
  for (int64_t item = begin; item < end; item++) {
    const fh_tile tile = fh_tile_at(&job->tiling, item % job->tiling.count);
    const int64_t part = item / job->tiling.count, first = part * job->part_length;
    const int64_t last = fh_min(first + job->part_length, job->length);
    if (job->sums_squares && fetestexcept(FE_UNDERFLOW)) feclearexcept(FE_UNDERFLOW);
    (job->is_scaled ? multiply_tile : fold_tile)(job, tile, first, last, scratch);
    if (has_left_range(job, tile, scratch)) fold_tile_in_fp64(*job, tile, first, last, scratch);
    if (job->parts == 1) {
      store_tile(job, tile, scratch);
    } else {
      save_part(job, tile, part, scratch);
    }
  }
}

static void merge_part(const reduction *job, fh_tile tile, int64_t part, workspace *work) {
  const int64_t at = part * job->outputs + tile.start;
  if (job->gives_positions) {
    for (int64_t i = 0; i < tile.width; i++) {
      if (part > 0 && !exceeds(job, job->part_totals[at + i], work->totals[i])) continue;
      work->totals[i] = job->part_totals[at + i];
      work->positions[i] = job->part_positions[at + i];
    }
  } else if (part == 0) {
    memcpy(work->totals, job->part_totals + at, tile.width * sizeof(fh_wide));
    if (job->is_scaled)
      memcpy(work->positions, job->part_positions + at, tile.width * sizeof(int64_t));
  } else if (job->is_scaled) {
    for (int64_t i = 0; i < tile.width; i++) {
      multiply_total(work, i,
                     (fh_scaled){job->part_totals[at + i].real, job->part_positions[at + i]});
    }
  } else {
    merge_totals(job, work->totals, job->part_totals + at, tile.width);
  }
}

static void merge_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  const reduction *job = context;
  for (int64_t index = begin; index < end; index++) {
    const fh_tile tile = fh_tile_at(&job->tiling, index);
    for (int64_t part = 0; part < job->parts; part++) merge_part(job, tile, part, scratch);
    store_tile(job, tile, scratch);
  }
}

static void choose_fold(reduction *job, bool has_factor) {
  const double order = job->params.order;
  job->type = job->params.compute;
  if (job->params.op == FH_REDUCE_SUM) {
    job->fold = has_factor ? FH_FOLD_DOT : FH_FOLD_SUM;
  } else if (job->params.op == FH_REDUCE_PRODUCT) {
    job->fold = FH_FOLD_PRODUCT;
  } else if (job->params.op == FH_REDUCE_MIN || job->params.op == FH_REDUCE_ARGMIN) {
    job->fold = FH_FOLD_MIN;
  } else if (job->params.op != FH_REDUCE_NORM || isinf(order)) {
    job->fold = FH_FOLD_MAX;
  } else {
    job->fold = order != 2 ? FH_FOLD_SUM : has_factor ? FH_FOLD_DISTANCE : FH_FOLD_DOT;
    if (order != 0 && order != 1 && order != 2) job->type = ACL_DOUBLE;
  }
  job->takes_magnitudes = job->params.op == FH_REDUCE_NORM && order != 2;
  job->sums_squares = job->params.op == FH_REDUCE_NORM && order == 2;
  job->gives_positions = fh_gives_position(job->params.op);
  job->is_scaled = job->fold == FH_FOLD_PRODUCT && job->type == ACL_DOUBLE;
  job->wide_type = job->type == ACL_INT64 ? ACL_INT64 : ACL_DOUBLE;
}

// Kernels widen halves themselves, unless another step comes between the load and the fold.
static void choose_stored_type(reduction *job, const fh_operand *input, const fh_operand *factor) {
  const fh_dtype dtype = input->view.dtype;
  const bool loads_halves = job->type == ACL_FLOAT && fh_dtype_in(dtype, FH_HALVES) &&
                            !job->takes_magnitudes && !job->gives_positions &&
                            (factor->access == FH_ABSENT || factor->view.dtype == dtype);
  job->stored_type = loads_halves ? dtype : job->type;
}

static bool should_span_outputs(const reduction *job) {
  if (job->length == 0 || (job->gives_positions && job->length > INT32_MAX)) return false;
  const int64_t run = job->input.inner.shape[0];
  if (run >= SHORT_RUN) return fh_rows_are_interleaved(&job->input);
  return job->input.outer.shape[0] > run;
}

static void cut_work(reduction *job) {
  int64_t least_part = PART_ELEMENTS;
  if (job->spans_outputs) {
    // Even a short run is worth a tile if many rows of it can be read where they lie.
    const bool is_deep = job->input.inner.stride[0] == 1 && job->input.outer.shape[0] >= BLOCK / 2;
    job->tiling = (is_deep ? fh_tiling_by_runs : fh_tiling_of)(&job->input.inner, TILE);
    least_part = fh_max(PART_ELEMENTS / job->tiling.width, 2 * BLOCK);
  } else {
    // Enough outputs to share the cost of storing them.
    const int64_t width = 8 * STRIP / (job->length + 32) + 1;
    job->tiling = fh_tiling_of(&job->out.inner, width);
  }
  const int64_t parts =
      fh_min(fh_ceil_div(ENOUGH_TASKS, job->tiling.count), job->length / least_part);
  job->parts = 1;
  job->part_length = job->length;
  if (parts <= 1) return;
  job->part_length = fh_round_up(fh_ceil_div(job->length, parts), BLOCK);
  job->parts = fh_ceil_div(job->length, job->part_length);
}

// Whether the factor is the same for all of a tile's outputs, as a convolution's weights are.
static bool has_weight_per_tile(const reduction *job) {
  const fh_axes *across = &job->factor.inner;
  return job->spans_outputs && job->factor.data && across->stride[0] == 0 &&
         across->shape[0] % job->tiling.run == 0;
}

static void run_reduce(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  const int kept_rank = operands[FH_REDUCE_OUT].view.rank;
  reduction job;
  job.kernels = fh_reduce_kernel_sets[fh_cpu_isa()];
  job.operands = operands;
  job.bases = context->bases;
  job.params = *(const fh_reduce_params *)step->params;
  choose_fold(&job, operands[FH_REDUCE_FACTOR].access != FH_ABSENT);
  choose_stored_type(&job, &operands[FH_REDUCE_INPUT], &operands[FH_REDUCE_FACTOR]);
  open_terms(&job);
  fh_rows_open(&job.out, &operands[FH_REDUCE_OUT], context->bases, kept_rank,
               job.gives_positions ? ACL_INT64 : job.wide_type);
  job.outputs = job.input.outer.count;
  job.length = job.input.inner.count;
  job.spans_outputs = should_span_outputs(&job);
  if (job.spans_outputs) {
    transpose_terms(&job);
  } else if (job.fold == FH_FOLD_PRODUCT && job.type == ACL_DOUBLE &&
             fh_dtype_in(operands[FH_REDUCE_INPUT].view.dtype, FH_FLOATS)) {
    job.stored_type = ACL_FLOAT;
    open_terms(&job);
  }
  cut_work(&job);
  if (has_weight_per_tile(&job)) {
    job.fold = job.sums_squares ? FH_FOLD_DISTANCE_FROM_POINT : FH_FOLD_WEIGHTED;
  }
  job.part_totals = context->shared_scratch;
  job.part_positions = (int64_t *)(job.part_totals + 2 * ENOUGH_TASKS * TILE);

  const double width = (double)job.tiling.width;
  const double nanoseconds =
      width * (0.04 * (double)job.part_length + (job.spans_outputs ? 0.2 : 5));
  fh_parallel_for(job.tiling.count * job.parts, fh_grain_for(nanoseconds), fold_parts, &job);
  if (job.parts == 1) return;
  fh_parallel_for(job.tiling.count, fh_grain_for(0.2 * width * (double)job.parts), merge_parts,
                  &job);
}

const fh_cpu_driver fh_cpu_reduce = {run_reduce};
