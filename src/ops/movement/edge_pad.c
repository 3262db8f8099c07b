// Padding with a tensor's own elements, and its gradient. Each padded axis is three pieces: a
// border, the original and a border. A piece of the result is a strided view of the input.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/movement/edge_pad.ops.h"
#include "ops/movement/pad.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"

typedef enum { REFLECT, REPLICATE } edge_mode;

typedef struct {
  edge_mode mode;
  int axes;
  fh_ints amounts;
} padding;

// `inner` has the shape of `outer`, and repeats its elements where the edge is replicated.
typedef void piece_emitter(fh_call *call, const fh_view *outer, const fh_view *inner,
                           bool is_border);

// Emits the piece that is no border first. `done` axes, from the last, are already cut.
static void emit_pieces(fh_call *call, const padding *pad, int done, const fh_view *outer,
                        const fh_view *inner, bool is_border, piece_emitter *emit) {
  if (done == pad->axes) return emit(call, outer, inner, is_border);
  const int axis = inner->rank - 1 - done;
  const int64_t size = inner->shape[axis], before = pad->amounts.values[2 * done];
  const int64_t step = pad->mode == REFLECT ? -1 : 0;
  const struct {
    int64_t begin, end;    // places counted from the start of the original
    int64_t origin, step;  // place p shows element origin + p * step
  } pieces[] = {
      {0, size, 0, 1}, {INT64_MIN, 0, 0, step}, {size, INT64_MAX, (size - 1) * (1 - step), step}};
  for (size_t i = 0; i < FH_COUNT_OF(pieces); i++) {
    const int64_t begin = fh_max(pieces[i].begin, -before);
    const int64_t length = fh_min(pieces[i].end, outer->shape[axis] - before) - begin;
    if (length <= 0) continue;
    const int64_t first = pieces[i].origin + begin * pieces[i].step;
    const fh_view outer_piece = fh_view_slice(outer, axis, begin + before, length, 1);
    const fh_view inner_piece = fh_view_slice(inner, axis, first, length, pieces[i].step);
    emit_pieces(call, pad, done + 1, &outer_piece, &inner_piece, is_border || i > 0, emit);
  }
}

static bool expect_padding(fh_call *call, const padding *pad, const fh_view *self,
                           const fh_view *padded, fh_view *shaped) {
  const fh_ints amounts = pad->amounts;
  if (!fh_expect_range(call, "the length of padding", amounts.count, 2 * pad->axes,
                       2 * pad->axes)) {
    return false;
  }
  for (int i = 0; i < amounts.count; i++) {
    const int64_t size = self->shape[self->rank - 1 - i / 2];
    if (size > 0 && (pad->mode == REPLICATE || amounts.values[i] < size)) continue;
    fh_refuse(call,
              "padding[%d] is %" PRId64 ", for which an axis of size %" PRId64 " is too short", i,
              amounts.values[i], size);
    return false;
  }
  return fh_expect_padded(call, "padding", self, amounts, padded, shaped);
}

static void copy_piece(fh_call *call, const fh_view *outer, const fh_view *inner, bool is_border) {
  (void)is_border;
  fh_emit_copy(call, outer, inner);
}

static void copy_border(fh_call *call, const fh_view *outer, const fh_view *inner, bool is_border) {
  if (is_border) fh_emit_copy(call, outer, inner);
}

static bool crops(const padding *pad) {
  for (int i = 0; i < pad->amounts.count; i++) {
    if (pad->amounts.values[i] < 0) return true;
  }
  return false;
}

// Pads the last `axes` axes. The outermost one's borders are copies of slices that are already
// padded, which makes for fewer pieces and longer runs.
static void emit_nested(fh_call *call, padding pad, int axes, const fh_view *outer,
                        const fh_view *inner) {
  pad.axes = axes;
  if (axes == 1) return emit_pieces(call, &pad, 0, outer, inner, false, copy_piece);
  const int axis = inner->rank - axes;
  const fh_view middle =
      fh_view_slice(outer, axis, pad.amounts.values[2 * (axes - 1)], inner->shape[axis], 1);
  emit_nested(call, pad, axes - 1, &middle, inner);
  emit_pieces(call, &pad, axes - 1, outer, &middle, false, copy_border);
}

static void plan_forward(fh_call *call, padding pad, const fh_view *self, const fh_view *out) {
  fh_view outer;
  if (!expect_padding(call, &pad, self, out, &outer)) return;
  crops(&pad) ? emit_pieces(call, &pad, 0, &outer, self, false, copy_piece)
              : emit_nested(call, pad, pad.axes, &outer, self);
}

