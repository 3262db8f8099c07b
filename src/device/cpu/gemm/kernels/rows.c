// The matrix product's kernels that work a row at a time: streaming, rounding and the ending.
#include "base/arith.h"
#include "device/cpu/gemm/kernels/gemm.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/isa.h"

enum {
  // Half of the registers hold a patch of B, which every row of A then uses.
  STREAMED_VECTORS = 2,
  STREAMED_COLUMNS = STREAMED_VECTORS * VF32_LANES,
  STREAMED_STEPS = VECTOR_REGISTERS / 2 / STREAMED_VECTORS,
  PREFETCH_BYTES = 4096,
  CACHE_LINE = 64,
};

// `vectors` vectors of `count` columns each, over `steps` rows of B.
SIMD_INLINE void stream_patch(const fh_gemm_stream *stream, int64_t column, int vectors,
                              int64_t count, int steps, int64_t ahead, fh_dtype dtype) {
  const int64_t vector_bytes = VF32_LANES * element_bytes(dtype);
  vf32 b[STREAMED_STEPS][STREAMED_VECTORS];
#pragma GCC unroll 8
  for (int i = 0; i < steps; i++) {
#pragma GCC unroll 2
    for (int v = 0; v < vectors; v++) {
      const char *from =
          stream->b + i * stream->b_step + column * element_bytes(dtype) + v * vector_bytes;
      if (v * vector_bytes % CACHE_LINE == 0) prefetch_l2((const void *)((uintptr_t)from + ahead));
      b[i][v] = load_widened(dtype, from, count);
    }
  }
  for (int64_t row = 0; row < stream->rows; row++) {
    const char *a = stream->a + row * stream->a_row;
    float words[STREAMED_STEPS];
#pragma GCC unroll 8
    for (int i = 0; i < steps; i++) memcpy(&words[i], a + i * sizeof(float), sizeof(float));
#pragma GCC unroll 2
    for (int64_t v = 0; v < vectors; v++) {
      vf32 sum = vf32_splat(words[0]) * b[0][v];
#pragma GCC unroll 8
      for (int i = 1; i < steps; i++) sum = vf32_fma(vf32_splat(words[i]), b[i][v], sum);
      float *total = stream->sums + row * stream->sums_row + column + v * VF32_LANES;
      vf32_store(total, vf32_load(total) + sum);
    }
  }
}

SIMD_INLINE void stream_steps(fh_gemm_stream *stream, int steps, int64_t ahead, fh_dtype dtype) {
  for (; stream->depth >= steps; stream->depth -= steps) {
    int64_t column = 0;
    for (; column + STREAMED_COLUMNS <= stream->columns; column += STREAMED_COLUMNS) {
      stream_patch(stream, column, STREAMED_VECTORS, VF32_LANES, steps, ahead, dtype);
    }
    for (; column < stream->columns; column += VF32_LANES) {
      const int64_t count = fh_min(stream->columns - column, VF32_LANES);
      stream_patch(stream, column, 1, count, steps, ahead, dtype);
    }
    stream->a += steps * sizeof(float);
    stream->b += steps * stream->b_step;
  }
}

SIMD_INLINE void stream_matrix(const fh_gemm_stream *given, fh_dtype dtype) {
  fh_gemm_stream stream = *given;  // a copy, which the stores cannot alias
  const int64_t group_bytes = STREAMED_STEPS * stream.columns * element_bytes(dtype);
  const int64_t ahead = fh_ceil_div(PREFETCH_BYTES, group_bytes) * STREAMED_STEPS * stream.b_step;
  stream_steps(&stream, STREAMED_STEPS, ahead, dtype);
  stream_steps(&stream, 1, ahead, dtype);
}

static void stream_f32(const fh_gemm_stream *stream) { stream_matrix(stream, ACL_FLOAT); }
static void stream_f16(const fh_gemm_stream *stream) { stream_matrix(stream, ACL_FLOAT16); }
static void stream_bf16(const fh_gemm_stream *stream) { stream_matrix(stream, ACL_BF16); }
static void stream_e4m3(const fh_gemm_stream *stream) { stream_matrix(stream, ACL_FLOAT8_E4M3FN); }
static void stream_e5m2(const fh_gemm_stream *stream) { stream_matrix(stream, ACL_FLOAT8_E5M2); }

SIMD_INLINE void store_narrowed(fh_dtype dtype, char *to, vf32 x, int64_t count) {
  if (dtype == ACL_FLOAT) {
    return count == VF32_LANES ? vf32_store(to, x) : vf32_store_partial(to, x, count);
  }
  const vh16 halves = dtype == ACL_BF16 ? vf32_to_bf16(x) : vf32_to_f16(x);
  return count == VF32_LANES ? vh16_store(to, halves) : vh16_store_partial(to, halves, count);
}

SIMD_INLINE vf32 load_addend(const fh_gemm_ending *row, int64_t column, int64_t count) {
  const fh_dtype dtype = row->addend_dtype;
  return dtype == ACL_FLOAT  ? load_widened(ACL_FLOAT, row->addend + 4 * column, count)
         : dtype == ACL_BF16 ? load_widened(ACL_BF16, row->addend + 2 * column, count)
                             : load_widened(ACL_FLOAT16, row->addend + 2 * column, count);
}

SIMD_INLINE void finish_vector(const fh_gemm_ending *row, int64_t column, int64_t count,
                               float scale, vf32 repeated, fh_dtype out_dtype) {
  vf32 x = vf32_load(row->sums + column);
  if (row->column_scale) {
    x *= load_widened(ACL_FLOAT, row->column_scale + column * sizeof(float), count);
  }
  x *= scale;
  if (row->addend) {
    const vf32 addend = row->addend_repeats ? repeated : load_addend(row, column, count);
    x = vf32_fma(vf32_splat(row->beta), addend, x);
  }
  store_narrowed(out_dtype, row->out + column * element_bytes(out_dtype), x, count);
}

