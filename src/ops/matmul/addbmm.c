// beta * self + alpha * (a matrix product): of two matrices, batch by batch, or summed over
// batches.
#include "ops/matmul/matmul.ops.h"
#include "plan/cube_math.h"
#include "plan/expect.h"
#include "plan/product.h"

static bool check_factors(fh_call *call, const fh_view *a, const fh_view *b) {
  const bool batches_fit =
      a->rank == 2 || a->shape[0] == b->shape[0] || a->shape[0] == 1 || b->shape[0] == 1;
  if (batches_fit && a->shape[a->rank - 1] == b->shape[b->rank - 2]) return true;
  return fh_refuse(call, "%s has shape %s and %s has shape %s; expected %s",
                   fh_name_of(call, a).text, fh_shape_text(a).text, fh_name_of(call, b).text,
                   fh_shape_text(b).text,
                   batches_fit ? "the first to have as many columns as the second has rows"
                               : "batch sizes that are equal, or one of 1 to broadcast");
}

static bool check_out(fh_call *call, const fh_product *product) {
  const fh_view *a = product->a, *b = product->b;
  const int64_t shape[] = {a->shape[0] == 1 ? b->shape[0] : a->shape[0], a->shape[a->rank - 2],
                           b->shape[b->rank - 1]};
  const int rank = a->rank - product->reduces;
  return fh_expect_shape(call, product->out, rank, shape + 3 - rank);
}

static bool check_addend(fh_call *call, const fh_view *self, const fh_view *out) {
  fh_view repeated;
  return fh_same_shape(self, out) ||
         fh_expect_broadcast(call, self, out->rank, out->shape, &repeated);
}

// Addbmm is stricter than its siblings about `self`, but asks nothing more of an empty one.
static bool check_addbmm_addend(fh_call *call, const fh_view *self, const fh_view *out) {
  if (!fh_expect_same_dtype(call, out, self)) return false;
  const bool is_empty = fh_view_count(self) == 0;
  if (is_empty == (fh_view_count(out) == 0)) return is_empty || check_addend(call, self, out);
  return fh_refuse(call, "self has shape %s and the product %s; expected both empty or neither",
                   fh_shape_text(self).text, fh_shape_text(out).text);
}

static void check_factor_on_chip(fh_call *call, const char *name, const fh_number *factor) {
  const fh_dtype_set listed = FH_NUMBERS_AND_BOOL & ~FH_DT(BF16);
  if (fh_dtype_in(factor->dtype, listed)) return;
  fh_refuse_on_chip(call, "%s has dtype %s; expected %s", name, fh_dtype_name(factor->dtype),
                    fh_dtype_set_text(listed).text);
}

// What Addbmm's page says beyond its rules in the schemas, and those that all products share.
static void check_addbmm_on_chip(fh_call *call, const fh_addbmm_args *args) {
  const fh_dtype a = args->batch1->dtype, b = args->batch2->dtype;
  const fh_dtype dtype = fh_promote(args->self->dtype, fh_promote(a, b));
  check_factor_on_chip(call, "beta", args->beta);
  check_factor_on_chip(call, "alpha", args->alpha);
  if ((a == ACL_BF16) != (b == ACL_BF16)) {
    fh_refuse_on_chip(call, "batch1 has dtype %s and batch2 has %s; BF16 mixes with no other",
                      fh_dtype_name(a), fh_dtype_name(b));
  }
  if (args->cube_math_type == FH_CUBE_USE_HF32 && dtype != ACL_FLOAT) {
    fh_refuse_on_chip(call, "cubeMathType 3 is not supported for %s inputs", fh_dtype_name(dtype));
  }
}

static void plan_scaled(fh_call *call, const fh_product *product) {
  if (check_factors(call, product->a, product->b) && check_out(call, product) &&
      check_addend(call, product->addend, product->out)) {
    fh_emit_product(call, product);
  }
}

void fh_plan_addmm(fh_call *call, const fh_addmm_args *args) {
  plan_scaled(call,
              &(fh_product){args->out, args->mat1, args->mat2, args->self, args->alpha, args->beta,
                            .may_round = fh_cube_math_may_round(args->cube_math_type)});
}

void fh_plan_addmv(fh_call *call, const fh_addmv_args *args) {
  fh_view addend;
  if (!fh_expect_shape(call, args->vec, 1, &args->mat->shape[1]) ||
      !fh_expect_shape(call, args->out, 1, args->mat->shape) ||
      !fh_expect_broadcast(call, args->self, 1, args->mat->shape, &addend)) {
    return;
  }
  const fh_view out = fh_view_insert_axis(args->out, 1, 1);
  const fh_view column = fh_view_insert_axis(args->vec, 1, 1);
  addend = fh_view_insert_axis(&addend, 1, 1);
  fh_emit_product(call, &(fh_product){&out, args->mat, &column, &addend, args->alpha, args->beta,
                                      .may_round = fh_cube_math_may_round(args->cube_math_type)});
}

void fh_plan_addr(fh_call *call, const fh_addr_args *args) {
  const fh_view column = fh_view_insert_axis(args->vec1, 1, 1);
  const fh_view row = fh_view_insert_axis(args->vec2, 0, 1);
  const bool is_zero = args->alpha->real == 0 && args->alpha->imag == 0;
  if (!is_zero || !fh_dtype_is_float(column.dtype)) {
    return plan_scaled(
        call, &(fh_product){args->out, &column, &row, args->self, args->alpha, args->beta});
  }
  // Unlike the other products, torch.addr reads its factors even then, so their NaNs show.
  const fh_view scaled = fh_add_temporary(call, column.dtype, 2, column.shape);
  fh_emit_times_zero(call, &column, &scaled);
  plan_scaled(call, &(fh_product){args->out, &scaled, &row, args->self, NULL, args->beta});
}

void fh_plan_addbmm(fh_call *call, const fh_addbmm_args *args) {
  fh_product product = {args->out,       args->batch1,
                        args->batch2,    args->self,
                        args->alpha,     args->beta,
                        .reduces = true, .may_round = fh_cube_math_may_round(args->cube_math_type)};
  if (!check_factors(call, product.a, product.b) || !check_out(call, &product) ||
      !check_addbmm_addend(call, product.addend, product.out)) {
    return;
  }
  if (call->chip->family) check_addbmm_on_chip(call, args);
  fh_emit_product(call, &product);
}
