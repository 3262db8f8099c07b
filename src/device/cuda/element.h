// Single elements: moving them by width, and their types.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <type_traits>

#include "device/cuda/scalar.h"

namespace fh {

FH_SHARED void move_bytes(char *to, const char *from, int width) {
  if (width == 16) at<uint4>(to) = at<uint4>(from);
  if (width == 8) at<uint64_t>(to) = at<uint64_t>(from);
  if (width == 4) at<uint32_t>(to) = at<uint32_t>(from);
  if (width == 2) at<uint16_t>(to) = at<uint16_t>(from);
  if (width == 1) *to = *from;
}

FH_SHARED int64_t load_index(const char *from, int width) {
  return width == 4 ? at<int32_t>(from) : at<int64_t>(from);
}

template <class T>
constexpr fh_dtype kDtypeOf = std::is_same_v<T, float>           ? ACL_FLOAT
                              : std::is_same_v<T, double>        ? ACL_DOUBLE
                              : std::is_same_v<T, __half>        ? ACL_FLOAT16
                              : std::is_same_v<T, __nv_bfloat16> ? ACL_BF16
                              : std::is_same_v<T, int32_t>       ? ACL_INT32
                                                                 : ACL_INT64;

}  // namespace fh
