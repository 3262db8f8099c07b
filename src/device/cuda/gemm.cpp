// gemm as one cuBLASLt product. The reduce axis becomes more of K, so it needs no temporary of its
// own. An operand that BLAS cannot address, or of the wrong type, is packed first; a result that it
// cannot write goes through FP32 sums and `finish`.
#include <optional>

#include "device/cuda/blas.h"
#include "device/cuda/gemm_kernels.h"

namespace fh {
namespace {

// An operand as [batch..., R, K, width]. So `a` is transposed, and the two are treated alike. A
// result is [batch..., M, N].
struct Factor : Tensor {
  int batch_rank;

  int depth_axis() const { return rank - 2; }
  int width_axis() const { return rank - 1; }
  int64_t depth() const {
    return shape[depth_axis()] * (rank - batch_rank > 2 ? shape[batch_rank] : 1);
  }
};

// The one stride that walks axes [first, end), if there is one.
std::optional<int64_t> common_stride(const fh_view &view, int first, int end) {
  const Nest nest = Nest(end - first, view.shape + first).add(view.stride + first, 1).merge();
  return nest.rank == 1 ? std::optional(nest.inner_stride(0)) : std::nullopt;
}

// As a batch of [R * K, width] matrices, if BLAS can address it.
std::optional<Matrix> as_matrix(const Factor &factor) {
  const auto batch = common_stride(factor, 0, factor.batch_rank);
  const auto depth = common_stride(factor, factor.batch_rank, factor.width_axis());
  if (!batch || !depth) return std::nullopt;
  const int width = factor.width_axis();
  const Matrix matrix = {factor.data, factor.dtype,         factor.depth(), factor.shape[width],
                         *depth,      factor.stride[width], *batch};
  return matrix.is_column_major() || matrix.is_row_major() ? std::optional(matrix) : std::nullopt;
}

bool runs_along_depth(const Factor &factor) {
  const int depth = factor.depth_axis(), width = factor.width_axis();
  return factor.shape[width] == 1 ||
         (factor.shape[depth] > 1 && fh_abs(factor.stride[depth]) < fh_abs(factor.stride[width]));
}

// New memory for a tensor like `like`, with each line starting at a multiple of sixteen bytes.
Factor allocate_like(Launch &launch, const Factor &like, fh_dtype dtype, bool along_depth) {
  Factor made = like;
  made.dtype = dtype;
  made.offset = 0;
  const int width = like.width_axis(), line_step = kWidestAccess / made.width();
  int64_t count = along_depth ? 1 : fh_round_up(like.shape[width], line_step), bytes = 0;
  bool fits = true;
  const auto lay = [&](int axis) {
    made.stride[axis] = count;
    fits &= fh_mul_fits(count, like.shape[axis], &count);
  };
  for (int axis = width - 1; axis >= like.batch_rank; axis--) lay(axis);
  made.stride[width] = 1;
  if (along_depth) {
    count = fh_round_up(count, line_step);
    lay(width);
  }
  for (int axis = like.batch_rank - 1; axis >= 0; axis--) lay(axis);
  made.data = launch.allocate(fits && fh_mul_fits(count, made.width(), &bytes) ? bytes : INT64_MAX);
  return made;
}

class Gemm {
 public:
  Gemm(Launch &launch, const fh_step &step)
      : launch_(launch),
        step_(step),
        params_(params_of<fh_gemm_params>(step)),
        out_(factor(FH_GEMM_OUT)),
        a_(factor(FH_GEMM_A)),
        b_(factor(FH_GEMM_B)) {
    static_cast<fh_view &>(a_) = fh_view_transpose(&a_, a_.depth_axis(), a_.width_axis());
  }

  void run() {
    if (suits_fp8_cores() && compute(for_fp8_cores(a_), for_fp8_cores(b_))) return;
    const fh_dtype type = common_type();
    if (compute(as_type(a_, type), as_type(b_, type))) return;
    throw Failure{services->reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                                   "cuBLASLt has no kernel for a %s product of shape %s",
                                   fh_dtype_name(type), fh_shape_text(&out_).text)};
  }

 private:
  Factor factor(int number) const {
    return {launch_.operand(step_, number), step_.operands[FH_GEMM_OUT].view.rank - 2};
  }
  bool has(int number) const { return step_.operands[number].access != FH_ABSENT; }
  int64_t m() const { return out_.shape[out_.rank - 2]; }
  int64_t n() const { return out_.shape[out_.rank - 1]; }

  // The narrowest type that holds both operands exactly. Either half holds any FP8 value.
  fh_dtype common_type() const {
    if (params_.rounding == FH_GEMM_ROUND_TO_FP16) return ACL_FLOAT16;
    if (params_.rounding == FH_GEMM_ROUND_TO_HF32) return ACL_FLOAT;
    const bool a_is_fp8 = a_.width() == 1, b_is_fp8 = b_.width() == 1;
    if (a_is_fp8 && b_is_fp8) return ACL_FLOAT16;
    if (a_is_fp8 || b_is_fp8) return a_is_fp8 ? b_.dtype : a_.dtype;
    return a_.dtype == b_.dtype ? a_.dtype : ACL_FLOAT;
  }

