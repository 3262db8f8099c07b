#include "device/cpu/resample/kernels/resample.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

// The passes take turns with the memory and jump about in it, which defeats the processor's own
// prefetching.
enum { AHEAD = 4096, UNROLL = 4, ROW_VECTORS = FH_RESAMPLE_ROWS / VF32_LANES };

// What a pass is specialised for.
typedef struct {
  enum { SUM, LARGEST, LOCATE } job;
  aclDataType type;
  bool is_across;
} variant;

typedef struct {
  vf32 value;
  vi32 place;
} folded;

SIMD_INLINE folded start(variant how, const fh_resample_pass *pass, fh_resample_span span) {
  // Adding to -0 changes nothing, not even the sign of a zero.
  if (how.job == SUM) return (folded){vf32_splat(span.count ? -0.0f : 0.0f)};
  const int64_t place =
      how.is_across ? INT32_MAX : pass->first_place + span.first * pass->place_step;
  return (folded){vf32_splat(-INFINITY), vi32_splat(span.count ? (int32_t)place : 0)};
}

// Going down, places only grow. Going across they come in any order, so ties must compare them.
SIMD_INLINE folded keep_larger(variant how, folded best, folded next) {
  vi32 wins = (next.value > best.value) | vf32_is_nan(next.value);
  if (how.is_across) {
    const vi32 is_earlier = next.place < best.place;
    wins = (wins & ~(vf32_is_nan(best.value) & is_earlier)) |
           ((next.value == best.value) & is_earlier);
  }
  return (folded){vf32_select(wins, next.value, best.value),
                  vi32_select(wins, next.place, best.place)};
}

// Makes `vectors` vectors of a line, from lane `at`. Each has n lanes.
SIMD_INLINE void fold_vectors(variant how, fh_lines to, fh_lines from, const fh_resample_pass *pass,
                              int64_t line, int64_t at, int vectors, int64_t n) {
  const fh_resample_span span = pass->spans[line];
  const int64_t target = line * to.pitch + at;
  folded result[UNROLL];
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) {
    result[v] = start(how, pass, span);
    if (!pass->resumes) continue;
    result[v].value = (vf32)lanes_load(ACL_FLOAT, to.values, target + v * VF32_LANES, n);
    if (how.job != LOCATE) continue;
    result[v].place = (vi32)lanes_load(ACL_FLOAT, to.places, target + v * VF32_LANES, n);
  }
  int64_t position = span.first, weight_at = span.weight;
  int64_t source = (position - pass->origin) * from.pitch + at;
  for (int64_t tap = 0; tap < span.count; tap++) {
    float weight = how.job == SUM ? pass->weights[weight_at] : 0;
    if (!how.is_across) weight *= pass->scale;
    const int64_t place =
        how.is_across ? position : pass->first_place + position * pass->place_step;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      const int64_t i = source + v * VF32_LANES;
      if (!how.is_across) prefetch_l1((char *)from.values + i * stored_size(how.type) + AHEAD);
      folded next = {(vf32)lanes_load(how.type, from.values, i, n), vi32_splat((int32_t)place)};
      if (how.job == SUM) {
        result[v].value = vf32_fma(next.value, vf32_splat(weight), result[v].value);
      } else if (how.job == LARGEST) {
        result[v].value = vf32_maximum(next.value, result[v].value);
      } else {
        if (how.is_across) {
          next.place = (vi32)((vu32)next.place + (vu32)lanes_load(ACL_FLOAT, from.places, i, n));
        }
        result[v] = keep_larger(how, result[v], next);
      }
    }
    position += pass->axis.dilation;
    source += pass->axis.dilation * from.pitch;
    weight_at += pass->axis.weight_step;
  }
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) {
    if (how.is_across && vectors == UNROLL)
      prefetch_l1((char *)to.values + (target + v * VF32_LANES) * 4 + AHEAD);
    lanes_store(ACL_FLOAT, to.values, target + v * VF32_LANES, n, (lanes)result[v].value);
    if (how.job != LOCATE) continue;
    lanes_store(ACL_FLOAT, to.places, target + v * VF32_LANES, n, (lanes)result[v].place);
  }
}

