// The operators behind torch_npu's npu_slice, npu_indexing, npu_transpose, npu_confusion_transpose,
// npu_broadcast, npu_pad and npu_one_hot.
#include <inttypes.h>

#include "ops/aclop/aclop.h"
#include "ops/indexing/embedding.ops.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

static bool expect_list(fh_call *call, const fh_attributes *attributes, const char *name,
                        int64_t length, fh_ints *list) {
  *list = fh_attribute_list(call, attributes, name);
  return list->count == length ? fh_call_ok(call)
                               : fh_refuse(call, "%s has %" PRId64 " values; expected %" PRId64,
                                           name, list->count, length);
}

// A size of -1 takes the rest of the axis.
static void plan_slice(fh_call *call, const fh_view *const *tensors,
                       const fh_attributes *attributes) {
  fh_view x = *tensors[0];
  fh_ints offsets, sizes;
  if (!expect_list(call, attributes, "offsets", x.rank, &offsets) ||
      !expect_list(call, attributes, "size", x.rank, &sizes)) {
    return;
  }
  for (int axis = 0; axis < x.rank; axis++) {
    const int64_t first = offsets.values[axis], size = sizes.values[axis];
    if (!fh_expect_range(call, "an offset", first, 0, x.shape[axis]) ||
        !fh_expect_range(call, "a size", size, -1, x.shape[axis] - first)) {
      return;
    }
    x = fh_view_slice(&x, axis, first, size < 0 ? x.shape[axis] - first : size, 1);
  }
  fh_emit_result(call, tensors[3], &x);
}

static void plan_strided_slice(fh_call *call, const fh_view *const *tensors,
                               const fh_attributes *attributes) {
  const fh_strided_slice_args args = {tensors[0],
                                      fh_attribute_list(call, attributes, "begin"),
                                      fh_attribute_list(call, attributes, "end"),
                                      fh_attribute_list(call, attributes, "strides"),
                                      fh_attribute_integer(call, attributes, "begin_mask"),
                                      fh_attribute_integer(call, attributes, "end_mask"),
                                      fh_attribute_integer(call, attributes, "ellipsis_mask"),
                                      fh_attribute_integer(call, attributes, "new_axis_mask"),
                                      fh_attribute_integer(call, attributes, "shrink_axis_mask"),
                                      tensors[4]};
  if (fh_call_ok(call)) fh_plan_strided_slice(call, &args);
}

static bool expect_permuted(fh_call *call, const fh_attributes *attributes, fh_view *view) {
  fh_ints perm;
  if (!expect_list(call, attributes, "perm", view->rank, &perm)) return false;
  int order[FH_MAX_RANK] = {0};
  unsigned seen = 0;
  for (int i = 0; i < view->rank; i++) {
    if (!fh_expect_axis(call, "an entry of perm", perm.values[i], view->rank, &order[i]))
      return false;
    if (seen >> order[i] & 1) return fh_refuse(call, "perm names axis %d twice", order[i]);
    seen |= 1U << order[i];
  }
  *view = fh_view_permute(view, order);
  return true;
}

static void plan_transpose(fh_call *call, const fh_view *const *tensors,
                           const fh_attributes *attributes) {
  fh_view x = *tensors[0];
  if (expect_permuted(call, attributes, &x)) fh_emit_result(call, tensors[2], &x);
}

// A reshape and a transpose, in either order. For a gradient, y has yet another shape.
static void plan_confusion_transpose(fh_call *call, const fh_view *const *tensors,
                                     const fh_attributes *attributes) {
  const fh_ints shape = fh_attribute_list(call, attributes, "shape");
  if (!fh_expect_range(call, "the length of shape", shape.count, 0, FH_MAX_RANK)) return;
  const fh_view *y = tensors[1];
  fh_view x = *tensors[0], shaped = {.dtype = x.dtype, .rank = (int)shape.count};
  for (int axis = 0; axis < shaped.rank; axis++) shaped.shape[axis] = shape.values[axis];
  if (!fh_view_is_representable(&shaped) || fh_view_count(y) != fh_view_count(&x) ||
      !fh_view_reshape(&x, shaped.rank, shaped.shape, &shaped)) {
    return (void)fh_refuse(
        call, "x has shape %s, y %s, and shape is %s; expected as many elements in each",
        fh_shape_text(&x).text, fh_shape_text(y).text,
        fh_dims_text((int)shape.count, shape.values).text);
  }
  if (!fh_attribute_flag(attributes, "transpose_first")) x = shaped;
  if (expect_permuted(call, attributes, &x)) fh_emit_copy_reshaped(call, y, &x);
}

static void emit_spread(fh_call *call, const fh_view *y, const fh_view *x, fh_ints shape) {
  fh_view shaped;
  if (fh_expect_range(call, "the rank of the result", shape.count, 0, FH_MAX_RANK) &&
      fh_expect_result(call, y, x, (int)shape.count, shape.values, &shaped)) {
    fh_emit_copy(call, &shaped, x);
  }
}

