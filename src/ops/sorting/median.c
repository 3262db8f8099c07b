#include <math.h>

#include "ops/sorting/median.ops.h"
#include "ops/sorting/rows.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/sort.h"

// Writes the positions alone.
typedef void median_finder(fh_call *call, const fh_sorted_rows *rows);

static fh_sort_params lower_middle(const fh_sorted_rows *rows) {
  return (fh_sort_params){.first = (fh_last_size(&rows->keys) - 1) / 2};
}

// An argmax finds the first NaN, if there is one.
static void find_median(fh_call *call, const fh_sorted_rows *rows) {
  const fh_view *keys = &rows->keys;
  const int last = keys->rank - 1;
  fh_emit_sort(call, &rows->positions, keys, lower_middle(rows));
  if (!fh_dtype_is_float(keys->dtype)) return;
  const fh_view places = fh_add_like(call, ACL_INT64, &rows->positions);
  const fh_view largest = fh_add_like(call, keys->dtype, &rows->positions);
  const fh_view folded = fh_view_select(&places, last, 0);
  fh_emit_reduce(call, &folded, keys, NULL,
                 (fh_reduce_params){FH_REDUCE_ARGMAX, fh_reduce_type(keys->dtype)});
  fh_emit_take_along(call, &largest, keys, last, &places);
  fh_emit_prefer_nan(call, &rows->positions, &largest, &places);
}

// NaNs sort last, so the middle of the numbers is somewhere in the first half of the order.
static void find_nan_median(fh_call *call, const fh_sorted_rows *rows) {
  const fh_view *keys = &rows->keys;
  const int last = keys->rank - 1;
  if (!fh_dtype_is_float(keys->dtype)) return find_median(call, rows);
  const fh_view is_number = fh_add_like(call, ACL_BOOL, keys);
  const fh_view middle = fh_add_like(call, ACL_INT64, &rows->positions);
  const fh_view folded = fh_view_select(&middle, last, 0);
  fh_emit_mark_numbers(call, fh_compute_type(keys->dtype), keys, &is_number);
  fh_emit_sum(call, &folded, &is_number, NULL, 1);
  fh_emit_middle_of_numbers(call, &middle, keys->shape[last]);
  const fh_view half = fh_view_slice(keys, last, 0, lower_middle(rows).first + 1, 1);
  const fh_view order = fh_add_like(call, ACL_INT64, &half);
  fh_emit_sort(call, &order, keys, (fh_sort_params){0});
  fh_emit_take_along(call, &rows->positions, &order, last, &middle);
}

static void plan_along(fh_call *call, median_finder *find, const fh_view *self, int64_t dim,
                       const fh_view *values, const fh_view *indices) {
  fh_sorted_rows rows;
  if (!fh_expect_sorted_rows(call, self, dim, 1, values, indices, &rows) ||
      !fh_expect_range(call, "the size of self on dim", fh_last_size(&rows.keys), 1, INT64_MAX) ||
      fh_view_count(self) == 0) {
    return;
  }
  find(call, &rows);
  fh_emit_take_along(call, &rows.values, &rows.keys, rows.keys.rank - 1, &rows.positions);
}

static void plan_whole(fh_call *call, median_finder *find, const fh_view *self,
                       const fh_view *out) {
  fh_view value;
  if (!fh_expect_same_dtype(call, out, self) ||
      !fh_expect_shape_loosely(call, out, 0, out->shape, &value)) {
    return;
  }
  if (fh_view_count(self) == 0) return fh_emit_fill(call, &value, fh_number_from_real(NAN));
  const fh_view flat = fh_emit_flat(call, self), index = fh_add_like(call, ACL_INT64, &value);
  plan_along(call, find, &flat, 0, &value, &index);
}

void fh_plan_median(fh_call *call, const fh_median_args *args) {
  plan_whole(call, find_median, args->self, args->values_out);
}

void fh_plan_nan_median(fh_call *call, const fh_nan_median_args *args) {
  plan_whole(call, find_nan_median, args->self, args->out);
}

void fh_plan_median_dim(fh_call *call, const fh_median_dim_args *args) {
  plan_along(call, find_median, args->self, args->dim, args->values_out, args->indices_out);
}

void fh_plan_nan_median_dim(fh_call *call, const fh_nan_median_dim_args *args) {
  plan_along(call, find_nan_median, args->self, args->dim, args->values_out, args->indices_out);
}
