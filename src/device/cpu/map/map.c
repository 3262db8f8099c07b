// The map driver: gives each member of a step to its program's fused kernel or to the interpreter,
// and shares out the work.
#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/map/job.h"
#include "device/cpu/streaming.h"

FH_KERNEL_TABLES(fh_fused_kernels, fh_map_fused);
FH_KERNEL_TABLES(fh_copy_kernel_table, fh_copy_kernels);

enum {
  // With fewer elements in a row of all its operands, a call for each row costs more than the
  // interpreter's buffers do.
  SHORTEST_FUSED_ROW = 144,
  // In a list, a member that takes less than this goes whole to one thread.
  SMALL_MEMBER_NANOSECONDS = 8 * FH_MIN_TASK_NANOSECONDS,
  CACHE_LINE = 64,
};

// ---- Fused kernels

static void fuse(const fh_map_job *job, const fh_map_tile *tile, void *unused) {
  (void)unused;
  const int count = job->program->operand_count;
  char *rows[FH_MAP_MAX_OPERANDS];
  for (int i = 0; i < count; i++) rows[i] = fh_tile_data(job, tile, i);
  fh_fused_call call = {rows, job->arguments, tile->columns, job->fused_dtype, job->repeats};
  for (int64_t done = 0;;) {
    call.stream = job->streams;
    for (int i = job->program->input_count; call.stream && i < count; i += job->operands_in_row) {
      call.stream = (uintptr_t)rows[i] % CACHE_LINE == 0;
    }
    job->fused(&call);
    if (++done == tile->rows) return;
    for (int i = 0; i < count; i++) rows[i] += job->tiling.row_stride[i] * job->operands[i].size;
  }
}

static void fuse_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  fh_visit_tiles(context, begin, end, fuse, scratch);
}

static bool lies_in_pairs(const fh_map_job *job) {
  const fh_nest *nest = &job->tiling.tiles;
  for (int i = 0; i < nest->operand_count; i += 2) {
    const fh_map_operand *first = &job->operands[i];
    if (job->tiling.column_stride[i] != 2 || first[1].data != first->data + first->size)
      return false;
    for (int axis = 0; axis < nest->rank; axis++) {
      if (nest->stride[i][axis] != nest->stride[i + 1][axis]) return false;
    }
  }
  return true;
}

// Sets the inputs that repeat.
static bool lies_in_rows(fh_map_job *job, const fh_fused_kernel *kernel) {
  for (int i = 0; i < job->program->operand_count; i++) {
    if (job->tiling.column_stride[i] == 1 || kernel->uniforms >> i & 1) continue;
    if (job->tiling.column_stride[i] != 0 || !kernel->may_repeat ||
        i >= job->program->input_count) {
      return false;
    }
    job->repeats |= 1U << i;
  }
  return true;
}

static bool overwrites_too_soon(const fh_map_job *job, const uint32_t *read_after) {
  const int inputs = job->program->input_count;
  for (int out = inputs; read_after && out < job->program->operand_count; out++) {
    for (uint32_t late = read_after[out - inputs]; late; late &= late - 1) {
      if (job->operands[__builtin_ctz(late)].data == job->operands[out].data) return true;
    }
  }
  return false;
}

static bool has_short_rows(const fh_map_job *job) {
  const fh_map_program *program = job->program;
  if (job->tiling.rows == 1) return false;
  // With one function and nothing to move, the interpreter takes many short rows in one call.
  bool is_bare = program->length == program->input_count + 1 && job->fused_dtype == ACL_FLOAT &&
                 job->repeats == 0;
  for (int i = 0; i < program->operand_count; i++) {
    is_bare &= job->tiling.row_stride[i] == 0 || job->tiling.row_stride[i] == job->tiling.columns;
  }
  return is_bare ? job->tiling.columns < FH_MAP_SHORT_ROW
                 : job->tiling.columns * program->operand_count < SHORTEST_FUSED_ROW;
}

static bool has_one_value(const fh_view *view) {
  for (int axis = 0; axis < view->rank; axis++) {
    if (view->shape[axis] > 1 && view->stride[axis] != 0) return false;
  }
  return true;
}

static void load_uniforms(fh_map_job *job, const fh_operand *operands, uint32_t uniforms) {
  for (; uniforms; uniforms &= uniforms - 1) {
    const int i = __builtin_ctz(uniforms);
    const fh_conversion conversion = fh_cpu_conversion(ACL_FLOAT, operands[i].view.dtype);
    fh_cpu_widen(&conversion, &job->uniforms[i], job->operands[i].data, 1, 1);
    job->operands[i].data = (char *)&job->uniforms[i];
  }
}

