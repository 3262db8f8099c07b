// The two innermost axes, in the output's memory order, form planes, which are cut into tiles.
// Other layouts, and DOUBLE, are left to the lowering.
#include "device/cpu/rescale/kernels/rescale.h"

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/streaming.h"
#include "tensor/nest.h"

FH_KERNEL_TABLES(fh_rescale_kernels, fh_rescale_kernel_sets);

enum { TILE = 8192 };

// The nest's operands. All the coefficients go as one.
enum { OUT = FH_RESCALE_OUT, INPUT, GRAD, COEFFICIENTS };

typedef struct {
  const fh_step *step;
  char *const *bases;
  fh_nest nest;
  int64_t height, width, tiles_down, tiles_across;
  bool streams;
} rescaling;

// It has at least two axes. Without a gradient, the input stands in for it.
static void make_nest(fh_nest *nest, const fh_step *step) {
  const fh_view *out = fh_view_of(step, FH_RESCALE_OUT);
  fh_nest_init(nest, out->rank, out->shape);
  for (int i = OUT; i <= COEFFICIENTS; i++) {
    fh_nest_add(nest, fh_view_of(step, fh_optional_view(step, i) ? i : INPUT)->stride, 1);
  }
  fh_nest_sort(nest, OUT);
  fh_nest_merge(nest);
  if (nest->rank > 1) return;
  nest->rank = 2;
  nest->shape[1] = nest->shape[0];
  nest->shape[0] = 1;
  for (int i = OUT; i <= COEFFICIENTS; i++) nest->stride[i][1] = nest->stride[i][0];
}

static fh_strips strips_at(const rescaling *job, int operand, const fh_cursor *plane, int64_t row,
                           int64_t column) {
  const fh_view *view = fh_optional_view(job->step, operand);
  if (!view) return (fh_strips){NULL};
  const int walker = (int)fh_min(operand, COEFFICIENTS), size = fh_dtype_size(view->dtype);
  const int64_t *strides = job->nest.stride[walker] + job->nest.rank - 2;
  const int64_t offset = plane->offset[walker] + row * strides[0] + column * strides[1];
  return (fh_strips){fh_view_data(view, job->bases) + offset * size, strides[0] * size};
}

static void rescale_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const rescaling *job = context;
  const fh_rescale_kernels *kernels = fh_rescale_kernel_sets[fh_cpu_isa()];
  const int down = job->nest.rank - 2;
  const int64_t *shape = job->nest.shape + down,
                *by_coefficient = job->nest.stride[COEFFICIENTS] + down;
  for (int64_t tile = begin; tile < end; tile++) {
    const int64_t column = tile % job->tiles_across * job->width;
    const int64_t row = tile / job->tiles_across % job->tiles_down * job->height;
    fh_cursor plane;
    fh_cursor_seek(&plane, &job->nest, down, tile / job->tiles_across / job->tiles_down);
    fh_rescaling block = {fh_view_of(job->step, OUT)->dtype,
                          strips_at(job, OUT, &plane, row, column),
                          strips_at(job, INPUT, &plane, row, column),
                          strips_at(job, GRAD, &plane, row, column),
                          fh_min(job->height, shape[0] - row),
                          fh_min(job->width, shape[1] - column),
                          .coefficient_pitch = by_coefficient[0],
                          by_coefficient[1] != 0,
                          job->streams};
    for (int i = 0; i < FH_RESCALE_COEFFICIENTS; i++) {
      block.coefficients[i] =
          (const float *)strips_at(job, COEFFICIENTS + i, &plane, row, column).data;
    }
    kernels->rescale(&block);
  }
  if (job->streams) fh_finish_streaming();
}

static void run_rescale(const fh_step *step, const fh_cpu_context *context) {
  rescaling job;
  job.step = step;
  job.bases = context->bases;
  job.streams = fh_should_stream(step, COEFFICIENTS, OUT, context->bases);
  make_nest(&job.nest, step);
  const int64_t rows = job.nest.shape[job.nest.rank - 2],
                columns = job.nest.shape[job.nest.rank - 1];
  job.width = fh_min(columns, TILE);
  job.height = fh_min(rows, TILE / job.width);
  job.tiles_across = fh_ceil_div(columns, job.width);
  job.tiles_down = fh_ceil_div(rows, job.height);
  const int64_t planes = fh_nest_count(&job.nest) / (rows * columns);
  fh_parallel_for(planes * job.tiles_down * job.tiles_across,
                  fh_grain_for(30 + 0.1 * (double)(job.height * job.width)), rescale_tiles, &job);
}

static bool declines(const fh_step *step) {
  const fh_dtype dtype = fh_view_of(step, OUT)->dtype;
  if (dtype == ACL_DOUBLE || fh_view_of(step, COEFFICIENTS)->dtype != ACL_FLOAT) return true;
  fh_nest nest;
  make_nest(&nest, step);
  for (int i = OUT; i <= GRAD; i++) {
    const fh_view *view = fh_optional_view(step, i);
    if (view && (view->dtype != dtype || nest.stride[i][nest.rank - 1] != 1)) return true;
  }
  const int64_t stride = nest.stride[COEFFICIENTS][nest.rank - 1];
  return stride != 0 && stride != 1;
}

const fh_cpu_driver fh_cpu_rescale = {run_rescale, declines};
