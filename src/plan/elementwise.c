#include "plan/elementwise.h"

#include <inttypes.h>
#include <string.h>

#include "plan/convert.h"
#include "plan/expect.h"

static bool has(fh_term_set set, int term) { return set >> term & 1; }

// Operands of lower standing matter only if they are of a later kind.
static fh_dtype outrank(fh_dtype higher, fh_dtype lower) {
  if (fh_kind_of(lower) <= fh_kind_of(higher)) return higher;
  if (!fh_dtype_is_complex(lower) || !fh_dtype_is_float(higher)) return lower;
  return higher == ACL_DOUBLE ? ACL_COMPLEX128 : ACL_COMPLEX64;
}

static fh_dtype default_of_kind(fh_dtype dtype) {
  static const fh_dtype defaults[] = {[FH_KIND_BOOL] = ACL_BOOL,
                                      [FH_KIND_INTEGER] = ACL_INT64,
                                      [FH_KIND_FLOAT] = ACL_FLOAT,
                                      [FH_KIND_COMPLEX] = ACL_COMPLEX64};
  return defaults[fh_kind_of(dtype)];
}

// torch.result_type: tensors with axes stand above those without, and those above scalars. BOOL
// gives way to everything, so it serves for a class with no member.
static fh_dtype promoted_dtype(const fh_formula *formula, const fh_term *terms) {
  const fh_view *out = terms[formula->input_count].view;
  if (!formula->promoting && out) return out->dtype;
  fh_dtype with_axes = ACL_BOOL, without_axes = ACL_BOOL, scalars = ACL_BOOL;
  for (fh_term_set left = formula->promoting; left; left &= left - 1) {
    const fh_term *term = &terms[__builtin_ctzll(left)];
    if (term->number) scalars = outrank(scalars, default_of_kind(term->number->dtype));
    if (!term->view) continue;
    fh_dtype *so_far = term->view->rank > 0 ? &with_axes : &without_axes;
    const fh_dtype dtype = term->view->dtype;
    if (*so_far != dtype) *so_far = *so_far == ACL_BOOL ? dtype : fh_promote(*so_far, dtype);
    if (*so_far == ACL_DT_UNDEFINED) return ACL_DT_UNDEFINED;
  }
  const fh_dtype promoted = outrank(with_axes, outrank(without_axes, scalars));
  return formula->is_floating ? outrank(promoted, ACL_FLOAT) : promoted;
}

// A scalar must not wrap before it is compared.
static fh_dtype working_type(fh_dtype promoted, const fh_formula *formula, const fh_term *terms) {
  const fh_dtype type = fh_compute_type(promoted);
  for (int i = 0; type == ACL_INT32 && i < formula->input_count; i++) {
    const fh_number *number = terms[i].number;
    if (number && number->integer != (int32_t)number->integer) return ACL_INT64;
  }
  return type;
}

typedef struct {
  int rank;
  int64_t sizes[FH_MAX_RANK];
} shape;

// With no input tensor, the shape is the output's.
static bool broadcast_inputs(fh_call *call, const fh_formula *formula, const fh_term *terms,
                             shape *common) {
  int first = 0;
  while (!terms[first].view) first++;
  common->rank = terms[first].view->rank;
  memcpy(common->sizes, terms[first].view->shape, sizeof common->sizes);
  for (int i = first + 1; i < formula->input_count; i++) {
    const fh_view *input = terms[i].view;
    if (!input || fh_view_has_shape(input, common->rank, common->sizes)) continue;
    const shape before = *common;
    if (fh_broadcast_shape(&common->rank, common->sizes, input)) continue;
    return fh_refuse(call, "%s has shape %s, which does not broadcast with %s",
                     fh_name_of(call, input).text, fh_shape_text(input).text,
                     fh_dims_text(before.rank, before.sizes).text);
  }
  return true;
}

static fh_dtype result_dtype(const fh_formula *formula, int output, fh_dtype promoted) {
  if (has(formula->truths, output)) return ACL_BOOL;
  if (!has(formula->complexes, output)) return fh_part_type(promoted);
  return formula->makes_complex ? outrank(promoted, ACL_COMPLEX64) : promoted;
}

// Whether storing a working value in `out` differs from rounding it to `result` first: a narrow
// integer wraps in its own dtype, even if it is then stored in a wider one.
static bool needs_detour(const fh_view *out, fh_dtype result, fh_dtype type, bool is_truth) {
  if (out->dtype == result) return false;
  if (fh_dtype_is_complex(out->dtype)) return !fh_dtype_is_complex(result);
  return is_truth || (!fh_dtype_is_float(result) && result != type);
}

// Whether an input must pass through the promoted dtype on its way to the working type. A tensor
// without axes wraps into a narrow integer. What is compared is rounded, so that a FLOAT16 0.1
// equals 0.1. And for BOOL, any whole number but zero is 1.
static bool is_narrowed(const fh_formula *formula, const fh_term *terms, int input,
                        fh_dtype promoted, fh_dtype type) {
  const fh_term term = terms[input];
  if (promoted == type || (!term.view && !term.number)) return false;
  if (promoted == ACL_BOOL) return term.number && !fh_dtype_is_float(term.number->dtype);
  if (!has(formula->promoting, input) || (term.view && term.view->dtype == promoted)) return false;
  if (fh_dtype_in(promoted, FH_HALVES)) return formula->truths || formula->rounds_inputs;
  return type == ACL_INT32 && term.view && term.view->rank == 0;
}

