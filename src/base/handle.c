#include "base/handle.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/alloc.h"

// A handle is, from the top: a zero bit, the generation, the kind, the index, and four zero bits
// so that it looks like an aligned pointer.
enum {
  INDEX_SHIFT = 4,
  INDEX_BITS = 26,
  KIND_SHIFT = INDEX_SHIFT + INDEX_BITS,
  KIND_BITS = 5,
  GENERATION_SHIFT = KIND_SHIFT + KIND_BITS,
  CHUNK_ENTRIES = 1 << 12,
  CHUNK_COUNT = (1 << INDEX_BITS) / CHUNK_ENTRIES,
};
_Static_assert(FH_HANDLE_KIND_LIMIT <= 1 << KIND_BITS, "the kinds must fit their field");

typedef struct {
  _Atomic uint64_t handle;  // 0 while free
  void *_Atomic object;
  _Atomic uint32_t next_free;
  uint32_t generation;
} entry;

static entry *_Atomic chunks[CHUNK_COUNT];
static _Atomic uint64_t last_fresh_index;  // index 0 means "none"
static _Atomic uint64_t free_list;         // the top index, under a count of pops that defeats ABA
static const fh_handle_observer *observer;

const char *fh_handle_kind_name(fh_handle_kind kind) {
  static const char *const names[FH_HANDLE_KIND_LIMIT] = {
      [FH_HANDLE_TENSOR] = "aclTensor",
      [FH_HANDLE_SCALAR] = "aclScalar",
      [FH_HANDLE_INT_ARRAY] = "aclIntArray",
      [FH_HANDLE_FLOAT_ARRAY] = "aclFloatArray",
      [FH_HANDLE_BOOL_ARRAY] = "aclBoolArray",
      [FH_HANDLE_TENSOR_LIST] = "aclTensorList",
      [FH_HANDLE_SCALAR_LIST] = "aclScalarList",
      [FH_HANDLE_TENSOR_DESC] = "aclTensorDesc",
      [FH_HANDLE_DATA_BUFFER] = "aclDataBuffer",
      [FH_HANDLE_OP_ATTR] = "aclopAttr",
      [FH_HANDLE_EXECUTOR] = "aclOpExecutor",
      [FH_HANDLE_CONTEXT] = "aclrtContext",
      [FH_HANDLE_STREAM] = "aclrtStream",
      [FH_HANDLE_EVENT] = "aclrtEvent",
      [FH_HANDLE_PHYSICAL_MEMORY] = "aclrtDrvMemHandle",
      [FH_HANDLE_GRAPH] = "aclmdlRI",
      [FH_HANDLE_TASK_GROUP] = "aclrtTaskGrp",
      [FH_HANDLE_COMMUNICATOR] = "HcclComm",
  };
  return names[kind];
}

void fh_observe_handles(const fh_handle_observer *new_observer) { observer = new_observer; }

static uint32_t index_of(uint64_t handle) {
  return handle >> INDEX_SHIFT & ((1 << INDEX_BITS) - 1);
}

static entry *entry_at(uint32_t index) {
  entry *chunk = atomic_load_explicit(&chunks[index / CHUNK_ENTRIES], memory_order_acquire);
  return chunk ? &chunk[index % CHUNK_ENTRIES] : NULL;
}

static uint32_t take_fresh_index(void) {
  const uint64_t index = ++last_fresh_index;
  if (index >> INDEX_BITS) return 0;
  if (entry_at(index)) return index;
  entry *chunk = fh_calloc(CHUNK_ENTRIES, sizeof *chunk), *none = NULL;
  if (!chunk) return 0;
  if (!atomic_compare_exchange_strong(&chunks[index / CHUNK_ENTRIES], &none, chunk)) free(chunk);
  return index;
}

static uint32_t take_index(void) {
  uint64_t top = free_list;
  while ((uint32_t)top) {
    const uint64_t next = ((top >> 32) + 1) << 32 | entry_at((uint32_t)top)->next_free;
    if (atomic_compare_exchange_weak(&free_list, &top, next)) return (uint32_t)top;
  }
  return take_fresh_index();
}

static void give_back_index(uint32_t index) {
  uint64_t top = free_list;
  do {
    atomic_store_explicit(&entry_at(index)->next_free, (uint32_t)top, memory_order_relaxed);
  } while (!atomic_compare_exchange_weak(&free_list, &top, top >> 32 << 32 | index));
}

void *fh_handle_open(fh_handle_kind kind, void *object) {
  const uint32_t index = take_index();
  if (!index) return NULL;
  entry *slot = entry_at(index);
  const uint64_t handle = ((uint64_t)++slot->generation << GENERATION_SHIFT & INT64_MAX) |
                          (uint64_t)kind << KIND_SHIFT | (uint64_t)index << INDEX_SHIFT;
  atomic_store_explicit(&slot->object, object, memory_order_relaxed);
  atomic_store_explicit(&slot->handle, handle, memory_order_release);
  if (observer) observer->opened(kind, (void *)handle);
  return (void *)handle;
}

static entry *live_entry(fh_handle_kind kind, uint64_t handle) {
  if ((handle >> KIND_SHIFT & ((1 << KIND_BITS) - 1)) != kind) return NULL;
  entry *slot = entry_at(index_of(handle));
  return slot && atomic_load_explicit(&slot->handle, memory_order_acquire) == handle ? slot : NULL;
}

static void *refuse(fh_handle_kind kind, const void *handle, const char *call,
                    const char *argument) {
  if (observer && handle && call) observer->misused(kind, handle, call, argument);
  return NULL;
}

void *fh_handle_object(fh_handle_kind kind, const void *handle, const char *call,
                       const char *argument) {
  entry *slot = live_entry(kind, (uintptr_t)handle);
  if (!slot) return refuse(kind, handle, call, argument);
  return atomic_load_explicit(&slot->object, memory_order_relaxed);
}

void *fh_handle_close(fh_handle_kind kind, const void *handle, const char *call,
                      const char *argument) {
  uint64_t expected = (uintptr_t)handle;
  entry *slot = live_entry(kind, expected);
  if (!slot || !atomic_compare_exchange_strong(&slot->handle, &expected, 0)) {
    return refuse(kind, handle, call, argument);
  }
  void *object = atomic_load_explicit(&slot->object, memory_order_relaxed);
  atomic_store_explicit(&slot->object, NULL, memory_order_relaxed);
  if (observer) observer->closed(kind, handle, call);
  give_back_index(index_of(expected));
  return object;
}
