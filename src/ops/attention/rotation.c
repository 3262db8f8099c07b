#include "ops/attention/rotation.h"

#include "ops/attention/rotation.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/gemm.h"
#include "plan/reduce.h"

enum { X, COS, SIN, OUT, TENSORS };

fh_view fh_pair_members(const fh_view *view, fh_pairing pairing, int member) {
  const int last = view->rank - 1;
  const int64_t pairs = view->shape[last] / 2;
  return pairing == FH_PAIR_NEIGHBOURS ? fh_view_slice(view, last, member, pairs, 2)
                                       : fh_view_slice(view, last, member * pairs, pairs, 1);
}

typedef void pair_formula(fh_call *call, const fh_view *x, const fh_view *cos, const fh_view *sin,
                          const fh_view *out);

// One element of the map is a pair, so both members are read before either is written. `formulas`
// are for halves and for neighbours.
static void emit_pairs(fh_call *call, pair_formula *const formulas[2], fh_pairing pairing,
                       const fh_view views[TENSORS]) {
  const int parts = pairing == FH_PAIR_QUARTERS ? 2 : 1;
  for (int part = 0; part < parts; part++) {
    fh_view pairs[TENSORS][2];
    for (int tensor = 0; tensor < TENSORS; tensor++) {
      const fh_view span =
          parts > 1 ? fh_pair_members(&views[tensor], FH_PAIR_HALVES, part) : views[tensor];
      for (int member = 0; member < 2; member++)
        pairs[tensor][member] = fh_pair_members(&span, pairing, member);
    }
    formulas[pairing == FH_PAIR_NEIGHBOURS](call, pairs[X], pairs[COS], pairs[SIN], pairs[OUT]);
  }
}

static void emit_regrouped(fh_call *call, const fh_view *to, fh_pairing to_pairing,
                           const fh_view *from, fh_pairing from_pairing) {
  for (int member = 0; member < 2; member++) {
    const fh_view target = fh_pair_members(to, to_pairing, member);
    const fh_view source = fh_pair_members(from, from_pairing, member);
    fh_emit_convert(call, &target, &source);
  }
}

// With its pairs where the tables have them.
static fh_view emit_aligned(fh_call *call, fh_pairing pairing, const fh_view *x) {
  if (pairing != FH_PAIR_NEIGHBOURS_AS_HALVES) return *x;
  const fh_view halves = fh_add_temporary(call, x->dtype, x->rank, x->shape);
  emit_regrouped(call, &halves, FH_PAIR_HALVES, x, FH_PAIR_NEIGHBOURS);
  return halves;
}

static bool fit(fh_call *call, fh_pairing pairing, const fh_view *x, const fh_view *cos,
                const fh_view *sin, const fh_view *out, fh_view views[TENSORS]) {
  const bool has_quarters = pairing == FH_PAIR_QUARTERS;
  if (x->shape[x->rank - 1] % (has_quarters ? 4 : 2) != 0) {
    return fh_refuse(call, "%s has shape %s; its last size must be %s", fh_name_of(call, x).text,
                     fh_shape_text(x).text, has_quarters ? "a multiple of 4" : "even");
  }
  views[X] = *x;
  return fh_expect_broadcast(call, cos, x->rank, x->shape, &views[COS]) &&
         fh_expect_broadcast(call, sin, x->rank, x->shape, &views[SIN]) &&
         fh_expect_shape_loosely(call, out, x->rank, x->shape, &views[OUT]);
}

void fh_emit_rotation(fh_call *call, fh_pairing pairing, const fh_view *x, const fh_view *cos,
                      const fh_view *sin, const fh_view *out) {
  static pair_formula *const formulas[] = {fh_emit_rotate_halves, fh_emit_rotate_neighbours};
  fh_view views[TENSORS];
  if (!fit(call, pairing, x, cos, sin, out, views)) return;
  views[X] = emit_aligned(call, pairing, x);
  emit_pairs(call, formulas, pairing, views);
}