static fh_fused_rows *find_fused(fh_map_job *job, const fh_operand *operands) {
  const fh_dtype dtype = job->fused_dtype = operands[job->program->input_count].view.dtype;
  const fh_fused_kernel *const *kernels = fh_map_fused[job->isa]->numbered;
  if (!kernels || !job->program->fused || !fh_dtype_in(dtype, FH_FLOATS)) return NULL;
  const fh_fused_kernel *kernel = kernels[job->program->fused - 1];
  for (int i = 0; i < job->program->operand_count; i++) {
    const fh_view *view = &operands[i].view;
    if (kernel->uniforms >> i & 1 ? !has_one_value(view) : view->dtype != dtype) return NULL;
  }
  job->repeats = 0;
  job->operands_in_row = kernel->has_pairs ? 2 : 1;
  const bool fits = kernel->has_pairs ? lies_in_pairs(job) : lies_in_rows(job, kernel);
  if (!fits || has_short_rows(job) || overwrites_too_soon(job, kernel->read_after)) return NULL;
  load_uniforms(job, operands, kernel->uniforms);
  return kernel->on[dtype == ACL_FLOAT ? 0 : dtype == ACL_FLOAT16 ? 1 : 2];
}

// ---- One member

typedef struct {
  const fh_map *map;
  const fh_operand *operands;
  char *const *bases;
} member_list;

// Streaming would only evict an output that is being read too.
static bool should_stream(const fh_map_job *job, const fh_operand *operands, int64_t bytes_each) {
  const int64_t count = fh_nest_count(&job->tiling.tiles);
  if ((double)count * (double)bytes_each < FH_STREAMING_BYTES) return false;
  int64_t bytes = 0;
  for (int i = 0; i < job->program->operand_count; i++) {
    if (operands[i].access) bytes += fh_distinct_bytes(&operands[i].view);
  }
  if (bytes < FH_STREAMING_BYTES) return false;
  for (int in = 0; in < job->program->load_count; in++) {
    for (int out = job->program->input_count; out < job->program->operand_count; out++) {
      if (job->operands[in].data == job->operands[out].data) return false;
    }
  }
  return true;
}

// Roughly, and only to decide how finely to share the work.
static double nanoseconds_each(const fh_map_program *program, int64_t bytes_each) {
  return program->nanoseconds + 0.012 * (double)bytes_each;
}

// With `scratch`, this is a task itself, and does all the work.
static void run_member(const member_list *list, int64_t member, void *scratch) {
  const fh_map_program *program = list->map->program;
  const fh_operand *operands = list->operands + member * program->operand_count;
  fh_map_job job;
  job.program = program;
  job.arguments = list->map->arguments + member * program->argument_count;
  job.isa = fh_cpu_isa();
  job.copy_kernels = fh_copy_kernels[job.isa];
  int64_t bytes_each = 0;
  for (int i = 0; i < program->operand_count; i++) {
    const fh_view *view = &operands[i].view;
    job.operands[i].data = operands[i].access ? fh_view_data(view, list->bases) : NULL;
    job.operands[i].origin = view->offset;
    bytes_each += job.operands[i].size = fh_dtype_size(view->dtype);
  }
  fh_map_choose_plane(&job.tiling, program, operands);
  job.streams = should_stream(&job, operands, bytes_each);
  job.fused = find_fused(&job, operands);
  if (job.fused) {
    fh_map_cut_tiles(&job.tiling, FH_LARGEST_TILE);
  } else {
    fh_prepare_interpreter(&job, operands);
  }

  fh_task *const task = job.fused ? fuse_tiles : fh_interpret_tiles;
  const int64_t tiles = fh_nest_count(&job.tiling.tiles);
  const int64_t rows = job.tiling.tile_rows, columns = job.tiling.tile_columns;
  if (tiles == 1 && job.fused) {
    static const int64_t origin[FH_MAP_MAX_OPERANDS];
    return fuse(&job, &(fh_map_tile){origin, rows, columns}, NULL);
  }
  job.scattered = tiles > 1 ? fh_scattered_operands(&job) : 0;
  if (scratch) {
    task(&job, 0, tiles, scratch);
  } else {
    const double each = (double)(rows * columns) * nanoseconds_each(program, bytes_each);
    fh_parallel_for(tiles, tiles == 1 ? 1 : fh_grain_for(each), task, &job);
  }
}

// ---- Lists

static double nanoseconds_of(const member_list *list, int64_t member) {
  const fh_map_program *program = list->map->program;
  const fh_view *view = &list->operands[(member + 1) * program->operand_count - 1].view;
  const int64_t bytes_each = (int64_t)program->operand_count * fh_dtype_size(view->dtype);
  return 100 + (double)fh_view_count(view) * nanoseconds_each(program, bytes_each);
}

static void run_small_members(void *context, int64_t begin, int64_t end, void *scratch) {
  for (int64_t member = begin; member < end; member++) {
    if (nanoseconds_of(context, member) < SMALL_MEMBER_NANOSECONDS) {
      run_member(context, member, scratch);
    }
  }
}

static void run_map(const fh_step *step, const fh_cpu_context *context) {
  member_list list = {step->params, step->operands, context->bases};
  const int32_t count = fh_map_member_count(step);
  if (count == 1) return run_member(&list, 0, NULL);
  double left = 0;
  for (int32_t member = 0; member < count; member++) {
    const double nanoseconds = nanoseconds_of(&list, member);
    if (nanoseconds < SMALL_MEMBER_NANOSECONDS) {
      left += nanoseconds;
    } else {
      run_member(&list, member, NULL);
    }
  }
  fh_parallel_for(count, fh_grain_for(left / count), run_small_members, &list);
}

const fh_cpu_driver fh_cpu_map = {run_map};
