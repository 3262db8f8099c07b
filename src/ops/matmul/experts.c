// Grouped products that are fused with the next stage of a mixture of experts, and LoRA adapters.
#include "base/arith.h"
#include "ops/matmul/experts.ops.h"
#include "ops/matmul/linear.h"
#include "ops/matmul/linear.ops.h"
#include "ops/quantize/microscaling.h"
#include "ops/quantize/scales.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/sparse_gemm.h"

// Returns the layer's results, in a FLOAT temporary. Its `out` and `groups` are not set.
static fh_view emit_grouped(fh_call *call, fh_linear linear, const fh_view *group_list,
                            fh_group_list_type type, fh_partition *groups) {
  const int64_t shape[] = {linear.x->shape[0], fh_linear_columns(linear.x, linear.weight)};
  const fh_view results = fh_add_temporary(call, ACL_FLOAT, 2, shape);
  linear.out = &results;
  linear.groups = groups;
  if (fh_emit_partition(call, group_list, type, linear.weight->shape[0], shape[0], groups)) {
    fh_emit_linear(call, &linear);
  }
  return results;
}

static void emit_shared(fh_call *call, const fh_grouped_matmul_finalize_routing_v2_args *args) {
  const fh_view *shared = args->shared_input, *out = args->out;
  fh_emit_zeros(call, out);
  if (!shared ||
      !fh_expect_range(call, "sharedInputOffset", args->shared_input_offset, 0,
                       out->shape[0] - shared->shape[0]) ||
      !fh_expect_shape(call, shared, 2, (int64_t[]){shared->shape[0], out->shape[1]})) {
    return;
  }
  const fh_view rows = fh_view_slice(out, 0, args->shared_input_offset, shared->shape[0], 1);
  fh_emit_shift_and_scale(call, shared, 0, args->shared_input_weight, &rows);
}

void fh_plan_grouped_matmul_finalize_routing_v2(
    fh_call *call, const fh_grouped_matmul_finalize_routing_v2_args *args) {
  const fh_view x = fh_view_transpose(args->x, 0, args->transpose_x);
  const fh_view weight = fh_view_transpose(args->weight, 1, 1 + args->transpose_weight);
  fh_partition groups;
  const fh_view results = emit_grouped(
      call,
      (fh_linear){NULL, &x, &weight, args->bias, args->scale, .row_scale = args->pertoken_scale},
      args->group_list, args->group_list_type, &groups);
  fh_expect_shape(call, args->out, 2, (int64_t[]){args->out->shape[0], results.shape[1]});
  if (args->logit) fh_expect_shape(call, args->logit, 1, x.shape);
  if (!fh_expect_shape(call, args->row_index, 1, x.shape)) return;
  emit_shared(call, args);
  // The rows that are in no group may have any index.
  const fh_view to = fh_add_temporary(call, ACL_INT64, 1, x.shape),
                rows = fh_ramp(x.shape[0], 0, 1);
  fh_emit_index_if_used(call, args->row_index, &rows, &groups.total, 0, &to);
  fh_emit_index_check(call, &to, args->out->shape[0], false);
  fh_emit_index_if_used(call, args->row_index, &rows, &groups.total, -1, &to);
  fh_emit_sparse_gemm(
      call, args->out,
      (fh_sparse_terms){&results, &to, args->out, .weights = args->logit, FH_NEGATIVE_DROPS_TERM});
}

void fh_plan_grouped_matmul_finalize_routing_v3(
    fh_call *call, const fh_grouped_matmul_finalize_routing_v3_args *a) {
  fh_plan_grouped_matmul_finalize_routing_v2(
      call,
      &(fh_grouped_matmul_finalize_routing_v2_args){
          a->x, a->weight, a->scale, a->bias, .pertoken_scale = a->pertoken_scale, a->group_list,
          a->shared_input, a->logit, a->row_index, a->dtype, a->shared_input_weight,
          a->shared_input_offset, a->transpose_x, a->transpose_weight, a->group_list_type, a->out});
}

