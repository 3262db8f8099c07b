// The keys and values of attention for inference.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/attention/infer_attention.h"
#include "ops/attention/layout.h"
#include "ops/quantize/codes.h"
#include "plan/copy.h"
#include "plan/expect.h"

enum { BATCH, HEAD, POSITION, INNER };
enum {
  PER_CHANNEL,
  PER_TOKEN,
  PER_HEAD,
  PER_TOKEN_AND_HEAD,
  PAGED_PER_TOKEN,
  PAGED_PER_TOKEN_AND_HEAD
};

typedef fh_infer_attention arguments;

// An INT32 holds eight INT4 values.
static fh_view emit_unpacked(fh_call *call, const fh_view *stored) {
  return stored->dtype == ACL_INT32 ? fh_emit_dequantised(call, stored) : *stored;
}

// A cache's pages take the place of the batch.
static const char *layout_of_cache(const arguments *args, const fh_view *cache, int64_t heads) {
  if (cache->rank == 3) return "BSH";
  return cache->shape[1] == heads && cache->shape[2] == args->block_size ? "BNSD" : "BSND";
}

static bool arrange_pair(fh_call *call, const fh_view *given_key, const fh_view *given_value,
                         const char *layout, int64_t heads, fh_view *key, fh_view *value) {
  *key = emit_unpacked(call, given_key);
  *value = emit_unpacked(call, given_value);
  return fh_arrange_heads(call, key, layout, heads, key) &&
         fh_arrange_like(call, value, layout, key, -1, value);
}

// A list has one tensor, or one for each batch.
static bool add_lists(fh_call *call, const arguments *args, const char *layout, int64_t heads,
                      fh_attention *a) {
  const int32_t count = args->key.count;
  const int64_t batches = fh_attention_view(a, FH_ATTENTION_QUERY)->shape[BATCH];
  if (args->block_table || args->key_rope || args->key_shared_prefix || count != batches) {
    return fh_refuse(
        call,
        "key has %d tensors; expected 1 or, without pages, keyRope or a prefix, one for each batch",
        count);
  }
  fh_view *keys = fh_call_allocate(call, 2 * sizeof *keys * count);
  if (!keys) return false;
  fh_view *values = keys + count;
  for (int32_t i = 0; i < count; i++) {
    if (!arrange_pair(call, &args->key.views[i], &args->value.views[i], layout, heads, &keys[i],
                      &values[i]) ||
        !fh_expect_range(call, "the batch size of a member of key", keys[i].shape[BATCH], 1, 1) ||
        !fh_expect_same_dtype(call, &keys[i], keys) ||
        !fh_expect_same_dtype(call, &values[i], values) ||
        !fh_expect_same_size(call, &keys[i], keys, INNER) ||
        !fh_expect_same_size(call, &values[i], values, INNER)) {
      return false;
    }
  }
  a->keys = (fh_view_list){count, keys};
  a->values = (fh_view_list){count, values};
  return true;
}

static bool add_pages(fh_call *call, const arguments *args, fh_attention *a) {
  const int64_t size = fh_attention_view(a, FH_ATTENTION_KEY)->shape[POSITION];
  *fh_attention_add(a, FH_ATTENTION_PAGES, FH_READ) = *args->block_table;
  a->key_lengths.is_packed = false;
  return fh_expect_range(call, "blockSize", args->block_size, size, size) &&
         fh_expect_range(call, "the number of values of seqLengthsKv", args->seq_lengths_kv.count,
                         1, INT64_MAX);
}

