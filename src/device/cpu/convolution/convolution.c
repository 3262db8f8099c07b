// A convolution is a matrix product of the filters with the image's windows, and the weight's
// gradient one of `out` with those windows transposed. The product asks for the windows block by
// block as it packs them, so they take no memory.
#include "prim/convolution.h"

#include "base/arith.h"
#include "device/cpu/convolution/by_channel.h"
#include "device/cpu/convolution/depthwise.h"
#include "device/cpu/convolution/kernels/unfold.h"
#include "device/cpu/convolution/winograd.h"
#include "device/cpu/gemm/gemm.h"
#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_unfold_kernel_table, fh_unfold_kernels);

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  SPACE = FH_CONVOLUTION_SPACE,
};

typedef struct {
  fh_view filters;  // [G, O, channels and taps]
  fh_view planes;   // [N, G, O, outputs]
  fh_unfolding windows;
} matrices;

static bool describe(const fh_step *step, matrices *m) {
  const fh_view *image = &step->operands[FH_CONVOLUTION_IMAGE].view;
  const fh_view *weight = &step->operands[FH_CONVOLUTION_WEIGHT].view;
  const fh_view *out = &step->operands[FH_CONVOLUTION_OUT].view;
  const fh_convolution_params *params = step->params;
  const int64_t size = fh_dtype_size(image->dtype);
  fh_filters filters;
  if (!fh_convolution_filters(weight, &filters)) return false;
  m->filters = filters.view;
  m->windows = (fh_unfolding){size, image->shape[CHANNEL], image->stride[CHANNEL] * size,
                              image->stride[BATCH] * size, filters.taps_are_outer};
  for (int i = 0; i < FH_CONVOLUTION_AXES; i++) {
    const int axis = SPACE + i;
    fh_sliding sliding = params->axes[i];
    const int64_t extent = image->shape[axis], taps = weight->shape[axis];
    const int64_t reach = out->shape[axis] * sliding.stride + (taps - 1) * sliding.dilation;
    if (fh_max(reach + fh_abs(sliding.before), extent) >= FH_UNFOLD_MAX_PLACE) return false;
    if (filters.taps_are_reversed) {
      sliding.before -= (taps - 1) * sliding.dilation;
      sliding.dilation *= -1;
    }
    m->windows.axes[i] = (fh_unfolded_axis){extent, extent > 1 ? image->stride[axis] * size : size,
                                            taps, out->shape[axis], sliding};
  }
  return fh_convolution_planes(out, &m->planes);
}

static bool declines(const fh_step *step) {
  for (int i = 0; i < FH_CONVOLUTION_OPERANDS; i++) {
    const fh_operand *operand = &step->operands[i];
    if (operand->access && !fh_dtype_in(operand->view.dtype, FH_FLOATS)) return true;
  }
  matrices m;
  return !fh_cpu_suits_by_channel(step) && !fh_cpu_suits_depthwise(step) && !describe(step, &m);
}

// The images lie side by side as columns, so that small ones fill vectors together.
static void arrange_convolution(const fh_step *step, const matrices *m, fh_operand *operands,
                                fh_gemm_source *source) {
  const fh_operand *bias = &step->operands[FH_CONVOLUTION_BIAS];
  const int64_t images = m->planes.shape[BATCH], outputs = m->planes.shape[SPACE];
  fh_view out = fh_view_select(&m->planes, BATCH, 0);
  out.shape[2] = images * outputs;
  if (outputs == 1) {
    out.stride[2] = m->planes.stride[BATCH];
  } else if (images > 1) {
    source->out_run = outputs;
    source->out_run_stride = m->planes.stride[BATCH] * fh_dtype_size(out.dtype);
  }
  operands[FH_GEMM_OUT] = fh_writes(&out);
  operands[FH_GEMM_A] = fh_reads(&m->filters);
  fh_view *b = &operands[FH_GEMM_B].view;
  *b = (fh_view){
      b->slot,           b->dtype, 3, b->offset, {out.shape[0], m->filters.shape[2], out.shape[2]},
      {b->stride[GROUP]}};
  if (!bias->access) return;
  const fh_view addend = fh_view_insert_axis(&bias->view, 2, out.shape[2]);
  operands[FH_GEMM_ADDEND] = fh_reads(&addend);
}

