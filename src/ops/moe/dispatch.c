// Filling the experts' buffer: sort the (token, expert) entries, lay them into rows, and copy or
// quantise each row's token.
#include <inttypes.h>
#include <math.h>

#include "base/arith.h"
#include "ops/elementwise/fill.ops.h"
#include "ops/indexing/running.h"
#include "ops/moe/dispatch.ops.h"
#include "ops/moe/routes.h"
#include "ops/quantize/dynamic.ops.h"
#include "ops/quantize/microscaling.h"
#include "ops/quantize/parameters.h"
#include "ops/quantize/scales.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"

enum { UNQUANTISED = -1, STATIC, DYNAMIC };
enum { RUNNING_COUNTS, COUNTS, LISTED_COUNTS };
enum { ROW_OF_ENTRY, ENTRY_OF_ROW };

typedef fh_moe_init_routing_v3_args dispatching;

typedef enum { UNSCALED, GIVEN_SCALE, BY_TOKEN, BY_BLOCK, MICROSCALED } scaling;

enum { BLOCK_COLUMNS = 128 };

// The values of quantMode that give other formats than INT8.
typedef struct {
  int64_t mode;
  fh_dtype dtype;
  scaling scaling;
  bool rounds_up;  // this and `least` are as in fh_mx_tensor
  double least;
} token_format;

static const token_format token_formats[] = {
    {2, ACL_FLOAT8_E5M2, MICROSCALED, true},
    {3, ACL_FLOAT8_E4M3FN, MICROSCALED, true},
    {6, ACL_HIFLOAT8, UNSCALED},
    {7, ACL_HIFLOAT8, GIVEN_SCALE},
    {8, ACL_HIFLOAT8, BY_TOKEN},
    {9, ACL_FLOAT4_E2M1, MICROSCALED},
    {11, ACL_FLOAT8_E5M2, BY_BLOCK},
    {12, ACL_FLOAT8_E4M3FN, BY_BLOCK},
    {13, ACL_INT4, BY_TOKEN},
    {16, ACL_FLOAT8_E5M2, MICROSCALED, true, 1e-4},
    {17, ACL_FLOAT8_E4M3FN, MICROSCALED, true, 1e-4},
};

static const token_format *format_of(int64_t mode) {
  for (size_t i = 0; i < FH_COUNT_OF(token_formats); i++) {
    if (token_formats[i].mode == mode) return &token_formats[i];
  }
  return NULL;
}

typedef struct {
  int64_t first, count;  // the range of experts
  fh_view order, keys;   // the entries in order of expert, and their experts within the range
  fh_view sizes;         // for each expert and one more, if counts are needed
} sorted_entries;

// Each has the shape of the buffer's rows.
typedef struct {
  fh_view token, expert;
  fh_view is_padding;  // with a dropPadMode of 1
} buffer_rows;

static bool read_expert_range(fh_call *call, const dispatching *args, sorted_entries *entries) {
  const fh_ints range = args->active_expert_range;
  const bool needs_count = args->drop_pad_mode || args->expert_tokens_num_flag;
  const int64_t most =
      args->expert_num > 0 || (needs_count && range.count == 0) ? args->expert_num : INT32_MAX;
  entries->first = 0;
  entries->count = most;
  if (!fh_expect_range(call, "expertNum", most, 1, INT32_MAX) || range.count == 0) {
    return fh_call_ok(call);
  }
  if (!fh_expect_range(call, "the length of activeExpertRange", range.count, 2, 2) ||
      !fh_expect_range(call, "activeExpertRange[0]", range.values[0], 0, most - 1) ||
      !fh_expect_range(call, "activeExpertRange[1]", range.values[1], range.values[0] + 1, most)) {
    return false;
  }
  entries->first = range.values[0];
  entries->count = range.values[1] - range.values[0];
  return true;
}

static bool expect_buffer(fh_call *call, const dispatching *args, int64_t experts) {
  const int64_t entries = fh_view_count(args->expert_idx), width = args->x->shape[1];
  const int64_t rows = args->active_num > 0 ? fh_min(args->active_num, entries) : entries;
  const fh_view *out = args->expanded_x_out;
  fh_expect_shape(call, args->expert_idx, 2,
                  (int64_t[]){args->x->shape[0], args->expert_idx->shape[1]});
  fh_expect_shape(call, args->expanded_row_idx_out, 1, &entries);
  const token_format *format = format_of(args->quant_mode);
  fh_expect_dtype(call, out,
                  format                            ? format->dtype
                  : args->quant_mode == UNQUANTISED ? args->x->dtype
                                                    : ACL_INT8);
  if (!args->drop_pad_mode) return fh_expect_shape(call, out, 2, (int64_t[]){rows, width});
  return fh_expect_range(call, "rowIdxType, with a dropPadMode of 1,", args->row_idx_type, 0, 0) &&
         fh_expect_range(call, "the size of expertIdx", entries, 1, INT64_MAX) &&
         fh_expect_shape(call, out, 3, (int64_t[]){experts, args->expert_capacity, width});
}

