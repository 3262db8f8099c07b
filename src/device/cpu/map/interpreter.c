// Interprets a program once for each tile. Every value is a dense strip of its type: in the operand
// itself where that is possible, and otherwise in an L1 buffer. Strides, broadcasting and dtypes
// are thus the business of loads and stores alone.
#include <string.h>

#include "base/arith.h"
#include "device/cpu/copy/copier.h"
#include "device/cpu/map/job.h"
#include "device/cpu/map/kernels/random.h"
#include "map/limits.h"

FH_KERNEL_TABLES(fh_map_kernels, fh_map_functions);
FH_KERNEL_TABLES(fh_fused_kernels, fh_map_fused);
FH_KERNEL_TABLES(fh_random_kernels, fh_random);

enum {
  // What a tile's buffers may take together: half of a small L1.
  BUFFER_BUDGET = 16 << 10,
  // Short turns of loading and of streaming out overlap with each other.
  STREAMED_TILE = 1024,
  SMALLEST_TILE = 128,
  RANDOM_GROUP = FH_BLOCKS_AT_ONCE * FH_WORDS_PER_BLOCK,
};

static bool is_dense(const fh_map_job *job, const fh_map_tile *tile, int operand) {
  return job->tiling.column_stride[operand] == 1 &&
         (tile->rows == 1 || job->tiling.row_stride[operand] == tile->columns);
}

static bool is_uniform(const fh_map_job *job, const fh_map_tile *tile, int operand) {
  return job->tiling.column_stride[operand] == 0 &&
         (tile->rows == 1 || job->tiling.row_stride[operand] == 0);
}

// Whether the operand's own memory is a strip of its value's type.
static bool is_direct(const fh_map_job *job, const fh_map_tile *tile, int operand) {
  return job->operands[operand].conversion.count == 0 && is_dense(job, tile, operand);
}

// ---- Moving a tile between an operand and a buffer

// Whether steps of `*stride` lead through the whole tile.
static bool is_one_run(const fh_map_job *job, const fh_map_tile *tile, int operand,
                       int64_t *stride) {
  *stride = job->tiling.column_stride[operand];
  return tile->rows == 1 || job->tiling.row_stride[operand] == *stride * tile->columns;
}

// Copies a tile, unconverted, between its operand and `dense`. `side` is the operand's in the copy.
static void copy_tile(const fh_map_job *job, const fh_map_tile *tile, int operand, int side,
                      char *to, const char *from) {
  const int64_t size = job->operands[operand].size;
  const int64_t dense[] = {tile->columns * size, size};
  const int64_t strided[] = {job->tiling.row_stride[operand] * size,
                             job->tiling.column_stride[operand] * size};
  const int64_t *target = side == FH_COPIER_TO ? strided : dense;
  const int64_t *source = side == FH_COPIER_FROM ? strided : dense;
  fh_copy_matrix(
      to, from,
      (fh_plane){tile->rows, tile->columns, size, target[0], target[1], source[0], source[1]});
}

static uint64_t converted_element(const fh_conversion *conversion, const void *element) {
  uint64_t word = 0;
  fh_cpu_widen(conversion, &word, element, 1, 1);
  return word;
}

static fh_strip uniform(char *buffer, uint64_t word, fh_dtype type) {
  if (fh_dtype_size(type) == 4) word = (uint32_t)word | word << 32;
  const uint64_t words[] = {word, word, word, word, word, word, word, word};
  memcpy(buffer, words, FH_MAX_VECTOR_BYTES);
  return (fh_strip){buffer, true};
}

// An input that is stored as it is must outlast the stores before that one.
static bool must_outlast(const fh_map_program *program, int place) {
  const int outputs = program->operand_count - program->input_count;
  for (int i = 1; i < outputs; i++) {
    if (program->results[i] == place) return true;
  }
  return false;
}