static void arrange_weight_gradient(const matrices *m, fh_operand *operands,
                                    fh_gemm_source *source) {
  const fh_view a = fh_view_transpose(&m->planes, BATCH, GROUP);
  operands[FH_GEMM_OUT] = fh_writes(&m->filters);
  operands[FH_GEMM_A] = fh_reads(&a);
  fh_view *b = &operands[FH_GEMM_B].view;
  *b = (fh_view){b->slot,
                 b->dtype,
                 4,
                 b->offset,
                 {a.shape[0], a.shape[1], a.shape[3], m->filters.shape[2]},
                 {b->stride[GROUP], b->stride[BATCH]}};
  source->along_k = true;
}

// The rows of the image that a reading touches: of each channel or, if it spans images, whole.
static fh_gemm_lookahead locate(const void *context, const fh_gemm_reading *reading) {
  const fh_unfolding *u = context;
  const fh_unfolded_axis *z = &u->axes[0], *y = &u->axes[1], *x = &u->axes[2];
  const int64_t area = z->taps * y->taps * x->taps, outputs = y->outputs * x->outputs;
  if (z->size > 1 || z->outputs > 1 || y->size == 1 || y->step <= 0) return (fh_gemm_lookahead){0};
  const int64_t first = u->taps_are_outer ? reading->run % u->channels : reading->run / area;
  const int64_t channels =
      fh_min(u->channels - first, u->taps_are_outer ? reading->runs : reading->runs / area + 1);
  const int64_t start = reading->start % outputs, last = start + reading->length - 1;
  uintptr_t at = (uintptr_t)reading->origin + reading->start / outputs * u->image_step +
                 first * u->channel_step;
  if (last >= outputs && outputs <= 2 * reading->length && u->channel_step == y->size * y->step) {
    const int64_t bytes = channels * u->channel_step;
    return (fh_gemm_lookahead){at, at + bytes, bytes, u->image_step, last / outputs};
  }
  const int64_t reach = (y->taps - 1) * y->sliding.dilation;
  const int64_t top =
      fh_max(start / x->outputs * y->sliding.stride - y->sliding.before + fh_min(reach, 0), 0);
  const int64_t bottom =
      last / x->outputs * y->sliding.stride - y->sliding.before + fh_max(reach, 0);
  const int64_t bytes = (fh_min(bottom + 1, y->size) - top) * y->step;
  at += top * y->step;
  return (fh_gemm_lookahead){at, at + bytes, bytes, u->channel_step, channels - 1};
}

static void run(const fh_step *step, const fh_cpu_context *context) {
  if (fh_cpu_suits_by_channel(step)) return fh_cpu_by_channel(step, context);
  if (fh_cpu_suits_depthwise(step)) return fh_cpu_depthwise(step, context);
  const bool finds_weight = fh_convolution_finds_weight(step);
  if ((finds_weight ? fh_cpu_try_winograd_for_weight : fh_cpu_try_winograd)(step, context)) return;
  matrices m = {0};
  describe(step, &m);
  fh_operand operands[FH_GEMM_OPERAND_COUNT] = {[FH_GEMM_B] = step->operands[FH_CONVOLUTION_IMAGE]};
  fh_gemm_source source = {fh_unfold_kernels[fh_cpu_isa()]->unfold, &m.windows,
                           operands[FH_GEMM_B].view.dtype, .locate = locate};
  if (finds_weight) {
    arrange_weight_gradient(&m, operands, &source);
  } else {
    arrange_convolution(step, &m, operands, &source);
  }
  fh_gemm_params params = {.alpha = 1, .beta = 1};
  const fh_step product = {FH_PRIM_GEMM, FH_GEMM_OPERAND_COUNT, operands, &params};
  fh_cpu_gemm_reading(&product, context, &source);
}

const fh_cpu_driver fh_cpu_convolution = {run, declines};
