// The product with integer weights. A few rows take dot products, which dequantise in registers.
// Anything else is the ordinary matrix product, which is handed blocks of dequantised weights.
#include "prim/quant_gemm.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/gemm/dot_job.h"
#include "device/cpu/gemm/gemm.h"
#include "device/cpu/isa.h"
#include "device/cpu/quant_gemm/kernels/quant.h"

FH_KERNEL_TABLES(fh_quant_kernel_table, fh_quant_kernels);

#if defined(__x86_64__)
extern const fh_digit_kernel_table fh_digit_kernels_avx2, fh_digit_kernels_avx512bf16;
static const fh_digit_kernel_table *const digit_kernels[FH_ISA_COUNT] = {
    [FH_ISA_AVX2] = &fh_digit_kernels_avx2, [FH_ISA_AVX512BF16] = &fh_digit_kernels_avx512bf16};
#else
static const fh_digit_kernel_table *const digit_kernels[FH_ISA_COUNT];
#endif

enum {
  STEP = FH_QUANT_GROUP_STEP,
  RUN_STEPS = 32,      // dequantised at a time
  MAX_DIGIT_ROWS = 2,  // with more, converting each weight once is cheaper
  ROOM_SCALES = 1 << 17,
  CACHE_LINE = 64,
};

enum { ALONG_K, ALONG_N };

// The scales or the offsets.
typedef struct {
  const char *data;  // null if absent
  fh_dtype dtype;
  int64_t stride[2];
  fh_conversion widening;
} group_values;

typedef struct {
  const fh_view *view;
  const char *base;
  group_values scales, offsets;
  int64_t group_size, groups;
  bool has_runs;  // whether each column is contiguous, and starts at a byte
  const fh_quant_kernel_table *kernels;
} weights;

static const char *value_address(const group_values *values, int64_t group, int64_t column) {
  const int64_t at = group * values->stride[ALONG_K] + column * values->stride[ALONG_N];
  return values->data + at * values->widening.from_size;
}

static int64_t weight_index(const weights *w, int64_t k, int64_t column) {
  return w->view->offset + k * w->view->stride[ALONG_K] + column * w->view->stride[ALONG_N];
}

static const char *weight_address(const weights *w, int64_t index) {
  return w->base + (w->view->dtype == ACL_INT4 ? index >> 1 : index);
}

static bool starts_at_bytes(const fh_view *view, int64_t first, int64_t stride) {
  return view->dtype == ACL_INT8 || ((first | stride) & 1) == 0;
}

// ---- Many rows

// One value for each of `steps` steps from k.
static void load_step_values(const weights *w, const group_values *values, int64_t k, int64_t steps,
                             int64_t column, float *to) {
  if (w->group_size == STEP) {
    fh_cpu_widen(&values->widening, to, value_address(values, k / STEP, column),
                 values->stride[ALONG_K], steps);
    return;
  }
  for (int64_t step = 0; step < steps;) {
    const int64_t group = (k + step * STEP) / w->group_size;
    const int64_t end = fh_min(steps, ((group + 1) * w->group_size - k) / STEP);
    fh_cpu_widen(&values->widening, to + step, value_address(values, group, column), 1, 1);
    for (step++; step < end; step++) to[step] = to[step - 1];
  }
}

static void gather_weights(const weights *w, int64_t first, int64_t count, int8_t *to) {
  const int64_t stride = w->view->stride[ALONG_K];
  if (w->view->dtype == ACL_INT8) {
    for (int64_t i = 0; i < count; i++) to[i] = (int8_t)w->base[first + i * stride];
  } else {
    for (int64_t i = 0, at = first; i < count; i++, at += stride) {
      to[i] = (int8_t)((((uint8_t)w->base[at >> 1] >> (at & 1) * 4 & 15) ^ 8) - 8);
    }
  }
  memset(to + count, 0, fh_round_up(count, STEP) - count);
}