// `spare`, here and below, is a buffer that no value uses.
static fh_strip load(const fh_map_job *job, const fh_map_tile *tile, const fh_map_instruction *step,
                     char *buffer, char *spare) {
  const int operand = step->source;
  const fh_conversion *conversion = &job->operands[operand].conversion;
  const char *data = fh_tile_data(job, tile, operand);
  if (is_direct(job, tile, operand) && !must_outlast(job->program, step->to)) {
    return (fh_strip){data, false};
  }
  if (is_uniform(job, tile, operand)) {
    return uniform(buffer, converted_element(conversion, data), step->type);
  }
  const int64_t count = tile->rows * tile->columns;
  int64_t stride;
  if (is_one_run(job, tile, operand, &stride)) {
    fh_cpu_widen(conversion, buffer, data, stride, count);
  } else if (conversion->count == 0) {
    copy_tile(job, tile, operand, FH_COPIER_FROM, buffer, data);
  } else {
    copy_tile(job, tile, operand, FH_COPIER_FROM, spare, data);
    fh_cpu_widen(conversion, buffer, spare, 1, count);
  }
  return (fh_strip){buffer, false};
}

static void store(const fh_map_job *job, const fh_map_tile *tile, int operand, fh_strip strip,
                  char *spare) {
  const fh_map_operand *out = &job->operands[operand];
  char *data = fh_tile_data(job, tile, operand);
  const int64_t count = tile->rows * tile->columns;
  const bool dense = is_dense(job, tile, operand), streams = job->streams && dense;
  int64_t stride;
  if (strip.uniform) {
    char *filled = dense && !streams ? data : spare;
    const uint64_t word = converted_element(&out->conversion, strip.data);
    job->copy_kernels->repeat(filled, (const char *)&word, &(fh_plane){1, count, out->size});
    if (filled == data) return;
    strip.data = spare;
  } else if (!streams && is_one_run(job, tile, operand, &stride)) {
    fh_cpu_narrow(&out->conversion, data, stride, strip.data, count);
    return;
  } else if (out->conversion.count > 0) {
    fh_cpu_narrow(&out->conversion, spare, 1, strip.data, count);
    strip.data = spare;
  }
  if (streams) {
    const fh_plane run = {1, 1, count * out->size, .stream = true};
    job->copy_kernels->runs(data, strip.data, &run);
  } else {
    copy_tile(job, tile, operand, FH_COPIER_TO, data, strip.data);
  }
}

// Stores an output and the next at once if they alternate in memory, as a complex number's parts
// do.
static bool store_pair(const fh_map_job *job, const fh_map_tile *tile, int operand,
                       const fh_strip *const strips[2]) {
  for (int i = 0; i < 2; i++) {
    int64_t stride;
    if (!is_one_run(job, tile, operand + i, &stride) || stride != 2 || !strips[i] ||
        strips[i]->uniform || job->operands[operand + i].conversion.count > 0) {
      return false;
    }
  }
  char *data = fh_tile_data(job, tile, operand);
  const int64_t size = job->operands[operand].size;
  const fh_plane pairs = {tile->rows * tile->columns,
                          2,
                          size,
                          2 * size,
                          size,
                          size,
                          (intptr_t)strips[1]->data - (intptr_t)strips[0]->data};
  if (job->operands[operand + 1].size != size ||
      fh_tile_data(job, tile, operand + 1) != data + size || !fh_plane_weaves(&pairs)) {
    return false;
  }
  job->copy_kernels->transpose(data, strips[0]->data, &pairs);
  return true;
}

// `strips` has each output's value, or null if that is already in place. They are not copied:
// reloading one whole, just after its fields were set, waits for every streamed store before it.
static void store_all(const fh_map_job *job, const fh_map_tile *tile, const fh_strip *const *strips,
                      int count, char *spare) {
  const int first = job->program->input_count;
  for (int i = 0; i < count; i++) {
    if (i + 1 < count && store_pair(job, tile, first + i, &strips[i])) {
      i++;
    } else if (strips[i]) {
      store(job, tile, first + i, (fh_strip){strips[i]->data, strips[i]->uniform}, spare);
    }
  }
}

