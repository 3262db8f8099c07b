// gather and scatter. One small kernel reports bad indices, and the moving kernels skip them.

#include "device/cuda/grid.h"
#include "device/cuda/radix_sort.h"
#include "device/cuda/units.h"

extern "C" {
#include "prim/indexing.h"
}

namespace fh {
namespace {

enum { PLAIN, INDEXED, FIRST_INDEX };

constexpr int64_t kEnoughLanes = 1 << 15, kFewTurns = 32;

struct Index {
  const char *data;
  int64_t size, stride;  // of the axis that it picks on
  int width;
  bool wraps, skips;

  __device__ int64_t value(int64_t offset) const { return load_index(data + offset, width); }

  // Negative if the value is bad.
  __device__ int64_t place(int64_t value) const {
    if (value < 0) return wraps ? value + size : -1;
    return value < size ? value : -1;
  }
};

struct Validate {
  Walk<1> walk;
  Index index;
  Faults faults;
  int slot, number;

  __device__ void operator()(int64_t position) const {
    const int64_t value = index.value(walk(position)[0]);
    if (index.place(value) >= 0 || (index.skips && value < 0)) return;
    report(faults, {FH_FAULT_INDEX, slot, position, value, index.size}, number);
  }
};

// For up to N index operands.
template <int N>
struct Pairs {
  using Place = Offsets<FIRST_INDEX + N>;

  Walk<FIRST_INDEX + N> walk;
  Index indices[N];
  int index_count;
  char *plain, *indexed;
  int unit;

  // Calls `use(plain element, indexed element)`, unless an index is bad.
  template <class Use>
  __device__ void visit(const Place &place, Use use) const {
    int64_t offset = place[INDEXED];
#pragma unroll
    for (int i = 0; i < N; i++) {
      if (i >= index_count) break;
      const int64_t picked = indices[i].place(indices[i].value(place[FIRST_INDEX + i]));
      if (picked < 0) return;
      offset += picked * indices[i].stride;
    }
    use(plain + place[PLAIN], indexed + offset);
  }
};

template <int N>
struct Gather {
  Pairs<N> pairs;

  __device__ void operator()(int64_t i) const {
    pairs.visit(pairs.walk(i), [&](char *to, char *from) { move_bytes(to, from, pairs.unit); });
  }
};

// Elements can collide only along the axis that walks none. Each place on the other axes is a
// lane, whose thread takes its turns in order: the last duplicate wins and sums repeat, with no
// atomics.
template <int N>
struct Scatter {
  Pairs<N> pairs;
  int64_t turns;
  typename Pairs<N>::Place turn_stride;
  fh_scatter_mode mode;
  fh_dtype dtype;
  uint64_t sign;  // the sign bit of a signed integer, or 0

  template <class T>
  __device__ T combine(T old, T given) const {
    if (mode == FH_SCATTER_ADD) return old + given;
    if (mode == FH_SCATTER_MULTIPLY) return old * given;
    const bool stays = mode == FH_SCATTER_MAXIMUM ? old >= given : old <= given;
    return stays || old != old ? old : given;  // NOLINT(misc-redundant-expression): true of NaN
  }

  __device__ void update(const char *from, char *to) const {
    const int unit = pairs.unit;
    if (mode == FH_SCATTER_REPLACE) {
      move_bytes(to, from, unit);
    } else if (dtype == ACL_FLOAT) {
      at<float>(to) = combine(at<float>(to), at<float>(from));
    } else if (dtype == ACL_DOUBLE) {
      at<double>(to) = combine(at<double>(to), at<double>(from));
    } else {
      // Flipping their signs puts signed integers in the order of unsigned ones.
      const uint64_t flip = mode == FH_SCATTER_MAXIMUM || mode == FH_SCATTER_MINIMUM ? sign : 0;
      store_bits(to, unit,
                 combine(load_bits(to, unit) ^ flip, load_bits(from, unit) ^ flip) ^ flip);
    }
  }

  __device__ typename Pairs<N>::Place place_of(int64_t lane, int64_t turn) const {
    auto place = pairs.walk(lane);
#pragma unroll
    for (int j = 0; j < FIRST_INDEX + N; j++) place.of[j] += turn * turn_stride[j];
    return place;
  }