static void decode_run(const weights *w, int64_t column, int64_t k, int64_t count, float *to) {
  float scales[RUN_STEPS], offsets[RUN_STEPS];
  int8_t gathered[RUN_STEPS * STEP];
  const int64_t steps = fh_ceil_div(count, STEP), first = weight_index(w, k, column);
  fh_quant_run run = {weight_address(w, first), w->view->dtype, steps * STEP, scales, NULL};
  load_step_values(w, &w->scales, k, steps, column, scales);
  if (w->offsets.data) {
    load_step_values(w, &w->offsets, k, steps, column, offsets);
    run.offsets = offsets;
  }
  if (!w->has_runs || count % STEP != 0) {
    gather_weights(w, first, count, gathered);
    run.weights = (const char *)gathered;
    run.dtype = ACL_INT8;
  }
  w->kernels->dequantize(to, &run);
}

static void prefetch_run(const weights *w, int64_t column, int64_t k, int64_t count) {
  const char *from = weight_address(w, weight_index(w, k, column));
  const int64_t bytes = count * fh_dtype_bits(w->view->dtype) / 8;
  for (int64_t at = 0; at < bytes + CACHE_LINE; at += CACHE_LINE)
    __builtin_prefetch(from + at, 0, 2);
  __builtin_prefetch(value_address(&w->scales, k / w->group_size, column), 0, 2);
}

// For weights that are contiguous along N.
static void decode_patches(const weights *w, int64_t column, int64_t columns, int64_t k,
                           int64_t depth, fh_float_rows to) {
  const int64_t stride = w->view->stride[ALONG_K] * fh_dtype_bits(w->view->dtype) / 8;
  fh_quant_patch patch = {{NULL, stride, w->view->dtype}, .columns = columns};
  for (int64_t done = 0; done < depth; done += STEP, to.data += STEP) {
    const int64_t group = (k + done) / w->group_size;
    if (done == 0 || group * w->group_size == k + done) {
      fh_cpu_widen(&w->scales.widening, patch.scales, value_address(&w->scales, group, column),
                   w->scales.stride[ALONG_N], columns);
      if (w->offsets.data) {
        fh_cpu_widen(&w->offsets.widening, patch.offsets, value_address(&w->offsets, group, column),
                     w->offsets.stride[ALONG_N], columns);
      }
    }
    patch.weights.data = weight_address(w, weight_index(w, k + done, column));
    patch.rows = fh_min(depth - done, STEP);
    w->kernels->dequantize_patch(to, &patch);
  }
}

static bool has_patches(const weights *w, int64_t column) {
  const int64_t *stride = w->view->stride;
  return stride[ALONG_N] == 1 &&
         starts_at_bytes(w->view, weight_index(w, 0, column), stride[ALONG_K]);
}

static void decode_columns(const weights *w, int64_t column, int64_t columns, int64_t k,
                           int64_t depth, fh_float_rows to) {
  if (has_patches(w, column)) return decode_patches(w, column, columns, k, depth, to);
  for (int64_t c = 0; c < columns; c++) {
    const int64_t next = column + columns + c;
    if (w->has_runs && next < w->view->shape[ALONG_N]) prefetch_run(w, next, k, depth);
    for (int64_t done = 0; done < depth; done += RUN_STEPS * STEP) {
      decode_run(w, column + c, k + done, fh_min(depth - done, RUN_STEPS * STEP),
                 fh_float_row(to, c) + done);
    }
  }
}

static void decode(const void *context, const fh_gemm_reading *reading) {
  const fh_float_rows to = {(float *)reading->to, reading->to_stride / (int64_t)sizeof(float)};
  for (int64_t done = 0; done < reading->runs; done += FH_QUANT_PATCH_COLUMNS) {
    decode_columns(context, reading->run + done,
                   fh_min(reading->runs - done, FH_QUANT_PATCH_COLUMNS), reading->start,
                   reading->length, (fh_float_rows){fh_float_row(to, done), to.stride});
  }
}

