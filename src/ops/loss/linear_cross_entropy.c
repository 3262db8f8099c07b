// Cross entropy on one shard of a vocabulary, with the product that gives its logits. The logits
// are made a tile at a time, unless the caller asks for them.

#include "base/arith.h"
#include "ops/loss/linear_cross_entropy.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/gemm.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/tiles.h"

// Enough rows or columns for a product to be bound by arithmetic.
enum { LEAST_TILE = 512 };

static bool expect_no_smoothing(fh_call *call, double smoothing) {
  return smoothing == 0 ? fh_call_ok(call)
                        : fh_refuse(call, "labelSmoothing is %g; only 0 is implemented", smoothing);
}

static bool expect_weight(fh_call *call, const fh_view *input, const fh_view *weight) {
  return fh_expect_shape(call, weight, 2, (int64_t[]){weight->shape[0], input->shape[1]});
}

// `column` becomes the view under the shape [rows, 1].
static bool expect_column(fh_call *call, const fh_view *view, int64_t rows, fh_view *column) {
  return fh_expect_shape_loosely(call, view, 2, (int64_t[]){rows, 1}, column);
}

static fh_view rows_of(const fh_view *view, int64_t first, int64_t count) {
  return fh_view_slice(view, 0, first, count, 1);
}

static void emit_logits(fh_call *call, const fh_view *out, const fh_view *input,
                        const fh_view *weight) {
  const fh_view transposed = fh_view_transpose(weight, 0, 1);
  fh_emit_gemm(call, &(fh_gemm){out, input, &transposed, .alpha = 1});
}

// A temporary with an INT32 for each bit of a mask. `column` has those that stand for rows.
typedef struct {
  fh_view by_byte, column;
} bits;

static bits add_bits(fh_call *call, int64_t rows) {
  const fh_view by_byte =
      fh_add_temporary(call, ACL_INT32, 2, (int64_t[]){fh_ceil_div(rows, 8), 8});
  fh_view column = fh_view_dense(ACL_INT32, 2, (int64_t[]){rows, 1});
  column.slot = by_byte.slot;
  return (bits){by_byte, column};
}

// Each is [rows, 1].
typedef struct {
  fh_view top, sum, predicted, local, outside;
} row_results;

static void emit_tile(fh_call *call, const fh_view *logits, const row_results *all, int64_t first) {
  const int64_t count = logits->shape[0];
  const fh_view top = rows_of(&all->top, first, count), sum = rows_of(&all->sum, first, count);
  const fh_view tops = fh_view_select(&top, 1, 0), sums = fh_view_select(&sum, 1, 0);
  const fh_view local = rows_of(&all->local, first, count),
                outside = rows_of(&all->outside, first, count);
  const fh_view predicted = rows_of(&all->predicted, first, count);
  const fh_view picked = fh_add_temporary(call, logits->dtype, 2, top.shape);
  const fh_view terms = fh_add_temporary(call, ACL_FLOAT, 2, logits->shape);
  fh_selection selection;
  fh_selection_begin(&selection, logits);
  fh_selection_append(&selection, 0, count);
  fh_selection_append(&selection, FH_WALKS_NONE, 1);
  fh_selection_pick(&selection, 1, &local);
  fh_emit_gather(call, &picked, &selection);
  fh_emit_fold(call, FH_REDUCE_MAX, &tops, logits);
  fh_emit_lower_predictions(call, &picked, &top, &outside, &predicted);
  fh_emit_exp_under_max(call, logits, &top, NULL, &terms);
  fh_emit_sum(call, &sums, &terms, NULL, 1);
}

void fh_plan_fused_linear_online_max_sum(fh_call *call,
                                         const fh_fused_linear_online_max_sum_args *args) {
  const fh_view *input = args->input, *weight = args->weight;
  const int64_t rows = input->shape[0], classes = weight->shape[0];
  row_results all;
  fh_view target, mask;
  if (!expect_weight(call, input, weight) || !expect_column(call, args->target, rows, &target) ||
      !expect_column(call, args->logits_max, rows, &all.top) ||
      !expect_column(call, args->sum_exp_logits, rows, &all.sum) ||
      !expect_column(call, args->predicted_logits, rows, &all.predicted) ||
      !expect_column(call, args->masked_target, rows, &all.local) ||
      !fh_expect_shape_loosely(call, args->target_mask, 1, &(int64_t){fh_ceil_div(rows, 8)},
                               &mask) ||
      (args->logits && !fh_expect_shape(call, args->logits, 2, (int64_t[]){rows, classes})) ||
      !fh_expect_range(call, "vocabEndIndex", args->vocab_end_index, args->vocab_start_index,
                       INT64_MAX) ||
      rows == 0 || !fh_expect_range(call, "the number of rows of weight", classes, 1, INT64_MAX)) {
    return;
  }
  const bits outside = add_bits(call, rows);
  all.outside = outside.column;
  fh_emit_fill(call, &outside.by_byte, fh_number_from_integer(1));
  fh_emit_localise_targets(call, &target, args->vocab_start_index, args->vocab_end_index,
                           &all.local, &all.outside);
  const int64_t height = fh_max(fh_slices_per_tile(rows, (double)classes), LEAST_TILE);
  for (int64_t first = 0; first < rows && fh_call_ok(call); first += height) {
    const int64_t count = fh_min(height, rows - first);
    const fh_view inputs = rows_of(input, first, count);
    const fh_view logits = args->logits
                               ? rows_of(args->logits, first, count)
                               : fh_add_temporary(call, ACL_FLOAT, 2, (int64_t[]){count, classes});
    emit_logits(call, &logits, &inputs, weight);
    emit_tile(call, &logits, &all, first);
  }
  const fh_view places = fh_ramp(8, 0, 1);
  fh_emit_raise_bits(call, &outside.by_byte, &places);
  fh_emit_sum(call, &mask, &outside.by_byte, NULL, 1);
}