static void add_piece(fh_call *call, const fh_view *outer, const fh_view *inner, bool is_border) {
  if (!is_border) return fh_emit_convert(call, inner, outer);
  fh_view terms = *outer, target = *inner;
  for (int axis = inner->rank - 1; axis >= 0; axis--) {
    if (inner->shape[axis] == 1 || inner->stride[axis] != 0) continue;
    terms = fh_view_move_axis(&terms, axis, terms.rank - 1);
    target = fh_view_select(&target, axis, 0);
  }
  if (target.rank < terms.rank) {
    const fh_view sums = fh_add_like(call, target.dtype, &target);
    fh_emit_sum(call, &sums, &terms, NULL, 1);
    terms = sums;
  }
  fh_emit_add_border(call, target.dtype, &target, &terms);
}

static void emit_gradient(fh_call *call, const padding *pad, const fh_view *outer,
                          const fh_view *inner) {
  const fh_dtype type = fh_compute_type(inner->dtype);
  const fh_view sums = type == inner->dtype ? *inner : fh_add_like(call, type, inner);
  if (crops(pad)) fh_emit_zeros(call, &sums);
  emit_pieces(call, pad, 0, outer, &sums, false, add_piece);
  if (type != inner->dtype) fh_emit_convert(call, inner, &sums);
}

static void plan_backward(fh_call *call, padding pad, const fh_view *grad_output,
                          const fh_view *self, const fh_view *grad_input) {
  fh_view outer, inner;
  if (!expect_padding(call, &pad, self, grad_output, &outer) ||
      !fh_expect_same_dtype(call, grad_input, self) ||
      !fh_expect_shape_loosely(call, grad_input, self->rank, self->shape, &inner) ||
      fh_view_count(self) == 0) {
    return;
  }
  if (!fh_dtype_is_complex(self->dtype)) return emit_gradient(call, &pad, &outer, &inner);
  for (int part = 0; part < 2; part++) {
    const fh_view from = fh_complex_part(&outer, part), to = fh_complex_part(&inner, part);
    emit_gradient(call, &pad, &from, &to);
  }
}

void fh_plan_reflection_pad1d(fh_call *call, const fh_reflection_pad1d_args *args) {
  plan_forward(call, (padding){REFLECT, 1, args->padding}, args->self, args->out);
}

void fh_plan_reflection_pad1d_backward(fh_call *call,
                                       const fh_reflection_pad1d_backward_args *args) {
  plan_backward(call, (padding){REFLECT, 1, args->padding}, args->grad_output, args->self,
                args->grad_input);
}

void fh_plan_reflection_pad2d(fh_call *call, const fh_reflection_pad2d_args *args) {
  plan_forward(call, (padding){REFLECT, 2, args->padding}, args->self, args->out);
}

void fh_plan_reflection_pad2d_backward(fh_call *call,
                                       const fh_reflection_pad2d_backward_args *args) {
  plan_backward(call, (padding){REFLECT, 2, args->padding}, args->grad_output, args->self,
                args->grad_input);
}

void fh_plan_reflection_pad3d(fh_call *call, const fh_reflection_pad3d_args *args) {
  plan_forward(call, (padding){REFLECT, 3, args->padding}, args->self, args->out);
}

void fh_plan_reflection_pad3d_backward(fh_call *call,
                                       const fh_reflection_pad3d_backward_args *args) {
  plan_backward(call, (padding){REFLECT, 3, args->padding}, args->grad_output, args->self,
                args->grad_input);
}

void fh_plan_replication_pad1d(fh_call *call, const fh_replication_pad1d_args *args) {
  plan_forward(call, (padding){REPLICATE, 1, args->padding}, args->self, args->out);
}

void fh_plan_replication_pad1d_backward(fh_call *call,
                                        const fh_replication_pad1d_backward_args *args) {
  plan_backward(call, (padding){REPLICATE, 1, args->padding}, args->grad_output, args->self,
                args->grad_input);
}

void fh_plan_replication_pad2d(fh_call *call, const fh_replication_pad2d_args *args) {
  plan_forward(call, (padding){REPLICATE, 2, args->padding}, args->self, args->out);
}

void fh_plan_replication_pad2d_backward(fh_call *call,
                                        const fh_replication_pad2d_backward_args *args) {
  plan_backward(call, (padding){REPLICATE, 2, args->padding}, args->grad_output, args->self,
                args->grad_input);
}

void fh_plan_replication_pad3d(fh_call *call, const fh_replication_pad3d_args *args) {
  plan_forward(call, (padding){REPLICATE, 3, args->padding}, args->self, args->out);
}

void fh_plan_replication_pad3d_backward(fh_call *call,
                                        const fh_replication_pad3d_backward_args *args) {
  plan_backward(call, (padding){REPLICATE, 3, args->padding}, args->grad_output, args->self,
                args->grad_input);
}