// ---- Values that no memory holds

static int64_t ramp_at(const fh_map_job *job, const fh_map_tile *tile, int operand, int64_t row) {
  return job->operands[operand].origin + tile->offset[operand] +
         row * job->tiling.row_stride[operand];
}

static void ramp(const fh_map_job *job, const fh_map_tile *tile, int operand, int64_t *to) {
  const int64_t across = job->tiling.column_stride[operand], columns = tile->columns;
  for (int64_t row = 0; row < tile->rows; row++) {
    const int64_t first = ramp_at(job, tile, operand, row);
#pragma GCC unroll 4
    for (int64_t i = 0; i < columns; i++) *to++ = first + i * across;
  }
}

static void random_words(const fh_map_job *job, const fh_map_tile *tile, int operand,
                         fh_sequence sequence, uint32_t *to, uint32_t *spare) {
  const int64_t across = job->tiling.column_stride[operand], columns = tile->columns;
  for (int64_t row = 0; row < tile->rows; row++, to += columns) {
    const int64_t first = ramp_at(job, tile, operand, row), skipped = first % FH_WORDS_PER_BLOCK;
    if (across == 1) {
      const int64_t blocks = fh_round_up(skipped + columns, RANDOM_GROUP) / FH_WORDS_PER_BLOCK;
      fh_random[job->isa]->blocks(spare, sequence, first / FH_WORDS_PER_BLOCK, blocks);
      memcpy(to, spare + skipped, columns * sizeof *to);
      continue;
    }
    for (int64_t i = 0, at = first; i < columns; i++, at += across) {
      to[i] = fh_random_block(sequence, at / FH_WORDS_PER_BLOCK).v[at % FH_WORDS_PER_BLOCK];
    }
  }
}

// ---- Running tiles

// What a task keeps from one tile to the next, by place.
typedef struct {
  fh_strip strips[FH_MAP_MOST_PLACES];
  int64_t offset[FH_MAP_MOST_PLACES];  // from which a load took its value
  int64_t rows, columns;
  char *buffers;
} task_state;

// Applies a cast or a function. Values that are uniform give one that is, in `buffer`; any others
// give theirs in `out`.
static fh_strip apply(const fh_map_job *job, const fh_map_instruction *step, const fh_strip *strips,
                      int64_t count, char *buffer, char *out) {
  const fh_strip in[] = {strips[step->takes[0]], strips[step->takes[1]], strips[step->takes[2]]};
  const bool all_uniform = in[0].uniform && in[1].uniform && in[2].uniform;
  if (step->op == FH_MAP_CAST) {
    const fh_conversion cast = fh_cpu_conversion(step->type, step->from);
    if (all_uniform) return uniform(buffer, converted_element(&cast, in[0].data), step->type);
    fh_cpu_widen(&cast, out, in[0].data, 1, count);
    return (fh_strip){out, false};
  }
  if (all_uniform) out = buffer;
  const int64_t bytes = all_uniform ? FH_MAX_VECTOR_BYTES : count * fh_dtype_size(step->type);
  fh_map_functions[job->isa]->of[step->op][step->from](out, bytes, in);
  return (fh_strip){out, all_uniform};
}

static fh_sequence sequence_of(const fh_map_instruction *step, const fh_strip *strips) {
  fh_sequence sequence = {.draw = (uint32_t)step->bits};
  memcpy(&sequence.seed, strips[step->takes[0]].data, sizeof sequence.seed);
  memcpy(&sequence.offset, strips[step->takes[1]].data, sizeof sequence.offset);
  return sequence;
}

static bool is_written_directly(const fh_map_job *job, const fh_map_tile *tile, int operand) {
  return !job->streams && is_direct(job, tile, operand);
}