// The prefix is put before the keys of each batch.
static bool add_prefix(fh_call *call, const arguments *args, const char *layout, fh_attention *a) {
  fh_view *key = fh_attention_view(a, FH_ATTENTION_KEY),
          *value = fh_attention_view(a, FH_ATTENTION_VALUE);
  if (!args->key_shared_prefix || !args->value_shared_prefix || args->block_table ||
      args->key_rope || fh_is_packed(layout)) {
    return fh_refuse(
        call, "keySharedPrefix needs valueSharedPrefix, and no pages, keyRope or packed layout");
  }
  fh_view keys, values;
  if (!arrange_pair(call, args->key_shared_prefix, args->value_shared_prefix, layout,
                    key->shape[HEAD], &keys, &values) ||
      !fh_expect_range(call, "the batch size of keySharedPrefix", keys.shape[BATCH], 1, 1) ||
      !fh_expect_same_dtype(call, &keys, key) || !fh_expect_same_dtype(call, &values, value) ||
      !fh_expect_same_size(call, &keys, key, INNER) ||
      !fh_expect_same_size(call, &values, value, INNER) ||
      !fh_expect_range(call, "the number of values of sharedPrefixLen",
                       args->shared_prefix_len.count, 0, 1)) {
    return false;
  }
  const int64_t length =
      args->shared_prefix_len.count ? *args->shared_prefix_len.values : keys.shape[POSITION];
  const fh_ints own = a->key_lengths.values;
  int64_t *lengths = fh_call_allocate(call, own.count * sizeof *lengths);
  if (!fh_expect_range(call, "sharedPrefixLen", length, 0, keys.shape[POSITION])) return false;
  for (int64_t i = 0; i < own.count; i++) {
    if (!fh_expect_range(call, "a value of seqLengthsKv", own.values[i], 0, key->shape[POSITION]))
      return false;
    lengths[i] = length + own.values[i];
  }
  a->key_lengths.values.values = lengths;
  keys.shape[POSITION] = values.shape[POSITION] = length;
  *key = fh_emit_joined(call, &keys, key, POSITION);
  *value = fh_emit_joined(call, &values, value, POSITION);
  return fh_call_ok(call);
}

// The shape that a scale or an offset stands for, with 1 where it repeats. False if none fits.
static bool shape_of_scale(const fh_view *given, int64_t mode, const fh_view *stored,
                           int64_t shape[4]) {
  const int64_t count = fh_view_count(given);
  const bool has_heads = mode == PER_HEAD || mode == PER_TOKEN_AND_HEAD ||
                         mode == PAGED_PER_TOKEN_AND_HEAD || (mode == PER_CHANNEL && count != 1);
  shape[BATCH] = shape[POSITION] = 1;
  shape[HEAD] = has_heads ? stored->shape[HEAD] : 1;
  shape[INNER] = mode == PER_CHANNEL && count != 1 ? stored->shape[INNER] : 1;
  if (mode >= PAGED_PER_TOKEN) {
    shape[BATCH] = stored->shape[BATCH];
    shape[POSITION] = stored->shape[POSITION];
  } else if (mode == PER_TOKEN || mode == PER_TOKEN_AND_HEAD) {
    const int leading = given->rank - 2 - has_heads;
    if (leading < 0) return false;
    shape[BATCH] = given->shape[leading];
    shape[POSITION] = given->shape[given->rank - 1];
  }
  int64_t product = 1;
  for (int axis = 0; axis < 4; axis++) {
    if (!fh_mul_fits(product, shape[axis], &product)) return false;
  }
  return product == count;
}

static bool add_scale(fh_call *call, fh_attention *a, int operand, const fh_view *given,
                      int64_t mode, const fh_view *stored) {
  const bool is_paged = mode >= PAGED_PER_TOKEN;
  int64_t shape[4];
  if ((is_paged && !a->operands[FH_ATTENTION_PAGES].access) ||
      !shape_of_scale(given, mode, stored, shape)) {
    return fh_refuse(
        call, "%s has shape %s, which does not fit mode %" PRId64 " and keys of shape %s",
        fh_name_of(call, given).text, fh_shape_text(given).text, mode, fh_shape_text(stored).text);
  }
  fh_view *view = fh_attention_add(a, operand, is_paged ? FH_READ | FH_PARTLY : FH_READ);
  if (!fh_view_reshape(given, 4, shape, view)) {
    const fh_view dense = fh_emit_dense(call, given);
    fh_view_reshape(&dense, 4, shape, view);
  }
  shape[HEAD] = stored->shape[HEAD];
  shape[INNER] = stored->shape[INNER];
  return fh_call_ok(call) && fh_expect_broadcast(call, view, 4, shape, view);
}

