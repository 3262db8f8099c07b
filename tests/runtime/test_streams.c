#include <pthread.h>
#include <unistd.h>

#include "support.h"

#define D2D ACL_MEMCPY_DEVICE_TO_DEVICE

static bool is_reached(aclrtEvent event) {
  aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
  assert_ok(aclrtQueryEventStatus(event, &status));
  return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

static void an_idle_stream_runs_work_at_once(void **state) {
  (void)state;
  uint8_t byte = 0;
  assert_ok(aclrtMemsetAsync(&byte, 1, 3, 1, NULL));
  assert_int_equal(byte, 3);
}

static void work_stays_in_order_behind_a_host_function(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  uint8_t *buffer = new_buffer(2, 0);
  sem_t gate;
  close_gate(&gate, stream);
  assert_ok(aclrtMemsetAsync(buffer, 1, 1, 1, stream));
  assert_ok(aclrtMemcpyAsync(buffer + 1, 1, buffer, 1, D2D, stream));
  assert_ok(aclrtMemsetAsync(buffer, 1, 2, 1, stream));
  assert_true(is_busy(stream));
  assert_memory_equal(buffer, "\0\0", 2);
  open_gate(&gate);
  assert_ok(aclrtSynchronizeStream(stream));
  assert_false(is_busy(stream));
  assert_memory_equal(buffer, "\2\1", 2);
  assert_ok(aclrtFree(buffer));
  assert_ok(aclrtDestroyStream(stream));
}

static void a_held_stream_takes_more_than_its_limit(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  uint8_t *buffer = new_buffer(1, 0);
  sem_t gate;
  close_gate(&gate, stream);
  for (int i = 0; i < 5000; i++) assert_ok(aclrtMemsetAsync(buffer, 1, i % 256, 1, stream));
  open_gate(&gate);
  assert_ok(aclrtSynchronizeStream(stream));
  assert_int_equal(read_byte(buffer), 4999 % 256);
  assert_ok(aclrtFree(buffer));
  assert_ok(aclrtDestroyStream(stream));
}

static void waits_time_out(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  aclrtEvent event = new_event();
  sem_t gate;
  close_gate(&gate, stream);
  assert_ok(aclrtRecordEvent(event, stream));
  for (int32_t timeout = 0; timeout < 3; timeout += 2) {
    assert_refused(aclrtSynchronizeStreamWithTimeout(stream, timeout),
                   ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "timeout");
    assert_refused(aclrtSynchronizeDeviceWithTimeout(timeout), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
                   "timeout");
    assert_refused(aclrtSynchronizeEventWithTimeout(event, timeout),
                   ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "timeout");
  }
  assert_refused(aclrtSynchronizeStreamWithTimeout(stream, -2), ACL_ERROR_INVALID_PARAM,
                 "timeout is -2");
  open_gate(&gate);
  assert_ok(aclrtSynchronizeEventWithTimeout(event, INT32_MAX));
  assert_ok(aclrtSynchronizeStreamWithTimeout(stream, -1));
  assert_ok(aclrtDestroyEvent(event));
  assert_ok(aclrtDestroyStream(stream));
}

static void a_wait_binds_to_the_record_before_it(void **state) {
  (void)state;
  aclrtStream producer = new_stream(), consumer = new_stream(), other = new_stream();
  aclrtEvent event = new_event();
  uint8_t *buffer = new_buffer(2, 0);
  sem_t gate;
  close_gate(&gate, producer);
  assert_ok(aclrtMemsetAsync(buffer, 1, 5, 1, producer));
  assert_ok(aclrtRecordEvent(event, producer));
  assert_false(is_reached(event));
  assert_ok(aclrtStreamWaitEvent(consumer, event));
  assert_ok(aclrtMemcpyAsync(buffer + 1, 1, buffer, 1, D2D, consumer));

  assert_ok(aclrtRecordEvent(event, other));
  assert_true(is_reached(event));
  assert_ok(aclrtDestroyEvent(event));
  assert_true(is_busy(consumer));
  open_gate(&gate);
  assert_ok(aclrtDestroyStream(producer));
  assert_ok(aclrtDestroyStream(consumer));
  assert_int_equal(buffer[1], 5);
  assert_ok(aclrtDestroyStream(other));
  assert_ok(aclrtFree(buffer));
}

static void an_unrecorded_event_holds_nothing_up(void **state) {
  (void)state;
  aclrtEvent event = new_event();
  for (int round = 0; round < 2; round++) {
    aclrtEventWaitStatus waiting = ACL_EVENT_WAIT_STATUS_RESERVED;
    aclrtEventStatus status = ACL_EVENT_STATUS_RESERVED;
    float ms = 0;
    assert_ok(aclrtStreamWaitEvent(NULL, event));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_false(is_busy(NULL));
    assert_false(is_reached(event));
    assert_ok(aclrtQueryEventWaitStatus(event, &waiting));
    assert_int_equal(waiting, ACL_EVENT_WAIT_STATUS_COMPLETE);
    assert_ok(aclrtQueryEvent(event, &status));
    assert_int_equal(status, ACL_EVENT_STATUS_COMPLETE);
    assert_refused(aclrtEventElapsedTime(&ms, event, event), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                   "startEvent");
    assert_ok(aclrtRecordEvent(event, NULL));
    assert_ok(aclrtResetEvent(event, NULL));
  }
  assert_ok(aclrtDestroyEvent(event));
}

static void events_time_the_work_between_them(void **state) {
  (void)state;
  aclrtEvent start = new_event(), end = new_event();
  float ms = 0;
  sem_t gate;
  assert_ok(aclrtRecordEvent(start, NULL));
  close_gate(&gate, NULL);
  assert_ok(aclrtRecordEvent(end, NULL));
  assert_refused(aclrtEventElapsedTime(&ms, start, end), ACL_ERROR_RT_EVENT_NOT_COMPLETE,
                 "endEvent");
  usleep(5000);
  open_gate(&gate);
  assert_ok(aclrtSynchronizeEvent(end));
  assert_ok(aclrtEventElapsedTime(&ms, start, end));
  assert_true(ms >= 5 && ms < 600000);
  assert_ok(aclrtDestroyEvent(start));
  assert_ok(aclrtDestroyEvent(end));
}

static void streams_follow_the_default_stream(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  uint8_t *buffer = new_buffer(2, 0);
  sem_t gate;
  close_gate(&gate, NULL);
  assert_ok(aclrtMemsetAsync(buffer, 1, 4, 1, NULL));
  assert_ok(aclrtMemcpyAsync(buffer + 1, 1, buffer, 1, D2D, stream));
  assert_true(is_busy(stream));
  open_gate(&gate);
  assert_ok(aclrtSynchronizeStream(stream));
  assert_int_equal(buffer[1], 4);
  assert_ok(aclrtFree(buffer));
  assert_ok(aclrtDestroyStream(stream));
}

static void bad_handles_are_refused(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  aclrtEvent event = new_event();
  int32_t id = 0, later_id = 0;
  assert_ok(aclrtStreamGetId(stream, &id));
  assert_refused(aclrtSynchronizeStream(event), ACL_ERROR_RT_INVALID_HANDLE, "stream");
  assert_refused(aclrtSynchronizeStream(&id), ACL_ERROR_RT_INVALID_HANDLE, "stream");
  assert_refused(aclrtRecordEvent(stream, stream), ACL_ERROR_RT_INVALID_HANDLE, "event");
  assert_refused(aclrtRecordEvent(NULL, stream), ACL_ERROR_RT_INVALID_HANDLE, "event");
  assert_refused(aclrtLaunchHostFunc(stream, NULL, NULL), ACL_ERROR_INVALID_PARAM, "fn is null");
  assert_refused(aclrtCreateStream(NULL), ACL_ERROR_INVALID_PARAM, "stream is null");
  assert_refused(aclrtSetStreamFailureMode(stream, 2), ACL_ERROR_INVALID_PARAM, "mode is 2");
  assert_ok(aclrtDestroyStream(stream));
  assert_ok(aclrtDestroyEvent(event));

  aclrtStream later = new_stream();
  assert_refused(aclrtDestroyStream(stream), ACL_ERROR_RT_INVALID_HANDLE, "stream");
  assert_refused(aclrtDestroyStream(NULL), ACL_ERROR_RT_INVALID_HANDLE, "stream");
  assert_refused(aclrtMemsetAsync(&id, 1, 0, 1, stream), ACL_ERROR_RT_INVALID_HANDLE, "stream");
  assert_refused(aclrtDestroyEvent(event), ACL_ERROR_RT_INVALID_HANDLE, "event");
  assert_ok(aclrtStreamGetId(later, &later_id));
  assert_int_not_equal(id, later_id);
  assert_ok(aclrtDestroyStream(later));
}

static void try_to_wait(void *status) { *(aclError *)status = aclrtSynchronizeDevice(); }

static void a_host_function_cannot_wait_for_itself(void **state) {
  (void)state;
  aclError status = ACL_SUCCESS;
  assert_ok(aclrtLaunchHostFunc(NULL, try_to_wait, &status));
  assert_ok(aclrtSynchronizeStream(NULL));
  assert_int_equal(status, ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

static void note_thread(void *thread) { *(pthread_t *)thread = pthread_self(); }

static void callbacks_run_on_the_subscribed_thread(void **state) {
  (void)state;
  aclrtStream stream = new_stream();
  pthread_t self = pthread_self(), ran_on = 0;
  assert_refused(aclrtLaunchCallback(note_thread, &ran_on, ACL_CALLBACK_BLOCK, stream),
                 ACL_ERROR_RT_STREAM_NO_CB_REG, "aclrtSubscribeReport");
  assert_refused(aclrtProcessReport(0), ACL_ERROR_RT_THREAD_SUBSCRIBE, "subscribed to no stream");
  assert_ok(aclrtSubscribeReport(self, stream));
  assert_refused(aclrtSubscribeReport(self, stream), ACL_ERROR_RT_STREAM_SUBSCRIBE, "already");
  assert_refused(aclrtProcessReport(1), ACL_ERROR_RT_REPORT_TIMEOUT, "timeout");

  assert_ok(aclrtLaunchCallback(note_thread, &ran_on, ACL_CALLBACK_BLOCK, stream));
  assert_refused(aclrtSynchronizeStreamWithTimeout(stream, 2), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
                 "");
  assert_ok(aclrtProcessReport(-1));
  assert_true(pthread_equal(ran_on, self));

  ran_on = 0;
  assert_ok(aclrtLaunchCallback(note_thread, &ran_on, ACL_CALLBACK_NO_BLOCK, stream));
  assert_ok(aclrtSynchronizeStream(stream));
  assert_false(ran_on);
  assert_ok(aclrtProcessReport(0));
  assert_true(pthread_equal(ran_on, self));
  assert_refused(aclrtUnSubscribeReport(self + 1, stream), ACL_ERROR_RT_STREAM_SUBSCRIBE,
                 "threadId");
  assert_ok(aclrtUnSubscribeReport(self, stream));
  assert_ok(aclrtDestroyStream(stream));
}

static void increment(void *byte) { ++*(uint8_t *)byte; }

// Each round passes a byte from a stream of its own, through the shared one, and back.
static bool relay(int index, void *shared) {
  bool failed = aclrtSetDevice(0);
  for (int round = 0; round < 60 && !failed; round++) {
    aclrtStream own = NULL;
    aclrtEvent event = NULL;
    uint8_t *buffer = NULL, value = (uint8_t)(index + round), result = 0;
    failed = aclrtCreateStream(&own) || aclrtCreateEvent(&event) ||
             aclrtMalloc((void **)&buffer, 2, ACL_MEM_MALLOC_HUGE_FIRST) ||
             aclrtMemsetAsync(buffer, 1, value, 1, round % 3 ? own : NULL) ||
             aclrtRecordEvent(event, own) || aclrtStreamWaitEvent(shared, event) ||
             aclrtLaunchHostFunc(shared, increment, buffer) ||
             aclrtMemcpyAsync(buffer + 1, 1, buffer, 1, D2D, shared) ||
             aclrtRecordEvent(event, shared) || aclrtStreamWaitEvent(own, event) ||
             aclrtDestroyEvent(event) ||
             aclrtMemcpyAsync(&result, 1, buffer + 1, 1, ACL_MEMCPY_DEVICE_TO_HOST, own) ||
             aclrtDestroyStream(own) || result != value + 1 || aclrtFree(buffer);
  }
  return !failed;
}

static void many_threads_share_many_streams(void **state) {
  (void)state;
  aclrtStream shared = new_stream();
  run_on_threads(8, relay, shared);
  assert_ok(restart_with("FOOTHILL_ASYNC", "1"));
  run_on_threads(8, relay, shared);
  assert_ok(aclrtDestroyStream(shared));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      runtime_test(an_idle_stream_runs_work_at_once),
      runtime_test(work_stays_in_order_behind_a_host_function),
      runtime_test(a_held_stream_takes_more_than_its_limit),
      runtime_test(waits_time_out),
      runtime_test(a_wait_binds_to_the_record_before_it),
      runtime_test(an_unrecorded_event_holds_nothing_up),
      runtime_test(events_time_the_work_between_them),
      runtime_test(streams_follow_the_default_stream),
      runtime_test(bad_handles_are_refused),
      runtime_test(a_host_function_cannot_wait_for_itself),
      runtime_test(callbacks_run_on_the_subscribed_thread),
      runtime_test(many_threads_share_many_streams),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
