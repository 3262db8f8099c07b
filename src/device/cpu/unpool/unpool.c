// A task clears a block of planes and fills it while it is still in the cache. A block is one plane
// or, if the channels come last, all of an image's. Places may repeat, so most filling is scalar.
#include "prim/unpool.h"

#include <stdatomic.h>
#include <string.h>

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/driver.h"
#include "device/cpu/pool.h"
#include "prim/indexing.h"

enum { BATCH, CHANNELS, PLACES, STRIP = 512, RUN = 8 };
enum { LARGEST_WIDENED_BLOCK = FH_SCRATCH_BYTES / sizeof(float) };

typedef struct {
  const fh_view *source, *places, *out;
  char *const *bases;
  int64_t channels;  // in a block
  bool adds;
  fh_conversion widening, narrowing;
  atomic_bool has_bad_place;
} unpooling;

static bool is_dense_block(const fh_view *view, int64_t channels) {
  return (channels == 1 || view->stride[CHANNELS] == 1) &&
         (view->shape[PLACES] <= 1 || view->stride[PLACES] == channels);
}

// The channels in a block that is dense in every operand, or 0.
static int64_t block_channels(const fh_step *step) {
  const fh_view *out = fh_view_of(step, FH_UNPOOL_OUT);
  const int64_t channels = is_dense_block(out, 1) ? 1 : out->shape[CHANNELS];
  for (int i = 0; i < FH_UNPOOL_OPERANDS; i++) {
    if (!is_dense_block(fh_view_of(step, i), channels)) return 0;
  }
  return channels;
}

static char *block_of(const unpooling *job, const fh_view *view, int64_t block) {
  const int64_t blocks = view->shape[CHANNELS] / job->channels;
  const int64_t at = block / blocks * view->stride[BATCH] + block % blocks * view->stride[CHANNELS];
  return fh_view_data(view, job->bases) + at * fh_dtype_size(view->dtype);
}

typedef float loose_float __attribute__((aligned(1)));
typedef int32_t loose_int32 __attribute__((aligned(1)));
typedef int64_t loose_int64 __attribute__((aligned(1)));

// Element i goes to out[places[i] * channels + i * channel_step]. False if a place is bad.
FH_INLINE bool fill(bool adds, bool is_wide, loose_float *out, const loose_float *values,
                    const char *places, int64_t n, int64_t limit, int64_t channels,
                    int64_t channel_step) {
  bool is_good = true;
#pragma GCC unroll 4
  for (int64_t i = 0; i < n; i++) {
    const int64_t place =
        is_wide ? ((const loose_int64 *)places)[i] : ((const loose_int32 *)places)[i];
    if (__builtin_expect((uint64_t)place >= (uint64_t)limit, 0)) {
      is_good = false;
      continue;
    }
    loose_float *target = out + place * channels + i * channel_step;
    *target = adds ? *target + values[i] : values[i];
  }
  return is_good;
}

typedef float float_run __attribute__((vector_size(16), aligned(1)));
typedef int32_t place_run __attribute__((vector_size(16), aligned(1)));

static bool are_consecutive(const place_run places[2], int64_t limit) {
  const int32_t first = places[0][0];
  if (first < 0 || first > fh_min(limit, INT32_MAX) - RUN) return false;
  const place_run wrong = (places[0] ^ (first + (place_run){0, 1, 2, 3})) |
                          (places[1] ^ (first + (place_run){4, 5, 6, 7}));
  uint64_t words[2];
  memcpy(words, &wrong, sizeof words);
  return (words[0] | words[1]) == 0;
}

// Places that all the planes share come from a window's geometry, and mostly in runs.
static bool add_runs(loose_float *out, const loose_float *values, const char *places, int64_t n,
                     int64_t limit) {
  bool is_good = true;
  for (int64_t i = 0; i < n; i += RUN, places += RUN * sizeof(int32_t)) {
    if (i + RUN <= n && are_consecutive((const place_run *)places, limit)) {
      float_run *sums = (float_run *)(out + *(const loose_int32 *)places);
      sums[0] += *(const float_run *)(values + i);
      sums[1] += *(const float_run *)(values + i + RUN / 2);
    } else {
      is_good &= fill(true, false, out, values + i, places, fh_min(RUN, n - i), limit, 1, 0);
    }
  }
  return is_good;
}

