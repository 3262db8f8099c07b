// Scattering to and gathering from paged caches.
#include <inttypes.h>

#include "ops/attention/cache.h"
#include "ops/attention/cache.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"

enum { PLAIN, TILED };  // the values of cacheMode

static void scatter(fh_call *call, const fh_view *cache, const fh_view *slots, const fh_view *rows,
                    int64_t mode) {
  const fh_view arranged = mode == TILED ? fh_untile_cache(cache) : *cache;
  if (fh_expect_same_dtype(call, rows, cache)) fh_emit_store_rows(call, &arranged, slots, rows);
}

static bool expect_all(fh_call *call, const char *name, fh_ints given, int64_t value) {
  for (int64_t i = 0; i < given.count; i++) {
    if (given.values[i] != value)
      return fh_refuse(call, "%s holds %" PRId64 "; only %" PRId64 " is implemented", name,
                       given.values[i], value);
  }
  return true;
}

void fh_plan_scatter_pa_kv_cache(fh_call *call, const fh_scatter_pa_kv_cache_args *args) {
  if (!expect_all(call, "strides", args->strides, 1) ||
      !expect_all(call, "offsets", args->offsets, 0)) {
    return;
  }
  scatter(call, args->key_cache_ref, args->slot_mapping, args->key, args->cache_mode);
  scatter(call, args->value_cache_ref, args->slot_mapping, args->value, args->cache_mode);
}

void fh_plan_scatter_pa_cache(fh_call *call, const fh_scatter_pa_cache_args *args) {
  scatter(call, args->key_cache_ref, args->slot_mapping, args->key, args->cache_mode);
}

static fh_view emit_ends(fh_call *call, const fh_gather_pa_kv_cache_args *args) {
  const fh_view *lengths = args->seq_lens;
  if (args->is_seq_lens_cumsum) return fh_view_slice(lengths, 0, 1, lengths->shape[0] - 1, 1);
  const fh_view ends = fh_add_temporary(call, ACL_INT64, 1, lengths->shape);
  fh_emit_running_sum(call, &ends, lengths);
  return ends;
}

// Tokens beyond the last sequence get a page of -1.
static void emit_places(fh_call *call, const fh_gather_pa_kv_cache_args *args, int64_t size,
                        const fh_view *page, const fh_view *row) {
  const int64_t tokens = page->shape[0];
  const fh_view ends = emit_ends(call, args), token = fh_ramp(tokens, 0, 1);
  const fh_token_places places = fh_emit_token_places(call, &ends, tokens);
  fh_view skipped;
  if (args->seq_offset) {
    const fh_view padded = fh_add_temporary(call, ACL_INT64, 1, (int64_t[]){ends.shape[0] + 1});
    const fh_view given = fh_view_slice(&padded, 0, 0, ends.shape[0], 1);
    fh_emit_zeros(call, &padded);
    fh_emit_convert(call, &given, args->seq_offset);
    skipped = fh_emit_taken(call, &padded, 0, &places.sequence);
  }
  const fh_view entry = fh_add_temporary(call, ACL_INT64, 1, &tokens);
  fh_emit_find_token(call, &places.sequence, &places.first, args->seq_offset ? &skipped : NULL,
                     &token, ends.shape[0], size, &entry, row);
  fh_emit_fill(call, page, fh_number_from_integer(-1));
  fh_selection selection;
  fh_select_rows(&selection, args->block_tables, &places.sequence, &entry);
  fh_emit_gather(call, page, &selection);
}

void fh_plan_gather_pa_kv_cache(fh_call *call, const fh_gather_pa_kv_cache_args *args) {
  const int64_t sequences = args->block_tables->shape[0], tokens = args->key_ref->shape[0];
  const int64_t *keys = args->key_cache->shape, *values = args->value_cache->shape;
  if (!fh_expect_shape(call, args->seq_lens, 1,
                       (int64_t[]){sequences + args->is_seq_lens_cumsum}) ||
      (args->seq_offset && !fh_expect_shape(call, args->seq_offset, 1, &sequences)) ||
      !fh_expect_shape(call, args->value_cache, 4,
                       (int64_t[]){keys[0], keys[1], values[2], values[3]}) ||
      !fh_expect_shape(call, args->key_ref, 3, (int64_t[]){tokens, keys[2], keys[3]}) ||
      !fh_expect_shape(call, args->value_ref, 3, (int64_t[]){tokens, values[2], values[3]}) ||
      fh_view_count(args->key_ref) + fh_view_count(args->value_ref) == 0) {
    return;
  }
  const fh_view page = fh_add_temporary(call, args->block_tables->dtype, 1, &tokens);
  const fh_view row = fh_add_temporary(call, ACL_INT64, 1, &tokens);
  emit_places(call, args, keys[1], &page, &row);
  fh_selection selection;
  fh_select_rows(&selection, args->key_cache, &page, &row);
  fh_emit_gather(call, args->key_ref, &selection);
  fh_select_rows(&selection, args->value_cache, &page, &row);
  fh_emit_gather(call, args->value_ref, &selection);
}
