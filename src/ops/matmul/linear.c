#include "ops/matmul/linear.h"

#include <inttypes.h>
#include <string.h>

#include "base/arith.h"
#include "ops/matmul/factors.h"
#include "ops/matmul/linear.ops.h"
#include "ops/matmul/matmul.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"

typedef enum { FLOATING, WEIGHT_ONLY, INT8_BY_INT8, INT4_BY_INT4, INT8_BY_INT4 } route;

// A view, or none.
typedef struct {
  const fh_view *given;  // null for none
  fh_view view;
} option;

static const fh_view *or_null(const option *o) { return o->given ? &o->view : NULL; }

// The checked operands. Those that go with columns are [E, 1 or G, N], less E if there are no
// groups.
typedef struct {
  const fh_linear *l;
  route route;
  fh_view x, weight, out;
  option bias, scale, offset, row_scale, weight_scale, weight_offset;
} layer;

static int64_t last_size(const fh_view *view, int from_end) {
  return view->shape[view->rank - from_end];
}

static int64_t depth_of(const fh_view *x) {
  return last_size(x, 1) * (x->dtype == ACL_INT32 ? FH_NIBBLES_IN_WORD : 1);
}

static bool is_packed_along_n(const fh_view *x, const fh_view *weight) {
  return weight->dtype == ACL_INT32 && last_size(weight, 2) == depth_of(x);
}

int64_t fh_linear_columns(const fh_view *x, const fh_view *weight) {
  return last_size(weight, 1) * (is_packed_along_n(x, weight) ? FH_NIBBLES_IN_WORD : 1);
}

static fh_view emit_unpacked_rows(fh_call *call, const fh_view *words) {
  const fh_view repeated = fh_view_insert_axis(words, words->rank, FH_NIBBLES_IN_WORD);
  const fh_view places = fh_ramp(FH_NIBBLES_IN_WORD, 0, 1);
  fh_view rows = fh_add_temporary(call, ACL_FLOAT, repeated.rank, repeated.shape);
  fh_emit_unpack_words(call, &repeated, &places, &rows);
  rows.shape[--rows.rank - 1] *= FH_NIBBLES_IN_WORD;
  rows.stride[rows.rank - 1] = 1;
  return rows;
}

static bool refuse_given(fh_call *call, const fh_view *view, const fh_linear *l) {
  return !view ||
         fh_refuse(call, "%s does not go with factors of dtypes %s and %s, and these others",
                   fh_name_of(call, view).text, fh_dtype_name(l->x->dtype),
                   fh_dtype_name(l->weight->dtype));
}

static bool choose_route(fh_call *call, const fh_linear *l, route *chosen) {
  const fh_dtype x = l->x->dtype, weight = l->weight->dtype;
  const bool is_nibbles = weight == ACL_INT32 || weight == ACL_INT4;
  if (fh_dtype_is_float(x)) {
    *chosen = fh_dtype_is_float(weight) ? FLOATING : WEIGHT_ONLY;
  } else {
    *chosen = !is_nibbles ? INT8_BY_INT8 : x == ACL_INT8 ? INT8_BY_INT4 : INT4_BY_INT4;
  }
  if ((*chosen == INT8_BY_INT8 && (x != ACL_INT8 || weight != ACL_INT8)) ||
      (*chosen == WEIGHT_ONLY && !fh_dtype_in(x, FH_FLOATS))) {
    return fh_refuse(call, "%s has dtype %s and %s has %s, which do not go together",
                     fh_name_of(call, l->x).text, fh_dtype_name(x),
                     fh_name_of(call, l->weight).text, fh_dtype_name(weight));
  }
  if (*chosen == WEIGHT_ONLY ? !l->weight_scale : is_nibbles && !l->scale) {
    return fh_refuse(call, "%s has dtype %s, and needs a scale", fh_name_of(call, l->weight).text,
                     fh_dtype_name(weight));
  }
  if (l->out->dtype == ACL_INT32 && (*chosen != INT8_BY_INT8 || l->activation != FH_IDENTITY)) {
    return refuse_given(call, l->out, l);
  }
  return true;
}

// Refuses what the route has no place for.
static bool expect_options(fh_call *call, const fh_linear *l, route r) {
  const bool has_integer_bias = l->bias && l->bias->dtype == ACL_INT32;
  const bool takes_bias = r == INT8_BY_INT8   ? has_integer_bias || l->out->dtype != ACL_INT32
                          : r == INT4_BY_INT4 ? has_integer_bias
                                              : !has_integer_bias;
  const bool takes_offset = r != INT8_BY_INT4 && l->out->dtype != ACL_INT32 && l->scale;
  return (r == WEIGHT_ONLY ? refuse_given(call, l->row_scale, l)
                           : refuse_given(call, l->weight_scale, l) &&
                                 refuse_given(call, l->weight_offset, l)) &&
         (takes_bias || refuse_given(call, l->bias, l)) &&
         (takes_offset || refuse_given(call, l->offset, l));
}