static void multiply_by_blocks(const fh_step *step, const fh_cpu_context *context,
                               const weights *w) {
  fh_operand operands[FH_GEMM_OPERAND_COUNT] = {
      [FH_GEMM_OUT] = step->operands[FH_QUANT_GEMM_OUT],
      [FH_GEMM_A] = step->operands[FH_QUANT_GEMM_X],
      [FH_GEMM_ADDEND] = step->operands[FH_QUANT_GEMM_BIAS],
  };
  fh_view *bias = &operands[FH_GEMM_ADDEND].view;
  *bias = fh_view_insert_axis(bias, 0, operands[FH_GEMM_OUT].view.shape[0]);
  fh_gemm_params params = {.alpha = 1, .beta = 1};
  const fh_step product = {FH_PRIM_GEMM, FH_GEMM_OPERAND_COUNT, operands, &params};
  fh_cpu_gemm_reading(&product, context, &(fh_gemm_source){decode, w, ACL_FLOAT, .along_k = true});
}

// ---- A few rows

typedef struct {
  union {
    float arranged[FH_DOT_MAX_X_ELEMENTS];
    char digits[FH_DIGITS_BYTES];
  };
  float scales[ROOM_SCALES];
} dot_room;
_Static_assert(sizeof(dot_room) <= FH_DOT_ROOM_BYTES, "a block must fit in its room");

// The scales of a block of columns, as rows of FP32.
static fh_stored_rows widen_scales(const weights *w, int64_t column, int64_t columns, float *to) {
  const group_values *scales = &w->scales;
  const int64_t down = scales->stride[ALONG_K], across = scales->stride[ALONG_N];
  if (w->groups == 1 || across == down * w->groups) {
    fh_cpu_widen(&scales->widening, to, value_address(scales, 0, column),
                 w->groups == 1 ? across : down, columns * w->groups);
  } else {
    for (int64_t c = 0; c < columns; c++) {
      fh_cpu_widen(&scales->widening, to + c * w->groups, value_address(scales, 0, column + c),
                   down, w->groups);
    }
  }
  return (fh_stored_rows){(const char *)to, w->groups * (int64_t)sizeof *to, ACL_FLOAT};
}

static bool multiply_digits(const weights *w, const fh_dots *block, int64_t column,
                            dot_room *room) {
  const fh_digit_kernel_table *kernels = digit_kernels[fh_cpu_isa()];
  if (!kernels || (block->w.dtype == ACL_INT8 && !kernels->takes_int8)) return false;
  if (block->m > MAX_DIGIT_ROWS || block->depth < FH_DIGITS_MIN_DEPTH ||
      block->depth > FH_DIGITS_MAX_DEPTH) {
    return false;
  }
  fh_quant_dots row = {*block, .group_size = w->group_size};
  if (w->groups == 1 || w->scales.stride[ALONG_K] == 1) {
    row.scales =
        (fh_stored_rows){value_address(&w->scales, 0, column),
                         w->scales.stride[ALONG_N] * w->scales.widening.from_size, w->scales.dtype};
  } else {
    row.scales = widen_scales(w, column, block->n, room->scales);
  }
  for (int64_t i = 0; i < block->m; i++) {
    const float *x = fh_float_row(block->x, i);
    if (!kernels->split(room->digits, x, block->depth, w->group_size, block->w.dtype)) return false;
    row.dots.out.data = fh_float_row(block->out, i);
    kernels->dots(&row, room->digits);
  }
  return true;
}

static void multiply_floats(const weights *w, const fh_dots *block, int64_t column,
                            dot_room *room) {
  fh_quant_dots job = {*block, widen_scales(w, column, block->n, room->scales), w->group_size};
  if (block->w.dtype == ACL_INT4) {
    job.dots.x = (fh_float_rows){room->arranged, block->depth};
    for (int64_t i = 0; i < block->m; i++) {
      w->kernels->arrange_for_nibbles(fh_float_row(job.dots.x, i), fh_float_row(block->x, i),
                                      block->depth);
    }
  }
  w->kernels->dots(&job);
}

static void multiply_block(const fh_dot_job *job, const fh_dots *block, int64_t column,
                           void *room) {
  if (!multiply_digits(job->context, block, column, room)) {
    multiply_floats(job->context, block, column, room);
  }
}

