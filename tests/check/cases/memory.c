// Bounds, lifetimes, initialisation, host access, indices, workspaces and overlap.
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_nonzero_v2.h"
#include "support.h"

static float *allocate(size_t bytes) {
  void *memory = NULL;
  ok(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  ok(aclrtMemset(memory, bytes, 0, bytes));
  return memory;
}

typedef struct {
  void *address;
  size_t bytes;
  aclrtDrvMemHandle physical;
} mapping;

// Reserves two granules, and maps the first.
static mapping map_granule(void) {
  aclrtPhysicalMemProp prop = {.location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
  mapping made;
  ok(aclrtMemGetAllocationGranularity(&prop, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED,
                                      &made.bytes));
  ok(aclrtReserveMemAddress(&made.address, 2 * made.bytes, 0, NULL, 1));
  ok(aclrtMallocPhysical(&made.physical, made.bytes, &prop, 0));
  ok(aclrtMapMem(made.address, made.bytes, 0, made.physical, 0));
  return made;
}

static void release_mapping(mapping made) {
  finish(first);
  if (aclrtUnmapMem(made.address)) aclGetRecentErrMsg();  // a case may have done it
  ok(aclrtFreePhysical(made.physical));
  ok(aclrtReleaseMemAddress(made.address));
}

void one_element_too_many(bool bug) {
  float *short_of_one = written(BYTES - (bug ? 4 : 0));  // other
  ok(negate(x, short_of_one, first));  // error out-of-bounds: out (FLOAT [16]) covers bytes 0 to 63
}

void stride_leaves_the_allocation(bool bug) {
  aclTensor *from = strided(x, 4, bug ? 6 : 5);
  ok(negate_tensor(from, floats(y, 4), first));  // error out-of-bounds: 0 to 75 of an allocation
}

void view_runs_backwards_too_far(bool bug) {
  aclTensor *from = strided(x + (bug ? 2 : 3), 4, -1);
  ok(negate_tensor(from, floats(y, 4), first));  // error out-of-bounds: bytes -4 to 11
}

void pointer_before_the_allocation(bool bug) {
  ok(negate(x - bug, y, first));  // error out-of-bounds: bytes -4 to 59
}

void copy_one_byte_too_many(bool bug) {
  static char source[BYTES + 1];
  ok(upload(x, source, BYTES + bug, first));  // error out-of-bounds: dst (65 bytes)
}

void copy_far_too_much(bool bug) {
  const size_t bytes = bug ? INT64_MAX : BYTES;
  ok(aclrtMemsetAsync(x, bytes, 0, bytes, first));  // error out-of-bounds: ptr
}

void view_leaves_the_mapping(bool bug) {
  const mapping made = map_granule();
  float *last = (float *)((char *)made.address + made.bytes) - N;
  ok(negate(x, last + bug, first));  // error out-of-bounds: not all of them are mapped
  release_mapping(made);
}

void operand_was_freed(bool bug) {
  float *gone = allocate(BYTES);
  if (bug) ok(aclrtFree(gone));  // other
  written(BYTES);
  ok(negate(gone, y, first));  // error use-after-free: self (FLOAT [16]) is in memory that has been
  finish(first);
  if (!bug) ok(aclrtFree(gone));
}

void operand_was_unmapped(bool bug) {
  const mapping made = map_granule();
  if (bug) ok(aclrtUnmapMem(made.address));  // other
  ok(negate(x, made.address, first));        // error use-after-free: out
  release_mapping(made);
}

void freed_twice(bool bug) {
  float *memory = allocate(BYTES);
  ok(aclrtFree(memory));           // other
  if (bug) ok(aclrtFree(memory));  // error use-after-free: freed already
}

void freed_while_queued(bool bug) {
  float *memory = allocate(BYTES);
  ok(negate(memory, y, first));  // other
  if (!bug) finish(first);
  ok(aclrtFree(memory));  // warning use-after-free: aclnnNeg, queued on stream 0
}

void pinned_memory_was_freed(bool bug) {
  void *memory = NULL;
  ok(aclrtMallocHost(&memory, BYTES));
  if (bug) ok(aclrtFreeHost(memory));  // other
  ((volatile char *)memory)[3] = 1;    // error use-after-free: byte 3 of 64
  if (!bug) ok(aclrtFreeHost(memory));
}

void graph_outlives_its_memory(bool bug) {
  float *cache = allocate(BYTES);
  aclmdlRI graph = NULL;
  ok(aclmdlRICaptureBegin(first, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  ok(negate(cache, y, first));  // error use-after-free: before this graph was replayed
  ok(aclmdlRICaptureEnd(first, &graph));
  if (bug) ok(aclrtFree(cache));  // other
  ok(aclmdlRIExecuteAsync(graph, first));
  finish(first);
  ok(aclmdlRIDestroy(graph));
  if (!bug) ok(aclrtFree(cache));
}

void input_never_written(bool bug) {
  ok(negate(bug ? fresh : x, y, first));  // error uninitialized-read: self (FLOAT [16])
}

void last_byte_never_written(bool bug) {
  ok(upload(fresh, host, BYTES - bug, first));
  ok(negate(fresh, y, first));  // error uninitialized-read: byte 63
}

void gaps_of_a_strided_write(bool bug) {
  ok(negate_tensor(floats(x, 8), strided(fresh, 8, 2), first));
  aclTensor *from = strided(fresh + bug, 8, 2);
  ok(negate_tensor(from, floats(y, 8), first));  // error uninitialized-read: byte 4
}

void copy_carries_unwritten_bytes(bool bug) {
  ok(aclrtMemsetAsync(fresh, BYTES, 0, BYTES / 2, first));
  ok(aclrtMemcpyAsync(x, BYTES, fresh, BYTES, ACL_MEMCPY_DEVICE_TO_DEVICE, first));
  ok(negate_tensor(floats(x, 8 + bug), floats(y, 8 + bug), first));  // error uninitialized-read: 32
}

void gather_of_a_row_never_scattered(bool bug) {
  aclTensor *cache = matrix(fresh, 4, 4);
  int64_t *stored = indices_of(3, 1), *loaded = indices_of(1, bug ? 2 : 3);
  ok(scatter(cache, stored, matrix(x, 2, 4), first));
  ok(gather(cache, loaded, matrix(y, 2, 4), first));  // error uninitialized-read: byte 32
}

// Three true elements give two packed rows of three coordinates: 48 bytes of the 64.
void tail_of_a_result_whose_size_is_data(bool bug) {
  ok(aclrtMemcpy(x, 4, (bool[]){1, 0, 1, 1}, 4, ACL_MEMCPY_HOST_TO_DEVICE));
  aclTensor *mask = view(ACL_BOOL, x, 2, (int64_t[]){2, 2}, (int64_t[]){2, 1});
  aclTensor *places = view(ACL_INT64, fresh, 2, (int64_t[]){2, 4}, (int64_t[]){4, 1});
  ok(aclnnNonzeroV2GetWorkspaceSize(mask, places, &workspace_size, &executor));
  ok(launch(aclnnNonzeroV2, first));
  aclTensor *from = view(ACL_INT64, fresh, 1, (int64_t[]){6 + bug}, (int64_t[]){1});
  ok(negate_tensor(from, from, first));  // error uninitialized-read: byte 48
}

void new_mapping_never_written(bool bug) {
  const mapping made = map_granule();
  if (!bug) ok(aclrtMemset(made.address, BYTES, 0, BYTES));
  ok(negate(made.address, y, first));  // error uninitialized-read: byte 0
  release_mapping(made);
}

// Afterwards the host and the device see the same bytes, as they do without the checker.
void host_dereferences_device_memory(bool bug) {
  const float two = 2;
  if (bug) ((volatile float *)x)[0] = two;  // error host-access: byte 0 of 64 bytes of device
  if (!bug) ok(aclrtMemcpy(x, 4, &two, 4, ACL_MEMCPY_HOST_TO_DEVICE));
  ok(negate(x, y, first));
  finish(first);
  ok(read_back(y));
  if (host[0] != -two) abort();
}

void host_dereferences_mapped_memory(bool bug) {
  const mapping made = map_granule();
  ok(aclrtMemset(made.address, BYTES, 7, BYTES));
  if (bug && ((volatile char *)made.address)[5] != 7) abort();  // error host-access: byte 5
  release_mapping(made);
}

void host_memory_as_a_tensor(bool bug) {
  ok(negate(bug ? host : x, y, first));  // error host-access: self (FLOAT [16]) is ordinary host
}

void pinned_memory_as_a_tensor(bool bug) {
  static float own[N];
  void *registered = NULL;
  ok(aclrtHostRegister(own, BYTES, ACL_HOST_REGISTER_MAPPED, &registered));
  float *memory = pinned(BYTES);                    // other
  ok(negate(bug ? memory : registered, y, first));  // error host-access: pinned host memory
  finish(first);
  ok(aclrtHostUnregister(own));
}

void copy_arguments_exchanged(bool bug) {
  ok(upload(bug ? host : x, bug ? x : host, BYTES, first));  // warning host-access: dst (64 bytes)
}

void index_out_of_range(bool bug) {
  int64_t *rows = indices_of(0, bug ? 7 : 3);
  aclTensor *from = matrix(x, 4, 4), *to = matrix(y, 2, 4);
  ok(gather(from, rows, to, first));  // error bad-index: holds 7 at position 1, out of range for an
  if (aclrtSynchronizeStream(first) != (bug ? 507035 : 0)) abort();
}

void workspace_is_null(bool bug) {
  ok(negate_in(bug ? NULL : unwritten(WORKSPACE_BYTES), x, y, first));  // error workspace: is null
}

void workspace_size_is_too_small(bool bug) {
  ok(aclnnNegGetWorkspaceSize(floats(x, N), floats(y, N), &workspace_size, &executor));
  workspace_size -= bug;
  ok(launch(aclnnNeg, first));  // error workspace: workspaceSize is 511
}

void workspace_allocation_is_too_small(bool bug) {
  ok(aclnnNegGetWorkspaceSize(floats(x, N), floats(y, N), &workspace_size, &executor));
  void *workspace = unwritten(workspace_size - bug);         // other
  ok(aclnnNeg(workspace, workspace_size, executor, first));  // error workspace: too small
}

void workspace_overlaps_an_operand(bool bug) {
  float *pool = written(WORKSPACE_BYTES);
  ok(negate_in(pool + N - bug, pool, y, first));  // error workspace: overlaps self (FLOAT [16])
}

void checker_leaves_a_workspace_alone(bool bug) {
  float *workspace = unwritten(WORKSPACE_BYTES);
  ok(aclrtMemset(workspace, BYTES, 0x55, BYTES));
  ok(negate_in(workspace, x, y, first));
  finish(first);
  ok(read_back(workspace));
  if (((char *)host)[BYTES - 1] != 0x55) abort();
  if (bug) ok(negate(workspace, y, first));  // error uninitialized-read: byte 0
}

void output_is_shifted_input(bool bug) {
  aclTensor *from = floats(x, 8), *to = floats(x + bug, 8);
  ok(negate_tensor(from, to, first));  // error overlap: out (FLOAT [8]) partly overlaps self
}

void output_is_transposed_input(bool bug) {
  aclTensor *to = view(ACL_FLOAT, bug ? x : y, 2, (int64_t[]){4, 4}, (int64_t[]){1, 4});
  ok(negate_tensor(matrix(x, 4, 4), to, first));  // error overlap: partly overlaps
}

void output_interleaves_with_input(bool bug) {
  aclTensor *from = strided(x, 4, 4), *to = strided(x + 1, 4, bug ? 3 : 2);
  ok(negate_tensor(from, to, first));  // error overlap: partly overlaps
}

void output_overlaps_itself(bool bug) {
  aclTensor *to = view(ACL_FLOAT, y, 2, (int64_t[]){3, 3}, (int64_t[]){bug ? 4 : 3, 2});
  ok(negate_tensor(matrix(x, 3, 3), to, first));  // error overlap: strides [4, 2]
}

void output_is_broadcast(bool bug) {
  ok(negate_tensor(floats(x, 4), strided(y, 4, !bug), first));  // error overlap: stride 0
}

void gather_in_place(bool bug) {
  aclTensor *from = matrix(x, 2, 4), *to = matrix(bug ? x : y, 2, 4);
  ok(gather(from, indices_of(1, 0), to, first));  // error overlap: cannot share its memory
}

void copy_overlaps_its_source(bool bug) {
  const aclrtMemcpyKind kind = ACL_MEMCPY_DEVICE_TO_DEVICE;
  ok(aclrtMemcpyAsync(x + 8 - bug, 32, x, 32, kind, first));  // error overlap: dst (32 bytes)
}

void logarithm_of_zero(bool bug) {  // with --enable nan
  for (int i = 0; i < N; i++) host[i] = bug && i == 5 ? 0 : 1;
  ok(upload(x, host, BYTES, first));
  ok(aclnnLogGetWorkspaceSize(floats(x, N), floats(y, N), &workspace_size, &executor));
  ok(launch(aclnnLog, first));  // error nan: out (FLOAT [16]) holds -inf at offset 5
  ok(negate(y, x, first));
}
