// The map driver interprets the program once for each tile. Every value is a dense strip of the
// compute type: in the operand itself where that is possible, and otherwise in an L1 buffer.
// Strides, broadcasting and dtypes are thus the business of loads and stores alone.
#include "device/cpu/map/kernels/map.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/copy/copier.h"
#include "device/cpu/drivers.h"
#include "device/cpu/isa.h"
#include "device/cpu/map/kernels/fused.h"
#include "device/cpu/map/tiling.h"
#include "device/cpu/pool.h"

FH_KERNEL_TABLES(fh_map_kernels, fh_map_f32);
FH_KERNEL_TABLES(fh_map_kernels, fh_map_f64);
FH_KERNEL_TABLES(fh_map_kernels, fh_map_i32);
FH_KERNEL_TABLES(fh_map_kernels, fh_map_i64);
FH_KERNEL_TABLES(fh_map_fused_kernels, fh_map_fused);
FH_KERNEL_TABLES(fh_copy_kernel_table, fh_copy_kernels);

enum {
  // What a tile's buffers may take together: half of a small L1.
  BUFFER_BUDGET = 16 << 10,
  // A tile that needs no buffer is limited only by the wish to share the work.
  LARGEST_TILE = 8192,
  // Short turns of loading and of streaming out overlap with each other.
  STREAMED_TILE = 1024,
  // Below this, a call for each row costs more than the interpreter's buffers do.
  SHORTEST_FUSED_ROW = 48,
  // A step that moves this many bytes would push its own output out of the caches.
  STREAMING_BYTES = 24 << 20,
};

typedef struct {
  char *data;
  int64_t size;              // of an element
  fh_conversion conversion;  // to the compute type for an input, from it for an output
} port;

typedef struct {
  const fh_map_program *program;
  const fh_map_kernels *kernels;
  const fh_copy_kernel_table *copy_kernels;
  fh_fused_kernel *fused;  // runs the whole program, if not null
  int operand_count;
  int64_t size;          // of an element of the compute type
  int64_t buffer_pitch;  // bytes from one value's buffer to the next
  uint64_t stored;       // a bit for each value that an output takes
  bool streams;
  port ports[FH_MAP_MAX_OPERANDS];
  fh_map_tiling tiling;
} map_job;

typedef struct {
  const int64_t *offset;  // of each operand and of the ramp
  int64_t rows, columns;
} map_tile;

static char *tile_data(const map_job *job, const map_tile *tile, int operand) {
  return job->ports[operand].data + tile->offset[operand] * job->ports[operand].size;
}

static bool is_dense(const map_job *job, const map_tile *tile, int operand) {
  return job->tiling.column_stride[operand] == 1 &&
         (tile->rows == 1 || job->tiling.row_stride[operand] == tile->columns);
}

static bool is_uniform(const map_job *job, const map_tile *tile, int operand) {
  return job->tiling.column_stride[operand] == 0 &&
         (tile->rows == 1 || job->tiling.row_stride[operand] == 0);
}

// Whether the operand's own memory is a strip of the compute type.
static bool is_direct(const map_job *job, const map_tile *tile, int operand) {
  return job->ports[operand].conversion.count == 0 && is_dense(job, tile, operand);
}

// ---- Moving a tile between an operand and a buffer

// Whether steps of `*stride` lead through the whole tile.
static bool is_one_run(const map_job *job, const map_tile *tile, int operand, int64_t *stride) {
  *stride = job->tiling.column_stride[operand];
  return tile->rows == 1 || job->tiling.row_stride[operand] == *stride * tile->columns;
}