static void emit_sorted(fh_call *call, const dispatching *args, sorted_entries *entries) {
  const fh_view matrix = fh_add_like(call, ACL_INT64, args->expert_idx);
  const fh_view ranks = fh_add_like(call, ACL_INT64, args->expert_idx);
  fh_emit_expert_keys(call, args->expert_idx, entries->first, entries->count, &ranks, &matrix);
  const fh_view keys = fh_emit_flat(call, &matrix), flat_ranks = fh_emit_flat(call, &ranks);
  entries->order = fh_emit_order(call, &flat_ranks);
  entries->keys = fh_emit_taken(call, &keys, 0, &entries->order);
  if (args->drop_pad_mode || args->expert_tokens_num_flag) {
    entries->sizes = fh_emit_counts(call, &keys, entries->count + 1);
  }
}

// The experts that have tokens, each beside its count, and then zeros.
static void emit_listed_counts(fh_call *call, const fh_view *out, const fh_view *sizes,
                               int64_t first) {
  if (!fh_expect_shape(call, out, 2, (int64_t[]){fh_max(out->shape[0], sizes->shape[0]), 2}))
    return;
  const fh_view is_idle = fh_add_like(call, ACL_BOOL, sizes);
  fh_emit_mark_idle(call, sizes, &is_idle);
  const fh_view order = fh_emit_order(call, &is_idle),
                listed = fh_emit_taken(call, sizes, 0, &order);
  const fh_view used = fh_view_slice(out, 0, 0, sizes->shape[0], 1);
  const fh_view experts = fh_view_select(&used, 1, 0), counts = fh_view_select(&used, 1, 1);
  fh_emit_zeros(call, out);
  fh_emit_list_experts(call, &order, &listed, first, &experts);
  fh_emit_convert(call, &counts, &listed);
}

static void emit_expert_counts(fh_call *call, const dispatching *args,
                               const sorted_entries *entries) {
  const fh_view *out = args->expert_tokens_count_or_cumsum_out;
  fh_view sizes = fh_view_slice(&entries->sizes, 0, 0, entries->count, 1);
  if (args->expert_tokens_num_type == LISTED_COUNTS) {
    return emit_listed_counts(call, out, &sizes, entries->first);
  }
  if (args->expert_tokens_num_type == RUNNING_COUNTS && !args->drop_pad_mode) {
    sizes = fh_emit_running_sums(call, &sizes);
  }
  if (fh_expect_shape(call, out, 1, sizes.shape)) fh_emit_convert(call, out, &sizes);
}

static buffer_rows emit_packed_layout(fh_call *call, const dispatching *args,
                                      const sorted_entries *entries) {
  const fh_view *indices = args->expanded_row_idx_out;
  if (args->row_idx_type == ENTRY_OF_ROW) {
    fh_emit_convert(call, indices, &entries->order);
  } else {
    const fh_view rows = fh_add_like(call, ACL_INT32, indices);
    fh_emit_packed_rows(call, &entries->keys, entries->count, &rows);
    fh_emit_scatter_on_axis(call, indices, 0, &entries->order, &rows, (fh_indexing){0});
  }
  const int64_t count = args->expanded_x_out->shape[0];
  const fh_view kept = fh_view_slice(&entries->order, 0, 0, count, 1);
  return (buffer_rows){fh_emit_quotients(call, &kept, args->expert_idx->shape[1]),
                       fh_view_slice(&entries->keys, 0, 0, count, 1)};
}

