#include "device/cuda/blas.h"

#include <cublasLt.h>

#include <map>
#include <mutex>
#include <optional>

namespace fh {
namespace {

constexpr uint64_t kWorkspaceBytes = 32 << 20;  // what cuBLAS recommends for Hopper
constexpr int64_t kLongestBatch = 1 << 15;      // some kernels put the batch on a 16-bit grid axis

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const aclError code = status == CUBLAS_STATUS_ALLOC_FAILED ? ACL_ERROR_RT_MEMORY_ALLOCATION
                                                             : ACL_ERROR_RT_INTERNAL_ERROR;
  throw Failure{services->reject(code, "cuBLASLt failed: %s", cublasLtGetStatusString(status))};
}

cudaDataType type_of(fh_dtype dtype) {
  switch (dtype) {
    case ACL_FLOAT16:
      return CUDA_R_16F;
    case ACL_BF16:
      return CUDA_R_16BF;
    case ACL_FLOAT8_E4M3FN:
      return CUDA_R_8F_E4M3;
    case ACL_FLOAT8_E5M2:
      return CUDA_R_8F_E5M2;
    default:
      return CUDA_R_32F;
  }
}

// An attribute's value must have exactly the type that cublasLt.h gives it.
template <class Value, class Setter, class Object, class Attribute>
void set(Setter setter, Object *object, Attribute attribute, Value value) {
  check_blas(setter(object, attribute, &value, sizeof value));
}

// One signature can still need several kernels, since they depend on the GPU and on the alignment
// of the addresses.
struct KernelMemo : fh_counted {
  using Facts = std::vector<int64_t>;