// Copies a tile, unconverted, between its operand and `dense`. `side` is the operand's in the copy.
static void copy_tile(const map_job *job, const map_tile *tile, int operand, int side, char *to,
                      const char *from) {
  const int64_t size = job->ports[operand].size;
  const int64_t dense[] = {tile->columns, 1};
  const int64_t strided[] = {job->tiling.row_stride[operand], job->tiling.column_stride[operand]};
  fh_nest nest;
  fh_nest_init(&nest, 2, (int64_t[]){tile->rows, tile->columns});
  fh_nest_add(&nest, side == FH_COPIER_TO ? strided : dense, size);
  fh_nest_add(&nest, side == FH_COPIER_FROM ? strided : dense, size);
  fh_copier copier;
  fh_copier_init(&copier, &nest, (int)size, 0);
  fh_copier_run(&copier, to, from, 0, copier.tile_count);
}

// Repeats the buffer's first element, to make it the strip of `value`. One vector of it is enough
// for the kernels, but not for a store.
static fh_strip spread(const map_job *job, int value, char *buffer) {
  uint64_t word = 0;
  memcpy(&word, buffer, sizeof word);
  word &= UINT64_MAX >> (64 - 8 * job->size);
  for (int64_t bits = 8 * job->size; bits < 64; bits *= 2) word |= word << bits;
  const bool uniform = !(job->stored >> value & 1);
  const int64_t bytes = uniform ? FH_MAX_VECTOR_BYTES : job->buffer_pitch;
  for (int64_t i = 0; i < bytes; i += FH_MAX_VECTOR_BYTES) {
    const uint64_t words[] = {word, word, word, word, word, word, word, word};
    memcpy(buffer + i, words, FH_MAX_VECTOR_BYTES);
  }
  return (fh_strip){buffer, uniform};
}

// `spare`, here and below, is a buffer that no value uses.
static fh_strip load(const map_job *job, const map_tile *tile, int value, char *buffer,
                     char *spare) {
  const int operand = job->program->code[value].a;
  const port *in = &job->ports[operand];
  const char *data = tile_data(job, tile, operand);
  // An input that is stored as it is must outlast the stores before that one.
  const bool must_outlast =
      job->stored >> value & 1 && job->operand_count - job->program->input_count > 1;
  if (is_direct(job, tile, operand) && !must_outlast) return (fh_strip){data, false};
  if (is_uniform(job, tile, operand)) {
    fh_cpu_widen(&in->conversion, buffer, data, 1, 1);
    return spread(job, value, buffer);
  }
  const int64_t count = tile->rows * tile->columns;
  int64_t stride;
  if (is_one_run(job, tile, operand, &stride)) {
    fh_cpu_widen(&in->conversion, buffer, data, stride, count);
  } else if (in->conversion.count == 0) {
    copy_tile(job, tile, operand, FH_COPIER_FROM, buffer, data);
  } else {
    copy_tile(job, tile, operand, FH_COPIER_FROM, spare, data);
    fh_cpu_widen(&in->conversion, buffer, spare, 1, count);
  }
  return (fh_strip){buffer, false};
}

static void store(const map_job *job, const map_tile *tile, int operand, const char *strip,
                  char *spare) {
  const port *out = &job->ports[operand];
  char *data = tile_data(job, tile, operand);
  const int64_t count = tile->rows * tile->columns;
  const bool streams = job->streams && is_dense(job, tile, operand);
  int64_t stride;
  if (!streams && is_one_run(job, tile, operand, &stride)) {
    fh_cpu_narrow(&out->conversion, data, stride, strip, count);
    return;
  }
  if (out->conversion.count > 0) {
    fh_cpu_narrow(&out->conversion, spare, 1, strip, count);
    strip = spare;
  }
  if (streams) {
    job->copy_kernels->runs(data, strip, &(fh_plane){1, 1, count * out->size, .stream = true});
  } else {
    copy_tile(job, tile, operand, FH_COPIER_TO, data, strip);
  }
}