// The pass comes by value, so that no store can seem to change it.
SIMD_INLINE void fold_lines(variant how, fh_lines to, fh_lines from, fh_resample_pass pass) {
  if (how.is_across && pass.lanes == FH_RESAMPLE_ROWS) {
    to.pitch = from.pitch = FH_RESAMPLE_ROWS;
    for (int64_t line = 0; line < pass.count; line++) {
      fold_vectors(how, to, from, &pass, line, 0, ROW_VECTORS, VF32_LANES);
    }
    return;
  }
  for (int64_t line = 0; line < pass.count; line++) {
    int64_t at = 0;
    for (; at + UNROLL * VF32_LANES <= pass.lanes; at += UNROLL * VF32_LANES) {
      fold_vectors(how, to, from, &pass, line, at, UNROLL, VF32_LANES);
    }
    for (; at < pass.lanes; at += VF32_LANES) {
      fold_vectors(how, to, from, &pass, line, at, 1, fh_min(VF32_LANES, pass.lanes - at));
    }
  }
}

SIMD_INLINE void run_pass(aclDataType type, bool is_across, fh_lines to, fh_lines from,
                          const fh_resample_pass *pass) {
  if (pass->fold == FH_RESAMPLE_SUM) {
    fold_lines((variant){SUM, type, is_across}, to, from, *pass);
  } else if (to.places) {
    fold_lines((variant){LOCATE, type, is_across}, to, from, *pass);
  } else {
    fold_lines((variant){LARGEST, type, is_across}, to, from, *pass);
  }
}

static void down(aclDataType type, fh_lines to, fh_lines image, const fh_resample_pass *pass) {
  if (type == ACL_FLOAT16) {
    run_pass(ACL_FLOAT16, false, to, image, pass);
  } else if (type == ACL_BF16) {
    run_pass(ACL_BF16, false, to, image, pass);
  } else {
    run_pass(ACL_FLOAT, false, to, image, pass);
  }
}

static void across(fh_lines to, fh_lines from, const fh_resample_pass *pass) {
  run_pass(ACL_FLOAT, true, to, from, pass);
}

SIMD_INLINE void load_transposed(vf32 tile[VF32_LANES], const float *from, int64_t pitch) {
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) tile[i] = vf32_load(from + i * pitch);
  vf32_transpose(tile);
}

static void to_columns(void *columns, const void *rows, int64_t pitch, int64_t n) {
  for (int64_t column = 0; column < n; column += VF32_LANES) {
    for (int64_t row = 0; row < FH_RESAMPLE_ROWS; row += VF32_LANES) {
      vf32 tile[VF32_LANES];
      load_transposed(tile, (const float *)rows + row * pitch + column, pitch);
#pragma GCC unroll 16
      for (int i = 0; i < VF32_LANES; i++) {
        vf32_store((float *)columns + (column + i) * FH_RESAMPLE_ROWS + row, tile[i]);
      }
    }
  }
}

SIMD_INLINE void store_tile(aclDataType type, char *const *rows, int64_t count, const float *from,
                            int64_t column, int64_t n, int64_t ahead) {
  vf32 tile[VF32_LANES];
  load_transposed(tile, from + column * FH_RESAMPLE_ROWS, FH_RESAMPLE_ROWS);
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) {
    if (i >= count) break;
    prefetch_l2(rows[i] + column * stored_size(type) + ahead);
    lanes_store(type, rows[i], column, n, (lanes)tile[i]);
  }
}

SIMD_INLINE void store_rows(aclDataType type, char *const *rows, int64_t count,
                            const float *columns, int64_t n) {
  const int64_t ahead = rows[count - 1] - rows[0] + n * stored_size(type);
  for (int64_t row = 0; row < count; row += VF32_LANES) {
    int64_t column = 0;
    for (; column + VF32_LANES <= n; column += VF32_LANES) {
      store_tile(type, rows + row, count - row, columns + row, column, VF32_LANES, ahead);
    }
    if (column < n)
      store_tile(type, rows + row, count - row, columns + row, column, n - column, ahead);
  }
}

static void to_rows(aclDataType type, char *const *rows, int64_t count, const void *columns,
                    int64_t n) {
  if (type == ACL_FLOAT16) {
    store_rows(ACL_FLOAT16, rows, count, columns, n);
  } else if (type == ACL_BF16) {
    store_rows(ACL_BF16, rows, count, columns, n);
  } else {
    store_rows(ACL_FLOAT, rows, count, columns, n);
  }
}

const fh_resample_kernels FH_TARGETED(fh_resample_kernel_sets) = {down, across, to_columns,
                                                                  to_rows};
