// Bugs that public projects have had on NPUs, each rebuilt from its description.
#include "aclnnop/aclnn_cast.h"
#include "support.h"

// vllm-ascend 3372: the host read a buffer right after starting a copy into it.
void field_read_right_after_download(bool bug) {
  float *tokens = pinned(BYTES);
  ok(download(tokens, y, BYTES, first));  // other
  if (!bug) finish(first);
  memcpy(host, tokens, BYTES);  // error missing-sync: aclrtMemcpyAsync
}

// vllm-ascend 8764: an event was recorded after the copy, and never waited for.
void field_stale_token_count(bool bug) {
  volatile float *count = pinned(4);
  ok(download((void *)count, y, 4, second));  // other
  ok(aclrtRecordEvent(event, second));
  if (!bug) ok(aclrtSynchronizeEvent(event));
  host[0] = *count;  // error missing-sync: byte 0
}

// vllm-ascend 11678 and 14922: an upload of indices raced with the gather that used them.
void field_indices_still_uploading(bool bug) {
  int64_t *rows = indices_of(0, 0);
  ok(upload(rows, pinned(16), 16, second));  // other
  if (!bug) order(second, first);
  aclTensor *from = matrix(x, 4, 4), *to = matrix(y, 2, 4);
  ok(gather(from, rows, to, first));  // error stream-race: index (INT64 [2])
}

// vllm-ascend 14081: the stream that prepared the inputs was not awaited before the forward pass.
void field_forward_pass_starts_early(bool bug) {
  ok(negate(y, x, second));  // other
  if (!bug) finish(second);
  ok(negate(x, fresh, first));  // error stream-race: self
}

