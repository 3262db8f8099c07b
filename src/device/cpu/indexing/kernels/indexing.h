// Kernels that turn a line of indices into byte offsets, and that move runs at such offsets.
#pragma once

#include "prim/indexing.h"

// How to read a line of indices. Strides are in bytes.
typedef struct {
  int64_t stride;
  int64_t limit, picked_stride;  // the size and stride of the axis that they pick from
  bool is_wide;                  // INT64 rather than INT32
  bool wraps;
} fh_index_line;

// `count` runs of `bytes`: evenly spaced on the plain side, and at offsets on the indexed side.
typedef struct {
  char *plain;
  int64_t plain_stride;
  char *indexed;
  const int64_t *offsets;
  int64_t count;
  int64_t bytes;
  bool stream;
  bool is_scattered;     // the offsets jump about too widely for short runs to be in cache
  fh_scatter_mode mode;  // for `combine`, as is the dtype
  fh_dtype dtype;
} fh_run_list;

typedef void fh_run_list_kernel(const fh_run_list *runs);

// Repeats a list whose runs are 1, 2, 4 or 8 bytes, moving both sides on by a step each time.
typedef struct {
  int64_t count, plain_step, indexed_step;
} fh_repetition;

typedef void fh_repeated_kernel(const fh_run_list *runs, const fh_repetition *lines);

typedef struct {
  // offsets[i] = i * step.
  void (*ramp)(int64_t *offsets, int64_t step, int64_t count);
  // Adds what each index picks. False if any was bad, and then no offset may be used.
  bool (*resolve)(int64_t *offsets, const char *indices, const fh_index_line *line, int64_t count);
  fh_run_list_kernel *gather, *scatter;
  fh_repeated_kernel *gather_lines, *scatter_lines;
  // Scatters in a mode other than FH_SCATTER_REPLACE. Each run is one element.
  fh_run_list_kernel *combine;
} fh_indexing_kernel_table;
