#include <inttypes.h>

#include "ops/attention/rotary_position_embedding.ops.h"
#include "plan/expect.h"

enum { HALVES, ADJACENT_PAIRS };  // the modes
enum { X, COS, SIN, OUT, TENSORS };

// The first (0) or second (1) member of every pair.
static fh_view members(const fh_view *view, int64_t mode, int member) {
  const int last = view->rank - 1;
  const int64_t pairs = view->shape[last] / 2;
  return mode == HALVES ? fh_view_slice(view, last, member * pairs, pairs, 1)
                        : fh_view_slice(view, last, member, pairs, 2);
}

// One element of the map is a pair, so both members are read before either is written.
static void emit_rotation(fh_call *call, const fh_view views[TENSORS], int64_t mode) {
  fh_view pairs[TENSORS][2];
  for (int tensor = 0; tensor < TENSORS; tensor++) {
    for (int member = 0; member < 2; member++) {
      pairs[tensor][member] = members(&views[tensor], mode, member);
    }
  }
  (mode == HALVES ? fh_emit_rotate_halves : fh_emit_rotate_neighbours)(call, pairs[X], pairs[COS],
                                                                       pairs[SIN], pairs[OUT]);
}

void fh_plan_rotary_position_embedding(fh_call *call,
                                       const fh_rotary_position_embedding_args *args) {
  const fh_view *x = args->x;
  if (args->mode != HALVES && args->mode != ADJACENT_PAIRS) {
    fh_refuse(call, "mode is %" PRId64 "; only 0 (halves) and 1 (adjacent pairs) are implemented",
              args->mode);
  }
  if (x->shape[x->rank - 1] % 2 != 0) {
    fh_refuse(call, "x has shape %s; its last size must be even", fh_shape_text(x).text);
  }
  fh_view views[TENSORS];
  views[X] = *x;
  if (fh_expect_broadcast(call, args->cos, x->rank, x->shape, &views[COS]) &&
      fh_expect_broadcast(call, args->sin, x->rank, x->shape, &views[SIN]) &&
      fh_expect_shape_loosely(call, args->out, x->rank, x->shape, &views[OUT]) &&
      fh_view_count(x) > 0) {
    emit_rotation(call, views, args->mode);
  }
}
