// The matrix product's driver: describes the step as a job, picks its kernels and runs its tasks.
#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/gemm/dot.h"
#include "device/cpu/gemm/job.h"
#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_gemm_engine, fh_gemm_fp32_engine);
FH_KERNEL_TABLES(fh_gemm_row_kernels, fh_gemm_rows);
FH_KERNEL_TABLES(fh_gemm_engine, fh_gemm_int8_engine);
FH_KERNEL_TABLES(fh_gemm_row_kernels, fh_gemm_integer_rows);
FH_KERNEL_TABLES(fh_dot_kernel_table, fh_dot_kernels);

#if defined(__x86_64__)
extern const fh_gemm_engine fh_gemm_bf16_engine_avx512bf16;
static const fh_gemm_engine *const bf16_engines[FH_ISA_COUNT] = {
    [FH_ISA_AVX512BF16] = &fh_gemm_bf16_engine_avx512bf16};
extern fh_gemm_streamer *const fh_gemm_fp8_streamers_avx512bf16[FH_DTYPE_LIMIT];
static fh_gemm_streamer *const *const fp8_streamers[FH_ISA_COUNT] = {
    [FH_ISA_AVX512BF16] = fh_gemm_fp8_streamers_avx512bf16};
extern const fh_gemm_byte_kernels fh_gemm_bytes_avx512bf16;
static const fh_gemm_byte_kernels *const byte_kernels[FH_ISA_COUNT] = {
    [FH_ISA_AVX512BF16] = &fh_gemm_bytes_avx512bf16};
#else
static const fh_gemm_byte_kernels *const byte_kernels[FH_ISA_COUNT];
static fh_gemm_streamer *const *const fp8_streamers[FH_ISA_COUNT];
static const fh_gemm_engine *const bf16_engines[FH_ISA_COUNT];
#endif

// An axis that is never stepped along counts as dense.
static int64_t stride_bytes(const fh_view *view, int axis, int64_t size) {
  return view->shape[axis] > 1 ? view->stride[axis] * size : size;
}

static void describe_operand(fh_gemm_job *job, int index, const fh_operand *operand,
                             char *const *bases) {
  static const int64_t no_strides[FH_MAX_RANK];
  const fh_view *view = &operand->view;
  if (!operand->access) {
    job->operands[index] = (fh_gemm_matrix){0};
    fh_nest_add(&job->batch_axes, no_strides, 0);
    return;
  }
  const int64_t size = fh_dtype_size(view->dtype);
  const int last = view->rank - 1, lines = index == FH_GEMM_B ? last : last - 1;
  job->operands[index] = (fh_gemm_matrix){
      .data = fh_view_data(view, bases),
      .dtype = view->dtype,
      .size = size,
      .row = stride_bytes(view, lines, size),
      .column = stride_bytes(view, lines == last ? last - 1 : last, size),
      .segment = view->rank > job->batch_axes.rank + 2 ? stride_bytes(view, last - 2, size) : 0,
  };
  fh_nest_add(&job->batch_axes, view->stride, size);
}

static void describe(fh_gemm_job *job, const fh_step *step, const fh_cpu_context *context) {
  const fh_view *out = &step->operands[FH_GEMM_OUT].view;
  const fh_operand *a = &step->operands[FH_GEMM_A];
  fh_nest_init(&job->batch_axes, out->rank - 2, out->shape);
  for (int i = 0; i < FH_GEMM_OPERAND_COUNT; i++) {
    describe_operand(job, i, &step->operands[i], context->bases);
  }
  job->batches = fh_nest_count(&job->batch_axes);
  job->rows = out->shape[out->rank - 2];
  job->columns = out->shape[out->rank - 1];
  job->segments = a->access ? fh_gemm_reduce_count(step) : 0;
  job->depth = a->access ? a->view.shape[a->view.rank - 1] : 1;
  job->params = *(const fh_gemm_params *)step->params;
  // The sums are then zero, and -0 is the one number that changes no addend.
  if (!a->access) job->params.alpha = job->operands[FH_GEMM_ADDEND].data ? -1 : 1;
  job->part_sums = context->shared_scratch;
  job->source = NULL;
  job->company = 1;
}

static void swap(int64_t *x, int64_t *y) {
  const int64_t old = *x;
  *x = *y;
  *y = old;
}

static void swap_operands(fh_gemm_job *job, int x, int y) {
  const fh_gemm_matrix old = job->operands[x];
  job->operands[x] = job->operands[y];
  job->operands[y] = old;
  for (int axis = 0; axis < job->batch_axes.rank; axis++) {
    swap(&job->batch_axes.stride[x][axis], &job->batch_axes.stride[y][axis]);
  }
}

