// Executors and launches, through an operator that copies bytes by way of a temporary.
#include <string.h>

#include "foothill/foothill.h"
#include "plan/bind.h"
#include "plan/copy.h"
#include "plan/executor.h"
#include "support.h"

static const fh_parameter parameters[] = {
    {"self", FH_IN, FH_DT(UINT8)}, {"out", FH_OUT, FH_DT(UINT8)}, {0}};
static const fh_operator relay = {.name = "aclnnRelay", .parameters = parameters};

// Phase 1. It destroys the descriptors, which an executor must not need.
static aclnnStatus plan_relay(aclTensor *self, aclTensor *out, aclOpExecutor **executor) {
  uint64_t workspace_size = 0;
  fh_call call = fh_call_begin(&relay);
  const fh_view *from = fh_bind(&call, 0, self), *to = fh_bind(&call, 1, out);
  if (fh_call_ok(&call)) {
    fh_view temporary = fh_add_temporary(&call, ACL_UINT8, from->rank, from->shape);
    fh_emit_copy(&call, &temporary, from);
    fh_emit_copy(&call, to, &temporary);
  }
  aclnnStatus status = fh_call_finish(&call, &workspace_size, executor);
  aclDestroyTensor(self);
  aclDestroyTensor(out);
  return status;
}

static aclTensor *bytes_at(void *data, int64_t length) {
  return new_vector(ACL_UINT8, length, 1, 0, data);
}

static aclnnStatus launch(aclOpExecutor *executor, aclrtStream stream) {
  return fh_execute(&relay, NULL, 0, executor, stream);
}

static aclnnStatus run_relay(aclTensor *self, aclTensor *out, aclrtStream stream) {
  aclOpExecutor *executor = NULL;
  aclnnStatus status = plan_relay(self, out, &executor);
  return status != ACL_SUCCESS ? status : launch(executor, stream);
}

static void a_one_shot_executor_is_spent_by_its_launch(void **state) {
  (void)state;
  uint8_t from = 3, to = 0;
  aclOpExecutor *executor = NULL;
  sem_t gate;
  assert_ok(plan_relay(bytes_at(&from, 1), bytes_at(&to, 1), &executor));
  close_gate(&gate, NULL);
  assert_ok(launch(executor, NULL));
  assert_refused(launch(executor, NULL), ACLNN_ERR_PARAM_INVALID, "not repeatable");
  assert_refused(aclDestroyAclOpExecutor(executor), ACLNN_ERR_PARAM_INVALID, "executor");
  assert_refused(launch(NULL, NULL), ACLNN_ERR_PARAM_NULLPTR, "executor");
  open_gate(&gate);
  assert_int_equal(read_byte(&to), 3);

  assert_ok(plan_relay(bytes_at(&from, 1), bytes_at(&to, 1), &executor));
  assert_ok(aclDestroyAclOpExecutor(executor));
  assert_refused(run_relay(bytes_at(&from, 1), bytes_at(&to, 1), &gate),
                 ACL_ERROR_RT_INVALID_HANDLE, "aclnnRelay: stream");
}

static void an_executor_belongs_to_its_operator(void **state) {
  (void)state;
  static const fh_operator other = {.name = "aclnnOther", .parameters = parameters};
  uint8_t from = 3, to = 0;
  aclOpExecutor *executor = NULL;
  assert_ok(plan_relay(bytes_at(&from, 1), bytes_at(&to, 1), &executor));
  assert_refused(fh_execute(&other, NULL, 0, executor, NULL), ACLNN_ERR_PARAM_INVALID,
                 "aclnnOther: executor came from aclnnRelayGetWorkspaceSize");
  assert_int_equal(read_byte(&to), 0);
  assert_ok(launch(executor, NULL));
  assert_int_equal(read_byte(&to), 3);
}

static void queued_launches_keep_the_addresses_they_had(void **state) {
  (void)state;
  uint8_t from[3] = {4, 5, 6}, to[3] = {0};
  aclTensor *pointer = bytes_at(NULL, 1);
  aclOpExecutor *executor = NULL;
  sem_t gate;
  assert_ok(plan_relay(bytes_at(NULL, 1), bytes_at(to, 1), &executor));
  assert_ok(aclSetAclOpExecutorRepeatable(executor));
  assert_refused(launch(executor, NULL), ACLNN_ERR_PARAM_NULLPTR, "self");
  assert_refused(aclSetTensorAddr(executor, 2, pointer, to), ACLNN_ERR_PARAM_INVALID, "index is 2");
  close_gate(&gate, NULL);
  for (int i = 0; i < 3; i++) {
    assert_ok(aclSetTensorAddr(executor, 0, pointer, &from[i]));
    assert_ok(aclSetOutputTensorAddr(executor, 0, pointer, &to[2 - i]));
    assert_ok(launch(executor, NULL));
  }
  assert_ok(aclDestroyAclOpExecutor(executor));
  assert_ok(aclDestroyTensor(pointer));
  open_gate(&gate);
  assert_ok(aclrtSynchronizeDevice());
  assert_memory_equal(to, "\6\5\4", 3);
}

enum { LAUNCHERS = 4, PENDING = 500 };

