// Groups of rows, or of terms, whose sizes are in a tensor.
#pragma once

#include "plan/gemm.h"
#include "prim/quant_gemm.h"

typedef enum {
  FH_GROUP_ENDS,           // [E]: the running totals
  FH_GROUP_SIZES,          // [E]
  FH_GROUP_NUMBERED_SIZES  // [any, 2]: a group's number and its size, in the order of the rows
} fh_group_list_type;

typedef struct {
  fh_view begins, ends;  // [E]
  fh_view total;         // [1]: where the last ends
} fh_partition;

// `count` groups along an axis of `extent`. A size that is negative or overruns it is a fault.
bool fh_emit_partition(fh_call *call, const fh_view *list, fh_group_list_type type, int64_t count,
                       int64_t extent, fh_partition *groups);

fh_partition fh_one_group(const fh_partition *groups, int64_t group);

// Clears the rows of a matrix that lie beyond the groups.
void fh_emit_zeros_after(fh_call *call, const fh_partition *groups, const fh_view *out);

// The groups are rows of `a`, [M, K], and of `out`, [M, N]. `b` is [E, K, N], and the other
// operands broadcast to [E, M, N]. Nothing is empty.
void fh_emit_gemm_by_rows(fh_call *call, const fh_gemm *gemm, const fh_partition *groups);

// The groups are terms of `a`, [M, K], and of `b`, [K, N]. `out` and any addend are [E, M, N].
void fh_emit_gemm_by_terms(fh_call *call, const fh_gemm *gemm, const fh_partition *groups);

// The groups are rows of x and of out. The other operands have E in front.
void fh_emit_quant_gemm_by_rows(fh_call *call, const fh_operand operands[FH_QUANT_GEMM_OPERANDS],
                                fh_quant_gemm_params params, const fh_partition *groups);
