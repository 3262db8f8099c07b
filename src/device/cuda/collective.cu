// collective: the group's engine moves the GPU's memory itself. This runs on a backlog's thread,
// which may wait.
#include <limits>

#include "device/cuda/grid.h"

extern "C" {
#include "prim/collective.h"
}

namespace fh {
namespace {

// NCCL has no 16-bit integers, and its maximum and minimum pass over a NaN. Those reductions are
// of keys instead: wider integers, or integers in the order of the floats.
template <class Key>
struct Keys {
  static constexpr Key kLargest = std::numeric_limits<Key>::max();

  Key *keys;
  char *values;
  fh_dtype dtype;
  int width;
  Key of_nan;

  // Its own inverse. It turns both extremes into NaNs.
  static __device__ Key reordered(Key bits) { return bits < 0 ? bits ^ kLargest : bits; }
};

template <class Key>
struct ToKeys : Keys<Key> {
  __device__ void operator()(int64_t i) const {
    using Real = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;
    const uint64_t bits = load_bits(this->values + i * this->width, this->width);
    this->keys[i] = !is_float(this->dtype)              ? Key(decode_integer(bits, this->dtype))
                    : std::isnan(from_bits<Real>(bits)) ? this->of_nan
                                                        : this->reordered(Key(bits));
  }
};

template <class Key>
struct FromKeys : Keys<Key> {
  __device__ void operator()(int64_t i) const {
    const Key key = this->keys[i];
    store_bits(this->values + i * this->width, this->width,
               is_float(this->dtype) ? this->reordered(key) : key);
  }
};

// The engine has a stream of its own, and tells the other ranks that this one has arrived.
void take_part(const Launch &launch, const fh_step &step, char *const *bases) {
  check(cudaStreamSynchronize(launch.stream()), "in queued work");
  const aclError status = params_of<fh_collective_params>(step).group->run(&step, bases);
  if (status != ACL_SUCCESS) throw Failure{status};
}

template <class Key>
void reduce_keys(Launch &launch, const fh_step &step) {
  using Limits = std::numeric_limits<Key>;
  const Tensor from = launch.operand(step, FH_COLLECTIVE_FROM);
  const int64_t count = from.count();
  const bool takes_maximum = params_of<fh_collective_params>(step).terms.reduction == FH_RANKS_MAX;
  char *memory = launch.allocate(count * sizeof(Key));
  Keys<Key> keys = {reinterpret_cast<Key *>(memory), from.data, from.dtype, from.width(),
                    takes_maximum ? Limits::max() : Limits::min()};
  for_each(launch, count, ToKeys<Key>{keys});

  fh_view view = fh_view_dense(kDtypeOf<Key>, 1, &count);
  view.slot = 0;
  fh_operand operands[] = {fh_reads(&view), fh_writes(&view)};
  fh_step in_place = step;
  in_place.operands = operands;
  take_part(launch, in_place, &memory);

  keys.values = launch.operand(step, FH_COLLECTIVE_TO).data;
  for_each(launch, count, FromKeys<Key>{keys});
}

bool needs_keys(const fh_step &step) {
  const auto &params = params_of<fh_collective_params>(step);
  if (params.pattern != FH_ALL_REDUCE && params.pattern != FH_REDUCE_TO_ROOT) return false;
  const fh_dtype dtype = fh_view_of(&step, FH_COLLECTIVE_FROM)->dtype;
  if (!fh_dtype_is_float(dtype)) return fh_dtype_size(dtype) == 2;
  return params.terms.reduction == FH_RANKS_MAX || params.terms.reduction == FH_RANKS_MIN;
}

void run_collective(Launch &launch, const fh_step &step) {
  if (!needs_keys(step)) return take_part(launch, step, launch.bases());
  const bool is_wide = fh_view_of(&step, FH_COLLECTIVE_FROM)->dtype == ACL_DOUBLE;
  (is_wide ? reduce_keys<int64_t> : reduce_keys<int32_t>)(launch, step);
}

}  // namespace

const Driver fh_cuda_collective = {run_collective};

}  // namespace fh
