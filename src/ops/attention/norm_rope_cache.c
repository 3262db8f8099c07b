// The operators that normalise keys, turn them, and store them. Until then they stay in FP32, as
// [B, S, N, D].
#include "base/arith.h"
#include "ops/attention/cache.h"
#include "ops/attention/cache.ops.h"
#include "ops/attention/rotation.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/normalize.h"

enum { BATCH, POSITION, HEAD, INNER };
enum { NORM, PA, PA_BNSD, PA_NZ, PA_BLK_BNSD, PA_BLK_NZ };  // the values of cacheMode
enum { TILE_BYTES = 32 };

static fh_view add_like(fh_call *call, const fh_view *like, fh_dtype dtype) {
  return fh_add_temporary(call, dtype, like->rank, like->shape);
}

static fh_view emit_normalised(fh_call *call, const fh_view *x, const fh_view *gamma,
                               double epsilon) {
  const fh_view out = add_like(call, x, ACL_FLOAT);
  if (fh_expect_shape(call, gamma, 1, &x->shape[INNER])) {
    fh_emit_normalize(call, &(fh_norm){x, gamma, .out = &out},
                      (fh_normalize_params){1, false, epsilon});
  }
  return out;
}

// As the cache holds them, dense.
static fh_view emit_stored(fh_call *call, const fh_view *x, const fh_view *cache, fh_affine q) {
  const fh_view stored = add_like(call, x, cache->dtype);
  if (fh_dtype_in(cache->dtype, FH_FLOATS) == (q.scale != NULL) || (q.offset && !q.scale)) {
    fh_refuse(call, "%s has dtype %s; a cache has a scale if it is quantised, and only then",
              fh_name_of(call, cache).text, fh_dtype_name(cache->dtype));
  } else if (q.scale) {
    fh_emit_nearest_codes(call, &stored, x, q);
  } else {
    fh_emit_convert(call, &stored, x);
  }
  return stored;
}

static void store_in_pages(fh_call *call, const fh_view *cache, const fh_view *slots,
                           const fh_view *stored) {
  const int64_t shape[] = {stored->shape[BATCH] * stored->shape[POSITION], stored->shape[HEAD],
                           stored->shape[INNER]};
  fh_view rows;
  if (fh_call_ok(call) && fh_view_reshape(stored, 3, shape, &rows))
    fh_emit_store_rows(call, cache, slots, &rows);
}

// The cache is [B, N, L, D], and `index` gives each token's place in its batch.
static void store_in_batches(fh_call *call, const fh_view *cache, const fh_view *index,
                             const fh_view *stored) {
  const int64_t *shape = stored->shape;
  if (!fh_expect_shape(call, index, 2, shape) ||
      !fh_expect_shape(call, cache, 4,
                       (int64_t[]){shape[BATCH], shape[HEAD], cache->shape[2], shape[INNER]})) {
    return;
  }
  const fh_view target = fh_view_transpose(cache, 1, 2);
  fh_selection selection;
  fh_selection_begin(&selection, &target);
  fh_selection_append(&selection, BATCH, shape[BATCH]);
  fh_selection_append(&selection, FH_WALKS_NONE, shape[POSITION]);
  fh_selection_pick(&selection, POSITION, index);
  fh_selection_append(&selection, HEAD, shape[HEAD]);
  fh_selection_append(&selection, INNER, shape[INNER]);
  selection.indexing.skips = true;
  fh_emit_scatter(call, &selection, stored);
}

// `starts` has a slot for each run of a batch's tokens that fills a page.
static fh_view emit_slots_of_runs(fh_call *call, const fh_view *starts, const int64_t *tokens,
                                  int64_t size) {
  if (!fh_expect_range(call, "the size of a page", size, 1, INT64_MAX)) return *starts;
  const int64_t runs = fh_ceil_div(tokens[POSITION], size), count = tokens[BATCH] * runs;
  if (!fh_expect_shape(call, starts, 1, &count) || count == 0) return *starts;
  const fh_view column = fh_view_insert_axis(starts, 1, 1), row = fh_ramp(size, 0, 1);
  fh_view slots = fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){count, size});
  fh_emit_continue_page(call, &column, &row, size, &slots);
  slots =
      (fh_view){slots.slot, ACL_INT64, 2, 0, {tokens[BATCH], tokens[POSITION]}, {runs * size, 1}};
  slots = fh_emit_dense(call, &slots);
  return (fh_view){slots.slot, ACL_INT64, 1, 0, {tokens[BATCH] * tokens[POSITION]}, {1}};
}