void fh_plan_grouped_matmul_finalize_routing_weight_nz(
    fh_call *call, const fh_grouped_matmul_finalize_routing_weight_nz_args *a) {
  fh_plan_grouped_matmul_finalize_routing_v2(
      call,
      &(fh_grouped_matmul_finalize_routing_v2_args){
          a->x, a->weight, a->scale, a->bias, .pertoken_scale = a->pertoken_scale, a->group_list,
          a->shared_input, a->logit, a->row_index, a->dtype, a->shared_input_weight,
          a->shared_input_offset, a->transpose_x, a->transpose_weight, a->group_list_type, a->out});
}

// Each row's factors, from a table that has a value or a row for each group.
static fh_view emit_smoothing(fh_call *call, const fh_view *table, const fh_partition *groups,
                              const fh_view *like) {
  const fh_view factors = fh_add_temporary(call, ACL_FLOAT, 2, like->shape);
  const int64_t shape[] = {groups->begins.shape[0], 1, like->shape[1]};
  fh_view rows = fh_view_insert_axis(table, 1, 1);
  if (rows.rank == 2) rows = fh_view_insert_axis(&rows, 1, 1);
  if (!fh_expect_broadcast(call, &rows, 3, shape, &rows)) return factors;
  const fh_view one = fh_add_number(call, "one", ACL_FLOAT, fh_number_from_integer(1));
  fh_view ones;
  fh_view_broadcast(&one, 2, (int64_t[]){like->shape[0], 1}, &ones);
  fh_emit_linear(call, &(fh_linear){&factors, &ones, &rows, .groups = groups});
  return factors;
}

// [E, N / n, K / k, k, n] becomes [E, K, N].
static fh_view emit_untiled(fh_call *call, const fh_view *weight) {
  if (weight->rank == 3) return *weight;
  if (fh_dtype_bits(weight->dtype) < 8) {
    fh_refuse(call, "weight has dtype %s, for which tiles are not implemented",
              fh_dtype_name(weight->dtype));
    return *weight;
  }
  const fh_view tiles = fh_view_permute(weight, (int[]){0, 2, 3, 1, 4});
  const int64_t *of = tiles.shape;
  return fh_emit_reshaped(call, &tiles, 3, (int64_t[]){of[0], of[1] * of[2], of[3] * of[4]});
}

static void plan_swiglu_quant(fh_call *call, fh_linear linear, const fh_view *group_list,
                              fh_group_list_type type, const fh_view *smoothing,
                              const fh_view *output, const fh_view *scale) {
  fh_partition groups;
  const fh_view weight = emit_untiled(call, linear.weight);
  linear.weight = &weight;
  if (!fh_call_ok(call)) return;
  const fh_view results = emit_grouped(call, linear, group_list, type, &groups);
  const int64_t shape[] = {results.shape[0], results.shape[1] / 2};
  if (results.shape[1] % 2) fh_refuse(call, "weight must have an even number of columns");
  if (!fh_expect_shape(call, output, 2, shape)) return;
  const fh_view gated = fh_view_slice(&results, 1, 0, shape[1], 1);
  const fh_view gate = fh_view_slice(&results, 1, shape[1], shape[1], 1);
  const fh_view factors = smoothing ? emit_smoothing(call, smoothing, &groups, &gated) : gated;
  fh_emit_gate_linear(call, &gated, &gate, smoothing ? &factors : NULL, FH_SILU, &gated);
  if (scale->dtype == ACL_FLOAT8_E8M0) {
    return fh_emit_microscaled(
        call, &gated, (fh_mx_tensor){output, output->dtype, FH_RINT, scale, 1, FH_MX_BLOCK});
  }
  fh_quantised codes;
  if (fh_expect_shape(call, scale, 1, shape) &&
      fh_expect_quantised(call, output, &gated, FH_RINT, &codes)) {
    fh_emit_per_token(call, &codes, &gated, scale);
  }
}

