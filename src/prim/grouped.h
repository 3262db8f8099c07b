// grouped: a matrix product for each of some groups, whose extents are data. Group g runs a step of
// gemm, int_gemm or quant_gemm, without batch axes, on its own parts of the operands:
//
//   an operand in `per_group` has one more axis in front, of which it takes index g;
//   an operand with a `cut_axis` is then narrowed to [begins[g], ends[g]) along it.
//
// The cut axes have one size, to which the bounds are clamped. Either they are the rows, and what
// no group covers is not written; or, for gemm, they are K, and an empty group has no factors.
#pragma once

#include "prim/gemm.h"
#include "prim/quant_gemm.h"

// The product's operands come first. The bounds are INT64, with an element for each group.
enum { FH_GROUPED_BEGINS = FH_GEMM_OPERAND_COUNT, FH_GROUPED_ENDS, FH_GROUPED_OPERANDS };

enum { FH_NOT_CUT = -1 };

typedef struct {
  fh_prim product;
  uint32_t per_group;  // a bit for each operand
  int32_t cut_axis[FH_GROUPED_BEGINS];
  union {
    fh_gemm_params gemm;
    fh_quant_gemm_params quant_gemm;
  };
} fh_grouped_params;

// One group's product. `step` points into the rest.
typedef struct {
  fh_step step;
  fh_operand operands[FH_GROUPED_BEGINS];
} fh_group_step;

// With its cut axes whole.
void fh_select_group(const fh_step *step, int64_t group, fh_group_step *found);

// Reads its bounds through the host-readable `bases`. False if it writes nothing.
bool fh_find_group(const fh_step *step, int64_t group, char *const *bases, fh_group_step *found);

static inline int64_t fh_group_count(const fh_step *step) {
  return fh_view_of(step, FH_GROUPED_BEGINS)->shape[0];
}

void fh_grouped_footprint(const fh_step *step, int operand, char *const *bases,
                          fh_view_visitor *visit, void *context);
