// The two ways in which an arithmetic kernel reaches memory. Each kernel is written once, over
// packs of `Access::kLanes` values, and instantiated for both.
#pragma once

#include "device/cuda/element.h"
#include "device/cuda/walk.h"

namespace fh {

// What a kernel knows of a tensor.
struct Operand {
  char *data = nullptr;
  fh_dtype dtype = ACL_FLOAT;
  int16_t width = 0;
  bool repeats = false;  // along the innermost axis

  Operand() = default;
  explicit Operand(const Tensor &tensor, bool is_broadcast = false)
      : data(tensor.data), dtype(tensor.dtype), width(tensor.width()), repeats(is_broadcast) {}
};

template <class T, int N>
struct alignas(sizeof(T) * N < kWidestAccess ? sizeof(T) * N : kWidestAccess) Pack {
  T lane[N];

  FH_SHARED T operator[](int i) const { return lane[i]; }

  template <class Make>
  static FH_SHARED Pack of(Make make) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < N; i++) pack.lane[i] = make(i);
    return pack;
  }

  FH_SHARED T sum() const {
    T total = lane[0];
#pragma unroll
    for (int i = 1; i < N; i++) total += lane[i];
    return total;
  }
};

// Sixteen aligned bytes at a time, of operands that all have one dtype.
template <class Stored>
struct Dense {
  static constexpr int kLanes = kWidestAccess / sizeof(Stored);
  using Value = float;
  using Values = Pack<float, kLanes>;
  using Raw = Pack<Stored, kLanes>;

  static FH_SHARED Values load_run(const char *from) {
    const Raw raw = bit_cast<Raw>(at<uint4>(from));
    return Values::of([&](int i) { return float(raw[i]); });
  }

  static FH_SHARED Raw load_raw(const Operand &from, int64_t offset) {
    if (!from.repeats) return bit_cast<Raw>(at<uint4>(from.data + offset));
    return Raw::of([&](int) { return at<Stored>(from.data + offset); });
  }

  static FH_SHARED Values load(const Operand &from, int64_t offset) {
    if (!from.repeats) return load_run(from.data + offset);
    const float value = float(at<Stored>(from.data + offset));
    return Values::of([&](int) { return value; });
  }

  static FH_SHARED void store(const Operand &to, int64_t offset, const Values &values) {
    at<uint4>(to.data + offset) =
        bit_cast<uint4>(Raw::of([&](int i) { return Stored(values[i]); }));
  }
};

// One element at a time, of any dtype and stride.
template <class T>
struct Strided {
  static constexpr int kLanes = 1;
  using Value = T;
  using Values = Pack<T, 1>;

  static FH_SHARED Values load(const Operand &from, int64_t offset) {
    const uint64_t bits = load_bits(from.data + offset, from.width);
    const bool is_same = from.dtype == kDtypeOf<T>;
    return {from_bits<T>(is_same ? bits : convert_bits(bits, from.dtype, kDtypeOf<T>))};
  }

  static FH_SHARED void store(const Operand &to, int64_t offset, const Values &values) {
    const uint64_t bits = to_bits(values[0]);
    const bool is_same = to.dtype == kDtypeOf<T>;
    store_bits(to.data + offset, to.width,
               is_same ? bits : convert_bits(bits, kDtypeOf<T>, to.dtype));
  }
};

// Whether Dense can reach operand `i` of the nest. `row_starts` ORs any offsets added to it.
inline bool is_dense(const Nest &nest, int i, const Tensor &tensor, fh_dtype dtype,
                     uint64_t row_starts = 0) {
  if (!tensor.data) return true;
  if (tensor.dtype != dtype || !fh_dtype_in(dtype, FH_FLOATS)) return false;
  if (nest.inner_stride(i) == 0) return true;
  return nest.inner_stride(i) == tensor.width() &&
         alignment_of(tensor.address() | nest.outer_strides(i) | row_starts) == kWidestAccess;
}

inline bool fills_packs(const Nest &nest, const Tensor &tensor) {
  return nest.inner_size() * tensor.width() % kWidestAccess == 0;
}

template <class Use>
void with_dense(fh_dtype dtype, Use use) {
  if (dtype == ACL_FLOAT) use(Dense<float>());
  if (dtype == ACL_FLOAT16) use(Dense<__half>());
  if (dtype == ACL_BF16) use(Dense<__nv_bfloat16>());
}

}  // namespace fh
