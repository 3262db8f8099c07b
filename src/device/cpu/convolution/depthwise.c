// Each plane of outputs is cut into tiles, whose inputs are staged to stay in the L1 cache. The
// weight's gradient gives each filter to one task, so its sums keep one order.
#include "device/cpu/convolution/depthwise.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/convolution/kernels/depthwise.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "prim/convolution.h"

FH_KERNEL_TABLES(fh_depthwise_kernel_table, fh_depthwise_kernels);

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  DEPTH = FH_CONVOLUTION_SPACE,
  HEIGHT,
  WIDTH,
  RANK,
  LANES = FH_DEPTHWISE_LANES,
  MAX_FILTERS = 4,  // in a group; more share their windows better in a matrix product
  MAX_TAPS = 4096,
  MAX_STAGED = 256 << 10,
  CACHED_STAGED = 5 << 10,
  TILE_COLUMNS = 256,
  TILE_ROW_STEP = 8,
  FLUSHED_OUTPUTS = 16 << 10,  // FP32 sums of about this many products are added up in FP64
};

typedef struct {
  float staged[MAX_STAGED + LANES];
  float weights[MAX_TAPS], sums[MAX_TAPS][LANES];
  double totals[MAX_TAPS];
} task_memory;
_Static_assert(sizeof(task_memory) <= FH_SCRATCH_BYTES, "a task's buffers must fit");

// The taps, in the order of their runs.
typedef struct {
  fh_tap_run runs[MAX_TAPS];
  int64_t offsets[MAX_TAPS];  // in a filter, in bytes
} tap_list;

typedef struct {
  const fh_view *image, *weight, *out, *bias;
  fh_sliding depth, height, width;
  int64_t taps, phases;
  int64_t tile_rows, tile_columns, staged_rows, staged_width;
  char *const *bases;
  const fh_depthwise_kernel_table *kernels;
  const tap_list *list;
  const fh_tap_run *runs_end;
} job;

static int64_t staged_rows_for(const job *j, int64_t rows) {
  return (rows - 1) * j->height.stride + (j->weight->shape[HEIGHT] - 1) * j->height.dilation + 1;
}

// Sets the tile's size, and returns whether its inputs fit.
static bool describe(job *j, const fh_step *step) {
  const fh_operand *operands = step->operands, *bias = &operands[FH_CONVOLUTION_BIAS];
  const fh_sliding *axes = ((const fh_convolution_params *)step->params)->axes;
  *j = (job){&operands[FH_CONVOLUTION_IMAGE].view,
             &operands[FH_CONVOLUTION_WEIGHT].view,
             &operands[FH_CONVOLUTION_OUT].view,
             bias->access ? &bias->view : NULL,
             axes[0],
             axes[1],
             axes[2]};
  const int64_t *taps = j->weight->shape, *outputs = j->out->shape;
  j->taps = fh_convolution_area(j->weight);
  if (taps[CHANNEL] > 1 || outputs[CHANNEL] > MAX_FILTERS || j->taps > MAX_TAPS) return false;
  const int64_t reach = (taps[WIDTH] - 1) * j->width.dilation;
  j->phases = fh_min(j->width.stride, reach + 1);
  j->tile_columns = fh_min(outputs[WIDTH], outputs[HEIGHT] > 1 ? TILE_COLUMNS : 4 * TILE_COLUMNS);
  j->staged_width = fh_round_up(j->tile_columns + reach / j->width.stride, LANES);
  if (j->staged_width > FH_DEPTHWISE_MAX_WIDTH) return false;
  const int64_t per_row = taps[DEPTH] * j->phases * j->staged_width;
  // Rows that only the kernel's height adds are staged again for the next tile, so are outnumbered.
  const int64_t rows =
      fh_max(CACHED_STAGED / per_row, 2 * staged_rows_for(j, 1)) / j->height.stride;
  j->tile_rows = fh_min(outputs[HEIGHT], fh_max(rows & -TILE_ROW_STEP, TILE_ROW_STEP));
  j->staged_rows = staged_rows_for(j, j->tile_rows);
  return j->staged_rows <= MAX_STAGED / per_row;
}

bool fh_cpu_suits_depthwise(const fh_step *step) { return describe(&(job){0}, step); }

static bool has_one_row(const job *j) { return j->out->shape[HEIGHT] == 1; }

