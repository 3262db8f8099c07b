#include "plan/judge.h"

#include <stdio.h>

static bool obeys(const fh_chip_rule *rule, const fh_view *view) {
  const int64_t size = view->rank > 0 ? view->shape[view->rank - 1] : 1;
  switch (rule->kind) {
    case FH_RULE_DTYPES:
      return fh_dtype_in(view->dtype, rule->values);
    case FH_RULE_NO_DTYPE:
      return !fh_dtype_in(view->dtype, rule->values);
    case FH_RULE_RANKS:
      return rule->values >> view->rank & 1;
    case FH_RULE_SIZE:
      return size >= rule->least && size <= rule->most && size % (int64_t)rule->values == 0;
    default:
      return true;
  }
}

// The first argument that breaks the rule, or null.
static const fh_slot *find_breach(const fh_plan *plan, const fh_chip_rule *rule) {
  for (const fh_slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++) {
    if (slot->parameter == rule->parameter && !obeys(rule, &slot->view)) return slot;
  }
  return NULL;
}

// Returns whether the call breaks the rule.
static bool enforce(fh_call *call, const fh_chip_rule *rule) {
  char fault[FH_ERROR_TEXT_BYTES / 2];
  if (rule->kind == FH_RULE_LACKS) {
    snprintf(fault, sizeof fault, "this operator is not supported, according to %s", rule->source);
  } else {
    const fh_slot *slot = find_breach(call->plan, rule);
    if (!slot) return false;
    const bool is_dtype = rule->kind == FH_RULE_DTYPES || rule->kind == FH_RULE_NO_DTYPE;
    snprintf(fault, sizeof fault, "%s %s %s; %s, according to %s", fh_slot_name(slot).text,
             is_dtype ? "cannot have dtype" : "has shape",
             is_dtype ? fh_dtype_name(slot->view.dtype) : fh_shape_text(&slot->view).text,
             rule->text, rule->source);
  }
  if (rule->refuses) {
    fh_refuse_on_chip(call, "%s", fault);
  } else {
    fh_remark(call, FH_REMARK_CHIP_DOUBTFUL, "on %s, %s", call->chip->name, fault);
  }
  return true;
}

// Sources rarely give the dtypes of every input. One that could be FLOAT is taken on trust if it is
// FLOAT, FLOAT16 or BF16, or has a dtype listed for another. Indices and masks always are.
static void remark_on_unlisted(fh_call *call, fh_dtype_set listed) {
  const fh_plan *plan = call->plan;
  for (const fh_slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++) {
    if (slot->parameter < 0 || fh_dtype_in(slot->view.dtype, listed | FH_FLOATS)) continue;
    const fh_parameter *parameter = &call->op->parameters[slot->parameter];
    if ((parameter->role & FH_IN) && fh_dtype_in(ACL_FLOAT, parameter->dtypes)) {
      return fh_remark(call, FH_REMARK_CHIP_UNKNOWN,
                       "whether %s accepts dtype %s for %s is not known", call->chip->name,
                       fh_dtype_name(slot->view.dtype), parameter->name);
    }
  }
}

void fh_judge_on_chip(fh_call *call) {
  bool has_operator = false, is_broken = false;
  fh_dtype_set listed = 0;
  // Those that refuse come first, so a call gets one finding at most.
  for (const fh_chip_rule *rule = call->op->rules; rule && rule->chips && !is_broken; rule++) {
    if (!fh_on_chip(call, rule->chips)) continue;
    is_broken = enforce(call, rule);
    has_operator |= fh_rule_vouches(rule);
    if (rule->kind == FH_RULE_DTYPES) listed |= rule->values;
  }
  if (is_broken) return;
  if (has_operator) return remark_on_unlisted(call, listed);
  fh_remark(call, FH_REMARK_CHIP_UNKNOWN, "whether %s accepts this call is not known",
            call->chip->name);
}
