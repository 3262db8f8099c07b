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
  bool is_buffered;
} variant;

typedef struct {
  vf32 value;
  vi32 place;
} folded;

SIMD_INLINE folded start(variant how, const fh_resample_pass *pass, fh_resample_span outer,
                         fh_resample_span inner) {
  const bool is_empty = outer.count == 0 || inner.count == 0;
  // Adding to -0 changes nothing, not even the sign of a zero.
  if (how.job == SUM) return (folded){vf32_splat(is_empty ? 0.0f : -0.0f)};
  const int64_t first = outer.first * pass->outer.place_step + inner.first * pass->inner.place_step;
  const int32_t place = how.is_buffered ? INT32_MAX : (int32_t)first;
  return (folded){vf32_splat(-INFINITY), vi32_splat(is_empty ? 0 : place)};
}

// In an image, places only grow. In a buffer they come in any order, so ties must compare them.
SIMD_INLINE folded keep_larger(variant how, folded best, folded next) {
  vi32 wins = (next.value > best.value) | vf32_is_nan(next.value);
  if (how.is_buffered) {
    const vi32 is_earlier = next.place < best.place;
    wins = (wins & ~(vf32_is_nan(best.value) & is_earlier)) |
           ((next.value == best.value) & is_earlier);
  }
  return (folded){vf32_select(wins, next.value, best.value),
                  vi32_select(wins, next.place, best.place)};
}

SIMD_INLINE folded fold_tap(variant how, folded result, fh_lines from, int64_t i, int64_t n,
                            float weight, int64_t place) {
  if (!how.is_buffered) prefetch_l1((char *)from.values + i * stored_size(how.type) + AHEAD);
  folded next = {(vf32)lanes_load(how.type, from.values, i, n), vi32_splat((int32_t)place)};
  if (how.job == SUM) return (folded){vf32_fma(next.value, vf32_splat(weight), result.value)};
  if (how.job == LARGEST) return (folded){vf32_maximum(next.value, result.value)};
  if (how.is_buffered) {
    next.place = (vi32)((vu32)next.place + (vu32)lanes_load(ACL_FLOAT, from.places, i, n));
  }
  return keep_larger(how, result, next);
}

SIMD_INLINE float weight_of(variant how, const fh_source_axis *axis, fh_resample_span span,
                            int64_t tap) {
  return how.job == SUM ? axis->weights[span.weight + tap * axis->weight_step] : 0;
}

// Makes `vectors` vectors of a line, from lane `at`. Each has n lanes.
SIMD_INLINE void fold_vectors(variant how, fh_lines to, fh_lines from, const fh_resample_pass *pass,
                              int64_t line, int64_t at, int vectors, int64_t n) {
  const fh_resample_span outer = how.is_buffered ? (fh_resample_span){0, 1} : *pass->outer.spans;
  const fh_resample_span inner = pass->inner.spans[line];
  const int64_t target = line * to.pitch + at;
  folded result[UNROLL];
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) {
    result[v] = start(how, pass, outer, inner);
    if (!how.is_buffered || !pass->resumes) continue;
    result[v].value = (vf32)lanes_load(ACL_FLOAT, to.values, target + v * VF32_LANES, n);
    if (how.job != LOCATE) continue;
    result[v].place = (vi32)lanes_load(ACL_FLOAT, to.places, target + v * VF32_LANES, n);
  }
  for (int64_t outer_tap = 0; outer_tap < outer.count; outer_tap++) {
    const int64_t slice = outer.first + outer_tap * pass->outer.dilation;
    const float scale = how.is_buffered ? 1 : weight_of(how, &pass->outer, outer, outer_tap);
    int64_t source = slice * pass->outer.pitch + (inner.first - pass->origin) * from.pitch + at;
    int64_t place = slice * pass->outer.place_step + inner.first * pass->inner.place_step;
    for (int64_t tap = 0; tap < inner.count; tap++) {
      const float given = weight_of(how, &pass->inner, inner, tap);
      const float weight = how.is_buffered ? given : given * scale;
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) {
        result[v] = fold_tap(how, result[v], from, source + v * VF32_LANES, n, weight, place);
      }
      source += pass->inner.dilation * from.pitch;
      place += pass->inner.dilation * pass->inner.place_step;
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) {
    lanes_store(ACL_FLOAT, to.values, target + v * VF32_LANES, n, (lanes)result[v].value);
    if (how.job != LOCATE) continue;
    lanes_store(ACL_FLOAT, to.places, target + v * VF32_LANES, n, (lanes)result[v].place);
  }
}

// The pass comes by value, so that no store can seem to change it.
SIMD_INLINE void fold_lines(variant how, fh_lines to, fh_lines from, fh_resample_pass pass) {
  if (how.is_buffered && pass.lanes == FH_RESAMPLE_ROWS) {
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

SIMD_INLINE void run_pass(aclDataType type, bool is_buffered, fh_lines to, fh_lines from,
                          const fh_resample_pass *pass) {
  if (pass->fold == FH_RESAMPLE_SUM) {
    fold_lines((variant){SUM, type, is_buffered}, to, from, *pass);
  } else if (to.places) {
    fold_lines((variant){LOCATE, type, is_buffered}, to, from, *pass);
  } else {
    fold_lines((variant){LARGEST, type, is_buffered}, to, from, *pass);
  }
}

static void from_image(aclDataType type, fh_lines to, const void *data,
                       const fh_resample_pass *pass) {
  const fh_lines image = {(void *)data, NULL, pass->inner.pitch};
  if (type == ACL_FLOAT16) {
    run_pass(ACL_FLOAT16, false, to, image, pass);
  } else if (type == ACL_BF16) {
    run_pass(ACL_BF16, false, to, image, pass);
  } else {
    run_pass(ACL_FLOAT, false, to, image, pass);
  }
}

static void from_buffer(fh_lines to, fh_lines from, const fh_resample_pass *pass) {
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

SIMD_INLINE void load_tile(aclDataType type, float *to, const char *const *rows, int64_t column,
                           int64_t n) {
  vf32 tile[VF32_LANES];
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) {
    prefetch_l2(rows[i] + column * stored_size(type) + AHEAD);
    tile[i] = (vf32)lanes_load(type, rows[i], column, n);
  }
  vf32_transpose(tile);
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) vf32_store(to + (column + i) * FH_RESAMPLE_ROWS, tile[i]);
}

SIMD_INLINE void load_rows(aclDataType type, float *columns, const char *const *rows, int64_t n) {
  for (int64_t row = 0; row < FH_RESAMPLE_ROWS; row += VF32_LANES) {
    int64_t column = 0;
    for (; column + VF32_LANES <= n; column += VF32_LANES) {
      load_tile(type, columns + row, rows + row, column, VF32_LANES);
    }
    if (column < n) load_tile(type, columns + row, rows + row, column, n - column);
  }
}

static void from_rows(aclDataType type, void *columns, const char *const *rows, int64_t n) {
  if (type == ACL_FLOAT16) {
    load_rows(ACL_FLOAT16, columns, rows, n);
  } else if (type == ACL_BF16) {
    load_rows(ACL_BF16, columns, rows, n);
  } else {
    load_rows(ACL_FLOAT, columns, rows, n);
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

const fh_resample_kernels FH_TARGETED(fh_resample_kernel_sets) = {from_image, from_buffer,
                                                                  to_columns, from_rows, to_rows};
