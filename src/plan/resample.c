#include "plan/resample.h"

#include <inttypes.h>

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/copy.h"

enum { CHANNELS = 1, WIDTH = FH_RESAMPLE_RANK - 1, FEWEST_LANES = 3 };

// Tables take some 50 bytes for each element of an axis.
enum { LONGEST_AXIS = 1 << 27 };

fh_taps fh_allocate_taps(fh_call *call, int64_t from, int64_t to, int64_t weight_count) {
  if (to > LONGEST_AXIS || weight_count > 4 * LONGEST_AXIS) {
    fh_refuse(call, "a spatial axis has %" PRId64 " elements; expected at most %d",
              fh_max(from, to), LONGEST_AXIS);
  }
  fh_taps taps = {from, to, 1, 1, .weight_count = weight_count};
  taps.spans = fh_call_allocate(call, to * sizeof *taps.spans);
  if (weight_count > 0) taps.weights = fh_call_allocate(call, weight_count * sizeof(double));
  return fh_call_ok(call) ? taps : (fh_taps){0};
}

static int64_t total_taps(const fh_taps *taps) {
  int64_t total = 0;
  for (int64_t i = 0; i < taps->to; i++) total += taps->spans[i].count;
  return total;
}

fh_taps fh_adjoint_taps(fh_call *call, const fh_taps *taps) {
  if (!fh_call_ok(call)) return (fh_taps){0};
  const bool keeps_weights = taps->weight_step == 0;
  fh_taps adjoint =
      fh_allocate_taps(call, taps->to, taps->from, keeps_weights ? 0 : total_taps(taps));
  if (!adjoint.spans) return adjoint;
  const fh_resample_span *spans = taps->spans;
  for (int64_t i = 0, low = 0, high = 0, used = 0; i < adjoint.to; i++) {
    while (high < taps->to && spans[high].first <= i) high++;
    while (low < high && spans[low].first + spans[low].count <= i) low++;
    adjoint.spans[i] = (fh_resample_span){low, high - low, keeps_weights ? low : used};
    for (int64_t source = low; source < high && adjoint.weights; source++) {
      adjoint.weights[used++] = taps->weights[spans[source].weight + i - spans[source].first];
    }
  }
  if (keeps_weights) {
    adjoint.weights = taps->weights;
    adjoint.weight_count = taps->weight_count;
  }
  return adjoint;
}

// A constant whose values already live as long as the plan.
static fh_view add_table(fh_call *call, fh_dtype dtype, int64_t count, const void *values) {
  fh_view view = fh_view_dense(dtype, 1, &count);
  fh_slot *slot = fh_add_slot(call, FH_SLOT_CONSTANT, "a table of taps", &view);
  if (slot) slot->constant = values;
  return view;
}

fh_view fh_add_spans(fh_call *call, const fh_taps *taps) {
  const fh_view flat = add_table(call, ACL_INT64, 3 * taps->to, taps->spans);
  return fh_view_split_axis(&flat, 0, taps->to);
}

static fh_view add_weights(fh_call *call, const fh_taps *taps, fh_dtype image_dtype) {
  const int64_t count = taps->weight_count;
  if (image_dtype == ACL_DOUBLE) {
    return add_table(call, ACL_DOUBLE, count, taps->weights);
  }
  float *rounded = fh_call_allocate(call, count * sizeof *rounded);
  for (int64_t i = 0; rounded && i < count; i++) rounded[i] = (float)taps->weights[i];
  return add_table(call, ACL_FLOAT, count, rounded);
}

static fh_resample_axis describe(const fh_taps *taps) {
  fh_resample_axis axis = {taps->dilation, taps->weight_step};
  for (int64_t i = 0; i < taps->to; i++) {
    axis.most_taps = fh_max(axis.most_taps, taps->spans[i].count);
  }
  return axis;
}

static fh_view as_volume(const fh_view *image, int axes) {
  fh_view volume = image->rank == axes + 1 ? fh_view_insert_axis(image, 0, 1) : *image;
  while (volume.rank < FH_RESAMPLE_RANK) volume = fh_view_insert_axis(&volume, 2, 1);
  return volume;
}

static bool has_layout(const fh_view *volume, bool channels_last) {
  const int64_t pixel = channels_last ? volume->shape[CHANNELS] : 1;
  return (volume->shape[WIDTH] == 1 || volume->stride[WIDTH] == pixel) &&
         (!channels_last || volume->stride[CHANNELS] == 1);
}

// The view itself if it has this dtype and layout, and otherwise a temporary that does.
static fh_view laid_out(fh_call *call, const fh_view *volume, fh_dtype dtype, bool channels_last) {
  if (volume->dtype == dtype && has_layout(volume, channels_last)) return *volume;
  const int place = channels_last ? WIDTH : CHANNELS;
  const fh_view stored = fh_view_move_axis(volume, CHANNELS, place);
  const fh_view temporary = fh_add_temporary(call, dtype, stored.rank, stored.shape);
  return fh_view_move_axis(&temporary, place, CHANNELS);
}