typedef struct {
  const fh_view *scale, *offset;
  int64_t mode;
} quantisation;

// antiquantScale and antiquantOffset hold those of the keys and then of the values.
static const fh_view *half_of(fh_call *call, const fh_view *both, int which, fh_view *half) {
  if (!both || !fh_expect_range(call, "the first size of antiquantScale and antiquantOffset",
                                both->shape[0], 2, 2))
    return NULL;
  *half = fh_view_select(both, 0, which);
  return half;
}

static bool add_quantisation(fh_call *call, const arguments *args, fh_attention *a, int which,
                             quantisation q) {
  fh_view halves[2];
  if (!q.scale) {
    q = (quantisation){
        half_of(call, args->antiquant_scale, which, &halves[0]),
        q.offset ? q.offset : half_of(call, args->antiquant_offset, which, &halves[1]),
        args->antiquant_mode};
  }
  const fh_view *stored = fh_attention_view(a, which ? FH_ATTENTION_VALUE : FH_ATTENTION_KEY);
  if (!q.scale) {
    return (!q.offset && fh_dtype_in(stored->dtype, FH_FLOATS) && fh_call_ok(call)) ||
           fh_refuse(call, "%s is quantised or has an offset, but has no antiquant scale",
                     which ? "value" : "key");
  }
  const int scale = which ? FH_ATTENTION_VALUE_SCALE : FH_ATTENTION_KEY_SCALE;
  return add_scale(call, a, scale, q.scale, q.mode, stored) &&
         (!q.offset || add_scale(call, a, scale + 1, q.offset, q.mode, stored));
}

bool fh_add_key_cache(fh_call *call, const arguments *args, const char *layout, fh_attention *a) {
  const int64_t heads = args->num_kv_heads ? args->num_kv_heads : args->num_heads;
  if (heads < 0 || args->num_heads % heads != 0) {
    return fh_refuse(call,
                     "numKvHeads is %" PRId64 "; expected 0 or a divisor of numHeads, %" PRId64,
                     heads, args->num_heads);
  }
  if (!fh_expect_range(call, "the number of tensors in key", args->key.count, 1, INT64_MAX) ||
      !fh_expect_range(call, "the number of tensors in value", args->value.count, args->key.count,
                       args->key.count)) {
    return false;
  }
  a->key_lengths = (fh_lengths){"seqLengthsKv", args->seq_lengths_kv, fh_is_packed(layout)};
  if (args->block_table) layout = layout_of_cache(args, args->key.views, heads);
  const unsigned access = args->block_table ? FH_READ | FH_PARTLY : FH_READ;
  fh_view *key = fh_attention_add(a, FH_ATTENTION_KEY, access);
  fh_view *value = fh_attention_add(a, FH_ATTENTION_VALUE, access);
  if (args->key.count > 1) {
    if (!add_lists(call, args, layout, heads, a)) return false;
    *key = *a->keys.views;
    *value = *a->values.views;
  } else if (!arrange_pair(call, args->key.views, args->value.views, layout, heads, key, value)) {
    return false;
  }
  return (!args->key_rope || fh_arrange_like(call, args->key_rope, layout, key, -1,
                                             fh_attention_add(a, FH_ATTENTION_KEY_TAIL, access))) &&
         (!args->block_table || add_pages(call, args, a)) &&
         (!(args->key_shared_prefix || args->value_shared_prefix) ||
          add_prefix(call, args, layout, a)) &&
         add_quantisation(call, args, a, 0,
                          (quantisation){args->key_antiquant_scale, args->key_antiquant_offset,
                                         args->key_antiquant_mode}) &&
         add_quantisation(call, args, a, 1,
                          (quantisation){args->value_antiquant_scale, args->value_antiquant_offset,
                                         args->value_antiquant_mode});
}
