// Random numbers, as a function of their position: the same on any device and any thread count.
//
// A seed and an offset select a stream, and a draw one of its 4,096 independent sequences. Word p
// of a sequence is word p % 4 of its block p / 4.
#pragma once

#define R123_USE_SSE 0
#include <Random123/philox.h>

#include "base/arith.h"

typedef struct {
  uint64_t seed, offset;
  uint32_t draw;
} fh_sequence;

enum { FH_WORDS_PER_BLOCK = 4 };

// There are fewer than 2^52 blocks, which leaves the counter room for the draw.
FH_ANY_DEVICE philox4x32_ctr_t fh_random_block(fh_sequence sequence, uint64_t block) {
  const philox4x32_ctr_t counter = {{(uint32_t)block, (uint32_t)(block >> 32) | sequence.draw << 20,
                                     (uint32_t)sequence.offset, (uint32_t)(sequence.offset >> 32)}};
  const philox4x32_key_t key = {{(uint32_t)sequence.seed, (uint32_t)(sequence.seed >> 32)}};
  return philox4x32_R(10, counter, key);
}