static buffer_rows emit_padded_layout(fh_call *call, const dispatching *args,
                                      const sorted_entries *entries) {
  const int64_t shape[] = {entries->count, args->expert_capacity};
  const fh_view ends = fh_emit_running_sums(call, &entries->sizes);
  const fh_view own_end = fh_emit_taken(call, &ends, 0, &entries->keys);
  const fh_view own_size = fh_emit_taken(call, &entries->sizes, 0, &entries->keys);
  const fh_view rows = fh_add_like(call, ACL_INT32, &entries->keys);
  fh_emit_padded_rows(call, &entries->keys, &own_end, &own_size, shape[0], shape[1], &rows);
  fh_emit_scatter_on_axis(call, args->expanded_row_idx_out, 0, &entries->order, &rows,
                          (fh_indexing){0});

  fh_view end = fh_view_insert_axis(&ends, 1, 1), size = fh_view_insert_axis(&entries->sizes, 1, 1);
  end.shape[0] = size.shape[0] = shape[0];
  const fh_view within = fh_ramp(shape[1], 0, 1),
                places = fh_add_temporary(call, ACL_INT64, 2, shape);
  const fh_view is_padding = fh_add_like(call, ACL_BOOL, &places);
  fh_emit_padded_places(call, &end, &size, &within, &places, &is_padding);
  const fh_view kept = fh_emit_taken(call, &entries->order, 0, &places);
  return (buffer_rows){fh_emit_quotients(call, &kept, args->expert_idx->shape[1]),
                       fh_emit_taken(call, &entries->keys, 0, &places), is_padding};
}

// Zero is all zero bits in every dtype here but E8M0, which has none.
static void emit_padding(fh_call *call, const dispatching *args, const buffer_rows *rows,
                         fh_view out) {
  static const fh_dtype of_size[] = {[1] = ACL_INT8, [2] = ACL_INT16, [4] = ACL_INT32};
  if (!args->drop_pad_mode || !fh_expect_whole_bytes(call, &out, &out)) return;
  fh_view mask = rows->is_padding;
  while (mask.rank < out.rank) mask = fh_view_insert_axis(&mask, mask.rank, 1);
  out.dtype = of_size[fh_dtype_size(out.dtype)];
  const fh_view zero = fh_add_number(call, "0", out.dtype, fh_number_from_integer(0));
  fh_emit_masked_fill(call, ACL_INT32, &out, &mask, &zero);
}

// The scales have one axis for all the rows, even those of a padded buffer.
static bool expect_scales(fh_call *call, const dispatching *args, const buffer_rows *rows,
                          fh_view *out) {
  const fh_view *given = args->expanded_scale_out;
  const int64_t count = fh_view_count(&rows->token);
  if (!given) fh_refuse_null(call, "the output for scales");
  if (!given ||
      !fh_expect_range(call, "the number of scales in the output", given->shape[0], count, count)) {
    return false;
  }
  *out = args->drop_pad_mode ? fh_view_split_axis(given, 0, rows->token.shape[0]) : *given;
  return true;
}

static void emit_copies(fh_call *call, const dispatching *args, const buffer_rows *rows) {
  const int64_t tokens = args->x->shape[0];
  fh_view scales;
  fh_emit_tokens_at(call, args->expanded_x_out, args->x, &rows->token);
  if (args->scale && expect_scales(call, args, rows, &scales) &&
      fh_expect_range(call, "the first size of scale", args->scale->shape[0], tokens, tokens)) {
    fh_emit_rows_at(call, &scales, args->scale, &rows->token);
    emit_padding(call, args, rows, scales);
  }
}

static void emit_static(fh_call *call, const dispatching *args, const buffer_rows *rows) {
  if (!args->scale) return (void)fh_refuse_null(call, "scale");
  const fh_view offset =
      args->offset ? *args->offset : fh_add_number(call, "0", ACL_FLOAT, fh_number_from_integer(0));
  const fh_view quantised = fh_add_like(call, ACL_INT8, args->x);
  fh_emit_quantize_statically(call, args->x, args->scale, &offset, &quantised);
  fh_emit_rows_at(call, args->expanded_x_out, &quantised, &rows->token);
}

// `factors` may be null.
static void emit_quantised_rows(fh_call *call, const fh_view *out, const fh_view *steps,
                                const fh_view *x, const fh_view *factors) {
  const fh_view smoothed = factors ? fh_add_like(call, ACL_FLOAT, x) : *x;
  if (factors) fh_emit_smooth_row(call, x, factors, &smoothed);
  if (fh_view_count(x) == 0) return fh_emit_zeros(call, steps);
  fh_emit_reduce(call, steps, &smoothed, NULL,
                 (fh_reduce_params){FH_REDUCE_NORM, ACL_FLOAT, .order = INFINITY});
  fh_emit_step_of_row(call, steps);
  const fh_view column = fh_view_insert_axis(steps, steps->rank, 1);
  fh_emit_quantize_by_step(call, &smoothed, &column, out);
}