static void plan_broadcast(fh_call *call, const fh_view *const *tensors,
                           const fh_attributes *attributes) {
  emit_spread(call, tensors[2], tensors[0], fh_attribute_list(call, attributes, "shape"));
}

static void plan_fill(fh_call *call, const fh_view *const *tensors,
                      const fh_attributes *attributes) {
  fh_view value;
  if (!fh_expect_shape_loosely(call, tensors[1], 0, NULL, &value)) return;
  emit_spread(call, tensors[2], &value, fh_attribute_list(call, attributes, "dims"));
}

// The pairs run from the first axis, where aclnnConstantPadNd's run from the last.
static void plan_pad(fh_call *call, const fh_view *const *tensors,
                     const fh_attributes *attributes) {
  const int count = 2 * tensors[0]->rank;
  fh_ints paddings;
  if (!expect_list(call, attributes, "paddings", count, &paddings)) return;
  int64_t pad[2 * FH_MAX_RANK];
  for (int i = 0; i < count; i++) pad[i] = paddings.values[(count - 1 - i) ^ 1];
  const fh_number zero = fh_number_from_integer(0);
  fh_plan_constant_pad_nd(call,
                          &(fh_constant_pad_nd_args){tensors[0], {count, pad}, &zero, tensors[2]});
}

static void plan_one_hot(fh_call *call, const fh_view *const *tensors,
                         const fh_attributes *attributes) {
  const int64_t depth = fh_attribute_integer(call, attributes, "depth");
  const int64_t axis = fh_attribute_integer(call, attributes, "axis");
  if (fh_expect_range(call, "the rank of x", tensors[0]->rank, 0, FH_MAX_RANK - 1) &&
      fh_expect_range(call, "depth", depth, 0, INT32_MAX)) {
    fh_plan_one_hot(
        call, &(fh_one_hot_args){tensors[0], depth, tensors[1], tensors[2], axis, tensors[3]});
  }
}

#define IN(name) \
  { name, FH_IN, FH_SCALAR_DTYPES }
#define LIST(name) \
  { name, FH_IN, FH_DT(INT64) }
#define OUT(name) \
  { name, FH_OUT, FH_SCALAR_DTYPES }

static const fh_parameter slice[] = {IN("x"), LIST("offsets"), LIST("size"), OUT("y"), {0}};
static const fh_parameter strided_slice[] = {IN("x"),         LIST("begin"), LIST("end"),
                                             LIST("strides"), OUT("y"),      {0}};
static const fh_parameter transpose[] = {IN("x"), LIST("perm"), OUT("y"), {0}};
static const fh_parameter confusion_transpose[] = {IN("x"), OUT("y"), {0}};
static const fh_parameter broadcast[] = {IN("x"), LIST("shape"), OUT("y"), {0}};
static const fh_parameter fill[] = {LIST("dims"), IN("value"), OUT("y"), {0}};
static const fh_parameter padding[] = {IN("x"), LIST("paddings"), OUT("y"), {0}};
static const fh_parameter one_hot[] = {{"x", FH_IN, FH_INDICES | FH_DT(UINT8)},
                                       {"on_value", FH_IN, FH_FLOATS | FH_INDICES},
                                       {"off_value", FH_IN, FH_FLOATS | FH_INDICES},
                                       {"y", FH_OUT, FH_FLOATS | FH_INDICES},
                                       {0}};

static const fh_attribute_rule masks[] = {
    {"begin_mask"}, {"end_mask"}, {"ellipsis_mask"}, {"new_axis_mask"}, {"shrink_axis_mask"}, {0}};
static const fh_attribute_rule confusion_rules[] = {
    {"perm"}, {"shape"}, {"transpose_first", "true|false"}, {0}};

const fh_aclop fh_movement_aclops[] = {
    {{"Slice", slice}, NULL, plan_slice, .host_inputs = 1 << 1 | 1 << 2},
    {{"StridedSlice", strided_slice},
     masks,
     plan_strided_slice,
     .host_inputs = 1 << 1 | 1 << 2 | 1 << 3},
    {{"Transpose", transpose}, NULL, plan_transpose, .host_inputs = 1 << 1},
    {{"ConfusionTransposeD", confusion_transpose}, confusion_rules, plan_confusion_transpose},
    {{"BroadcastTo", broadcast}, NULL, plan_broadcast, .host_inputs = 1 << 1},
    {{"Fill", fill}, NULL, plan_fill, .host_inputs = 1 << 0 | 1 << 1},
    {{"Pad", padding}, NULL, plan_pad, .host_inputs = 1 << 1},
    {{"OneHotD", one_hot}, (fh_attribute_rule[]){{"axis"}, {"depth"}, {0}}, plan_one_hot},
    {{0}},
};