// `rows` is 0 for however many it has.
static option per_column(fh_call *call, const layer *y, const fh_view *given, int64_t rows) {
  if (!given || !fh_call_ok(call)) return (option){0};
  const int grouped = y->l->groups != NULL;
  fh_view view = *given;
  while (view.rank < 2 + grouped)
    view = fh_view_insert_axis(&view, (int)fh_min(grouped, view.rank), 1);
  const int64_t shape[] = {y->weight.shape[0], rows ? rows : last_size(&view, 2),
                           last_size(&y->weight, 1)};
  fh_expect_broadcast(call, &view, 2 + grouped, shape + !grouped, &view);
  return (option){given, view};
}

// A bias may also have a row for each batch.
static option shape_bias(fh_call *call, const layer *y) {
  const fh_view *bias = y->l->bias;
  if (!bias || y->l->groups || bias->rank < 3 || y->weight.dtype == ACL_INT4 ||
      y->route == WEIGHT_ONLY) {
    return per_column(call, y, bias, 1);
  }
  fh_view repeated;
  fh_expect_broadcast(call, bias, y->out.rank, y->out.shape, &repeated);
  return (option){bias, *bias};
}

static option shape_row_scale(fh_call *call, const layer *y) {
  const fh_view *given = y->l->row_scale;
  if (!given) return (option){0};
  fh_view column = *given;
  const int64_t shape[] = {last_size(&y->out, 2), 1};
  if (fh_view_count(given) == 1) {
    column.rank = 0;
  } else {
    fh_expect_shape_loosely(call, given, 2, shape, &column);
  }
  return (option){given, fh_emit_as(call, &column, ACL_FLOAT)};
}

// Of the shape to which the two broadcast. `other` may be null.
static fh_view add_floats_for(fh_call *call, const fh_view *view, const fh_view *other) {
  int rank = view->rank;
  int64_t shape[FH_MAX_RANK];
  memcpy(shape, view->shape, sizeof shape);
  if (other) fh_broadcast_shape(&rank, shape, other);
  return fh_add_temporary(call, ACL_FLOAT, rank, shape);
}

// Leaves `scale` FLOAT, with any offset that was packed in it in `offset`.
static void unpack_scale(fh_call *call, layer *y) {
  fh_view *scale = &y->scale.view;
  if (!y->scale.given || !fh_call_ok(call)) return;
  if (fh_dtype_is_float(scale->dtype)) {
    *scale = fh_emit_as(call, scale, ACL_FLOAT);
    return;
  }
  if (y->route != INT4_BY_INT4 && (y->offset.given || y->out.dtype == ACL_INT8)) {
    scale->dtype = ACL_INT64;
    const fh_view offset = add_floats_for(call, scale, NULL);
    fh_emit_packed_offset(call, scale, or_null(&y->offset), &offset);
    y->offset = (option){y->scale.given, offset};
  }
  scale->dtype = ACL_COMPLEX64;  // whose first part is the low half
  *scale = fh_complex_part(scale, 0);
}

static bool expect_layer(fh_call *call, const fh_linear *l, layer *y) {
  *y = (layer){l, .x = *l->x, .weight = *l->weight};
  if (!fh_call_ok(call) || !choose_route(call, l, &y->route) ||
      !expect_options(call, l, y->route)) {
    return false;
  }
  if (l->weight->dtype == ACL_INT32) {
    y->weight = fh_emit_nibbles(call, l->weight,
                                l->weight->rank - 2 + is_packed_along_n(l->x, l->weight), ACL_INT4);
  }
  if (l->x->dtype == ACL_INT32) y->x = emit_unpacked_rows(call, l->x);
  fh_view weights = y->weight;
  if (l->groups) {
    if (!fh_expect_range(call, "the rank of x", y->x.rank, 2, 2) ||
        !fh_expect_range(call, "the rank of weight", weights.rank, 3, 3)) {
      return false;
    }
    weights = fh_view_select(&weights, 0, 0);
  }
  if (!fh_expect_product(call, &y->x, &weights, l->out, &y->out)) return false;
  const bool scales_terms = y->route == INT4_BY_INT4 || y->route == INT8_BY_INT4;
  y->bias = shape_bias(call, y);
  y->scale = per_column(call, y, l->scale, !scales_terms);
  y->offset = per_column(call, y, l->offset, scales_terms ? last_size(&y->scale.view, 2) : 1);
  y->weight_scale = per_column(call, y, l->weight_scale, 0);
  if (y->weight_scale.given) {
    y->weight_offset = per_column(call, y, l->weight_offset, last_size(&y->weight_scale.view, 2));
  }
  y->row_scale = shape_row_scale(call, y);
  if (y->out.dtype == ACL_INT32) y->scale = y->row_scale = (option){0};
  unpack_scale(call, y);
  return fh_call_ok(call);
}

