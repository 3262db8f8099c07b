// Lays out the windows of some outputs at a time as the columns of a matrix, for a plain product.
#include "prim/convolution.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/lower/lower.h"
#include "plan/product.h"

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  SPACE = FH_CONVOLUTION_SPACE,
  AXES = FH_CONVOLUTION_AXES,
  RANK = FH_CONVOLUTION_RANK,
};

typedef struct {
  const fh_step *step;
  const fh_view *image, *weight, *out;
  const fh_sliding *axes;
  fh_view filters;  // [G, O, C * taps]: the weight, or the sums that become it
  int64_t tile[RANK], first[RANK];
  bool has_begun;
} lowering;

// A dense copy of what the windows of `part` reach, zeros and all.
static fh_view emit_reached(fh_call *call, const lowering *l, const fh_view *part) {
  fh_view inside = fh_view_slice(l->image, BATCH, l->first[BATCH], part->shape[BATCH], 1);
  fh_view shape = inside;
  int64_t margins[RANK];
  for (int axis = SPACE; axis < RANK; axis++) {
    const fh_sliding *sliding = &l->axes[axis - SPACE];
    const int64_t start = l->first[axis] * sliding->stride - sliding->before;
    shape.shape[axis] = (part->shape[axis] - 1) * sliding->stride +
                        (l->weight->shape[axis] - 1) * sliding->dilation + 1;
    const int64_t begin = fh_max(start, 0);
    const int64_t count = fh_min(start + shape.shape[axis], inside.shape[axis]) - begin;
    inside = fh_view_slice(&inside, axis, count > 0 ? begin : 0, fh_max(count, 0), 1);
    margins[axis] = count > 0 ? begin - start : 0;
  }
  const fh_view reached = fh_add_temporary(call, inside.dtype, RANK, shape.shape);
  if (!fh_call_ok(call)) return reached;
  fh_view middle = reached;
  for (int axis = SPACE; axis < RANK; axis++) {
    middle = fh_view_slice(&middle, axis, margins[axis], inside.shape[axis], 1);
  }
  if (!fh_same_shape(&middle, &reached)) fh_emit_zeros(call, &reached);
  fh_emit_copy(call, &middle, &inside);
  return reached;
}

// [images, G, C * taps, outputs].
static fh_view emit_columns(fh_call *call, const lowering *l, const fh_view *part) {
  const fh_view reached = emit_reached(call, l, part);
  if (!fh_call_ok(call)) return reached;
  fh_view windows = reached;  // [planes, taps..., outputs...]
  windows.rank = 1 + 2 * AXES;
  windows.shape[0] = reached.shape[BATCH] * reached.shape[GROUP] * reached.shape[CHANNEL];
  windows.stride[0] = fh_convolution_area(&reached);
  for (int i = 0; i < AXES; i++) {
    const int64_t step = reached.stride[SPACE + i];
    const int64_t taps = l->weight->shape[SPACE + i], outputs = part->shape[SPACE + i];
    windows.shape[1 + i] = taps;
    windows.stride[1 + i] = taps > 1 ? step * l->axes[i].dilation : 0;
    windows.shape[1 + AXES + i] = outputs;
    windows.stride[1 + AXES + i] = outputs > 1 ? step * l->axes[i].stride : 0;
  }
  fh_view columns = fh_emit_dense(call, &windows);
  const int64_t shape[] = {part->shape[BATCH], part->shape[GROUP], l->filters.shape[2],
                           fh_convolution_area(part)};
  if (fh_call_ok(call)) fh_view_reshape(&columns, 4, shape, &columns);
  return columns;
}

static bool may_round(const lowering *l) {
  return ((const fh_convolution_params *)l->step->params)->may_round;
}

static void emit_outputs(fh_call *call, const lowering *l, const fh_view *part,
                         const fh_view *columns) {
  const fh_view *bias = fh_optional_view(l->step, FH_CONVOLUTION_BIAS);
  const fh_view addend = bias ? fh_view_insert_axis(bias, 2, 1) : *part;
  fh_view planes;
  const bool is_buffered = !fh_convolution_planes(part, &planes);
  const fh_view out = is_buffered ? fh_add_temporary(call, part->dtype, RANK, part->shape) : *part;
  if (!fh_call_ok(call)) return;
  fh_convolution_planes(&out, &planes);
  fh_emit_product(call, &(fh_product){&planes, &l->filters, columns, bias ? &addend : NULL,
                                      .may_round = may_round(l)});
  if (is_buffered) fh_emit_copy(call, part, &out);
}

static void emit_sums(fh_call *call, lowering *l, const fh_view *part, const fh_view *columns) {
  fh_view planes;
  if (!fh_convolution_planes(part, &planes)) {
    const fh_view dense = fh_emit_dense(call, part);
    if (!fh_call_ok(call)) return;
    fh_convolution_planes(&dense, &planes);
  }
  const fh_view a = fh_view_transpose(&planes, BATCH, GROUP);
  const fh_view b = fh_view_permute(columns, (int[]){GROUP, BATCH, 3, 2});
  fh_emit_product(call, &(fh_product){&l->filters, &a, &b, l->has_begun ? &l->filters : NULL,
                                      .reduces = true, .may_round = may_round(l)});
  l->has_begun = true;
}

static void emit_tiles(fh_call *call, lowering *l, const fh_view *part, int axis) {
  if (axis == RANK) {
    const fh_view columns = emit_columns(call, l, part);
    if (!fh_call_ok(call)) return;
    return fh_convolution_finds_weight(l->step) ? emit_sums(call, l, part, &columns)
                                                : emit_outputs(call, l, part, &columns);
  }
  const int64_t size = part->shape[axis], tile = l->tile[axis];
  for (int64_t first = 0; first < size && fh_call_ok(call); first += tile) {
    const fh_view piece = fh_view_slice(part, axis, first, fh_min(tile, size - first), 1);
    l->first[axis] = first;
    emit_tiles(call, l, &piece, axis + 1);
  }
}

// An output takes room for its taps or, if that is more, for the stride that it skips.
static void choose_tile(lowering *l) {
  int64_t room = FH_LOWERED_TILE / l->image->shape[GROUP] / l->image->shape[CHANNEL];
  for (int i = 0; i < AXES; i++) room /= fh_max(l->weight->shape[SPACE + i], l->axes[i].stride);
  for (int axis = RANK - 1; axis >= 0; axis--) {
    l->tile[axis] = l->out->shape[axis];
    if (axis == GROUP || axis == CHANNEL) continue;
    l->tile[axis] = fh_min(l->tile[axis], fh_max(room, 1));
    room /= l->out->shape[axis];
  }
}

void fh_lower_convolution(fh_call *call, const fh_step *step) {
  lowering l = {step, fh_view_of(step, FH_CONVOLUTION_IMAGE),
                fh_view_of(step, FH_CONVOLUTION_WEIGHT), fh_view_of(step, FH_CONVOLUTION_OUT),
                ((const fh_convolution_params *)step->params)->axes};
  const bool finds_weight = fh_convolution_finds_weight(step);
  const fh_dtype sum_type = l.weight->dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
  const fh_view dense = finds_weight ? fh_add_temporary(call, sum_type, RANK, l.weight->shape)
                                     : fh_emit_dense(call, l.weight);
  fh_filters filters;
  if (!fh_call_ok(call)) return;
  fh_convolution_filters(&dense, &filters);
  l.filters = filters.view;
  choose_tile(&l);
  emit_tiles(call, &l, l.out, 0);
  if (finds_weight) fh_emit_convert(call, l.weight, &dense);
}