  __device__ void operator()(int64_t lane) const {
    auto place = pairs.walk(lane);
    for (int64_t turn = 0; turn < turns; turn++) {
      pairs.visit(place, [&](char *from, char *to) { update(from, to); });
#pragma unroll
      for (int j = 0; j < FIRST_INDEX + N; j++) place.of[j] += turn_stride[j];
    }
  }
};

// With too few lanes for that, a stable sort groups the turns by their target, and each group gets
// a thread in each lane. Lanes that have the same indices share one list.
template <int N>
struct ListTurns {
  Scatter<N> scatter;
  Divisor turns;
  int64_t targets;  // in a lane; one more number stands for a bad index
  KeyedList list;

  __device__ void operator()(int64_t i) const {
    const int64_t lane = turns.divide(i), turn = i - lane * turns.value;
    const auto place = scatter.place_of(lane, turn);
    int64_t target = 0;
#pragma unroll
    for (int j = 0; j < N; j++) {
      if (j >= scatter.pairs.index_count) break;
      const Index &index = scatter.pairs.indices[j];
      const int64_t picked = index.place(index.value(place[FIRST_INDEX + j]));
      target = picked < 0 || target < 0 ? -1 : target * index.size + picked;
    }
    list.keys[i] = lane * (targets + 1) + (target < 0 ? targets : target);
    list.values[i] = turn;
  }
};

template <int N>
struct ScatterGroups {
  Scatter<N> scatter;
  Divisor turns, sharers;  // the lanes that share a list
  KeyedList list;

