// The calls of cuBLASLt that the module makes: a plain column-major product that enforces the rules
// on shapes, types, alignment and attribute sizes.
#include <cublasLt.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "simulation.h"

namespace {

struct Layout {
  cudaDataType type;
  int32_t batch;
  int64_t rows, columns, leading, batch_stride;

  int width() const { return type == CUDA_R_32F ? 4 : is_fp8() ? 1 : 2; }
  bool is_fp8() const { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }
  int64_t at(int64_t matrix, int64_t row, int64_t column) const {
    return matrix * batch_stride + row + column * leading;
  }
  bool is_aligned(const void *data, uint32_t bytes) const {
    return (uintptr_t(data) | (leading | batch_stride) * width()) % bytes == 0;
  }
};

struct Operation {
  cublasComputeType_t compute;
  int32_t transposes_a, transposes_b;
};

// It is also the algorithm that the heuristic returns.
struct Preference {
  uint32_t alignment[4];
  uint32_t reduction_schemes;
  uint64_t workspace;
};

template <class Ours, class Opaque>
Ours &as(Opaque *opaque) {
  static_assert(sizeof(Ours) <= sizeof(Opaque));
  return *reinterpret_cast<Ours *>(const_cast<std::remove_const_t<Opaque> *>(opaque));
}

template <class T>
cublasStatus_t assign(T &field, const void *value, size_t bytes) {
  if (bytes != sizeof field) return CUBLAS_STATUS_INVALID_VALUE;
  memcpy(&field, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

double load(const Layout &layout, const void *data, int64_t i) {
  if (layout.type == CUDA_R_32F) return static_cast<const float *>(data)[i];
  if (layout.type == CUDA_R_16F) return float(static_cast<const __half *>(data)[i]);
  if (layout.type == CUDA_R_16BF) return float(static_cast<const __nv_bfloat16 *>(data)[i]);
  if (layout.type == CUDA_R_8F_E4M3) return float(static_cast<const __nv_fp8_e4m3 *>(data)[i]);
  return float(static_cast<const __nv_fp8_e5m2 *>(data)[i]);
}

void store(const Layout &layout, void *data, int64_t i, float value) {
  if (layout.type == CUDA_R_32F) static_cast<float *>(data)[i] = value;
  if (layout.type == CUDA_R_16F) static_cast<__half *>(data)[i] = value;
  if (layout.type == CUDA_R_16BF) static_cast<__nv_bfloat16 *>(data)[i] = value;
}

double to_tf32(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, 11)), exponent - 11);
}

// One matrix, as lines that each run along K.
std::vector<double> lines_of(const Layout &layout, const void *data, int64_t matrix,
                             bool are_columns, bool in_tf32) {
  const int64_t lines = are_columns ? layout.columns : layout.rows;
  const int64_t depth = are_columns ? layout.rows : layout.columns;
  std::vector<double> values(lines * depth);
  for (int64_t line = 0; line < lines; line++) {
    for (int64_t k = 0; k < depth; k++) {
      const int64_t i = are_columns ? layout.at(matrix, k, line) : layout.at(matrix, line, k);
      const double value = load(layout, data, i);
      values[line * depth + k] = in_tf32 ? to_tf32(value) : value;
    }
  }
  return values;
}

bool shapes_agree(const Operation &op, const Layout &a, const Layout &b, const Layout &c,
                  const Layout &d) {
  return (op.transposes_a ? a.columns : a.rows) == d.rows &&
         (op.transposes_b ? b.rows : b.columns) == d.columns &&
         (op.transposes_a ? a.rows : a.columns) == (op.transposes_b ? b.columns : b.rows) &&
         c.rows == d.rows && c.columns == d.columns && c.type == d.type && a.batch == d.batch &&
         b.batch == d.batch && c.batch == d.batch;
}

bool has_kernel(const Operation &op, const Layout &a, const Layout &b, const Layout &d,
                const Preference &preference) {
  if (op.compute != CUBLAS_COMPUTE_32F && a.type != CUDA_R_32F) return false;
  if (!a.is_fp8() || !b.is_fp8()) {
    return a.type == b.type && (d.type == a.type || d.type == CUDA_R_32F);
  }
  for (const uint32_t alignment : preference.alignment) {
    if (alignment < 16) return false;
  }
  return op.transposes_a && !op.transposes_b && a.rows % 16 == 0 &&
         (a.type == CUDA_R_8F_E4M3 || b.type == CUDA_R_8F_E4M3);
}

}  // namespace