// llama.cpp 15809: a wait for an event had no effect inside a graph.
void field_event_wait_in_a_graph(bool bug) {
  aclmdlRI graph = NULL;
  ok(aclrtRecordEvent(event, second));
  if (!bug) ok(aclrtStreamWaitEvent(first, event));
  ok(aclmdlRICaptureBegin(first, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  if (bug) ok(aclrtStreamWaitEvent(first, event));  // error capture: recorded outside
  ok(aclmdlRICaptureEnd(first, &graph));
  ok(aclmdlRIDestroy(graph));
}

// vllm-ascend 16428 and 12071: the next batch overwrote the source of a pending upload.
void field_next_batch_overwrites_upload(bool bug) {
  float *staging = pinned(2 * PAGE);
  for (int batch = 0; batch < 2; batch++) {
    float *source = staging + (bug ? 0 : batch * PAGE / 4);
    memset(source, batch, BYTES);         // error missing-sync: may still be reading
    ok(upload(x, source, BYTES, first));  // other
  }
}

// vllm-ascend 16496: a workspace went back to a caching allocator before its launch was queued.
void field_workspace_returned_early(bool bug) {
  float *block = unwritten(WORKSPACE_BYTES);
  if (!bug) ok(negate_in(block, x, y, first));
  ok(negate(x, block, first));  // the block's next owner
  if (bug) ok(negate_in(block, x, y, first));
  ok(negate(block, y, first));  // error uninitialized-read: self
}

// llama.cpp 15763: one workspace served every device.
void field_one_workspace_for_all_devices(bool bug) {
  void *shared = unwritten(WORKSPACE_BYTES);  // other
  ok(aclrtSetDevice(1));
  float *own = written(BYTES);
  void *workspace = bug ? shared : unwritten(WORKSPACE_BYTES);
  ok(negate_in(workspace, own, own, NULL));  // error context: workspace (512 bytes) is memory of
  finish(NULL);
}

void field_one_workspace_for_two_streams(bool bug) {
  void *shared = unwritten(WORKSPACE_BYTES);
  ok(negate_in(shared, x, y, first));                     // other
  ok(negate_in(shared, x, fresh, bug ? second : first));  // error stream-race: workspace
}

// vllm-ascend 11191: a placeholder id of -1 reached an embedding.
void field_placeholder_id(bool bug) {
  int64_t *ids = indices_of(bug ? -1 : 0, 1);
  ok(gather(matrix(x, 4, 4), ids, matrix(y, 2, 4), first));  // error bad-index: -1 at position 0
}

// vllm-ascend 1682, 1038 and 5445; Ascend/pytorch 66: an index equal to the size of its axis, which
// was blamed on a later synchronisation.
void field_index_equals_size(bool bug) {
  aclTensor *table = floats(written(72 * 4), 72);
  ok(gather(table, indices_of(1, 71 + bug), floats(y, 2), first));  // error bad-index: of size 72
  ok(negate(x, fresh, first));
  finish(first);
}

// llama.cpp 9250: a stream was destroyed while another device was current.
void field_stream_destroyed_elsewhere(bool bug) {
  aclrtStream stream = NULL;
  ok(aclrtCreateStream(&stream));  // other
  ok(aclrtSetDevice(bug));
  ok(aclrtDestroyStream(stream));  // error context: 107003
}

// sherpa-onnx 3512 and LlamaFactory 2385: a server's worker thread had no context.
void field_worker_has_no_context(bool bug) {
  static aclrtContext context;
  if (!context) {
    ok(aclrtGetCurrentContext(&context));
    return on_thread(field_worker_has_no_context);
  }
  if (bug) ok(aclInit(NULL));  // warning context: error 100002
  if (!bug) ok(aclrtSetCurrentContext(context));
  unwritten(BYTES);  // error no-device: aclrtMalloc
}

// llama.cpp 16549 and dlinfer 254: tensor lists were never destroyed.
void field_lists_leak(bool bug) {
  for (int i = 0; i < 10; i++) {
    const aclTensor *member = create_floats(x, N);
    aclTensorList *list = aclCreateTensorList(&member, 1);  // error leak: aclTensorList: 10 made
    ok(bug ? aclDestroyTensor(member) : aclDestroyTensorList(list));
  }
}

// tilelang-mlir-ascend 26 and flash-linear-attention-npu 259: workspaces were kept for fear of
// queued work. One block, reused in stream order, would have done.
void field_workspaces_leak(bool bug) {
  void *workspace = NULL;
  for (int i = 0; i < 128; i++) {
    if (bug || i == 0) ok(aclrtMalloc(&workspace, 1024, 0));  // error leak: 130048 bytes in 127
    ok(negate_in(workspace, x, y, first));
  }
  finish(first);
  ok(aclrtFree(workspace));
}

static int cast(void *from, aclDataType dtype, float *to) {
  aclTensor *self = view(dtype, from, 1, (int64_t[]){N}, (int64_t[]){1});
  const int status =
      aclnnCastGetWorkspaceSize(self, ACL_FLOAT, floats(to, N), &workspace_size, &executor);
  return status ? status : launch(aclnnCast, first);
}

// LlamaFactory 7522: the 310P has no BF16.
void field_bf16_on_310p(bool bug) {              // with --soc Ascend310P3
  ok(cast(x, bug ? ACL_BF16 : ACL_FLOAT16, y));  // error chip: on Ascend310P3, self cannot have
}

// llama.cpp 20152 hard-coded a dtype. Only a label of the wrong width can be seen.
void field_wrong_dtype_label(bool bug) {
  float *halves = written(2 * N);                      // other
  ok(cast(halves, bug ? ACL_FLOAT : ACL_FLOAT16, y));  // error out-of-bounds: self (FLOAT [16])
}

// vllm-ascend 17003: a kernel left a few elements of its output unwritten.
void field_tail_left_unwritten(bool bug) {
  ok(negate_tensor(floats(x, N - 3 * bug), floats(fresh, N - 3 * bug), first));
  ok(negate(fresh, y, first));  // error uninitialized-read: byte 52
}

// llama.cpp 15629: a cache was filled at layer 0, which only the first device has.
void field_cache_filled_on_layer_zero(bool bug) {
  for (int layer = 4; layer < 6; layer++) {
    if (layer == (bug ? 0 : 4)) ok(upload(fresh, host, BYTES, first));
    ok(negate(fresh, y, first));  // error uninitialized-read: byte 0
  }
}
