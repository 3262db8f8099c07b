// A linear layer as Ascend's fused products have it: plain or quantised, whole or in groups of
// rows.
//
//   floating x and weight     (x @ weight) * scale * row_scale + bias
//   floating x, integer w     (x @ ((weight + weight_offset) * weight_scale) + bias) * scale +
//   offset INT8 by INT8              (x @ weight + an INT32 bias) * scale * row_scale + a floating
//   bias
//                                 or offset
//   INT4 by INT4              (x @ ((weight - offset) * scale) + bias * scale) * row_scale
//   INT8 by INT4              ((x - 8) @ (weight * scale) + bias) * row_scale
//
// Then comes the activation, and an INT8 `out` is rounded and saturated. An INT32 `out` takes the
// sums unscaled. FLOAT8_E8M0 scales make their factor an MX tensor, which counts as floating.
#pragma once

#include "ops/matmul/partition.h"

enum { FH_NIBBLES_IN_WORD = 8 };

// As linear.ops numbers them.
typedef enum {
  FH_IDENTITY,
  FH_RELU,
  FH_GELU_TANH,
  FH_GELU_ERF,
  FH_FAST_GELU,
  FH_SILU
} fh_activation;

// An INT32 `x` or `weight` holds eight INT4s in each element, and an INT64 or UINT64 `scale` is
// aclnnTransQuantParam's. All from `bias` on may be null. Those that go with columns have one value
// or N, and the scales of INT4 and weight_scale may have rows for groups of terms.
typedef struct {
  const fh_view *out, *x, *weight;  // [..., M, N], [..., M, K] and [..., K, N]
  const fh_view *bias, *scale, *offset, *row_scale, *weight_scale, *weight_offset;
  int64_t terms_per_scale;  // 0 to share the terms equally
  fh_activation activation;
  // If not null, `x` and `out` are matrices, and the others but row_scale have E in front.
  const fh_partition *groups;
} fh_linear;

// Checks every shape. Rows that are in no group count as having sums of zero.
void fh_emit_linear(fh_call *call, const fh_linear *linear);

// The same for a layer of several members, which differ in their weights and groups alone.
typedef fh_linear fh_linear_member(void *context, int64_t index);
void fh_emit_linear_members(fh_call *call, int64_t count, fh_linear_member *member, void *context);

// N, for the columns of `x`.
int64_t fh_linear_columns(const fh_view *x, const fh_view *weight);
