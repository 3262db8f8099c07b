#include "check/handles.h"

#include <inttypes.h>
#include <stdlib.h>

#include "check/allocation.h"
#include "check/contexts.h"
#include "check/memory.h"
#include "check/report.h"
#include "check/table.h"
#include "device/failure.h"

enum { REMEMBERED_DEATHS = 1 << 16 };

// A context or a task group that is left alive is no leak.
static const char *const leak_fixes[FH_HANDLE_KIND_LIMIT] = {
    [FH_HANDLE_TENSOR] = "call aclDestroyTensor, or destroy a list that holds it",
    [FH_HANDLE_SCALAR] = "call aclDestroyScalar",
    [FH_HANDLE_INT_ARRAY] = "call aclDestroyIntArray",
    [FH_HANDLE_FLOAT_ARRAY] = "call aclDestroyFloatArray",
    [FH_HANDLE_BOOL_ARRAY] = "call aclDestroyBoolArray",
    [FH_HANDLE_TENSOR_LIST] = "call aclDestroyTensorList, which destroys the members too",
    [FH_HANDLE_SCALAR_LIST] = "call aclDestroyScalarList",
    [FH_HANDLE_TENSOR_DESC] = "call aclDestroyTensorDesc",
    [FH_HANDLE_DATA_BUFFER] = "call aclDestroyDataBuffer",
    [FH_HANDLE_OP_ATTR] = "call aclopDestroyAttr",
    [FH_HANDLE_EXECUTOR] = "call aclDestroyAclOpExecutor if it is repeatable, or is never launched",
    [FH_HANDLE_STREAM] = "call aclrtDestroyStream",
    [FH_HANDLE_EVENT] = "call aclrtDestroyEvent",
    [FH_HANDLE_PHYSICAL_MEMORY] = "call aclrtFreePhysical",
    [FH_HANDLE_GRAPH] = "call aclmdlRIDestroy",
    [FH_HANDLE_COMMUNICATOR] = "call HcclCommDestroy",
};

static const char *const free_fixes[] = {
    [FH_RANGE_DEVICE] = "call aclrtFree",
    [FH_RANGE_PINNED] = "call aclrtFreeHost",
    [FH_RANGE_REGISTERED] = "call aclrtHostUnregister",
    [FH_RANGE_RESERVED] = "call aclrtReleaseMemAddress",
};

static fh_table births[FH_HANDLE_KIND_LIMIT];  // the stack that made each live handle
static fh_table streams, captured_records;
typedef struct {
  const void *handle;
  const fh_stack *stack;
  bool by_owner;
} death_record;
static death_record deaths[REMEMBERED_DEATHS];
static uint64_t death_count;
static bool any_was_made;

static void *take(fh_table *table, const void *handle) {
  fh_table_entry *entry = fh_table_find(table, (uintptr_t)handle);
  if (!entry) return NULL;
  void *value = entry->pointer;
  fh_table_remove(table, entry);
  return value;
}

static void stream_opened(const void *handle, const fh_stack *stack) {
  fh_stream *stream = fh_handle_object(FH_HANDLE_STREAM, handle, NULL, NULL);
  fh_table_enter(&streams, (uintptr_t)handle)->pointer = stream;
  fh_lane *lane = fh_lane_of(stream);
  lane->created = stack;
  lane->resets = fh_resets_before_last_set(stream->device);
}

static void stream_closed(const void *handle, const fh_stack *stack) {
  fh_stream *stream = take(&streams, handle);
  if (!stream) return;
  fh_lane *lane = fh_lane_of(stream);
  fh_check_stream_is_current(fh_current_call(), stream, stack);
  fh_check_release_after_reset("stream", stream->device, lane->resets, stack);
  fh_lane_release(lane);
}

static void opened(fh_handle_kind kind, const void *handle) {
  fh_check_lock();
  const fh_stack *stack = fh_stack_here();
  fh_table_enter(&births[kind], (uintptr_t)handle)->pointer = (void *)stack;
  any_was_made = true;
  if (kind == FH_HANDLE_STREAM) stream_opened(handle, stack);
  if (kind == FH_HANDLE_PHYSICAL_MEMORY) {
    fh_memory_new_physical(fh_handle_object(kind, handle, NULL, NULL));
  }
  fh_check_unlock();
}

static void closed(fh_handle_kind kind, const void *handle, const char *call) {
  fh_check_lock();
  const fh_stack *stack = fh_stack_here();
  take(&births[kind], handle);
  deaths[death_count++ % REMEMBERED_DEATHS] = (death_record){handle, stack, .by_owner = !call};
  if (kind == FH_HANDLE_STREAM) stream_closed(handle, stack);
  if (kind == FH_HANDLE_EVENT) free(take(&captured_records, handle));
  fh_check_unlock();
}

