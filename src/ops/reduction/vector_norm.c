#include "ops/reduction/vector_norm.h"

#include <math.h>

#include "ops/reduction/arguments.h"
#include "ops/reduction/vector_norm.ops.h"
#include "plan/map.h"
#include "plan/reduce.h"

// Real numbers with the same norm.
static fh_view emit_real_terms(fh_call *call, const fh_view *rows, double order, fh_dtype result) {
  if (!fh_dtype_is_complex(rows->dtype)) return *rows;
  const fh_view real = fh_complex_part(rows, 0);
  if (order == 2 && rows->rank < FH_MAX_RANK) {
    fh_view parts = fh_view_insert_axis(&real, real.rank, 2);
    parts.stride[real.rank] = 1;
    return parts;
  }
  const fh_view moduli = fh_add_temporary_like(call, fh_promote(real.dtype, result), rows);
  fh_emit_take_moduli(call, fh_promote(rows->dtype, result), rows, &moduli);
  return moduli;
}

static void emit_norms(fh_call *call, const fh_view *out, const fh_view *rows, double order,
                       fh_dtype precision) {
  const fh_view terms = emit_real_terms(call, rows, order, out->dtype);
  const fh_dtype compute = fh_reduce_type(fh_promote(terms.dtype, precision));
  fh_emit_reduce(call, out, &terms, NULL,
                 (fh_reduce_params){FH_REDUCE_NORM, compute, .order = order});
}

static bool expect_real(fh_call *call, const char *name, const fh_number *number) {
  if (isnan(number->real))
    return fh_refuse(call, "%s is NaN; expected a number or an infinity", name);
  return number->imag == 0 || fh_refuse(call, "%s is complex; expected a real number", name);
}

void fh_plan_norm(fh_call *call, const fh_norm_args *args) {
  const double order = args->p->real;
  fh_folding folding;
  if (!fh_expect_folding(call, "dims", args->dims, args->keep_dim, args->self, args->out,
                         &folding) ||
      !expect_real(call, "p", args->p)) {
    return;
  }
  if (folding.length == 0 && (order < 0 || isinf(order)) && fh_view_count(&folding.out) > 0) {
    fh_refuse(call, "self is empty along dims; a norm with p = %g needs an element", order);
  }
  const fh_view real = fh_emit_real_result(call, &folding.out);
  emit_norms(call, &real, &folding.input, order, real.dtype);
}

void fh_plan_linalg_vector_norm(fh_call *call, const fh_linalg_vector_norm_args *args) {
  if (!fh_expect_dtype(call, args->out, args->dtype)) return;
  fh_plan_norm(call, &(fh_norm_args){args->self, args->p, args->dims, args->keep_dim, args->out});
}

// The norms are DOUBLE, since one may be out of range where the scaled slice is not.
void fh_emit_renorm(fh_call *call, const fh_view *out, const fh_view *slices, double order,
                    double most) {
  const fh_dtype type = fh_compute_type(slices->dtype);
  const fh_per_row norms = fh_add_per_row(call, ACL_DOUBLE, slices, 1);
  const fh_per_row first = fh_add_per_row(call, fh_part_type(type), slices, 1);
  const fh_per_row second = fh_add_per_row(call, fh_part_type(type), slices, 1);
  emit_norms(call, &norms.values, slices, order, ACL_FLOAT);
  fh_emit_limit_norm(call, &norms.values, most, &first.values, &second.values);
  fh_emit_rescale_slices(call, type, slices, &first.column, &second.column, out);
}

void fh_plan_renorm(fh_call *call, const fh_renorm_args *args) {
  const fh_view *self = args->self;
  const double order = args->p->real, most = args->max_norm->real;
  int axis;
  fh_view out;
  if (!expect_real(call, "p", args->p) || !expect_real(call, "maxNorm", args->max_norm) ||
      !fh_expect_axis(call, "dim", args->dim, self->rank, &axis) ||
      !fh_expect_shape_loosely(call, args->out, self->rank, self->shape, &out) ||
      !fh_expect_can_hold(call, &out, self->dtype)) {
    return;
  }
  if (order < 0) fh_refuse(call, "p is %g; expected at least 0", order);
  if (most < 0) fh_refuse(call, "maxNorm is %g; expected at least 0", most);
  if (fh_view_count(self) == 0) return;
  const fh_view slices = fh_view_move_axis(self, axis, 0),
                scaled = fh_view_move_axis(&out, axis, 0);
  fh_emit_renorm(call, &scaled, &slices, order, most);
}
