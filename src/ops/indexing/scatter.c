// torch.scatter: an index for every element.
#include "ops/indexing/indexing.ops.h"
#include "ops/indexing/update.h"
#include "plan/convert.h"
#include "plan/expect.h"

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

// What is scattered, in dtype `work`.
static fh_view emit_source(fh_call *call, const arguments *in, const fh_view *index,
                           fh_dtype work) {
  if (!in->source)
    return fh_add_number(call, "value", work, fh_number_as(in->value, in->self->dtype));
  fh_view source = fh_at_least_rank_1(in->source);
  if (!check_index_within(call, index, &source, -1)) return source;
  for (int axis = 0; axis < source.rank; axis++) source.shape[axis] = index->shape[axis];
  return fh_emit_as(call, &source, work);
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
  // Duplicates accumulate, so the narrow types do it in FLOAT and round once.
  const fh_scatter_mode mode = modes[in->reduce];
  const bool widens =
      mode != FH_SCATTER_REPLACE && fh_dtype_in(in->self->dtype, FH_HALVES | FH_DT(BOOL));
  const fh_dtype work = widens ? ACL_FLOAT : in->self->dtype;
  const fh_view source = emit_source(call, in, &index, work);
  const fh_view target = fh_emit_as(call, &update.target, work);

  fh_selection selection;
  fh_selection_begin(&selection, &target);
  selection.indexing.mode = mode;
  for (int axis = 0; axis < index.rank; axis++) {
    fh_selection_append(&selection, axis == update.axis ? FH_WALKS_NONE : axis, index.shape[axis]);
  }
  fh_selection_pick(&selection, update.axis, &index);
  fh_emit_scatter(call, &selection, &source);
  if (widens) fh_emit_convert(call, &update.target, &target);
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
