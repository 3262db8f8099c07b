#include "ops/quantize/codes.h"

#include <inttypes.h>

#include "ops/quantize/codes.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"

static const fh_format formats[FH_DTYPE_LIMIT] = {
    [ACL_INT4] = {ACL_INT4, 0, -8, 7},
    [ACL_INT8] = {ACL_INT8, 0, INT8_MIN, INT8_MAX},
    [ACL_UINT8] = {ACL_UINT8, 0, 0, UINT8_MAX},
    [ACL_INT32] = {ACL_INT32, 0, INT32_MIN, INT32_MAX},
    [ACL_FLOAT8_E4M3FN] = {ACL_FLOAT8_E4M3FN, 3, -448, 448},
    [ACL_FLOAT8_E5M2] = {ACL_FLOAT8_E5M2, 2, -57344, 57344},
    [ACL_HIFLOAT8] = {ACL_HIFLOAT8, 3, -32768, 32768},
    [ACL_FLOAT4_E2M1] = {ACL_FLOAT4_E2M1, 1, -6, 6},
    [ACL_FLOAT4_E1M2] = {ACL_FLOAT4_E1M2, 2, -1.75, 1.75},
};

static bool is_packed(fh_format format) { return fh_dtype_bits(format.dtype) == 4; }
static bool is_fp4(fh_format format) { return is_packed(format) && format.fraction_bits > 0; }
static double steps_in_one(fh_format format) { return 1 << format.fraction_bits; }

bool fh_expect_dtype_code(fh_call *call, const fh_view *view, int64_t code) {
  return fh_expect_dtype(call, view, code >= 0 && code < FH_DTYPE_LIMIT ? code : ACL_DT_UNDEFINED);
}

// ---- Packed tensors

// A view whose elements are nibbles, as bytes.
static bool expect_bytes(fh_call *call, const fh_view *nibbles, fh_view *bytes) {
  const int last = nibbles->rank - 1;
  *bytes = *nibbles;
  if (last < 0) {
    return fh_refuse(call, "%s is packed, and so needs an axis", fh_name_of(call, nibbles).text);
  }
  bytes->dtype = ACL_INT8;
  bytes->offset /= 2;
  bytes->shape[last] /= 2;
  int64_t odd = nibbles->offset | nibbles->shape[last] | (nibbles->stride[last] != 1);
  for (int axis = 0; axis < last; axis++) {
    if (nibbles->shape[axis] > 1) odd |= nibbles->stride[axis];
    bytes->stride[axis] /= 2;
  }
  return odd % 2 == 0 || fh_view_count(nibbles) == 0 ||
         fh_refuse(call, "%s has 4-bit elements that do not fill whole bytes along its last axis",
                   fh_name_of(call, nibbles).text);
}

// The bytes of words that lie side by side along the last axis.
static fh_view bytes_of(const fh_view *words) {
  const int last = words->rank - 1, size = fh_dtype_size(words->dtype);
  fh_view bytes = *words;
  bytes.dtype = ACL_INT8;
  bytes.offset *= size;
  for (int axis = 0; axis < last; axis++) {
    bytes.stride[axis] = words->shape[axis] > 1 ? words->stride[axis] * size : 0;
  }
  bytes.shape[last] *= size;
  if (size > 1) bytes.stride[last] = 1;
  return bytes;
}

static bool has_bytes(const fh_view *words) {
  return words->dtype == ACL_INT8 || words->stride[words->rank - 1] == 1;
}

static fh_view every_other(const fh_view *codes, int first) {
  const int last = codes->rank - 1;
  return fh_view_slice(codes, last, first, codes->shape[last] / 2, 2);
}

static bool expect_words(fh_call *call, const fh_view *y, const fh_view *x, fh_view *words) {
  if (fh_dtype_bits(y->dtype) == 4) {
    return fh_expect_shape(call, y, x->rank, x->shape) && expect_bytes(call, y, words);
  }
  const int last = x->rank - 1, each = fh_dtype_bits(y->dtype) / 4;
  if (x->shape[last] % each != 0) {
    return fh_refuse(call, "%s packs %d numbers in each element, but a row has %" PRId64,
                     fh_name_of(call, y).text, each, x->shape[last]);
  }
  fh_view wanted = *x;
  wanted.shape[last] /= each;
  *words = *y;
  return fh_expect_shape(call, y, wanted.rank, wanted.shape);
}

// ---- Writing