// An INT32 bias is scaled, and the offset added, for where the primitive cannot add both.
static void merge_bias(fh_call *call, layer *y, const fh_view *offset) {
  fh_view *bias = &y->bias.view;
  const fh_view *factor = bias->dtype == ACL_INT32 ? or_null(&y->scale) : NULL;
  const fh_view merged = add_floats_for(call, bias, or_null(&y->scale));
  fh_emit_multiply_add(call, bias, factor, offset, &merged);
  *bias = merged;
}

static void become_one_zero(fh_call *call, fh_view *view, int axis_from_end) {
  fh_view shape = *view;
  shape.shape[view->rank - axis_from_end] = 1;
  const fh_dtype dtype = view->dtype == ACL_INT4 ? ACL_INT8 : view->dtype;
  const fh_view zero = fh_add_number(call, "zero", dtype, fh_number_from_integer(0));
  fh_view_broadcast(&zero, shape.rank, shape.shape, view);
}

// The primitives take no empty operands, so no terms give way to one term of zero.
static void avoid_empty_sum(fh_call *call, layer *y) {
  if (last_size(&y->x, 1) > 0) return;
  become_one_zero(call, &y->x, 1);
  become_one_zero(call, &y->weight, 2);
  option *const by_term[] = {&y->scale, &y->offset, &y->weight_scale, &y->weight_offset};
  for (size_t i = 0; i < FH_COUNT_OF(by_term); i++) {
    fh_view *view = &by_term[i]->view;
    if (by_term[i]->given && last_size(view, 2) == 0) become_one_zero(call, view, 2);
  }
}

static void emit_by_gemm(fh_call *call, layer *y, const fh_view *sums) {
  if (y->offset.given && y->bias.given) {
    if (y->row_scale.given && !refuse_given(call, y->offset.given, y->l)) return;
    merge_bias(call, y, &y->offset.view);
  }
  const fh_view *addend = y->bias.given ? &y->bias.view : or_null(&y->offset);
  const fh_gemm gemm = {sums,
                        &y->x,
                        &y->weight,
                        addend,
                        or_null(&y->row_scale),
                        or_null(&y->scale),
                        .alpha = 1,
                        .beta = addend != NULL};
  y->l->groups ? fh_emit_gemm_by_rows(call, &gemm, y->l->groups) : fh_emit_gemm(call, &gemm);
}

static void add_quant_steps(fh_call *call, fh_operand operands[FH_QUANT_GEMM_OPERANDS],
                            fh_quant_gemm_params params) {
  fh_view *x = &operands[FH_QUANT_GEMM_X].view, *out = &operands[FH_QUANT_GEMM_OUT].view;
  fh_view *weight = &operands[FH_QUANT_GEMM_WEIGHT].view;
  fh_view rows, results;
  const int64_t count = fh_view_count(out) / last_size(out, 1);
  if (weight->rank == 2 && fh_view_reshape(x, 2, (int64_t[]){count, last_size(x, 1)}, &rows) &&
      fh_view_reshape(out, 2, (int64_t[]){count, last_size(out, 1)}, &results)) {
    *x = rows;
    *out = results;
    fh_add_step(call, FH_PRIM_QUANT_GEMM, FH_QUANT_GEMM_OPERANDS, operands, &params, sizeof params);
    return;
  }
  for (int64_t i = 0; i < out->shape[0] && fh_call_ok(call); i++) {
    fh_operand batch[FH_QUANT_GEMM_OPERANDS];
    for (int j = 0; j < FH_QUANT_GEMM_OPERANDS; j++) {
      const fh_view *view = &operands[j].view;
      batch[j] = operands[j];
      if (view->rank == out->rank)
        batch[j].view = fh_view_select(view, 0, view->shape[0] > 1 ? i : 0);
    }
    add_quant_steps(call, batch, params);
  }
}