static fh_strip ramp(const map_job *job, const map_tile *tile, char *buffer, int64_t *spare) {
  const int number = job->operand_count;
  const int64_t down = job->tiling.row_stride[number], across = job->tiling.column_stride[number];
  const int64_t origin = job->program->ramp_origin + tile->offset[number];
  for (int64_t row = 0, columns = tile->columns; row < tile->rows; row++) {
    for (int64_t i = 0; i < columns; i++)
      spare[row * columns + i] = origin + row * down + i * across;
  }
  const fh_conversion conversion = fh_cpu_conversion(job->program->compute, ACL_INT64);
  fh_cpu_widen(&conversion, buffer, spare, 1, tile->rows * tile->columns);
  return (fh_strip){buffer, false};
}

// ---- Running tiles

// What a task keeps from one tile to the next.
typedef struct {
  fh_strip values[FH_MAP_MAX_LENGTH];
  int64_t offset[FH_MAP_MAX_LENGTH];  // from which each load took its value
  int64_t rows, columns;
} map_state;

static void interpret(const map_job *job, const map_tile *tile, map_state *state, char *buffers) {
  fh_strip *values = state->values;
  const bool same_size = tile->rows == state->rows && tile->columns == state->columns;
  state->rows = tile->rows;
  state->columns = tile->columns;
  const fh_map_program *program = job->program;
  const int first_output = program->input_count;
  const size_t bytes = tile->rows * tile->columns * job->size;
  char *const spare = buffers + program->length * job->buffer_pitch;

  for (int value = 0; value < program->length; value++) {
    const fh_map_instruction step = program->code[value];
    char *out = buffers + value * job->buffer_pitch;
    if (step.op == FH_MAP_LOAD) {
      // An input that is broadcast from tile to tile is still in its buffer.
      if (same_size && tile->offset[step.a] == state->offset[value]) continue;
      state->offset[value] = tile->offset[step.a];
      values[value] = load(job, tile, value, out, spare);
    } else if (step.op == FH_MAP_RAMP) {
      values[value] = ramp(job, tile, out, (int64_t *)spare);
    } else if (step.op != FH_MAP_CONSTANT) {
      const bool finishes = value == program->results[0] &&
                            first_output + 1 == job->operand_count && !job->streams &&
                            is_direct(job, tile, first_output);
      if (finishes) out = tile_data(job, tile, first_output);
      job->kernels->ops[step.op](out, bytes, &values[step.a], &values[step.b], &values[step.c]);
      if (finishes) return;
      values[value] = (fh_strip){out, false};
    }
  }
  for (int operand = first_output; operand < job->operand_count; operand++) {
    store(job, tile, operand, values[program->results[operand - first_output]].data, spare);
  }
}

static void fuse(const map_job *job, const map_tile *tile) {
  char *rows[FH_MAP_MAX_OPERANDS];
  for (int i = 0; i < job->operand_count; i++) rows[i] = tile_data(job, tile, i);
  for (int64_t done = 0;;) {
    job->fused(rows, tile->columns, job->streams);
    if (++done == tile->rows) return;
    for (int i = 0; i < job->operand_count; i++)
      rows[i] += job->tiling.row_stride[i] * job->ports[i].size;
  }
}

static map_tile tile_at(const fh_map_tiling *tiling, const fh_cursor *cursor) {
  const int64_t down = cursor->index[cursor->rank - 2], across = cursor->index[cursor->rank - 1];
  return (map_tile){cursor->offset,
                    fh_min(tiling->tile_rows, tiling->rows - down * tiling->tile_rows),
                    fh_min(tiling->tile_columns, tiling->columns - across * tiling->tile_columns)};
}

static void run_interpreted(void *context, int64_t begin, int64_t end, void *scratch) {
  const map_job *job = context;
  const fh_nest *tiles = &job->tiling.tiles;
  map_state state;
  state.rows = state.columns = 0;
  for (int value = 0; value < job->program->length; value++) {
    const fh_map_instruction step = job->program->code[value];
    if (step.op != FH_MAP_CONSTANT) continue;
    char *buffer = (char *)scratch + value * job->buffer_pitch;
    memcpy(buffer, &job->program->constants[step.a], sizeof(uint64_t));
    state.values[value] = spread(job, value, buffer);
  }
  fh_cursor cursor;
  fh_cursor_seek(&cursor, tiles, tiles->rank, begin);
  for (int64_t i = begin; i < end; i++) {
    if (i > begin) fh_cursor_next(&cursor, tiles);
    const map_tile tile = tile_at(&job->tiling, &cursor);
    interpret(job, &tile, &state, scratch);
  }
  if (job->streams) job->copy_kernels->fence();
}