static bool launch_share(int index, void *executors) {
  aclrtStream stream = NULL;
  bool failed = aclrtCreateStream(&stream);
  for (int i = index; i < PENDING && !failed; i += LAUNCHERS)
    failed = launch(((aclOpExecutor **)executors)[i], stream);
  return !failed && !aclrtDestroyStream(stream);
}

static void the_phases_run_on_different_threads(void **state) {
  (void)state;
  for (int async = 0; async < 2; async++) {
    assert_ok(restart_with("FOOTHILL_ASYNC", async ? "1" : "0"));
    uint8_t from[PENDING], to[PENDING] = {0};
    aclOpExecutor *executors[PENDING];
    for (int i = 0; i < PENDING; i++) {
      from[i] = (uint8_t)(i | 1);
      assert_ok(plan_relay(bytes_at(&from[i], 1), bytes_at(&to[i], 1), &executors[i]));
    }
    run_on_threads(LAUNCHERS, launch_share, executors);
    assert_memory_equal(from, to, PENDING);
  }
}

static void a_view_may_enter_the_slack_but_not_leave_it(void **state) {
  (void)state;
  uint8_t *buffer = new_buffer(8, 0), from[2] = {1, 2};
  assert_ok(run_relay(bytes_at(from, 2), new_vector(ACL_UINT8, 2, 2 * MIB, 0, buffer), NULL));
  assert_int_equal(read_byte(buffer + 2 * MIB), 2);
  from[0] = 9;
  assert_refused(run_relay(bytes_at(from, 2), new_vector(ACL_UINT8, 2, 64 * MIB, 0, buffer), NULL),
                 ACLNN_ERR_PARAM_INVALID, "out covers bytes 0 to 67108865");
  assert_refused(run_relay(new_vector(ACL_UINT8, 2, -1, 0, buffer), bytes_at(from, 2), NULL),
                 ACLNN_ERR_PARAM_INVALID, "self covers bytes -1 to 1");
  assert_int_equal(read_byte(buffer), 1);
  assert_ok(run_relay(bytes_at(NULL, 0), bytes_at(NULL, 0), NULL));
  assert_ok(aclrtFree(buffer));
}

static void a_view_lies_in_one_run_of_mappings(void **state) {
  (void)state;
  uint8_t *start = NULL, from[2] = {1, 2};
  aclrtDrvMemHandle physical = NULL;
  assert_ok(aclrtReserveMemAddress((void **)&start, 6 * MIB, 0, NULL, 0));
  assert_ok(aclrtMallocPhysical(&physical, 2 * MIB, &device_memory_prop, 0));
  assert_ok(aclrtMapMem(start + 2 * MIB, 2 * MIB, 0, physical, 0));
  assert_ok(run_relay(bytes_at(from, 2), new_vector(ACL_UINT8, 2, 1, 4 * MIB - 2, start), NULL));
  assert_int_equal(read_byte(start + 4 * MIB - 1), 2);
  assert_refused(
      run_relay(bytes_at(from, 2), new_vector(ACL_UINT8, 2, 1, 4 * MIB - 1, start), NULL),
      ACLNN_ERR_PARAM_INVALID, "mapped");
  assert_ok(aclrtUnmapMem(start + 2 * MIB));
  assert_ok(aclrtFreePhysical(physical));
  assert_ok(aclrtReleaseMemAddress(start));
}

static void a_graph_outlives_its_executors(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  uint8_t from = 0, to = 0;
  aclmdlRI graph = NULL;
  assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  assert_ok(run_relay(bytes_at(&from, 1), bytes_at(&to, 1), stream));
  assert_ok(aclmdlRICaptureEnd(stream, &graph));
  for (from = 1; from < 3; from++) {
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
    assert_int_equal(read_byte(&to), from);
  }
  assert_ok(aclmdlRIDestroy(graph));
  assert_ok(aclrtDestroyStream(stream));
}

static void a_launch_without_memory_writes_nothing(void **state) {
  (void)state;
  for (int async = 0; async < 2; async++) {
    assert_ok(restart_with("FOOTHILL_ASYNC", async ? "1" : "0"));
    aclError status = ACL_ERROR_BAD_ALLOC;
    for (int64_t countdown = 0; status != ACL_SUCCESS; countdown++) {
      uint8_t from = 7, to = 0;
      aclTensor *self = bytes_at(&from, 1), *out = bytes_at(&to, 1);
      foothillFailAllocationAfter(countdown, true);
      status = run_relay(self, out, NULL);
      if (status == ACL_SUCCESS) status = aclrtSynchronizeStream(NULL);
      int64_t denied = foothillFailAllocationAfter(-1, false);
      assert_int_equal(to, status == ACL_SUCCESS ? 7 : 0);
      assert_true(status == ACL_SUCCESS ||
                  (denied > 0 && strstr(aclGetRecentErrMsg(), "aclnnRelay")));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      runtime_test(a_one_shot_executor_is_spent_by_its_launch),
      runtime_test(an_executor_belongs_to_its_operator),
      runtime_test(queued_launches_keep_the_addresses_they_had),
      runtime_test(the_phases_run_on_different_threads),
      runtime_test(a_view_may_enter_the_slack_but_not_leave_it),
      runtime_test(a_view_lies_in_one_run_of_mappings),
      runtime_test(a_graph_outlives_its_executors),
      runtime_test(a_launch_without_memory_writes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