// The transposed output is the product of the transposed factors, in the other order.
static void transpose(fh_gemm_job *job) {
  swap(&job->rows, &job->columns);
  swap_operands(job, FH_GEMM_A, FH_GEMM_B);
  swap_operands(job, FH_GEMM_ROW_SCALE, FH_GEMM_COLUMN_SCALE);
  for (int i = 0; i < FH_GEMM_OPERAND_COUNT; i++) {
    if (i != FH_GEMM_A && i != FH_GEMM_B) swap(&job->operands[i].row, &job->operands[i].column);
  }
}

// The cycles for a row-major walk of `rows` by `columns` outputs, roughly.
static double cost_of_walk(const fh_gemm_job *job, int64_t rows, int64_t columns,
                           const fh_gemm_matrix *left, const fh_gemm_matrix *right,
                           bool out_is_dense) {
  enum { SCATTER_CYCLES = 2, TRANSPOSE_CYCLES_PER_VECTOR = 6 };
  const double terms = (double)job->segments * (double)job->depth;
  const double vectors = (double)fh_ceil_div(columns, FH_GEMM_MAX_LANES);
  const double transposed = (left->column == left->size ? 0 : (double)rows / FH_GEMM_MAX_LANES) +
                            (right->row == right->size ? 0 : vectors);
  // A lone vector of columns leaves the multiplier waiting for its own results.
  return terms * ((double)rows * (vectors + 0.5) + transposed * TRANSPOSE_CYCLES_PER_VECTOR) +
         (out_is_dense ? 0 : (double)rows * (double)columns * SCATTER_CYCLES);
}

static bool is_better_transposed(const fh_gemm_job *job) {
  const fh_gemm_matrix *out = &job->operands[FH_GEMM_OUT];
  const fh_gemm_matrix *a = &job->operands[FH_GEMM_A], *b = &job->operands[FH_GEMM_B];
  return cost_of_walk(job, job->columns, job->rows, b, a, out->row == out->size) * 1.1 <
         cost_of_walk(job, job->rows, job->columns, a, b, out->column == out->size);
}

// Reading `b` unpacked saves a pass over it. The BF16 engine's doubled rate soon makes up for that,
// and sooner with FP8, which it widens faster.
static fh_gemm_method method_for(const fh_gemm_job *job, int64_t rows, int64_t columns,
                                 const fh_gemm_matrix *b) {
  enum { STREAMED_DEPTH = 8, STREAMED_ROWS = 16, STREAMED_BF16_ROWS = 6 };
  enum { DOTTED_DEPTH = 64, DOTTED_ROWS = 8, DOTTED_BF16_ROWS = 3 };
  if (!b->data || job->source || job->params.rounding != FH_GEMM_EXACT) return FH_GEMM_PACKED;
  const bool has_bf16 = job->engine->word_dtype == ACL_BF16;
  if (b->column == b->size && fh_dtype_in(b->dtype, FH_FLOATS) && job->depth >= DOTTED_DEPTH &&
      rows <= (has_bf16 ? DOTTED_BF16_ROWS : DOTTED_ROWS) && columns >= rows) {
    return FH_GEMM_DOTTED;
  }
  const int64_t most_rows = !has_bf16     ? STREAMED_ROWS
                            : b->size > 1 ? STREAMED_BF16_ROWS
                                          : FH_GEMM_STREAMED_FP8_ROWS;
  const int64_t fewest_columns = fh_min(rows * FH_GEMM_MAX_LANES, FH_GEMM_MAX_PANEL_COLUMNS);
  return b->row == b->size && job->depth >= STREAMED_DEPTH && rows <= most_rows &&
                 columns >= fewest_columns
             ? FH_GEMM_STREAMED
             : FH_GEMM_PACKED;
}

// Picks the kernels, the method, and which way round to multiply.
static void choose_route(fh_gemm_job *job) {
  const fh_isa isa = fh_cpu_isa();
  const fh_gemm_matrix *a = &job->operands[FH_GEMM_A], *b = &job->operands[FH_GEMM_B];
  const fh_gemm_engine *bf16 = bf16_engines[isa];
  const bool fits_bf16 = bf16 && a->data && job->params.rounding == FH_GEMM_EXACT &&
                         bf16->pack[a->dtype][0][0] && bf16->pack[b->dtype][0][0];
  job->engine = fits_bf16 ? bf16 : fh_gemm_fp32_engine[isa];
  job->kernels = fh_gemm_rows[isa];
  job->dots = fh_dot_kernels[isa];

  job->method = method_for(job, job->rows, job->columns, b);
  if (job->method == FH_GEMM_PACKED && b->data && !job->source) {
    job->method = method_for(job, job->columns, job->rows, a);
    if (job->method != FH_GEMM_PACKED || is_better_transposed(job)) transpose(job);
  }
  if (job->method != FH_GEMM_PACKED) job->engine = fh_gemm_fp32_engine[isa];
  if (job->method == FH_GEMM_STREAMED) {
    const bool is_fp8 = fp8_streamers[isa] && a->size == 1 && b->size == 1;
    job->stream = (is_fp8 ? fp8_streamers[isa] : job->kernels->stream)[b->dtype];
  }
}

