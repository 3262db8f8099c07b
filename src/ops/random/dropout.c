#include "ops/random/dropout.h"

#include <inttypes.h>
#include <math.h>

#include "base/arith.h"
#include "ops/random/dropout.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"

enum { BITS_PER_BYTE = 8 };

static bool expect_probability(fh_call *call, double prob) {
  if (prob >= 0 && prob <= 1) return fh_call_ok(call);
  return fh_refuse(call, "the probability is %g; expected 0 to 1", prob);
}

static bool expect_bits(fh_call *call, const fh_view *mask, int64_t count) {
  if (fh_view_count(mask) >= fh_ceil_div(count, BITS_PER_BYTE)) return fh_call_ok(call);
  return fh_refuse(call,
                   "%s has %" PRId64 " bytes; expected a bit for each of %" PRId64 " elements",
                   fh_name_of(call, mask).text, fh_view_count(mask), count);
}

void fh_emit_dropout_mask(fh_call *call, double prob, fh_random_source source,
                          const fh_view *mask) {
  fh_emit_draw_mask(call, (int32_t)(llround(prob * 0x1p31) - 1), &source.seed, &source.offset,
                    mask);
}

static void plan_mask(fh_call *call, fh_ints shape, double prob, fh_random_source source,
                      const fh_view *mask) {
  int64_t count = 1;
  for (int64_t i = 0; i < shape.count; i++) {
    const int64_t most = INT64_MAX / BITS_PER_BYTE / fh_max(count, 1);
    if (!fh_expect_range(call, "a size in shape", shape.values[i], 0, most)) return;
    count *= shape.values[i];
  }
  if (expect_probability(call, prob) && expect_bits(call, mask, count)) {
    fh_emit_dropout_mask(call, prob, source, mask);
  }
}

// A byte for each element of `like`, which is non-zero if its bit is set.
static fh_view emit_unpacked(fh_call *call, const fh_view *mask, const fh_view *like) {
  const int64_t count = fh_ceil_div(fh_view_count(like), BITS_PER_BYTE);
  fh_view bits = fh_emit_dense(call, mask);
  bits = (fh_view){bits.slot, bits.dtype, 1, bits.offset, {count}, {1}};
  const fh_view words = fh_add_temporary(call, ACL_INT64, 1, &count);
  fh_emit_spread_bits(call, &bits, &words);
  fh_view bytes = fh_view_dense(ACL_UINT8, like->rank, like->shape);
  bytes.slot = words.slot;
  return bytes;
}

static void plan_drop(fh_call *call, const fh_view *x, const fh_view *mask, double prob,
                      const fh_view *out) {
  const bool is_packed = mask->dtype == ACL_UINT8;
  fh_view result;
  if (!expect_probability(call, prob) ||
      !fh_expect_shape_loosely(call, out, x->rank, x->shape, &result) ||
      (is_packed && !expect_bits(call, mask, fh_view_count(x)))) {
    return;
  }
  const fh_view keep = is_packed ? emit_unpacked(call, mask, x) : *mask;
  fh_emit_drop(call, fh_compute_type(x->dtype), x, &keep, prob < 1 ? 1 / (1 - prob) : 0, &result);
}

void fh_plan_dropout_gen_mask(fh_call *call, const fh_dropout_gen_mask_args *args) {
  plan_mask(call, args->shape, args->prob, fh_source_by_value(call, args->seed, args->offset),
            args->out);
}

void fh_plan_dropout_gen_mask_v2(fh_call *call, const fh_dropout_gen_mask_v2_args *args) {
  plan_mask(call, args->shape, args->prob, fh_source_by_value(call, args->seed, args->offset),
            args->out);
}

void fh_plan_dropout_gen_mask_v2_tensor(fh_call *call,
                                        const fh_dropout_gen_mask_v2_tensor_args *args) {
  plan_mask(call, args->shape, args->prob,
            fh_source_in_tensors(call, args->seed, args->offset, args->more_offset), args->out);
}

void fh_plan_dropout_do_mask(fh_call *call, const fh_dropout_do_mask_args *args) {
  plan_drop(call, args->self, args->mask, args->prob, args->out);
}

void fh_plan_dropout_v3(fh_call *call, const fh_dropout_v3_args *args) {
  plan_mask(call, (fh_ints){args->input->rank, args->input->shape}, args->p,
            fh_source_by_value(call, args->seed, args->offset), args->mask_out);
  plan_drop(call, args->input, args->mask_out, args->p, args->out);
}

// PyTorch's in-place dropout draws through this, and must drop what the other form does.
void fh_plan_inplace_bernoulli(fh_call *call, const fh_inplace_bernoulli_args *args) {
  const fh_view *out = args->self_ref;
  const int64_t bytes = fh_ceil_div(fh_view_count(out), BITS_PER_BYTE);
  if (!expect_probability(call, args->prob->real)) return;
  const fh_view mask = fh_add_temporary(call, ACL_UINT8, 1, &bytes);
  plan_mask(call, (fh_ints){out->rank, out->shape}, 1 - args->prob->real,
            fh_source_by_value(call, args->seed, args->offset), &mask);
  const fh_view keep = emit_unpacked(call, &mask, out);
  fh_emit_one_if_kept(call, &keep, out);
}