static void run_fused(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const map_job *job = context;
  const fh_nest *tiles = &job->tiling.tiles;
  fh_cursor cursor;
  fh_cursor_seek(&cursor, tiles, tiles->rank, begin);
  for (int64_t i = begin; i < end; i++) {
    if (i > begin) fh_cursor_next(&cursor, tiles);
    const map_tile tile = tile_at(&job->tiling, &cursor);
    fuse(job, &tile);
  }
  if (job->streams) job->copy_kernels->fence();
}

// ---- Preparing a step

static const fh_map_kernels *kernels_for(fh_dtype compute, fh_isa isa) {
  if (fh_dtype_is_float(compute)) return compute == ACL_DOUBLE ? fh_map_f64[isa] : fh_map_f32[isa];
  return compute == ACL_INT64 ? fh_map_i64[isa] : fh_map_i32[isa];
}

static fh_fused_kernel *find_binary(const map_job *job, const fh_map_fused_kernels *kernels,
                                    fh_dtype dtype) {
  const fh_map_program *program = job->program;
  if (program->length != 3 || program->input_count != 2 || job->operand_count != 3) return NULL;
  const fh_map_instruction last = program->code[2];
  const bool fits = program->results[0] == 2 && last.a == 0 && last.b == 1 && last.op <= FH_MAP_MUL;
  const int64_t *stride = job->tiling.column_stride;
  if (!fits || stride[0] != 1 || stride[2] != 1 || job->tiling.columns < SHORTEST_FUSED_ROW)
    return NULL;
  if (stride[1] == 0) return kernels->binary_repeating[dtype][last.op];
  // With nothing to convert, the interpreter takes many short rows in one call.
  if (dtype == ACL_FLOAT && job->tiling.columns < FH_MAP_SHORT_ROW) return NULL;
  return stride[1] == 1 ? kernels->binary[dtype][last.op] : NULL;
}

// Fused kernels take dense rows, or interleaved pairs of them, that all have one dtype.
static fh_fused_kernel *find_fused(const map_job *job, const fh_step *step, fh_isa isa) {
  const fh_map_pattern pattern = job->program->pattern;
  const fh_dtype dtype = step->operands[0].view.dtype;
  if (job->program->compute != ACL_FLOAT) return NULL;
  const int64_t stride = pattern == FH_MAP_ROTATION_OF_NEIGHBOURS ? 2 : 1;
  for (int i = 0; i < job->operand_count; i++) {
    if (step->operands[i].view.dtype != dtype) return NULL;
    if (pattern != FH_MAP_UNNAMED && job->tiling.column_stride[i] != stride) return NULL;
  }
  if (pattern == FH_MAP_UNNAMED) return find_binary(job, fh_map_fused[isa], dtype);
  return fh_map_fused[isa]->named[dtype][pattern];
}

// Streaming would only evict an output that is being read too.
static bool should_stream(const map_job *job, int64_t count, int64_t bytes_each) {
  if ((double)count * (double)bytes_each < STREAMING_BYTES) return false;
  for (int in = 0; in < job->program->input_count; in++) {
    for (int out = job->program->input_count; out < job->operand_count; out++) {
      if (job->ports[in].data == job->ports[out].data) return false;
    }
  }
  return true;
}

