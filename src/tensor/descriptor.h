// The objects behind aclTensor, aclScalar, the arrays and the lists.
#pragma once

#include <stddef.h>

#include "base/counted.h"
#include "base/handle.h"
#include "base/number.h"
#include "base/status.h"
#include "tensor/view.h"

enum { FH_MAX_LIST_LENGTH = 65536 };

// The size of one axis of an output, which a launch writes because it depends on the data.
typedef struct {
  fh_counted counted;
  int32_t axis;
  int64_t size;
} fh_found_size;

// A tensor that no operator could accept still gets a descriptor, so that phase 1 can refuse it
// under the argument's name.
typedef struct {
  fh_view view;  // holds the first FH_MAX_RANK axes of a tensor that has more
  uint64_t rank;
  bool is_representable;
  aclFormat format;
  void *data;
  uint64_t storage_rank;
  int64_t storage_shape[FH_MAX_RANK];
  fh_found_size *found;  // overrules the view's size, which is then the room that it has
} fh_tensor;

static inline fh_view fh_tensor_view(const fh_tensor *tensor) {
  fh_view view = tensor->view;
  const fh_found_size *found = tensor->found;
  if (!found) return view;
  view.shape[found->axis] = __atomic_load_n(&found->size, __ATOMIC_RELAXED);
  // The axes before it close up. Such an output was given dense.
  for (int axis = found->axis - 1; axis >= 0; axis--) {
    view.stride[axis] = 1;
    for (int inner = axis + 1; inner < view.rank; inner++) view.stride[axis] *= view.shape[inner];
  }
  return view;
}

// Gives the tensor a found size, if it has none on that axis. Null when there is no memory.
fh_found_size *fh_await_size(fh_tensor *tensor, int axis);

// An aclScalar is an fh_number. Arrays hold their values, and lists their members' handles.
typedef struct {
  int64_t count;
  _Alignas(int64_t) unsigned char elements[];
} fh_array;

static inline const void *fh_list_member(const fh_array *list, int64_t index) {
  return ((const void *const *)list->elements)[index];
}

// Allocates `bytes` and a handle for them; null, with the error text set, on failure.
void *fh_descriptor_create(fh_handle_kind kind, size_t bytes, const char *call, void **object);
fh_status fh_descriptor_destroy(fh_handle_kind kind, const void *handle, const char *call);
// For the object, which may be null, of a handle that has been closed.
void fh_descriptor_free(fh_handle_kind kind, void *object);

// The object, or null with the error set: 161001 for a null handle, 161002 for one that is not
// live.
void *fh_descriptor_find(fh_handle_kind kind, const void *handle, const char *call,
                         const char *argument);

// Sets the error text for a null argument and returns 161001.
fh_status fh_fail_null(const char *call, const char *argument);