  std::mutex mutex;
  std::map<Facts, std::optional<cublasLtMatmulHeuristicResult_t>> kernels;
};

// The descriptors of one call, which own no resources.
class Call {
 public:
  // `product` has a column-major `d`.
  Call(const Product &product, int64_t batch) : facts_{product.in_tf32, batch} {
    const auto compute = product.in_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    check_blas(cublasLtMatmulDescInit(&operation_, compute, CUDA_R_32F));
    check_blas(cublasLtMatmulPreferenceInit(&preference_));
    prefer<uint64_t>(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
    // The other schemes round partial sums to the output's type.
    prefer<uint32_t>(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                     CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);

    // Where either form would do, A is transposed and B is not, as FP8 kernels require.
    const Matrix a = orient(product.a, product.a.is_row_major(), CUBLASLT_MATMUL_DESC_TRANSA);
    const Matrix b = orient(product.b, !product.b.is_column_major(), CUBLASLT_MATMUL_DESC_TRANSB);
    describe(a_, a, batch, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
    describe(b_, b, batch, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES);
    describe(c_, product.c, batch, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES);
    describe(d_, product.d, batch, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
  }

  bool find_kernel(Gpu &gpu, KernelMemo &memo) {
    facts_.push_back(gpu.device());
    const std::lock_guard lock(memo.mutex);
    auto known = memo.kernels.find(facts_);
    if (known == memo.kernels.end())
      known = memo.kernels.emplace(facts_, ask_heuristic(gpu.blas())).first;
    if (known->second) kernel_ = *known->second;
    return known->second.has_value();
  }

  void run(Launch &launch, const Product &product, int64_t first) {
    const auto data = [&](const Matrix &matrix) {
      return matrix.data + first * matrix.batch_stride * fh_dtype_size(matrix.dtype);
    };
    if (!workspace_ && kernel_.workspaceSize > 0)
      workspace_ = launch.allocate(kernel_.workspaceSize);
    check_blas(cublasLtMatmul(launch.gpu().blas(), &operation_, &product.alpha, data(product.a),
                              &a_, data(product.b), &b_, &product.beta, data(product.c), &c_,
                              data(product.d), &d_, &kernel_.algo, workspace_,
                              kernel_.workspaceSize, launch.stream()));
  }

 private:
  std::optional<cublasLtMatmulHeuristicResult_t> ask_heuristic(cublasLtHandle_t blas) {
    int found = 0;
    cublasLtMatmulHeuristicResult_t kernel = {};
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        blas, &operation_, &a_, &b_, &c_, &d_, &preference_, 1, &kernel, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check_blas(status);
    const bool is_usable = found > 0 && kernel.state == CUBLAS_STATUS_SUCCESS;
    return is_usable ? std::optional(kernel) : std::nullopt;
  }

  template <class Value>
  void prefer(cublasLtMatmulPreferenceAttributes_t attribute, Value value) {
    set(cublasLtMatmulPreferenceSetAttribute, &preference_, attribute, value);
  }

  // Returns the matrix as it is stored.
  Matrix orient(const Matrix &matrix, bool transposes, cublasLtMatmulDescAttributes_t attribute) {
    set<int32_t>(cublasLtMatmulDescSetAttribute, &operation_, attribute,
                 transposes ? CUBLAS_OP_T : CUBLAS_OP_N);
    facts_.push_back(transposes);
    return transposes ? matrix.transposed() : matrix;
  }

  void describe(cublasLtMatrixLayoutOpaque_t &layout, const Matrix &matrix, int64_t batch,
                cublasLtMatmulPreferenceAttributes_t alignment) {
    check_blas(cublasLtMatrixLayoutInit(&layout, type_of(matrix.dtype), matrix.rows, matrix.columns,
                                        matrix.leading_dimension()));
    set<int32_t>(cublasLtMatrixLayoutSetAttribute, &layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                 batch);
    set<int64_t>(cublasLtMatrixLayoutSetAttribute, &layout,
                 CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
    prefer<uint32_t>(alignment, matrix.alignment());
    facts_.insert(facts_.end(),
                  {matrix.dtype, matrix.rows, matrix.columns, matrix.leading_dimension(),
                   matrix.batch_stride, matrix.alignment()});
  }

  cublasLtMatmulDescOpaque_t operation_;
  cublasLtMatmulPreferenceOpaque_t preference_;
  cublasLtMatrixLayoutOpaque_t a_, b_, c_, d_;
  cublasLtMatmulHeuristicResult_t kernel_ = {};
  KernelMemo::Facts facts_;
  char *workspace_ = nullptr;
};

}  // namespace

cublasLtContext *create_blas() {
  cublasLtHandle_t blas = nullptr;
  check_blas(cublasLtCreate(&blas));
  return blas;
}

fh_counted *create_kernel_memo() {
  return new KernelMemo{{1, [](fh_counted *memo) { delete static_cast<KernelMemo *>(memo); }}};
}

bool multiply(Launch &launch, fh_counted *memo, Product product) {
  KernelMemo &known = *static_cast<KernelMemo *>(memo);
  if (!product.c.data) {
    product.c = product.d;
    product.beta = 0;
  }
  // A single row could go either way, but only as a column is it aligned for the tensor cores.
  const bool is_one_row =
      product.d.rows == 1 && product.d.is_row_major() && product.c.is_row_major();
  if (is_one_row || !product.d.is_column_major() || !product.c.is_column_major()) {
    const Product given = product;
    product.a = given.b.transposed();
    product.b = given.a.transposed();
    product.c = given.c.transposed();
    product.d = given.d.transposed();
  }

  const int64_t last = (product.batch - 1) / kLongestBatch * kLongestBatch;
  Call tail(product, product.batch - last);
  if (!tail.find_kernel(launch.gpu(), known)) return false;
  if (last > 0) {
    Call whole(product, kLongestBatch);
    if (!whole.find_kernel(launch.gpu(), known)) return false;
    for (int64_t first = 0; first < last; first += kLongestBatch) whole.run(launch, product, first);
  }
  tail.run(launch, product, last);
  return true;
}

}  // namespace fh
