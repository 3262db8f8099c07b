// Mistakes that change no status that the program looks at, or that an NPU may forgive.
#include "support.h"

void copy_too_long_for_its_room(bool bug) {
  const aclrtMemcpyKind kind = ACL_MEMCPY_HOST_TO_DEVICE;
  aclrtMemcpy(y, BYTES - bug, host, BYTES, kind);  // error failed-call: at most destMax
}

void phase_one_fails_unnoticed(bool bug) {
  aclTensor *from = floats(x, N), *to = floats(y, N - bug);
  executor = NULL;
  aclnnNegGetWorkspaceSize(from, to, &workspace_size, &executor);  // error failed-call: 161002
  launch(aclnnNeg, first);
}

void pinned_memory_freed_as_device_memory(bool bug) {
  void *memory = pinned(BYTES);
  if (bug) aclrtFree(memory);  // error failed-call: aclrtFree: failed
}

void failure_is_looked_into_or_not(bool bug) {
  aclrtSetDevice(99);  // error failed-call: aclrtSetDevice: failed with 107001
  if (!bug) aclGetRecentErrMsg();
}

static void fill_too_much(bool bug);

void failure_on_a_thread_that_ends(bool bug) {
  (void)bug;
  on_thread(fill_too_much);
}

static void fill_too_much(bool bug) {
  ok(aclrtSetDevice(0));
  aclrtMemset(y, BYTES, 0, BYTES + bug);  // error failed-call: at most maxCount
}

void upload_source_changed_too_soon(bool bug) {
  float *batch = calloc(N, sizeof *batch);
  ok(upload(y, batch, BYTES, first));  // warning missing-sync: ordinary host memory
  if (!bug) finish(first);
  batch[N - 1] = 1;
  finish(first);
  free(batch);
}

void upload_source_unmapped_too_soon(bool bug) {
  enum { LARGE = 64 << 20 };  // so that malloc maps it
  float *batch = calloc(1, LARGE);
  ok(upload(y, batch, BYTES, first));  // warning missing-sync: changed or freed
  if (!bug) finish(first);
  free(batch);
}

void upload_source_reused_for_a_download(bool bug) {
  host[0] = 1;
  ok(upload(y, host, BYTES, first));  // warning missing-sync: changed or freed
  if (bug) host[0] = 2;
  ok(download(host, x, BYTES, first));
  finish(first);
}

void second_init(bool bug) {
  if (bug) ok(aclInit(NULL));  // warning context: error 100002
}

static void ask_for_memory(bool bug);

void memory_asked_for_with_no_device(bool bug) {
  (void)bug;
  on_thread(ask_for_memory);
}

static void ask_for_memory(bool bug) {
  size_t available, total;
  if (!bug) ok(aclrtSetDevice(0));
  ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));  // warning no-device: error 107002
}

static void make_event(bool bug);

void event_made_with_no_device(bool bug) {
  (void)bug;
  on_thread(make_event);
}

static void make_event(bool bug) {
  aclrtEvent made;
  if (!bug) ok(aclrtSetDevice(0));
  ok(aclrtCreateEvent(&made));  // warning no-device: error 107002
  ok(aclrtDestroyEvent(made));
}

static aclTensor *halves(aclDataType dtype, float *data) {
  return view(dtype, data, 1, (int64_t[]){N}, (int64_t[]){1});
}

void written_as_bf16_and_read_as_fp16(bool bug) {
  aclTensor *written = halves(ACL_BF16, y), *read = halves(bug ? ACL_FLOAT16 : ACL_BF16, fresh);
  ok(negate_tensor(halves(ACL_BF16, x), written, first));  // other
  ok(aclrtMemcpyAsync(fresh, BYTES, y, BYTES, ACL_MEMCPY_DEVICE_TO_DEVICE, first));
  ok(negate_tensor(read, read, first));  // warning dtype: bytes that were written as BF16
}

void written_as_fp16_and_read_as_fp32(bool bug) {
  ok(negate_tensor(halves(ACL_FLOAT16, x), halves(ACL_FLOAT16, y), first));  // other
  aclTensor *read = bug ? floats(y, N / 2) : halves(ACL_FLOAT16, y);
  ok(negate_tensor(read, read, first));  // warning dtype: bytes that were written as FLOAT16
}

void written_as_int64_and_read_as_int32(bool bug) {
  const int64_t *shape = (int64_t[]){N / 2}, *strides = (int64_t[]){1};
  aclTensor *ids = view(ACL_INT64, x, 1, shape, strides);
  ok(negate_tensor(ids, ids, first));  // other
  aclTensor *read = view(bug ? ACL_INT32 : ACL_INT64, x, 1, shape, strides);
  ok(negate_tensor(read, read, first));  // warning dtype: bytes that were written as INT64
}

void uploaded_once_and_read_as_two_dtypes(bool bug) {
  ok(negate_tensor(halves(ACL_BF16, x), halves(ACL_BF16, y), first));  // other
  if (!bug) ok(upload(x, pinned(BYTES), BYTES, first));
  aclTensor *read = halves(ACL_FLOAT16, x);
  ok(negate_tensor(read, halves(ACL_FLOAT16, y), first));  // warning dtype: first read as BF16
}

void one_workspace_for_two_streams(bool bug) {
  float *shared = unwritten(WORKSPACE_BYTES), *own = unwritten(WORKSPACE_BYTES);
  if (bug) own = shared;
  ok(negate_in(shared, x, y, first));    // other
  ok(negate_in(own, x, fresh, second));  // error stream-race: a workspace of its own
  ok(negate_in(shared, y, y, first));
  ok(negate_in(own, fresh, fresh, second));
}