// Lists one column of a filter, and returns the number of taps so far.
static int64_t list_column(job *j, tap_list *list, int64_t count, int64_t z, int64_t x) {
  const int64_t *strides = j->weight->stride, height = j->weight->shape[HEIGHT];
  const int64_t shift = x * j->width.dilation, plane = z * j->phases + shift % j->width.stride;
  const bool chains = !has_one_row(j) && j->height.stride % j->height.dilation == 0;
  const int64_t period = chains ? j->height.stride / j->height.dilation : height;
  for (int64_t first = 0; first < fh_min(period, height); first++) {
    for (int64_t y = first; y < height;) {
      const int64_t left = fh_ceil_div(height - y, period);
      const int64_t taps = fh_ceil_div(left, fh_ceil_div(left, FH_DEPTHWISE_MAX_RUN));
      const int64_t row = plane * j->staged_rows + y * j->height.dilation;
      list->runs[j->runs_end++ - list->runs] =
          (fh_tap_run){(int32_t)(row * j->staged_width + shift / j->width.stride), (int32_t)taps};
      for (int64_t i = 0; i < taps; i++, y += period) {
        list->offsets[count++] = (z * strides[DEPTH] + y * strides[HEIGHT] + x * strides[WIDTH]) *
                                 fh_dtype_size(j->weight->dtype);
      }
    }
  }
  return count;
}

static void list_taps(job *j, tap_list *list) {
  j->list = list;
  j->runs_end = list->runs;
  int64_t count = 0;
  for (int64_t z = 0; z < j->weight->shape[DEPTH]; z++) {
    for (int64_t x = 0; x < j->weight->shape[WIDTH]; x++) count = list_column(j, list, count, z, x);
  }
}

static char *element(const job *j, const fh_view *view, int64_t offset) {
  return j->bases[view->slot] + (view->offset + offset) * fh_dtype_size(view->dtype);
}

// The division is spared where it can be: small planes take only tens of nanoseconds.
static int64_t steps_to(int64_t distance, int64_t stride) {
  return stride == 1 ? distance : stride == 2 ? (distance + 1) >> 1 : fh_ceil_div(distance, stride);
}

// Stages the inputs of the tile whose first output is `at`.
static fh_depthwise_tile stage(const job *j, const int64_t at[RANK], float *staged) {
  const int64_t *size = j->image->shape, *step = j->image->stride;
  const int64_t rows = fh_min(j->tile_rows, j->out->shape[HEIGHT] - at[HEIGHT]);
  const int64_t y = at[HEIGHT] * j->height.stride - j->height.before;
  const int64_t first_x = at[WIDTH] * j->width.stride - j->width.before;
  const int64_t plane = at[BATCH] * step[BATCH] + at[GROUP] * step[GROUP];
  fh_depthwise_staging s = {
      .from = {NULL, j->image->dtype, step[HEIGHT] * fh_dtype_size(j->image->dtype),
               step[WIDTH] * j->width.stride},
      .to = staged,
      .rows = staged_rows_for(j, rows),
      .width = j->staged_width,
      .top = -y,
  };
  for (int64_t tap = 0; tap < j->weight->shape[DEPTH]; tap++) {
    const int64_t z = at[DEPTH] * j->depth.stride + tap * j->depth.dilation - j->depth.before;
    s.bottom = z >= 0 && z < size[DEPTH] ? size[HEIGHT] - y : 0;
    for (int64_t x = first_x; x < first_x + j->phases; x++, s.to += j->staged_rows * s.width) {
      s.from.data =
          element(j, j->image, plane + z * step[DEPTH] + y * step[HEIGHT] + x * step[WIDTH]);
      s.left = steps_to(-x, j->width.stride);
      s.right = steps_to(size[WIDTH] - x, j->width.stride);
      j->kernels->stage(&s);
    }
  }
  int64_t offset = 0;
  for (int axis = 0; axis < RANK; axis++) offset += at[axis] * j->out->stride[axis];
  return (fh_depthwise_tile){
      .staged = staged,
      .rows = rows,
      .columns = fh_min(j->tile_columns, j->out->shape[WIDTH] - at[WIDTH]),
      .pitch = has_one_row(j) ? 0 : j->height.stride * j->staged_width,
      .runs = j->list->runs,
      .runs_end = j->runs_end,
      .out = {element(j, j->out, offset), j->out->dtype,
              j->out->stride[HEIGHT] * fh_dtype_size(j->out->dtype), j->out->stride[WIDTH]},
  };
}

static int64_t tile_size(const job *j, int axis) {
  return axis == WIDTH ? j->tile_columns : axis == HEIGHT ? j->tile_rows : 1;
}

static int64_t tiles_along(const job *j, int axis) {
  return fh_ceil_div(j->out->shape[axis], tile_size(j, axis));
}

// Moves to the next tile along the axes from `first` on. False if it has wrapped round.
static bool next_tile(const job *j, int64_t at[RANK], int first) {
  for (int axis = WIDTH; axis >= first; axis--) {
    if ((at[axis] += tile_size(j, axis)) < j->out->shape[axis]) return true;
    at[axis] = 0;
  }
  return false;
}

// Of the weight, or of the bias.
static char *filter_of(const job *j, const fh_view *view, const int64_t at[RANK]) {
  return element(j, view, at[GROUP] * view->stride[0] + at[CHANNEL] * view->stride[1]);
}

