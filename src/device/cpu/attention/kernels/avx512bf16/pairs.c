// The product whose words are pairs of BF16 values, neighbours along its depth.
#include "device/cpu/attention/kernels/product.h"
#include "device/cpu/isa.h"

SIMD_INLINE vf32 dot_pairs(vf32 a, vf32 b, vf32 sum) {
  return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

fh_tile_multiplier FH_TARGETED(fh_multiply_pairs);
void FH_TARGETED(fh_multiply_pairs)(const fh_tile_product *product) {
  multiply_tiles(product, dot_pairs);
}