  __device__ void operator()(int64_t i) const {
    const int64_t entry = sharers.divide(i), lane = turns.divide(entry) + i - entry * sharers.value;
    const auto is_in_group = [&](int64_t other) {
      return other >= 0 && other < list.count && list.keys[other] == list.keys[entry];
    };
    // Where the last duplicate wins, it is the only one to move.
    if (is_in_group(scatter.mode == FH_SCATTER_REPLACE ? entry + 1 : entry - 1)) return;
    const int64_t turn = list.values[entry];
    scatter.pairs.visit(scatter.place_of(lane, turn), [&](char *from, char *to) {
      for (int64_t next = entry; is_in_group(next); next++) {
        scatter.update(from + (list.values[next] - turn) * scatter.turn_stride[PLAIN], to);
      }
    });
  }
};

Index index_of(const Launch &launch, const fh_step &step, int i) {
  const auto &params = params_of<fh_indexing>(step);
  const Tensor indexed = launch.operand(step, FH_INDEXING_INDEXED);
  const Tensor index = launch.operand(step, FH_INDEXING_FIRST_INDEX + i);
  const int axis = params.picks[i];
  const int64_t stride = indexed.shape[axis] > 1 ? indexed.stride[axis] * indexed.width() : 0;
  return {index.data, indexed.shape[axis], stride, index.width(), params.wraps, params.skips};
}

void validate(const Launch &launch, const fh_step &step) {
  for (int i = 0; i < fh_index_count(&step); i++) {
    const Tensor index = launch.operand(step, FH_INDEXING_FIRST_INDEX + i);
    const Walk<1> walk(Nest(index).add(index).merge());
    for_each(launch, walk.count,
             Validate{walk, index_of(launch, step, i), launch.faults(), index.slot, i});
  }
}

Nest nest_of(const Launch &launch, const fh_step &step) {
  const auto &params = params_of<fh_indexing>(step);
  const Tensor plain = launch.operand(step, FH_INDEXING_PLAIN);
  const Tensor indexed = launch.operand(step, FH_INDEXING_INDEXED);
  int64_t strides[FH_MAX_RANK];
  for (int axis = 0; axis < plain.rank; axis++) {
    strides[axis] = params.walks[axis] == FH_WALKS_NONE ? 0 : indexed.stride[params.walks[axis]];
  }
  Nest nest = Nest(plain).add(plain).add(strides, indexed.width());
  for (int i = 0; i < fh_index_count(&step); i++) {
    const Tensor index = launch.operand(step, FH_INDEXING_FIRST_INDEX + i);
    for (int axis = 0; axis < plain.rank; axis++) {
      strides[axis] = index.shape[axis] > 1 ? index.stride[axis] : 0;
    }
    nest.add(strides, index.width());
  }
  return nest;
}

template <int N>
Pairs<N> pairs_of(const Launch &launch, const fh_step &step, Nest nest, uint64_t starts) {
  const Tensor plain = launch.operand(step, FH_INDEXING_PLAIN);
  const Tensor indexed = launch.operand(step, FH_INDEXING_INDEXED);
  Pairs<N> pairs = {{}, {}, fh_index_count(&step), plain.data, indexed.data, plain.width()};
  starts |= plain.address() | indexed.address();
  for (int i = 0; i < pairs.index_count; i++) {
    pairs.indices[i] = index_of(launch, step, i);
    starts |= pairs.indices[i].stride;
  }
  nest.sort(PLAIN).merge();
  if (params_of<fh_indexing>(step).mode == FH_SCATTER_REPLACE) {
    pairs.unit = widest_unit(nest, plain.width(), starts);
  }
  pairs.walk = Walk<FIRST_INDEX + N>(nest.group(pairs.unit / plain.width()));
  return pairs;
}

template <int N>
void gather(const Launch &launch, const fh_step &step) {
  const Gather<N> kernel = {pairs_of<N>(launch, step, nest_of(launch, step), 0)};
  for_each(launch, kernel.pairs.walk.count, kernel);
}

template <int N>
void scatter_in_groups(Launch &launch, const Scatter<N> &scatter) {
  const auto &walk = scatter.pairs.walk;
  int64_t targets = 1, lists = 1;
  for (int i = 0; i < scatter.pairs.index_count; i++) {
    targets *= scatter.pairs.indices[i].size;
    for (int axis = 0; axis < walk.rank; axis++) {
      if (walk.stride[axis][FIRST_INDEX + i] != 0) lists = walk.count;
    }
  }
  const Divisor turns(scatter.turns);
  KeyedList list = allocate_list(launch, lists * scatter.turns);
  for_each(launch, list.count, ListTurns<N>{scatter, turns, targets, list});
  list = radix_sort(launch, list, bits_for(lists * (targets + 1) - 1));
  for_each(launch, walk.count * scatter.turns,
           ScatterGroups<N>{scatter, turns, Divisor(walk.count / lists), list});
}

template <int N>
void scatter(Launch &launch, const fh_step &step) {
  const auto &params = params_of<fh_indexing>(step);
  Nest nest = nest_of(launch, step);
  const fh_dtype dtype = step.operands[FH_INDEXING_PLAIN].view.dtype;
  const uint64_t is_signed =
      fh_kind_of(dtype) == FH_KIND_INTEGER && fh_dtype_table[dtype].is_signed;
  Scatter<N> kernel = {{}, 1, {}, params.mode, dtype, is_signed << (fh_dtype_bits(dtype) - 1) % 64};
  for (int axis = 0; axis < nest.rank; axis++) {
    if (params.walks[axis] != FH_WALKS_NONE) continue;
    kernel.turns = nest.shape[axis];
    nest.shape[axis] = 1;
    for (int i = 0; i < nest.operand_count; i++) kernel.turn_stride.of[i] = nest.stride[i][axis];
  }
  kernel.pairs = pairs_of<N>(launch, step, nest, kernel.turn_stride[PLAIN]);
  const int64_t lanes = kernel.pairs.walk.count;
  if (lanes == 0 || lanes >= kEnoughLanes || kernel.turns <= kFewTurns) {
    for_each(launch, lanes, kernel);
  } else {
    scatter_in_groups(launch, kernel);
  }
}

}  // namespace

static void run_gather(Launch &launch, const fh_step &step) {
  validate(launch, step);
  (fh_index_count(&step) == 1 ? gather<1> : gather<FH_MAX_RANK>)(launch, step);
}

static void run_scatter(Launch &launch, const fh_step &step) {
  validate(launch, step);
  (fh_index_count(&step) == 1 ? scatter<1> : scatter<FH_MAX_RANK>)(launch, step);
}

const Driver fh_cuda_gather = {run_gather, kMayFault};
const Driver fh_cuda_scatter = {run_scatter, kMayFault};

}  // namespace fh