static death_record death_of(const void *handle) {
  for (uint64_t age = 1; age <= death_count && age <= REMEMBERED_DEATHS; age++) {
    const size_t i = (death_count - age) % REMEMBERED_DEATHS;
    if (deaths[i].handle == handle) return deaths[i];
  }
  return (death_record){0};
}

const fh_stack *fh_where_destroyed(const void *handle) { return death_of(handle).stack; }

static void misused(fh_handle_kind kind, const void *handle, const char *call,
                    const char *argument) {
  const bool is_executor = kind == FH_HANDLE_EXECUTOR;
  fh_check_lock();
  const death_record death = death_of(handle);
  // No source says whether a scalar list really owns its members.
  const bool is_unconfirmed = kind == FH_HANDLE_SCALAR && death.by_owner;
  fh_report_finding(
      &(fh_finding){
          FH_USE_AFTER_FREE, is_unconfirmed ? FH_WARNING : FH_ERROR, call, .stack = fh_stack_here(),
          .other = death.stack,
          .other_label = is_executor ? "it was launched or destroyed" : "it was destroyed",
          .fix = is_executor ? "repeat phase 1, or call aclSetAclOpExecutorRepeatable"
                             : "destroy it once, after its last use; a list destroys "
                               "its members"},
      death.stack ? "%s is an %s that no longer exists"
                  : "%s is not an %s, or is one that was destroyed long ago",
      argument, fh_handle_kind_name(kind));
  fh_check_unlock();
}

const fh_handle_observer fh_check_handle_observer = {opened, closed, misused};

fh_clock **fh_captured_record_of(const void *event) {
  return (fh_clock **)&fh_table_enter(&captured_records, (uintptr_t)event)->pointer;
}

bool fh_any_handle_was_made(void) { return any_was_made; }

void fh_forget_handles(void) {
  for (int kind = 0; kind < FH_HANDLE_KIND_LIMIT; kind++) fh_table_clear(&births[kind]);
  fh_table_clear(&streams);
}

typedef struct {
  const char *what, *fix;
  const fh_stack *stack;
  uint64_t count, bytes;
} leak;

static struct {
  leak *groups;
  size_t count;
  fh_table positions;
} leaks;

static void add_leak(const char *what, const char *fix, const fh_stack *stack, uint64_t bytes) {
  if (stack->is_clients) return;  // the program cannot release what torch_npu keeps
  const uint64_t key = fh_hash(fh_hash(0, (uintptr_t)what), (uintptr_t)stack);
  fh_table_entry *position = fh_table_enter(&leaks.positions, key);
  if (!position->number) {
    leaks.groups = fh_check_need(reallocarray(leaks.groups, leaks.count + 1, sizeof(leak)));
    leaks.groups[leaks.count] = (leak){what, fix, stack};
    position->number = ++leaks.count;
  }
  leaks.groups[position->number - 1].count++;
  leaks.groups[position->number - 1].bytes += bytes;
}

static void add_leaked_memory(fh_allocation *allocation) {
  if (allocation->freed || allocation->is_inherited) return;
  add_leak(allocation->allocator, free_fixes[allocation->kind], allocation->allocated,
           allocation->bytes);
}

// The largest first, and otherwise in the order of the program's code.
static int compare_leaks(const void *left, const void *right) {
  const leak *a = left, *b = right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  for (int i = 0; i < a->stack->depth && i < b->stack->depth; i++) {
    if (a->stack->pcs[i] != b->stack->pcs[i]) return a->stack->pcs[i] < b->stack->pcs[i] ? -1 : 1;
  }
  return 0;
}

static void report_leak(const leak *group) {
  const fh_finding finding = {FH_LEAK, FH_ERROR, group->what, .stack = group->stack,
                              .fix = group->fix};
  if (group->bytes) {
    fh_report_finding(&finding, "%" PRIu64 " bytes in %" PRIu64 " %s made here were never freed",
                      group->bytes, group->count, group->count == 1 ? "block" : "blocks");
  } else {
    fh_report_finding(&finding, "%" PRIu64 " made here %s never destroyed", group->count,
                      group->count == 1 ? "was" : "were");
  }
}

void fh_report_leaks(void) {
  fh_visit_allocations(add_leaked_memory);
  for (int kind = 0; kind < FH_HANDLE_KIND_LIMIT; kind++) {
    for (size_t i = 0; leak_fixes[kind] && i < births[kind].capacity; i++) {
      const fh_table_entry *birth = &births[kind].entries[i];
      if (birth->key) add_leak(fh_handle_kind_name(kind), leak_fixes[kind], birth->pointer, 0);
    }
  }
  if (leaks.count) qsort(leaks.groups, leaks.count, sizeof(leak), compare_leaks);
  for (size_t i = 0; i < leaks.count; i++) report_leak(&leaks.groups[i]);
}
