#include "ops/attention/layout.h"

#include <inttypes.h>
#include <stdio.h>

#include "plan/convert.h"

bool fh_expect_layout(fh_call *call, const char *name, const char *layout,
                      const char *const *known) {
  for (const char *const *each = known; *each; each++) {
    if (strcmp(layout, *each) == 0) return fh_call_ok(call);
  }
  fh_text list;
  for (int i = 0, used = 0; known[i]; i++) {
    used += snprintf(list.text + used, sizeof list.text - used, "%s\"%s\"",
                     i == 0         ? ""
                     : known[i + 1] ? ", "
                                    : " or ",
                     known[i]);
  }
  return fh_refuse(call, "%s is \"%.32s\"; expected %s", name, layout, list.text);
}

static int axis_of(char letter) {
  return letter == 'B'                    ? FH_ATTENTION_BATCH
         : letter == 'N'                  ? FH_ATTENTION_HEAD
         : letter == 'S' || letter == 'T' ? FH_ATTENTION_POSITION
                                          : FH_ATTENTION_INNER;
}

bool fh_arrange_heads(fh_call *call, const fh_view *view, const char *layout, int64_t heads,
                      fh_view *arranged) {
  fh_view result = {view->slot, view->dtype, 4, view->offset, {1, 1, 1, 1}};
  if (view->rank == (int)strlen(layout)) {
    for (int i = 0; i < view->rank; i++) {
      result.shape[axis_of(layout[i])] = view->shape[i];
      result.stride[axis_of(layout[i])] = view->stride[i];
    }
    if (strchr(layout, 'H') && heads > 0 && result.shape[FH_ATTENTION_INNER] % heads == 0) {
      const int64_t size = result.shape[FH_ATTENTION_INNER] /= heads;
      result.shape[FH_ATTENTION_HEAD] = heads;
      result.stride[FH_ATTENTION_HEAD] = heads > 1 ? size * result.stride[FH_ATTENTION_INNER] : 0;
    }
    *arranged = result;
    if (result.shape[FH_ATTENTION_HEAD] == heads) return fh_call_ok(call);
  }
  return fh_refuse(call, "%s has shape %s; expected layout %s with %" PRId64 " heads",
                   fh_name_of(call, view).text, fh_shape_text(view).text, layout, heads);
}

static bool expect_size(fh_call *call, const fh_view *view, int axis, int64_t size) {
  static const char *const names[] = {"batch size", "head count", "sequence length", "head size"};
  if (view->shape[axis] == size) return fh_call_ok(call);
  return fh_refuse(call, "%s has %s %" PRId64 "; expected %" PRId64, fh_name_of(call, view).text,
                   names[axis], view->shape[axis], size);
}

bool fh_expect_same_size(fh_call *call, const fh_view *view, const fh_view *other, int axis) {
  return expect_size(call, view, axis, other->shape[axis]);
}

bool fh_arrange_like(fh_call *call, const fh_view *view, const char *layout, const fh_view *like,
                     int64_t size, fh_view *arranged) {
  return fh_arrange_heads(call, view, layout, like->shape[FH_ATTENTION_HEAD], arranged) &&
         fh_expect_same_size(call, arranged, like, FH_ATTENTION_BATCH) &&
         fh_expect_same_size(call, arranged, like, FH_ATTENTION_POSITION) &&
         (size < 0 || expect_size(call, arranged, FH_ATTENTION_INNER, size));
}

fh_view fh_emit_joined(fh_call *call, const fh_view *front, const fh_view *back, int axis) {
  fh_view joined = *back;
  joined.shape[axis] += front->shape[axis];
  const fh_dtype dtype = front->dtype == back->dtype ? front->dtype : ACL_FLOAT;
  joined = fh_add_temporary(call, dtype, joined.rank, joined.shape);
  const fh_view first = fh_view_slice(&joined, axis, 0, front->shape[axis], 1);
  const fh_view second = fh_view_slice(&joined, axis, front->shape[axis], back->shape[axis], 1);
  fh_emit_convert(call, &first, front);
  fh_emit_convert(call, &second, back);
  return joined;
}
