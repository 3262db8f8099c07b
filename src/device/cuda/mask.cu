// compress and locate. A mask is counted in chunks, the counts are summed and checked, and then the
// positions of its true elements are listed. The host never learns the count.

#include "device/cuda/block_scan.h"
#include "device/cuda/units.h"

extern "C" {
#include "prim/mask.h"
}

namespace fh {
namespace {

constexpr int kFlagsPerThread = 16, kChunk = kFlagsPerThread * kBlock;

struct Mask {
  Walk<1> walk;
  const char *data;
  int64_t chunks;
  int64_t *before;  // the true elements before each chunk, and then in all
  bool is_dense;    // and aligned

  // Bit i says whether the member's element i is true.
  __device__ uint32_t flags(int64_t chunk, int member) const {
    const int64_t first = chunk * kChunk + member * kFlagsPerThread;
    uint32_t bits = 0;
    if (is_dense && first + kFlagsPerThread <= walk.count) {
      struct Bytes {
        char byte[kFlagsPerThread];
      } const bytes = bit_cast<Bytes>(at<uint4>(data + first));
#pragma unroll
      for (int i = 0; i < kFlagsPerThread; i++) bits |= uint32_t(bytes.byte[i] != 0) << i;
      return bits;
    }
#pragma unroll 1
    for (int i = 0; i < kFlagsPerThread && first + i < walk.count; i++) {
      bits |= uint32_t(data[walk(first + i)[0]] != 0) << i;
    }
    return bits;
  }

  __device__ int64_t total() const { return before[chunks]; }
};

struct Count {
  Mask mask;

  __device__ void operator()(const Team &block, int64_t chunk) const {
    const int count = block.fold([&](int member) { return __popc(mask.flags(chunk, member)); },
                                 [](int a, int b) { return a + b; });
    block.each([&](int member) {
      if (member == 0) mask.before[chunk] = count;
    });
  }
};

// Which counts are right: see prim/mask.h.
struct Expected {
  int64_t count;
  int slot;
  bool may_broadcast;
  bool *explained;  // whether a mask so far has had `count`; null if none need have
  bool is_first, is_last;
  int64_t *found_count;  // with this, `count` is only a bound, and `slot` is the output's

  __device__ bool accepts(int64_t found) const {
    if (found_count) {
      *found_count = found <= count ? found : 0;
      return found <= count;
    }
    if (explained) *explained = found == count || (!is_first && *explained);
    if (found == count) return true;
    return may_broadcast && found == 1 && !(is_last && explained && !*explained);
  }
};

struct Accumulate {
  Mask mask;
  Expected expected;
  Faults faults;

  __device__ void operator()(const Team &block, int64_t) const {
    int64_t total = 0;
    for (int64_t first = 0; first < mask.chunks; first += kBlock) {
      int64_t *counts = mask.before + first;
      const int64_t left = mask.chunks - first;
      total += block_scan(
          block, [&](int member) { return member < left ? counts[member] : 0; },
          [&](int member, int64_t before) {
            if (member < left) counts[member] = total + before;
          });
    }
    block.each([&](int member) {
      if (member != 0) return;
      mask.before[mask.chunks] = total;
      if (expected.accepts(total)) return;
      report(faults, {expected.found_count ? FH_FAULT_ROOM : FH_FAULT_COUNT, expected.slot, 0,
                      total, expected.count});
    });
  }
};

struct List {
  Mask mask;
  int64_t *positions, capacity;

  __device__ void operator()(const Team &block, int64_t chunk) const {
    block_scan(
        block, [&](int member) { return __popc(mask.flags(chunk, member)); },
        [&](int member, int64_t before) {
          const int64_t first = chunk * kChunk + member * kFlagsPerThread;
          int64_t k = mask.before[chunk] + before;
          for (uint32_t bits = mask.flags(chunk, member); bits && k < capacity; bits &= bits - 1) {
            positions[k++] = first + __ffs(bits) - 1;
          }
        });
  }
};

struct Positions {
  Mask mask;
  const int64_t *list;
  bool is_bounded;  // so there may be more entries than true flags

  // Negative past the last, or if another stream has changed the mask meanwhile.
  __device__ int64_t operator[](int64_t k) const {
    if (is_bounded && k >= mask.total()) return -1;
    const int64_t position = list[mask.total() == 1 ? 0 : k];
    return position < mask.walk.count ? position : -1;
  }
};

struct Compress {
  enum { TO, FROM, K };

  Walk<3> walk;
  Walk<1> masked;  // the axes of `from` that the mask covers
  Positions positions;
  char *to;
  const char *from;
  int unit;

  __device__ void operator()(int64_t i) const {
    const Offsets<3> offsets = walk(i);
    const int64_t position = positions[offsets[K]];
    if (position < 0) return;
    move_bytes(to + offsets[TO], from + offsets[FROM] + masked(position)[0], unit);
  }
};

struct Locate {
  Walk<1> axes;
  Positions positions;
  int64_t *places, row_stride, column_stride;
  const int64_t *packed_stride;  // if not null, it overrules row_stride

