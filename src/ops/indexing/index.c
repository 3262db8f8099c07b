// NumPy's advanced indexing, to read and to write.
#include <inttypes.h>
#include <stdio.h>

#include "ops/indexing/indexing.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/mask.h"

#define INDEX_DTYPES (FH_INDICES | FH_DT(BOOL))

// One way to read the list: an index of shape [0] is either ":" or really empty.
typedef struct {
  const fh_view *self, *out;
  int count;
  const fh_view *indices[FH_MAX_RANK];  // those that are not ":"
  int axes[FH_MAX_RANK];                // the first of self that each covers
  unsigned covered;                     // the set of all such axes
  int mask_count;
  // The shape that the indices broadcast to, and where it lies in the result.
  int rank, first_axis;
  int64_t shape[FH_MAX_RANK];
  bool masks_set_length;  // nothing but their data explains the last size of `shape`
  char complaint[FH_ERROR_TEXT_BYTES / 2];
} reading;

static bool is_mask(const fh_view *index) { return index->dtype == ACL_BOOL; }
static bool may_be_colon(const fh_view *index) { return index->rank == 1 && index->shape[0] == 0; }

__attribute__((cold, format(printf, 2, 3))) static bool complain(reading *r, const char *format,
                                                                 ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(r->complaint, sizeof r->complaint, format, args);
  va_end(args);
  return false;
}

static bool add_index(reading *r, int number, const fh_view *index, int axis) {
  if (!fh_dtype_in(index->dtype, INDEX_DTYPES)) {
    return complain(r, "indices[%d] has dtype %s; expected %s", number, fh_dtype_name(index->dtype),
                    fh_dtype_set_text(INDEX_DTYPES).text);
  }
  if (is_mask(index) && index->rank == 0) {
    return complain(r, "indices[%d] is a mask of rank 0; expected rank 1 or more", number);
  }
  if (is_mask(index) && !fh_view_has_shape(index, index->rank, r->self->shape + axis)) {
    return complain(r, "indices[%d] is a mask of shape %s; expected %s, the axes of self it covers",
                    number, fh_shape_text(index).text,
                    fh_dims_text(index->rank, r->self->shape + axis).text);
  }
  if (!is_mask(index) && !fh_broadcast_shape(&r->rank, r->shape, index)) {
    return complain(r, "indices[%d] has shape %s, which does not broadcast with those before it",
                    number, fh_shape_text(index).text);
  }
  r->mask_count += is_mask(index);
  r->indices[r->count] = index;
  r->axes[r->count++] = axis;
  return true;
}

static bool place_indices(reading *r, fh_view_list list, unsigned colons) {
  r->count = r->mask_count = r->rank = 0;
  r->covered = 0;
  for (int i = 0, axis = 0; i < list.count; i++) {
    const fh_view *index = &list.views[i];
    const int axes = is_mask(index) ? index->rank : 1;
    if (axis + axes > r->self->rank) {
      return complain(r, "indices[%d] reaches axis %d, but self has shape %s", i, axis + axes - 1,
                      fh_shape_text(r->self).text);
    }
    if (!(colons >> i & 1)) {
      if (!add_index(r, i, index, axis)) return false;
      r->covered |= ((1U << axes) - 1) << axis;
    }
    axis += axes;
  }
  // The indices' shape stays where their axes were if those are adjacent, and else goes first.
  const int first = r->count > 0 ? r->axes[0] : 0;
  const unsigned run = r->covered >> first;
  r->first_axis = (run & (run + 1)) == 0 ? first : 0;
  return true;
}

// A mask acts as an index whose one size is its count of true elements. Only `out` tells that.
static bool take_length_from_out(reading *r) {
  const int64_t length = r->out->shape[r->first_axis + r->rank - 1];
  r->shape[r->rank - 1] = length;
  for (int i = 0; i < r->count; i++) {
    if (is_mask(r->indices[i]) && fh_view_count(r->indices[i]) >= length) return true;
  }
  return complain(r, "out has shape %s, but no mask can have %" PRId64 " true elements",
                  fh_shape_text(r->out).text, length);
}

static void begin_selection(const reading *r, fh_selection *selection) {
  fh_selection_begin(selection, r->self);
  for (int axis = 0; axis < r->first_axis; axis++) {
    fh_selection_append(selection, axis, r->self->shape[axis]);
  }
  for (int i = 0; i < r->rank; i++) fh_selection_append(selection, FH_WALKS_NONE, r->shape[i]);
}

static void end_selection(const reading *r, fh_selection *selection) {
  for (int axis = r->first_axis; axis < r->self->rank; axis++) {
    if (!(r->covered >> axis & 1)) fh_selection_append(selection, axis, r->self->shape[axis]);
  }
}

static bool fit_out(reading *r) {
  if (r->mask_count > 0 && r->rank == 0) r->shape[r->rank++] = 1;
  const int rank = r->self->rank - __builtin_popcount(r->covered) + r->rank;
  if (rank != r->out->rank) {
    return complain(r, "out has shape %s; expected rank %d", fh_shape_text(r->out).text, rank);
  }
  r->masks_set_length = r->mask_count > 0 && r->shape[r->rank - 1] == 1;
  if (r->masks_set_length && !take_length_from_out(r)) return false;
  fh_selection result;
  begin_selection(r, &result);
  end_selection(r, &result);
  return fh_view_has_shape(r->out, rank, result.shape) ||
         complain(r, "out has shape %s; expected %s", fh_shape_text(r->out).text,
                  fh_dims_text(rank, result.shape).text);
}