static void read_filter(const job *j, const char *filter, const fh_conversion *widen,
                        task_memory *memory) {
  if (j->weight->dtype == ACL_FLOAT) {
    for (int64_t i = 0; i < j->taps; i++) {
      memcpy(&memory->weights[i], filter + j->list->offsets[i], sizeof(float));
    }
    return;
  }
  uint16_t *halves = (uint16_t *)memory->sums;
  for (int64_t i = 0; i < j->taps; i++) {
    memcpy(&halves[i], filter + j->list->offsets[i], sizeof(uint16_t));
  }
  fh_cpu_widen(widen, memory->weights, halves, 1, j->taps);
}

static void convolve_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  const job *j = context;
  task_memory *memory = scratch;
  const fh_conversion widen_weight = fh_cpu_conversion(ACL_FLOAT, j->weight->dtype);
  const fh_conversion widen_bias =
      fh_cpu_conversion(ACL_FLOAT, j->bias ? j->bias->dtype : ACL_FLOAT);
  int64_t at[RANK];
  for (int64_t axis = WIDTH, rest = begin; axis >= 0; rest /= tiles_along(j, (int)axis--)) {
    at[axis] = rest % tiles_along(j, (int)axis) * tile_size(j, (int)axis);
  }
  for (; begin < end; begin++, next_tile(j, at, BATCH)) {
    const fh_depthwise_tile tile = stage(j, at, memory->staged);
    float bias = 0;
    if (j->bias) fh_cpu_widen(&widen_bias, &bias, filter_of(j, j->bias, at), 1, 1);
    read_filter(j, filter_of(j, j->weight, at), &widen_weight, memory);
    j->kernels->convolve(&tile, memory->weights, bias);
  }
}

static void flush_sums(const job *j, task_memory *memory) {
  for (int64_t tap = 0; tap < j->taps; tap++) {
    float *sums = memory->sums[tap], quarters[LANES / 4];
    for (int i = 0; i < LANES / 4; i++) {
      quarters[i] = (sums[i] + sums[i + 4]) + (sums[i + 8] + sums[i + 12]);
    }
    memory->totals[tap] += (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
  }
  memset(memory->sums, 0, j->taps * sizeof memory->sums[0]);
}

static void correlate_filters(void *context, int64_t begin, int64_t end, void *scratch) {
  const job *j = context;
  task_memory *memory = scratch;
  const fh_conversion narrow = fh_cpu_conversion(j->weight->dtype, ACL_FLOAT);
  const int64_t size = fh_dtype_size(j->weight->dtype), filters = j->out->shape[CHANNEL];
  memset(memory->sums, 0, j->taps * sizeof memory->sums[0]);
  for (; begin < end; begin++) {
    int64_t at[RANK] = {[GROUP] = begin / filters, [CHANNEL] = begin % filters}, pending = 0;
    memset(memory->totals, 0, j->taps * sizeof(double));
    while (at[BATCH] < j->out->shape[BATCH]) {
      if (pending >= FLUSHED_OUTPUTS) {
        flush_sums(j, memory);
        pending = 0;
      }
      const fh_depthwise_tile tile = stage(j, at, memory->staged);
      j->kernels->correlate(&tile, memory->sums[0]);
      pending += tile.rows * fh_max(tile.columns, LANES);
      at[BATCH] += !next_tile(j, at, DEPTH);
    }
    flush_sums(j, memory);
    for (int64_t i = 0; i < j->taps; i++) memory->weights[i] = (float)memory->totals[i];
    const char *const results = (char *)memory->staged;
    fh_cpu_narrow(&narrow, memory->staged, 1, memory->weights, j->taps);
    char *const filter = filter_of(j, j->weight, at);
    for (int64_t i = 0; i < j->taps; i++) {
      memcpy(filter + j->list->offsets[i], results + i * size, size);
    }
  }
}

void fh_cpu_depthwise(const fh_step *step, const fh_cpu_context *context) {
  job j;
  describe(&j, step);
  j.bases = context->bases;
  j.kernels = fh_depthwise_kernels[fh_cpu_isa()];
  list_taps(&j, context->shared_scratch);
  int64_t tiles = 1;
  for (int axis = 0; axis < RANK; axis++) tiles *= tiles_along(&j, axis);
  const int64_t vectors = j.tile_rows * fh_ceil_div(j.tile_columns, LANES);
  const double nanoseconds = 30 + 0.2 * (double)(vectors * (j.taps + 8));
  if (fh_convolution_finds_weight(step)) {
    const int64_t filters = j.out->shape[GROUP] * j.out->shape[CHANNEL];
    fh_parallel_for(filters, fh_grain_for(nanoseconds * (double)tiles / (double)filters),
                    correlate_filters, &j);
  } else {
    fh_parallel_for(tiles, fh_grain_for(nanoseconds), convolve_tiles, &j);
  }
}
