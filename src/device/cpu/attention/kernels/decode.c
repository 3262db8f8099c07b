// Tiles of a few queries, which read each key and value once, where it lies.
#include "device/cpu/attention/kernels/decode.h"

#include "device/cpu/attention/kernels/weight.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/accumulate.h"

SIMD_INLINE void score_rows(const decoding *job, int64_t row, int rows, fh_dtype dtype) {
  score_rows_by(job, row, rows, dtype, vf32_accumulate);
}

// A tile of one vector takes whatever columns are left; a wider one is whole.
SIMD_INLINE void add_columns(const decoding *job, int64_t row, int64_t column, int rows,
                             int vectors, fh_dtype dtype) {
  const int64_t lanes = vectors > 1 ? VF32_LANES : fh_min(job->list->size - column, VF32_LANES);
  const int64_t offset = column * element_bytes(dtype), bytes = VF32_LANES * element_bytes(dtype);
  const float *weights = job->tile->scores + row * FH_KEY_TILE;
  tile_sums sums = {0};
  for (int64_t j = 0; j < job->tile->keys; j++) {
#pragma GCC unroll 4
    for (int64_t at = 0; at < vectors * bytes; at += CACHE_LINE) {
      prefetch_l2(job->ahead->rows[j] + offset + at);
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      const vf32 value = load_widened(dtype, job->list->rows[j] + offset + v * bytes, lanes);
#pragma GCC unroll 4
      for (int64_t i = 0; i < rows; i++) {
        sums[i][v] = vf32_accumulate(vf32_splat(weights[i * FH_KEY_TILE + j]), value, sums[i][v]);
      }
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      float *to = fh_float_row(job->own, row + i) + column + v * VF32_LANES;
      vf32_store(to, vf32_fma(vf32_load(to), vf32_splat(job->decay[row + i]), sums[i][v]));
    }
  }
}

SIMD_INLINE void add_rows(const decoding *job, int64_t row, int rows, fh_dtype dtype) {
  const int64_t size = job->list->size, width = (int64_t)COLUMNS * VF32_LANES;
  int64_t column = 0;
  for (; column + width <= size; column += width)
    add_columns(job, row, column, rows, COLUMNS, dtype);
  for (; column < size; column += VF32_LANES) add_columns(job, row, column, rows, 1, dtype);
}

SIMD_INLINE void run(const decoding *job, row_kernel *kernel) {
  if (job->list->dtype == ACL_FLOAT16) {
    cover_rows(job, kernel, ACL_FLOAT16);
  } else if (job->list->dtype == ACL_BF16) {
    cover_rows(job, kernel, ACL_BF16);
  } else {
    cover_rows(job, kernel, ACL_FLOAT);
  }
}

static void score(const fh_score_tile *tile, fh_float_rows queries, const fh_row_list *keys,
                  float factor, const fh_row_list *ahead) {
  run(&(decoding){tile, queries, keys, ahead, .factor = factor}, score_rows);
}

static void add_values(const fh_score_tile *tile, fh_float_rows sums, const float *decay,
                       const fh_row_list *values, const fh_row_list *ahead) {
  run(&(decoding){tile, sums, values, ahead, .decay = decay}, add_rows);
}

SIMD_INLINE vi32 bits_from(const fh_tile_bits *bits, int64_t key, int64_t query) {
  return ((vu32)vi32_splat((int32_t)(bits->words[key / 32][query] >> key % 32)) >> vi32_iota() &
          1) != 0;
}

// Returns the largest score that is not NaN.
SIMD_INLINE float finish_scores(const fh_score_tile *tile, int64_t query) {
  vf32 peak = vf32_splat(-INFINITY);
  for (int64_t j = 0, at = query * FH_KEY_TILE; j < tile->keys; j += VF32_LANES, at += VF32_LANES) {
    vf32 score = vf32_load(tile->scores + at);
    if (tile->bias) score = add_bias(score, vf32_load(tile->bias + at), tile->bias_scale);
    vi32 shown = vi32_first(tile->keys - j);
    if (tile->shown) shown &= bits_from(tile->shown, j, query);
    score = vf32_select(shown, score, vf32_splat(-INFINITY));
    vf32_store(tile->scores + at, score);
    peak = vf32_max(score, peak);
  }
  return vf32_max_lane(peak);
}

// Returns the sum of the weights, before any is dropped.
SIMD_INLINE float weigh_scores(const fh_score_tile *tile, int64_t query, float peak) {
  const vf32 base = base_of(vf32_splat(peak));
  vf32 total = vf32_zero();
  for (int64_t j = 0; j < tile->keys; j += VF32_LANES) {
    float *at = tile->scores + query * FH_KEY_TILE + j;
    vf32 weight = weight_of(vf32_load(at) - base);
    total += weight;
    if (tile->kept)
      weight *= (vf32)(bits_from(tile->kept, j, query) & (vi32)vf32_splat(tile->keep_scale));
    vf32_store(at, weight);
  }
  return vf32_sum(total);
}

// Each step is a long chain for one query, so it is taken for all of them before the next.
static void weigh(const fh_score_tile *job, fh_running_softmax softmax, float *decay) {
  const fh_score_tile tile = *job;
  for (int64_t i = 0; i < tile.queries; i++) {
    const float highest = finish_scores(&tile, i), earlier = softmax.peak[i];
    softmax.peak[i] = highest > earlier ? highest : earlier;
    decay[i] = earlier - (softmax.peak[i] == -INFINITY ? 0 : softmax.peak[i]);
  }
  float totals[FH_FEW_QUERIES] = {0};
  for (int64_t i = 0; i < tile.queries; i++) totals[i] = weigh_scores(&tile, i, softmax.peak[i]);
  for (int64_t i = 0; i < tile.queries; i += VF32_LANES) {
    const int64_t count = fh_min(tile.queries - i, VF32_LANES);
    vf32_store_partial(decay + i, weight_of(vf32_load_partial(decay + i, count)), count);
  }
  for (int64_t i = 0; i < tile.queries; i++) {
    softmax.total[i] = softmax.total[i] * decay[i] + totals[i];
  }
}

const fh_decode_kernels FH_TARGETED(fh_attention_decoding) = {score, weigh, add_values};
