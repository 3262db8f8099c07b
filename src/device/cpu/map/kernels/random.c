// fh_random_block, for a block in each 64-bit lane. A word is the low half of its lane.
#include "device/cpu/map/kernels/random.h"

#include "device/cpu/isa.h"
#include "device/cpu/simd/pairs.h"
#include "device/cpu/simd/widening.h"

enum { ROUNDS = 10 };

SIMD_INLINE vu64 splat(uint64_t word) { return (vu64)vi64_splat((int64_t)word); }
SIMD_INLINE vf32 joined(vu64 low, vu64 high) { return (vf32)((low & UINT32_MAX) | high << 32); }

static void blocks(uint32_t *words, fh_sequence sequence, uint64_t first, int64_t count) {
  vu64 block = {0};
  for (int lane = 0; lane < VF64_LANES; lane++) block[lane] = first + lane;
  for (int64_t done = 0; done < count; done += VF64_LANES, block += VF64_LANES) {
    vu64 c0 = block, c1 = block >> 32 | (uint64_t)sequence.draw << 20;
    vu64 c2 = splat(sequence.offset), c3 = splat(sequence.offset >> 32);
#pragma GCC unroll 10
    for (uint64_t round = 0; round < ROUNDS; round++) {
      const vu64 p0 = vu64_multiply_low(c0, PHILOX_M4x32_0);
      const vu64 p1 = vu64_multiply_low(c2, PHILOX_M4x32_1);
      c0 = p1 >> 32 ^ c1 ^ (sequence.seed + round * PHILOX_W32_0);
      c2 = p0 >> 32 ^ c3 ^ ((sequence.seed >> 32) + round * PHILOX_W32_1);
      c1 = p1;
      c3 = p0;
    }
    vf32 halves[] = {joined(c0, c2), joined(c1, c3)};
    vf32_interleave(halves);
    vf32_store(words + done * FH_WORDS_PER_BLOCK, halves[0]);
    vf32_store(words + done * FH_WORDS_PER_BLOCK + VF32_LANES, halves[1]);
  }
}

const fh_random_kernels FH_TARGETED(fh_random) = {blocks};
