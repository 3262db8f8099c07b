// What happens to a plan between its steps and a device: packing, lowering, preparing, recycling.
#include <stdlib.h>

#include "aclnnop/aclnn_softmax_cross_entropy_with_logits.h"
#include "device/failure.h"
#include "plan/adapt.h"
#include "plan/copy.h"
#include "prim/softmax.h"
#include "support.h"

static const fh_operator op = {.name = "aclnnTest", .parameters = (fh_parameter[]){{0}}};

static fh_view add_bytes(fh_call *call, int64_t count) {
  return fh_add_temporary(call, ACL_UINT8, 1, &count);
}

static void a_chain_of_temporaries_needs_room_for_two(void **state) {
  (void)state;
  fh_call call = fh_call_begin(&op);
  fh_view from = add_bytes(&call, 4096);
  for (int i = 0; i < 1000; i++) {
    const fh_view to = add_bytes(&call, 4096);
    fh_emit_copy(&call, &to, &from);
    from = to;
  }
  assert_true(fh_call_seal(&call));
  assert_int_equal(call.plan->scratch_bytes, 2 * 4096);
  fh_plan_release(call.plan);
}

static void temporaries_in_use_together_never_overlap(void **state) {
  (void)state;
  enum { COUNT = 300, STEPS = 400 };
  for (uint32_t seed = 1, random = 1; seed <= 20; seed++) {
    fh_call call = fh_call_begin(&op);
    int first[COUNT], last[COUNT];
    fh_view views[COUNT];
    for (int i = 0; i < COUNT; i++) {
      views[i] = add_bytes(&call, 1 + (random = random * 1664525 + 1013904223) / 65536 % 3000);
      first[i] = STEPS, last[i] = -1;
    }
    for (int step = 0; step < STEPS; step++) {
      fh_view used[2];
      for (int side = 0; side < 2; side++) {
        random = random * 1664525 + 1013904223;
        const int i = (int)((step * COUNT / STEPS + random / 65536 % (8 * seed)) % COUNT);
        used[side] = fh_view_slice(&views[i], 0, 0, 1, 1);
        first[i] = step < first[i] ? step : first[i], last[i] = step;
      }
      fh_emit_copy(&call, &used[0], &used[1]);
    }
    assert_true(fh_call_seal(&call));
    const fh_slot *slots = call.plan->slots;
    for (int i = 0; i < COUNT; i++) {
      const int64_t begin = slots[i].scratch_offset, end = begin + views[i].shape[0];
      assert_true(last[i] < 0 || end <= call.plan->scratch_bytes);
      for (int j = 0; j < i; j++) {
        if (first[i] > last[j] || first[j] > last[i]) continue;
        assert_true(end <= slots[j].scratch_offset ||
                    slots[j].scratch_offset + views[j].shape[0] <= begin);
      }
    }
    fh_plan_release(call.plan);
  }
}

// ---- A device that declines softmax and copy, and prepares reduce

static int preparations, living;
static bool preparing_fails;

static fh_support supports(const fh_step *step) {
  if (step->prim == FH_PRIM_SOFTMAX || step->prim == FH_PRIM_COPY) return FH_DECLINES;
  return step->prim == FH_PRIM_REDUCE ? FH_PREPARES : FH_RUNS;
}

static void forget(fh_counted *prepared) {
  living--;
  free(prepared);
}

static aclError prepare(const fh_step *step, fh_counted **prepared) {
  (void)step;
  if (preparing_fails) return fh_reject(ACL_ERROR_RT_INTERNAL_ERROR, "no kernel");
  *prepared = malloc(sizeof **prepared);
  **prepared = (fh_counted){1, forget};
  preparations++, living++;
  return ACL_SUCCESS;
}

static const fh_backend picky = {.name = "picky", .supports = supports, .prepare = prepare};

// The adapted plan must be of map and prepared reduce steps alone.
static fh_status adapt_step(fh_prim prim, int64_t length) {
  fh_call call = fh_call_begin(&op);
  const fh_view x = fh_add_temporary(&call, ACL_FLOAT, 1, &length);
  const fh_operand operands[] = {fh_reads(&x), fh_writes(&x)};
  fh_add_step(&call, prim, 2, operands, &(fh_softmax_params){false}, sizeof(fh_softmax_params));
  assert_true(fh_call_seal(&call));
  const fh_plan *plan = call.plan;
  void *const *addresses = call.addresses;
  assert_false(fh_runs_as_it_is(&picky, plan));
  const fh_status status = fh_adapt_plan(&picky, &op, &plan, &addresses);
  assert_int_equal(call.plan->steps->prim, prim);
  fh_plan_release(call.plan);
  if (status != ACL_SUCCESS) return status;
  assert_non_null(plan->steps);
  for (const fh_step *step = plan->steps; step; step = step->next) {
    assert_true(step->prim == FH_PRIM_MAP || (step->prim == FH_PRIM_REDUCE && step->prepared));
  }
  fh_plan_release(plan);
  return status;
}

static void a_declined_step_is_lowered_and_prepared_once(void **state) {
  (void)state;
  preparing_fails = true;
  assert_refused(adapt_step(FH_PRIM_SOFTMAX, 5), ACL_ERROR_RT_INTERNAL_ERROR, "no kernel");
  preparing_fails = false;
  for (int turn = 0; turn < 3; turn++) assert_ok(adapt_step(FH_PRIM_SOFTMAX, 5));
  assert_int_equal(preparations, 2);  // the maximum and the sum
  assert_ok(adapt_step(FH_PRIM_SOFTMAX, 6));
  assert_int_equal(preparations, 4);

  for (int length = 7; length < 10000; length++) assert_ok(adapt_step(FH_PRIM_SOFTMAX, length));
  assert_in_range(living, 1, 4096);
  assert_refused(adapt_step(FH_PRIM_COPY, 5), ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "picky");
}

// ---- The build sends the library's calls of malloc here

static _Atomic int mallocs;
void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes);

void *__wrap_malloc(size_t bytes) {
  mallocs++;
  return __real_malloc(bytes);
}

static void a_steady_launch_calls_no_malloc(void **state) {
  (void)state;
  static float data[4][64 * 50];
  const int64_t shape[] = {64, 50};
  aclTensor *t[4];
  for (int i = 0; i < 4; i++) {
    t[i] = aclCreateTensor(shape, i == 2 ? 1 : 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 2,
                           data[i]);
  }
  assert_true(mallocs > 0);
  for (int turn = 0; turn < 50; turn++) {
    if (turn == 2) mallocs = 0;
    uint64_t size;
    aclOpExecutor *executor;
    assert_ok(aclnnSoftmaxCrossEntropyWithLogitsGetWorkspaceSize(t[0], t[1], t[2], t[3], &size,
                                                                 &executor));
    assert_ok(aclnnSoftmaxCrossEntropyWithLogits(NULL, size, executor, NULL));
    assert_ok(aclrtSynchronizeStream(NULL));
  }
  assert_int_equal(mallocs, 0);
  assert_float_equal(data[3][0], 1.0F / 50, 1e-7);
  for (int i = 0; i < 4; i++) aclDestroyTensor(t[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_chain_of_temporaries_needs_room_for_two),
      cmocka_unit_test(temporaries_in_use_together_never_overlap),
      cmocka_unit_test(a_declined_step_is_lowered_and_prepared_once),
      cmocka_unit_test(a_steady_launch_calls_no_malloc),
  };
  return cmocka_run_group_tests(tests, start_runtime, stop_runtime);
}