static fh_gemm_method byte_method_for(const fh_gemm_job *job) {
  enum { FEW_ROWS = 12, LONG_RUN = 64, DEPTH_PER_ROW = 32 };
  enum { DOTTED_ROWS = FH_GEMM_BAND_ROWS / 2 };  // as fit in a band, at twice its depth
  const fh_gemm_matrix *a = &job->operands[FH_GEMM_A], *b = &job->operands[FH_GEMM_B];
  const int64_t rows = job->rows, columns = job->columns, depth = job->depth;
  // Packing such a B transposes it, which costs more than adding up the lanes of long sums.
  if (a->column == 1 && b->column == 1 && columns >= rows &&
      rows <= fh_min(DOTTED_ROWS, depth / DEPTH_PER_ROW)) {
    return FH_GEMM_DOTTED;
  }
  if (rows > FEW_ROWS || depth < LONG_RUN || columns < rows) return FH_GEMM_PACKED;
  return b->column == 1                       ? FH_GEMM_DOTTED
         : b->row == 1 && columns >= LONG_RUN ? FH_GEMM_STREAMED
                                              : FH_GEMM_PACKED;
}

static void choose_integer_route(fh_gemm_job *job) {
  const fh_isa isa = fh_cpu_isa();
  const fh_gemm_byte_kernels *bytes = byte_kernels[isa];
  job->engine = bytes ? &bytes->engine : fh_gemm_int8_engine[isa];
  job->kernels = fh_gemm_integer_rows[isa];
  job->method = bytes ? byte_method_for(job) : FH_GEMM_PACKED;
  if (job->method != FH_GEMM_PACKED) {
    job->stream = job->method == FH_GEMM_DOTTED ? bytes->dot : bytes->stream;
  } else if (is_better_transposed(job)) {
    transpose(job);
  }
}

static bool is_small(const fh_gemm_job *job) {
  enum { MAX_TERMS = 64 };  // beyond which it pays to fetch the next batch ahead
  return job->segments > 0 && job->segments * job->depth <= MAX_TERMS &&
         job->method == FH_GEMM_PACKED && job->row_blocks * job->column_blocks == 1 &&
         job->rows <= FH_GEMM_BAND_ROWS && job->columns <= FH_GEMM_MAX_PANEL_COLUMNS;
}

static double route_and_cut(fh_gemm_job *job) {
  job->stream = NULL;
  (job->operands[FH_GEMM_A].dtype == ACL_INT8 ? choose_integer_route : choose_route)(job);
  return fh_gemm_cut(job);
}

double fh_gemm_prepare(fh_gemm_job *job, const fh_step *step, const fh_cpu_context *context,
                       int64_t company) {
  describe(job, step, context);
  job->company = company;
  return route_and_cut(job);
}

static void run(fh_gemm_job *job) {
  const double task_nanoseconds = route_and_cut(job);
  fh_parallel_for(fh_gemm_task_count(job), fh_grain_for(task_nanoseconds),
                  is_small(job) ? fh_gemm_multiply_small : fh_gemm_multiply_blocks, job);
  if (job->parts == 1) return;
  const double row_nanoseconds = 0.1 * (double)(job->parts * job->part_sums_row);
  fh_parallel_for(job->batches * job->rows, fh_grain_for(row_nanoseconds), fh_gemm_join_parts, job);
}

static void run_gemm(const fh_step *step, const fh_cpu_context *context) {
  if (fh_cpu_gemm_by_dots(step, context)) return;
  fh_gemm_job job;
  describe(&job, step, context);
  run(&job);
}

void fh_cpu_gemm_reading(const fh_step *step, const fh_cpu_context *context,
                         const fh_gemm_source *source) {
  fh_gemm_job job;
  describe(&job, step, context);
  job.source = source;
  job.operands[FH_GEMM_B].dtype = source->dtype;
  run(&job);
}

const fh_cpu_driver fh_cpu_gemm = {run_gemm};
const fh_cpu_driver fh_cpu_int_gemm = {run_gemm};