bool fh_expect_quantised_as(fh_call *call, const fh_view *y, fh_dtype format, const fh_view *x,
                            fh_rounding rounding, fh_quantised *q) {
  *q = (fh_quantised){formats[format], rounding, *y};
  if (fh_dtype_in(format, FH_FP8S) && rounding != FH_RINT && rounding != FH_ROUND) {
    return fh_refuse(call, "roundMode must be \"rint\" for %s", fh_dtype_name(format));
  }
  if (format == ACL_HIFLOAT8) {
    if (rounding != FH_RINT && rounding != FH_ROUND) {
      return fh_refuse(call, "roundMode must be \"round\" for HIFLOAT8");
    }
    q->codes.dtype = ACL_UINT8;
  }
  if (!is_packed(q->format)) return fh_expect_shape(call, y, x->rank, x->shape);
  if (x->rank == 0)
    return fh_refuse(call, "%s is packed, and so needs an axis", fh_name_of(call, y).text);
  if (!expect_words(call, y, x, &q->packed)) return false;
  q->codes = fh_add_temporary(call, ACL_INT8, x->rank, x->shape);
  return fh_call_ok(call);
}

bool fh_expect_quantised(fh_call *call, const fh_view *y, const fh_view *x, fh_rounding rounding,
                         fh_quantised *q) {
  return fh_expect_quantised_as(call, y, y->dtype == ACL_INT32 ? ACL_INT4 : y->dtype, x, rounding,
                                q);
}

void fh_emit_codes(fh_call *call, const fh_quantised *q, const fh_view *codes, const fh_view *x,
                   fh_affine affine) {
  const fh_format format = q->format;
  if (format.fraction_bits == 0) {
    return fh_emit_integer_codes(call, x, affine.scale, affine.offset, affine.divides, q->rounding,
                                 format.lowest, format.highest, codes);
  }
  const bool is_tapered = format.dtype == ACL_HIFLOAT8;
  const fh_view numbers = is_fp4(format) || is_tapered ? fh_add_floats_like(call, codes) : *codes;
  fh_emit_saturate(call, x, affine.scale, affine.offset, affine.divides, format.lowest,
                   format.highest, &numbers);
  if (is_fp4(format)) fh_emit_fp4_codes(call, &numbers, q->rounding, steps_in_one(format), codes);
  if (is_tapered) fh_emit_hifloat8_codes(call, &numbers, codes);
}

void fh_emit_packing(fh_call *call, const fh_quantised *q) {
  if (!is_packed(q->format) || fh_view_count(&q->codes) == 0) return;
  const fh_view *words = &q->packed;
  const bool is_direct = has_bytes(words);
  const fh_view target =
      is_direct ? *words : fh_add_temporary(call, words->dtype, words->rank, words->shape);
  const fh_view bytes = bytes_of(&target);
  const fh_view low = every_other(&q->codes, 0), high = every_other(&q->codes, 1);
  fh_emit_pack_nibbles(call, &low, &high, &bytes);
  if (!is_direct) fh_emit_copy(call, words, &target);
}

void fh_emit_quantised(fh_call *call, const fh_quantised *q, const fh_view *x, fh_affine affine) {
  fh_emit_codes(call, q, &q->codes, x, affine);
  fh_emit_packing(call, q);
}

void fh_emit_to_hifloat8(fh_call *call, const fh_view *y, const fh_view *x) {
  fh_view codes;
  if (fh_expect_whole_bytes(call, y, &codes)) fh_emit_hifloat8_codes(call, x, &codes);
}

// ---- Reading

bool fh_expect_whole_bytes(fh_call *call, const fh_view *x, fh_view *bytes) {
  if (fh_dtype_bits(x->dtype) == 4) return expect_bytes(call, x, bytes);
  *bytes = *x;
  if (x->dtype == ACL_HIFLOAT8) bytes->dtype = ACL_UINT8;
  return fh_call_ok(call);
}

static fh_view emit_from_hifloat8(fh_call *call, const fh_view *x) {
  const fh_view numbers = fh_add_temporary_like(call, ACL_BF16, x);
  fh_view codes;
  if (fh_expect_whole_bytes(call, x, &codes)) fh_emit_hifloat8_numbers(call, &codes, &numbers);
  return numbers;
}

fh_view fh_emit_dequantised(fh_call *call, const fh_view *x) {
  if (x->dtype == ACL_HIFLOAT8) return emit_from_hifloat8(call, x);
  const fh_format format = formats[x->dtype == ACL_INT32 ? ACL_INT4 : x->dtype];
  if (!is_packed(format)) return *x;
  fh_view bytes;
  if (x->dtype == ACL_INT32) {
    const fh_view words = has_bytes(x) ? *x : fh_emit_dense(call, x);
    bytes = bytes_of(&words);
  } else if (!expect_bytes(call, x, &bytes)) {
    return *x;
  }
  fh_view wanted = bytes;
  wanted.shape[x->rank - 1] *= 2;
  const fh_view codes = fh_add_temporary(call, ACL_INT8, wanted.rank, wanted.shape);
  const fh_view low = every_other(&codes, 0), high = every_other(&codes, 1);
  fh_emit_unpack_nibbles(call, &bytes, &low, &high);
  if (!is_fp4(format)) return codes;
  const fh_view numbers = fh_add_like(call, ACL_BF16, &codes);
  fh_emit_fp4_numbers(call, &codes, steps_in_one(format), &numbers);
  return numbers;
}