void fh_plan_grouped_matmul_swiglu_quant_v2(fh_call *call,
                                            const fh_grouped_matmul_swiglu_quant_v2_args *args) {
  const fh_view_list assists = args->weight_assist_matrix;
  if (!fh_expect_range(call, "the length of weight", args->weight.count, 1, 1) ||
      !fh_expect_range(call, "the length of weightScale", args->weight_scale.count, 1, 1) ||
      !fh_expect_range(call, "the length of weightAssistMatrix", assists.count, 0, 1)) {
    return;
  }
  if (assists.count && (args->x->dtype != ACL_INT8 || args->weight.views->dtype != ACL_INT32)) {
    fh_refuse(call, "weightAssistMatrix is only for INT8 by INT4; it must be empty");
  }
  enum { BY_ROW = 0, MICROSCALED = 2 };
  if (args->quant_mode != BY_ROW && args->quant_mode != MICROSCALED) {
    fh_refuse(call, "quantMode is 1, which is not implemented");
  }
  fh_expect_dtype(call, args->output_scale,
                  args->quant_mode == MICROSCALED ? ACL_FLOAT8_E8M0 : ACL_FLOAT);
  plan_swiglu_quant(
      call,
      (fh_linear){NULL, args->x, args->weight.views, assists.count ? assists.views : NULL,
                  args->weight_scale.views, .row_scale = args->x_scale},
      args->group_list, args->group_list_type, args->smooth_scale, args->output,
      args->output_scale);
}

void fh_plan_grouped_matmul_swiglu_quant_weight_nz(
    fh_call *call, const fh_grouped_matmul_swiglu_quant_weight_nz_args *args) {
  plan_swiglu_quant(call,
                    (fh_linear){NULL, args->x, args->weight, args->bias, args->weight_scale,
                                .row_scale = args->x_scale},
                    args->group_list, FH_GROUP_ENDS, NULL, args->output, args->output_scale);
  if (args->output_offset) fh_emit_zeros(call, args->output_offset);
}

static fh_view layer_of(const fh_view *adapters, int64_t layer) {
  const fh_view matrices = fh_view_select(adapters, 1, layer);
  return fh_view_transpose(&matrices, 1, 2);
}

// Adapters are few and narrow, so every row meets them all, and a mask keeps its own.
void fh_plan_add_lora(fh_call *call, const fh_add_lora_args *args) {
  const fh_view *y = args->y, *x = args->x;
  const int64_t *of_b = args->weight_b->shape, rows = y->shape[0];
  const int64_t shape[] = {of_b[0], rows, of_b[3]};
  fh_expect_range(call, "layerIdx", args->layer_idx, 0, of_b[1] - 1);
  fh_expect_range(call, "ySliceSize", args->y_slice_size, of_b[2], of_b[2]);
  fh_expect_range(call, "yOffset", args->y_offset, 0, y->shape[1] - of_b[2]);
  fh_expect_shape(call, x, 2, (int64_t[]){rows, args->weight_a ? x->shape[1] : of_b[3]});
  fh_expect_shape(call, args->indices, 1, &rows);
  if (args->weight_a) {
    fh_expect_shape(call, args->weight_a, 4, (int64_t[]){of_b[0], of_b[1], of_b[3], x->shape[1]});
  }
  if (!fh_expect_shape(call, args->out, 2, y->shape)) return;
  const fh_view chosen = fh_add_temporary(call, ACL_INT64, 1, &rows);
  fh_emit_at_least_zero(call, args->indices, &chosen);
  fh_emit_index_check(call, &chosen, of_b[0], false);

  const fh_view narrow = fh_add_temporary(call, ACL_FLOAT, 3, shape);
  if (args->weight_a) {
    const fh_view down = layer_of(args->weight_a, args->layer_idx);
    fh_emit_gemm(call, &(fh_gemm){&narrow, x, &down, .alpha = 1});
  }
  const fh_view index = fh_view_insert_axis(args->indices, 1, 1);
  const fh_view adapters = {.dtype = ACL_INT64, 3, .shape = {of_b[0], 1, 1}, {1}};
  fh_emit_keep_chosen(call, args->weight_a ? &narrow : x, &index, &adapters, &narrow);
  const fh_view up = layer_of(args->weight_b, args->layer_idx);
  const fh_view columns = fh_view_slice(y, 1, args->y_offset, of_b[2], 1);
  fh_emit_gemm(
      call, &(fh_gemm){&columns, &narrow, &up, &columns, .reduces = true, (float)args->scale, 1});
  fh_emit_convert(call, args->out, y);
}
