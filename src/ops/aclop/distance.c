// Before Ascend 950, torch_npu takes torch.cdist's gradient from here, with every operand broadcast
// to [..., points of x1, points of x2, coordinates]. The output has x1's own batch.
#include <stdlib.h>

#include "ops/aclop/aclop.h"
#include "ops/reduction/distance.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"

enum { GRAD, X1, X2, CDIST, OUT };

static void plan_cdist_grad(fh_call *call, const fh_view *const *tensors,
                            const fh_attributes *attributes) {
  const int rank = tensors[GRAD]->rank;
  if (!fh_expect_range(call, "the rank of grad", rank, 3, FH_MAX_RANK)) return;
  static const int repeated_axis[] = {[GRAD] = -1, [X1] = -2, [X2] = -3, [CDIST] = -1};
  fh_view once[OUT];
  for (int i = GRAD; i < OUT; i++) {
    if (!fh_expect_shape(call, tensors[i], rank, tensors[GRAD]->shape)) return;
    once[i] = fh_view_select(tensors[i], rank + repeated_axis[i], 0);
  }
  if (fh_view_count(tensors[GRAD]) == 0) return fh_emit_zeros(call, tensors[OUT]);
  const fh_view *out = tensors[OUT], *points = &once[X1];
  if (!fh_expect_broadcast(call, out, points->rank, points->shape, &(fh_view){0})) return;
  const bool is_shared = fh_view_count(out) < fh_view_count(points);
  const fh_view each = is_shared ? fh_add_like(call, ACL_FLOAT, points) : *out;
  const char *order = fh_attribute(attributes, "p");
  fh_plan_cdist_backward(call, &(fh_cdist_backward_args){.grad = &once[GRAD],
                                                         .x1 = &once[X1],
                                                         .x2 = &once[X2],
                                                         .cdist = &once[CDIST],
                                                         .p = order ? strtof(order, NULL) : 2,
                                                         .out = &each});
  if (is_shared) fh_emit_sum_to_shape(call, out, &each, 1);
}

static const fh_parameter parameters[] = {{"grad", FH_IN, FH_FLOATS}, {"x1", FH_IN, FH_FLOATS},
                                          {"x2", FH_IN, FH_FLOATS},   {"cdist", FH_IN, FH_FLOATS},
                                          {"out", FH_OUT, FH_FLOATS}, {0}};

const fh_aclop fh_distance_aclops[] = {
    {{"CdistGrad", parameters}, (fh_attribute_rule[]){{"p"}, {0}}, plan_cdist_grad},
    {{0}},
};
