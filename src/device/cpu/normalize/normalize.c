#include "prim/normalize.h"

#include <math.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/normalize/kernels/normalize.h"
#include "device/cpu/normalize/kernels/short_rows.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"

FH_KERNEL_TABLES(fh_normalize_kernels, fh_normalize_kernel_sets);
FH_KERNEL_TABLES(fh_short_row_kernels, fh_short_row_kernel_sets);

enum {
  STRIP = 16384,
  // Strips that are read together start on different cache sets.
  BUFFER_BYTES = STRIP * sizeof(double) + 1024,
  // Short rows go through each stage together, so that one's latency hides behind the next.
  MOST_ROWS = 32,
  BATCH_ELEMENTS = 2048,
  SHORTEST_CHANNEL = 32,
  LONG_CHANNEL = 512,
  FEW_ROWS = 8,  // would leave most lanes of the short rows' kernel idle
};

typedef struct {
  const fh_normalize_kernels *kernels;
  const fh_operand *operands;
  char *const *bases;
  fh_normalize_params params;
  fh_dtype type;  // that kernels load and store
  fh_rows input, weight, bias, out, mean, rstd;
  int64_t length;
  int64_t channel;  // the length of runs that have one weight and one bias, or 0
} normalization;

// Remembers its latest patch: most rows are a single one, and most weights the same for every row.
typedef struct {
  const fh_rows *rows;
  void *buffer;
  fh_patch patch;
  fh_strips values;
} reader;

typedef struct {
  reader input, weight, bias;
  void *out_buffer;
} buffers;

FH_INLINE fh_strips read_patch(reader *from, fh_patch patch) {
  const fh_rows *rows = from->rows;
  if (!rows->data) return (fh_strips){NULL};
  const bool repeats = rows->outer.rank == 1 && rows->outer.stride[0] == 0;
  if (repeats) patch = (fh_patch){0, 1, patch.start, patch.n};
  const fh_patch held = from->patch;
  if (patch.first != held.first || patch.count != held.count || patch.start != held.start ||
      patch.n != held.n) {
    from->patch = patch;
    from->values = fh_patch_read(rows, patch, from->buffer);
    if (repeats) from->values.pitch = 0;
  }
  return from->values;
}

FH_INLINE void sum_moments(const normalization *job, reader *input, int64_t first, int64_t count,
                           const double *centre, fh_moments *totals) {
  for (int64_t i = 0; i < count; i++) totals[i] = (fh_moments){0, 0};
  for (int64_t start = 0; start < job->length; start += STRIP) {
    const fh_patch patch = {first, count, start, fh_min(STRIP, job->length - start)};
    job->kernels->add_moments(job->type, totals, read_patch(input, patch), count, patch.n, centre);
  }
}

typedef struct {
  double centre, residue, variance;  // the mean is centre + residue
} spread;

// A mean that is not well within the deviation makes sums about zero cancel. The row is then
// measured again from that mean, and what is left of the mean corrects both results.
static spread centred_spread(const normalization *job, reader *input, int64_t row,
                             fh_moments moments) {
  const double n = (double)job->length;
  if (n == 0) return (spread){0, 0, NAN};
  double centre = 0;
  if (!(8 * moments.sum * moments.sum < n * moments.squares && moments.squares < INFINITY)) {
    centre = job->type == ACL_DOUBLE ? moments.sum / n : (float)(moments.sum / n);
    if (!isfinite(centre)) return (spread){centre, 0, NAN};
    sum_moments(job, input, row, 1, &centre, &moments);
  }
  const double residue = moments.sum / n, variance = moments.squares / n - residue * residue;
  return (spread){centre, residue, variance < 0 ? 0 : variance};
}

FH_INLINE void write_statistics(const fh_rows *rows, int64_t first, int64_t count,
                                const void *values) {
  if (rows->data) fh_row_scatter(rows, rows->data, first, count, values);
}

// False if FP32 has overflowed or underflowed on some row.
FH_INLINE bool measure_rows(const normalization *job, reader *input, int64_t first, int64_t count,
                            fh_affine *affines) {
  const bool centred = job->params.centred;
  const double origin = 0;
  fh_moments moments[MOST_ROWS];
  double means[MOST_ROWS], rstds[MOST_ROWS];
  bool are_safe = true;
  sum_moments(job, input, first, count, centred ? &origin : NULL, moments);
  for (int64_t i = 0; i < count; i++) {
    const spread row = centred ? centred_spread(job, input, first + i, moments[i])
                               : (spread){0, 0, moments[i].squares / (double)job->length};
    const double padded = row.variance + job->params.epsilon;
    are_safe &= padded >= FH_LEAST_SAFE_VARIANCE && padded < INFINITY;
    means[i] = row.centre + row.residue;
    rstds[i] = 1 / sqrt(padded);
    affines[i] = (fh_affine){row.centre, rstds[i], centred ? -row.residue * rstds[i] : -0.0};
  }
  write_statistics(&job->mean, first, count, means);
  write_statistics(&job->rstd, first, count, rstds);
  return are_safe || job->type == ACL_DOUBLE;
}

