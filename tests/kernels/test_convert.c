// Every FP8, FP16 and BF16 code and every rounding boundary between two codes, on every
// instruction set, against formats decoded here from their definitions.
#include <math.h>
#include <string.h>

#include "base/dtype.h"
#include "device/cpu/convert/convert.h"
#include "each_isa.h"

typedef struct {
  aclDataType dtype;
  int bits, fraction_bits;
  bool has_infinity;
} format;

static const format formats[] = {
    {ACL_FLOAT16, 16, 10, true},
    {ACL_BF16, 16, 7, true},
    {ACL_FLOAT8_E5M2, 8, 2, true},
    {ACL_FLOAT8_E4M3FN, 8, 3, false},
};
enum { FORMATS = sizeof formats / sizeof *formats, MOST_CODES = 1 << 16 };

static unsigned sign_bit(const format *f) { return 1u << (f->bits - 1); }

static unsigned largest_finite(const format *f) {
  return sign_bit(f) - 1 - (f->has_infinity ? 1u << f->fraction_bits : 1);
}

// As if no code were special.
static double plain_value(const format *f, unsigned magnitude) {
  const int bias = (1 << (f->bits - f->fraction_bits - 2)) - 1;
  const int exponent = (int)(magnitude >> f->fraction_bits);
  const double fraction = ldexp(magnitude & ((1u << f->fraction_bits) - 1), -f->fraction_bits);
  return exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
}

static double decode(const format *f, unsigned code) {
  const unsigned magnitude = code & ~sign_bit(f);
  double value = plain_value(f, magnitude);
  if (magnitude > largest_finite(f)) {
    value = f->has_infinity && magnitude == largest_finite(f) + 1 ? INFINITY : NAN;
  }
  return code & sign_bit(f) ? -value : value;
}

static void convert(aclDataType to_type, void *to, aclDataType from_type, const void *from,
                    int64_t n) {
  const fh_conversion conversion = fh_cpu_conversion(to_type, from_type);
  fh_cpu_convert(&conversion, to, 1, from, 1, n);
}

static unsigned code_at(const format *f, const void *codes, size_t i) {
  return f->bits == 8 ? ((const uint8_t *)codes)[i] : ((const uint16_t *)codes)[i];
}

