#include "prim/normalize.h"

#include <math.h>

#include "base/arith.h"
#include "base/number.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/normalize/kernels/normalize.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"

FH_KERNEL_TABLES(fh_normalize_kernels, fh_normalize_kernel_sets);

enum {
  STRIP = 16384,
  // Strips that are read together start on different cache sets.
  BUFFER_BYTES = STRIP * sizeof(double) + 1024,
  // Short rows go through each stage together, so that one's latency hides behind the next.
  MOST_ROWS = 32,
  BATCH_ELEMENTS = 2048,
  SHORTEST_CHANNEL = 32,
};

typedef struct {
  const fh_normalize_kernels *kernels;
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
                                const double *values) {
  if (rows->data) fh_row_scatter(rows, rows->data, first, count, values);
}

FH_INLINE void measure_rows(const normalization *job, reader *input, int64_t first, int64_t count,
                            fh_affine *affines) {
  const bool centred = job->params.centred;
  const double origin = 0;
  fh_moments moments[MOST_ROWS];
  double means[MOST_ROWS], rstds[MOST_ROWS];
  sum_moments(job, input, first, count, centred ? &origin : NULL, moments);
  for (int64_t i = 0; i < count; i++) {
    const spread row = centred ? centred_spread(job, input, first + i, moments[i])
                               : (spread){0, 0, moments[i].squares / (double)job->length};
    means[i] = row.centre + row.residue;
    rstds[i] = 1 / sqrt(row.variance + job->params.epsilon);
    affines[i] = (fh_affine){row.centre, rstds[i], centred ? -row.residue * rstds[i] : -0.0};
  }
  write_statistics(&job->mean, first, count, means);
  write_statistics(&job->rstd, first, count, rstds);
}

static double read_one(const normalization *job, const fh_rows *rows, int64_t row, int64_t at) {
  uint64_t element;
  fh_row_gather(rows, fh_row(rows, row), at, 1, &element);
  return fh_number_load(job->type, &element).real;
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

static void normalize_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const normalization *job = context;
  char *space = scratch;
  buffers work = {{&job->input, space},
                  {&job->weight, space + BUFFER_BYTES},
                  {&job->bias, space + 2 * BUFFER_BYTES},
                  space + 3 * BUFFER_BYTES};
  const int64_t batch = fh_min(MOST_ROWS, BATCH_ELEMENTS / (job->length + 1) + 1);
  for (int64_t first = begin, count; first < end; first += count) {
    count = fh_rows_in_run(&job->input, first, fh_min(batch, end - first));
    fh_affine affines[MOST_ROWS];
    measure_rows(job, &work.input, first, count, affines);
    scale_rows(job, &work, first, count, affines);
  }
}

// Kernels widen and round halves themselves when every strip has that one dtype.
static fh_dtype kernel_type(const fh_operand *operands) {
  const fh_dtype dtype = operands[FH_NORMALIZE_INPUT].view.dtype;
  for (int i = FH_NORMALIZE_WEIGHT; i <= FH_NORMALIZE_OUT && dtype != ACL_DOUBLE; i++) {
    if (operands[i].access != FH_ABSENT && operands[i].view.dtype != dtype) return ACL_FLOAT;
  }
  return dtype;
}

static int64_t constant_run(const fh_rows *rows, int64_t if_absent) {
  if (!rows->data) return if_absent;
  return rows->inner.stride[0] == 0 ? rows->inner.shape[0] : 1;
}

static int64_t channel_length(const normalization *job) {
  const int64_t bias = constant_run(&job->bias, 0), weight = constant_run(&job->weight, bias);
  return weight >= SHORTEST_CHANNEL && (bias == 0 || bias == weight) ? weight : 0;
}

static void run_normalize(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  char *const *bases = context->bases;
  normalization job;
  job.kernels = fh_normalize_kernel_sets[fh_cpu_isa()];
  job.params = *(const fh_normalize_params *)step->params;
  job.type = kernel_type(operands);
  const int row_rank = job.params.row_rank;
  const int leading_rank = operands[FH_NORMALIZE_INPUT].view.rank - row_rank;
  fh_rows_open(&job.input, &operands[FH_NORMALIZE_INPUT], bases, row_rank, job.type);
  fh_rows_open(&job.weight, &operands[FH_NORMALIZE_WEIGHT], bases, row_rank, job.type);
  fh_rows_open(&job.bias, &operands[FH_NORMALIZE_BIAS], bases, row_rank, job.type);
  fh_rows_open(&job.out, &operands[FH_NORMALIZE_OUT], bases, row_rank, job.type);
  fh_rows_open(&job.mean, &operands[FH_NORMALIZE_MEAN], bases, leading_rank, ACL_DOUBLE);
  fh_rows_open(&job.rstd, &operands[FH_NORMALIZE_RSTD], bases, leading_rank, ACL_DOUBLE);
  job.length = job.input.inner.count;
  job.channel = channel_length(&job);
  fh_parallel_for(job.input.outer.count, fh_grain_for(10 + 0.08 * (double)job.length),
                  normalize_rows, &job);
}

const fh_cpu_driver fh_cpu_normalize = {run_normalize};
