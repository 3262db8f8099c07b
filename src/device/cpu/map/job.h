// One member of a map step, made ready to run.
#pragma once

#include "device/cpu/convert/convert.h"
#include "device/cpu/copy/kernels/copy.h"
#include "device/cpu/isa.h"
#include "device/cpu/map/kernels/map.h"
#include "device/cpu/map/tiling.h"
#include "device/cpu/pool.h"

typedef struct {
  char *data;
  int64_t size;              // of an element
  int64_t origin;            // of a ramp, which has no data
  fh_conversion conversion;  // to its value's type for an input, from it for an output
} fh_map_operand;

typedef struct {
  const fh_map_program *program;
  const uint64_t *arguments;
  fh_isa isa;
  const fh_copy_kernel_table *copy_kernels;
  bool streams;
  fh_fused_rows *fused;  // runs the whole program, if not null
  fh_dtype fused_dtype;
  uint32_t repeats;
  float uniforms[FH_MAP_MAX_OPERANDS];
  int operands_in_row;
  uint32_t scattered;    // a bit for each operand whose tiles are short runs, far apart
  int64_t buffer_pitch;  // bytes from one of the interpreter's buffers to the next
  fh_map_loop *loop;     // if the program has one
  fh_map_operand operands[FH_MAP_MAX_OPERANDS];
  fh_map_tiling tiling;
} fh_map_job;

static inline char *fh_tile_data(const fh_map_job *job, const fh_map_tile *tile, int operand) {
  return job->operands[operand].data + tile->offset[operand] * job->operands[operand].size;
}

// Does something to each of tiles [begin, end).
typedef void fh_tile_visitor(const fh_map_job *job, const fh_map_tile *tile, void *context);
void fh_visit_tiles(const fh_map_job *job, int64_t begin, int64_t end, fh_tile_visitor *visit,
                    void *context);

// For `scattered`, once the tiles are cut.
uint32_t fh_scattered_operands(const fh_map_job *job);

// A tile that needs no buffer is limited only by the wish to share the work.
enum { FH_LARGEST_TILE = 8192 };

// Sets the conversions and the buffers, and cuts the tiles.
void fh_prepare_interpreter(fh_map_job *job, const fh_operand *operands);
fh_task fh_interpret_tiles;

// Runs the job's loop on `count` elements.
void fh_run_loop(const fh_map_job *job, char *const *out, int64_t count, const fh_strip *in);
