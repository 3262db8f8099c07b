#include "ops/elementwise/fill.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"

// PyTorch converts the ends to an integer dtype first.
static fh_number end_for(const fh_view *out, const fh_number *end) {
  const bool truncates = fh_kind_of(out->dtype) == FH_KIND_INTEGER;
  return truncates ? fh_number_from_integer(end->integer) : *end;
}

// Each half is counted from its own end, so that both ends are exact.
static void emit_spaced(fh_call *call, const fh_view *out, double start, double end) {
  const int64_t steps = out->shape[0];
  const double gaps = steps > 1 ? (double)(steps - 1) : 1, span = end - start;
  const double step = __builtin_isinf(span) ? end / gaps - start / gaps : span / gaps;
  const int64_t half = steps == 1 ? 1 : steps / 2;
  const fh_view front = fh_view_slice(out, 0, 0, half, 1);
  const fh_view back = fh_view_slice(out, 0, half, steps - half, 1);
  const fh_view ahead = fh_ramp(half, 0, 1), behind = fh_ramp(steps - half, half + 1 - steps, 1);
  fh_emit_steps_from(call, &ahead, start, step, &front);
  fh_emit_steps_from(call, &behind, end, step, &back);
}

static void emit_linspace(fh_call *call, const fh_view *out, fh_number start, fh_number end) {
  if (fh_dtype_is_complex(out->dtype)) {
    const fh_view real = fh_complex_part(out, 0), imag = fh_complex_part(out, 1);
    emit_spaced(call, &real, start.real, end.real);
    emit_spaced(call, &imag, start.imag, end.imag);
  } else if (start.imag == 0 && end.imag == 0) {
    emit_spaced(call, out, start.real, end.real);
  } else {
    fh_refuse(call, "start or end is complex; expected real numbers, for a real out");
  }
}

// `row` is `out` under rank 1, or a temporary if its strides do not allow that.
static bool expect_row(fh_call *call, const fh_view *out, int64_t steps, fh_view *row) {
  if (!fh_expect_range(call, "the size of out", fh_view_count(out), steps, steps)) return false;
  if (!fh_view_reshape(out, 1, &steps, row)) *row = fh_add_temporary(call, out->dtype, 1, &steps);
  return true;
}

void fh_plan_linspace(fh_call *call, const fh_linspace_args *args) {
  const fh_view *out = args->out;
  fh_view row;
  if (!expect_row(call, out, args->steps, &row)) return;
  emit_linspace(call, &row, end_for(out, args->start), end_for(out, args->end));
  if (row.slot != out->slot) fh_emit_copy_reshaped(call, out, &row);
}

void fh_plan_log_space(fh_call *call, const fh_log_space_args *args) {
  const fh_view *out = args->out;
  const bool is_complex = fh_dtype_is_complex(out->dtype);
  fh_view row;
  if (!expect_row(call, out, args->steps, &row)) return;
  const fh_view exponents = fh_add_like(call, is_complex ? ACL_COMPLEX128 : ACL_DOUBLE, &row);
  emit_linspace(call, &exponents, end_for(out, args->start), end_for(out, args->end));
  if (is_complex) {
    const fh_view real = fh_complex_part(&exponents, 0), imag = fh_complex_part(&exponents, 1);
    const fh_view to_real = fh_complex_part(&row, 0), to_imag = fh_complex_part(&row, 1);
    fh_emit_complex_powers_of(call, args->base, &real, &imag, &to_real, &to_imag);
  } else {
    fh_emit_powers_of(call, args->base, &exponents, &row);
  }
  if (row.slot != out->slot) fh_emit_copy_reshaped(call, out, &row);
}
