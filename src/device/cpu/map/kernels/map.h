// The kernels of the map driver. Those of its functions, and the fused ones, are generated.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "prim/map.h"

// The widest vector of any target.
enum { FH_MAX_VECTOR_BYTES = 64 };

// Dense elements or, if `uniform`, FH_MAX_VECTOR_BYTES of one value that stands for them all.
typedef struct {
  const char *data;
  bool uniform;
} fh_strip;

// Writes `bytes` bytes of results. `out` may equal an argument's data; nothing need be aligned.
typedef void fh_map_kernel(char *out, size_t bytes, const fh_strip in[3]);

// By function, and by the type of its last argument, of which DOUBLE has the highest code.
typedef struct {
  fh_map_kernel *of[FH_MAP_OP_COUNT][ACL_DOUBLE + 1];
} fh_map_kernels;

// Applies all the functions of a program whose values have 32 bits, to a strip for each load.
// `bytes` is a multiple of FH_MAX_VECTOR_BYTES. An output may equal an input's data.
typedef void fh_map_loop(char *const *out, size_t bytes, const fh_strip *in,
                         const uint64_t *arguments);

// A dense row of `length` elements for each operand, all of one dtype.
typedef struct {
  char *const *rows;
  const uint64_t *arguments;
  size_t length;
  fh_dtype dtype;
  uint32_t repeats;  // a bit for each input whose row is one element repeated
  bool stream;       // stores may bypass the caches until the next fence
} fh_fused_call;

typedef void fh_fused_rows(const fh_fused_call *call);

// Runs a whole program, and gives bit for bit what the interpreter does.
typedef struct {
  fh_fused_rows *on[3];  // FLOAT, FLOAT16 and BF16
  bool may_repeat;
  // A bit for each input whose row is a single FLOAT, whatever the dtype of the others.
  uint32_t uniforms;
  // Operands 2k and 2k + 1 alternate in one row, instead of having a row each.
  bool has_pairs;
  // For each output, the inputs that are still read after it is written. Null if there are none.
  const uint32_t *read_after;
} fh_fused_kernel;

// Each is null if the target has none.
typedef struct {
  const fh_fused_kernel *const *numbered;
  fh_map_loop *const *loops;
} fh_fused_kernels;