void fh_plan_fused_cross_entropy_loss_with_max_sum(
    fh_call *call, const fh_fused_cross_entropy_loss_with_max_sum_args *args) {
  const fh_view *logits = args->logits;
  const int64_t rows = args->logits_max->shape[0];
  fh_view top, sum, predicted, loss;
  if (!expect_no_smoothing(call, args->label_smoothing) ||
      !expect_column(call, args->logits_max, rows, &top) ||
      !expect_column(call, args->sum_exp_logits, rows, &sum) ||
      !expect_column(call, args->predicted_logits, rows, &predicted) ||
      !expect_column(call, args->loss, rows, &loss)) {
    return;
  }
  fh_emit_entropy_from_sum(call, &sum, &predicted, &loss);
  if (!args->softmax) return;
  if (!logits) {
    fh_refuse_null(call, "logits");
  } else if (fh_expect_shape(call, logits, 2, (int64_t[]){rows, logits->shape[1]}) &&
             fh_expect_shape(call, args->softmax, 2, logits->shape)) {
    fh_emit_exp_under_max(call, logits, &top, &sum, args->softmax);
  }
}

// Whether each row's target is outside the shard, as a column. A target that is in it, but is no
// row of the weight, is a fault.
static fh_view emit_outside(fh_call *call, const fh_view *mask, const fh_view *target,
                            int64_t classes) {
  const int64_t rows = target->shape[0];
  const bits outside = add_bits(call, rows);
  if (!fh_expect_range(call, "the size of targetMask", mask->shape[0], fh_ceil_div(rows, 8),
                       INT64_MAX))
    return outside.column;
  const fh_view used = rows_of(mask, 0, fh_ceil_div(rows, 8));
  const fh_view bytes = fh_as_column(&used, &outside.by_byte), places = fh_ramp(8, 0, 1);
  fh_emit_read_bits(call, &bytes, &places, &outside.by_byte);

  const fh_view zero = fh_add_number(call, "0", ACL_INT8, fh_number_from_integer(0));
  const fh_view shard = fh_view_insert_axis(&zero, 0, classes);
  const fh_view unused = fh_add_temporary(call, ACL_INT8, 2, target->shape);
  fh_selection selection;
  if (fh_select_on_axis(call, &selection, &shard, 0, target))
    fh_emit_gather(call, &unused, &selection);
  return outside.column;
}

// `top` and `sum` are set only if there is no softmax.
static bool expect_probabilities(fh_call *call,
                                 const fh_fused_linear_cross_entropy_loss_grad_args *args,
                                 fh_view *top, fh_view *sum) {
  const int64_t rows = args->input->shape[0];
  if (args->softmax)
    return fh_expect_shape(call, args->softmax, 2, (int64_t[]){rows, args->weight->shape[0]});
  if (!args->logits_max) return fh_refuse_null(call, "logitsMax");
  if (!args->sum_exp_logits) return fh_refuse_null(call, "sumExpLogits");
  return expect_column(call, args->logits_max, rows, top) &&
         expect_column(call, args->sum_exp_logits, rows, sum);
}

void fh_plan_fused_linear_cross_entropy_loss_grad(
    fh_call *call, const fh_fused_linear_cross_entropy_loss_grad_args *args) {
  const fh_view *input = args->input, *weight = args->weight;
  const int64_t rows = input->shape[0], classes = weight->shape[0];
  fh_view grad, target, top, sum;
  if (!expect_no_smoothing(call, args->label_smoothing) || !expect_weight(call, input, weight) ||
      !expect_column(call, args->grad, rows, &grad) ||
      !expect_column(call, args->masked_target, rows, &target) ||
      !expect_probabilities(call, args, &top, &sum) ||
      !fh_expect_shape(call, args->input_grad, 2, input->shape) ||
      !fh_expect_shape(call, args->weight_grad, 2, weight->shape)) {
    return;
  }
  const fh_view outside = emit_outside(call, args->target_mask, &target, classes);
  const fh_view input_grad = fh_add_temporary(call, ACL_FLOAT, 2, input->shape);
  if (classes == 0) fh_emit_zeros(call, &input_grad);
  const int64_t width = fh_max(fh_slices_per_tile(classes, (double)rows), LEAST_TILE);
  for (int64_t first = 0; first < classes && fh_call_ok(call); first += width) {
    const int64_t count = fh_min(width, classes - first);
    const fh_view weights = rows_of(weight, first, count),
                  weight_grads = rows_of(args->weight_grad, first, count);
    const fh_view slopes = fh_add_temporary(call, ACL_FLOAT, 2, (int64_t[]){rows, count});
    const fh_view probabilities =
        args->softmax ? fh_view_slice(args->softmax, 1, first, count, 1) : slopes;
    if (!args->softmax) {
      emit_logits(call, &slopes, input, &weights);
      fh_emit_exp_under_max(call, &slopes, &top, &sum, &slopes);
    }
    const fh_view places = fh_ramp(count, first, 1), transposed = fh_view_transpose(&slopes, 0, 1);
    fh_emit_logit_gradient(call, &probabilities, &grad, &target, &outside, &places, &slopes);
    fh_emit_gemm(call, &(fh_gemm){&input_grad, &slopes, &weights, &input_grad, .alpha = 1,
                                  .beta = first > 0 ? 1 : 0});
    fh_emit_gemm(call, &(fh_gemm){&weight_grads, &transposed, input, .alpha = 1});
  }
  fh_emit_convert(call, args->input_grad, &input_grad);
}
