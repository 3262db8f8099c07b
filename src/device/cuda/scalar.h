// Single values as bits, and their conversions as prim/map.h specifies. Kernels that are compiled
// at run time have this text too, without its includes, so it uses no library.
#pragma once

#include <cmath>

#include "device/cuda/core.h"

namespace fh {

template <class To, class From>
FH_SHARED To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void *>(&to), &from, sizeof to);
  return to;
}

template <class T>
FH_SHARED T &at(const char *address) {
  return *reinterpret_cast<T *>(const_cast<char *>(address));
}

template <int kBytes>
struct Unsigned;
template <>
struct Unsigned<1> {
  using Type = uint8_t;
};
template <>
struct Unsigned<2> {
  using Type = uint16_t;
};
template <>
struct Unsigned<4> {
  using Type = uint32_t;
};
template <>
struct Unsigned<8> {
  using Type = uint64_t;
};

template <class T>
using BitsOf = typename Unsigned<sizeof(T)>::Type;

template <class T>
FH_SHARED T from_bits(uint64_t bits) {
  return bit_cast<T>(BitsOf<T>(bits));
}

template <class T>
FH_SHARED uint64_t to_bits(T value) {
  return bit_cast<BitsOf<T>>(value);
}

FH_SHARED uint64_t load_bits(const char *from, int width) {
  if (width == 4) return at<uint32_t>(from);
  if (width == 2) return at<uint16_t>(from);
  return width == 8 ? at<uint64_t>(from) : at<uint8_t>(from);
}

FH_SHARED void store_bits(char *to, int width, uint64_t bits) {
  if (width == 8) at<uint64_t>(to) = bits;
  if (width == 4) at<uint32_t>(to) = uint32_t(bits);
  if (width == 2) at<uint16_t>(to) = uint16_t(bits);
  if (width == 1) at<uint8_t>(to) = uint8_t(bits);
}

// A float of `kWidth` bits, rounded to nearest even. No magnitude's code goes beyond `kLargest`.
template <int kWidth, int kFraction, uint32_t kLargest>
FH_SHARED uint32_t encode_narrow(float value) {
  constexpr int kDropped = 23 - kFraction, kBias = (1 << (kWidth - kFraction - 2)) - 1;
  constexpr uint32_t kRebias = uint32_t(127 - kBias) << 23, kSign = 1U << (kWidth - 1);
  const uint32_t bits = uint32_t(to_bits(value)), magnitude = bits & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return kSign - 1;
  uint32_t code;
  if (magnitude < kRebias + (1 << 23)) {
    // A subnormal: adding this leaves its last place at that of an FP32.
    constexpr uint32_t kAnchor = kRebias + ((kDropped + 1) << 23);
    code = uint32_t(to_bits(from_bits<float>(magnitude) + from_bits<float>(kAnchor))) - kAnchor;
  } else {
    code =
        (magnitude - kRebias + (1 << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1)) >> kDropped;
  }
  return (bits >> 31 ? kSign : 0) | (code < kLargest ? code : kLargest);
}