// The "NZ" modes keep the shape [pages, rows, N, D], but tile each page's memory.
static void store_in_tiles(fh_call *call, const fh_view *cache, const fh_view *slots,
                           const fh_view *stored) {
  const int64_t width = TILE_BYTES / fh_dtype_size(cache->dtype);
  const int64_t shape[] = {cache->shape[0], cache->shape[2] * cache->shape[3] / width,
                           cache->shape[1], width};
  fh_view tiled, pages = *cache;
  if (!fh_view_reshape(&pages, 4, shape, &tiled)) pages = fh_emit_dense(call, cache);
  if (!fh_view_reshape(&pages, 4, shape, &tiled)) {
    fh_refuse(call, "%s must have rows of a multiple of 32 bytes, to be tiled",
              fh_name_of(call, cache).text);
    return;
  }
  tiled = fh_untile_cache(&tiled);
  store_in_pages(call, &tiled, slots, stored);
  if (pages.slot != cache->slot) fh_emit_copy(call, cache, &pages);
}

typedef fh_kv_rms_norm_rope_cache_v2_args latent_arguments;

static void store_latent(fh_call *call, const latent_arguments *args, const fh_view *x,
                         const fh_view *cache, const fh_view *scale, const fh_view *out) {
  const fh_view stored = emit_stored(call, x, cache, (fh_affine){scale});
  const int64_t mode = args->cache_mode;
  const fh_view slots = mode >= PA_BLK_BNSD
                            ? emit_slots_of_runs(call, args->index, x->shape, cache->shape[1])
                            : *args->index;
  if (mode == NORM) {
    store_in_batches(call, cache, &slots, &stored);
  } else if (mode == PA_NZ || mode == PA_BLK_NZ) {
    store_in_tiles(call, cache, &slots, &stored);
  } else {
    store_in_pages(call, cache, &slots, &stored);
  }
  const fh_view by_head = fh_view_transpose(x, POSITION, HEAD);
  if (out && fh_expect_shape(call, out, 4, by_head.shape)) fh_emit_convert(call, out, &by_head);
}

// Without `v`, kv is a latent part and then a rotary one. With it, kv is a key whose front turns.
void fh_plan_kv_rms_norm_rope_cache_v2(fh_call *call, const latent_arguments *args) {
  const fh_view kv = fh_view_transpose(args->kv, 1, 2);
  const fh_view cos = fh_view_transpose(args->cos, 1, 2), sin = fh_view_transpose(args->sin, 1, 2);
  const int64_t turned = cos.shape[INNER], rest = kv.shape[INNER] - turned;
  if (!fh_expect_range(call, "the last size of cos", turned, 0, kv.shape[INNER]) ||
      (args->v && !fh_expect_shape(call, args->v, 4,
                                   (int64_t[]){kv.shape[BATCH], kv.shape[HEAD], kv.shape[POSITION],
                                               args->v->shape[INNER]}))) {
    return;
  }
  fh_view key, value;
  if (args->v) {
    key = emit_normalised(call, &kv, args->gamma, args->epsilon);
    value = fh_view_transpose(args->v, 1, 2);
    const fh_view front = fh_view_slice(&key, INNER, 0, turned, 1);
    fh_emit_rotation(call, FH_PAIR_NEIGHBOURS_AS_HALVES, &front, &cos, &sin, &front);
  } else {
    const fh_view latent = fh_view_slice(&kv, INNER, 0, rest, 1),
                  rotary = fh_view_slice(&kv, INNER, rest, turned, 1);
    key = add_like(call, &rotary, ACL_FLOAT);
    value = emit_normalised(call, &latent, args->gamma, args->epsilon);
    fh_emit_rotation(call, FH_PAIR_NEIGHBOURS_AS_HALVES, &rotary, &cos, &sin, &key);
  }
  store_latent(call, args, &key, args->k_cache_ref, args->k_rope_scale, args->k_rope_out);
  store_latent(call, args, &value, args->ckv_cache_ref, args->ckv_scale, args->ckv_out);
}