// Whether the last instruction can put its value straight in the only output.
static bool finishes_in_place(const fh_map_job *job, const fh_map_tile *tile) {
  const fh_map_program *program = job->program;
  return program->input_count + 1 == program->operand_count &&
         is_written_directly(job, tile, program->input_count);
}

// Whether the tile has the size of the one before.
static bool begin_tile(task_state *state, const fh_map_tile *tile) {
  if (tile->rows == state->rows && tile->columns == state->columns) return true;
  state->rows = tile->rows;
  state->columns = tile->columns;
  return false;
}

// An input that is broadcast from tile to tile is still in its buffer.
FH_INLINE void refresh(const fh_map_job *job, const fh_map_tile *tile, task_state *state,
                       bool same_size, const fh_map_instruction *step, char *buffers) {
  if (same_size && tile->offset[step->source] == state->offset[step->to]) return;
  state->offset[step->to] = tile->offset[step->source];
  state->strips[step->to] = load(job, tile, step, buffers + step->to * job->buffer_pitch,
                                 buffers + job->program->place_count * job->buffer_pitch);
}

static void interpret(const fh_map_job *job, const fh_map_tile *tile, task_state *state,
                      char *buffers) {
  const fh_map_program *program = job->program;
  const bool is_first = state->rows == 0;
  const bool same_size = begin_tile(state, tile);
  char *const spare = buffers + program->place_count * job->buffer_pitch;

  const fh_map_instruction *last = &program->code[program->length - 1];
  for (const fh_map_instruction *step = program->code; step <= last; step++) {
    char *const buffer = buffers + step->to * job->buffer_pitch;
    fh_strip *const value = &state->strips[step->to];
    if (step->op == FH_MAP_LOAD) {
      refresh(job, tile, state, same_size, step, buffers);
    } else if (step->op == FH_MAP_ARGUMENT) {
      if (is_first) *value = uniform(buffer, job->arguments[step->source], step->type);
    } else if (step->op == FH_MAP_CONSTANT) {
      if (is_first) *value = uniform(buffer, step->bits, step->type);
    } else if (step->op == FH_MAP_RAMP) {
      ramp(job, tile, step->source, (int64_t *)buffer);
      *value = (fh_strip){buffer, false};
    } else if (step->op == FH_MAP_RANDOM) {
      random_words(job, tile, step->source, sequence_of(step, state->strips), (uint32_t *)buffer,
                   (uint32_t *)spare);
      *value = (fh_strip){buffer, false};
    } else {
      const bool finishes = step == last && finishes_in_place(job, tile);
      char *out = finishes ? fh_tile_data(job, tile, program->input_count) : buffer;
      *value = apply(job, step, state->strips, tile->rows * tile->columns, buffer, out);
      if (finishes && !value->uniform) return;
    }
  }
  const fh_strip *results[FH_MAP_MAX_OPERANDS];
  const int outputs = program->operand_count - program->input_count;
  for (int i = 0; i < outputs; i++) results[i] = &state->strips[program->results[i]];
  store_all(job, tile, results, outputs, spare);
}

// The same for a program whose functions have been compiled into one loop.
static void load_loop_and_store(const fh_map_job *job, const fh_map_tile *tile, task_state *state,
                                char *buffers) {
  const fh_map_program *program = job->program;
  const bool same_size = begin_tile(state, tile);
  fh_strip in[FH_MAP_MAX_OPERANDS];
  for (const fh_map_instruction *step = program->code; step < program->code + program->length;
       step++) {
    if (step->op != FH_MAP_LOAD) continue;
    refresh(job, tile, state, same_size, step, buffers);
    in[step->source] = state->strips[step->to];
  }
  char *out[FH_MAP_MAX_OPERANDS];
  const int first = program->input_count, outputs = program->operand_count - first;
  fh_strip buffered[FH_MAP_MAX_OPERANDS];
  const fh_strip *results[FH_MAP_MAX_OPERANDS];
  for (int i = 0; i < outputs; i++) {
    const bool is_in_place = is_written_directly(job, tile, first + i);
    out[i] = is_in_place ? fh_tile_data(job, tile, first + i)
                         : buffers + program->results[i] * job->buffer_pitch;
    buffered[i] = (fh_strip){out[i]};
    results[i] = is_in_place ? NULL : &buffered[i];
  }
  fh_run_loop(job, out, tile->rows * tile->columns, in);
  store_all(job, tile, results, outputs, buffers + program->place_count * job->buffer_pitch);
}