static bool fill_strip(const unpooling *job, loose_float *out, const loose_float *values,
                       const char *places, int64_t n) {
  const int64_t limit = job->out->shape[PLACES], channels = job->channels, step = channels > 1;
  const bool is_wide = job->places->dtype == ACL_INT64;
  if (!job->adds) return fill(false, is_wide, out, values, places, n, limit, channels, step);
  if (is_wide) return fill(true, true, out, values, places, n, limit, channels, step);
  if (!step && job->places->stride[CHANNELS] == 0) return add_runs(out, values, places, n, limit);
  return step ? fill(true, false, out, values, places, n, limit, channels, 1)
              : fill(true, false, out, values, places, n, limit, 1, 0);
}

static void unpool_block(unpooling *job, int64_t block, void *scratch) {
  const bool is_narrow = job->out->dtype != ACL_FLOAT;
  const char *source = block_of(job, job->source, block);
  const char *places = block_of(job, job->places, block);
  char *out = block_of(job, job->out, block);
  loose_float *sums = is_narrow ? scratch : (void *)out;
  const int64_t count = job->source->shape[PLACES] * job->channels;
  const int64_t run = job->channels > 1 ? job->channels : count;
  const int64_t size = job->out->shape[PLACES] * job->channels;
  memset(sums, 0, size * sizeof(float));
  for (int64_t first = 0; first < count; first += run) {
    for (int64_t done = 0; done < run; done += STRIP) {
      const int64_t at = first + done, n = fh_min(STRIP, run - done);
      const void *values = source + at * fh_dtype_size(job->source->dtype);
      float widened[STRIP];
      if (is_narrow) fh_cpu_widen(&job->widening, widened, values, 1, n);
      if (!fill_strip(job, sums + (job->channels > 1 ? done : 0), is_narrow ? widened : values,
                      places + at * fh_dtype_size(job->places->dtype), n)) {
        job->has_bad_place = true;
      }
    }
  }
  if (is_narrow) fh_cpu_narrow(&job->narrowing, out, 1, sums, size);
}

static void unpool_blocks(void *context, int64_t begin, int64_t end, void *scratch) {
  for (int64_t block = begin; block < end; block++) unpool_block(context, block, scratch);
}

static fh_fault first_bad_place(const unpooling *job) {
  const fh_view *places = job->places;
  const int64_t limit = job->out->shape[PLACES];
  for (int64_t position = 0;; position++) {
    const int64_t plane = position / places->shape[PLACES];
    const int64_t value =
        fh_read_index(places, job->bases,
                      plane / places->shape[CHANNELS] * places->stride[BATCH] +
                          plane % places->shape[CHANNELS] * places->stride[CHANNELS] +
                          position % places->shape[PLACES] * places->stride[PLACES]);
    if (value < 0 || value >= limit) {
      return (fh_fault){FH_FAULT_INDEX, places->slot, position, value, limit};
    }
  }
}

static void run_unpool(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *out = fh_view_of(step, FH_UNPOOL_OUT);
  unpooling job = {fh_view_of(step, FH_UNPOOL_SOURCE),
                   fh_view_of(step, FH_UNPOOL_PLACES),
                   out,
                   context->bases,
                   block_channels(step),
                   ((const fh_unpool_params *)step->params)->adds,
                   fh_cpu_conversion(ACL_FLOAT, out->dtype),
                   fh_cpu_conversion(out->dtype, ACL_FLOAT)};
  if (job.channels == 0) __builtin_unreachable();  // such a step is declined
  const double nanoseconds =
      (double)job.channels * ((double)job.source->shape[PLACES] + 0.1 * (double)out->shape[PLACES]);
  fh_parallel_for(out->shape[BATCH] * out->shape[CHANNELS] / job.channels,
                  fh_grain_for(30 + nanoseconds), unpool_blocks, &job);
  if (job.has_bad_place) *context->fault = first_bad_place(&job);
}

static bool declines(const fh_step *step) {
  const fh_view *out = fh_view_of(step, FH_UNPOOL_OUT);
  const int64_t channels = block_channels(step);
  return channels == 0 || !fh_dtype_in(out->dtype, FH_FLOATS) ||
         (out->dtype != ACL_FLOAT && channels * out->shape[PLACES] > LARGEST_WIDENED_BLOCK);
}

const fh_cpu_driver fh_cpu_unpool = {run_unpool, declines};
