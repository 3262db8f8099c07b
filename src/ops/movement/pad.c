// Padding. A negative amount crops instead.
#include "ops/movement/pad.h"

#include <inttypes.h>
#include <string.h>

#include "base/arith.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"
#include "plan/convert.h"

bool fh_expect_padded(fh_call *call, const char *name, const fh_view *self, fh_ints pad,
                      const fh_view *out, fh_view *shaped) {
  int64_t shape[FH_MAX_RANK];
  memcpy(shape, self->shape, sizeof shape);
  for (int64_t i = 0; i < pad.count; i += 2) {
    const int64_t before = pad.values[i], after = pad.values[i + 1];
    int64_t *size = &shape[self->rank - 1 - i / 2];
    const int64_t original = *size;
    if (before >= -original && after >= -original && fh_add_fits(original, before, size) &&
        fh_add_fits(*size, after, size) && *size >= 0) {
      continue;
    }
    fh_refuse(call,
              "%s holds (%" PRId64 ", %" PRId64 ") for an axis of size %" PRId64
              "; it must not crop more than that, nor overflow",
              name, before, after, original);
    return false;
  }
  return fh_expect_result(call, out, self, self->rank, shape, shaped);
}

// Narrows both views to what lies between the two borders on one axis. It fills those, if there is
// a value.
static void peel_borders(fh_call *call, fh_view *to, fh_view *from, int axis, int64_t before,
                         const fh_number *value) {
  const int64_t size = to->shape[axis];
  const int64_t begin = fh_min(fh_max(before, 0), size);
  const int64_t end = fh_min(before + from->shape[axis], size);
  if (value) {
    const fh_view front = fh_view_slice(to, axis, 0, begin, 1);
    const fh_view back = fh_view_slice(to, axis, end, size - end, 1);
    fh_emit_fill(call, &front, *value);
    fh_emit_fill(call, &back, *value);
  }
  *to = fh_view_slice(to, axis, begin, end - begin, 1);
  *from = fh_view_slice(from, axis, begin - before, end - begin, 1);
}

// The borders of short rows lie in most cache lines, so one pass over everything is quicker.
static bool has_borders_throughout(const fh_view *padded, fh_ints pad) {
  enum { SHORT_ROW_BYTES = 256 };
  return pad.count > 0 && (pad.values[0] > 0 || pad.values[1] > 0) &&
         padded->shape[padded->rank - 1] <= SHORT_ROW_BYTES / fh_dtype_size(padded->dtype);
}

void fh_plan_constant_pad_nd(fh_call *call, const fh_constant_pad_nd_args *args) {
  const fh_view *self = args->self;
  const fh_ints pad = args->pad;
  if (pad.count % 2 != 0 || pad.count > 2 * self->rank) {
    fh_refuse(call, "pad has %" PRId64 " entries; expected an even number, at most %d", pad.count,
              2 * self->rank);
    return;
  }
  fh_view to, from = *self;
  if (!fh_expect_padded(call, "pad", self, pad, args->out, &to)) return;
  const bool fills_all = has_borders_throughout(&to, pad);
  if (fills_all) fh_emit_fill(call, &to, *args->value);
  // Outer axes first, whose borders are long runs.
  for (int64_t i = pad.count - 2; i >= 0; i -= 2) {
    peel_borders(call, &to, &from, (int)(self->rank - 1 - i / 2), pad.values[i],
                 fills_all ? NULL : args->value);
  }
  fh_emit_copy(call, &to, &from);
}
