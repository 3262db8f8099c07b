#include "plan/softmax.h"

#include "prim/softmax.h"

void fh_emit_softmax(fh_call *call, const fh_view *out, const fh_view *input, bool logarithm) {
  if (fh_view_count(out) == 0) return;
  const fh_operand operands[] = {fh_reads(input), fh_writes(out)};
  const fh_softmax_params params = {logarithm};
  fh_add_step(call, FH_PRIM_SOFTMAX, FH_SOFTMAX_OPERANDS, operands, &params, sizeof params);
}

void fh_emit_softmax_backward(fh_call *call, const fh_view *grad_input, const fh_view *grad,
                              const fh_view *result, bool logarithm) {
  if (fh_view_count(grad_input) == 0) return;
  const fh_operand operands[] = {fh_reads(grad), fh_reads(result), fh_writes(grad_input)};
  const fh_softmax_params params = {logarithm};
  fh_add_step(call, FH_PRIM_SOFTMAX_BACKWARD, FH_SOFTMAX_BACKWARD_OPERANDS, operands, &params,
              sizeof params);
}
