// torch.gather and torch.scatter: an index for every element.
#include "ops/indexing/indexing.ops.h"
#include "ops/indexing/update.h"
#include "plan/expect.h"

// The values of `reduce`.
enum { REPLACE, ADD, MULTIPLY };

// `source` or `value` is given.
typedef struct {
  const fh_view *self, *index, *source, *out;
  fh_number value;
  int64_t dim, reduce;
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

void fh_plan_gather(fh_call *call, const fh_gather_args *args) {
  const fh_view self = fh_at_least_rank_1(args->self), index = fh_at_least_rank_1(args->index);
  int axis;
  if (fh_expect_axis(call, "dim", args->dim, self.rank, &axis) &&
      (fh_view_count(&index) == 0 || check_index_within(call, &index, &self, axis))) {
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

static void plan_scatter(fh_call *call, const arguments *in) {
  static const fh_scatter_mode modes[] = {FH_SCATTER_REPLACE, FH_SCATTER_ADD, FH_SCATTER_MULTIPLY};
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
  selection.indexing.mode = modes[in->reduce];
  fh_emit_scatter(call, &selection, &source);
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
  plan_scatter(call,
               &(arguments){args->self, args->index, args->src, args->out, {0}, args->dim, ADD});
}
