#include "device/cpu/copy/kernels/copy.h"

#include "device/cpu/copy/kernels/runs.h"
#include "device/cpu/copy/kernels/weave.h"
#include "device/cpu/isa.h"

FH_INLINE void runs_of(char *to, const char *from, fh_plane plane, int64_t bytes, bool stream) {
  for (int64_t row = 0; row < plane.rows; row++) {
    char *run = to + row * plane.to_row;
    const char *source = from + row * plane.from_row;
    for (int64_t column = 0; column < plane.columns; column++) {
      (stream ? stream_run : move_run)(run + column * plane.to_column,
                                       source + column * plane.from_column, bytes);
    }
  }
}

// A loop of one load and one store would spend half its time on itself.
FH_INLINE void elements_of(char *to, const char *from, fh_plane plane, int width) {
  for (int64_t row = 0; row < plane.rows; row++, to += plane.to_row, from += plane.from_row) {
#pragma GCC unroll 4
    for (int64_t column = 0; column < plane.columns; column++) {
      move_run(to + column * plane.to_column, from + column * plane.from_column, width);
    }
  }
}

// A line that a run only partly covers must be read, and streaming hides it from the prefetcher.
static bool suits_streaming(const char *to, const fh_plane *plane) {
  const bool is_aligned =
      ((uintptr_t)to | plane->bytes | plane->to_row | plane->to_column) % CACHE_LINE == 0;
  return plane->bytes >= (is_aligned ? 1 : 8) * MIN_STREAMED_RUN;
}

static void copy_runs(char *to, const char *from, const fh_plane *plane) {
  if (plane->bytes == 1) {
    elements_of(to, from, *plane, 1);
  } else if (plane->bytes == 2) {
    elements_of(to, from, *plane, 2);
  } else if (plane->bytes == 4) {
    elements_of(to, from, *plane, 4);
  } else if (plane->bytes == 8) {
    elements_of(to, from, *plane, 8);
  } else if (plane->stream && suits_streaming(to, plane)) {
    runs_of(to, from, *plane, plane->bytes, true);
  } else {
    runs_of(to, from, *plane, plane->bytes, false);
  }
}

FH_INLINE void repeat_of(char *to, const char *from, fh_plane plane, int width) {
  const uint64_t spread = UINT64_MAX / (UINT64_MAX >> (64 - 8 * width));  // a 1 in each element
  const int64_t row_bytes = plane.columns * width;
  // Short rows that adjoin may spill into the next, which overwrites that.
  const bool spills = row_bytes < VECTOR_BYTES && plane.to_row == row_bytes;
  const int64_t spilling_rows = spills ? plane.rows - VECTOR_BYTES / row_bytes : 0;
  for (int64_t row = 0; row < plane.rows; row++, to += plane.to_row, from += plane.from_row) {
    uint64_t element = 0;
    memcpy(&element, from, width);
    const vi64 pattern = vi64_splat((int64_t)(element * spread));
    if (row < spilling_rows) {
      vi64_store(to, pattern);
      continue;
    }
    int64_t done = 0;
    for (; done + VECTOR_BYTES <= row_bytes; done += VECTOR_BYTES) vi64_store(to + done, pattern);
    if (done > 0) {
      vi64_store(to + row_bytes - VECTOR_BYTES, pattern);
    } else {
      for (; done < row_bytes; done += width) memcpy(to + done, &element, width);
    }
  }
}

static void copy_repeat(char *to, const char *from, const fh_plane *plane) {
  if (plane->bytes == 1) {
    repeat_of(to, from, *plane, 1);
  } else if (plane->bytes == 2) {
    repeat_of(to, from, *plane, 2);
  } else if (plane->bytes == 4) {
    repeat_of(to, from, *plane, 4);
  } else {
    repeat_of(to, from, *plane, 8);
  }
}

FH_INLINE void transpose_square(char *to, int64_t to_row, const char *from, int64_t from_column,
                                int width) {
  vf32 square[VF32_LANES];
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) square[i] = load_lanes(from + i * from_column, width);
  vf32_transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) store_lanes(to + i * to_row, square[i], width);
}

