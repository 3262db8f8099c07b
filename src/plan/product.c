// The gemm primitive takes FP32 and narrower. A complex product is four real ones, and DOUBLE and
// integer products, which no NPU's matrix unit has, are plain sums of their terms.
#include "plan/product.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/lower/lower.h"
#include "plan/map.h"
#include "plan/product.ops.h"
#include "plan/reduce.h"

// `a` and `b` have the axes of `sums`, and then those to sum over.
static void emit_integer_sums(fh_call *call, const fh_view *sums, const fh_view *a,
                              const fh_view *b, int axis) {
  const int64_t count = fh_view_count(a);
  if (count <= FH_LOWERED_TILE || axis == sums->rank) {
    const fh_view terms = fh_add_temporary(call, ACL_INT64, a->rank, a->shape);
    fh_emit_multiply_terms(call, a, b, &terms);
    return fh_emit_sum(call, sums, &terms, NULL, 1);
  }
  const int64_t size = sums->shape[axis], tile = fh_max(FH_LOWERED_TILE / (count / size), 1);
  for (int64_t first = 0; first < size && fh_call_ok(call); first += tile) {
    fh_view parts[] = {*sums, *a, *b};
    for (size_t i = 0; i < FH_COUNT_OF(parts); i++) {
      parts[i] = fh_view_slice(&parts[i], axis, first, fh_min(tile, size - first), 1);
    }
    emit_integer_sums(call, &parts[0], &parts[1], &parts[2], axis + 1);
  }
}

static fh_view batch_of(const fh_view *view, int rank, int64_t index) {
  return view->rank < rank ? *view : fh_view_select(view, 0, view->shape[0] > 1 ? index : 0);
}

static void emit_plain_sums(fh_call *call, const fh_view *sums, const fh_view *a, const fh_view *b,
                            bool reduces) {
  const int rank = sums->rank + reduces + 1;
  if (rank > FH_MAX_RANK) {
    for (int64_t i = 0; i < sums->shape[0] && fh_call_ok(call); i++) {
      const fh_view one = fh_view_select(sums, 0, i);
      const fh_view left = batch_of(a, rank - 1, i), right = batch_of(b, rank - 1, i);
      emit_plain_sums(call, &one, &left, &right, reduces);
    }
    return;
  }
  // Both become [..., M, N, R, K].
  fh_view left = fh_view_insert_axis(a, a->rank - 1, 1);
  fh_view right = fh_view_transpose(b, b->rank - 2, b->rank - 1);
  right = fh_view_insert_axis(&right, right.rank - 2, 1);
  int64_t shape[FH_MAX_RANK];
  for (int axis = 0; axis < sums->rank; axis++) shape[axis] = sums->shape[axis];
  shape[rank - 1] = a->shape[a->rank - 1];
  if (reduces) {
    shape[rank - 2] = fh_max(a->shape[a->rank - 3], b->shape[b->rank - 3]);
    left = fh_view_move_axis(&left, left.rank - 4, left.rank - 2);
    right = fh_view_move_axis(&right, right.rank - 4, right.rank - 2);
  }
  fh_view_broadcast(&left, rank, shape, &left);
  fh_view_broadcast(&right, rank, shape, &right);
  if (!fh_expect_countable(call, &left)) return;
  if (sums->dtype == ACL_INT64) return emit_integer_sums(call, sums, &left, &right, 0);
  fh_emit_sum(call, sums, &left, &right, 1);
}

static void emit_complex_sums(fh_call *call, const fh_view *sums, const fh_view *a,
                              const fh_view *b, bool reduces) {
  const fh_number minus_one = fh_number_from_integer(-1);
  for (int of_a = 0; of_a < 2 && fh_call_ok(call); of_a++) {
    for (int of_b = 0; of_b < 2; of_b++) {
      const fh_view out = fh_complex_part(sums, of_a ^ of_b);
      const fh_view left = fh_complex_part(a, of_a), right = fh_complex_part(b, of_b);
      fh_emit_product(call, &(fh_product){&out, &left, &right, of_a ? &out : NULL,
                                          of_a && of_b ? &minus_one : NULL, .reduces = reduces});
    }
  }
}

static fh_view emit_sums(fh_call *call, const fh_product *p, fh_dtype type) {
  const fh_view sums = fh_add_temporary(call, type, p->out->rank, p->out->shape);
  const fh_view a = fh_emit_as(call, p->a, type), b = fh_emit_as(call, p->b, type);
  if (!fh_call_ok(call)) return sums;
  if (fh_dtype_is_complex(type)) {
    emit_complex_sums(call, &sums, &a, &b, p->reduces);
  } else if (type == ACL_FLOAT) {
    fh_emit_gemm(call, &(fh_gemm){&sums, &a, &b, .reduces = p->reduces, .alpha = 1});
  } else {
    emit_plain_sums(call, &sums, &a, &b, p->reduces);
  }
  return sums;
}

static bool is_zero(const fh_number *number) { return number->real == 0 && number->imag == 0; }

static bool expect_factor(fh_call *call, const char *name, const fh_number *factor, fh_dtype type) {
  if (factor->imag != 0 && !fh_dtype_is_complex(type)) {
    return fh_refuse(call, "%s is complex; expected a real number, as the tensors are", name);
  }
  return true;
}

static bool suits_gemm(const fh_product *p) {
  const fh_view *const views[] = {p->out, p->a, p->b, p->addend ? p->addend : p->out};
  for (size_t i = 0; i < FH_COUNT_OF(views); i++) {
    if (!fh_dtype_in(views[i]->dtype, FH_FLOATS)) return false;
  }
  return true;
}

void fh_emit_product(fh_call *call, const fh_product *p) {
  static const fh_number one = {ACL_INT64, .real = 1, .integer = 1};
  const fh_number *alpha = p->alpha ? p->alpha : &one, *beta = p->beta ? p->beta : &one;
  if (suits_gemm(p) && alpha->imag == 0 && beta->imag == 0) {
    return fh_emit_gemm(
        call, &(fh_gemm){p->out, p->a, p->b, p->addend, .reduces = p->reduces, (float)alpha->real,
                         p->addend ? (float)beta->real : 0, p->may_round});
  }
  fh_dtype result = fh_promote(p->a->dtype, p->b->dtype);
  if (p->addend) result = fh_promote(result, p->addend->dtype);
  const fh_dtype type = fh_kind_of(result) < FH_KIND_FLOAT ? ACL_INT64 : fh_compute_type(result);
  if (!fh_expect_can_hold(call, p->out, result) || !expect_factor(call, "alpha", alpha, type) ||
      !expect_factor(call, "beta", beta, type) || fh_view_count(p->out) == 0) {
    return;
  }
  const fh_number whole[] = {fh_number_from_integer(alpha->integer),
                             fh_number_from_integer(beta->integer)};
  if (type == ACL_INT64) alpha = &whole[0], beta = &whole[1];  // truncated, as PyTorch's are
  const bool multiplies = !is_zero(alpha) && fh_view_count(p->a) > 0 && fh_view_count(p->b) > 0;
  const fh_view sums = multiplies ? emit_sums(call, p, type) : *p->out;
  fh_emit_finish_product(call, type, multiplies ? &sums : NULL, is_zero(beta) ? NULL : p->addend,
                         alpha, beta, p->out);
}
