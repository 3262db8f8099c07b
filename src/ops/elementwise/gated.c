#include "ops/elementwise/gated.ops.h"
#include "ops/elementwise/halves.h"
#include "plan/expect.h"
#include "plan/map.h"

typedef struct {
  fh_dtype type;
  fh_halves in;
  fh_view out;  // in a backward pass, its gradient
} unit;

static bool expect_out(fh_call *call, const fh_view *out, unit *u) {
  u->type = fh_compute_type(u->in.gate.dtype);
  return fh_expect_shape_loosely(call, out, u->in.gate.rank, u->in.gate.shape, &u->out);
}

static bool expect_unit(fh_call *call, const fh_view *x, int64_t dim, bool gate_is_first,
                        const fh_view *out, unit *u) {
  return fh_expect_halves(call, x, dim, gate_is_first, &u->in) && expect_out(call, out, u);
}

void fh_plan_glu(fh_call *call, const fh_glu_args *args) {
  unit u;
  if (!expect_unit(call, args->self, args->dim, false, args->out, &u)) return;
  fh_emit_sigmoid_gate(call, u.type, &u.in.gate, &u.in.value, &u.out);
}

void fh_plan_swi_glu(fh_call *call, const fh_swi_glu_args *args) {
  unit u;
  if (!expect_unit(call, args->x, args->dim, true, args->out, &u)) return;
  fh_emit_silu_gate(call, u.type, &u.in.gate, &u.in.value, &u.out);
}

void fh_plan_clipped_swiglu(fh_call *call, const fh_clipped_swiglu_args *args) {
  unit u;
  const bool is_cut = args->interleaved
                          ? fh_expect_alternate_halves(call, args->x, args->dim, &u.in)
                          : fh_expect_halves(call, args->x, args->dim, true, &u.in);
  if (!is_cut || !expect_out(call, args->out, &u)) return;
  fh_emit_clipped_gate(call, u.type, &u.in.gate, &u.in.value, args->alpha, args->limit, args->bias,
                       &u.out);
}

void fh_plan_ge_glu_v3(fh_call *call, const fh_ge_glu_v3_args *args) {
  unit u;
  if (!expect_unit(call, args->self, args->dim, args->activate_left, args->out, &u)) return;
  fh_emit_gelu_gate(call, u.type, &u.in.gate, &u.in.value, args->approximate, &u.out,
                    args->out_gelu);
}

void fh_plan_gelu_mul(fh_call *call, const fh_gelu_mul_args *args) {
  unit u;
  if (!expect_unit(call, args->input, -1, true, args->out, &u)) return;
  fh_emit_gelu_gate(call, u.type, &u.in.gate, &u.in.value, args->approximate, &u.out, NULL);
}

// ---- Gradients

static bool expect_gradients(fh_call *call, const fh_view *grad, const fh_view *x, int64_t dim,
                             bool gate_is_first, const fh_view *grad_x, unit *u, fh_halves *grads) {
  return expect_unit(call, x, dim, gate_is_first, grad, u) &&
         fh_expect_shape(call, grad_x, x->rank, x->shape) &&
         fh_expect_halves(call, grad_x, dim, gate_is_first, grads);
}

void fh_plan_glu_backward(fh_call *call, const fh_glu_backward_args *args) {
  unit u;
  fh_halves grads;
  if (expect_gradients(call, args->grad_out, args->self, args->dim, false, args->out, &u, &grads)) {
    fh_emit_sigmoid_gate_gradients(call, u.type, &u.out, &u.in.gate, &u.in.value, &grads.gate,
                                   &grads.value);
  }
}

void fh_plan_swi_glu_grad(fh_call *call, const fh_swi_glu_grad_args *args) {
  unit u;
  fh_halves grads;
  if (expect_gradients(call, args->y_grad, args->x, args->dim, true, args->x_grad, &u, &grads)) {
    fh_emit_silu_gate_gradients(call, u.type, &u.out, &u.in.gate, &u.in.value, &grads.gate,
                                &grads.value);
  }
}

void fh_plan_ge_glu_v3_backward(fh_call *call, const fh_ge_glu_v3_backward_args *args) {
  unit u;
  fh_halves grads;
  if (expect_gradients(call, args->grad_output, args->self, args->dim, args->activate_left,
                       args->grad_input, &u, &grads) &&
      fh_expect_shape(call, args->gelu, u.out.rank, u.out.shape)) {
    fh_emit_gelu_gate_gradients(call, u.type, &u.out, &u.in.gate, &u.in.value, args->gelu,
                                args->approximate, &grads.gate, &grads.value);
  }
}
