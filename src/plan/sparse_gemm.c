#include "plan/sparse_gemm.h"

#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/indexing.h"
#include "plan/map.h"

static bool has_contiguous_rows(const fh_view *view) {
  return view->shape[view->rank - 1] == 1 || view->stride[view->rank - 1] == 1;
}

static fh_view emit_contiguous_rows(fh_call *call, const fh_view *view) {
  return has_contiguous_rows(view) ? *view : fh_emit_dense(call, view);
}

static void emit_without_terms(fh_call *call, const fh_view *out, const fh_sparse_terms *terms) {
  const int axis = out->rank - 2;
  if (terms->negative != FH_NEGATIVE_DROPS_TERM) {
    fh_emit_index_check(call, terms->to, out->shape[axis], terms->negative == FH_NEGATIVE_WRAPS);
    if (terms->from) fh_emit_index_check(call, terms->from, terms->source->shape[axis], false);
  }
  if (!terms->addend) {
    fh_emit_zeros(call, out);
  } else if (terms->addend != out) {
    fh_emit_copy(call, out, terms->addend);
  }
}

void fh_emit_sparse_gemm(fh_call *call, const fh_view *out, fh_sparse_terms terms) {
  const int64_t count = terms.to->shape[0];
  if (count == 0 || fh_view_count(out) == 0 || fh_view_count(terms.source) == 0) {
    return emit_without_terms(call, out, &terms);
  }
  const bool is_direct = has_contiguous_rows(out);
  const fh_view sums = is_direct ? *out : fh_add_temporary(call, out->dtype, out->rank, out->shape);
  const fh_view source = emit_contiguous_rows(call, terms.source);
  const int64_t words = fh_sparse_workspace_words(out->shape[out->rank - 2], count);
  const fh_view workspace = fh_add_temporary(call, ACL_INT64, 1, &words);
  fh_operand operands[FH_SPARSE_OPERANDS] = {
      [FH_SPARSE_OUT] = fh_writes(&sums),
      [FH_SPARSE_SOURCE] = fh_operand_of(&source, terms.from ? FH_READ | FH_PARTLY : FH_READ),
      [FH_SPARSE_TO] = fh_reads(terms.to),
      [FH_SPARSE_FROM] = fh_reads(terms.from),
      [FH_SPARSE_WORKSPACE] = fh_writes(&workspace),
  };
  if (terms.addend) {
    const fh_view addend = emit_contiguous_rows(call, terms.addend);
    operands[FH_SPARSE_ADDEND] = fh_reads(&addend);
  }
  if (terms.weights) {
    const fh_view weights = fh_emit_as(call, terms.weights, fh_compute_type(out->dtype));
    operands[FH_SPARSE_WEIGHTS] = fh_reads(&weights);
  }
  const fh_sparse_gemm params = {terms.negative};
  fh_add_step(call, FH_PRIM_SPARSE_GEMM, FH_SPARSE_OPERANDS, operands, &params, sizeof params);
  if (!is_direct) fh_emit_copy(call, out, &sums);
}
