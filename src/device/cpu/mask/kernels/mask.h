// Kernels that read a line of flags: bytes, of which any but zero is true. Strides are in bytes.
#pragma once

#include <stdint.h>

typedef struct {
  const char *flags;
  int64_t stride, count;
} fh_flag_line;

// `room` bounds what is written, whatever the flags hold. All of it may be written to.
typedef struct {
  int64_t (*count)(const fh_flag_line *line);
  // Lists i * step for each true flag i, and returns how many it listed.
  int64_t (*list)(int64_t *offsets, int64_t room, const fh_flag_line *line, int64_t step);
  // Packs the elements of `from` that have true flags, and returns how many it packed. The width is
  // 1, 2, 4 or 8.
  int64_t (*pack)(char *to, int64_t room, const fh_flag_line *line, const char *from,
                  int64_t from_stride, int width);
} fh_mask_kernel_table;
