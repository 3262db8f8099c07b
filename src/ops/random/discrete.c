#include <inttypes.h>

#include "ops/random/discrete.ops.h"
#include "ops/random/source.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/sort.h"

static void plan_bernoulli(fh_call *call, const fh_view *prob, fh_random_source source,
                           const fh_view *out) {
  fh_emit_draw_bernoulli(call, fh_compute_type(prob->dtype), prob, &source.seed, &source.offset,
                         out);
}

void fh_plan_inplace_bernoulli_tensor(fh_call *call, const fh_inplace_bernoulli_tensor_args *args) {
  plan_bernoulli(call, args->prob, fh_source_by_value(call, args->seed, args->offset),
                 args->self_ref);
}

void fh_plan_bernoulli_tensor(fh_call *call, const fh_bernoulli_tensor_args *args) {
  fh_expect_shape(call, args->out, args->self->rank, args->self->shape);
  plan_bernoulli(call, args->prob, fh_source_by_value(call, args->seed, args->offset), args->out);
}

// The dtype holds every whole number from 0 to this one.
static int64_t last_counted(fh_dtype dtype) {
  if (dtype == ACL_BOOL) return 1;
  if (!fh_dtype_is_float(dtype)) {
    return (int64_t)(UINT64_MAX >> (64 - fh_dtype_bits(dtype) + fh_dtype_table[dtype].is_signed));
  }
  int64_t last = 2;
  while (fh_number_as(fh_number_from_integer(last + 1), dtype).integer == last + 1) last *= 2;
  return last;
}

// A floating dtype may round it.
static bool is_in_range(int64_t value, fh_dtype dtype) {
  const fh_number stored = fh_number_as(fh_number_from_integer(value), dtype);
  return fh_dtype_is_float(dtype) ? __builtin_isfinite(stored.real) : stored.integer == value;
}

// The bits of `value` that a floating dtype cannot keep.
static int64_t lost_bits(int64_t value, fh_dtype dtype) {
  const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
  const uint64_t excess = fh_dtype_is_float(dtype) ? magnitude / last_counted(dtype) : 0;
  return excess ? (int64_t)(UINT64_MAX >> __builtin_clzll(excess)) : 0;
}

static void plan_between(fh_call *call, int64_t low, int64_t high, fh_random_source source,
                         const fh_view *out) {
  // Both ends move inwards to values that the dtype holds, so that no draw is rounded past them.
  const int64_t last = low < high ? (high - 1) & ~lost_bits(high - 1, out->dtype) : low;
  if (low >= high || last < low || !is_in_range(low, out->dtype) ||
      !is_in_range(high - 1, out->dtype)) {
    fh_refuse(call,
              "low and high are %" PRId64 " and %" PRId64
              "; expected low < high, and a range that "
              "%s holds",
              low, high, fh_dtype_name(out->dtype));
    return;
  }
  const int64_t first = low + (int64_t)(-(uint64_t)low & lost_bits(low, out->dtype));
  fh_emit_draw_integers(call, first, (uint64_t)last - first + 1, &source.seed, &source.offset, out);
}

static void plan_any_count(fh_call *call, fh_random_source source, const fh_view *out) {
  fh_emit_draw_integers(call, 0, (uint64_t)last_counted(out->dtype) + 1, &source.seed,
                        &source.offset, out);
}

void fh_plan_inplace_random(fh_call *call, const fh_inplace_random_args *args) {
  plan_between(call, args->low, args->high, fh_source_by_value(call, args->seed, args->offset),
               args->self_ref);
}

void fh_plan_inplace_random_tensor(fh_call *call, const fh_inplace_random_tensor_args *args) {
  plan_between(call, args->low, args->high,
               fh_source_in_tensors(call, args->seed, args->offset, args->more_offset),
               args->self_ref);
}

void fh_plan_inplace_random_without_from_to(fh_call *call,
                                            const fh_inplace_random_without_from_to_args *args) {
  plan_any_count(call, fh_source_by_value(call, args->seed, args->offset), args->self_ref);
}

void fh_plan_inplace_random_without_from_to_tensor(
    fh_call *call, const fh_inplace_random_without_from_to_tensor_args *args) {
  plan_any_count(call, fh_source_in_tensors(call, args->seed, args->offset, args->more_offset),
                 args->self_ref);
}

void fh_plan_randperm(fh_call *call, const fh_randperm_args *args) {
  const fh_view *out = args->out;
  if (args->n - 1 > last_counted(out->dtype)) {
    fh_refuse(call, "n is %" PRId64 ", but %s counts only to %" PRId64, args->n,
              fh_dtype_name(out->dtype), last_counted(out->dtype));
  }
  if (!fh_expect_shape(call, out, 1, &args->n) || args->n == 0) return;
  const fh_random_source source = fh_source_by_value(call, args->seed, args->offset);
  const fh_view keys = fh_add_temporary(call, ACL_INT64, 1, &args->n);
  fh_emit_draw_keys(call, &source.seed, &source.offset, &keys);
  const fh_view order = fh_add_temporary(call, ACL_INT64, 1, &args->n);
  fh_emit_sort(call, &order, &keys, (fh_sort_params){.descending = true});
  fh_emit_convert(call, out, &order);
}
