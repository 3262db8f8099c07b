#include "device/cpu/gemm/dot.h"

#include "device/cpu/gemm/dot_job.h"
#include "device/cpu/isa.h"
#include "prim/gemm.h"

FH_KERNEL_TABLES(fh_dot_kernel_table, fh_dot_kernels);

enum {
  MIN_DEPTH = 16,  // below this, adding up the lanes costs more than the products
  MAX_LINES = 16,  // above this, packing pays
};

// Which factor has the few lines. With B, the job computes the transposed product.
typedef struct {
  int few, many;            // operands
  int few_axis, many_axis;  // of `out`, and so of each factor; its other axis is K
} roles;

static bool is_contiguous(const fh_operand *operand, int axis) {
  return !operand->access || operand->view.stride[axis] == 1 || operand->view.shape[axis] == 1;
}

static bool suits(const fh_operand *operands, roles r) {
  const fh_view *x = &operands[r.few].view, *w = &operands[r.many].view;
  const int64_t depth = w->shape[r.few_axis];
  return x->shape[r.few_axis] <= MAX_LINES && fh_dot_job_fits(x->shape[r.few_axis], depth) &&
         depth >= MIN_DEPTH && fh_dtype_in(w->dtype, FH_FLOATS) &&
         is_contiguous(&operands[r.many], r.few_axis) &&
         is_contiguous(&operands[FH_GEMM_OUT], r.many_axis) &&
         is_contiguous(&operands[FH_GEMM_ADDEND], r.many_axis);
}

static void multiply(const fh_dot_job *job, const fh_dots *block, int64_t column, void *room) {
  (void)job, (void)column, (void)room;
  fh_dot_kernels[fh_cpu_isa()]->dots(block);
}

static void run(const fh_step *step, char *const *bases, roles r) {
  const fh_gemm_params *params = step->params;
  const fh_view *x = &step->operands[r.few].view, *w = &step->operands[r.many].view;
  const fh_view *out = &step->operands[FH_GEMM_OUT].view;
  const bool adds = step->operands[FH_GEMM_ADDEND].access;
  const fh_view *addend = adds ? &step->operands[FH_GEMM_ADDEND].view : out;
  fh_dot_job job;
  job.m = out->shape[r.few_axis];
  job.n = out->shape[r.many_axis];
  job.depth = w->shape[r.few_axis];
  fh_nest_init(&job.batches, out->rank - 2, out->shape);
  const fh_view *const views[] = {
      [FH_DOT_X] = x, [FH_DOT_W] = w, [FH_DOT_OUT] = out, [FH_DOT_ADDEND] = addend};
  for (int i = 0; i <= FH_DOT_ADDEND; i++) {
    fh_nest_add(&job.batches, views[i]->stride, fh_dtype_size(views[i]->dtype));
  }
  job.x = fh_view_data(x, bases);
  job.x_dtype = x->dtype;
  job.x_row = x->stride[r.few_axis];
  job.x_step = x->stride[r.many_axis];
  job.w = (fh_stored_rows){fh_view_data(w, bases), w->stride[r.many_axis] * fh_dtype_size(w->dtype),
                           w->dtype};
  job.ending = (fh_gemm_ending){
      .alpha = params->alpha,
      .beta = params->beta,
      .out = fh_view_data(out, bases),
      .out_row = out->stride[r.few_axis] * fh_dtype_size(out->dtype),
      .out_dtype = out->dtype,
      .addend = adds ? fh_view_data(addend, bases) : NULL,
      .addend_row = addend->stride[r.few_axis] * fh_dtype_size(addend->dtype),
      .addend_dtype = addend->dtype,
  };
  job.multiply = multiply;
  job.most_columns = job.n;
  fh_dot_job_run(&job);
}

bool fh_cpu_gemm_by_dots(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  const fh_view *out = &operands[FH_GEMM_OUT].view;
  if (!operands[FH_GEMM_A].access || operands[FH_GEMM_A].view.rank != out->rank ||
      operands[FH_GEMM_ROW_SCALE].access || operands[FH_GEMM_COLUMN_SCALE].access ||
      ((const fh_gemm_params *)step->params)->rounding != FH_GEMM_EXACT) {
    return false;
  }
  const int rows = out->rank - 2, columns = out->rank - 1;
  const roles r = out->shape[rows] <= out->shape[columns]
                      ? (roles){FH_GEMM_A, FH_GEMM_B, rows, columns}
                      : (roles){FH_GEMM_B, FH_GEMM_A, columns, rows};
  if (!suits(operands, r)) return false;
  run(step, context->bases, r);
  return true;
}
