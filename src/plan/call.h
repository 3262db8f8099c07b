// Phase 1: building a call's plan. An operator's generated entry point begins the call, binds the
// arguments into a struct, hands that to fh_plan_<operator> if all is well, and finishes the call.
//
// The first failure sticks and later calls do nothing, so only code that would use a bad result
// needs to look at the status.
#pragma once

#include "base/number.h"
#include "base/status.h"
#include "plan/observer.h"
#include "plan/operator.h"
#include "prim/gemm.h"
#include "prim/plan.h"

typedef struct {
  const fh_operator *op;
  const fh_chip *chip;  // its family is 0 when no chip is named
  fh_status status;
  fh_plan *plan;
  fh_step **next_step;
  void **addresses;  // of each slot
  int32_t slot_capacity, step_count;
  bool has_temporaries;
  fh_gemm_rounding rounding;  // of factors, on the named chip; see plan/cube_math.h
} fh_call;

fh_call fh_call_begin(const fh_operator *op);

// For phase 2: begins with a copy of a finished plan, whose steps may then be replaced.
fh_call fh_call_resume(const fh_operator *op, const fh_plan *plan, void *const *addresses);

// Makes the plan ready to run or, if the call has failed, releases it and returns false.
bool fh_call_seal(fh_call *call);

// The workspace that a sealed call asks for: none, unless the checker is on.
uint64_t fh_call_workspace(const fh_call *call);

static inline bool fh_call_ok(const fh_call *call) { return call->status == ACL_SUCCESS; }

// Fails the call with 161002. Returns false, for `return fh_refuse(...)`.
__attribute__((cold, format(printf, 2, 3))) bool fh_refuse(fh_call *call, const char *format, ...);

// The same for what only the named chip refuses; the message is put after the chip's name.
__attribute__((cold, format(printf, 2, 3))) bool fh_refuse_on_chip(fh_call *call,
                                                                   const char *format, ...);

// Fails the call with 161001.
__attribute__((cold)) bool fh_refuse_null(fh_call *call, const char *name);

static inline bool fh_on_chip(const fh_call *call, fh_chips families) {
  return call->chip->family & families;
}

// Tells the checker, if it is on, and the chip's verdict of something that is worth knowing.
__attribute__((cold, format(printf, 3, 4))) void fh_remark(fh_call *call, fh_remark_kind kind,
                                                           const char *format, ...);

// Arguments, as a plan gets them. A tensor is a view, which lives with the plan; the rest last
// through phase 1. What is optional and absent is null, or has null members.
typedef struct {
  int32_t count;
  const fh_view *views;
} fh_view_list;

typedef struct {
  int64_t count;
  const fh_number *values;
} fh_numbers;

typedef struct {
  int64_t count;
  const int64_t *values;
} fh_ints;

typedef struct {
  int64_t count;
  const float *values;
} fh_floats;

typedef struct {
  int64_t count;
  const bool *values;
} fh_bools;

// The argument that a view is a part of, for messages.
fh_text fh_name_of(const fh_call *call, const fh_view *view);

// Building. Each returns something harmless after a failure.

// Appends a step, copying its operands and parameters. Returns the step, or null. With null
// `operands` or `params`, the caller fills them in afterwards.
fh_step *fh_add_step(fh_call *call, fh_prim prim, int32_t operand_count, const fh_operand *operands,
                     const void *params, size_t params_size);

// A dense intermediate tensor.
fh_view fh_add_temporary(fh_call *call, fh_dtype dtype, int rank, const int64_t *shape);

// A rank-1 tensor holding a copy of host values.
fh_view fh_add_constant(fh_call *call, const char *name, fh_dtype dtype, int64_t count,
                        const void *values);

// A rank-0 constant.
fh_view fh_add_number(fh_call *call, const char *name, fh_dtype dtype, fh_number number);

// A rank-0 INT64 for a step to write. Its value becomes the size on `axis` of the descriptor that
// `out`, an FH_SIZED output, came from.
fh_view fh_add_found_size(fh_call *call, const fh_view *out, int axis);

void fh_call_hold(fh_call *call, fh_counted *object);

// Memory that lives with the plan, or null.
void *fh_call_allocate(fh_call *call, size_t bytes);

// A new slot for `view`, whose slot number is set; for the functions above.
fh_slot *fh_add_slot(fh_call *call, fh_slot_kind kind, const char *name, fh_view *view);
