// Kernels of resample. A pass makes each of some lines from a span of others, lane by lane.
#pragma once

#include "prim/resample.h"

// So many rows of an image are transposed together, to become the lanes of the pass across them.
enum { FH_RESAMPLE_ROWS = 16 };

typedef struct {
  void *values;
  int32_t *places;  // null unless they are wanted
  int64_t pitch;    // elements from a line to the next
} fh_lines;

// The taps along one axis of the source.
typedef struct {
  const fh_resample_span *spans;
  const float *weights;
  int64_t dilation, weight_step;
  int64_t pitch;       // elements from a position to the next
  int64_t place_step;  // and what that adds to a place
} fh_source_axis;

typedef struct {
  fh_resample_fold fold;
  int64_t count, lanes;  // of the lines that are made
  fh_source_axis inner;  // with a span for each of them
  fh_source_axis outer;  // with one span for them all; only an image has this axis
  int64_t origin;        // the position of the first line of a buffer
  bool resumes;          // whether to go on from what the target holds; only from a buffer
} fh_resample_pass;

// `type` is FLOAT, FLOAT16 or BF16, and is that of the image. Other lines are FLOAT.
typedef struct {
  void (*from_image)(aclDataType type, fh_lines to, const void *image,
                     const fh_resample_pass *pass);
  // Adds each position to the places that it reads.
  void (*from_buffer)(fh_lines to, fh_lines from, const fh_resample_pass *pass);

  // Between rows of n elements, and n columns of FH_RESAMPLE_ROWS. Scratch memory is read and
  // written in whole tiles. With FLOAT they move any 32 bits.
  void (*to_columns)(void *columns, const void *rows, int64_t pitch, int64_t n);
  void (*from_rows)(aclDataType type, void *columns, const char *const *rows, int64_t n);
  void (*to_rows)(aclDataType type, char *const *rows, int64_t count, const void *columns,
                  int64_t n);
} fh_resample_kernels;
