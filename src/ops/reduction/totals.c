// Sums and products.
#include "base/arith.h"
#include "ops/reduction/arguments.h"
#include "ops/reduction/totals.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/scan.h"

static bool expect_total(fh_call *call, const fh_view *self, fh_ints dims, bool keep_dim,
                         fh_dtype dtype, const fh_view *out, fh_folding *folding) {
  return fh_expect_dtype(call, out, dtype) &&
         fh_expect_folding(call, "dims", dims, keep_dim, self, out, folding);
}

static void emit_total(fh_call *call, const fh_folding *folding, double divisor) {
  const fh_view terms = fh_emit_terms(call, &folding->input, folding->out.dtype);
  fh_emit_any_sum(call, &folding->out, &terms, divisor);
}

void fh_plan_reduce_sum(fh_call *call, const fh_reduce_sum_args *args) {
  fh_folding folding;
  if (expect_total(call, args->self, args->dims, args->keep_dim, args->dtype, args->out,
                   &folding)) {
    emit_total(call, &folding, 1);
  }
}

void fh_plan_mean(fh_call *call, const fh_mean_args *args) {
  fh_folding folding;
  if (expect_total(call, args->self, args->dims, args->keep_dim, args->dtype, args->out,
                   &folding)) {
    emit_total(call, &folding, (double)folding.length);
  }
}

void fh_plan_reduce_nansum(fh_call *call, const fh_reduce_nansum_args *args) {
  fh_view terms = *args->self;
  if (fh_kind_of(terms.dtype) >= FH_KIND_FLOAT) {
    terms = fh_add_temporary_like(call, terms.dtype, args->self);
    fh_emit_zero_nans(call, fh_compute_type(terms.dtype), args->self, &terms);
  }
  fh_plan_reduce_sum(
      call, &(fh_reduce_sum_args){&terms, args->dims, args->keep_dim, args->dtype, args->out});
}

void fh_plan_trace(fh_call *call, const fh_trace_args *args) {
  fh_view diagonal = *args->self;
  diagonal.rank = 1;
  diagonal.shape[0] = fh_min(diagonal.shape[0], diagonal.shape[1]);
  diagonal.stride[0] = diagonal.shape[0] > 1 ? diagonal.stride[0] + diagonal.stride[1] : 0;
  fh_plan_reduce_sum(call, &(fh_reduce_sum_args){&diagonal, .dtype = args->out->dtype, args->out});
}

// The last of the running products of each row.
static void emit_complex_product(fh_call *call, const fh_folding *folding, const fh_view *terms) {
  if (folding->length == 0) return fh_emit_fill(call, &folding->out, fh_number_from_integer(1));
  const int64_t shape[] = {fh_view_count(&folding->out), folding->length};
  fh_view rows = fh_emit_dense(call, terms);
  if (shape[0] == 0 || !fh_call_ok(call) || !fh_view_reshape(&rows, 2, shape, &rows)) return;
  const fh_view running = fh_emit_doubling_scan(call, FH_REDUCE_PRODUCT, ACL_COMPLEX128, &rows);
  fh_view products = fh_view_select(&running, 1, folding->length - 1);
  if (fh_view_reshape(&products, folding->out.rank, folding->out.shape, &products)) {
    fh_emit_convert(call, &folding->out, &products);
  }
}

static void plan_product(fh_call *call, const fh_view *self, fh_ints dims, bool keep_dim,
                         fh_dtype dtype, const fh_view *out) {
  fh_folding folding;
  if (!expect_total(call, self, dims, keep_dim, dtype, out, &folding)) return;
  const fh_view terms = fh_emit_terms(call, &folding.input, dtype);
  if (fh_dtype_is_complex(dtype)) return emit_complex_product(call, &folding, &terms);
  fh_emit_fold(call, FH_REDUCE_PRODUCT, &folding.out, &terms);
}

void fh_plan_prod(fh_call *call, const fh_prod_args *args) {
  plan_product(call, args->self, (fh_ints){0}, false, args->dtype, args->out);
}

void fh_plan_prod_dim(fh_call *call, const fh_prod_dim_args *args) {
  plan_product(call, args->self, (fh_ints){1, &args->dim}, args->keep_dim, args->dtype, args->out);
}

void fh_plan_log_sum_exp(fh_call *call, const fh_log_sum_exp_args *args) {
  fh_folding folding;
  if (!fh_expect_can_hold(call, args->out, args->self->dtype) ||
      !fh_expect_folding(call, "dims", args->dims, args->keep_dim, args->self, args->out,
                         &folding)) {
    return;
  }
  const fh_view *x = &folding.input;
  const fh_dtype type = fh_compute_type(fh_promote(x->dtype, folding.out.dtype));
  const fh_dtype real_type = fh_part_type(type);
  const fh_per_row top = fh_add_per_row(call, real_type, x, folding.out.rank);
  if (folding.length == 0) {
    fh_emit_zeros(call, &top.values);
  } else {
    const fh_view reals = fh_dtype_is_complex(x->dtype) ? fh_complex_part(x, 0) : *x;
    fh_emit_fold(call, FH_REDUCE_MAX, &top.values, &reals);
    fh_emit_keep_finite(call, real_type, &top.values);
  }
  const fh_view terms = fh_add_temporary_like(call, type, x);
  const fh_view sums = fh_add_temporary(call, type, folding.out.rank, folding.out.shape);
  fh_emit_exp_from_top(call, type, x, &top.column, &terms);
  fh_emit_any_sum(call, &sums, &terms, 1);
  fh_emit_log_from_top(call, type, &sums, &top.values, &folding.out);
}
