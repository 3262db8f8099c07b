// What the band, the mask, the bias and dropout say about one tile.
#pragma once

#include "device/cpu/attention/member.h"

typedef struct {
  fh_tile_bits shown, kept;
  fh_row_list bias;  // of FLOAT, a row for each query
  _Alignas(64) float widened[FH_PANEL * FH_KEY_TILE], laid_out[FH_PANEL * FH_KEY_TILE];
} fh_cover;

typedef struct {
  int64_t begin, end;
} fh_key_range;

// Outside it, the band hides every key from the positions `first` to `last`.
fh_key_range fh_keys_in_band(const fh_member *member, int64_t first, int64_t last);

// Fills in all of `tile` but its scores, leaving out the last keys if no query sees them. False if
// no query sees any. `queries_in_lanes` chooses the layout.
bool fh_cover_tile(const fh_member *member, const fh_panel *panel, fh_key_run keys,
                   bool queries_in_lanes, fh_cover *cover, fh_score_tile *tile);
