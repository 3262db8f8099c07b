#include <math.h>

#include "ops/indexing/embedding.ops.h"
#include "ops/indexing/embedding_bag.ops.h"
#include "ops/indexing/running.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/require.h"
#include "plan/sparse_gemm.h"

enum { SUM, MEAN, MAXIMUM };

// Entries that belong to no bag are owned by one more, which `sizes` includes.
typedef struct {
  int64_t count;
  fh_view owners, to;  // for each entry; `to` is -1 for those
  fh_view sizes;
} bags;

static bool check_arguments(fh_call *call, const fh_embedding_bag_args *args, int64_t count) {
  const int64_t shape[] = {count, args->weight->shape[1]};
  const fh_view *scales = args->per_sample_weights;
  return fh_expect_range(call, "the number of bags", count, 0, INT64_MAX) &&
         fh_expect_same_dtype(call, args->output, args->weight) &&
         fh_expect_shape(call, args->output, 2, shape) &&
         fh_expect_range(call, "the size of bagSize", args->bag_size->shape[0], count,
                         args->offsets->shape[0]) &&
         (args->offset2bag->shape[0] == 0 ||
          fh_expect_shape(call, args->offset2bag, 1, args->indices->shape)) &&
         (args->mode != MAXIMUM || fh_expect_shape(call, args->max_indices, 2, shape)) &&
         (!scales || (fh_expect_range(call, "mode, with perSampleWeights,", args->mode, SUM, SUM) &&
                      fh_expect_shape(call, scales, 1, args->indices->shape)));
}

static void emit_offset_check(fh_call *call, const fh_view *offsets) {
  if (offsets->shape[0] == 0) return;
  const fh_view before = fh_add_like(call, offsets->dtype, offsets);
  const fh_view first = fh_view_select(&before, 0, 0);
  const fh_view rest = fh_view_slice(&before, 0, 1, offsets->shape[0] - 1, 1);
  const fh_view earlier = fh_view_slice(offsets, 0, 0, rest.shape[0], 1);
  const fh_view is_bad = fh_add_like(call, ACL_INT32, offsets);
  fh_emit_zeros(call, &first);
  fh_emit_copy(call, &rest, &earlier);
  fh_emit_check_offsets(call, offsets, &before, &is_bad);
  fh_emit_require(call, &is_bad, "offsets does not start at 0 and ascend");
}

static bags emit_bags(fh_call *call, const fh_embedding_bag_args *args, int64_t count) {
  const fh_view *indices = args->indices;
  emit_offset_check(call, args->offsets);
  const fh_view segments = fh_emit_segments(call, args->offsets, indices->shape[0]);
  bags made = {count, fh_add_like(call, ACL_INT64, indices), fh_add_like(call, ACL_INT64, indices)};
  fh_emit_assign_bags(call, &segments, indices, count, args->padding_idx, &made.owners, &made.to);
  made.sizes = fh_emit_counts(call, &made.owners, count + 1);
  if (args->offset2bag->shape[0] > 0) fh_emit_convert(call, args->offset2bag, &segments);
  const fh_view sizes = fh_view_slice(&made.sizes, 0, 0, count, 1);
  const fh_view given = fh_view_slice(args->bag_size, 0, 0, count, 1);
  const fh_view spare =
      fh_view_slice(args->bag_size, 0, count, args->bag_size->shape[0] - count, 1);
  fh_emit_convert(call, &given, &sizes);
  fh_emit_zeros(call, &spare);
  return made;
}

static void emit_sums(fh_call *call, const fh_embedding_bag_args *args, const bags *made) {
  fh_sparse_terms terms = {
      args->weight,          &made->to, NULL, args->indices, args->per_sample_weights,
      FH_NEGATIVE_DROPS_TERM};
  fh_view shares;
  if (args->mode == MEAN) {
    const fh_view sizes = fh_emit_taken(call, &made->sizes, 0, &made->owners);
    shares = fh_add_like(call, fh_compute_type(args->weight->dtype), &sizes);
    fh_emit_share_of(call, &sizes, &shares);
    terms.weights = &shares;
  }
  fh_emit_sparse_gemm(call, args->output, terms);
}

// Folds the rows of `terms` into their owners, each of which starts from `initial`.
static fh_view emit_fold(fh_call *call, const bags *made, const fh_view *terms,
                         fh_scatter_mode mode, fh_number initial) {
  const fh_view folded =
      fh_add_temporary(call, terms->dtype, 2, (int64_t[]){made->count + 1, terms->shape[1]});
  fh_emit_fill(call, &folded, initial);
  fh_emit_scatter_on_axis(call, &folded, 0, &made->owners, terms, (fh_indexing){.mode = mode});
  return folded;
}

static void emit_unless_empty(fh_call *call, const bags *made, const fh_view *out,
                              const fh_view *folded) {
  const fh_view rows = fh_view_slice(folded, 0, 0, made->count, 1);
  const fh_view sizes = fh_view_slice(&made->sizes, 0, 0, made->count, 1);
  const fh_view column = fh_view_insert_axis(&sizes, 1, 1);
  const fh_dtype type = fh_dtype_is_float(out->dtype) ? fh_compute_type(out->dtype) : ACL_INT64;
  fh_emit_zero_if_empty(call, type, &rows, &column, out);
}

static void emit_maxima(fh_call *call, const fh_embedding_bag_args *args, const bags *made) {
  const int64_t last = args->indices->shape[0] - 1;
  if (last < 0) {
    fh_emit_zeros(call, args->output);
    return fh_emit_zeros(call, args->max_indices);
  }
  const fh_view rows = fh_emit_taken(call, args->weight, 0, args->indices);
  const fh_view largest =
      emit_fold(call, made, &rows, FH_SCATTER_MAXIMUM, fh_number_from_real(-INFINITY));
  emit_unless_empty(call, made, args->output, &largest);

  const fh_view own_largest = fh_emit_taken(call, &largest, 0, &made->owners);
  const fh_view ramp = fh_ramp(last + 1, 0, 1), entries = fh_view_insert_axis(&ramp, 1, 1);
  const fh_view places = fh_add_like(call, last < INT32_MAX ? ACL_INT32 : ACL_INT64, &rows);
  fh_emit_place_if_largest(call, fh_compute_type(rows.dtype), &rows, &own_largest, &entries, last,
                           &places);
  const fh_view first =
      emit_fold(call, made, &places, FH_SCATTER_MINIMUM, fh_number_from_integer(last));
  const fh_view winners = fh_emit_taken(call, args->indices, 0, &first);
  emit_unless_empty(call, made, args->max_indices, &winners);
}

void fh_plan_embedding_bag(fh_call *call, const fh_embedding_bag_args *args) {
  const int64_t count = args->offsets->shape[0] - args->include_last_offset;
  if (!check_arguments(call, args, count)) return;
  if (args->weight->shape[0] == 0) fh_emit_index_check(call, args->indices, 0, false);
  const bags made = emit_bags(call, args, count);
  (args->mode == MAXIMUM ? emit_maxima : emit_sums)(call, args, &made);
}