// The simulation has no such instructions.
#ifdef __CUDA_ARCH__
FH_SHARED float decode_half(uint64_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(uint16_t(bits)));
  return value;
}
FH_SHARED uint32_t encode_half(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
FH_SHARED uint32_t encode_bf16(float value) {
  uint16_t bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#else
FH_SHARED float decode_half(uint64_t bits) {
  const uint64_t shifted = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
  return from_bits<float>((bits & 0x7C00) == 0x7C00 ? shifted | 0x7F800000 : shifted) * 0x1p112f;
}
FH_SHARED uint32_t encode_half(float value) { return encode_narrow<16, 10, 0x7C00>(value); }
FH_SHARED uint32_t encode_bf16(float value) { return encode_narrow<16, 7, 0x7F80>(value); }
#endif

// E5M2 is the top half of an FP16. E4M3 is an FP16 with a shorter exponent, biased by 8 less.
FH_SHARED float decode_fp8(uint32_t bits, fh_dtype dtype) {
  if (dtype == ACL_FLOAT8_E5M2) return decode_half(bits << 8);
  if ((bits & 0x7F) == 0x7F) return NAN;
  return decode_half((bits & 0x80) << 8 | (bits & 0x7F) << 7) * 256;
}

FH_SHARED bool is_float(fh_dtype dtype) {
  return dtype == ACL_FLOAT || dtype == ACL_DOUBLE || dtype == ACL_FLOAT16 || dtype == ACL_BF16 ||
         dtype == ACL_FLOAT8_E4M3FN || dtype == ACL_FLOAT8_E5M2;
}

// Bits that the result cannot hold become one sticky bit, so that the next rounding is the only
// one.
FH_SHARED double round_to_odd(uint64_t magnitude) {
  constexpr uint64_t kLow = 0x7FF;
  if (magnitude >> 53 == 0 || (magnitude & kLow) == 0) return double(magnitude);
  return double((magnitude & ~kLow) | (kLow + 1));
}
FH_SHARED float round_to_odd(double value) {
  const float nearest = float(value);
  if (!(nearest < value || nearest > value)) return nearest;
  const bool is_beyond = value < 0 ? nearest < value : nearest > value;
  return from_bits<float>((to_bits(nearest) - is_beyond) | 1);
}
FH_SHARED float round_to_odd(float value) { return value; }

template <class Real>
FH_SHARED int64_t truncate(Real value, fh_dtype to) {
  const bool is_wide = to == ACL_INT64 || to == ACL_UINT32 || to == ACL_UINT64;
  const int64_t largest = is_wide ? 0x7FFFFFFFFFFFFFFF : 0x7FFFFFFF;
  const Real limit = is_wide ? Real(0x1p63) : Real(0x1p31);
  if (value != value) return 0;
  return value >= limit ? largest : value <= -limit ? -largest - 1 : int64_t(value);
}

template <class Real>
FH_SHARED uint64_t encode_real(Real value, fh_dtype to) {
  switch (to) {
    case ACL_FLOAT:
      return to_bits(float(value));
    case ACL_DOUBLE:
      return to_bits(double(value));
    case ACL_FLOAT16:
      return encode_half(round_to_odd(value));
    case ACL_BF16:
      return encode_bf16(round_to_odd(value));
    case ACL_FLOAT8_E4M3FN:
      return encode_narrow<8, 3, 0x7E>(round_to_odd(value));
    case ACL_FLOAT8_E5M2:
      return encode_narrow<8, 2, 0x7C>(round_to_odd(value));
    case ACL_BOOL:
      return value != 0;
    default:
      return truncate(value, to);
  }
}

FH_SHARED uint64_t encode_integer(int64_t value, fh_dtype to) {
  return to == ACL_BOOL ? value != 0 : value;
}

FH_SHARED int64_t decode_integer(uint64_t bits, fh_dtype from) {
  if (from == ACL_INT32) return int32_t(bits);
  if (from == ACL_INT16) return int16_t(bits);
  if (from == ACL_INT8) return int8_t(bits);
  return from == ACL_BOOL ? bits != 0 : int64_t(bits);
}

// Between any two real dtypes. `bits` is zero above the element; the result may not be. This one is
// for dtypes that are constants.
FH_SHARED uint64_t convert_inline(uint64_t bits, fh_dtype from, fh_dtype to) {
  if (from == to) return bits;
  if (from == ACL_DOUBLE) return encode_real(from_bits<double>(bits), to);
  if (is_float(from)) {
    const float value = from == ACL_FLOAT     ? from_bits<float>(bits)
                        : from == ACL_FLOAT16 ? decode_half(bits)
                        : from == ACL_BF16    ? from_bits<float>(bits << 16)
                                              : decode_fp8(uint32_t(bits), from);
    return encode_real(value, to);
  }
  const int64_t value = decode_integer(bits, from);
  if (!is_float(to)) return encode_integer(value, to);
  const bool is_negative = value < 0 && from != ACL_UINT64;
  const uint64_t magnitude = is_negative ? -uint64_t(value) : value;
  const double real = to == ACL_DOUBLE ? double(magnitude) : round_to_odd(magnitude);
  return encode_real(is_negative ? -real : real, to);
}

FH_SHARED_OUTLINED uint64_t convert_bits(uint64_t bits, fh_dtype from, fh_dtype to) {
  return convert_inline(bits, from, to);
}

}  // namespace fh
