#include "plan/scan.h"

#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/map.h"
#include "plan/scan.ops.h"

static void emit_join(fh_call *call, fh_reduce_op op, const fh_view *earlier, const fh_view *later,
                      const fh_view *out) {
  if (op == FH_REDUCE_SUM) return fh_emit_add_spans(call, out->dtype, earlier, later, out);
  if (op == FH_REDUCE_PRODUCT) return fh_emit_multiply_spans(call, out->dtype, earlier, later, out);
  fh_emit_pick_from_spans(call, out->dtype, earlier, later, op == FH_REDUCE_MAX, out);
}

fh_view fh_emit_doubling_scan(fh_call *call, fh_reduce_op op, fh_dtype type, const fh_view *input) {
  const int axis = input->rank - 1;
  const int64_t length = input->shape[axis];
  fh_view from = fh_add_temporary(call, type, input->rank, input->shape);
  fh_view to = fh_add_temporary(call, type, input->rank, input->shape);
  fh_emit_convert(call, &from, input);
  for (int64_t span = 1; span < length && fh_call_ok(call); span *= 2) {
    const fh_view done = fh_view_slice(&from, axis, 0, span, 1);
    const fh_view kept = fh_view_slice(&to, axis, 0, span, 1);
    const fh_view earlier = fh_view_slice(&from, axis, 0, length - span, 1);
    const fh_view later = fh_view_slice(&from, axis, span, length - span, 1);
    const fh_view joined = fh_view_slice(&to, axis, span, length - span, 1);
    fh_emit_copy(call, &kept, &done);
    emit_join(call, op, &earlier, &later, &joined);
    const fh_view spent = from;
    from = to;
    to = spent;
  }
  return from;
}

void fh_emit_scan(fh_call *call, fh_reduce_op op, const fh_view *out, const fh_view *input,
                  const fh_view *positions) {
  if (fh_view_count(out) == 0) return;
  if (!fh_dtype_is_complex(out->dtype)) {
    const fh_operand operands[] = {fh_reads(input), fh_writes(out), fh_writes(positions)};
    const fh_scan_params params = {op};
    fh_add_step(call, FH_PRIM_SCAN, FH_SCAN_OPERANDS, operands, &params, sizeof params);
  } else if (op == FH_REDUCE_PRODUCT) {
    const fh_view products = fh_emit_doubling_scan(call, op, ACL_COMPLEX128, input);
    fh_emit_convert(call, out, &products);
  } else {
    for (int part = 0; part < 2; part++) {
      const fh_view sums = fh_complex_part(out, part), terms = fh_complex_part(input, part);
      fh_emit_scan(call, op, &sums, &terms, NULL);
    }
  }
}
