// Scaled dot-product attention. With g = h / (H / Hkv), the key head that query head h shares:
//
//   score[b,h,i,j] = scale * (the sum over d of query[b,h,i,d] * key[b,g,j,d])
//                    + bias_scale * bias[b,h,i,j]
//   peak[b,h,i]    = the largest of score[b,h,i,:] and sink[h]
//   total[b,h,i]   = the sum of exp(x - peak[b,h,i]) over the same
//   weight         = exp(score - peak) / total; with dropout, times keep_scale or 0
//   out[b,h,i,:]   = the sum over j of weight[b,h,i,j] * value[b,g,j,:]
//
// Key j is hidden from query i outside the band, where the mask is true, and where the bias is
// -infinity: its score is then -infinity whatever the key holds. A query that sees nothing gives
// zeros, with a peak of -infinity and a total of 0. Devices may skip hidden keys, so a NaN or
// infinity in a hidden value may or may not reach the result.
//
// A step has up to FH_ATTENTION_MAX_MEMBERS such problems, typically sequences of unequal length.
// Each member has FH_ATTENTION_OPERANDS operands and an fh_attention_params, and B, H and M above
// 0.
//
// Arithmetic is FP32, rounded once into `out`. Memory must not grow with M * L.
#pragma once

#include "prim/step.h"

// They have any strides, and are FLOAT, FLOAT16 or BF16 unless it says otherwise.
enum {
  FH_ATTENTION_QUERY,  // [B, H, M, D]
  FH_ATTENTION_KEY,    // [B, Hkv, L, D], where Hkv divides H; L and D may be 0
  FH_ATTENTION_VALUE,  // [B, Hkv, L, Dv]
  FH_ATTENTION_OUT,    // [B, H, M, Dv]
  // The rest are optional.
  FH_ATTENTION_BIAS,   // [B, H, M, L]
  FH_ATTENTION_MASK,   // [B, H, M, L] of BOOL, INT8 or UINT8
  FH_ATTENTION_KEPT,   // dense UINT8: from `first_bit`, lowest first, a bit for each weight
  FH_ATTENTION_PEAK,   // [B, H, M, copies] of FLOAT
  FH_ATTENTION_TOTAL,  // the same
  FH_ATTENTION_SINK,   // [H]
  // [B, n] of INT32. Keys, their tails and values are then FH_PARTLY [pages, Hkv, size, ...]: key j
  // is row j % size of pages[b, j / size], and n = ceil(L / size). A bad page is FH_FAULT_INDEX.
  FH_ATTENTION_PAGES,
  FH_ATTENTION_KEY_TAIL,  // the last part of each key, which `key` then lacks
  // A key is (stored + offset) * scale, and may then be stored as INT8 or FP8; likewise a value.
  // These are [B, Hkv, L, D], or FH_PARTLY and in pages too.
  FH_ATTENTION_KEY_SCALE,
  FH_ATTENTION_KEY_OFFSET,
  FH_ATTENTION_VALUE_SCALE,
  FH_ATTENTION_VALUE_OFFSET,
  // For prim/attention_grad.h alone.
  FH_ATTENTION_DELTA,
  FH_ATTENTION_QUERY_GRAD,
  FH_ATTENTION_KEY_GRAD,
  FH_ATTENTION_VALUE_GRAD,
  FH_ATTENTION_BIAS_GRAD,
  FH_ATTENTION_OPERANDS,
};

enum { FH_ATTENTION_BATCH, FH_ATTENTION_HEAD, FH_ATTENTION_POSITION, FH_ATTENTION_INNER };  // axes

enum { FH_ATTENTION_MAX_HEAD_SIZE = 1024, FH_ATTENTION_MAX_MEMBERS = 64 };

// Query i sees key j if lowest <= j - i <= highest, or j < prefix. All three lie from -M to L.
typedef struct {
  int64_t lowest, highest, prefix;
} fh_attention_band;

typedef struct {
  int64_t keys;  // L
  fh_attention_band band;
  int64_t first_bit;
  float scale, bias_scale, keep_scale;
} fh_attention_params;

static inline int fh_attention_members(const fh_step *step) {
  return step->operand_count / FH_ATTENTION_OPERANDS;
}

static inline const fh_operand *fh_attention_operands(const fh_step *step, int64_t member) {
  return step->operands + member * FH_ATTENTION_OPERANDS;
}

// Finds the first bad page, reading through the host-readable `bases`. False if there is none.
bool fh_attention_find_fault(const fh_step *step, char *const *bases, fh_fault *fault);

void fh_attention_footprint(const fh_step *step, int operand, char *const *bases,
                            fh_view_visitor *visit, void *context);