static double read_one(const normalization *job, const fh_rows *rows, int64_t row, int64_t at) {
  union {
    float single;
    double wide;
  } element;
  fh_row_gather(rows, fh_row(rows, row), at, 1, &element);
  return job->type == ACL_DOUBLE ? element.wide : element.single;
}

// Folds the patch's one weight and bias a row into that row's affine function.
static void add_channel(const normalization *job, fh_patch patch, const fh_affine *from,
                        fh_affine *to) {
  for (int64_t i = 0; i < patch.count; i++) {
    const double weight =
        job->weight.data ? read_one(job, &job->weight, patch.first + i, patch.start) : 1;
    const double bias =
        job->bias.data ? read_one(job, &job->bias, patch.first + i, patch.start) : 0;
    to[i] = (fh_affine){from[i].centre, from[i].scale * weight, from[i].shift * weight + bias};
  }
}

FH_INLINE void scale_rows(const normalization *job, buffers *work, int64_t first, int64_t count,
                          const fh_affine *affines) {
  for (fh_patch patch = {first, count}; patch.start < job->length; patch.start += patch.n) {
    patch.n = fh_min(STRIP, job->length - patch.start);
    fh_affine with_channel[MOST_ROWS];
    fh_strips weight = {NULL}, bias = {NULL};
    if (job->channel) {
      patch.n = fh_min(patch.n, job->channel - patch.start % job->channel);
      add_channel(job, patch, affines, with_channel);
    } else {
      weight = read_patch(&work->weight, patch);
      bias = read_patch(&work->bias, patch);
    }
    const fh_strips out = fh_patch_place(&job->out, patch, work->out_buffer);
    job->kernels->apply(job->type, job->channel ? with_channel : affines, out,
                        read_patch(&work->input, patch), weight, bias, count, patch.n);
    if (out.data == work->out_buffer) fh_patch_scatter(&job->out, patch, out);
  }
}

static int64_t constant_run(const fh_rows *rows, int64_t if_absent) {
  if (!rows->data) return if_absent;
  return rows->inner.stride[0] == 0 ? rows->inner.shape[0] : 1;
}

static int64_t channel_length(const normalization *job) {
  const int64_t bias = constant_run(&job->bias, 0), weight = constant_run(&job->weight, bias);
  return weight >= SHORTEST_CHANNEL && (bias == 0 || bias == weight) ? weight : 0;
}

static void open_operands(normalization *job, fh_dtype type, fh_dtype statistics_type) {
  const fh_operand *operands = job->operands;
  const fh_dtype lane_type = type == ACL_DOUBLE ? type : ACL_FLOAT;
  const int row_rank = job->params.row_rank,
            rank = operands[FH_NORMALIZE_INPUT].view.rank - row_rank;
  job->type = type;
  fh_rows_open(&job->input, &operands[FH_NORMALIZE_INPUT], job->bases, row_rank, type);
  fh_rows_open(&job->weight, &operands[FH_NORMALIZE_WEIGHT], job->bases, row_rank, lane_type);
  fh_rows_open(&job->bias, &operands[FH_NORMALIZE_BIAS], job->bases, row_rank, lane_type);
  fh_rows_open(&job->out, &operands[FH_NORMALIZE_OUT], job->bases, row_rank, type);
  fh_rows_open(&job->mean, &operands[FH_NORMALIZE_MEAN], job->bases, rank, statistics_type);
  fh_rows_open(&job->rstd, &operands[FH_NORMALIZE_RSTD], job->bases, rank, statistics_type);
}

static buffers buffers_in(const normalization *job, char *space) {
  return (buffers){{&job->input, space},
                   {&job->weight, space + BUFFER_BYTES},
                   {&job->bias, space + 2 * BUFFER_BYTES},
                   space + 3 * BUFFER_BYTES};
}

// It has buffers of its own, behind its caller's.
__attribute__((cold)) static void normalize_in_fp64(normalization job, int64_t row, char *scratch) {
  open_operands(&job, ACL_DOUBLE, ACL_DOUBLE);
  buffers work = buffers_in(&job, scratch + 4 * BUFFER_BYTES);
  fh_affine affine;
  measure_rows(&job, &work.input, row, 1, &affine);
  scale_rows(&job, &work, row, 1, &affine);
}