  // cuBLASLt has no kernel for two E5M2 operands, and wants every line in whole sixteens of bytes.
  bool suits_fp8_cores() const {
    return services->settings()->cuda_fp8_cores && launch_.gpu().has_fp8_cores() &&
           a_.width() == 1 && b_.width() == 1 &&
           (a_.dtype == ACL_FLOAT8_E4M3FN || b_.dtype == ACL_FLOAT8_E4M3FN) &&
           a_.depth() % kWidestAccess == 0 && n() % kWidestAccess == 0;
  }

  // An operand that the whole batch shares is packed once.
  Matrix packed(Factor source, fh_dtype type, bool along_depth) const {
    const bool is_shared = common_stride(source, 0, source.batch_rank) == 0;
    for (int axis = 0; is_shared && axis < source.batch_rank; axis++) source.shape[axis] = 1;
    const Factor copy = allocate_like(launch_, source, type, along_depth);
    pack(launch_, copy, source, params_.rounding);
    return as_matrix(copy).value();
  }

  Matrix as_type(const Factor &source, fh_dtype type) const {
    const std::optional<Matrix> matrix = as_matrix(source);
    const bool is_ready = matrix && source.dtype == type && !source.overlaps(out_) &&
                          params_.rounding != FH_GEMM_ROUND_TO_HF32;
    return is_ready ? *matrix : packed(source, type, runs_along_depth(source));
  }

  Matrix for_fp8_cores(const Factor &source) const {
    const std::optional<Matrix> matrix = as_matrix(source);
    const bool is_ready =
        matrix && matrix->is_column_major() && matrix->alignment() >= kWidestAccess;
    return is_ready ? *matrix : packed(source, source.dtype, true);
  }

  // Sets `c` and `d` to the step's own tensors, if BLAS can do all that the step asks.
  bool writes_directly(Product &product) const {
    if (has(FH_GEMM_ROW_SCALE) || has(FH_GEMM_COLUMN_SCALE)) return false;
    const std::optional<Matrix> d = as_matrix(out_);
    if (!d || (d->dtype != ACL_FLOAT && d->dtype != product.a.dtype)) return false;
    product.d = *d;
    if (!has(FH_GEMM_ADDEND)) return true;
    const std::optional<Matrix> c = as_matrix(factor(FH_GEMM_ADDEND));
    if (!c || c->dtype != d->dtype) return false;
    product.c = *c;
    return (c->is_row_major() && d->is_row_major()) ||
           (c->is_column_major() && d->is_column_major());
  }

  bool compute(const Matrix &a, const Matrix &b) const {
    const bool in_tf32 =
        a.dtype == ACL_FLOAT && (params_.may_round || params_.rounding == FH_GEMM_ROUND_TO_HF32);
    const Product plain = {a.transposed(), b, {}, {}, out_.count() / (m() * n()), 1, 0, in_tf32};
    Product product = plain;
    product.alpha = params_.alpha;
    product.beta = params_.beta;
    if (writes_directly(product) && multiply(launch_, step_.prepared, product)) return true;

    const Factor sums = allocate_like(launch_, out_, ACL_FLOAT, false);
    product = plain;
    product.d = as_matrix(sums).value();
    if (!multiply(launch_, step_.prepared, product)) return false;
    finish(launch_, step_, sums);
    return true;
  }

  Launch &launch_;
  const fh_step &step_;
  const fh_gemm_params &params_;
  Factor out_, a_, b_;
};

}  // namespace

static void run_gemm(Launch &launch, const fh_step &step) {
  if (step.operands[FH_GEMM_A].access == FH_ABSENT) return finish(launch, step, {});
  Gemm(launch, step).run();
}

static fh_counted *prepare_gemm(const fh_step &step) {
  constexpr int64_t kLargest = INT32_MAX - kWidestAccess;
  const fh_view &a = step.operands[FH_GEMM_A].view, &out = step.operands[FH_GEMM_OUT].view;
  const int64_t largest = step.operands[FH_GEMM_A].access == FH_ABSENT
                              ? 0
                              : fh_max(fh_max(out.shape[out.rank - 2], out.shape[out.rank - 1]),
                                       a.shape[a.rank - 1] * fh_gemm_reduce_count(&step));
  if (largest <= kLargest) return create_kernel_memo();
  throw Failure{services->reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                                 "a side of the product is %lld; cuBLASLt takes at most %lld",
                                 static_cast<long long>(largest),
                                 static_cast<long long>(kLargest))};
}

const Driver fh_cuda_gemm = {run_gemm, !kMayFault, prepare_gemm};

}  // namespace fh
