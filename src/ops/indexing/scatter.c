// torch.gather and torch.scatter: an index for every element.
#include "ops/indexing/indexing.ops.h"
#include "ops/indexing/update.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"

// The values of `reduce`.
enum { REPLACE, ADD, MULTIPLY, MAXIMUM, MINIMUM, MEAN };

// `source` or `value` is given.
typedef struct {
  const fh_view *self, *index, *source, *out;
  fh_number value;
  int64_t dim, reduce;
  bool excludes_self;
} arguments;

// The index may be smaller than the tensor, and on `free_axis` larger.
static bool check_index_within(fh_call *call, const fh_view *index, const fh_view *tensor,
                               int free_axis) {
  bool fits = index->rank == tensor->rank;
  for (int axis = 0; fits && axis < index->rank; axis++) {
    fits = axis == free_axis || index->shape[axis] <= tensor->shape[axis];
  }
  return fits ||
         fh_refuse(call, "index has shape %s; expected the rank of %s and sizes within %s%s",
                   fh_shape_text(index).text, fh_name_of(call, tensor).text,
                   fh_shape_text(tensor).text, free_axis < 0 ? "" : ", except on dim");
}

// PyTorch's samples give an empty index as UINT8.
static bool check_index_dtype(fh_call *call, const fh_view *index) {
  return index->dtype != ACL_UINT8 || fh_view_count(index) == 0 ||
         fh_refuse(call, "index has dtype UINT8; expected INT32 or INT64");
}

void fh_plan_gather(fh_call *call, const fh_gather_args *args) {
  const fh_view self = fh_at_least_rank_1(args->self), index = fh_at_least_rank_1(args->index);
  int axis;
  if (!fh_expect_axis(call, "dim", args->dim, self.rank, &axis)) return;
  if (fh_view_count(&index) == 0) {
    fh_expect_shape(call, args->out, args->index->rank, args->index->shape);
  } else if (check_index_dtype(call, &index) && check_index_within(call, &index, &self, axis)) {
    fh_emit_take_along(call, args->out, &self, axis, &index);
  }
}

static fh_view source_for(fh_call *call, const arguments *in, const fh_view *index) {
  if (!in->source) return fh_add_number(call, "value", in->self->dtype, in->value);
  fh_view source = fh_at_least_rank_1(in->source);
  if (!check_index_within(call, index, &source, -1)) return source;
  for (int axis = 0; axis < source.rank; axis++) source.shape[axis] = index->shape[axis];
  return source;
}

static void emit_in_mode(fh_call *call, fh_selection selection, const fh_view *tensor,
                         fh_scatter_mode mode, const fh_view *source) {
  selection.tensor = tensor;
  selection.indexing.mode = mode;
  fh_emit_scatter(call, &selection, source);
}

static void emit_fold(fh_call *call, const fh_selection *selection, const fh_view *tensor,
                      int64_t reduce, bool excludes_self, const fh_view *source) {
  static const fh_scatter_mode modes[] = {FH_SCATTER_REPLACE, FH_SCATTER_ADD, FH_SCATTER_MULTIPLY,
                                          FH_SCATTER_MAXIMUM, FH_SCATTER_MINIMUM};
  if (excludes_self && reduce != REPLACE) {
    // An extreme may start from any one of its terms.
    const fh_number identity = fh_number_from_integer(reduce == MULTIPLY);
    const fh_view start =
        reduce >= MAXIMUM ? *source : fh_add_number(call, "0 or 1", tensor->dtype, identity);
    emit_in_mode(call, *selection, tensor, FH_SCATTER_REPLACE, &start);
  }
  emit_in_mode(call, *selection, tensor, modes[reduce], source);
}

static void emit_mean(fh_call *call, const fh_selection *selection, bool excludes_self,
                      const fh_view *source) {
  const fh_view *target = selection->tensor;
  const fh_dtype type = fh_reduce_type(target->dtype);
  const fh_view sums = fh_emit_as(call, target, type), terms = fh_emit_as(call, source, type);
  const fh_view counts = fh_add_like(call, ACL_INT64, target);
  const fh_view one = fh_add_number(call, "1", ACL_INT64, fh_number_from_integer(1));
  emit_fold(call, selection, &sums, ADD, excludes_self, &terms);
  fh_emit_fill(call, &counts, fh_number_from_integer(!excludes_self));
  emit_in_mode(call, *selection, &counts, FH_SCATTER_ADD, &one);
  fh_emit_mean_of(call, type, &sums, &counts, target);
}

static void plan_scatter(fh_call *call, const arguments *in) {
  fh_update update;
  if (!fh_begin_update(call, in->self, in->out, in->dim, &update) ||
      (in->source && !fh_expect_same_dtype(call, in->source, in->self))) {
    return;
  }
  const fh_view index = fh_at_least_rank_1(in->index);
  if (fh_view_count(&index) == 0 ||
      !check_index_within(call, &index, &update.target, update.axis)) {
    return;
  }
  const fh_view source = source_for(call, in, &index);
  fh_selection selection;
  fh_select_along(&selection, &update.target, update.axis, &index);
  if (in->reduce == MEAN) return emit_mean(call, &selection, in->excludes_self, &source);
  emit_fold(call, &selection, &update.target, in->reduce, in->excludes_self, &source);
}

void fh_plan_scatter(fh_call *call, const fh_scatter_args *args) {
  plan_scatter(
      call,
      &(arguments){args->self, args->index, args->src, args->out, {0}, args->dim, args->reduce});
}

void fh_plan_scatter_value(fh_call *call, const fh_scatter_value_args *args) {
  plan_scatter(call, &(arguments){args->self, args->index, NULL, args->out, *args->value, args->dim,
                                  args->reduce});
}

void fh_plan_scatter_add(fh_call *call, const fh_scatter_add_args *args) {
  if (!check_index_dtype(call, args->index)) return;
  plan_scatter(call,
               &(arguments){args->self, args->index, args->src, args->out, {0}, args->dim, ADD});
}

void fh_plan_scatter_reduce(fh_call *call, const fh_scatter_reduce_args *args) {
  plan_scatter(call, &(arguments){args->self,
                                  args->index,
                                  args->src,
                                  args->out,
                                  {0},
                                  args->dim,
                                  args->reduce,
                                  !args->include_self});
}
