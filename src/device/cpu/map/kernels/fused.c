#include "device/cpu/map/kernels/fused.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/math.h"
#include "device/cpu/simd/pairs.h"

// Where a kernel is in its rows, and how it may touch them. All but `at` and a tail's `lanes` are
// constants once inlined.
typedef struct {
  char *const *rows;
  fh_dtype dtype;
  size_t at, lanes;
  bool stream;
} place;

SIMD_INLINE vf32 get(place p, int operand) {
  const bool whole = p.lanes == VF32_LANES;
  if (p.dtype == ACL_FLOAT) {
    const char *data = p.rows[operand] + 4 * p.at;
    return whole ? vf32_load(data) : vf32_load_partial(data, p.lanes);
  }
  const char *data = p.rows[operand] + 2 * p.at;
  const vh16 x = whole ? vh16_load(data) : vh16_load_partial(data, p.lanes);
  return p.dtype == ACL_BF16 ? vf32_from_bf16(x) : vf32_from_f16(x);
}

SIMD_INLINE void put_half(place p, char *data, vh16 x) {
  if (p.lanes != VF32_LANES) {
    vh16_store_partial(data, x, p.lanes);
  } else {
    p.stream ? vh16_stream(data, x) : vh16_store(data, x);
  }
}

SIMD_INLINE void put(place p, int operand, vf32 x) {
  char *data = p.rows[operand] + (p.dtype == ACL_FLOAT ? 4 : 2) * p.at;
  if (p.dtype != ACL_FLOAT) {
    put_half(p, data, p.dtype == ACL_BF16 ? vf32_to_bf16(x) : vf32_to_f16(x));
  } else if (p.lanes != VF32_LANES) {
    vf32_store_partial(data, x, p.lanes);
  } else {
    p.stream ? vf32_stream(data, x) : vf32_store(data, x);
  }
}

static bool starts_line(const char *row) { return (uintptr_t)row % 64 == 0; }

// ---- One function of two operands, for the few that are used enough to repay a loop per dtype

SIMD_INLINE void binary_vector(place p, fh_map_op op, const vf32 *repeated) {
  const vf32 a = get(p, 0), b = repeated ? *repeated : get(p, 1);
  put(p, 2, op == FH_MAP_ADD ? a + b : op == FH_MAP_SUB ? a - b : a * b);
}

SIMD_INLINE vf32 repeat_first(const char *row, fh_dtype dtype) {
  if (dtype == ACL_FLOAT) {
    float element;
    memcpy(&element, row, sizeof element);
    return vf32_splat(element);
  }
  uint16_t element;
  memcpy(&element, row, sizeof element);
  const vh16 lanes = element + (vh16){0};
  return dtype == ACL_BF16 ? vf32_from_bf16(lanes) : vf32_from_f16(lanes);
}

SIMD_INLINE void binary(char *const *given, size_t n, bool stream, fh_dtype dtype, fh_map_op op,
                        bool repeats) {
  char *const rows[] = {given[0], given[1], given[2]};  // a copy, which no store can change
  const vf32 first = repeat_first(rows[1], dtype), *repeated = repeats ? &first : NULL;
  stream &= starts_line(rows[2]);
  size_t at = 0;
  for (; at + VF32_LANES <= n; at += VF32_LANES) {
    binary_vector((place){rows, dtype, at, VF32_LANES, stream}, op, repeated);
  }
  if (at < n) binary_vector((place){rows, dtype, at, n % VF32_LANES, false}, op, repeated);
}

// ---- FH_MAP_GATED_UPDATE

// A block of vectors passes through short loops in turn. One loop that did everything would have a
// chain of dependent instructions too long to overlap with the next, and would leave more lines
// half streamed than a core can hold.
enum { BLOCK = 16 };

// Fetching the next block meanwhile keeps memory busy through the loops that do not touch it.
SIMD_INLINE void prefetch(place p, int operand) {
  const size_t next = (p.dtype == ACL_FLOAT ? 4 : 2) * (p.at + BLOCK * VF32_LANES);
  prefetch_l2((const void *)((uintptr_t)p.rows[operand] + next));
}

SIMD_INLINE vf32 get_and_prefetch(place p, int operand) {
  prefetch(p, operand);
  return get(p, operand);
}

SIMD_INLINE void put_and_prefetch(place p, int operand, vf32 x) {
  if (!p.stream) prefetch(p, operand);
  put(p, operand, x);
}