// The larger image decides, so that it is the smaller that may have to be copied.
static bool prefers_channels_last(const fh_view *out, const fh_view *input) {
  const int64_t channels = out->shape[CHANNELS];
  return channels >= FEWEST_LANES && channels <= FH_RESAMPLE_MOST_CHANNELS &&
         has_layout(fh_view_count(out) > fh_view_count(input) ? out : input, true);
}

static void add_tables(fh_call *call, fh_operand *operands, fh_resample_params *params,
                       const fh_taps *given) {
  static fh_resample_span only_span = {0, 1, 0};
  static double one = 1;
  const fh_taps unit = {1, 1, 1, 1, &only_span, &one, 1};
  for (int axis = 0; axis < FH_RESAMPLE_AXES; axis++) {
    const int number = axis - params->first_axis;
    const fh_taps *taps = number < 0 ? &unit : &given[number];
    params->axes[axis] = describe(taps);
    const fh_view spans = fh_add_spans(call, taps);
    operands[FH_RESAMPLE_SPANS + axis] = fh_reads(&spans);
    operands[FH_RESAMPLE_WEIGHTS + axis] = fh_reads(NULL);
    if (params->fold != FH_RESAMPLE_SUM) continue;
    const fh_view weights = add_weights(call, taps, operands[FH_RESAMPLE_OUT].view.dtype);
    operands[FH_RESAMPLE_WEIGHTS + axis] = fh_reads(&weights);
  }
}

// `place_type` is what the step numbers places in; without `places` it means nothing.
static void emit(fh_call *call, fh_resample_fold fold, const fh_view *out, const fh_view *places,
                 fh_dtype place_type, const fh_view *input, int axes, const fh_taps *taps) {
  if (!fh_call_ok(call)) return;
  const fh_view given[] = {as_volume(input, axes), as_volume(out, axes),
                           as_volume(places ? places : out, axes)};
  const int last = places ? FH_RESAMPLE_PLACES : FH_RESAMPLE_OUT;
  fh_resample_params params = {
      .fold = fold,
      .first_axis = FH_RESAMPLE_AXES - axes,
      .channels_last = prefers_channels_last(&given[FH_RESAMPLE_OUT], &given[FH_RESAMPLE_INPUT])};
  fh_operand operands[FH_RESAMPLE_OPERANDS] = {[FH_RESAMPLE_PLACES] = fh_writes(NULL)};
  for (int i = 0; i <= last; i++) {
    const fh_dtype dtype = i == FH_RESAMPLE_PLACES ? place_type : input->dtype;
    const fh_view view = laid_out(call, &given[i], dtype, params.channels_last);
    operands[i] = i == FH_RESAMPLE_INPUT ? fh_reads(&view) : fh_writes(&view);
  }
  add_tables(call, operands, &params, taps);

  const fh_view *read = &operands[FH_RESAMPLE_INPUT].view;
  if (read->slot != input->slot) fh_emit_copy(call, read, &given[FH_RESAMPLE_INPUT]);
  fh_add_step(call, FH_PRIM_RESAMPLE, FH_RESAMPLE_OPERANDS, operands, &params, sizeof params);
  for (int i = FH_RESAMPLE_OUT; i <= last; i++) {
    if (operands[i].view.slot != given[i].slot) fh_emit_convert(call, &given[i], &operands[i].view);
  }
}

void fh_emit_resample(fh_call *call, const fh_view *out, const fh_view *input, int axes,
                      const fh_taps *taps) {
  for (int axis = 0; axis < axes; axis++) {
    if (taps[axis].weight_count > 0) continue;
    fh_emit_zeros(call, out);
    return;
  }
  emit(call, FH_RESAMPLE_SUM, out, NULL, ACL_INT32, input, axes, taps);
}

void fh_emit_box_maximum(fh_call *call, const fh_view *out, const fh_view *places,
                         const fh_view *input, int axes, const fh_taps *taps) {
  int64_t plane = 1;
  for (int axis = input->rank - axes; axis < input->rank; axis++) plane *= input->shape[axis];
  const fh_dtype place_type = plane > INT32_MAX ? ACL_INT64 : ACL_INT32;
  if (places && place_type == ACL_INT64 && places->dtype != ACL_INT64) {
    fh_refuse(call, "a plane of %s has %" PRId64 " elements; expected fewer than 2^31",
              fh_name_of(call, input).text, plane);
  }
  emit(call, FH_RESAMPLE_MAXIMUM, out, places, place_type, input, axes, taps);
}
