#include <inttypes.h>
#include <string.h>

#include "base/arith.h"
#include "ops/attention/fused_infer_attention_score.ops.h"
#include "plan/expect.h"
#include "prim/attention.h"

enum { BATCH, HEAD, POSITION, INNER };  // the primitive's axes

typedef fh_fused_infer_attention_score_v2_args arguments;

static bool expect_one_member(fh_call *call, const char *name, fh_view_list list) {
  return list.count == 1 ||
         fh_refuse(call, "%s has %d tensors; only a list of one is implemented", name, list.count);
}

static bool check_attributes(fh_call *call, const arguments *args) {
  if (strcmp(args->layout, "BSND") != 0 && strcmp(args->layout, "BNSD") != 0 &&
      strcmp(args->layout, "BSH") != 0) {
    return fh_refuse(call, "layout is \"%.32s\"; only BSND, BNSD and BSH are implemented",
                     args->layout);
  }
  const int64_t key_heads = args->num_kv_heads;
  if (key_heads == 0 || (key_heads > 0 && args->num_heads % key_heads == 0)) return true;
  return fh_refuse(call, "numKvHeads is %" PRId64 "; expected 0 or a divisor of numHeads, %" PRId64,
                   key_heads, args->num_heads);
}

// `view` in the primitive's order of axes.
static bool split_heads(fh_call *call, const fh_view *view, const char *layout, int64_t heads,
                        fh_view *split) {
  *split = *view;
  const bool fits = view->rank == (int)strlen(layout);
  if (fits && view->rank == 3 && view->shape[2] % heads == 0) {
    const int64_t shape[] = {view->shape[0], view->shape[1], heads, view->shape[2] / heads};
    fh_view_reshape(view, 4, shape, split);
  }
  if (fits && split->rank == 4) {
    if (layout[1] == 'S') *split = fh_view_transpose(split, 1, 2);
    if (split->shape[HEAD] == heads) return true;
  }
  return fh_refuse(call, "%s has shape %s; expected layout %s with %" PRId64 " heads",
                   fh_name_of(call, view).text, fh_shape_text(view).text, layout, heads);
}

static bool expect_same_size(fh_call *call, const fh_view *a, const fh_view *b, int axis) {
  static const char *const names[] = {"batch size", "head count", "sequence length", "head size"};
  if (a->shape[axis] == b->shape[axis]) return true;
  return fh_refuse(call, "%s has %s %" PRId64 "; expected %" PRId64 ", as %s has",
                   fh_name_of(call, a).text, names[axis], a->shape[axis], b->shape[axis],
                   fh_name_of(call, b).text);
}

static bool check_shapes(fh_call *call, const fh_view *query, const fh_view *key,
                         const fh_view *value, const fh_view *out) {
  return expect_same_size(call, key, query, BATCH) && expect_same_size(call, key, query, INNER) &&
         expect_same_size(call, value, query, BATCH) &&
         expect_same_size(call, value, key, POSITION) &&
         expect_same_size(call, out, query, BATCH) &&
         expect_same_size(call, out, query, POSITION) &&
         expect_same_size(call, out, value, INNER) &&
         fh_expect_range(call, "the head size of key", key->shape[INNER], 0,
                         FH_ATTENTION_MAX_HEAD_SIZE) &&
         fh_expect_range(call, "the head size of value", value->shape[INNER], 0,
                         FH_ATTENTION_MAX_HEAD_SIZE);
}

// A bias or mask may be longer than the sequences: its leading corner counts.
static bool fit_to_scores(fh_call *call, fh_view view, const int64_t shape[4], fh_view *fitted) {
  for (int axis = POSITION; axis <= INNER; axis++) {
    view.shape[axis] = fh_min(view.shape[axis], shape[axis]);
  }
  return fh_expect_broadcast(call, &view, 4, shape, fitted) && fh_expect_countable(call, fitted);
}

// Takes [M, L], [B, M, L] or [B, H, M, L]; and [B, L] for a single query.
static fh_view mask_with_four_axes(fh_view mask, const int64_t shape[4]) {
  if (mask.rank == 2) {
    const bool is_per_batch = shape[POSITION] == 1 && mask.shape[0] == shape[BATCH];
    mask = fh_view_insert_axis(&mask, is_per_batch ? 1 : 0, 1);
  }
  return mask.rank == 3 ? fh_view_insert_axis(&mask, HEAD, 1) : mask;
}

// The token windows count only with a mask, where they could hide keys that the mask shows.
static bool check_windows(fh_call *call, const arguments *args, const int64_t shape[4]) {
  const int64_t before = shape[POSITION] - 1, after = shape[INNER] - 1;
  if (args->pre_tokens >= before && args->next_tokens >= after) return true;
  return fh_refuse(call,
                   "preTokens is %" PRId64 " and nextTokens is %" PRId64
                   "; windows are not implemented, so with attenMask they must be at least %" PRId64
                   " and %" PRId64,
                   args->pre_tokens, args->next_tokens, before, after);
}

void fh_plan_fused_infer_attention_score_v2(fh_call *call, const arguments *args) {
  if (!expect_one_member(call, "key", args->key) ||
      !expect_one_member(call, "value", args->value) || !check_attributes(call, args)) {
    return;
  }
  const int64_t key_heads = args->num_kv_heads ? args->num_kv_heads : args->num_heads;
  fh_view query, key, value, out, pse, mask;
  if (!split_heads(call, args->query, args->layout, args->num_heads, &query) ||
      !split_heads(call, args->key.views, args->layout, key_heads, &key) ||
      !split_heads(call, args->value.views, args->layout, key_heads, &value) ||
      !split_heads(call, args->attention_out, args->layout, args->num_heads, &out) ||
      !check_shapes(call, &query, &key, &value, &out)) {
    return;
  }
  const int64_t shape[] = {query.shape[BATCH], args->num_heads, query.shape[POSITION],
                           key.shape[POSITION]};
  if (args->pse_shift) fit_to_scores(call, *args->pse_shift, shape, &pse);
  if (args->atten_mask && check_windows(call, args, shape)) {
    fit_to_scores(call, mask_with_four_axes(*args->atten_mask, shape), shape, &mask);
  }
  if (!fh_call_ok(call) || fh_view_count(&out) == 0) return;

  const fh_operand operands[FH_ATTENTION_OPERANDS] = {
      [FH_ATTENTION_QUERY] = fh_reads(&query),
      [FH_ATTENTION_KEY] = fh_reads(&key),
      [FH_ATTENTION_VALUE] = fh_reads(&value),
      [FH_ATTENTION_BIAS] = fh_reads(args->pse_shift ? &pse : NULL),
      [FH_ATTENTION_MASK] = fh_reads(args->atten_mask ? &mask : NULL),
      [FH_ATTENTION_OUT] = fh_writes(&out),
  };
  const fh_attention_params params = {(float)args->scale};
  fh_add_step(call, FH_PRIM_ATTENTION, FH_ATTENTION_OPERANDS, operands, &params, sizeof params);
}
