// What the generated fused kernels are made of. A kernel's body is one loop over some vectors or,
// if it is staged, several short loops over one block of them. One loop that did everything would
// have a chain of dependent instructions too long to overlap with the next, and would leave more
// lines half streamed than a core can hold.
#pragma once

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/map/kernels/map.h"
#include "device/cpu/simd/pairs.h"

enum { BLOCK = 16 };

typedef struct {
  bool is_staged, has_pairs, may_repeat;
} traits;

// Where a body is in its rows, and how it may touch them. Once it is inlined, only `at`, the
// pointers and `stream` are unknown; and in a tail, the dtype and the lanes.
typedef struct {
  char *const *rows;
  const uint64_t *arguments;
  fh_dtype dtype;
  size_t at, lanes;
  uint32_t repeats;
  bool stream, prefetches;
} place;

typedef void body(place p, size_t vectors);

SIMD_INLINE vu32 splat_bits(uint64_t bits) { return (uint32_t)bits + (vu32){0}; }

SIMD_INLINE size_t width_of(place p) { return p.dtype == ACL_FLOAT ? 4 : 2; }

SIMD_INLINE vf32 widened(place p, vh16 x) {
  return p.dtype == ACL_BF16 ? vf32_from_bf16(x) : vf32_from_f16(x);
}

SIMD_INLINE vf32 load_lanes(place p, const char *data, size_t lanes) {
  const bool whole = p.lanes == VF32_LANES;
  if (p.dtype == ACL_FLOAT) return whole ? vf32_load(data) : vf32_load_partial(data, lanes);
  return widened(p, whole ? vh16_load(data) : vh16_load_partial(data, lanes));
}

SIMD_INLINE void store_lanes(place p, char *data, size_t lanes, vf32 x) {
  if (p.dtype == ACL_FLOAT) {
    if (p.lanes != VF32_LANES) return vf32_store_partial(data, x, lanes);
    return p.stream ? vf32_stream(data, x) : vf32_store(data, x);
  }
  const vh16 rounded = p.dtype == ACL_BF16 ? vf32_to_bf16(x) : vf32_to_f16(x);
  if (p.lanes != VF32_LANES) return vh16_store_partial(data, rounded, lanes);
  p.stream ? vh16_stream(data, rounded) : vh16_store(data, rounded);
}

SIMD_INLINE vf32 repeat_first(place p, const char *row) {
  uint32_t element = 0;
  p.dtype == ACL_FLOAT ? memcpy(&element, row, 4) : memcpy(&element, row, 2);
  return p.dtype == ACL_FLOAT ? (vf32)splat_bits(element)
                              : widened(p, (uint16_t)element + (vh16){0});
}

SIMD_INLINE vf32 get_uniform(place p, int operand) {
  return vf32_splat(*(const float *)p.rows[operand]);
}

// Fetching the next block meanwhile keeps memory busy through the loops that do not touch it.
SIMD_INLINE void prefetch_next_block(place p, const char *data) {
  prefetch_l2((const void *)((uintptr_t)data + width_of(p) * BLOCK * VF32_LANES));
}

SIMD_INLINE place without_prefetch(place p) {
  p.prefetches = false;
  return p;
}

SIMD_INLINE vf32 get(place p, const char *row, int operand, size_t vector) {
  if (p.repeats >> operand & 1) return repeat_first(p, row);
  const char *data = row + width_of(p) * (p.at + vector * VF32_LANES);
  if (p.prefetches) prefetch_next_block(p, data);
  return load_lanes(p, data, p.lanes);
}

SIMD_INLINE void put(place p, char *row, size_t vector, vf32 x) {
  char *data = row + width_of(p) * (p.at + vector * VF32_LANES);
  if (p.prefetches && !p.stream) prefetch_next_block(p, data);
  store_lanes(p, data, p.lanes, x);
}

// A vector's worth of pairs fills two vectors; this many lanes of the first.
SIMD_INLINE size_t low_lanes(place p) { return fh_min(2 * (int64_t)p.lanes, VF32_LANES); }

SIMD_INLINE vf32 get_member(place p, const char *row, int operand, size_t vector) {
  const char *data = row + 2 * width_of(p) * (p.at + vector * VF32_LANES);
  const vf32 low = load_lanes(p, data, low_lanes(p));
  const vf32 high = load_lanes(p, data + width_of(p) * low_lanes(p), 2 * p.lanes - low_lanes(p));
  return vf32_unzip(low, high, operand % 2);
}

SIMD_INLINE void put_pairs(place p, char *row, size_t vector, vf32 first, vf32 second) {
  char *data = row + 2 * width_of(p) * (p.at + vector * VF32_LANES);
  store_lanes(p, data, low_lanes(p), vf32_zip(first, second, false));
  store_lanes(p, data + width_of(p) * low_lanes(p), 2 * p.lanes - low_lanes(p),
              vf32_zip(first, second, true));
}

SIMD_INLINE void run_tail(const fh_fused_call *call, traits kernel, body *run) {
  const size_t lanes = call->length % VF32_LANES;
  run((place){call->rows, call->arguments, call->dtype, call->length - lanes, lanes,
              kernel.may_repeat ? call->repeats : 0},
      1);
}

SIMD_INLINE void run_rows(const fh_fused_call *call, fh_dtype dtype, traits kernel, body *run,
                          fh_fused_rows *tail) {
  const size_t vectors = call->length / VF32_LANES;
  place p = {call->rows, call->arguments, dtype, .lanes = VF32_LANES, .stream = call->stream};
  if (kernel.is_staged) {
    // Narrower vectors are bound by the arithmetic, and would leave streamed lines open too long.
    p.stream &= VECTOR_BYTES == 64;
    p.prefetches = true;
    p.repeats = kernel.may_repeat ? call->repeats : 0;
    for (size_t done = 0; done < vectors; done += BLOCK, p.at += BLOCK * VF32_LANES) {
      run(p, fh_min((int64_t)(vectors - done), BLOCK));
    }
  } else if (kernel.may_repeat && call->repeats) {
    p.repeats = call->repeats;
    run(p, vectors);
  } else {
    run(p, vectors);
  }
  if (call->length % VF32_LANES) tail(call);
}

// ---- For an fh_map_loop

typedef struct {
  const char *data;
  size_t mask;  // of offsets: a uniform strip stays at its start
} strip_reader;

SIMD_INLINE strip_reader reader_of(fh_strip strip) {
  return (strip_reader){strip.data, strip.uniform ? 0 : SIZE_MAX};
}

SIMD_INLINE vf32 read_strip(strip_reader reader, size_t at) {
  return vf32_load(reader.data + (at & reader.mask));
}
