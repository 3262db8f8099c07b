#include "check/nan.h"

#include <stdatomic.h>
#include <string.h>

#include "base/arith.h"
#include "base/number.h"
#include "check/use.h"

// The bits that are all set in an element that is not finite.
static const uint64_t non_finite_bits[FH_DTYPE_LIMIT] = {
    [ACL_DOUBLE] = UINT64_C(0x7FF) << 52,
    [ACL_FLOAT] = 0x7F800000,
    [ACL_BF16] = 0x7F80,
    [ACL_FLOAT16] = 0x7C00,
    [ACL_FLOAT8_E5M2] = 0x7C,
    [ACL_FLOAT8_E4M3FN] = 0x7F,
};

static atomic_bool is_found;

typedef struct {
  fh_dtype dtype;
  const char *element;  // the first that is not finite
} scan;

FH_INLINE const char *find_in_run(const char *at, const char *end, size_t size, uint64_t mask) {
  for (; at < end; at += size) {
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    if ((bits & mask) == mask) return at;
  }
  return NULL;
}

static bool scan_run(void *context, int64_t first, int64_t end) {
  scan *state = context;
  const char *from = (const char *)first, *to = (const char *)end;
  const uint64_t mask = non_finite_bits[state->dtype];
  const int size = fh_dtype_size(state->dtype);
  state->element = size == 4   ? find_in_run(from, to, 4, mask)
                   : size == 2 ? find_in_run(from, to, 2, mask)
                               : find_in_run(from, to, size, mask);
  return state->element != NULL;
}

static const char *find_non_finite(const fh_work *work, const fh_view *view) {
  if (!non_finite_bits[view->dtype] || fh_view_count(view) == 0 ||
      work->launch.plan->slots[view->slot].kind != FH_SLOT_ARGUMENT) {
    return NULL;
  }
  const fh_region region = fh_region_of_view(work->memory[view->slot], view);
  scan state = {view->dtype};
  fh_region_find_run(&region, scan_run, &state);
  return state.element;
}

static bool is_written_before(const fh_plan *plan, const fh_step *reader, int32_t slot) {
  if (!(plan->slots[slot].access & FH_WRITE)) return false;
  for (const fh_step *step = plan->steps; step != reader; step = step->next) {
    for (int i = 0; i < step->operand_count; i++) {
      if ((step->operands[i].access & FH_WRITE) && step->operands[i].view.slot == slot) return true;
    }
  }
  return false;
}

// What an output held counts as an input if the launch may leave some of it in place.
bool fh_inputs_are_finite(const fh_work *work) {
  const fh_plan *plan = work->launch.plan;
  for (const fh_step *step = plan->steps; step && !is_found; step = step->next) {
    for (int i = 0; i < step->operand_count; i++) {
      const fh_operand *operand = &step->operands[i];
      if ((operand->access & (FH_READ | FH_PARTLY)) && find_non_finite(work, &operand->view) &&
          !is_written_before(plan, step, operand->view.slot)) {
        return false;
      }
    }
  }
  return !is_found;
}

static void report_element(const fh_work *work, const fh_view *view, const char *element) {
  const fh_slot *slot = &work->launch.plan->slots[view->slot];
  const fh_use output = {slot->name, slot};
  fh_check_lock();
  is_found = is_found ||
             fh_report_finding(
                 &(fh_finding){
                     FH_MAKES_NAN, FH_ERROR, work->call, slot->name, work->observer_data,
                     .fix = "look for an overflow, a division by zero or an input out of domain"},
                 "%s holds %g at offset %td, though every input was finite",
                 fh_use_text(&output).text, fh_number_load(view->dtype, element).real,
                 (element - work->memory[view->slot]) / fh_dtype_size(view->dtype));
  fh_check_unlock();
}

void fh_check_outputs_are_finite(const fh_work *work) {
  for (const fh_step *step = work->launch.plan->steps; step; step = step->next) {
    for (int i = 0; i < step->operand_count; i++) {
      const fh_operand *operand = &step->operands[i];
      const char *element =
          operand->access & FH_WRITE ? find_non_finite(work, &operand->view) : NULL;
      if (element) report_element(work, &operand->view, element);
    }
  }
}
