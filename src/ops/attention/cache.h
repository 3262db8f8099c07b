// Key and value caches, for the operators that fill and read them.
#pragma once

#include "ops/quantize/codes.h"
#include "plan/indexing.h"

// A cache is [pages, rows, ...]. One that is tiled, as [pages, tiles, rows, width], becomes so.
static inline fh_view fh_untile_cache(const fh_view *cache) {
  return fh_view_transpose(cache, 1, 2);
}

// Puts each of `rows`, [T, ...], into the slot of a cache that `slots`, [T], gives it: its place
// among the rows of all pages. A negative slot takes nothing. A row may have any shape of the right
// size.
void fh_emit_store_rows(fh_call *call, const fh_view *cache, const fh_view *slots,
                        const fh_view *rows);

// cache[page, row], for indices of rank 1 that skip where they are negative.
void fh_select_rows(fh_selection *selection, const fh_view *cache, const fh_view *page,
                    const fh_view *row);

void fh_emit_running_sum(fh_call *call, const fh_view *out, const fh_view *terms);

void fh_emit_nearest_codes(fh_call *call, const fh_view *out, const fh_view *x, fh_affine affine);

// Where each of `count` tokens lies among sequences that are end to end, in INT64 temporaries.
// Tokens beyond the last sequence make one more.
typedef struct {
  fh_view sequence, first, end;
} fh_token_places;

// `ends` has rank 1.
fh_token_places fh_emit_token_places(fh_call *call, const fh_view *ends, int64_t count);
