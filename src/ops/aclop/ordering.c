// The operators behind torch_npu's npu_max, npu_min and npu_sort_v2.
#include "ops/aclop/aclop.h"
#include "ops/indexing/indexing.ops.h"
#include "ops/reduction/extrema.ops.h"
#include "ops/sorting/sort.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"

static const fh_parameter extreme[] = {{"x", FH_IN, FH_FLOATS | FH_INDICES},
                                       {"indices", FH_OUT, FH_INDICES},
                                       {"values", FH_OUT, FH_FLOATS | FH_INDICES},
                                       {0}};
static const fh_parameter extreme_grad[] = {{"x", FH_IN, FH_FLOATS},
                                            {"indices", FH_IN, FH_INDICES},
                                            {"updates", FH_IN, FH_FLOATS},
                                            {"y", FH_OUT, FH_FLOATS},
                                            {0}};
static const fh_attribute_rule extreme_rules[] = {{"dimension"}, {"keep_dims", "true|false"}, {0}};

static void plan_max(fh_call *call, const fh_view *const *tensors,
                     const fh_attributes *attributes) {
  fh_plan_max_dim(
      call, &(fh_max_dim_args){tensors[0], fh_attribute_integer(call, attributes, "dimension"),
                               fh_attribute_flag(attributes, "keep_dims"), tensors[2], tensors[1]});
}

static void plan_min(fh_call *call, const fh_view *const *tensors,
                     const fh_attributes *attributes) {
  fh_plan_min_dim(
      call, &(fh_min_dim_args){tensors[0], fh_attribute_integer(call, attributes, "dimension"),
                               fh_attribute_flag(attributes, "keep_dims"), tensors[2], tensors[1]});
}

// y is x, with an update at the place that each index gives along the axis.
static void plan_extreme_grad(fh_call *call, const fh_view *const *tensors,
                              const fh_attributes *attributes) {
  const fh_view *x = tensors[0];
  int axis;
  if (!fh_expect_axis(call, "dimension", fh_attribute_integer(call, attributes, "dimension"),
                      x->rank, &axis))
    return;
  fh_view line = *x, indices, updates;
  line.shape[axis] = 1;
  if (fh_expect_shape_loosely(call, tensors[1], line.rank, line.shape, &indices) &&
      fh_expect_shape_loosely(call, tensors[2], line.rank, line.shape, &updates)) {
    fh_plan_scatter(call, &(fh_scatter_args){x, axis, &indices, &updates, .out = tensors[3]});
  }
}

static void plan_sort(fh_call *call, const fh_view *const *tensors,
                      const fh_attributes *attributes) {
  const fh_view indices = fh_add_like(call, ACL_INT64, tensors[0]);
  fh_plan_sort(call,
               &(fh_sort_args){tensors[0], true, fh_attribute_integer(call, attributes, "axis"),
                               fh_attribute_flag(attributes, "descending"), tensors[1], &indices});
}

const fh_aclop fh_ordering_aclops[] = {
    {{"ArgMaxWithValue", extreme}, extreme_rules, plan_max},
    {{"ArgMinWithValue", extreme}, extreme_rules, plan_min},
    {{"ArgMaxGrad", extreme_grad}, (fh_attribute_rule[]){{"dimension"}, {0}}, plan_extreme_grad},
    {{"SortV2",
      .parameters = (fh_parameter[]){{"x", FH_IN, FH_FLOATS}, {"y", FH_OUT, FH_FLOATS}, {0}}},
     (fh_attribute_rule[]){{"axis"}, {"descending", "true|false"}, {0}},
     plan_sort},
    {{0}},
};
