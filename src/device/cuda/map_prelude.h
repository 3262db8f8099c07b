// What the source of a map's kernel builds on. It is compiled only at run time, after the texts of
// scalar.h and map_arguments.h.
#pragma once

namespace fh {

struct Place {
  int64_t coordinate[FH_MAX_RANK];
  int rank;

  FH_SHARED char *of(const MapOperand &operand) const {
    int64_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < FH_MAX_RANK; axis++) {
      if (axis >= rank) break;
      offset += coordinate[axis] * operand.stride[axis];
    }
    return operand.data + offset;
  }
};

FH_SHARED Place place_of(const MapAxis *axes, int rank, int64_t position) {
  Place place = {{}, rank};
#pragma unroll
  for (int axis = 0; axis < FH_MAX_RANK; axis++) {
    place.coordinate[axis] = position;
    if (axis + 1 >= rank) break;
    const uint64_t number = position;
    position = int64_t((__umul64hi(number, axes[axis].magic) + number) >> axes[axis].shift);
    place.coordinate[axis] -= position * axes[axis].size;
  }
  return place;
}

// Neighbouring elements, which one instruction moves.
template <int kWidth, int kLanes>
struct alignas(kWidth *kLanes) Run {
  typename Unsigned<kWidth>::Type lane[kLanes];
};

FH_SHARED uint64_t low_bytes(uint64_t bits, int width) {
  return bits & ~uint64_t(0) >> (64 - 8 * width);
}

FH_SHARED uint64_t convert_any(uint64_t bits, fh_dtype from, fh_dtype to) {
  return from == to ? bits : convert_bits(bits, from, to);
}

// Word `position` of a sequence of prim/random.h: ten rounds of Philox.
FH_SHARED_OUTLINED uint32_t random_word(uint64_t seed, uint64_t offset, uint32_t draw,
                                        uint64_t position) {
  uint32_t a = uint32_t(position >> 2), b = uint32_t(position >> 34) | draw << 20;
  uint32_t c = uint32_t(offset), d = uint32_t(offset >> 32);
#pragma unroll
  for (uint32_t round = 0; round < 10; round++) {
    const uint64_t first = uint64_t(a) * 0xD2511F53, second = uint64_t(c) * 0xCD9E8D57;
    a = uint32_t(second >> 32) ^ b ^ (uint32_t(seed) + round * 0x9E3779B9);
    c = uint32_t(first >> 32) ^ d ^ (uint32_t(seed >> 32) + round * 0xBB67AE85);
    b = uint32_t(second);
    d = uint32_t(first);
  }
  return position & 2 ? (position & 1 ? d : c) : position & 1 ? b : a;
}

}  // namespace fh
