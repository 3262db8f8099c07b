// TensorFlow's strided_slice. Entry i of the arrays, and bit i of each mask, is one item of a
// Python subscript: a slice, an integer, None or the ellipsis.
#include "base/arith.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

enum { MOST_ITEMS = 2 * FH_MAX_RANK + 1 };

static bool has_bit(int64_t mask, int64_t i) { return mask >> i & 1; }

// Python's rule. Going backwards, -1 is the place before the first.
static int64_t clamp_bound(int64_t bound, int64_t size, bool is_backwards) {
  return bound < 0 ? fh_max(bound + size, -is_backwards) : fh_min(bound, size - is_backwards);
}

static fh_view slice_of(const fh_view *view, int axis, const fh_strided_slice_args *args,
                        int64_t i) {
  const int64_t size = view->shape[axis], step = fh_max(args->strides.values[i], -INT64_MAX);
  const bool back = step < 0;
  const int64_t near = back ? INT64_MAX : INT64_MIN, far = back ? INT64_MIN : INT64_MAX;
  const int64_t first =
      clamp_bound(has_bit(args->begin_mask, i) ? near : args->begin.values[i], size, back);
  const int64_t end =
      clamp_bound(has_bit(args->end_mask, i) ? far : args->end.values[i], size, back);
  const int64_t span = fh_max(back ? first - end : end - first, 0);
  return fh_view_slice(view, axis, first, fh_ceil_div(span, fh_abs(step)), step);
}

// Size-1 axes may be added or dropped in `out`, so None and integers need change no rank.
void fh_plan_strided_slice(fh_call *call, const fh_strided_slice_args *args) {
  const int64_t count = args->begin.count;
  if (!fh_expect_range(call, "the length of begin", count, 0, MOST_ITEMS) ||
      !fh_expect_range(call, "the length of end", args->end.count, count, count) ||
      !fh_expect_range(call, "the length of strides", args->strides.count, count, count)) {
    return;
  }
  fh_view view = *args->self;
  const int64_t items = (INT64_C(1) << count) - 1, ellipsis = args->ellipsis_mask & items;
  const int64_t indexing = items & ~ellipsis & ~args->new_axis_mask;
  const int used = __builtin_popcountll(indexing);
  if (!fh_expect_range(call, "the number of ellipses", __builtin_popcountll(ellipsis), 0, 1) ||
      !fh_expect_range(call, "the number of sliced axes", used, 0, view.rank)) {
    return;
  }
  for (int i = 0, axis = 0; i < count; i++) {
    if (has_bit(ellipsis, i)) axis += view.rank - used;
    if (!has_bit(indexing, i)) continue;
    const int64_t size = view.shape[axis], place = args->begin.values[i];
    if (has_bit(args->shrink_axis_mask, i)) {
      if (!fh_expect_range(call, "an entry of begin", place, -size, size - 1)) return;
      view = fh_view_slice(&view, axis++, place < 0 ? place + size : place, 1, 1);
    } else {
      if (args->strides.values[i] == 0) return (void)fh_refuse(call, "strides[%d] is 0", i);
      view = slice_of(&view, axis++, args, i);
    }
  }
  fh_emit_result(call, args->out, &view);
}
