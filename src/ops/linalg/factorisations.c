#include "ops/linalg/linalg.ops.h"
#include "ops/linalg/matrices.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/require.h"

static bool expect_square(fh_call *call, const fh_view *self) {
  if (fh_rows_in(self) == fh_columns_in(self)) return fh_call_ok(call);
  return fh_refuse(call, "self has shape %s; expected square matrices", fh_shape_text(self).text);
}

// `out` has the dtype and the batch axes of `self`, and then `kept` more.
static fh_view expect_result(fh_call *call, const fh_view *out, const fh_view *self, int kept,
                             const int64_t *sizes) {
  fh_view shaped = *out, wanted = *self;
  wanted.rank -= 2;
  for (int i = 0; i < kept; i++) wanted.shape[wanted.rank++] = sizes[i];
  fh_expect_same_dtype(call, out, self);
  fh_expect_shape_loosely(call, out, wanted.rank, wanted.shape, &shaped);
  return shaped;
}

static fh_view expect_matrices(fh_call *call, const fh_view *out, const fh_view *self, int64_t rows,
                               int64_t columns) {
  return expect_result(call, out, self, 2, (int64_t[]){rows, columns});
}

// A temporary with a value for each place on the diagonals of `a`.
static fh_view add_values(fh_call *call, fh_dtype dtype, const fh_view *a) {
  fh_view shape = *a;
  shape.shape[a->rank - 2] = fh_min(fh_rows_in(a), fh_columns_in(a));
  return fh_add_temporary(call, dtype, a->rank - 1, shape.shape);
}

static void emit_triangle(fh_call *call, const fh_view *out, const fh_view *matrices, bool upper) {
  const int64_t side = upper ? -1 : 1;
  const fh_view across = fh_ramp(fh_columns_in(out), 0, side);
  fh_view distance = fh_view_insert_axis(&across, 0, fh_rows_in(out));
  distance.stride[0] = -side;
  fh_emit_keep_side(call, matrices->dtype, matrices, &distance, out);
}

static fh_view diagonal_of(const fh_view *matrices) {
  const int last = matrices->rank - 1;
  fh_view diagonal = fh_view_select(matrices, last, 0);
  diagonal.stride[last - 1] += matrices->stride[last];
  return diagonal;
}

// For the square factor of a matrix that has no elements.
static void emit_identity(fh_call *call, const fh_view *out) {
  if (fh_view_count(out) == 0) return;
  const fh_view diagonal = diagonal_of(out);
  fh_emit_zeros(call, out);
  fh_emit_fill(call, &diagonal, fh_number_from_integer(1));
}

void fh_plan_inverse(fh_call *call, const fh_inverse_args *args) {
  const int64_t n = fh_rows_in(args->self);
  expect_square(call, args->self);
  const fh_view out = expect_matrices(call, args->out, args->self, n, n);
  if (!fh_call_ok(call)) return;
  const fh_view a = fh_emit_matrices(call, args->self), pivots = add_values(call, ACL_INT32, &a);
  const fh_view status =
      fh_emit_factor(call, (fh_factor_params){FH_FACTOR_INVERT}, (fh_factors){&a, &pivots});
  fh_emit_require(call, &status, "self holds a singular matrix");
  fh_emit_convert(call, &out, &a);
}

void fh_plan_linalg_cholesky(fh_call *call, const fh_linalg_cholesky_args *args) {
  const int64_t n = fh_rows_in(args->self);
  expect_square(call, args->self);
  const fh_view out = expect_matrices(call, args->out, args->self, n, n);
  if (!fh_call_ok(call)) return;
  const fh_view a = fh_emit_matrices(call, args->self);
  const fh_view status =
      fh_emit_factor(call, (fh_factor_params){FH_FACTOR_CHOLESKY, args->upper}, (fh_factors){&a});
  fh_emit_require(call, &status, "self holds a matrix that is not positive definite");
  emit_triangle(call, &out, &a, args->upper);
}

enum { REDUCED, COMPLETE, R_ALONE };

