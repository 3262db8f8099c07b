// Gated linear units: one half of a tensor, activated, times the other half.
#include <inttypes.h>

#include "ops/elementwise/gated.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

typedef struct {
  fh_view halves[2], out;
} unit;

static bool expect_unit(fh_call *call, const fh_view *x, int64_t dim, const fh_view *out, unit *u) {
  int axis;
  if (!fh_expect_axis(call, "dim", dim, x->rank, &axis)) return false;
  if (x->shape[axis] % 2 != 0) {
    return fh_refuse(call, "%s has size %" PRId64 " on axis %d; expected an even size",
                     fh_name_of(call, x).text, x->shape[axis], axis);
  }
  const int64_t half = x->shape[axis] / 2;
  for (int i = 0; i < 2; i++) u->halves[i] = fh_view_slice(x, axis, i * half, half, 1);
  return fh_expect_shape_loosely(call, out, x->rank, u->halves[0].shape, &u->out);
}

void fh_plan_swi_glu(fh_call *call, const fh_swi_glu_args *args) {
  unit u;
  if (!expect_unit(call, args->x, args->dim, args->out, &u)) return;
  fh_emit_silu_gate(call, fh_compute_type(args->x->dtype), &u.halves[0], &u.halves[1], &u.out);
}

void fh_plan_ge_glu_v3(fh_call *call, const fh_ge_glu_v3_args *args) {
  unit u;
  if (!expect_unit(call, args->self, args->dim, args->out, &u)) return;
  fh_emit_gelu_gate(call, fh_compute_type(args->self->dtype), &u.halves[!args->activate_left],
                    &u.halves[args->activate_left], args->approximate, &u.out, args->out_gelu);
}
