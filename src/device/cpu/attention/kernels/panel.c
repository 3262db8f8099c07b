// Tiles whose queries lie across the lanes.
#include "device/cpu/attention/kernels/product.h"
#include "device/cpu/attention/kernels/weight.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/accumulate.h"

static void multiply(const fh_tile_product *product) { multiply_tiles(product, vf32_accumulate); }

SIMD_INLINE vi32 bit_of(const fh_tile_bits *bits, int64_t key, int64_t query) {
  return ((vu32)vi32_load(&bits->words[key / 32][query]) & 1U << key % 32) != 0;
}

SIMD_INLINE vf32 dropout_of(const fh_score_tile *tile, int64_t key, int64_t query) {
  return (vf32)(bit_of(tile->kept, key, query) & (vi32)vf32_splat(tile->keep_scale));
}

SIMD_INLINE void finish_scores(const fh_score_tile *tile, int64_t query) {
  if (!tile->bias && !tile->shown) return;
  for (int64_t j = 0, at = query; j < tile->keys; j++, at += FH_PANEL) {
    vf32 score = vf32_load(tile->scores + at);
    if (tile->bias) score = add_bias(score, vf32_load(tile->bias + at), tile->bias_scale);
    if (tile->shown)
      score = vf32_select(bit_of(tile->shown, j, query), score, vf32_splat(-INFINITY));
    vf32_store(tile->scores + at, score);
  }
}

// The largest that is not NaN.
SIMD_INLINE vf32 raise_peak(vf32 peak, const float *scores, int64_t keys) {
  vf32 peaks[4] = {peak, peak, peak, peak};
  int64_t j = 0;
  for (; j + 4 <= keys; j += 4) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
      peaks[i] = vf32_max(vf32_load(scores + (j + i) * FH_PANEL), peaks[i]);
  }
  for (; j < keys; j++) peaks[0] = vf32_max(vf32_load(scores + j * FH_PANEL), peaks[0]);
  return vf32_max(vf32_max(peaks[0], peaks[1]), vf32_max(peaks[2], peaks[3]));
}

// Returns the sum of the weights, dropped or not.
SIMD_INLINE vf32 exponentiate(const fh_score_tile *tile, int64_t query, vf32 base, bool drops) {
  vf32 total = vf32_zero();
  float *at = tile->scores + query;
#pragma GCC unroll 4
  for (int64_t j = 0; j < tile->keys; j++, at += FH_PANEL) {
    const vf32 weight = weight_of(vf32_load(at) - base);
    vf32_store(at, drops ? weight * dropout_of(tile, j, query) : weight);
    total += weight;
  }
  return total;
}

static void weigh(const fh_score_tile *job, fh_running_softmax softmax, float *decay) {
  const fh_score_tile tile = *job;
  for (int64_t i = 0; i < tile.queries; i += VF32_LANES) {
    finish_scores(&tile, i);
    const vf32 earlier = vf32_load(softmax.peak + i);
    const vf32 peak = raise_peak(earlier, tile.scores + i, tile.keys), base = base_of(peak);
    const vf32 factor = weight_of(earlier - base);
    const vf32 total =
        tile.kept ? exponentiate(&tile, i, base, true) : exponentiate(&tile, i, base, false);
    vf32_store(softmax.peak + i, peak);
    vf32_store(softmax.total + i, vf32_fma(vf32_load(softmax.total + i), factor, total));
    vf32_store(decay + i, factor);
  }
}

SIMD_INLINE void differentiate_lanes(const fh_score_tile *tile, const fh_score_grads *grads,
                                     int64_t query, bool drops) {
  const vf32 base = base_of(vf32_load(grads->peak + query));
  const vf32 share = vf32_load(grads->share + query), delta = vf32_load(grads->delta + query);
#pragma GCC unroll 2
  for (int64_t j = 0, at = query; j < tile->keys; j++, at += FH_PANEL) {
    const vf32 softmax = weight_of(vf32_load(tile->scores + at) - base) * share;
    const vf32 dropout = drops ? dropout_of(tile, j, query) : vf32_splat(1.0f);
    const vf32 grad = softmax * (vf32_load(grads->grads + at) * dropout - delta);
    vf32_store(tile->scores + at, softmax * dropout);
    vf32_store(grads->grads + at, grad * grads->scale);
    if (grads->bias_grads) vf32_store(grads->bias_grads + at, grad * tile->bias_scale);
  }
}

static void differentiate(const fh_score_tile *job, const fh_score_grads *job_grads) {
  const fh_score_tile tile = *job;
  const fh_score_grads grads = *job_grads;
  for (int64_t i = 0; i < tile.queries; i += VF32_LANES) {
    finish_scores(&tile, i);
    if (tile.kept) {
      differentiate_lanes(&tile, &grads, i, true);
    } else {
      differentiate_lanes(&tile, &grads, i, false);
    }
  }
}

const fh_panel_kernels FH_TARGETED(fh_attention_panels) = {multiply, weigh, differentiate};
