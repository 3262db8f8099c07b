#include "plan/reduce.h"

#include <math.h>

#include "base/arith.h"
#include "plan/map.h"
#include "plan/reduce.ops.h"

fh_dtype fh_reduce_type(fh_dtype dtype) {
  if (!fh_dtype_is_float(dtype)) return ACL_INT64;
  return dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
}

// Unsigned, so that an axis that repeats its elements counts as the farthest.
static uint64_t distance(const fh_view *view, int axis) { return fh_abs(view->stride[axis]) - 1; }

void fh_sort_into_memory_order(int *axes, int count, const fh_view *view) {
  for (int next = 1; next < count; next++) {
    const int axis = axes[next];
    int i = next;
    for (; i > 0 && distance(view, axes[i - 1]) < distance(view, axis); i--) axes[i] = axes[i - 1];
    axes[i] = axis;
  }
}

static void add_step(fh_call *call, const fh_view *out, const fh_view *input, const fh_view *factor,
                     fh_reduce_params params) {
  int order[FH_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
  fh_sort_into_memory_order(order, out->rank, input);
  if (!fh_gives_position(params.op)) {
    fh_sort_into_memory_order(order + out->rank, input->rank - out->rank, input);
  }
  fh_operand operands[FH_REDUCE_OPERANDS] = {fh_reads(input), fh_reads(factor), fh_writes(out)};
  for (int i = 0; i < FH_REDUCE_OPERANDS; i++) {
    operands[i].view = fh_view_permute(&operands[i].view, order);
  }
  fh_add_step(call, FH_PRIM_REDUCE, FH_REDUCE_OPERANDS, operands, &params, sizeof params);
}

// The primitive sums a norm's powers in FP64, which holds the sixth power of any FLOAT.
static bool has_powers_beyond_range(const fh_view *input, double order) {
  return fabs(order) > (input->dtype == ACL_DOUBLE ? 1 : 6) && !isinf(order);
}

// The unit is the element that weighs most, so that no power exceeds 1.
static void emit_norm_in_units(fh_call *call, const fh_view *out, const fh_view *input,
                               double order) {
  const fh_per_row unit = fh_add_per_row(call, ACL_DOUBLE, input, out->rank);
  const fh_view terms = fh_add_temporary_like(call, ACL_DOUBLE, input);
  const fh_view norms = fh_add_temporary(call, ACL_DOUBLE, out->rank, out->shape);
  add_step(call, &unit.values, input, NULL,
           (fh_reduce_params){FH_REDUCE_NORM, fh_reduce_type(input->dtype),
                              .order = copysign(INFINITY, order)});
  fh_emit_choose_unit(call, &unit.values);
  fh_emit_divide_by_unit(call, input, &unit.column, &terms);
  add_step(call, &norms, &terms, NULL,
           (fh_reduce_params){FH_REDUCE_NORM, ACL_DOUBLE, .order = order});
  fh_emit_multiply_by_unit(call, &norms, &unit.values, out);
}

void fh_emit_reduce(fh_call *call, const fh_view *out, const fh_view *input, const fh_view *factor,
                    fh_reduce_params params) {
  if (fh_view_count(out) == 0) return;
  if (params.op == FH_REDUCE_NORM && has_powers_beyond_range(input, params.order) &&
      fh_view_count(input) > 0) {
    return emit_norm_in_units(call, out, input, params.order);
  }
  add_step(call, out, input, factor, params);
}

void fh_emit_fold(fh_call *call, fh_reduce_op op, const fh_view *out, const fh_view *input) {
  const bool widens = op == FH_REDUCE_PRODUCT && fh_dtype_is_float(out->dtype);
  const fh_dtype compute = widens ? ACL_DOUBLE : fh_reduce_type(input->dtype);
  fh_emit_reduce(call, out, input, NULL, (fh_reduce_params){op, compute});
}

void fh_emit_any_sum(fh_call *call, const fh_view *out, const fh_view *input, double divisor) {
  if (!fh_dtype_is_complex(out->dtype)) return fh_emit_sum(call, out, input, NULL, divisor);
  for (int part = 0; part < 2; part++) {
    const fh_view sums = fh_complex_part(out, part), terms = fh_complex_part(input, part);
    fh_emit_sum(call, &sums, &terms, NULL, divisor);
  }
}

void fh_emit_sum_to_shape(fh_call *call, const fh_view *out, const fh_view *input, double divisor) {
  int order[FH_MAX_RANK], kept = 0, folded = input->rank;
  for (int axis = 0; axis < input->rank; axis++) {
    const int own = axis - (input->rank - out->rank);
    order[own >= 0 && out->shape[own] != 1 ? kept++ : --folded] = axis;
  }
  const fh_view sums = fh_view_squeeze(out), terms = fh_view_permute(input, order);
  fh_emit_any_sum(call, &sums, &terms, divisor);
}

fh_view fh_add_temporary_like(fh_call *call, fh_dtype dtype, const fh_view *view) {
  int order[FH_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7}, inverse[FH_MAX_RANK];
  fh_sort_into_memory_order(order, view->rank, view);
  for (int axis = 0; axis < FH_MAX_RANK; axis++) inverse[order[axis]] = axis;
  const fh_view sorted = fh_view_permute(view, order);
  const fh_view made = fh_add_temporary(call, dtype, sorted.rank, sorted.shape);
  return fh_view_permute(&made, inverse);
}

fh_view fh_as_column(const fh_view *values, const fh_view *rows) {
  fh_view column = *values;
  for (; column.rank < rows->rank; column.rank++) {
    column.shape[column.rank] = 1;
    column.stride[column.rank] = 0;
  }
  return column;
}

fh_per_row fh_add_per_row(fh_call *call, fh_dtype dtype, const fh_view *rows, int rank) {
  const fh_view values = fh_add_temporary(call, dtype, rank, rows->shape);
  return (fh_per_row){values, fh_as_column(&values, rows)};
}

int64_t fh_row_length(const fh_view *rows, int rank) {
  int64_t length = 1;
  for (int axis = rank; axis < rows->rank; axis++) length *= rows->shape[axis];
  return length;
}