// The rare member whose terms must change dtype on their way in or out.
static void add_converted(fh_map_members *members, fh_dtype promoted, fh_dtype type,
                          const fh_term *given, const shape *common) {
  fh_call *call = members->call;
  const fh_formula *formula = members->formula;
  fh_term terms[FH_MAX_TERMS];
  fh_view views[FH_MAX_TERMS];
  fh_number numbers[FH_MAX_TERMS];
  for (int i = 0; i < formula->term_count; i++) {
    const fh_term term = terms[i] = given[i];
    if (i >= formula->input_count) {
      const fh_dtype result = result_dtype(formula, i, promoted);
      if (!term.view || !needs_detour(term.view, result, type, has(formula->truths, i))) continue;
      views[i] = fh_add_temporary(call, result, common->rank, common->sizes);
      terms[i].view = &views[i];
    } else if (!is_narrowed(formula, given, i, promoted, type)) {
      continue;
    } else if (term.number) {
      numbers[i] = fh_number_as(*term.number, promoted);
      terms[i].number = &numbers[i];
    } else {
      views[i] = fh_emit_as(call, term.view, promoted);
      terms[i].view = &views[i];
    }
  }
  fh_add_member(members, type, terms, common->rank, common->sizes);
  for (int i = formula->input_count; i < formula->term_count; i++) {
    fh_view out;
    if (terms[i].view != given[i].view &&
        fh_expect_shape_loosely(call, given[i].view, common->rank, common->sizes, &out)) {
      fh_emit_convert(call, &out, &views[i]);
    }
  }
}

static void add_promoted(fh_map_members *members, const fh_term *terms) {
  fh_call *call = members->call;
  const fh_formula *formula = members->formula;
  const fh_dtype promoted = promoted_dtype(formula, terms);
  if (promoted == ACL_DT_UNDEFINED) {
    fh_refuse(call, "its tensors have dtypes that do not promote to any one");
    return;
  }
  shape common;
  if (!broadcast_inputs(call, formula, terms, &common)) return;
  const fh_dtype type = working_type(promoted, formula, terms);
  bool converts = false;
  for (int i = 0; i < formula->input_count; i++) {
    converts |= is_narrowed(formula, terms, i, promoted, type);
  }
  for (int i = formula->input_count; i < formula->term_count; i++) {
    const fh_view *out = terms[i].view;
    const fh_dtype result = result_dtype(formula, i, promoted);
    if (!out || out->dtype == result) continue;
    if (!fh_expect_can_hold(call, out, result)) return;
    converts |= needs_detour(out, result, type, has(formula->truths, i));
  }
  if (converts) return add_converted(members, promoted, type, terms, &common);
  fh_add_member(members, type, terms, common.rank, common.sizes);
}

void fh_emit_elementwise(fh_call *call, const fh_formula *formula, const fh_term *terms) {
  add_promoted(&(fh_map_members){call, formula, 1}, terms);
}

static bool check_length(fh_call *call, const fh_list_term *list, const fh_list_term *out) {
  const fh_view *view = list->term.view;
  fh_view unused;
  if (list->sharing == FH_ELEMENTS) return fh_expect_shape(call, view, 1, &out->count);
  if (list->sharing == FH_SHARED) {
    return !view || fh_expect_shape_loosely(call, view, 0, view->shape, &unused);
  }
  return list->count == out->count ||
         fh_refuse(call, "%s has %" PRId64 " members; expected %" PRId64 ", as %s has", list->name,
                   list->count, out->count, out->name);
}

// `element` is where a view is made, if one is needed.
static fh_term member_of(const fh_list_term *list, int64_t index, fh_view *element) {
  const fh_term term = list->term;
  if (list->sharing == FH_MEMBERS) {
    return term.view ? (fh_term){term.view + index} : (fh_term){.number = term.number + index};
  }
  if (!term.view) return term;
  *element =
      list->sharing == FH_SHARED ? fh_view_squeeze(term.view) : fh_view_select(term.view, 0, index);
  return (fh_term){element};
}

void fh_emit_foreach(fh_call *call, const fh_formula *formula, const fh_list_term *terms) {
  const fh_list_term *out = &terms[formula->term_count - 1];
  for (int i = 0; i < formula->term_count; i++) {
    if (!check_length(call, &terms[i], out)) return;
  }
  fh_map_members members = {call, formula, (int32_t)out->count};
  fh_term member[FH_MAX_TERMS] = {0};
  fh_view elements[FH_MAX_TERMS];
  for (int64_t index = 0; index < out->count && fh_call_ok(call); index++) {
    for (int i = 0; i < formula->term_count; i++) {
      member[i] = member_of(&terms[i], index, &elements[i]);
    }
    add_promoted(&members, member);
  }
}
