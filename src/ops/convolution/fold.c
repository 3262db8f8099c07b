// Adds windows back into the places that they came from. Each step adds a block of taps that is
// narrow enough for no two windows to meet in it.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/convolution/convolution.ops.h"
#include "ops/convolution/window.h"
#include "ops/pooling/unpool.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/map.h"
#include "plan/tiles.h"

enum { MOST_TILES = 32 };  // each has a step for every block of taps
enum { FEW_WINDOWS = 512, SMALL_PLANE = 1 << 14, MANY_PLANES = 16 };

// `places` overlaps itself. Its last axes, and those of `windows`, are pairs of [window, tap].
static void emit_blocks(fh_call *call, const fh_view *places, const fh_view *windows, int axis) {
  if (axis == places->rank) return fh_emit_add_windows(call, places->dtype, places, windows);
  // Blocks of windows do as well as blocks of taps, if the windows are the closer together.
  const int64_t *shape = places->shape + axis, *stride = places->stride + axis;
  const int inner = shape[0] > 1 && (shape[1] == 1 || stride[0] < stride[1]) ? 0 : 1;
  const int64_t size = shape[inner];
  const int64_t block = shape[!inner] <= 1 ? size : fh_ceil_div(stride[!inner], stride[inner]);
  for (int64_t first = 0; first < size && fh_call_ok(call); first += block) {
    const int64_t count = fh_min(block, size - first);
    const fh_view to = fh_view_slice(places, axis + inner, first, count, 1);
    const fh_view from = fh_view_slice(windows, axis + inner, first, count, 1);
    emit_blocks(call, &to, &from, axis + 2);
  }
}

// `out` is [..., `axes` spatial axes], and `values` has a pair of [window, tap] for each of those.
static void emit_tile(fh_call *call, const fh_view *out, const fh_view *values,
                      const fh_window *windows, int axes) {
  const int first = out->rank - axes;
  fh_view padded = *out;
  for (int i = 0; i < axes; i++) padded.shape[first + i] += windows[i].before + windows[i].after;
  const fh_dtype type = fh_compute_type(values->dtype);
  const fh_view sums = fh_add_temporary(call, type, padded.rank, padded.shape);
  if (!fh_call_ok(call)) return;
  fh_view places = sums, inside = sums;
  places.rank = values->rank;
  for (int i = 0; i < axes; i++) {
    const int64_t step = sums.stride[first + i];
    const int axis = first + 2 * i;
    places.shape[axis] = windows[i].count;
    places.stride[axis] = windows[i].count > 1 ? step * windows[i].stride : 0;
    places.shape[axis + 1] = windows[i].taps;
    places.stride[axis + 1] = windows[i].taps > 1 ? step * windows[i].dilation : 0;
    inside = fh_view_slice(&inside, first + i, windows[i].before, out->shape[first + i], 1);
  }
  fh_emit_zeros(call, &sums);
  emit_blocks(call, &places, values, first);
  fh_emit_convert(call, out, &inside);
}

// The sums are read once for each block of taps, so they are made a cacheful at a time.
static void emit_fold(fh_call *call, const fh_view *out, const fh_view *values,
                      const fh_window *windows, int axes) {
  if (!fh_expect_can_hold(call, out, values->dtype) || fh_view_count(out) == 0) return;
  if (fh_view_count(values) == 0) return fh_emit_zeros(call, out);
  if (out->rank == axes) return emit_tile(call, out, values, windows, axes);
  const int64_t count = out->shape[0];
  const int64_t height =
      fh_max(fh_slices_per_tile(count, (double)fh_view_count(out) / (double)count),
             fh_ceil_div(count, MOST_TILES));
  for (int64_t first = 0; first < count && fh_call_ok(call); first += height) {
    const fh_view to = fh_tile_of(out, 0, first, height);
    const fh_view from = fh_tile_of(values, 0, first, height);
    emit_tile(call, &to, &from, windows, axes);
  }
}

// With few windows, a step for each tap would read memory in scraps.
static bool has_small_planes(const fh_view *out, const fh_view *values, const fh_window *windows) {
  double area = 1;
  for (int i = 0; i < 2; i++) {
    area *= (double)out->shape[2 + i] + (double)windows[i].before + (double)windows[i].after;
  }
  return out->dtype == values->dtype && fh_dtype_in(out->dtype, FH_FLOATS) && area <= SMALL_PLANE &&
         windows[0].count * windows[1].count <= FEW_WINDOWS &&
         out->shape[0] * out->shape[1] >= MANY_PLANES;
}