  __device__ void operator()(int64_t k) const {
    const int64_t position = positions[k];
    if (position < 0 && positions.is_bounded) return;
    const int64_t pitch = packed_stride ? *packed_stride : row_stride;
    axes.split(position < 0 ? 0 : position, [&](int axis, int64_t coordinate) {
      places[(axes.rank - 1 - axis) * pitch + k * column_stride] = coordinate;
    });
  }
};

int64_t *allocate_words(Launch &launch, int64_t count) {
  return reinterpret_cast<int64_t *>(launch.allocate(count * sizeof(int64_t)));
}

// What is launched after this runs only if the count is right.
Mask count_mask(Launch &launch, const Tensor &flags, const Expected &expected) {
  const Walk<1> walk(Nest(flags).add(flags).merge());
  const int64_t chunks = fh_ceil_div(walk.count, kChunk);
  const Mask mask = {walk, flags.data, chunks, allocate_words(launch, chunks + 1),
                     fh_view_is_dense(&flags) && alignment_of(flags.address()) == kWidestAccess};
  for_each_team(launch, chunks, kBlock, Count{mask});
  for_each_team(launch, 1, kBlock, Accumulate{mask, expected, launch.faults()});
  launch.next_stage();
  return mask;
}

Positions list_positions(Launch &launch, const Mask &mask, int64_t count, bool is_bounded) {
  int64_t *list = allocate_words(launch, count);
  for_each_team(launch, mask.chunks, kBlock, List{mask, list, count});
  return {mask, list, is_bounded};
}

// What a step with a count expects.
Expected at_most(const Tensor &count, const Tensor &out, int axis) {
  Expected expected = {out.shape[axis], out.slot};
  expected.found_count = reinterpret_cast<int64_t *>(count.data);
  return expected;
}

}  // namespace

static void run_compress(Launch &launch, const fh_step &step) {
  const Tensor to = launch.operand(step, FH_COMPRESS_TO);
  const Tensor from = launch.operand(step, FH_COMPRESS_FROM);
  const Tensor flags = launch.operand(step, FH_COMPRESS_MASK);
  const int axis = params_of<fh_compress>(step).axis, width = to.width();
  const Tensor count = launch.operand(step, FH_COMPRESS_COUNT);
  const Mask mask = count_mask(
      launch, flags, count.data ? at_most(count, to, axis) : Expected{to.shape[axis], flags.slot});
  if (to.count() == 0) return;

  int64_t strides[FH_MAX_RANK];
  for (int i = 0; i < to.rank; i++) {
    strides[i] = i == axis ? 0 : from.stride[i < axis ? i : i + flags.rank - 1];
  }
  Nest nest = Nest(to).add(to).add(strides, width);
  add_coordinate(nest, axis).sort(Compress::TO).merge();
  const Nest masked = Nest(flags).add(from, axis).merge();
  const int unit =
      widest_unit(nest, width,
                  to.address() | from.address() | masked.outer_strides(0) | masked.inner_stride(0));
  const Walk<3> walk(nest.group(unit / width));
  const Positions positions = list_positions(launch, mask, to.shape[axis], count.data);
  for_each(launch, walk.count,
           Compress{walk, Walk<1>(masked), positions, to.data, from.data, unit});
}

static void run_locate(Launch &launch, const fh_step &step) {
  const Tensor places = launch.operand(step, FH_LOCATE_PLACES);
  const Tensor count = launch.operand(step, FH_LOCATE_COUNT);
  const int64_t columns = places.shape[1];
  const bool needs_full_mask = !params_of<fh_locate>(step).all_may_broadcast;
  bool *explained = needs_full_mask ? reinterpret_cast<bool *>(launch.allocate(1)) : nullptr;
  std::vector<Mask> masks;
  for (int i = FH_LOCATE_FIRST_MASK; i < step.operand_count; i++) {
    const Tensor flags = launch.operand(step, i);
    const bool is_first = i == FH_LOCATE_FIRST_MASK, is_last = i == step.operand_count - 1;
    const Expected exact = {columns, flags.slot, true, explained, is_first, is_last};
    masks.push_back(count_mask(launch, flags, count.data ? at_most(count, places, 1) : exact));
  }
  if (columns == 0) return;

  const bool packs = params_of<fh_locate>(step).packs;
  const auto *packed_stride = reinterpret_cast<const int64_t *>(packs ? count.data : nullptr);
  int64_t *rows = reinterpret_cast<int64_t *>(places.data);
  for (int i = FH_LOCATE_FIRST_MASK; i < step.operand_count; i++) {
    const fh_view &flags = step.operands[i].view;
    if (flags.rank == 0) continue;
    const Positions positions =
        list_positions(launch, masks[i - FH_LOCATE_FIRST_MASK], columns, count.data);
    for_each(launch, columns,
             Locate{Walk<1>(Nest(flags)), positions, rows, places.stride[0], places.stride[1],
                    packed_stride});
    rows += flags.rank * places.stride[0];
  }
}

const Driver fh_cuda_compress = {run_compress, kMayFault};
const Driver fh_cuda_locate = {run_locate, kMayFault};

}  // namespace fh