// Prefers ":" wherever `out` allows it.
static bool read_indices(fh_call *call, reading *r, fh_view_list list) {
  unsigned candidates = 0;
  for (int i = 0; i < list.count; i++) candidates |= (unsigned)may_be_colon(&list.views[i]) << i;
  for (unsigned colons = candidates;; colons = (colons - 1) & candidates) {
    if (place_indices(r, list, colons) && fit_out(r)) return true;
    if (colons == 0) break;
  }
  // The complaint to make is that about the preferred reading.
  if (place_indices(r, list, candidates)) fit_out(r);
  return fh_refuse(call, "%s", r->complaint);
}

// Masks become their coordinates, which then broadcast like any other indices.
static void plan_gather(fh_call *call, const reading *r) {
  const fh_view *masks[FH_MAX_RANK];
  fh_view places = {0};
  for (int i = 0, found = 0; i < r->count; i++) {
    if (is_mask(r->indices[i])) masks[found++] = r->indices[i];
  }
  if (r->mask_count > 0) {
    places =
        fh_emit_locate(call, r->mask_count, masks, r->shape[r->rank - 1], !r->masks_set_length);
  }
  fh_selection selection;
  begin_selection(r, &selection);
  selection.indexing.wraps = true;
  for (int i = 0, row = 0; i < r->count; i++) {
    const fh_view *index = r->indices[i];
    if (!is_mask(index)) fh_selection_pick(&selection, r->axes[i], index);
    for (int axis = 0; is_mask(index) && axis < index->rank; axis++) {
      const fh_view coordinates = fh_view_select(&places, 0, row++);
      fh_selection_pick(&selection, r->axes[i] + axis, &coordinates);
    }
  }
  end_selection(r, &selection);
  fh_emit_gather(call, r->out, &selection);
}

// A lone mask needs no coordinates, but they pay when it is applied many times over.
static bool suits_compress(const reading *r) {
  enum { MOST_PASSES = 16 };
  int64_t passes = 1;
  for (int axis = 0; axis < r->axes[0]; axis++) passes *= r->self->shape[axis];
  return r->count == 1 && r->mask_count == 1 && passes <= MOST_PASSES;
}

void fh_plan_index(fh_call *call, const fh_index_args *args) {
  const fh_view *self = args->self, *out = args->out;
  const fh_view_list list = args->indices;
  const fh_view source = fh_at_least_rank_1(self);
  if (!fh_expect_same_dtype(call, out, self) ||
      !fh_expect_range(call, "the length of indices", list.count, self->rank == 0, source.rank)) {
    return;
  }
  reading r;
  r.self = &source;
  r.out = out;
  if (!read_indices(call, &r, list)) return;
  if (r.count == 0) {
    fh_emit_copy(call, out, &source);
  } else if (suits_compress(&r)) {
    fh_emit_compress(call, out, &source, r.axes[0], r.indices[0]);
  } else {
    plan_gather(call, &r);
  }
}

// There is no `out` to settle what shape [0] means. torch_npu gives ":" the dtype of self, and
// never puts it last; and an index that is really empty must broadcast with the others.
static unsigned find_colons(const fh_view *self, fh_view_list list) {
  bool may_be_empty = true;
  for (int i = 0; i < list.count; i++) {
    const fh_view *index = &list.views[i];
    may_be_empty &= index->rank == 0 || index->shape[index->rank - 1] <= 1;
  }
  unsigned colons = 0;
  for (int i = 0; i < list.count; i++) {
    const fh_view *index = &list.views[i];
    const bool is_as_passed = index->dtype == self->dtype && i + 1 < list.count;
    if (may_be_colon(index) &&
        (is_as_passed || !may_be_empty || !fh_dtype_in(index->dtype, FH_INDICES))) {
      colons |= 1U << i;
    }
  }
  return colons;
}

void fh_plan_index_put_impl(fh_call *call, const fh_index_put_impl_args *args) {
  const fh_view target = fh_at_least_rank_1(args->self_ref);
  const fh_view_list list = args->indices;
  if (!fh_expect_range(call, "the length of indices", list.count, 0, target.rank)) return;
  reading r;
  r.self = &target;
  if (!place_indices(&r, list, find_colons(&target, list))) {
    fh_refuse(call, "%s", r.complaint);
    return;
  }
  if (r.mask_count > 0) fh_refuse(call, "indices holds a mask, which is not implemented");
  if (!fh_expect_range(call, "the rank of selfRef[indices]", target.rank - r.count + r.rank, 0,
                       FH_MAX_RANK)) {
    return;
  }
  fh_selection selection;
  begin_selection(&r, &selection);
  selection.indexing.wraps = true;
  selection.indexing.mode = args->accumulate ? FH_SCATTER_ADD : FH_SCATTER_REPLACE;
  for (int i = 0; i < r.count; i++) fh_selection_pick(&selection, r.axes[i], r.indices[i]);
  end_selection(&r, &selection);
  const fh_view values = fh_without_leading_ones(args->values, selection.rank);
  fh_emit_scatter(call, &selection, &values);
}