// A token is quantised once, unless each expert has factors of its own.
static void emit_dynamic(fh_call *call, const dispatching *args, const buffer_rows *rows,
                         int64_t experts) {
  const fh_view *x = args->x, *factors = args->scale;
  fh_view steps;
  if (!expect_scales(call, args, rows, &steps) || !fh_expect_dtype(call, &steps, ACL_FLOAT) ||
      !fh_expect_shape(call, &steps, rows->token.rank, rows->token.shape)) {
    return;
  }
  if (!factors || factors->rank == 1 || factors->shape[0] == 1) {
    const fh_view quantised = fh_add_like(call, ACL_INT8, x);
    const fh_view token_steps = fh_add_temporary(call, ACL_FLOAT, 1, x->shape);
    emit_quantised_rows(call, &quantised, &token_steps, x, factors);
    fh_emit_rows_at(call, args->expanded_x_out, &quantised, &rows->token);
    fh_emit_rows_at(call, &steps, &token_steps, &rows->token);
  } else if (fh_expect_shape(call, factors, 2, (int64_t[]){experts, x->shape[1]})) {
    const fh_view owners = fh_add_like(call, ACL_INT64, &rows->expert);
    fh_emit_limit_key(call, &rows->expert, experts - 1, &owners);
    const fh_view copies = fh_emit_taken(call, x, 0, &rows->token);
    const fh_view own_factors = fh_emit_taken(call, factors, 0, &owners);
    emit_quantised_rows(call, args->expanded_x_out, &steps, &copies, &own_factors);
  }
  emit_padding(call, args, rows, steps);
}

// Returns the scales, in pairs.
static fh_view emit_in_blocks(fh_call *call, const fh_view *x, const token_format *format,
                              const fh_view *codes) {
  const bool is_microscaled = format->scaling == MICROSCALED;
  const int64_t blocks = fh_ceil_div(x->shape[1], is_microscaled ? FH_MX_BLOCK : BLOCK_COLUMNS);
  const int64_t shape[] = {x->shape[0], fh_ceil_div(blocks, 2), 2};
  const fh_view pairs =
      fh_add_temporary(call, is_microscaled ? ACL_FLOAT8_E8M0 : ACL_FLOAT, 3, shape);
  if (is_microscaled) {
    fh_emit_microscaled(call, x,
                        (fh_mx_tensor){codes, codes->dtype, FH_RINT, &pairs, 1, FH_MX_BLOCK,
                                       format->rounds_up, .least = format->least});
    return pairs;
  }
  const fh_view in_order = fh_emit_reshaped(call, &pairs, 2, (int64_t[]){shape[0], 2 * shape[1]});
  const fh_view used = fh_view_slice(&in_order, 1, 0, blocks, 1);
  fh_emit_zeros(call, &in_order);
  fh_plan_dynamic_block_quant(call, &(fh_dynamic_block_quant_args){x, .dst_type = codes->dtype, 1,
                                                                   BLOCK_COLUMNS, codes, &used});
  return pairs;
}

// Returns the scales, if they come from the data.
static fh_view emit_token_codes(fh_call *call, const dispatching *args, const token_format *format,
                                const fh_view *codes) {
  const fh_view *x = args->x;
  if (format->scaling >= BY_BLOCK) return emit_in_blocks(call, x, format, codes);
  const fh_view scales = fh_add_temporary(call, ACL_FLOAT, 1, x->shape);
  const fh_factor factor = fh_along_axis(call, args->scale, x, -1);
  const fh_view scaled = fh_emit_smoothed(call, x, &factor);
  fh_quantised q;
  if (!fh_expect_quantised(call, codes, x, FH_RINT, &q)) return scales;
  if (format->scaling == UNSCALED) fh_emit_to_hifloat8(call, codes, x);
  if (format->scaling == GIVEN_SCALE) fh_emit_quantised(call, &q, &scaled, (fh_affine){0});
  if (format->scaling == BY_TOKEN) fh_emit_per_token(call, &q, &scaled, &scales);
  return scales;
}

// Each token is quantised once, and moves with its scales.
static void emit_formatted(fh_call *call, const dispatching *args, const buffer_rows *rows,
                           const token_format *format) {
  const fh_view codes = fh_add_like(call, format->dtype, args->x);
  fh_view given, scales = emit_token_codes(call, args, format, &codes);
  fh_emit_tokens_at(call, args->expanded_x_out, &codes, &rows->token);
  if (format->scaling < BY_TOKEN || !expect_scales(call, args, rows, &given)) return;
  if (scales.rank == 3 && given.rank == 2) {
    scales = fh_emit_reshaped(call, &scales, 2, (int64_t[]){scales.shape[0], 2 * scales.shape[1]});
  }
  if (fh_expect_dtype(call, &given, scales.dtype))
    fh_emit_rows_at(call, &given, &scales, &rows->token);
}

