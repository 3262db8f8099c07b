// copy: in units, or in tiles where it transposes.

#include "device/cuda/grid.h"
#include "device/cuda/units.h"

extern "C" {
#include "prim/copy.h"
}

namespace fh {
namespace {

enum { TO, FROM };

struct Copy {
  Walk<2> walk;
  char *to;
  const char *from;
  int unit;

  __device__ void operator()(int64_t i) const {
    const Offsets<2> offsets = walk(i);
    move_bytes(to + offsets[TO], from + offsets[FROM], unit);
  }
};

// For tensors that are contiguous along different axes. A block reads a tile along one and writes
// it along the other.
struct Transpose {
  static constexpr int kSide = 64;
  using Tile = uint32_t[kSide][kSide + 1];  // the odd column keeps the banks apart

  Walk<4> tiles;  // to, from, and the tile's first place on each of the two axes
  char *to;
  const char *from;
  int64_t written_size, read_size;  // of the axis along which each is contiguous
  int64_t to_stride, from_stride;   // of each, on the other's axis
  int width;

  template <class Body>
  static __device__ void visit(int member, int64_t lines, int64_t places, Body body) {
    const int place = member % kSide;
    if (place >= places) return;
#pragma unroll 4
    for (int line = member / kSide; line < kSide; line += kBlock / kSide) {
      if (line < lines) body(line, place);
    }
  }

  __device__ void operator()(const Team &block, int64_t i) const {
    const Offsets<4> first = tiles(i);
    const int64_t written = written_size - first[2], read = read_size - first[3];
    Tile &tile = block.block_memory<Tile>();
    block.each([&](int member) {
      visit(member, written, read, [&](int line, int place) {
        const char *element = from + first[FROM] + line * from_stride + place * width;
        tile[line][place] = uint32_t(load_bits(element, width));
      });
    });
    block.synchronize();
    block.each([&](int member) {
      visit(member, read, written, [&](int line, int place) {
        store_bits(to + first[TO] + line * to_stride + place * width, width, tile[place][line]);
      });
    });
    block.synchronize();
  }
};

bool transpose(Launch &launch, Nest nest, const Tensor &to, const Tensor &from) {
  constexpr int kShortest = Transpose::kSide / 4;
  const int width = to.width(), written = nest.rank - 1;
  int read = 0;
  while (read < written && nest.stride[FROM][read] != width) read++;
  if (read == written || width > 4 || nest.inner_stride(TO) != width) return false;
  if (nest.shape[read] < kShortest || nest.shape[written] < kShortest) return false;

  Transpose kernel = {{},
                      to.data,
                      from.data,
                      nest.shape[written],
                      nest.shape[read],
                      nest.stride[TO][read],
                      nest.stride[FROM][written],
                      width};
  for (const int axis : {written, read}) add_coordinate(nest, axis);
  for (const int axis : {written, read}) {
    nest.shape[axis] = fh_ceil_div(nest.shape[axis], Transpose::kSide);
    for (int i = 0; i < nest.operand_count; i++) nest.stride[i][axis] *= Transpose::kSide;
  }
  kernel.tiles = Walk<4>(nest);
  for_each_team(launch, kernel.tiles.count, kBlock, kernel);
  return true;
}

}  // namespace

void copy(Launch &launch, const Tensor &to, const Tensor &from) {
  Nest nest = Nest(to).add(to).add(from).sort(TO).merge();
  if (transpose(launch, nest, to, from)) return;
  const int unit = widest_unit(nest, to.width(), to.address() | from.address());
  const Walk<2> walk(nest.group(unit / to.width()));
  for_each(launch, walk.count, Copy{walk, to.data, from.data, unit});
}

static void run_copy(Launch &launch, const fh_step &step) {
  copy(launch, launch.operand(step, FH_COPY_TO), launch.operand(step, FH_COPY_FROM));
}

const Driver fh_cuda_copy = {run_copy};

}  // namespace fh
