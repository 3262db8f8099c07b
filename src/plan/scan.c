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

static fh_view emit_doublings(fh_call *call, fh_reduce_op op, fh_dtype type, const fh_view *input) {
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

static fh_view part_of(const fh_view *view, int part) {
  return fh_dtype_is_complex(view->dtype) ? fh_complex_part(view, part) : *view;
}

static void emit_shift(fh_call *call, const fh_view *x, const fh_view *up, const fh_view *down) {
  for (int part = 0; part <= fh_dtype_is_complex(x->dtype); part++) {
    const fh_view values = part_of(x, part);
    fh_emit_shift_exponent(call, &values, up, down, &values);
  }
}

// Sums of logarithms tell how large each product will be. The factors are shifted, exactly, so that
// the product of any span of them is near 1, and the results are shifted back.
static fh_view emit_levelled_products(fh_call *call, fh_dtype type, const fh_view *input) {
  const int axis = input->rank - 1;
  const int64_t length = input->shape[axis];
  fh_view longer = *input;
  longer.shape[axis]++;
  const fh_view levels = fh_add_like(call, ACL_DOUBLE, &longer);
  const fh_view factors = fh_add_like(call, type, input);
  if (!fh_call_ok(call)) return factors;
  const fh_view start = fh_view_select(&levels, axis, 0);
  const fh_view before = fh_view_slice(&levels, axis, 0, length, 1);
  const fh_view after = fh_view_slice(&levels, axis, 1, length, 1);
  const fh_view real = part_of(&factors, 0), imaginary = part_of(&factors, 1);
  fh_emit_convert(call, &factors, input);
  fh_emit_zeros(call, &start);
  fh_emit_measure_factor(call, &real, fh_dtype_is_complex(type) ? &imaginary : NULL, &after);
  fh_emit_scan(call, FH_REDUCE_SUM, &after, &after, NULL);
  emit_shift(call, &factors, &before, &after);
  const fh_view products = emit_doublings(call, FH_REDUCE_PRODUCT, type, &factors);
  emit_shift(call, &products, &after, NULL);
  return products;
}

fh_view fh_emit_doubling_scan(fh_call *call, fh_reduce_op op, fh_dtype type, const fh_view *input) {
  return op == FH_REDUCE_PRODUCT && type != ACL_INT64 ? emit_levelled_products(call, type, input)
                                                      : emit_doublings(call, op, type, input);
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