static void multiply_by_dots(const fh_step *step, const fh_cpu_context *context, const weights *w) {
  const fh_view *x = &step->operands[FH_QUANT_GEMM_X].view;
  const fh_view *out = &step->operands[FH_QUANT_GEMM_OUT].view;
  const fh_operand *bias = &step->operands[FH_QUANT_GEMM_BIAS];
  fh_dot_job job;
  job.m = x->shape[0];
  job.n = out->shape[1];
  job.depth = x->shape[1];
  fh_nest_init(&job.batches, 0, out->shape);
  job.x = fh_view_data(x, context->bases);
  job.x_dtype = x->dtype;
  job.x_row = x->stride[0];
  job.x_step = x->stride[1];
  job.w = (fh_stored_rows){weight_address(w, w->view->offset),
                           w->view->stride[ALONG_N] * fh_dtype_bits(w->view->dtype) / 8,
                           w->view->dtype};
  job.ending = (fh_gemm_ending){
      .alpha = 1,
      .beta = 1,
      .out = fh_view_data(out, context->bases),
      .out_row = out->stride[0] * fh_dtype_size(out->dtype),
      .out_dtype = out->dtype,
      .addend = bias->access ? fh_view_data(&bias->view, context->bases) : NULL,
      .addend_dtype = bias->view.dtype,
  };
  job.multiply = multiply_block;
  job.context = w;
  job.most_columns = ROOM_SCALES / w->groups;
  fh_dot_job_run(&job);
}

static bool suits_dots(const fh_step *step, const weights *w) {
  const fh_view *out = &step->operands[FH_QUANT_GEMM_OUT].view;
  const fh_operand *bias = &step->operands[FH_QUANT_GEMM_BIAS];
  const int64_t depth = w->view->shape[ALONG_K];
  const bool ends_densely =
      out->shape[1] == 1 || (out->stride[1] == 1 && (!bias->access || bias->view.stride[0] == 1));
  return fh_dot_job_fits(out->shape[0], depth) && w->has_runs && depth % STEP == 0 &&
         !w->offsets.data && ends_densely;
}

static group_values bind_values(const fh_operand *operand, char *const *bases) {
  if (!operand->access) return (group_values){0};
  const fh_view *view = &operand->view;
  return (group_values){fh_view_data(view, bases),
                        view->dtype,
                        {view->stride[ALONG_K], view->stride[ALONG_N]},
                        fh_cpu_conversion(ACL_FLOAT, view->dtype)};
}

static void run_quant_gemm(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *view = &step->operands[FH_QUANT_GEMM_WEIGHT].view;
  const weights w = {
      .view = view,
      .base = context->bases[view->slot],
      .scales = bind_values(&step->operands[FH_QUANT_GEMM_SCALE], context->bases),
      .offsets = bind_values(&step->operands[FH_QUANT_GEMM_OFFSET], context->bases),
      .group_size = ((const fh_quant_gemm_params *)step->params)->group_size,
      .groups = step->operands[FH_QUANT_GEMM_SCALE].view.shape[ALONG_K],
      .has_runs =
          view->stride[ALONG_K] == 1 && starts_at_bytes(view, view->offset, view->stride[ALONG_N]),
      .kernels = fh_quant_kernels[fh_cpu_isa()],
  };
  if (suits_dots(step, &w)) {
    multiply_by_dots(step, context, &w);
  } else {
    multiply_by_blocks(step, context, &w);
  }
}

// Lowered, INT8 weights become BF16, which many processors multiply faster than FP32. With this
// many rows, the pass that widens them is repaid.
static bool suits_bf16_product(const fh_step *step) {
  enum { MANY_ROWS = 64 };
  const fh_operand *operands = step->operands;
  const fh_view *x = &operands[FH_QUANT_GEMM_X].view;
  return x->dtype == ACL_BF16 && x->shape[0] > MANY_ROWS &&
         operands[FH_QUANT_GEMM_WEIGHT].view.dtype == ACL_INT8 &&
         operands[FH_QUANT_GEMM_SCALE].view.shape[0] == 1 && !operands[FH_QUANT_GEMM_OFFSET].access;
}

const fh_cpu_driver fh_cpu_quant_gemm = {run_quant_gemm, .declines = suits_bf16_product};
