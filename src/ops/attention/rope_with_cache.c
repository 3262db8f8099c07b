// aclnnRopeWithSinCosCache. With several rows of positions, as for images, each gives its own
// section of the angles.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/attention/rotation.h"
#include "ops/attention/rotation.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/indexing.h"

enum { CONSECUTIVE, INTERLEAVED };  // the values of cacheMode
enum { ANGLES = 2 };                // the last axis of tables: [rows, cos or sin, angles]

typedef fh_rope_with_sin_cos_cache_v2_args arguments;

static void gather_angles(fh_call *call, const fh_view *tables, const fh_view *cache,
                          const fh_view *positions, int64_t first, int64_t count, int64_t step) {
  const fh_view to = fh_view_slice(tables, ANGLES, first, count, step);
  const fh_view from = fh_view_slice(cache, ANGLES, first, count, step);
  fh_selection selection;
  if (fh_select_on_axis(call, &selection, &from, 0, positions))
    fh_emit_gather(call, &to, &selection);
}

static bool check_sections(fh_call *call, const arguments *args, int64_t angles) {
  const fh_ints sections = args->mrope_section;
  int64_t total = 0;
  for (int64_t i = 0; i < sections.count; i++) {
    if (!fh_expect_range(call, "a value of mropeSection", sections.values[i], 0, angles))
      return false;
    total += sections.values[i];
  }
  const int64_t rows = args->positions->rank == 2 ? args->positions->shape[0] : 0;
  if (args->positions->rank == 1 ? total == 0 : sections.count == rows && total == angles) {
    return rows == 0 || args->cache_mode == CONSECUTIVE ||
           fh_expect_range(call, "the length of mropeSection, when interleaved,", rows, 3, 3);
  }
  return fh_refuse(call,
                   "mropeSection has %" PRId64 " values that add up to %" PRId64
                   "; expected one for each of %" PRId64 " rows of positions, and %" PRId64,
                   sections.count, total, rows, rows ? angles : 0);
}

static fh_view emit_tables(fh_call *call, const arguments *args, int64_t tokens) {
  const fh_view cache = fh_view_split_axis(args->cos_sin_cache, 1, 2);
  const int64_t angles = cache.shape[ANGLES];
  const fh_view tables = fh_add_temporary(call, cache.dtype, 3, (int64_t[]){tokens, 2, angles});
  if (args->positions->rank == 1) {
    gather_angles(call, &tables, &cache, args->positions, 0, angles, 1);
    return tables;
  }
  for (int64_t row = 0, first = 0; row < args->mrope_section.count; row++) {
    const fh_view positions = fh_view_select(args->positions, 0, row);
    const int64_t count = args->mrope_section.values[row];
    if (args->cache_mode == CONSECUTIVE) {
      gather_angles(call, &tables, &cache, &positions, first, count, 1);
    } else if (row == 0) {
      gather_angles(call, &tables, &cache, &positions, 0, angles, 1);
    } else {
      gather_angles(call, &tables, &cache, &positions, row, fh_min(count, (angles - row + 2) / 3),
                    3);
    }
    first += count;
  }
  return tables;
}

static void rotate(fh_call *call, const arguments *args, const fh_view *tables, const fh_view *in,
                   const fh_view *out) {
  const int64_t heads = in->shape[1] / args->head_size, size = 2 * tables->shape[ANGLES];
  if (!fh_expect_shape(call, in, 2, (int64_t[]){tables->shape[0], heads * args->head_size}) ||
      !fh_expect_shape(call, out, 2, in->shape) || heads == 0) {
    return;
  }
  const fh_pairing pairing = args->is_neox_style ? FH_PAIR_HALVES : FH_PAIR_NEIGHBOURS;
  const fh_view *const tensors[] = {in, out};
  fh_view pairs[2][2], rests[2], cos[2], sin[2];
  for (int i = 0; i < 2; i++) {
    const fh_view by_head = fh_view_split_axis(tensors[i], 1, heads);
    const fh_view front = fh_view_slice(&by_head, 2, 0, size, 1);
    rests[i] = fh_view_slice(&by_head, 2, size, args->head_size - size, 1);
    for (int member = 0; member < 2; member++)
      pairs[i][member] = fh_pair_members(&front, pairing, member);
    cos[i] = fh_view_slice(tables, 1, 0, 1, 1);
    sin[i] = fh_view_slice(tables, 1, 1, 1, 1);
  }
  fh_emit_rotate_halves(call, pairs[0], cos, sin, pairs[1]);
  fh_emit_convert(call, &rests[1], &rests[0]);
}

void fh_plan_rope_with_sin_cos_cache_v2(fh_call *call, const arguments *args) {
  const int64_t size = args->cos_sin_cache->shape[1];
  if (size % 2 != 0 || size > args->head_size) {
    fh_refuse(call, "cosSinCache has shape %s; its last size must be even, and at most headSize",
              fh_shape_text(args->cos_sin_cache).text);
  }
  if (!fh_call_ok(call) || !check_sections(call, args, size / 2)) return;
  const fh_view tables = emit_tables(call, args, args->positions->shape[args->positions->rank - 1]);
  rotate(call, args, &tables, args->query_in, args->query_out);
  rotate(call, args, &tables, args->key_in, args->key_out);
}
