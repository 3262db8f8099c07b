// sort: one radix sort for all the rows, by keys that have the row's number above the element. If
// the two do not fit in 64 bits, a second sort brings each row together again.
#include "device/cuda/access.h"
#include "device/cuda/grid.h"
#include "device/cuda/radix_sort.h"

extern "C" {
#include "prim/sort.h"
}

namespace fh {
namespace {

template <class Real>
FH_SHARED uint64_t rank_of(Real value) {
  constexpr auto kSign = BitsOf<Real>(1) << (8 * sizeof(Real) - 1);
  if (std::isnan(value)) return ~BitsOf<Real>(0);
  const auto bits = BitsOf<Real>(to_bits(value == 0 ? Real(0) : value));
  return bits & kSign ? ~bits : bits | kSign;
}

struct ListKeys {
  Walk<1> walk;
  Operand from;
  Divisor length;
  KeyedList list;
  uint64_t flipped;  // an integer's sign bit, and every other if the order descends
  int row_shift;     // 0 if there is no room for the row

  __device__ uint64_t rank(int64_t offset) const {
    if (from.dtype == ACL_DOUBLE) return rank_of(at<double>(from.data + offset));
    if (is_float(from.dtype)) return rank_of(Strided<float>::load(from, offset)[0]);
    const uint64_t bits = load_bits(from.data + offset, from.width);
    return from.dtype == ACL_BOOL ? bits != 0 : bits;
  }

  __device__ void operator()(int64_t i) const {
    const uint64_t row = row_shift ? uint64_t(length.divide(i)) << row_shift : 0;
    list.keys[i] = row | (rank(walk(i)[0]) ^ flipped);
    list.values[i] = i;
  }
};

struct KeyByRow {
  Divisor length;
  KeyedList list;

  __device__ void operator()(int64_t i) const { list.keys[i] = length.divide(list.values[i]); }
};

struct StorePositions {
  Walk<1> walk;
  Operand to;
  Divisor kept;
  int64_t length, first;
  const int64_t *elements;

  __device__ void operator()(int64_t i) const {
    const int64_t row = kept.divide(i), start = row * length;
    store_bits(to.data + walk(i)[0], to.width,
               elements[start + first + i - row * kept.value] - start);
  }
};

void run_sort(Launch &launch, const fh_step &step) {
  const auto &params = params_of<fh_sort_params>(step);
  const Tensor keys = launch.operand(step, FH_SORT_KEYS);
  const Tensor positions = launch.operand(step, FH_SORT_POSITIONS);
  const Divisor length(keys.shape[keys.rank - 1]);
  const int64_t count = keys.count(), rows = count / length.value;
  const bool is_real = fh_dtype_is_float(keys.dtype);
  const int key_bits = 8 * int(fh_max(keys.width(), is_real ? 4 : 1));
  const int row_bits = rows > 1 ? bits_for(rows - 1) : 0;
  const bool has_room = key_bits + row_bits <= 64;
  const uint64_t sign = uint64_t(!is_real && fh_dtype_table[keys.dtype].is_signed)
                        << (key_bits - 1);

  KeyedList list = allocate_list(launch, count);
  for_each(launch, count,
           ListKeys{Walk<1>(Nest(keys).add(keys).merge()), Operand(keys), length, list,
                    sign ^ (params.descending ? UINT64_MAX >> (64 - key_bits) : 0),
                    has_room && row_bits ? key_bits : 0});
  list = radix_sort(launch, list, has_room ? key_bits + row_bits : key_bits);
  if (!has_room) {
    for_each(launch, count, KeyByRow{length, list});
    list = radix_sort(launch, list, row_bits);
  }
  for_each(launch, positions.count(),
           StorePositions{Walk<1>(Nest(positions).add(positions).merge()), Operand(positions),
                          Divisor(positions.shape[positions.rank - 1]), length.value, params.first,
                          list.values});
}

}  // namespace

const Driver fh_cuda_sort = {run_sort};

}  // namespace fh
