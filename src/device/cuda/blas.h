// One strided-batched product through cuBLASLt: d = alpha * a * b + beta * c, summed in FP32.
#pragma once

#include "device/cuda/launch.h"

namespace fh {

// Strides count elements.
struct Matrix {
  char *data = nullptr;
  fh_dtype dtype = ACL_FLOAT;
  int64_t rows = 0, columns = 0;
  int64_t row_stride = 0, column_stride = 0, batch_stride = 0;

  Matrix transposed() const {
    return {data, dtype, columns, rows, column_stride, row_stride, batch_stride};
  }

  // Whether BLAS can take it as it is, with no transposition.
  bool is_column_major() const {
    return (rows == 1 || row_stride == 1) && batch_stride >= 0 && leading_dimension() >= rows &&
           leading_dimension() <= INT32_MAX;
  }
  bool is_row_major() const { return transposed().is_column_major(); }

  // The stride of a single column means nothing, so it is given one that suits any kernel.
  int64_t leading_dimension() const {
    return columns == 1 ? fh_round_up(rows, kWidestAccess) : column_stride;
  }

  // In bytes, of every column of every matrix. For a column-major one.
  int alignment() const {
    const uint64_t strides = (leading_dimension() | batch_stride) * fh_dtype_size(dtype);
    return alignment_of(uintptr_t(data) | strides, 256);
  }
};

// Each matrix is row-major or column-major, `c` in the same way as `d`. `c` may be absent.
struct Product {
  Matrix a, b, c, d;
  int64_t batch;
  float alpha, beta;
  bool in_tf32;
};

cublasLtContext *create_blas();

// For a step's `prepared`: remembers the kernels that cuBLASLt chooses for its products.
fh_counted *create_kernel_memo();

// False, with nothing queued, if cuBLASLt has no kernel for the product.
bool multiply(Launch &launch, fh_counted *memo, Product product);

}  // namespace fh
