#include "prim/search.h"

#include "ops/sorting/rows.h"
#include "ops/sorting/search.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"

// A number takes the dtype of the tensor that it meets, unless it is of a later kind.
static fh_view add_number_for(fh_call *call, const char *name, fh_number number,
                              const fh_view *tensor) {
  const fh_dtype_kind kind = fh_kind_of(number.dtype);
  const fh_dtype own = kind == FH_KIND_FLOAT ? ACL_FLOAT : ACL_INT64;
  const bool keeps_own = kind > fh_kind_of(tensor->dtype) || !fh_dtype_is_float(tensor->dtype);
  return fh_add_number(call, name, keeps_own ? own : tensor->dtype, number);
}

// In the type that `common` is searched in, with contiguous rows.
static fh_view emit_sequence(fh_call *call, const fh_search_sorted_args *args, fh_dtype common) {
  fh_view sorted = *args->sorted_sequence;
  if (args->sorter) {
    sorted = fh_add_temporary(call, sorted.dtype, sorted.rank, sorted.shape);
    fh_emit_take_along(call, &sorted, args->sorted_sequence, sorted.rank - 1, args->sorter);
  }
  sorted = fh_emit_as(call, &sorted, common);
  sorted = fh_emit_as(call, &sorted, fh_reduce_type(common));
  return sorted.stride[sorted.rank - 1] == 1 ? sorted : fh_emit_dense(call, &sorted);
}

static void emit_search(fh_call *call, const fh_view *out, const fh_view *sorted,
                        const fh_view *values, bool inclusive) {
  const fh_operand operands[] = {fh_reads(sorted), fh_reads(values), fh_writes(out)};
  const fh_search params = {inclusive};
  fh_add_step(call, FH_PRIM_SEARCH, FH_SEARCH_OPERANDS, operands, &params, sizeof params);
}

// One sequence serves values of any shape, which become one row if their strides allow.
static void emit_shared_search(fh_call *call, const fh_view *out, const fh_view *sorted,
                               const fh_view *values, bool inclusive) {
  const int64_t count = fh_view_count(values);
  fh_view flat_out, flat_values, repeated = *sorted;
  if (fh_view_reshape(out, 1, &count, &flat_out) &&
      fh_view_reshape(values, 1, &count, &flat_values)) {
    return emit_search(call, &flat_out, sorted, &flat_values, inclusive);
  }
  for (int axis = 0; axis < values->rank - 1; axis++) {
    repeated = fh_view_insert_axis(&repeated, axis, values->shape[axis]);
  }
  if (fh_expect_countable(call, &repeated)) emit_search(call, out, &repeated, values, inclusive);
}

void fh_plan_search_sorted(fh_call *call, const fh_search_sorted_args *args) {
  const fh_view *sequence = args->sorted_sequence, *self = args->self;
  const int last = sequence->rank - 1;
  fh_view out, batched = *sequence;
  if (self->rank > 0) batched.shape[last] = fh_last_size(self);
  if (!fh_expect_dtype(call, args->out, args->out_int32 ? ACL_INT32 : ACL_INT64) ||
      !fh_expect_shape_loosely(call, args->out, self->rank, self->shape, &out) ||
      (last > 0 && !fh_expect_shape(call, self, batched.rank, batched.shape)) ||
      (args->sorter && !fh_expect_shape(call, args->sorter, sequence->rank, sequence->shape)) ||
      (sequence->shape[last] > INT32_MAX && !fh_expect_dtype(call, &out, ACL_INT64))) {
    return;
  }
  if (fh_view_count(self) == 0 || sequence->shape[last] == 0) return fh_emit_zeros(call, &out);
  const fh_dtype common = fh_promote(sequence->dtype, self->dtype);
  const fh_view sorted = emit_sequence(call, args, common);
  const fh_view values = common == sorted.dtype ? *self : fh_emit_as(call, self, common);
  (last > 0 ? emit_search : emit_shared_search)(call, &out, &sorted, &values, args->right);
}

void fh_plan_search_sorteds(fh_call *call, const fh_search_sorteds_args *args) {
  const fh_view value = add_number_for(call, "self", *args->self, args->sorted_sequence);
  fh_plan_search_sorted(
      call, &(fh_search_sorted_args){args->sorted_sequence, &value, args->out_int32, args->right,
                                     args->sorter, args->out});
}

void fh_plan_bucketize(fh_call *call, const fh_bucketize_args *args) {
  fh_plan_search_sorted(
      call, &(fh_search_sorted_args){args->boundaries, args->self, args->out_int32, args->right,
                                     NULL, args->out});
}

void fh_plan_is_in_scalar_tensor(fh_call *call, const fh_is_in_scalar_tensor_args *args) {
  const fh_view *tests = args->test_elements;
  const fh_view element = add_number_for(call, "element", *args->element, tests);
  const fh_view matches = fh_add_temporary(call, ACL_BOOL, tests->rank, tests->shape);
  const fh_view count = fh_add_temporary(call, ACL_INT64, 0, NULL);
  fh_view out;
  if (!fh_expect_shape_loosely(call, args->out, 0, tests->shape, &out)) return;
  fh_emit_find_matches(call, fh_compute_type(element.dtype), tests, &element, &matches);
  fh_emit_sum(call, &count, &matches, NULL, 1);
  fh_emit_found_any(call, &count, args->invert, &out);
}