const char *cublasLtGetStatusString(cublasStatus_t) { return "an invalid value"; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  static char context;
  *handle = reinterpret_cast<cublasLtHandle_t>(&context);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t,
                                                 cudaDataType type, uint64_t rows, uint64_t columns,
                                                 int64_t leading) {
  as<Layout>(layout) = {type, 1, int64_t(rows), int64_t(columns), leading, 0};
  return leading >= int64_t(rows) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void *value, size_t bytes) {
  Layout &ours = as<Layout>(layout);
  if (attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) return assign(ours.batch, value, bytes);
  if (attribute != CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) return CUBLAS_STATUS_NOT_SUPPORTED;
  return assign(ours.batch_stride, value, bytes);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, size_t,
                                               cublasComputeType_t compute, cudaDataType_t scale) {
  as<Operation>(operation) = {compute};
  return scale == CUDA_R_32F ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
  Operation &ours = as<Operation>(operation);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSA) return assign(ours.transposes_a, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSB) return assign(ours.transposes_b, value, bytes);
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference,
                                                     size_t) {
  as<Preference>(preference) = {{256, 256, 256, 256}, CUBLASLT_REDUCTION_SCHEME_MASK, 0};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
  Preference &ours = as<Preference>(preference);
  if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
    return assign(ours.workspace, value, bytes);
  if (attribute == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK) {
    return assign(ours.reduction_schemes, value, bytes);
  }
  const unsigned matrix = attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
  return matrix < 4 ? assign(ours.alignment[matrix], value, bytes) : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int,
                                              cublasLtMatmulHeuristicResult_t *results,
                                              int *found) {
  const Operation &op = as<Operation>(operation);
  if (!shapes_agree(op, as<Layout>(a), as<Layout>(b), as<Layout>(c), as<Layout>(d))) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  *found = has_kernel(op, as<Layout>(a), as<Layout>(b), as<Layout>(d), as<Preference>(preference));
  as<Preference>(&results->algo) = as<Preference>(preference);
  results->workspaceSize = 256;
  return *found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void *alpha,
                              const void *a_data, cublasLtMatrixLayout_t a_layout,
                              const void *b_data, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c_data, cublasLtMatrixLayout_t c_layout, void *d_data,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace, size_t,
                              cudaStream_t) {
  const Operation op = as<Operation>(operation);
  const Layout a = as<Layout>(a_layout), b = as<Layout>(b_layout);
  const Layout c = as<Layout>(c_layout), d = as<Layout>(d_layout);
  const uint32_t *alignment = as<Preference>(algorithm).alignment;
  if (!workspace || !a.is_aligned(a_data, alignment[0]) || !b.is_aligned(b_data, alignment[1]) ||
      !c.is_aligned(c_data, alignment[2]) || !d.is_aligned(d_data, alignment[3])) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const char *override = getenv("NVIDIA_TF32_OVERRIDE");
  const bool in_tf32 = op.compute == CUBLAS_COMPUTE_32F_FAST_TF32 &&
                       !(override && override == std::string_view("0"));
  const float of_product = *static_cast<const float *>(alpha);
  const float of_addend = *static_cast<const float *>(beta);

  simulation::enqueue([=] {
    const int64_t depth = op.transposes_a ? a.rows : a.columns;
    for (int64_t matrix = 0; matrix < d.batch; matrix++) {
      const auto rows = lines_of(a, a_data, matrix, op.transposes_a, in_tf32);
      const auto columns = lines_of(b, b_data, matrix, !op.transposes_b, in_tf32);
      for (int64_t n = 0; n < d.columns; n++) {
        for (int64_t m = 0; m < d.rows; m++) {
          const double *row = &rows[m * depth], *column = &columns[n * depth];
          double sum = 0;
#pragma omp simd reduction(+ : sum)
          for (int64_t k = 0; k < depth; k++) sum += row[k] * column[k];
          const double addend =
              of_addend != 0 ? of_addend * load(c, c_data, c.at(matrix, m, n)) : 0;
          store(d, d_data, d.at(matrix, m, n), float(of_product * sum + addend));
        }
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
