#include "plan/call.h"

#include <stdio.h>
#include <string.h>

#include "base/settings.h"
#include "foothill/foothill.h"
#include "plan/temporaries.h"
#include "plan/verdict.h"
#include "tensor/descriptor.h"

enum { FIRST_SLOT_CAPACITY = 8 };

// Work that is cut into tiles or time steps grows with its operands, and a step takes about 1 KB.
enum { MOST_STEPS = 1 << 20 };

static const fh_plan_observer *observer;
static _Thread_local fh_chip thread_chip;

void fh_observe_plans(const fh_plan_observer *new_observer) { observer = new_observer; }

aclError foothillSetThreadSoc(const char *soc) {
  if (!soc) {
    thread_chip.family = 0;
  } else if (!fh_chip_find(soc, &thread_chip)) {
    return fh_fail(ACL_ERROR_INVALID_PARAM, __func__, "soc is \"%s\"; expected %s", soc,
                   fh_chip_name_hint);
  }
  return ACL_SUCCESS;
}

bool fh_refuse(fh_call *call, const char *format, ...) {
  if (!fh_call_ok(call)) return false;
  va_list args;
  va_start(args, format);
  call->status = fh_vfail(ACLNN_ERR_PARAM_INVALID, call->op->name, format, args);
  va_end(args);
  return false;
}

bool fh_refuse_on_chip(fh_call *call, const char *format, ...) {
  char reason[FH_ERROR_TEXT_BYTES / 2];
  va_list args;
  va_start(args, format);
  vsnprintf(reason, sizeof reason, format, args);
  va_end(args);
  fh_remark(call, FH_REMARK_CHIP_REFUSES, "on %s, %s", call->chip->name, reason);
  return fh_refuse(call, "on %s, %s", call->chip->name, reason);
}

bool fh_refuse_null(fh_call *call, const char *name) {
  if (fh_call_ok(call)) call->status = fh_fail_null(call->op->name, name);
  return false;
}

void fh_remark(fh_call *call, fh_remark_kind kind, const char *format, ...) {
  if (!(observer || call->chip->family) || !fh_call_ok(call)) return;
  char message[FH_ERROR_TEXT_BYTES];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  if (call->chip->family) fh_record_verdict(kind, message);
  if (observer) observer->remarked(call->op, kind, message);
}

static void fail_out_of_memory(fh_call *call) {
  call->status = fh_fail(ACL_ERROR_BAD_ALLOC, call->op->name, "out of host memory");
}

void *fh_call_allocate(fh_call *call, size_t bytes) {
  if (!fh_call_ok(call)) return NULL;
  void *space = fh_plan_allocate(call->plan, bytes);
  if (!space) fail_out_of_memory(call);
  return space;
}

static void *copy_into_plan(fh_call *call, const void *source, size_t bytes, size_t capacity) {
  void *copy = fh_call_allocate(call, capacity);
  return copy && source ? memcpy(copy, source, bytes) : copy;
}

static void create_plan(fh_call *call) {
  call->plan = fh_plan_create(call->op->name, call->slot_capacity);
  if (!call->plan) return fail_out_of_memory(call);
  call->next_step = &call->plan->steps;
  call->addresses = fh_call_allocate(call, call->slot_capacity * sizeof *call->addresses);
}

fh_call fh_call_begin(const fh_operator *op) {
  fh_call call = {
      .op = op, .status = fh_load_settings(op->name), .slot_capacity = FIRST_SLOT_CAPACITY};
  call.chip = thread_chip.family ? &thread_chip : &fh_current_settings()->chip;
  if (call.chip->family) fh_reset_verdict();
  if (fh_call_ok(&call)) create_plan(&call);
  return call;
}

static fh_step *append_step(fh_call *call, const fh_step *step) {
  fh_step *added = copy_into_plan(call, step, sizeof *step, sizeof *step);
  if (!added) return NULL;
  added->next = NULL;
  *call->next_step = added;
  call->next_step = &added->next;
  return added;
}

fh_call fh_call_resume(const fh_operator *op, const fh_plan *plan, void *const *addresses) {
  static const fh_chip any_chip = FH_NO_CHIP_NAMED;
  fh_call call = {op, &any_chip, .slot_capacity = plan->slot_count + FIRST_SLOT_CAPACITY,
                  .has_temporaries = plan->scratch_bytes > 0};
  create_plan(&call);
  fh_call_hold(&call, (fh_counted *)plan);  // whose operands and parameters the steps share
  if (!fh_call_ok(&call)) return call;
  call.plan->slot_count = plan->slot_count;
  call.plan->group = plan->group;
  memcpy(call.plan->slots, plan->slots, plan->slot_count * sizeof *plan->slots);
  memcpy(call.addresses, addresses, plan->slot_count * sizeof *addresses);
  for (const fh_step *step = plan->steps; step; step = step->next) append_step(&call, step);
  return call;
}

void fh_call_hold(fh_call *call, fh_counted *object) {
  if (fh_call_ok(call) && !fh_plan_hold(call->plan, object)) fail_out_of_memory(call);
}

