// One block of queries passing over a range of keys, with a running softmax.
#pragma once

#include "device/cpu/attention/cover.h"

enum { FH_BLOCK_PANELS = 2, FH_BLOCK = FH_BLOCK_PANELS * FH_PANEL };

enum { FH_MOST_BUNDLED = FH_BLOCK / FH_FEW_QUERIES };

// Neighbouring panels of one key head or, where each key head has few queries, a bundle: those of
// neighbouring key heads, a panel each.
typedef struct {
  int64_t count, panel_count;
  fh_panel panels[FH_MOST_BUNDLED];
} fh_query_block;

// For each query of a block: its running softmax, and its weighted sum of values, a padded row.
typedef struct {
  float peak[FH_BLOCK], total[FH_BLOCK];
  fh_float_rows sums;
} fh_partial;

enum { FH_SWEEP_ROWS = 2 * FH_KEY_TILE + 2 * FH_BLOCK };

// A thread's memory.
typedef struct {
  fh_partial result;
  fh_cover cover;
  fh_row_list ahead;  // only prefetched, so stale rows do no harm
  _Alignas(64) float scores[FH_BLOCK * FH_KEY_TILE];
  float rows[];  // FH_SWEEP_ROWS of the largest head, for the sweep to lay out
} fh_sweep_memory;

// Sets memory->result, whose sums are in `memory` too.
void fh_sweep(const fh_member *member, const fh_query_block *block, fh_key_range keys,
              fh_sweep_memory *memory);
