// A right-hand factor that is not a plain tensor: the product reads it as it packs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/cpu/gemm/kernels/gemm.h"

enum { FH_GEMM_MAX_READ_RUNS = 512 };

// Asks for the elements [start, start + length) of the runs [run, run + runs), each run `to_stride`
// bytes after the last. There is room to round `length` up to whole vectors. Along K, `start` is a
// multiple of 32 and there is room to round up to one.
typedef struct {
  const char *origin;  // where the step's `b`, if it has one, puts this batch and segment
  int64_t run, runs, start, length;
  char *to;
  int64_t to_stride;
} fh_gemm_reading;

// It is called from any thread.
typedef void fh_gemm_reader(const void *context, const fh_gemm_reading *reading);

typedef struct {
  fh_gemm_reader *read;
  const void *context;
  fh_dtype dtype;  // that it writes
  bool along_k;    // whether a run is a column of B, or a row
  // If not 0, the columns of `out` come in runs of this many, which start this many bytes apart.
  int64_t out_run, out_run_stride;
  // Optional: the memory to fetch ahead for a reading. Along K, its length may span segments.
  fh_gemm_lookahead (*locate)(const void *context, const fh_gemm_reading *reading);
} fh_gemm_source;
