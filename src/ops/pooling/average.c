#include "base/arith.h"
#include "ops/pooling/integer_average.h"
#include "ops/pooling/pooling.h"
#include "ops/pooling/pooling.ops.h"
#include "plan/convert.h"
#include "plan/reduce.h"

typedef struct {
  bool counts_padding;
  int64_t given;  // or 0
} divisor;

// A window's divisor is a product, with a factor for each axis.
static int64_t factor_of(const fh_pool *pool, int axis, const fh_taps *taps, int64_t window,
                         divisor rule) {
  const fh_pool_axis *along = &pool->along[axis];
  if (rule.given) return axis == 0 ? rule.given : 1;
  if (!rule.counts_padding) return taps->spans[window].count;
  return fh_min(along->taps, along->before + taps->from + along->after - window * along->stride);
}

static void list_taps(fh_call *call, const fh_pool *pool, divisor rule, fh_taps *taps) {
  for (int axis = 0; axis < pool->axes; axis++) {
    taps[axis] = fh_pool_taps(call, pool, axis, true);
    for (int64_t window = 0; window < taps[axis].to; window++) {
      taps[axis].weights[window] = 1 / (double)factor_of(pool, axis, &taps[axis], window, rule);
    }
  }
}

// The divisor if one window covers the whole image, and otherwise 0.
static double global_divisor(const fh_pool *pool, const fh_taps *taps, divisor rule) {
  double product = 1;
  for (int axis = 0; axis < pool->axes; axis++) {
    if (taps[axis].to != 1 || taps[axis].spans[0].count != taps[axis].from) return 0;
    product *= (double)factor_of(pool, axis, &taps[axis], 0, rule);
  }
  return product;
}

static void plan_integers(fh_call *call, const fh_pool *pool, divisor rule, const fh_view *out) {
  fh_taps taps[FH_RESAMPLE_AXES];
  const int64_t *divisors[FH_RESAMPLE_AXES];
  for (int axis = 0; axis < pool->axes; axis++) {
    taps[axis] = fh_pool_taps(call, pool, axis, false);
    int64_t *factors = fh_call_allocate(call, taps[axis].to * sizeof *factors);
    if (!fh_call_ok(call)) return;
    for (int64_t window = 0; window < taps[axis].to; window++) {
      factors[window] = factor_of(pool, axis, &taps[axis], window, rule);
    }
    divisors[axis] = factors;
  }
  fh_emit_integer_average(call, out, pool->image, pool->axes, taps, divisors);
}

static void plan_forward(fh_call *call, const fh_pool *pool, divisor rule, const fh_view *given) {
  fh_view out;
  if (!fh_expect_same_dtype(call, given, pool->image) ||
      !fh_expect_pooled(call, pool, given, &out) || fh_view_count(&out) == 0) {
    return;
  }
  if (!fh_dtype_is_float(out.dtype)) return plan_integers(call, pool, rule, &out);
  fh_taps taps[FH_RESAMPLE_AXES];
  list_taps(call, pool, rule, taps);
  const double whole = global_divisor(pool, taps, rule);
  if (whole == 0) {
    fh_emit_resample(call, &out, pool->image, pool->axes, taps);
  } else {
    out.rank -= pool->axes;
    fh_emit_sum(call, &out, pool->image, NULL, whole);
  }
}

static void plan_backward(fh_call *call, const fh_pool *pool, divisor rule,
                          const fh_view *grad_output, const fh_view *grad_input) {
  fh_view from, to;
  if (!fh_expect_same_dtype(call, grad_input, grad_output) ||
      !fh_expect_pooled(call, pool, grad_output, &from) ||
      !fh_expect_shape_loosely(call, grad_input, pool->image->rank, pool->image->shape, &to) ||
      fh_view_count(&to) == 0) {
    return;
  }
  if (fh_view_count(&from) == 0) {
    fh_emit_zeros(call, &to);
    return;
  }
  fh_taps taps[FH_RESAMPLE_AXES];
  list_taps(call, pool, rule, taps);
  for (int axis = 0; axis < pool->axes; axis++) taps[axis] = fh_adjoint_taps(call, &taps[axis]);
  fh_emit_resample(call, &to, &from, pool->axes, taps);
}

void fh_plan_avg_pool2d(fh_call *call, const fh_avg_pool2d_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, {0}, args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options)) return;
  plan_forward(call, &pool, (divisor){args->count_include_pad, args->divisor_override}, args->out);
}

void fh_plan_avg_pool2d_backward(fh_call *call, const fh_avg_pool2d_backward_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, {0}, args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options)) return;
  plan_backward(call, &pool, (divisor){args->count_include_pad, args->divisor_override},
                args->grad_output, args->grad_input);
}

void fh_plan_avg_pool3d(fh_call *call, const fh_avg_pool3d_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, {0}, args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 3, options)) return;
  plan_forward(call, &pool, (divisor){args->count_include_pad, args->divisor_override}, args->out);
}

void fh_plan_avg_pool3d_backward(fh_call *call, const fh_avg_pool3d_backward_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, {0}, args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 3, options)) return;
  plan_backward(call, &pool, (divisor){args->count_include_pad, args->divisor_override},
                args->grad_output, args->grad_input);
}

void fh_plan_adaptive_avg_pool2d(fh_call *call, const fh_adaptive_avg_pool2d_args *args) {
  fh_pool pool;
  if (!fh_expect_adaptive_pool(call, &pool, args->self, 2, args->output_size)) return;
  plan_forward(call, &pool, (divisor){0}, args->out);
}

void fh_plan_adaptive_avg_pool2d_backward(fh_call *call,
                                          const fh_adaptive_avg_pool2d_backward_args *args) {
  fh_pool pool;
  if (!fh_expect_pool_between(call, &pool, args->self, 2, args->grad_output)) return;
  plan_backward(call, &pool, (divisor){0}, args->grad_output, args->grad_input);
}

void fh_plan_adaptive_avg_pool3d(fh_call *call, const fh_adaptive_avg_pool3d_args *args) {
  fh_pool pool;
  if (!fh_expect_adaptive_pool(call, &pool, args->self, 3, args->output_size)) return;
  plan_forward(call, &pool, (divisor){0}, args->out);
}

void fh_plan_adaptive_avg_pool3d_backward(fh_call *call,
                                          const fh_adaptive_avg_pool3d_backward_args *args) {
  fh_pool pool;
  if (!fh_expect_pool_between(call, &pool, args->self, 3, args->grad_output)) return;
  plan_backward(call, &pool, (divisor){0}, args->grad_output, args->grad_input);
}
