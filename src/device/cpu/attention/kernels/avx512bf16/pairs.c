// The products whose words are pairs of BF16 values, neighbours along their depth.
#include "device/cpu/attention/kernels/decode.h"
#include "device/cpu/isa.h"

SIMD_INLINE vf32 dot_pairs(vf32 a, vf32 b, vf32 sum) {
  return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

fh_tile_multiplier FH_TARGETED(fh_multiply_pairs);
void FH_TARGETED(fh_multiply_pairs)(const fh_tile_product *product) {
  multiply_tiles(product, dot_pairs);
}

SIMD_INLINE void score_rows(const decoding *job, int64_t row, int rows, fh_dtype dtype) {
  score_rows_by(job, row, rows, dtype, dot_pairs);
}

fh_few_scorer FH_TARGETED(fh_score_pairs);
void FH_TARGETED(fh_score_pairs)(const fh_score_tile *tile, fh_float_rows queries,
                                 const fh_row_list *keys, float factor, const fh_row_list *ahead) {
  cover_rows(&(decoding){tile, queries, keys, ahead, .factor = factor}, score_rows, ACL_FLOAT);
}
