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

typedef struct {
  fh_resample_fold fold;
  const fh_resample_span *spans;  // one for each line that is made
  int64_t count;
  const float *weights;
  fh_resample_axis axis;
  int64_t lanes;
  int64_t origin;  // the position of the first source line
  bool resumes;    // whether to go on from what the target holds
  // For the pass down: a factor of every weight, and the place of position p, which is
  // first_place + p * place_step. The pass across adds p to the places that it reads.
  float scale;
  int64_t first_place, place_step;
} fh_resample_pass;

// `type` is FLOAT, FLOAT16 or BF16, and is that of the image. Other lines are FLOAT.
typedef struct {
  void (*down)(aclDataType type, fh_lines to, fh_lines image, const fh_resample_pass *pass);
  void (*across)(fh_lines to, fh_lines from, const fh_resample_pass *pass);

  // Between rows of n elements, and n columns of FH_RESAMPLE_ROWS. Scratch memory is read and
  // written in whole tiles. With FLOAT they move any 32 bits.
  void (*to_columns)(void *columns, const void *rows, int64_t pitch, int64_t n);
  void (*to_rows)(aclDataType type, char *const *rows, int64_t count, const void *columns,
                  int64_t n);
} fh_resample_kernels;