SIMD_INLINE void activate_gate(place p, size_t vectors, int gate, bool biased, vf32 *kept) {
  enum { X, Y, P, Q, GATE };
  char *const rows[] = {p.rows[1 + gate], p.rows[5 + gate], biased ? p.rows[9 + gate] : NULL,
                        biased ? p.rows[13 + gate] : NULL, p.rows[(biased ? 19 : 11) + gate]};
  p.rows = rows;
  for (size_t v = 0; v < vectors; v++, p.at += VF32_LANES) {
    vf32 z = get_and_prefetch(p, X) + get_and_prefetch(p, Y);
    if (biased) z += get(p, P) + get(p, Q);
    kept[v] = gate == 1 ? vf32_tanh(z) : vf32_sigmoid(z);
    put_and_prefetch(p, GATE, kept[v]);
  }
}

SIMD_INLINE void gated_update_block(place p, size_t vectors, bool biased) {
  vf32 gate[4][BLOCK];
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++) activate_gate(p, vectors, i, biased, gate[i]);

  enum { STATE, NEXT, OUT };
  char *const rows[] = {p.rows[0], p.rows[biased ? 17 : 9], p.rows[biased ? 18 : 10]};
  p.rows = rows;
  for (size_t v = 0; v < vectors; v++, p.at += VF32_LANES) {
    const vf32 next = vf32_fma(gate[2][v], get_and_prefetch(p, STATE), gate[0][v] * gate[1][v]);
    put_and_prefetch(p, NEXT, next);
    put_and_prefetch(p, OUT, gate[3][v] * vf32_tanh(next));
  }
}

SIMD_INLINE void gated_update(char *const *rows, size_t n, bool stream, fh_dtype dtype,
                              bool biased) {
  // Narrower vectors are bound by the arithmetic, and would leave streamed lines open too long.
  stream &= VECTOR_BYTES == 64;
  for (int i = 0; i < 6; i++) stream &= starts_line(rows[(biased ? 17 : 9) + i]);
  size_t at = 0;
  while (n - at >= VF32_LANES) {
    const size_t vectors = fh_min((n - at) / VF32_LANES, BLOCK);
    gated_update_block((place){rows, dtype, at, VF32_LANES, stream}, vectors, biased);
    at += vectors * VF32_LANES;
  }
  if (at < n) gated_update_block((place){rows, dtype, at, n % VF32_LANES, false}, 1, biased);
}

// ---- Rotation

SIMD_INLINE void rotate_vector(place p, bool neighbours) {
  enum { X = 0, COS = 2, SIN = 4, OUT = 6 };
  const vf32 x = get(p, X);
  const vf32 partner = neighbours ? vf32_swap_neighbours(x) : get(p, X + 1);
  const vf32 turned =
      neighbours ? vf32_select((vi32_iota() & 1) == 0, -partner, partner) : -partner;
  const vf32 first = vf32_fma(x, get(p, COS), turned * get(p, SIN));
  if (!neighbours) put(p, OUT + 1, vf32_fma(partner, get(p, COS + 1), x * get(p, SIN + 1)));
  put(p, OUT, first);
}

SIMD_INLINE void rotate(char *const *rows, size_t pairs, bool stream, fh_dtype dtype,
                        bool neighbours) {
  (void)stream;  // the next operator reads the result
  const size_t n = neighbours ? 2 * pairs : pairs;
  size_t at = 0;
  for (; at + VF32_LANES <= n; at += VF32_LANES) {
    rotate_vector((place){rows, dtype, at, VF32_LANES, false}, neighbours);
  }
  if (at < n) rotate_vector((place){rows, dtype, at, (n - at) % VF32_LANES, false}, neighbours);
}

// Defines a kernel: `template` with its last arguments fixed.
#define KERNEL(name, template, ...)                            \
  static void name(char *const *rows, size_t n, bool stream) { \
    template(rows, n, stream, __VA_ARGS__);                    \
  }