// `values` is [N, C, taps down, taps across, windows down, windows across], and is read in order.
static void emit_plane_by_plane(fh_call *call, const fh_view *out, const fh_view *values,
                                const fh_window *windows) {
  fh_view padded = *out, ramp = fh_view_dense(ACL_INT64, 4, values->shape + 2);
  for (int i = 0; i < 2; i++) padded.shape[2 + i] += windows[i].before + windows[i].after;
  for (int i = 0; i < 2; i++) {
    const int64_t step = i == 0 ? padded.shape[3] : 1;
    ramp.stride[i] = windows[i].taps > 1 ? step * windows[i].dilation : 0;
    ramp.stride[2 + i] = windows[i].count > 1 ? step * windows[i].stride : 0;
  }
  const fh_view listed = fh_add_like(call, ACL_INT32, &ramp);
  fh_emit_list_places(call, &ramp, &listed);
  const int64_t flat[] = {values->shape[0], values->shape[1], 1, fh_view_count(&ramp)};
  const fh_view source = fh_emit_reshaped(call, values, 4, flat);
  fh_view places = fh_emit_reshaped(call, &listed, 1, &flat[3]);
  if (!fh_call_ok(call) || !fh_view_broadcast(&places, 4, flat, &places)) return;
  if (fh_same_shape(&padded, out)) return fh_emit_unpool(call, out, &source, &places, 2, true);
  fh_view sums = fh_add_like(call, out->dtype, &padded);
  fh_emit_unpool(call, &sums, &source, &places, 2, true);
  for (int i = 0; i < 2; i++)
    sums = fh_view_slice(&sums, 2 + i, windows[i].before, out->shape[2 + i], 1);
  fh_emit_copy(call, out, &sums);
}

void fh_plan_im2col_backward(fh_call *call, const fh_im2col_backward_args *args) {
  const fh_view *columns = args->grad_output;
  const int channel = columns->rank - 2;
  int64_t shape[4] = {columns->shape[0]};
  fh_window windows[2];
  if (!fh_expect_pair(call, "inputSize", args->input_size, 2, 1, shape + channel + 1) ||
      !fh_expect_windows(call, "kernelSize", args->kernel_size, args->dilation, args->padding,
                         args->stride, shape + channel + 1, windows)) {
    return;
  }
  const int64_t area = windows[0].taps * windows[1].taps;
  if (columns->shape[channel] % area != 0 || columns->shape[channel + 1] % windows[0].count != 0 ||
      columns->shape[channel + 1] / windows[0].count != windows[1].count) {
    fh_refuse(call,
              "gradOutput has shape %s; expected a multiple of %" PRId64 " rows, and %" PRId64
              " x %" PRId64 " columns",
              fh_shape_text(columns).text, area, windows[0].count, windows[1].count);
    return;
  }
  shape[channel] = columns->shape[channel] / area;
  fh_view out, values = channel ? *columns : fh_view_insert_axis(columns, 0, 1);
  if (!fh_expect_shape_loosely(call, args->out, channel + 3, shape, &out)) return;
  if (!channel) out = fh_view_insert_axis(&out, 0, 1);
  const int64_t split[] = {values.shape[0], shape[channel],   windows[0].taps,
                           windows[1].taps, windows[0].count, windows[1].count};
  fh_view_reshape(&values, 6, split, &values);  // only splits axes, so succeeds
  if (has_small_planes(&out, &values, windows))
    return emit_plane_by_plane(call, &out, &values, windows);
  values = fh_view_permute(&values, (int[]){0, 1, 4, 2, 5, 3});
  emit_fold(call, &out, &values, windows, 2);
}

void fh_plan_unfold_grad(fh_call *call, const fh_unfold_grad_args *args) {
  const int64_t rank = args->input_sizes.count;
  int axis;
  if (!fh_expect_range(call, "the length of inputSizes", rank, 0, FH_MAX_RANK - 1) ||
      !fh_expect_axis(call, "dim", args->dim, (int)rank, &axis) ||
      !fh_expect_shape(call, args->out, (int)rank, args->input_sizes.values)) {
    return;
  }
  fh_view out = rank > 0 ? *args->out : fh_view_insert_axis(args->out, 0, 1), values = out;
  if (!fh_expect_range(call, "size", args->size, 0, out.shape[axis])) return;
  const int64_t count = rank > 0 ? (out.shape[axis] - args->size) / args->step + 1 : 1;
  values.shape[axis] = count;
  values.shape[out.rank] = args->size;
  if (!fh_expect_shape_loosely(call, args->grad_out, out.rank + 1, values.shape, &values)) return;
  values = fh_view_move_axis(&values, axis, out.rank - 1);
  out = fh_view_move_axis(&out, axis, out.rank - 1);
  emit_fold(call, &out, &values, &(fh_window){args->size, args->step, 1, .count = count}, 1);
}