fh_slot *fh_add_slot(fh_call *call, fh_slot_kind kind, const char *name, fh_view *view) {
  if (!fh_call_ok(call)) return NULL;
  fh_plan *plan = call->plan;
  if (plan->slot_count == call->slot_capacity) {
    // The old array stays in the plan, so views that point into it stay valid.
    const size_t count = plan->slot_count, capacity = call->slot_capacity *= 2;
    fh_slot *slots =
        copy_into_plan(call, plan->slots, count * sizeof *slots, capacity * sizeof *slots);
    call->addresses =
        copy_into_plan(call, call->addresses, count * sizeof(void *), capacity * sizeof(void *));
    if (!slots || !call->addresses) return NULL;
    plan->slots = slots;
  }
  view->slot = plan->slot_count++;
  call->addresses[view->slot] = NULL;
  fh_slot *slot = &plan->slots[view->slot];
  slot->kind = kind;
  slot->view = *view;
  slot->name = name;
  slot->parameter = slot->list_index = -1;
  slot->access = FH_ABSENT;
  slot->scratch_offset = 0;
  slot->constant = slot->descriptor = slot->complaint = NULL;
  return slot;
}

fh_view fh_add_temporary(fh_call *call, fh_dtype dtype, int rank, const int64_t *shape) {
  fh_view view = fh_view_dense(dtype, rank, shape);
  if (!fh_view_is_representable(&view)) {
    fh_refuse(call, "an intermediate result of shape %s is too large", fh_shape_text(&view).text);
    return fh_view_dense(dtype, rank, (int64_t[FH_MAX_RANK]){0});
  }
  fh_add_slot(call, FH_SLOT_TEMPORARY, "an intermediate result", &view);
  call->has_temporaries = true;
  return view;
}

fh_view fh_add_constant(fh_call *call, const char *name, fh_dtype dtype, int64_t count,
                        const void *values) {
  fh_view view = fh_view_dense(dtype, 1, &count);
  const size_t bytes = count * fh_dtype_size(dtype);
  const void *copy = copy_into_plan(call, values, bytes, bytes);
  fh_slot *slot = fh_add_slot(call, FH_SLOT_CONSTANT, name, &view);
  if (slot) slot->constant = copy;
  return view;
}

fh_view fh_add_number(fh_call *call, const char *name, fh_dtype dtype, fh_number number) {
  char element[FH_WIDEST_ELEMENT];
  fh_number_store(number, dtype, element);
  const fh_view constant = fh_add_constant(call, name, dtype, 1, element);
  return fh_view_squeeze(&constant);
}

fh_view fh_add_found_size(fh_call *call, const fh_view *out, int axis) {
  fh_view view = fh_view_dense(ACL_INT64, 0, NULL);
  fh_slot *slot = fh_add_slot(call, FH_SLOT_REPORT, "the size of the result", &view);
  if (!slot) return view;
  const void *descriptor = call->plan->slots[out->slot].descriptor;
  fh_tensor *tensor = fh_handle_object(FH_HANDLE_TENSOR, descriptor, NULL, NULL);
  fh_found_size *found = tensor ? fh_await_size(tensor, axis) : NULL;
  if (found) {
    fh_call_hold(call, &found->counted);
    slot->constant = &found->size;
  } else {
    fail_out_of_memory(call);
  }
  return view;
}

fh_step *fh_add_step(fh_call *call, fh_prim prim, int32_t operand_count, const fh_operand *operands,
                     const void *params, size_t params_size) {
  if (fh_call_ok(call) && ++call->step_count > MOST_STEPS) {
    fh_refuse(call, "operands of this size need more than %d steps; split the call", MOST_STEPS);
  }
  const size_t operand_bytes = operand_count * sizeof *operands;
  const fh_step step = {
      .prim = prim,
      .operand_count = operand_count,
      .operands = copy_into_plan(call, operands, operand_bytes, operand_bytes),
      .params = copy_into_plan(call, params, params_size, params_size),
      .params_size = params_size,
  };
  return append_step(call, &step);
}

fh_text fh_name_of(const fh_call *call, const fh_view *view) {
  return fh_call_ok(call) ? fh_slot_name(&call->plan->slots[view->slot]) : (fh_text){""};
}

static void record_slot_accesses(fh_plan *plan) {
  for (const fh_step *step = plan->steps; step; step = step->next) {
    for (int i = 0; i < step->operand_count; i++) {
      const fh_operand *operand = &step->operands[i];
      if (operand->access) plan->slots[operand->view.slot].access |= operand->access;
    }
  }
}

bool fh_call_seal(fh_call *call) {
  if (!fh_call_ok(call)) {
    if (call->chip->family) fh_withdraw_verdict();
    fh_plan_release(call->plan);
    return false;
  }
  record_slot_accesses(call->plan);
  if (call->has_temporaries) fh_pack_temporaries(call->plan);
  return true;
}

uint64_t fh_call_workspace(const fh_call *call) {
  return observer ? observer->planned(call->op, call->plan) : 0;
}