KERNEL(add_f32, binary, ACL_FLOAT, FH_MAP_ADD, false)
KERNEL(add_repeating_f32, binary, ACL_FLOAT, FH_MAP_ADD, true)
KERNEL(sub_f32, binary, ACL_FLOAT, FH_MAP_SUB, false)
KERNEL(sub_repeating_f32, binary, ACL_FLOAT, FH_MAP_SUB, true)
KERNEL(mul_f32, binary, ACL_FLOAT, FH_MAP_MUL, false)
KERNEL(mul_repeating_f32, binary, ACL_FLOAT, FH_MAP_MUL, true)
KERNEL(add_f16, binary, ACL_FLOAT16, FH_MAP_ADD, false)
KERNEL(add_repeating_f16, binary, ACL_FLOAT16, FH_MAP_ADD, true)
KERNEL(sub_f16, binary, ACL_FLOAT16, FH_MAP_SUB, false)
KERNEL(sub_repeating_f16, binary, ACL_FLOAT16, FH_MAP_SUB, true)
KERNEL(mul_f16, binary, ACL_FLOAT16, FH_MAP_MUL, false)
KERNEL(mul_repeating_f16, binary, ACL_FLOAT16, FH_MAP_MUL, true)
KERNEL(add_bf16, binary, ACL_BF16, FH_MAP_ADD, false)
KERNEL(add_repeating_bf16, binary, ACL_BF16, FH_MAP_ADD, true)
KERNEL(sub_bf16, binary, ACL_BF16, FH_MAP_SUB, false)
KERNEL(sub_repeating_bf16, binary, ACL_BF16, FH_MAP_SUB, true)
KERNEL(mul_bf16, binary, ACL_BF16, FH_MAP_MUL, false)
KERNEL(mul_repeating_bf16, binary, ACL_BF16, FH_MAP_MUL, true)
KERNEL(gated_f32, gated_update, ACL_FLOAT, false)
KERNEL(gated_biased_f32, gated_update, ACL_FLOAT, true)
KERNEL(gated_f16, gated_update, ACL_FLOAT16, false)
KERNEL(gated_biased_f16, gated_update, ACL_FLOAT16, true)
KERNEL(rotate_f32, rotate, ACL_FLOAT, false)
KERNEL(rotate_f16, rotate, ACL_FLOAT16, false)
KERNEL(rotate_bf16, rotate, ACL_BF16, false)
KERNEL(rotate_neighbours_f32, rotate, ACL_FLOAT, true)
KERNEL(rotate_neighbours_f16, rotate, ACL_FLOAT16, true)
KERNEL(rotate_neighbours_bf16, rotate, ACL_BF16, true)

const fh_map_fused_kernels FH_TARGETED(fh_map_fused) = {
    .named[ACL_FLOAT] = {[FH_MAP_GATED_UPDATE] = gated_f32,
                         [FH_MAP_GATED_UPDATE_BIASED] = gated_biased_f32,
                         [FH_MAP_ROTATION] = rotate_f32,
                         [FH_MAP_ROTATION_OF_NEIGHBOURS] = rotate_neighbours_f32},
    .named[ACL_FLOAT16] = {[FH_MAP_GATED_UPDATE] = gated_f16,
                           [FH_MAP_GATED_UPDATE_BIASED] = gated_biased_f16,
                           [FH_MAP_ROTATION] = rotate_f16,
                           [FH_MAP_ROTATION_OF_NEIGHBOURS] = rotate_neighbours_f16},
    .named[ACL_BF16] =
        {[FH_MAP_ROTATION] = rotate_bf16, [FH_MAP_ROTATION_OF_NEIGHBOURS] = rotate_neighbours_bf16},
    .binary[ACL_FLOAT] = {[FH_MAP_ADD] = add_f32, [FH_MAP_SUB] = sub_f32, [FH_MAP_MUL] = mul_f32},
    .binary[ACL_FLOAT16] = {[FH_MAP_ADD] = add_f16, [FH_MAP_SUB] = sub_f16, [FH_MAP_MUL] = mul_f16},
    .binary[ACL_BF16] = {[FH_MAP_ADD] = add_bf16, [FH_MAP_SUB] = sub_bf16, [FH_MAP_MUL] = mul_bf16},
    .binary_repeating[ACL_FLOAT] = {[FH_MAP_ADD] = add_repeating_f32,
                                    [FH_MAP_SUB] = sub_repeating_f32,
                                    [FH_MAP_MUL] = mul_repeating_f32},
    .binary_repeating[ACL_FLOAT16] = {[FH_MAP_ADD] = add_repeating_f16,
                                      [FH_MAP_SUB] = sub_repeating_f16,
                                      [FH_MAP_MUL] = mul_repeating_f16},
    .binary_repeating[ACL_BF16] = {[FH_MAP_ADD] = add_repeating_bf16,
                                   [FH_MAP_SUB] = sub_repeating_bf16,
                                   [FH_MAP_MUL] = mul_repeating_bf16},
};