static void normalize_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const normalization *job = context;
  buffers work = buffers_in(job, scratch);
  int64_t batch = fh_min(MOST_ROWS, BATCH_ELEMENTS / (job->length + 1) + 1);
  for (int64_t first = begin; first < end;) {
    const int64_t count = fh_rows_in_run(&job->input, first, fh_min(batch, end - first));
    fh_affine affines[MOST_ROWS];
    if (measure_rows(job, &work.input, first, count, affines)) {
      scale_rows(job, &work, first, count, affines);
    } else if (count == 1) {
      normalize_in_fp64(*job, first, scratch);
    } else {
      batch = 1;  // A row's bits must not depend on its neighbours.
      continue;
    }
    first += count;
  }
}

static void normalize_short_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const normalization *job = context;
  const fh_short_row_kernels *kernels = fh_short_row_kernel_sets[fh_cpu_isa()];
  buffers work = buffers_in(job, scratch);
  float means[FH_MOST_SHORT_ROWS], rstds[FH_MOST_SHORT_ROWS];
  for (fh_patch patch = {begin, 0, 0, job->length}; patch.first < end; patch.first += patch.count) {
    patch.count =
        fh_rows_in_run(&job->input, patch.first, fh_min(FH_MOST_SHORT_ROWS, end - patch.first));
    const fh_short_rows rows = {job->type,
                                job->params.centred,
                                (float)job->params.epsilon,
                                fh_patch_place(&job->out, patch, work.out_buffer),
                                read_patch(&work.input, patch),
                                read_patch(&work.weight, patch),
                                read_patch(&work.bias, patch),
                                patch.count,
                                patch.n,
                                means,
                                rstds};
    const bool are_safe = kernels->normalize(&rows);
    if (rows.out.data == work.out_buffer) fh_patch_scatter(&job->out, patch, rows.out);
    write_statistics(&job->mean, patch.first, patch.count, means);
    write_statistics(&job->rstd, patch.first, patch.count, rstds);
    for (int64_t i = 0; !are_safe && i < patch.count; i++) {
      if (rstds[i] == 0) normalize_in_fp64(*job, patch.first + i, scratch);
    }
  }
}

_Static_assert(FH_MOST_SHORT_ROWS *FH_LONGEST_SHORT_ROW <= STRIP &&
                   8 * BUFFER_BYTES <= FH_SCRATCH_BYTES,
               "buffers must fit");

static void run_normalize(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *input = &step->operands[FH_NORMALIZE_INPUT],
                   *out = &step->operands[FH_NORMALIZE_OUT];
  normalization job;
  job.kernels = fh_normalize_kernel_sets[fh_cpu_isa()];
  job.operands = step->operands;
  job.bases = context->bases;
  job.params = *(const fh_normalize_params *)step->params;
  job.length = 1;
  for (int i = 1; i <= job.params.row_rank; i++)
    job.length *= input->view.shape[input->view.rank - i];
  const fh_dtype type = input->view.dtype == ACL_DOUBLE
                            ? ACL_DOUBLE
                            : fh_shared_float_type((const fh_operand *[]){input, out}, 2);
  const bool is_short = type != ACL_DOUBLE && job.length > 0 &&
                        job.length <= FH_LONGEST_SHORT_ROW &&
                        fh_view_count(&input->view) / job.length >= FEW_ROWS;
  open_operands(&job, type, is_short ? ACL_FLOAT : ACL_DOUBLE);
  job.channel = channel_length(&job);
  const int64_t grain = fh_grain_for((is_short ? 3 : 10) + 0.08 * (double)job.length);
  fh_parallel_for(job.input.outer.count, is_short ? fh_round_up(grain, FH_MOST_SHORT_ROWS) : grain,
                  is_short ? normalize_short_rows : normalize_rows, &job);
}

// Whether the weight changes every few elements, as for a group norm of small images.
static bool has_short_channels(const fh_view *weight) {
  int64_t run = 1;
  for (int axis = weight->rank - 1;
       axis >= 0 && (weight->stride[axis] == 0 || weight->shape[axis] == 1); axis--) {
    run *= weight->shape[axis];
  }
  return run >= 4 && run < LONG_CHANNEL && fh_view_count(weight) > STRIP;
}

static bool declines(const fh_step *step) {
  const fh_view *weight = fh_optional_view(step, FH_NORMALIZE_WEIGHT);
  return fh_is_walked_crosswise(fh_view_of(step, FH_NORMALIZE_INPUT)) ||
         (weight && has_short_channels(weight));
}

const fh_cpu_driver fh_cpu_normalize = {run_normalize, declines};
