// An axis at a time, from the last: the taps of some spans are gathered onto a new last axis, which
// is then folded.
#include "prim/resample.h"

#include <math.h>

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/indexing.h"
#include "plan/lower/lower.h"
#include "plan/lower/resample.ops.h"
#include "plan/map.h"
#include "plan/reduce.h"

enum { LAST = FH_RESAMPLE_RANK - 1, FIRST_SPATIAL = FH_RESAMPLE_RANK - FH_RESAMPLE_AXES };

// Values, and perhaps where each came from.
typedef struct {
  fh_view values, places;
  bool has_places;
} image;

// Some spans of an axis. Each field of theirs is a column, so that it broadcasts over the taps.
typedef struct {
  const fh_resample_axis *axis;
  fh_view first, count, weight;
  fh_view taps;  // a ramp
} span_table;

static span_table spans_of(const fh_step *step, int axis, int64_t start, int64_t count) {
  const fh_resample_params *params = step->params;
  const fh_view rows =
      fh_view_slice(fh_view_of(step, FH_RESAMPLE_SPANS + axis), 0, start, count, 1);
  return (span_table){&params->axes[axis], fh_view_slice(&rows, 1, 0, 1, 1),
                      fh_view_slice(&rows, 1, 1, 1, 1), fh_view_slice(&rows, 1, 2, 1, 1),
                      fh_ramp(fh_max(params->axes[axis].most_taps, 1), 0, 1)};
}

// [spans, taps] of indices into an axis of `size`.
static fh_view emit_indices(fh_call *call, const span_table *spans, const fh_view *first,
                            int64_t step, int64_t size) {
  const int64_t shape[] = {first->shape[0], spans->taps.shape[0]};
  const fh_view indices = fh_add_temporary(call, ACL_INT64, 2, shape);
  fh_emit_place_taps(call, first, &spans->count, &spans->taps, step, size - 1, &indices);
  return indices;
}

static fh_view emit_picked(fh_call *call, const fh_view *from, const fh_view *indices) {
  fh_selection selection;
  fh_select_on_axis(call, &selection, from, from->rank - 1, indices);
  const fh_view picked = fh_add_temporary(call, from->dtype, selection.rank, selection.shape);
  fh_emit_gather(call, &picked, &selection);
  return picked;
}

static void emit_sums(fh_call *call, const fh_view *to, const fh_view *picked,
                      const span_table *spans, const fh_view *weights) {
  const fh_view indices =
      emit_indices(call, spans, &spans->weight, spans->axis->weight_step, weights->shape[0]);
  const fh_view factors = emit_picked(call, weights, &indices);
  const fh_view terms = fh_add_temporary(call, weights->dtype, picked->rank, picked->shape);
  fh_emit_weigh_taps(call, terms.dtype, picked, &factors, &spans->count, &spans->taps, &terms);
  fh_emit_sum(call, to, &terms, NULL, 1);
}

static fh_number lowest_of(fh_dtype dtype) {
  if (fh_dtype_is_float(dtype)) return fh_number_from_real(-INFINITY);
  return fh_number_from_integer(dtype == ACL_UINT8 ? 0 : INT64_MIN >> (64 - fh_dtype_bits(dtype)));
}

static void emit_maxima(fh_call *call, const image *to, const image *from, const fh_view *picked,
                        const fh_view *indices, const span_table *spans, int64_t place_step) {
  const fh_dtype type = fh_reduce_type(picked->dtype);
  const fh_view best = fh_view_insert_axis(&to->values, LAST + 1, 1);
  fh_emit_reduce(call, &to->values, picked, NULL, (fh_reduce_params){FH_REDUCE_MAX, type});
  if (to->has_places) {
    const fh_view inner = from->has_places ? emit_picked(call, &from->places, indices) : *indices;
    const fh_view claims = fh_add_temporary(call, ACL_INT64, picked->rank, picked->shape);
    fh_emit_claim_maximum(call, type, picked, &best, from->has_places ? &inner : NULL, indices,
                          place_step, &claims);
    fh_emit_reduce(call, &to->places, &claims, NULL, (fh_reduce_params){FH_REDUCE_MAX, ACL_INT64});
    fh_emit_settle_claim(call, &to->places);
  }
  const fh_view lowest = fh_add_number(call, "the lowest", picked->dtype, lowest_of(picked->dtype));
  fh_emit_blank_empty_spans(call, type, &best, &spans->count, &lowest);
}

// Part of an axis, which becomes the last.
static image part_of(const image *whole, int axis, int64_t start, int64_t count) {
  image part = *whole;
  for (int i = 0; i <= whole->has_places; i++) {
    fh_view *view = i ? &part.places : &part.values;
    const fh_view slice = fh_view_slice(view, FIRST_SPATIAL + axis, start, count, 1);
    *view = fh_view_move_axis(&slice, FIRST_SPATIAL + axis, LAST);
  }
  return part;
}

static image emit_axis(fh_call *call, const fh_step *step, int axis, const image *whole,
                       int64_t place_step) {
  const fh_resample_params *params = step->params;
  const fh_view *weights = fh_optional_view(step, FH_RESAMPLE_WEIGHTS + axis);
  const int64_t from_size = whole->values.shape[FIRST_SPATIAL + axis];
  const int64_t to_size = fh_view_of(step, FH_RESAMPLE_OUT)->shape[FIRST_SPATIAL + axis];
  fh_view like = whole->values;
  like.shape[FIRST_SPATIAL + axis] = to_size;
  image made = {
      fh_add_temporary(call, weights ? weights->dtype : like.dtype, like.rank, like.shape),
      .has_places = fh_optional_view(step, FH_RESAMPLE_PLACES)};
  if (made.has_places) made.places = fh_add_temporary(call, ACL_INT64, like.rank, like.shape);

  const image from = part_of(whole, axis, 0, from_size);
  const int64_t elements = fh_view_count(&from.values);
  const int64_t for_a_span = elements / from_size * fh_max(params->axes[axis].most_taps, 1);
  const int64_t together = fh_max(fh_max(elements, FH_LOWERED_TILE) / for_a_span, 1);
  for (int64_t start = 0; start < to_size && fh_call_ok(call); start += together) {
    const int64_t count = fh_min(together, to_size - start);
    const span_table spans = spans_of(step, axis, start, count);
    const fh_view indices =
        emit_indices(call, &spans, &spans.first, spans.axis->dilation, from_size);
    const fh_view picked = emit_picked(call, &from.values, &indices);
    const image to = part_of(&made, axis, start, count);
    if (weights) {
      emit_sums(call, &to.values, &picked, &spans, weights);
    } else {
      emit_maxima(call, &to, &from, &picked, &indices, &spans, place_step);
    }
  }
  return made;
}

void fh_lower_resample(fh_call *call, const fh_step *step) {
  const fh_resample_params *params = step->params;
  const fh_view *input = fh_view_of(step, FH_RESAMPLE_INPUT);
  image current = {*input};
  int64_t place_step = 1;
  for (int axis = FH_RESAMPLE_AXES - 1; axis >= params->first_axis && fh_call_ok(call); axis--) {
    current = emit_axis(call, step, axis, &current, place_step);
    place_step *= input->shape[FIRST_SPATIAL + axis];
  }
  fh_emit_convert(call, fh_view_of(step, FH_RESAMPLE_OUT), &current.values);
  if (current.has_places) {
    fh_emit_convert(call, fh_view_of(step, FH_RESAMPLE_PLACES), &current.places);
  }
}