static bool check_format(fh_call *call, const dispatching *args, const token_format *format) {
  const fh_view *scale = args->scale;
  if (format->scaling == GIVEN_SCALE && !scale) return fh_refuse_null(call, "scale");
  const bool takes_scale = format->scaling == GIVEN_SCALE || format->scaling == BY_TOKEN;
  const bool fits = !scale || (takes_scale && (scale->rank == 1 || scale->shape[0] == 1));
  return (fits && !args->drop_pad_mode && !args->offset) ||
         fh_refuse(call, "quantMode is %" PRId64 ", which takes no dropPadMode, no offset, and %s",
                   format->mode, takes_scale ? "at most one row of scale" : "no scale");
}

static bool check_quantisation(fh_call *call, const dispatching *args) {
  const int64_t mode = args->quant_mode;
  const token_format *format = format_of(mode);
  if (!format && (mode < UNQUANTISED || mode > DYNAMIC)) {
    return fh_refuse(call, "quantMode is %" PRId64 ", which is not implemented", mode);
  }
  if (mode == UNQUANTISED) return fh_call_ok(call);
  if (fh_dtype_in(args->x->dtype, FH_FP4S | FH_DT(HIFLOAT8))) {
    return fh_refuse(call, "x has dtype %s, so quantMode must be -1",
                     fh_dtype_name(args->x->dtype));
  }
  if (format && !check_format(call, args, format)) return false;
  return args->scale ? fh_expect_dtype(call, args->scale, ACL_FLOAT) : fh_call_ok(call);
}

void fh_plan_moe_init_routing_v3(fh_call *call, const dispatching *args) {
  sorted_entries entries;
  if (!check_quantisation(call, args) || !read_expert_range(call, args, &entries) ||
      !expect_buffer(call, args, entries.count)) {
    return;
  }
  emit_sorted(call, args, &entries);
  if (args->expert_tokens_num_flag) emit_expert_counts(call, args, &entries);
  const buffer_rows rows =
      (args->drop_pad_mode ? emit_padded_layout : emit_packed_layout)(call, args, &entries);
  if (!fh_call_ok(call)) return;
  if (args->quant_mode == UNQUANTISED) emit_copies(call, args, &rows);
  if (args->quant_mode == STATIC) emit_static(call, args, &rows);
  if (args->quant_mode == DYNAMIC) emit_dynamic(call, args, &rows, entries.count);
  if (format_of(args->quant_mode)) emit_formatted(call, args, &rows, format_of(args->quant_mode));
  emit_padding(call, args, &rows, *args->expanded_x_out);
}

// The older versions have an output of counts for each mode. Their flag is 0 for none.
void fh_plan_moe_init_routing_quant_v2(fh_call *call,
                                       const fh_moe_init_routing_quant_v2_args *args) {
  const bool pads = args->drop_pad_mode;
  const int64_t flag = args->expert_tokens_count_or_cumsum_flag;
  const bool has_counts = pads ? args->expert_tokens_before_capacity_flag : flag > 0;
  const fh_view *counts =
      pads ? args->expert_tokens_before_capacity_out : args->expert_tokens_count_or_cumsum_out;
  if (has_counts && !counts) {
    fh_refuse_null(call, pads ? "expertTokensBeforeCapacityOut" : "expertTokensCountOrCumsumOut");
    return;
  }
  fh_plan_moe_init_routing_v3(
      call, &(dispatching){args->x, args->expert_idx, args->scale, args->offset, args->active_num,
                           args->expert_capacity, args->expert_num, pads,
                           flag == 1 ? RUNNING_COUNTS : COUNTS, has_counts, args->quant_mode,
                           .expanded_x_out = args->expanded_x_out,
                           .expanded_row_idx_out = args->expanded_row_idx_out,
                           .expert_tokens_count_or_cumsum_out = counts,
                           .expanded_scale_out = args->dynamic_quant_scale_out});
}

void fh_plan_moe_init_routing_v2(fh_call *call, const fh_moe_init_routing_v2_args *args) {
  fh_plan_moe_init_routing_quant_v2(
      call, &(fh_moe_init_routing_quant_v2_args){
                args->x, args->expert_idx, NULL, NULL, args->active_num, args->expert_capacity,
                args->expert_num, args->drop_pad_mode, args->expert_tokens_count_or_cumsum_flag,
                args->expert_tokens_before_capacity_flag, UNQUANTISED, args->expanded_x_out,
                args->expanded_row_idx_out, args->expert_tokens_count_or_cumsum_out,
                args->expert_tokens_before_capacity_out});
}
