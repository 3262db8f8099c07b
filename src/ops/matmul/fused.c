// Products that are fused with what comes before or after them.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/matmul/fused.ops.h"
#include "ops/matmul/linear.h"
#include "ops/matmul/linear.ops.h"
#include "ops/matmul/matmul.h"
#include "plan/copy.h"
#include "plan/expect.h"

void fh_plan_fused_matmul(fh_call *call, const fh_fused_matmul_args *args) {
  enum { PLAIN, ADD, MULTIPLY, RELU, GELU_ERF, GELU_TANH, WIDENED, KINDS };
  static const fh_activation activations[KINDS] = {
      [RELU] = FH_RELU, [GELU_ERF] = FH_GELU_ERF, [GELU_TANH] = FH_GELU_TANH};
  const int64_t kind = args->fused_op_type;
  const bool combines = kind == ADD || kind == MULTIPLY;
  if (combines && !args->x3) fh_refuse_null(call, "x3");
  if (!combines && args->x3) fh_refuse(call, "x3 is only for \"add\" and \"mul\"; it must be null");
  fh_view y;
  if (!fh_call_ok(call) || !fh_expect_product(call, args->x, args->x2, args->y, &y)) return;
  const fh_view sums = combines ? fh_add_temporary(call, ACL_FLOAT, y.rank, y.shape) : y;
  fh_emit_linear(
      call, &(fh_linear){&sums, args->x, args->x2, args->bias, .activation = activations[kind]});
  if (combines) {
    fh_emit_multiply_add(call, &sums, kind == MULTIPLY ? args->x3 : NULL,
                         kind == ADD ? args->x3 : NULL, &y);
  }
}

static bool expect_permuted(fh_call *call, const char *name, fh_ints order, const fh_view *view,
                            fh_view *permuted) {
  int axes[3], seen = 0;
  for (int i = 0; i < 3 && order.count == 3; i++) {
    if (order.values[i] < 0 || order.values[i] > 2) break;
    seen |= 1 << (axes[i] = (int)order.values[i]);
  }
  if (seen != 7) return fh_refuse(call, "%s must hold 0, 1 and 2, in any order", name);
  *permuted = fh_view_permute(view, axes);
  return true;
}

void fh_plan_transpose_batch_mat_mul(fh_call *call, const fh_transpose_batch_mat_mul_args *args) {
  fh_view a = *args->x1, b = *args->x2, out, scale;
  if (!expect_permuted(call, "permX1", args->perm_x1, args->x1, &a) ||
      !expect_permuted(call, "permX2", args->perm_x2, args->x2, &b) ||
      !fh_expect_shape(call, &b, 3, (int64_t[]){a.shape[0], a.shape[2], b.shape[2]})) {
    return;
  }
  const fh_ints order = args->perm_y;
  if (order.count != 3 || order.values[0] != 1 || order.values[1] != 0 || order.values[2] != 2) {
    fh_refuse(call, "permY must be [1, 0, 2]");
  }
  const int64_t batches = a.shape[0], m = a.shape[1], n = b.shape[2];
  const int64_t parts = args->batch_split_factor;
  if (batches % parts != 0) {
    fh_refuse(call,
              "batchSplitFactor is %" PRId64 "; expected it to divide the %" PRId64 " batches",
              parts, batches);
  }
  if (args->out->dtype == ACL_INT8 && !args->scale) fh_refuse_null(call, "scale");
  if (args->scale) fh_expect_shape(call, args->scale, 1, (int64_t[]){batches * n});
  const int64_t joined[] = {parts, m, batches / parts * n}, apart[] = {m, batches, n};
  if (!fh_expect_shape_loosely(call, args->out, 3, parts > 1 || args->scale ? joined : apart,
                               &out) ||
      fh_view_count(&out) == 0) {
    return;
  }
  fh_view_reshape(&out, 4, (int64_t[]){parts, m, batches / parts, n}, &out);  // only splits axes
  out = fh_view_transpose(&out, 1, 2);
  if (!args->scale) {
    a = fh_view_split_axis(&a, 0, parts);
    b = fh_view_split_axis(&b, 0, parts);
    return fh_emit_linear(call, &(fh_linear){&out, &a, &b});
  }
  for (int64_t i = 0; i < batches && fh_call_ok(call); i++) {
    const fh_view part = fh_view_select(&out, 0, i / (batches / parts));
    const fh_view one = fh_view_select(&part, 0, i % (batches / parts));
    const fh_view left = fh_view_select(&a, 0, i), right = fh_view_select(&b, 0, i);
    scale = fh_view_slice(args->scale, 0, i * n, n, 1);
    fh_emit_linear(call, &(fh_linear){&one, &left, &right, .scale = &scale});
  }
}

// ---- FFN

typedef struct {
  const fh_ffnv2_args *args;
  fh_activation activation;
  bool is_gated;
  int64_t experts, expert;  // none, without expertTokens
  fh_view parts[12];        // that expert's, of the arguments
  int part_count;
} network;

static const fh_view *own(fh_call *call, network *net, const fh_view *all) {
  if (!all || net->experts == 0) return all;
  if (all->rank == 0 || all->shape[0] != net->experts) {
    fh_refuse(call, "%s has shape %s; expected a first size of %" PRId64 ", for the experts",
              fh_name_of(call, all).text, fh_shape_text(all).text, net->experts);
    return all;
  }
  net->parts[net->part_count] = fh_view_select(all, 0, net->expert);
  return &net->parts[net->part_count++];
}

