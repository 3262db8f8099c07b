#include "plan/adapt.h"

#include "plan/lower/lower.h"
#include "plan/prepared.h"

static fh_lowering *const lowerings[FH_PRIM_COUNT] = {
#define FH_PRIMITIVE(id, name, ...) [FH_PRIM_##id] = fh_lower_##name,
#include "prim/primitives.def"
};

static bool is_lowered(const fh_step *step, fh_support support) {
  return lowerings[step->prim] &&
         (support == FH_DECLINES || support == FH_STAGES || fh_current_settings()->lower);
}

bool fh_runs_as_it_is(const fh_backend *backend, const fh_plan *plan) {
  for (const fh_step *step = plan->steps; step; step = step->next) {
    const fh_support support = backend->supports(step);
    if (is_lowered(step, support) || support == FH_DECLINES || support == FH_PREPARES) return false;
  }
  return true;
}

static void prepare(fh_call *call, const fh_backend *backend, fh_step *step) {
  call->status = fh_find_prepared(backend, step, &step->prepared);
  if (!fh_call_ok(call)) return;
  fh_call_hold(call, step->prepared);
  fh_release(step->prepared);
}

// The steps of a lowering take the place of the one at `*link`, and are then looked at in turn.
static void lower(fh_call *call, fh_step **link) {
  const fh_step *step = *link;
  call->next_step = link;
  lowerings[step->prim](call, step);
  *call->next_step = step->next;
}

fh_status fh_adapt_plan(const fh_backend *backend, const fh_operator *op, const fh_plan **plan,
                        void *const **addresses) {
  fh_call call = fh_call_resume(op, *plan, *addresses);
  for (fh_step **link = call.plan ? &call.plan->steps : NULL; fh_call_ok(&call) && link && *link;) {
    const fh_support support = backend->supports(*link);
    if (is_lowered(*link, support)) {
      lower(&call, link);
      continue;
    }
    if (support == FH_DECLINES) {
      call.status = fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, op->name,
                            "the %s device does not implement this use of %s", backend->name,
                            fh_primitives[(*link)->prim].name);
    }
    if (support == FH_PREPARES) prepare(&call, backend, *link);
    link = &(*link)->next;
  }
  if (!fh_call_seal(&call)) return call.status;
  *plan = call.plan;
  *addresses = call.addresses;
  return ACL_SUCCESS;
}