// The last square of each row and column overlaps its neighbour.
FH_INLINE void transpose_of(char *to, const char *from, fh_plane plane, int width) {
  for (int64_t next_row = 0; next_row < plane.rows; next_row += VF32_LANES) {
    const int64_t row = fh_min(next_row, plane.rows - VF32_LANES);
    for (int64_t next_column = 0; next_column < plane.columns; next_column += VF32_LANES) {
      const int64_t column = fh_min(next_column, plane.columns - VF32_LANES);
      transpose_square(to + row * plane.to_row + column * width, plane.to_row,
                       from + row * width + column * plane.from_column, plane.from_column, width);
    }
  }
}

// Wide elements need no shuffle, only an order that uses up each cache line at once.
static void transpose_wide(char *to, const char *from, fh_plane plane) {
  enum { WIDTH = 8, SIDE = CACHE_LINE / WIDTH };
  for (int64_t next_column = 0; next_column < plane.columns; next_column += SIDE) {
    const int64_t column = fh_min(next_column, plane.columns - SIDE);
    for (int64_t row = 0; row < plane.rows; row++) {
      char *line = to + row * plane.to_row + column * WIDTH;
      const char *first = from + row * WIDTH + column * plane.from_column;
#pragma GCC unroll 8
      for (int i = 0; i < SIDE; i++) memcpy(line + i * WIDTH, first + i * plane.from_column, WIDTH);
    }
  }
}

static void copy_transpose(char *to, const char *from, const fh_plane *plane) {
  if (plane->bytes == 8 && plane->columns * 8 >= CACHE_LINE) {
    transpose_wide(to, from, *plane);
  } else if (fh_plane_weaves(plane)) {
    weave(to, from, plane);
  } else if (fh_plane_unweaves(plane)) {
    unweave(to, from, plane);
  } else if (plane->bytes == 8 || plane->rows < VF32_LANES || plane->columns < VF32_LANES) {
    copy_runs(to, from, plane);
  } else if (plane->bytes == 1) {
    transpose_of(to, from, *plane, 1);
  } else if (plane->bytes == 2) {
    transpose_of(to, from, *plane, 2);
  } else {
    transpose_of(to, from, *plane, 4);
  }
}

FH_INLINE vf32 reversed(vf32 x, int width) {
  vi32 narrow = {0};
  vi64 wide = {0};
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) narrow[i] = ((vi32)x)[VF32_LANES - 1 - i];
#pragma GCC unroll 8
  for (int i = 0; i < VF64_LANES; i++) wide[i] = ((vi64)x)[VF64_LANES - 1 - i];
  return width == 8 ? (vf32)wide : (vf32)narrow;
}

// The last vector of each row overlaps its neighbour.
FH_INLINE void reverse_of(char *to, const char *from, fh_plane plane, int width) {
  const int lanes = width == 8 ? VF64_LANES : VF32_LANES, lane_width = width == 8 ? 4 : width;
  for (int64_t row = 0; row < plane.rows; row++, to += plane.to_row, from += plane.from_row) {
    for (int64_t next = 0; next < plane.columns; next += lanes) {
      const int64_t column = fh_min(next, plane.columns - lanes);
      const vf32 x = load_lanes(from - (column + lanes - 1) * width, lane_width);
      store_lanes(to + column * width, reversed(x, width), lane_width);
    }
  }
}

static void copy_reverse(char *to, const char *from, const fh_plane *plane) {
  if (plane->columns < VF32_LANES) {
    copy_runs(to, from, plane);
  } else if (plane->bytes == 1) {
    reverse_of(to, from, *plane, 1);
  } else if (plane->bytes == 2) {
    reverse_of(to, from, *plane, 2);
  } else if (plane->bytes == 4) {
    reverse_of(to, from, *plane, 4);
  } else {
    reverse_of(to, from, *plane, 8);
  }
}

static void fence(void) { stream_fence(); }

const fh_copy_kernel_table FH_TARGETED(fh_copy_kernels) = {copy_runs, copy_repeat, copy_transpose,
                                                           copy_reverse, fence};