// BF16 stays so for the second product, which is then twice as fast.
static fh_view emit_hidden(fh_call *call, network *net, const fh_view *x) {
  const fh_ffnv2_args *args = net->args;
  const fh_view *weight = own(call, net, args->weight1);
  int64_t shape[] = {x->shape[0], fh_linear_columns(x, weight)};
  const fh_view sums = fh_add_temporary(call, ACL_FLOAT, 2, shape);
  fh_emit_linear(call, &(fh_linear){&sums, x, weight, own(call, net, args->bias1),
                                    own(call, net, args->deq_scale1),
                                    .weight_scale = own(call, net, args->antiquant_scale1),
                                    own(call, net, args->antiquant_offset1)});
  if (net->is_gated && shape[1] % 2) fh_refuse(call, "weight1 must have an even number of columns");
  shape[1] /= 1 + net->is_gated;
  const fh_view first = fh_view_slice(&sums, 1, 0, shape[1], 1);
  const fh_view hidden = x->dtype == ACL_BF16 ? fh_add_temporary(call, ACL_BF16, 2, shape) : first;
  if (net->is_gated) {
    const fh_view gate = fh_view_slice(&sums, 1, shape[1], shape[1], 1);
    fh_emit_gate_linear(call, &first, &gate, NULL, net->activation, &hidden);
  } else {
    fh_emit_end_linear(call, &first, NULL, NULL, net->activation, false, &hidden);
  }
  if (x->dtype != ACL_INT8) return hidden;
  const fh_view codes = fh_add_temporary(call, ACL_INT8, 2, shape);
  fh_emit_end_linear(call, &hidden, own(call, net, args->scale), own(call, net, args->offset),
                     FH_IDENTITY, true, &codes);
  return codes;
}

static void emit_expert(fh_call *call, network *net, const fh_view *x, const fh_view *y) {
  const fh_ffnv2_args *args = net->args;
  net->part_count = 0;
  const fh_view hidden = emit_hidden(call, net, x);
  fh_emit_linear(call, &(fh_linear){y, &hidden, own(call, net, args->weight2),
                                    own(call, net, args->bias2), own(call, net, args->deq_scale2),
                                    .weight_scale = own(call, net, args->antiquant_scale2),
                                    own(call, net, args->antiquant_offset2)});
}

static void emit_experts(fh_call *call, network *net, const fh_view *x, const fh_view *y) {
  if (net->experts == 0) return emit_expert(call, net, x, y);
  int64_t done = 0;
  for (; net->expert < net->experts; net->expert++) {
    const int64_t value = net->args->expert_tokens.values[net->expert];
    const int64_t from = net->args->tokens_index_flag ? done : 0;
    if (!fh_expect_range(call, "a value of expertTokens", value, from, from + x->shape[0] - done))
      return;
    const fh_view rows = fh_view_slice(x, 0, done, value - from, 1);
    const fh_view results = fh_view_slice(y, 0, done, value - from, 1);
    emit_expert(call, net, &rows, &results);
    done += value - from;
  }
  fh_expect_range(call, "the total of expertTokens", done, x->shape[0], x->shape[0]);
}

void fh_plan_ffnv2(fh_call *call, const fh_ffnv2_args *args) {
  enum { FIRST_GATED = 4 };
  static const fh_activation activations[] = {FH_FAST_GELU, FH_GELU_ERF, FH_RELU, FH_SILU,
                                              FH_GELU_ERF,  FH_SILU,     FH_RELU};
  const int64_t kind = args->activation;
  const int rank = args->x->rank, weight_rank = 2 + (args->expert_tokens.count > 0);
  fh_expect_range(call, "weight1's rank", args->weight1->rank, weight_rank, weight_rank);
  fh_expect_range(call, "weight2's rank", args->weight2->rank, weight_rank, weight_rank);
  if (args->x->dtype == ACL_INT8 && !args->scale) fh_refuse_null(call, "scale");
  if (args->x->dtype != ACL_INT8 && (args->scale || args->offset)) {
    fh_refuse(call, "scale and offset are only for an INT8 x; they must be null");
  }
  fh_view shape = *args->x;
  if (!fh_expect_range(call, "y's rank", args->y->rank, rank, rank)) return;
  shape.shape[rank - 1] = args->y->shape[rank - 1];
  if (!fh_expect_shape(call, args->y, rank, shape.shape)) return;
  shape.rank--;
  const int64_t rows[] = {fh_view_count(&shape), args->x->shape[rank - 1]};
  const int64_t results[] = {rows[0], args->y->shape[rank - 1]};
  fh_view x, y;
  if (!fh_view_reshape(args->x, 2, rows, &x)) {
    x = fh_emit_dense(call, args->x);
    fh_view_reshape(&x, 2, rows, &x);
  }
  const bool is_buffered = !fh_view_reshape(args->y, 2, results, &y);
  if (is_buffered) y = fh_add_temporary(call, args->y->dtype, 2, results);
  if (!fh_call_ok(call) || fh_view_count(&y) == 0) return;
  network net = {args, activations[kind], kind >= FIRST_GATED, args->expert_tokens.count};
  emit_experts(call, &net, &x, &y);
  if (is_buffered && fh_view_reshape(&y, rank, args->y->shape, &y)) fh_emit_copy(call, args->y, &y);
}
