// Public handles are numbers, not addresses: a table index, a kind and a generation. So a stale,
// foreign or made-up handle is recognised without being dereferenced. Lock-free, hence fork-safe.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  FH_HANDLE_TENSOR = 1,
  FH_HANDLE_SCALAR,
  FH_HANDLE_INT_ARRAY,
  FH_HANDLE_FLOAT_ARRAY,
  FH_HANDLE_BOOL_ARRAY,
  FH_HANDLE_TENSOR_LIST,
  FH_HANDLE_SCALAR_LIST,
  FH_HANDLE_TENSOR_DESC,
  FH_HANDLE_DATA_BUFFER,
  FH_HANDLE_OP_ATTR,
  FH_HANDLE_EXECUTOR,
  FH_HANDLE_CONTEXT,
  FH_HANDLE_STREAM,
  FH_HANDLE_EVENT,
  FH_HANDLE_PHYSICAL_MEMORY,
  FH_HANDLE_GRAPH,
  FH_HANDLE_TASK_GROUP,
  FH_HANDLE_COMMUNICATOR,
  FH_HANDLE_KIND_LIMIT,
} fh_handle_kind;

// "aclTensor", "aclrtStream" and so on.
const char *fh_handle_kind_name(fh_handle_kind kind);

// Null when memory, or the table's 2^26 entries, ran out.
void *fh_handle_open(fh_handle_kind kind, void *object);

// The object, or null unless `handle` is a live handle of that kind. `call` and `argument` tell the
// observer who tried; a null `call` only probes.
void *fh_handle_object(fh_handle_kind kind, const void *handle, const char *call,
                       const char *argument);

// The same, and ends the handle's life. Of two threads that race, exactly one gets the object.
void *fh_handle_close(fh_handle_kind kind, const void *handle, const char *call,
                      const char *argument);

typedef struct {
  void (*opened)(fh_handle_kind kind, const void *handle);
  // `call` is null when its owner, not the program, closed it.
  void (*closed)(fh_handle_kind kind, const void *handle, const char *call);
  void (*misused)(fh_handle_kind kind, const void *handle, const char *call, const char *argument);
} fh_handle_observer;

// Install before other threads make handles.
void fh_observe_handles(const fh_handle_observer *observer);
