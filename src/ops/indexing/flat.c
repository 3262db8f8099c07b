// The operators that take a tensor as one row of elements.
#include "ops/elementwise/fill.ops.h"
#include "ops/indexing/indexing.ops.h"
#include "ops/indexing/running.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/require.h"

void fh_plan_take(fh_call *call, const fh_take_args *args) {
  if (!fh_expect_same_dtype(call, args->out, args->self)) return;
  const fh_view flat = fh_emit_flat(call, args->self);
  fh_selection selection;
  if (!fh_select_on_axis(call, &selection, &flat, 0, args->index)) return;
  selection.indexing.wraps = true;
  fh_emit_gather(call, args->out, &selection);
}

void fh_plan_inplace_put(fh_call *call, const fh_inplace_put_args *args) {
  const int64_t count = fh_view_count(args->index);
  if (!fh_expect_same_dtype(call, args->source, args->self_ref) ||
      !fh_expect_range(call, "the size of source", fh_view_count(args->source), count, count)) {
    return;
  }
  const fh_view flat = fh_emit_flat(call, args->self_ref);
  const fh_view source =
      fh_emit_reshaped(call, args->source, args->index->rank, args->index->shape);
  const fh_scatter_mode mode = args->accumulate ? FH_SCATTER_ADD : FH_SCATTER_REPLACE;
  fh_emit_scatter_on_axis(call, &flat, 0, args->index, &source,
                          (fh_indexing){.wraps = true, .mode = mode});
  if (flat.slot != args->self_ref->slot) fh_emit_copy_reshaped(call, args->self_ref, &flat);
}

// Drops the trailing axes along which the mask repeats, and returns how many elements they hold.
static int64_t take_repeated_axes(fh_view *mask) {
  int64_t width = 1;
  while (mask->rank > 0 && mask->stride[mask->rank - 1] == 0) width *= mask->shape[--mask->rank];
  return width;
}

// The k-th true entry of the mask takes the k-th run of `source`. A run is as many elements as
// share that entry, such as a token's embedding.
void fh_plan_inplace_masked_scatter(fh_call *call, const fh_inplace_masked_scatter_args *args) {
  const fh_view *self = args->self_ref;
  fh_view mask;
  if (!fh_expect_same_dtype(call, args->source, self) ||
      !fh_expect_broadcast(call, args->mask, self->rank, self->shape, &mask) ||
      fh_view_count(self) == 0) {
    return;
  }
  const int64_t width = take_repeated_axes(&mask), runs = fh_view_count(args->source) / width;
  const fh_view flags = fh_add_like(call, ACL_UINT8, &mask);
  fh_emit_ones_where(call, &mask, &flags);
  const fh_view flat_flags = fh_emit_flat(call, &flags);
  const fh_view places = fh_emit_running_sums(call, &flat_flags);
  const fh_view total = fh_view_select(&places, 0, places.shape[0] - 1);
  const fh_view is_short = fh_add_like(call, ACL_INT32, &total);
  fh_emit_exceeds(call, &total, runs, &is_short);
  fh_emit_require(call, &is_short, "source has fewer elements than mask selects");
  if (runs == 0) return;

  fh_emit_count_to_place(call, &places);
  const fh_view flat = fh_emit_flat(call, args->source);
  const fh_view whole_runs = fh_view_slice(&flat, 0, 0, runs * width, 1);
  const fh_view table = fh_view_split_axis(&whole_runs, 0, runs);
  const fh_view taken = fh_emit_taken(call, &table, 0, &places);
  const fh_view spread = fh_emit_reshaped(call, &taken, self->rank, self->shape);
  fh_emit_masked_fill(call, fh_compute_type(self->dtype), self, args->mask, &spread);
}
