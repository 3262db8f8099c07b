// A gather, a product and an adding scatter, for a tile of terms at a time.
#include "prim/sparse_gemm.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/indexing.h"
#include "plan/lower/lower.h"
#include "plan/lower/sparse_gemm.ops.h"
#include "plan/map.h"

static fh_view emit_kept(fh_call *call, const fh_view *index, const fh_view *to) {
  const fh_view kept = fh_add_temporary(call, ACL_INT64, 1, to->shape);
  fh_emit_unless_dropped(call, index, to, &kept);
  return kept;
}

static fh_view column_of(const fh_view *list, int64_t first, int64_t count) {
  const fh_view part = fh_view_slice(list, 0, first, count, 1);
  return fh_view_insert_axis(&part, 1, 1);
}

// `from` may be null.
static fh_view emit_terms(fh_call *call, const fh_step *step, const fh_view *from, int64_t first,
                          int64_t count) {
  const fh_view *source = fh_view_of(step, FH_SPARSE_SOURCE);
  const fh_view *weights = fh_optional_view(step, FH_SPARSE_WEIGHTS);
  const fh_dtype type = fh_compute_type(source->dtype);
  const int axis = source->rank - 2;
  const fh_view index = fh_view_slice(from ? from : source, from ? 0 : axis, first, count, 1);
  const fh_view rows = from ? fh_emit_taken(call, source, axis, &index) : index;
  const fh_view weight = weights ? column_of(weights, first, count)
                                 : fh_add_number(call, "1", type, fh_number_from_integer(1));
  const fh_view to = column_of(fh_view_of(step, FH_SPARSE_TO), first, count);
  const bool drops = ((const fh_sparse_gemm *)step->params)->negative == FH_NEGATIVE_DROPS_TERM;
  const fh_view terms = fh_add_temporary(call, type, rows.rank, rows.shape);
  fh_emit_weigh_term(call, type, &rows, &weight, &to, drops, &terms);
  return terms;
}

void fh_lower_sparse_gemm(fh_call *call, const fh_step *step) {
  const fh_negative_rule negative = ((const fh_sparse_gemm *)step->params)->negative;
  const fh_view *out = fh_view_of(step, FH_SPARSE_OUT),
                *addend = fh_optional_view(step, FH_SPARSE_ADDEND);
  const fh_view *to = fh_view_of(step, FH_SPARSE_TO),
                *from = fh_optional_view(step, FH_SPARSE_FROM);
  const int axis = out->rank - 2;
  fh_view kept_to, kept_from;
  if (negative == FH_NEGATIVE_DROPS_TERM) {
    if (from) kept_from = emit_kept(call, from, to), from = &kept_from;
    kept_to = emit_kept(call, to, to), to = &kept_to;
  }
  // These give a fault its position among all the terms, and not within a tile.
  fh_emit_index_check(call, to, out->shape[axis], negative == FH_NEGATIVE_WRAPS);
  if (from) fh_emit_index_check(call, from, fh_view_of(step, FH_SPARSE_SOURCE)->shape[axis], false);

  const fh_view sums = fh_add_temporary(call, fh_compute_type(out->dtype), out->rank, out->shape);
  addend ? fh_emit_convert(call, &sums, addend) : fh_emit_zeros(call, &sums);
  const int64_t tile = fh_max(FH_LOWERED_TILE / (fh_view_count(out) / out->shape[axis]), 1);
  for (int64_t first = 0; first < to->shape[0] && fh_call_ok(call); first += tile) {
    const int64_t count = fh_min(tile, to->shape[0] - first);
    const fh_view terms = emit_terms(call, step, from, first, count);
    const fh_view index = fh_view_slice(to, 0, first, count, 1);
    fh_selection selection;
    if (!fh_select_on_axis(call, &selection, &sums, axis, &index)) return;
    selection.indexing.mode = FH_SCATTER_ADD;
    selection.indexing.wraps = true;
    fh_add_scatter_step(call, &selection, &terms);
  }
  fh_emit_convert(call, out, &sums);
}