static bool count_terms(fh_call *call, const layer *y, fh_quant_gemm_params *params) {
  const int64_t depth = last_size(&y->x, 1), rows = last_size(&y->weight_scale.view, 2);
  int64_t size = y->l->terms_per_scale ? y->l->terms_per_scale : depth / fh_max(rows, 1);
  if (rows == 1 && size >= depth) size = fh_round_up(depth, FH_QUANT_GROUP_STEP);
  params->group_size = size;
  return (size > 0 && size % FH_QUANT_GROUP_STEP == 0 && fh_ceil_div(depth, size) == rows) ||
         fh_refuse(call,
                   "%s has shape %s; expected a row for each group of the %" PRId64
                   " terms, whose size is a multiple of %d",
                   fh_name_of(call, y->weight_scale.given).text,
                   fh_shape_text(y->weight_scale.given).text, depth, FH_QUANT_GROUP_STEP);
}

// Turns a product with INT4 weights into one that quantises its weights alone.
static void dequantise_rows(fh_call *call, layer *y) {
  y->weight_scale = y->scale;
  if (y->route == INT8_BY_INT4) {
    const fh_view shifted = add_floats_for(call, &y->x, NULL);
    fh_emit_shift_and_scale(call, &y->x, -8, 1, &shifted);
    y->x = shifted;
    return;
  }
  if (y->offset.given) {
    y->weight_offset = (option){y->offset.given, add_floats_for(call, &y->offset.view, NULL)};
    fh_emit_shift_and_scale(call, &y->offset.view, 0, -1, &y->weight_offset.view);
  }
  if (y->bias.given &&
      (last_size(&y->scale.view, 2) == 1 || refuse_given(call, y->bias.given, y->l))) {
    merge_bias(call, y, NULL);
  }
}

static void emit_by_quant_gemm(fh_call *call, layer *y, const fh_view *sums) {
  if (y->route != WEIGHT_ONLY) dequantise_rows(call, y);
  fh_quant_gemm_params params;
  if (!fh_call_ok(call) || !count_terms(call, y, &params)) return;
  if (y->bias.given) y->bias.view = fh_view_select(&y->bias.view, y->bias.view.rank - 2, 0);
  fh_operand operands[FH_QUANT_GEMM_OPERANDS] = {
      [FH_QUANT_GEMM_X] = fh_reads(&y->x),
      [FH_QUANT_GEMM_WEIGHT] = fh_reads(&y->weight),
      [FH_QUANT_GEMM_SCALE] = fh_reads(&y->weight_scale.view),
      [FH_QUANT_GEMM_OFFSET] = fh_reads(or_null(&y->weight_offset)),
      [FH_QUANT_GEMM_BIAS] = fh_reads(or_null(&y->bias)),
      [FH_QUANT_GEMM_OUT] = fh_writes(sums),
  };
  if (y->l->groups) return fh_emit_quant_gemm_by_rows(call, operands, params, y->l->groups);
  add_quant_steps(call, operands, params);
}

void fh_emit_linear_members(fh_call *call, int64_t count, fh_linear_member *member, void *context) {
  fh_view sums;
  for (int64_t i = 0; i < count; i++) {
    fh_linear l = member(context, i);
    fh_factors decoded;
    fh_emit_plain_factors(call, &l, &decoded);
    layer y;
    if (!expect_layer(call, &l, &y) || fh_view_count(&y.out) == 0) return;
    const bool by_gemm = y.route == FLOATING || y.route == INT8_BY_INT8;
    // What the primitive leaves undone.
    const option none = {0}, offset = y.route == WEIGHT_ONLY ? y.offset : none;
    const option factor = by_gemm ? none : y.route == WEIGHT_ONLY ? y.scale : y.row_scale;
    if (l.groups && y.route == WEIGHT_ONLY && !refuse_given(call, l.scale, &l)) return;
    const bool saturates = y.out.dtype == ACL_INT8;
    const bool has_ending = factor.given || saturates || l.activation != FH_IDENTITY;
    if (i == 0) sums = has_ending ? add_floats_for(call, &y.out, NULL) : y.out;
    avoid_empty_sum(call, &y);
    (by_gemm ? emit_by_gemm : emit_by_quant_gemm)(call, &y, &sums);
    if (i + 1 < count) continue;
    if (l.groups) fh_emit_zeros_after(call, l.groups, &sums);
    if (has_ending) {
      fh_emit_end_linear(call, &sums, or_null(&factor), or_null(&offset), l.activation, saturates,
                         &y.out);
    }
  }
}

static fh_linear only_member(void *linear, int64_t index) {
  (void)index;
  return *(const fh_linear *)linear;
}

void fh_emit_linear(fh_call *call, const fh_linear *linear) {
  fh_emit_linear_members(call, 1, only_member, (void *)linear);
}