// The most elements that a tile may have: a power of two.
static int64_t tile_limit(const map_job *job) {
  const fh_map_program *program = job->program;
  if (job->fused) return LARGEST_TILE;
  // Transposing needs long runs in both directions more than it needs L1.
  if (job->tiling.transposes) return program->length < 16 ? LARGEST_TILE : LARGEST_TILE / 4;
  const int64_t rows = job->tiling.columns < FH_MAP_SHORT_ROW ? job->tiling.rows : 1;
  const map_tile typical = {NULL, rows, job->tiling.columns};
  int buffers = program->length > 1 && !is_direct(job, &typical, program->input_count);
  for (int value = 0; value < program->length; value++) {
    const fh_map_instruction step = program->code[value];
    if (step.op == FH_MAP_LOAD) {
      buffers += !is_direct(job, &typical, step.a) && !is_uniform(job, &typical, step.a);
    } else {
      buffers += step.op != FH_MAP_CONSTANT && value + 1 < program->length;
    }
  }
  int64_t elements = job->streams ? STREAMED_TILE : LARGEST_TILE;
  while (elements * job->size * buffers > BUFFER_BUDGET && elements > 128) elements /= 2;
  return elements;
}

// Roughly, and only to decide how finely to share the work.
static double nanoseconds_each(const fh_map_program *program, int64_t bytes_each) {
  double time = 0.012 * (double)bytes_each;
  for (int value = 0; value < program->length; value++) {
    const fh_map_op op = program->code[value].op;
    time += op >= FH_MAP_POW ? 0.2 : op >= FH_MAP_RAMP ? 0.03 : 0;
  }
  return time;
}

static void prepare_interpreter(map_job *job, const fh_step *step, fh_isa isa) {
  const fh_map_program *program = job->program;
  job->kernels = kernels_for(program->compute, isa);
  job->stored = 0;
  for (int i = 0; i < step->operand_count; i++) {
    const fh_dtype dtype = step->operands[i].view.dtype;
    if (i < program->input_count) {
      job->ports[i].conversion = fh_cpu_conversion(program->compute, dtype);
    } else {
      job->ports[i].conversion = fh_cpu_conversion(dtype, program->compute);
      job->stored |= UINT64_C(1) << program->results[i - program->input_count];
    }
  }
}

void fh_cpu_map(const fh_step *step, const fh_cpu_context *context) {
  const fh_map_program *program = step->params;
  const fh_isa isa = fh_cpu_isa();
  map_job job;
  job.program = program;
  job.copy_kernels = fh_copy_kernels[isa];
  job.operand_count = step->operand_count;
  job.size = fh_dtype_size(program->compute);
  int64_t bytes_each = 0;
  for (int i = 0; i < step->operand_count; i++) {
    job.ports[i].data = fh_view_data(&step->operands[i].view, context->bases);
    job.ports[i].size = fh_dtype_size(step->operands[i].view.dtype);
    bytes_each += job.ports[i].size;
  }

  fh_map_choose_plane(&job.tiling, step);
  job.streams = should_stream(&job, fh_nest_count(&job.tiling.tiles), bytes_each);
  job.fused = find_fused(&job, step, isa);
  if (!job.fused) prepare_interpreter(&job, step, isa);
  fh_map_cut_tiles(&job.tiling, tile_limit(&job));
  const int64_t elements = job.tiling.tile_rows * job.tiling.tile_columns;
  // The extra line keeps the buffers out of one another's cache sets.
  job.buffer_pitch = fh_round_up(elements * job.size, FH_MAX_VECTOR_BYTES) + FH_MAX_VECTOR_BYTES;

  const int64_t tiles = fh_nest_count(&job.tiling.tiles);
  if (tiles == 1 && job.fused) {
    static const int64_t origin[FH_MAP_MAX_OPERANDS];
    fuse(&job, &(map_tile){origin, job.tiling.tile_rows, job.tiling.tile_columns});
    return;
  }
  const int64_t grain =
      tiles == 1 ? 1 : fh_grain_for((double)elements * nanoseconds_each(program, bytes_each));
  fh_parallel_for(tiles, grain, job.fused ? run_fused : run_interpreted, &job);
}
