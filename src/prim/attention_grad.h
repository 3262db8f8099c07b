// The gradients of prim/attention.h, whose members and parameters it has, and its operands up to
// `total`. `out` is the gradient of that result, and is read. With drop = keep_scale, 0 or 1:
//
//   softmax    = exp(score - peak) / total
//   score_grad = softmax * (drop * (out @ value^T) - delta)
//   query_grad = scale * score_grad @ key
//   key_grad   = scale * score_grad^T @ query     summed over the heads that share the key
//   value_grad = (softmax * drop)^T @ out         likewise
//   bias_grad += bias_scale * score_grad
//
//   peak, total   [B, H, M, 1]
//   delta         [B, H, M, 1]: the dot product of each row of the result with its gradient
//   bias_grad     optional; [B, H, M, L], or [B, H, 1, L] for the sum over the queries
//
// These and the gradients are FLOAT, so that a device may sum into them. M or L may be 0.
// Arithmetic is FP32, and memory must not grow with M * L.
#pragma once

#include "prim/attention.h"
