#include <inttypes.h>

#include "ops/random/multinomial.ops.h"
#include "ops/random/source.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/require.h"
#include "plan/scan.h"
#include "plan/sort.h"
#include "prim/search.h"

static const char bad_weights[] =
    "self has a row of weights that holds a negative number, an infinity or NaN, or only zeros";

// Both routes take [rows, classes] weights, and an `out` of [rows, samples].
static void plan_race(fh_call *call, const fh_view *weights, fh_random_source source,
                      const fh_view *out) {
  const fh_dtype type = fh_compute_type(weights->dtype);
  const fh_view scores = fh_add_temporary(call, type, 2, weights->shape);
  const fh_view best = fh_add_temporary(call, type, 1, weights->shape);
  const fh_view flags = fh_add_temporary(call, ACL_INT32, 1, weights->shape);
  fh_emit_draw_scores(call, type, weights, &source.seed, &source.offset, &scores);
  fh_emit_reduce(call, &best, &scores, NULL, (fh_reduce_params){FH_REDUCE_MAX, type});
  fh_emit_flag_unless_finite(call, &best, &flags);
  fh_emit_require(call, &flags, bad_weights);
  if (out->shape[1] == 1) {
    const fh_view winners = fh_view_select(out, 1, 0);
    fh_emit_reduce(call, &winners, &scores, NULL, (fh_reduce_params){FH_REDUCE_ARGMAX, type});
  } else {
    fh_emit_sort(call, out, &scores, (fh_sort_params){.descending = true});
  }
}

static void plan_inversion(fh_call *call, const fh_view *weights, fh_random_source source,
                           const fh_view *out) {
  const fh_view sums = fh_add_temporary(call, ACL_DOUBLE, 2, weights->shape);
  const fh_view totals = fh_view_slice(&sums, 1, weights->shape[1] - 1, 1, 1);
  const fh_view flags = fh_add_temporary(call, ACL_INT32, 2, totals.shape);
  const fh_view targets = fh_add_temporary(call, ACL_DOUBLE, 2, out->shape);
  fh_emit_nan_if_negative(call, weights, &sums);
  fh_emit_scan(call, FH_REDUCE_SUM, &sums, &sums, NULL);
  fh_emit_flag_unless_positive(call, &totals, &flags);
  fh_emit_require(call, &flags, bad_weights);
  fh_emit_draw_targets(call, &totals, &source.seed, &source.offset, &targets);
  // A target is above 0, so the first sum that reaches it is never that of a class without weight.
  const fh_operand searched[] = {fh_reads(&sums), fh_reads(&targets), fh_writes(out)};
  const fh_search params = {.inclusive = false};
  fh_add_step(call, FH_PRIM_SEARCH, FH_SEARCH_OPERANDS, searched, &params, sizeof params);
}

static void plan_multinomial(fh_call *call, const fh_view *self, int64_t samples, bool replacement,
                             fh_random_source source, const fh_view *out) {
  const fh_view weights = self->rank == 2 ? *self : fh_view_insert_axis(self, 0, 1);
  const int64_t classes = weights.shape[1];
  if (classes == 0 || (!replacement && samples > classes)) {
    fh_refuse(call, "numSamples is %" PRId64 ", but self has only %" PRId64 " classes", samples,
              classes);
  }
  if (classes - 1 > INT32_MAX) fh_expect_dtype(call, out, ACL_INT64);
  fh_view drawn;
  if (!fh_expect_shape_loosely(call, out, 2, (int64_t[]){weights.shape[0], samples}, &drawn) ||
      weights.shape[0] == 0) {
    return;
  }
  (replacement && samples > 1 ? plan_inversion : plan_race)(call, &weights, source, &drawn);
}

void fh_plan_multinomial(fh_call *call, const fh_multinomial_args *args) {
  plan_multinomial(call, args->self, args->num_samples, args->replacement,
                   fh_source_by_value(call, args->seed, args->offset), args->out);
}

void fh_plan_multinomial_tensor(fh_call *call, const fh_multinomial_tensor_args *args) {
  plan_multinomial(call, args->self, args->num_samples, args->replacement,
                   fh_source_in_tensors(call, args->seed, args->offset, args->more_offset),
                   args->out);
}