SIMD_INLINE void finish_rows(fh_gemm_ending row, fh_dtype out_dtype) {
  for (; row.rows > 0; row.rows--) {
    float scale = 1;
    if (row.row_scale) memcpy(&scale, row.row_scale, sizeof scale);
    scale *= row.alpha;
    const vf32 repeated = vf32_splat(row.addend_repeats ? load_addend(&row, 0, 1)[0] : 0);
    int64_t column = 0;
#pragma GCC unroll 2
    for (; column + VF32_LANES <= row.columns; column += VF32_LANES) {
      finish_vector(&row, column, VF32_LANES, scale, repeated, out_dtype);
    }
    if (column < row.columns)
      finish_vector(&row, column, row.columns - column, scale, repeated, out_dtype);
    row.sums += row.sums_row;
    row.out += row.out_row;
    if (row.addend) row.addend += row.addend_row;
    if (row.row_scale) row.row_scale += row.row_scale_row;
  }
}

// The usual endings get loops of their own, in which nothing is left to test.
SIMD_INLINE void finish_as(const fh_gemm_ending *ending, fh_dtype out_dtype) {
  // NOLINTBEGIN(bugprone-branch-clone): each copy is compiled knowing its condition.
  if (!ending->column_scale && !ending->addend && !ending->addend_repeats) {
    finish_rows(*ending, out_dtype);
  } else if (!ending->column_scale && ending->addend_repeats) {
    finish_rows(*ending, out_dtype);
  } else if (!ending->column_scale && ending->addend_dtype == out_dtype) {
    finish_rows(*ending, out_dtype);
  } else {
    finish_rows(*ending, out_dtype);
  }
  // NOLINTEND(bugprone-branch-clone)
}

static void finish(const fh_gemm_ending *ending) {
  switch (ending->out_dtype) {
    case ACL_FLOAT16:
      return finish_as(ending, ACL_FLOAT16);
    case ACL_BF16:
      return finish_as(ending, ACL_BF16);
    default:
      return finish_as(ending, ACL_FLOAT);
  }
}

static void add(float *sums, const float *more, int64_t count) {
  for (int64_t i = 0; i < count; i += VF32_LANES) {
    vf32_store(sums + i, vf32_load(sums + i) + vf32_load(more + i));
  }
}

static void round_to_fp16(float *values, int64_t count) {
  for (int64_t i = 0; i < count; i += VF32_LANES) {
    vf32_store(values + i, vf32_from_f16(vf32_to_f16(vf32_load(values + i))));
  }
}

static void round_to_hf32(float *values, int64_t count) {
  enum { DROPPED_BITS = 13, UNDER_HALF = (1 << (DROPPED_BITS - 1)) - 1 };
  for (int64_t i = 0; i < count; i += VF32_LANES) {
    const vf32 x = vf32_load(values + i);
    const vu32 rounded = (vu32)x + UNDER_HALF + ((vu32)x >> DROPPED_BITS & 1);
    const vf32 kept = (vf32)(rounded >> DROPPED_BITS << DROPPED_BITS);
    vf32_store(values + i, vf32_select(vf32_is_nan(x), x, kept));
  }
}

const fh_gemm_row_kernels FH_TARGETED(fh_gemm_rows) = {
    .stream =
        {
            [ACL_FLOAT] = stream_f32,
            [ACL_FLOAT16] = stream_f16,
            [ACL_BF16] = stream_bf16,
            [ACL_FLOAT8_E4M3FN] = stream_e4m3,
            [ACL_FLOAT8_E5M2] = stream_e5m2,
        },
    .finish = finish,
    .add = add,
    .round_to_fp16 = round_to_fp16,
    .round_to_hf32 = round_to_hf32,
};

// An INT32 addend joins the sums. They are then the output, or become FP32 where they lie.
static void finish_integers(const fh_gemm_ending *ending) {
  fh_gemm_ending rest = *ending;
  const bool is_biased = rest.addend && rest.addend_dtype == ACL_INT32;
  for (int64_t row = 0; row < rest.rows; row++) {
    float *const sums = (float *)rest.sums + row * rest.sums_row;
    const char *const bias = is_biased ? rest.addend + row * rest.addend_row : NULL;
    int32_t repeated = 0;
    if (bias && rest.addend_repeats) memcpy(&repeated, bias, sizeof repeated);
    for (int64_t column = 0; column < rest.columns; column += VF32_LANES) {
      const int64_t count = fh_min(rest.columns - column, VF32_LANES), at = column * 4;
      vu32 sum = (vu32)vf32_load(sums + column) + (uint32_t)repeated;
      if (bias && !rest.addend_repeats) sum += (vu32)load_widened(ACL_FLOAT, bias + at, count);
      if (rest.out_dtype == ACL_INT32) {
        store_narrowed(ACL_FLOAT, rest.out + row * rest.out_row + at, (vf32)sum, count);
      } else {
        vf32_store(sums + column, vf32_from_i32((vi32)sum));
      }
    }
  }
  if (is_biased) {
    rest.addend = NULL;
    rest.addend_repeats = false;
  }
  if (rest.out_dtype != ACL_INT32) finish(&rest);
}

static void add_integers(float *sums, const float *more, int64_t count) {
  for (int64_t i = 0; i < count; i += VF32_LANES) {
    vf32_store(sums + i, (vf32)((vu32)vf32_load(sums + i) + (vu32)vf32_load(more + i)));
  }
}

const fh_gemm_row_kernels FH_TARGETED(fh_gemm_integer_rows) = {.finish = finish_integers,
                                                               .add = add_integers};