static bool same_value(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void every_code_widens_exactly(void) {
  static uint16_t halves[MOST_CODES];
  static uint8_t bytes[MOST_CODES];
  static float floats[MOST_CODES];
  static double doubles[MOST_CODES];
  for (unsigned code = 0; code < MOST_CODES; code++) bytes[code] = halves[code] = code;
  for (const format *f = formats; f < formats + FORMATS; f++) {
    const void *codes = f->bits == 8 ? (void *)bytes : halves;
    convert(ACL_FLOAT, floats, f->dtype, codes, 1 << f->bits);
    convert(ACL_DOUBLE, doubles, f->dtype, codes, 1 << f->bits);
    for (unsigned code = 0; code < 1u << f->bits; code++) {
      const double want = decode(f, code);
      if (!same_value(floats[code], want) || !same_value(doubles[code], want)) {
        fail_msg("dtype %d: %#x gave %a and %a, not %a", f->dtype, code, floats[code],
                 doubles[code], want);
      }
    }
  }
}

static double nudged(double x, double towards, aclDataType precision) {
  return precision == ACL_FLOAT ? nextafterf((float)x, (float)towards) : nextafter(x, towards);
}

// A code's own value, then the midpoint between it and the next code with its two neighbours.
static void check_rounding(const format *f, unsigned code, double sign, aclDataType source) {
  const double value = plain_value(f, code), middle = (value + plain_value(f, code + 1)) / 2;
  const unsigned next = code == largest_finite(f) && !f->has_infinity ? code : code + 1;
  const unsigned wanted[4] = {code, code, code % 2 ? next : code, next};
  double doubles[4] = {value, nudged(middle, 0, source), middle, nudged(middle, INFINITY, source)};
  float floats[4];
  for (int i = 0; i < 4; i++) floats[i] = (float)(doubles[i] *= sign);
  uint16_t got[4];
  convert(f->dtype, got, source, source == ACL_FLOAT ? (void *)floats : doubles, 4);
  for (int i = 0; i < 4; i++) {
    if (code_at(f, got, i) != (wanted[i] | (sign < 0 ? sign_bit(f) : 0))) {
      fail_msg("dtype %d from %d: %a gave %#x", f->dtype, source, doubles[i], code_at(f, got, i));
    }
  }
}

static void every_boundary_rounds_once_to_even(void) {
  for (const format *f = formats; f < formats + FORMATS; f++) {
    for (unsigned code = 0; code <= largest_finite(f); code++) {
      for (int sign = -1; sign <= 1; sign += 2) {
        check_rounding(f, code, sign, ACL_FLOAT);
        check_rounding(f, code, sign, ACL_DOUBLE);
      }
    }
  }
}

static void extremes_narrow_as_documented(void) {
  const uint32_t nans[3] = {0x7f800001, 0x7fffffff, 0xffc00000};
  const double extremes[4] = {INFINITY, -1e300, 1e-300, -0x1p-1074};
  for (const format *f = formats; f < formats + FORMATS; f++) {
    uint16_t got[4];
    convert(f->dtype, got, ACL_FLOAT, nans, 3);
    for (int i = 0; i < 3; i++) assert_true(isnan(decode(f, code_at(f, got, i))));
    convert(f->dtype, got, ACL_DOUBLE, extremes, 4);
    const double top = f->has_infinity ? INFINITY : 448, wanted[4] = {top, -top, 0.0, -0.0};
    for (int i = 0; i < 4; i++) assert_true(same_value(decode(f, code_at(f, got, i)), wanted[i]));
  }
}

static void wide_integers_round_once(void) {
  const int64_t above_tie = (INT64_C(1) << 60) + (INT64_C(1) << 52) + 1;
  const int64_t signed_values[2] = {above_tie, -above_tie};
  const uint64_t unsigned_value = ((uint64_t)(above_tie - 1) << 3) + 1;
  const int32_t word = (1 << 30) + (1 << 22) + 1;
  uint16_t got[4];
  convert(ACL_BF16, got, ACL_INT64, signed_values, 2);
  convert(ACL_BF16, got + 2, ACL_UINT64, &unsigned_value, 1);
  convert(ACL_BF16, got + 3, ACL_INT32, &word, 1);
  const double wanted[4] = {0x1.02p60, -0x1.02p60, 0x1.02p63, 0x1.02p30};
  for (int i = 0; i < 4; i++) assert_true(decode(&formats[1], got[i]) == wanted[i]);
}

static void floats_saturate_into_integers(void) {
  const double doubles[6] = {-2.9, 0x1p31, -0x1p40, 0x1p63, -INFINITY, NAN};
  const float floats[6] = {-2.9f, 0x1p31f, -0x1p40f, 0x1p63f, -INFINITY, NAN};
  const int32_t words[6] = {-2, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN, 0};
  const int64_t longs[6] = {-2, INT64_C(1) << 31, -(INT64_C(1) << 40), INT64_MAX, INT64_MIN, 0};
  for (int wide = 0; wide < 2; wide++) {
    const aclDataType source = wide ? ACL_DOUBLE : ACL_FLOAT;
    const void *values = wide ? (const void *)doubles : floats;
    uint64_t got[6];
    convert(ACL_INT32, got, source, values, 6);
    assert_memory_equal(got, words, sizeof words);
    convert(ACL_INT64, got, source, values, 6);
    assert_memory_equal(got, longs, sizeof longs);
    convert(ACL_UINT64, got, source, values, 6);
    assert_true(got[3] == UINT64_C(1) << 63);
  }
}

static void any_bit_makes_true(void) {
  const int64_t longs[3] = {0, INT64_C(1) << 32, INT64_MIN};
  const double doubles[3] = {-0.0, 0x1p-1074, NAN};
  const int16_t shorts[3] = {0, 256, INT16_MIN};
  const uint8_t wanted[9] = {0, 1, 1, 0, 1, 1, 0, 1, 1};
  uint8_t got[9];
  convert(ACL_BOOL, got, ACL_INT64, longs, 3);
  convert(ACL_BOOL, got + 3, ACL_DOUBLE, doubles, 3);
  convert(ACL_BOOL, got + 6, ACL_INT16, shorts, 3);
  assert_memory_equal(got, wanted, sizeof wanted);
}

// Converts 0s and 1s, which every dtype holds, between misaligned strips with poison around and
// between their elements.
static void check_strip(aclDataType to, aclDataType from, int64_t stride, int64_t n) {
  enum { MOST = 300, BYTES = 2 * MOST * 8 + 64, START = 3 };
  static char source[BYTES], got[BYTES], wanted[BYTES];
  const size_t to_size = fh_dtype_size(to), from_size = fh_dtype_size(from);
  const double one = 1;
  uint64_t ones[2];
  convert(from, &ones[0], ACL_DOUBLE, &one, 1);
  convert(to, &ones[1], ACL_DOUBLE, &one, 1);
  assert_int_not_equal(memcmp(&ones[1], &(uint64_t){0}, to_size), 0);
  memset(source, 0x55, BYTES);
  memset(got, 0xaa, BYTES);
  memset(wanted, 0xaa, BYTES);
  for (int64_t i = 0; i < n; i++) {
    const uint64_t zero = 0;
    memcpy(source + START + i * stride * from_size, i % 3 ? &ones[0] : &zero, from_size);
    memcpy(wanted + START + i * stride * to_size, i % 3 ? &ones[1] : &zero, to_size);
  }
  const fh_conversion conversion = fh_cpu_conversion(to, from);
  fh_cpu_convert(&conversion, got + START, stride, source + START, stride, n);
  if (memcmp(got, wanted, BYTES) != 0) {
    fail_msg("dtype %d from %d: %d elements, stride %d", to, from, (int)n, (int)stride);
  }
}

static void every_pair_keeps_to_its_strip(void) {
  static const aclDataType dtypes[] = {ACL_FLOAT,       ACL_FLOAT16,       ACL_BF16,   ACL_DOUBLE,
                                       ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_BOOL,   ACL_INT8,
                                       ACL_UINT8,       ACL_INT16,         ACL_UINT16, ACL_INT32,
                                       ACL_UINT32,      ACL_INT64,         ACL_UINT64};
  enum { DTYPES = sizeof dtypes / sizeof *dtypes };
  for (int pair = 0; pair < DTYPES * DTYPES; pair++) {
    const aclDataType to = dtypes[pair / DTYPES], from = dtypes[pair % DTYPES];
    for (int64_t n = 0; n <= 33; n++) check_strip(to, from, 1, n);
    check_strip(to, from, 1, 299);
    check_strip(to, from, 2, 299);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ISA(every_code_widens_exactly),     ON_EACH_ISA(every_boundary_rounds_once_to_even),
      ON_EACH_ISA(extremes_narrow_as_documented), ON_EACH_ISA(wide_integers_round_once),
      ON_EACH_ISA(floats_saturate_into_integers), ON_EACH_ISA(any_bit_makes_true),
      ON_EACH_ISA(every_pair_keeps_to_its_strip),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