static void run_tile(const fh_map_job *job, const fh_map_tile *tile, void *context) {
  task_state *state = context;
  (job->loop ? load_loop_and_store : interpret)(job, tile, state, state->buffers);
}

void fh_interpret_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  task_state state;
  state.rows = state.columns = 0;
  state.buffers = scratch;
  fh_visit_tiles(context, begin, end, run_tile, &state);
}

// ---- Preparing

// How many buffers a typical tile fills.
static int count_buffers(const fh_map_job *job) {
  const fh_map_program *program = job->program;
  const int64_t rows = job->tiling.columns < FH_MAP_SHORT_ROW ? job->tiling.rows : 1;
  const fh_map_tile typical = {NULL, rows, job->tiling.columns};
  int count = job->loop ? program->operand_count : program->place_count;
  for (int i = 0; i < program->length; i++) {
    const fh_map_instruction *step = &program->code[i];
    if (step->op == FH_MAP_LOAD) {
      count -= is_direct(job, &typical, step->source) || is_uniform(job, &typical, step->source);
    } else if (step->op == FH_MAP_ARGUMENT || step->op == FH_MAP_CONSTANT) {
      count -= !job->loop;
    } else if (i == program->length - 1) {
      count -= is_direct(job, &typical, program->input_count);
    }
  }
  return count;
}

// The most elements that a tile may have: a power of two.
static int64_t tile_limit(const fh_map_job *job, int64_t widest) {
  int64_t elements = FH_LARGEST_TILE;
  if (job->tiling.transposes) {
    // Transposing needs long runs in both directions more than it needs L1.
    if (job->program->length >= 16) elements /= 4;
  } else {
    const int64_t bytes_each = widest * count_buffers(job);
    if (job->streams) elements = STREAMED_TILE;
    while (elements * bytes_each > BUFFER_BUDGET && elements > SMALLEST_TILE) elements /= 2;
  }
  // The other half is for the spare buffer, which comes last and may hold wider elements.
  while (elements * widest * job->program->place_count > FH_SCRATCH_BYTES / 2) elements /= 2;
  return elements;
}

void fh_prepare_interpreter(fh_map_job *job, const fh_operand *operands) {
  const fh_map_program *program = job->program;
  fh_map_loop *const *loops = fh_map_fused[job->isa]->loops;
  job->loop = loops && program->looped ? loops[program->looped - 1] : NULL;
  int64_t widest = 1;
  for (int i = 0; i < program->length; i++) {
    const fh_map_instruction *step = &program->code[i];
    widest = fh_max(widest, fh_dtype_size(step->type));
  }
  for (int i = 0; i < program->operand_count; i++) {
    const fh_dtype stored = operands[i].view.dtype, type = program->ports[i].type;
    job->operands[i].conversion = i < program->input_count ? fh_cpu_conversion(type, stored)
                                                           : fh_cpu_conversion(stored, type);
  }
  fh_map_cut_tiles(&job->tiling, tile_limit(job, widest));
  const int64_t bytes = job->tiling.tile_rows * job->tiling.tile_columns * widest;
  // The extra line keeps the buffers out of one another's cache sets.
  job->buffer_pitch = fh_round_up(bytes, FH_MAX_VECTOR_BYTES) + FH_MAX_VECTOR_BYTES;
}