typedef fh_qkv_rms_norm_rope_cache_args fused_arguments;

// [B * S, N * D] as [B, S, N, D], where S and N are whatever fits.
static bool unflatten(fh_call *call, const fh_view *flat, const int64_t *sizes, fh_view *view) {
  if (flat->shape[0] % sizes[BATCH] != 0 || flat->shape[1] % sizes[INNER] != 0) {
    return fh_refuse(call, "%s has shape %s, which does not fit qkvSize",
                     fh_name_of(call, flat).text, fh_shape_text(flat).text);
  }
  const int64_t shape[] = {sizes[BATCH], flat->shape[0] / sizes[BATCH],
                           flat->shape[1] / sizes[INNER], sizes[INNER]};
  return fh_view_reshape(flat, 4, shape, view) && fh_call_ok(call);
}

static void emit_flattened(fh_call *call, const fh_view *out, const fh_view *x) {
  const int64_t shape[] = {x->shape[BATCH] * x->shape[POSITION], x->shape[HEAD] * x->shape[INNER]};
  fh_view target;
  if (out && fh_expect_shape(call, out, 2, shape) && fh_view_reshape(out, 4, x->shape, &target)) {
    fh_emit_convert(call, &target, x);
  }
}

static bool check_sizes(fh_call *call, const fused_arguments *args, fh_view *qkv) {
  const int64_t *sizes = args->qkv_size.values;
  if (!fh_expect_range(call, "the length of qkvSize", args->qkv_size.count, 4, 4) ||
      !fh_expect_range(call, "the length of headNums", args->head_nums.count, 3, 3) ||
      !fh_expect_range(call, "qkvSize[0]", sizes[BATCH], 1, INT64_MAX) ||
      !fh_expect_range(call, "qkvSize[3]", sizes[INNER], 1, INT64_MAX) ||
      !unflatten(call, args->qkv, sizes, qkv) || !fh_expect_shape(call, qkv, 4, sizes)) {
    return false;
  }
  int64_t left = sizes[HEAD];
  for (int i = 0; i < 3; left -= args->head_nums.values[i++]) {
    if (!fh_expect_range(call, "a value of headNums", args->head_nums.values[i], i == 2 ? left : 0,
                         left))
      return false;
  }
  return true;
}

void fh_plan_qkv_rms_norm_rope_cache(fh_call *call, const fused_arguments *args) {
  fh_view qkv = *args->qkv, cos, sin, parts[3];
  if (!check_sizes(call, args, &qkv) || !unflatten(call, args->cos, qkv.shape, &cos) ||
      !unflatten(call, args->sin, qkv.shape, &sin)) {
    return;
  }
  const fh_view *const gammas[] = {args->q_gamma, args->k_gamma, NULL};
  const fh_view *const outs[] = {args->q_out_before_quant, args->k_out_before_quant,
                                 args->v_out_before_quant};
  for (int64_t i = 0, first = 0; i < 3; first += args->head_nums.values[i++]) {
    parts[i] = fh_view_slice(&qkv, HEAD, first, args->head_nums.values[i], 1);
    if (gammas[i]) {
      parts[i] = emit_normalised(call, &parts[i], gammas[i], args->epsilon);
      fh_emit_rotation(call, FH_PAIR_HALVES, &parts[i], &cos, &sin, &parts[i]);
    }
    emit_flattened(call, outs[i], &parts[i]);
  }
  emit_flattened(call, args->q_out, &parts[0]);
  const fh_view keys =
      emit_stored(call, &parts[1], args->k_cache, (fh_affine){args->k_scale, args->k_offset, true});
  const fh_view values =
      emit_stored(call, &parts[2], args->v_cache, (fh_affine){args->v_scale, args->v_offset, true});
  const fh_view key_pages = fh_untile_cache(args->k_cache),
                value_pages = fh_untile_cache(args->v_cache);
  store_in_pages(call, &key_pages, args->index, &keys);
  store_in_pages(call, &value_pages, args->index, &values);
}
