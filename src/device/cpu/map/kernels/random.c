#include "device/cpu/map/kernels/random.h"

#include "device/cpu/isa.h"

// The compiler makes each round of the inner loop a few vector instructions.
static void blocks(uint32_t *words, fh_sequence sequence, uint64_t first, int64_t count) {
  for (int64_t done = 0; done < count; done += FH_BLOCKS_AT_ONCE) {
    uint32_t *restrict to = words + done * FH_WORDS_PER_BLOCK;
    for (int i = 0; i < FH_BLOCKS_AT_ONCE; i++) {
      const philox4x32_ctr_t block = fh_random_block(sequence, first + done + i);
#pragma GCC unroll 4
      for (int word = 0; word < FH_WORDS_PER_BLOCK; word++) {
        to[i * FH_WORDS_PER_BLOCK + word] = block.v[word];
      }
    }
  }
}

const fh_random_kernels FH_TARGETED(fh_random) = {blocks};