void fh_plan_linalg_qr(fh_call *call, const fh_linalg_qr_args *args) {
  const fh_view *self = args->self;
  const int64_t m = fh_rows_in(self), n = fh_columns_in(self);
  const int64_t inner = args->mode == COMPLETE ? m : fh_min(m, n);
  const int row = self->rank - 2, column = row + 1;
  const fh_view q =
      args->mode == R_ALONE ? *args->q : expect_matrices(call, args->q, self, m, inner);
  const fh_view r = expect_matrices(call, args->r, self, inner, n);
  // Q takes the place of the reflectors, and may be wider.
  const fh_view room = fh_add_matrices(call, self, m, fh_max(n, inner));
  if (!fh_call_ok(call)) return;
  if (fh_view_count(self) == 0) {
    if (args->mode == COMPLETE) emit_identity(call, &q);
    return;
  }
  const fh_view a = fh_view_slice(&room, column, 0, n, 1), scales = add_values(call, a.dtype, &a);
  const fh_view top = fh_view_slice(&a, row, 0, inner, 1);
  fh_emit_convert(call, &a, self);
  fh_emit_factor(call, (fh_factor_params){FH_FACTOR_QR}, (fh_factors){&a, &scales});
  emit_triangle(call, &r, &top, true);
  if (args->mode == R_ALONE) return;
  const fh_view formed = fh_view_slice(&room, column, 0, inner, 1);
  fh_emit_factor(call, (fh_factor_params){FH_FACTOR_FORM_Q}, (fh_factors){&formed, &scales});
  fh_emit_convert(call, &q, &formed);
}

// Returns the imaginary parts, kept in `parts[1]`, or null for a real view.
static const fh_view *split(const fh_view *view, fh_view parts[2]) {
  const bool is_complex = fh_dtype_is_complex(view->dtype);
  for (int i = 0; i < 2; i++) parts[i] = is_complex ? fh_complex_part(view, i) : *view;
  return is_complex ? &parts[1] : NULL;
}

void fh_plan_slogdet(fh_call *call, const fh_slogdet_args *args) {
  const fh_view *self = args->self;
  const int rank = self->rank - 2;
  const fh_view sign = expect_result(call, args->sign_out, self, 0, NULL);
  fh_view log, parts[2];
  if (!expect_square(call, self) ||
      !fh_expect_shape_loosely(call, args->log_out, rank, self->shape, &log)) {
    return;
  }
  const fh_view a = fh_emit_matrices(call, self), pivots = add_values(call, ACL_INT32, &a);
  const fh_view logs = add_values(call, ACL_DOUBLE, &a), angles = add_values(call, ACL_DOUBLE, &a);
  const fh_view log_sum = fh_add_temporary(call, ACL_DOUBLE, rank, self->shape);
  const fh_view angle_sum = fh_add_temporary(call, ACL_DOUBLE, rank, self->shape);
  if (!fh_call_ok(call)) return;
  fh_emit_factor(call, (fh_factor_params){FH_FACTOR_LU}, (fh_factors){&a, &pivots});
  const fh_view diagonal = diagonal_of(&a), rows = fh_ramp(fh_rows_in(&a), 1, 1);
  const fh_view *imaginary = split(&diagonal, parts);
  fh_emit_polar_terms(call, parts, imaginary, &pivots, &rows, &logs, &angles);
  fh_emit_sum(call, &log_sum, &logs, NULL, 1);
  fh_emit_sum(call, &angle_sum, &angles, NULL, 1);
  imaginary = split(&sign, parts);
  fh_emit_unit_of(call, &log_sum, &angle_sum, parts, imaginary);
  fh_emit_convert(call, &log, &log_sum);
}

void fh_plan_svd(fh_call *call, const fh_svd_args *args) {
  const fh_view *input = args->input;
  const int64_t m = fh_rows_in(input), n = fh_columns_in(input), k = fh_min(m, n);
  const int64_t u_columns = args->full_matrices ? m : k, v_columns = args->full_matrices ? n : k;
  const fh_view sigma = expect_result(call, args->sigma, input, 1, &k);
  fh_view u = sigma, v = sigma, left, right;
  if (args->compute_uv) {
    u = expect_matrices(call, args->u, input, m, u_columns);
    v = expect_matrices(call, args->v, input, n, v_columns);
    left = fh_add_matrices(call, input, m, u_columns);
    right = fh_add_matrices(call, input, v_columns, n);
  }
  if (!fh_call_ok(call)) return;
  if (fh_view_count(input) == 0) {
    emit_identity(call, &u);
    return emit_identity(call, &v);
  }
  const fh_view flags = fh_add_temporary(call, ACL_INT32, input->rank, input->shape);
  fh_emit_flag_infinite(call, input, &flags);
  fh_emit_require(call, &flags, "input holds an infinity or a NaN");
  const fh_view a = fh_emit_matrices(call, input), values = add_values(call, a.dtype, &a);
  const fh_factors factors =
      args->compute_uv ? (fh_factors){&a, &values, &left, &right} : (fh_factors){&a, &values};
  const fh_view status = fh_emit_factor(call, (fh_factor_params){FH_FACTOR_SVD}, factors);
  fh_emit_require(call, &status, "input holds a matrix whose decomposition did not converge");
  fh_emit_convert(call, &sigma, &values);
  if (!args->compute_uv || !fh_call_ok(call)) return;
  const fh_view transposed = fh_view_transpose(&right, input->rank - 2, input->rank - 1);
  fh_emit_convert(call, &u, &left);
  fh_emit_convert(call, &v, &transposed);
}