void fh_plan_rotary_position_embedding_v2(fh_call *call,
                                          const fh_rotary_position_embedding_v2_args *args) {
  if (!args->rotate) {
    return fh_emit_rotation(call, (fh_pairing)args->mode, args->x, args->cos, args->sin, args->out);
  }
  const int64_t size = args->x->shape[args->x->rank - 1];
  fh_view views[TENSORS];
  if (!fit(call, FH_PAIR_HALVES, args->x, args->cos, args->sin, args->out, views) ||
      !fh_expect_shape(call, args->rotate, 2, (int64_t[]){size, size})) {
    return;
  }
  const fh_view rows = args->x->rank > 1 ? *args->x : fh_view_insert_axis(args->x, 0, 1);
  fh_view turned = fh_add_temporary(call, ACL_FLOAT, rows.rank, rows.shape);
  fh_emit_gemm(call, &(fh_gemm){&turned, &rows, args->rotate, .alpha = 1});
  if (args->x->rank == 1) turned = fh_view_select(&turned, 0, 0);
  fh_emit_mix_turned(call, args->x, &turned, &views[COS], &views[SIN], &views[OUT]);
}

// sum(grad * factor), over the axes along which `table` is repeated.
static void emit_table_gradient(fh_call *call, const fh_view *sum, const fh_view *table,
                                const fh_view *grad, const fh_view *factor) {
  if (!fh_expect_shape(call, sum, table->rank, table->shape)) return;
  fh_view padded = *sum;
  while (padded.rank < grad->rank) padded = fh_view_insert_axis(&padded, 0, 1);
  int order[FH_MAX_RANK], kept = 0, count = 0;
  for (int axis = 0; axis < grad->rank; axis++) {
    if (padded.shape[axis] != 1) order[kept++] = axis;
  }
  for (int axis = 0; axis < grad->rank; axis++) {
    if (padded.shape[axis] == 1) order[kept + count++] = axis;
  }
  const fh_view out = fh_view_squeeze(&padded);
  const fh_view terms = fh_view_permute(grad, order), factors = fh_view_permute(factor, order);
  fh_emit_sum(call, &out, &terms, &factors, 1);
}

static void emit_table_gradients(fh_call *call,
                                 const fh_rotary_position_embedding_grad_args *args) {
  static pair_formula *const formulas[] = {fh_emit_turn, fh_emit_turn};
  if (!fh_expect_shape(call, args->x, args->dy->rank, args->dy->shape)) return;
  const fh_view x = emit_aligned(call, (fh_pairing)args->mode, args->x);
  if (args->dcos) emit_table_gradient(call, args->dcos, args->cos, args->dy, &x);
  if (!args->dsin) return;
  const fh_view turned = fh_add_temporary(call, x.dtype, x.rank, x.shape);
  emit_pairs(call, formulas, (fh_pairing)args->mode, (fh_view[]){x, x, x, turned});
  emit_table_gradient(call, args->dsin, args->sin, args->dy, &turned);
}

void fh_plan_rotary_position_embedding_grad(fh_call *call,
                                            const fh_rotary_position_embedding_grad_args *args) {
  static pair_formula *const formulas[] = {fh_emit_unrotate_halves, fh_emit_unrotate_neighbours};
  const fh_pairing pairing = (fh_pairing)args->mode;
  fh_view views[TENSORS];
  if (!fit(call, pairing, args->dy, args->cos, args->sin, args->dx, views)) return;
  if (args->x) emit_table_gradients(call, args);
  if (!args->x && args->dcos) fh_emit_zeros(call, args->dcos);
  if (!args->x && args->dsin) fh_emit_zeros(call, args->dsin);
  const fh_view dx = views[OUT];
  const bool regroups = pairing == FH_PAIR_NEIGHBOURS_AS_HALVES;
  if (regroups) views[OUT] = fh_add_temporary(call, dx.dtype, dx.rank, dx.shape);
  emit_pairs(call, formulas, pairing, views);
  if (regroups) emit_regrouped(call, &dx, FH_PAIR_NEIGHBOURS, &views[OUT], FH_PAIR_HALVES);
}

// Tables that are shorter than a head turn its front, and leave the rest.
void fh_plan_apply_rotary_pos_emb_v2(fh_call *call, const fh_apply_rotary_pos_emb_v2_args *args) {
  enum { LAYOUT_TND = 4 };
  const int rank = args->layout == LAYOUT_TND ? 3 : 4;
  const fh_view *const tensors[] = {args->query_ref, args->key_ref};
  for (int i = 0; i < 2; i++) {
    const int64_t size = args->cos->shape[args->cos->rank - 1];
    if (!fh_expect_range(call, "the rank of queryRef and keyRef", tensors[i]->rank, rank, rank) ||
        !fh_expect_range(call, "the last size of cos", size, 0, tensors[i]->shape[rank - 1])) {
      return;
    }
    const fh_view front = fh_view_slice(tensors[i], rank - 1, 0, size, 1);
    fh_emit_rotation(call, (fh_pairing)args->rotary_mode, &front, args->cos, args->sin, &front);
  }
}
