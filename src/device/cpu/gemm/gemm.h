// The CPU's matrix product, for drivers whose right-hand factor is not a plain tensor.
#pragma once

#include "device/cpu/driver.h"
#include "prim/gemm.h"

// Writes B[k + i, column + c] to `to[c * to_stride + i]`, for i below `depth` and c below
// `columns`. `k` is a multiple of 32, and each row of `to` has room to round `depth` up to one. It
// is called from any thread.
typedef void fh_gemm_decoder(const void *source, int64_t column, int64_t columns, int64_t k,
                             int64_t depth, float *to, int64_t to_stride);

// Runs a gemm step that has `a` but no `b` and no reduce axis. Every batch gets the same B.
void fh_cpu_gemm_decoding(const fh_step *step, const fh_cpu_context *context,
                          fh_gemm_decoder *decode, const void *source);
