#include "device/cpu/mask/kernels/mask.h"

#include "device/cpu/copy/kernels/runs.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/compress.h"

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));

// Each byte lane counts to 255 before it has to be emptied.
static int64_t count_vectors(const char *flags, int64_t vectors) {
  int64_t total = 0;
  while (vectors > 0) {
    byte_vector counts = {0};
    for (int64_t batch = fh_min(vectors, UINT8_MAX); batch > 0; batch--, vectors--) {
      counts -= (byte_vector)((byte_vector)vi32_load(flags) != 0);
      flags += VECTOR_BYTES;
    }
    const vu32 pairs = ((vu32)counts & 0x00ff00ff) + ((vu32)counts >> 8 & 0x00ff00ff);
    total += (int64_t)vf32_sum(vf32_from_i32((vi32)((pairs & 0xffff) + (pairs >> 16))));
  }
  return total;
}

static int64_t count(const fh_flag_line *line) {
  const int64_t vectors = line->stride == 1 ? line->count / VECTOR_BYTES : 0;
  int64_t total = count_vectors(line->flags, vectors);
  for (int64_t i = vectors * VECTOR_BYTES; i < line->count; i++) {
    total += line->flags[i * line->stride] != 0;
  }
  return total;
}

// Here and below, every candidate is stored and only the true ones advance: there is no branch for
// a random mask to defeat.
static int64_t list(int64_t *offsets, int64_t room, const fh_flag_line *line, int64_t step) {
  const fh_flag_line in = *line;
  int64_t kept = 0;
  for (int64_t i = 0; i < in.count && kept < room; i++) {
    offsets[kept] = i * step;
    kept += in.flags[i * in.stride] != 0;
  }
  return kept;
}

FH_INLINE int64_t pack_of(char *to, int64_t room, fh_flag_line in, const char *from,
                          int64_t from_stride, int width) {
  int64_t i = 0, kept = 0;
  if (VECTOR_HAS_COMPRESS && width <= 4 && in.stride == 1 && from_stride == width) {
    for (; i + VF32_LANES <= in.count && kept + VF32_LANES <= room; i += VF32_LANES) {
      int found;
      const vf32 lanes = load_lanes(from + i * width, width);
      store_lanes(to + kept * width, vf32_compress(lanes, vq8_load(in.flags + i), &found), width);
      kept += found;
    }
    // The last few true flags of a sparse line may be far apart.
    for (; i + VF32_LANES <= in.count && kept < room; i += VF32_LANES) {
      int found;
      char packed[VECTOR_BYTES];
      const vf32 lanes = load_lanes(from + i * width, width);
      store_lanes(packed, vf32_compress(lanes, vq8_load(in.flags + i), &found), width);
      found = (int)fh_min(found, room - kept);
      if (found > 0) move_run(to + kept * width, packed, fh_min(found * width, VECTOR_BYTES));
      kept += found;
    }
  }
  for (; i < in.count && kept < room; i++) {
    memcpy(to + kept * width, from + i * from_stride, width);
    kept += in.flags[i * in.stride] != 0;
  }
  return kept;
}

static int64_t pack(char *to, int64_t room, const fh_flag_line *line, const char *from,
                    int64_t from_stride, int width) {
  if (width == 1) return pack_of(to, room, *line, from, from_stride, 1);
  if (width == 2) return pack_of(to, room, *line, from, from_stride, 2);
  if (width == 4) return pack_of(to, room, *line, from, from_stride, 4);
  return pack_of(to, room, *line, from, from_stride, 8);
}

const fh_mask_kernel_table FH_TARGETED(fh_mask_kernels) = {count, list, pack};
