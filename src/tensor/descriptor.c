#include "tensor/descriptor.h"

#include <stdlib.h>

#include "base/alloc.h"

fh_status fh_fail_null(const char *call, const char *argument) {
  return fh_fail(ACLNN_ERR_PARAM_NULLPTR, call, "%s is a null pointer", argument);
}

static fh_status fail_not_live(fh_handle_kind kind, const char *call, const char *argument) {
  return fh_fail(ACLNN_ERR_PARAM_INVALID, call,
                 "%s is not a live %s: it was destroyed, or never created", argument,
                 fh_handle_kind_name(kind));
}

void *fh_descriptor_create(fh_handle_kind kind, size_t bytes, const char *call, void **object) {
  *object = fh_malloc(bytes);
  void *handle = *object ? fh_handle_open(kind, *object) : NULL;
  if (!handle) {
    free(*object);
    fh_fail(ACL_ERROR_BAD_ALLOC, call, "out of host memory");
  }
  return handle;
}

void fh_descriptor_free(fh_handle_kind kind, void *object) {
  if (object && kind == FH_HANDLE_TENSOR) fh_release((fh_counted *)((fh_tensor *)object)->found);
  free(object);
}

fh_status fh_descriptor_destroy(fh_handle_kind kind, const void *handle, const char *call) {
  void *object = fh_handle_close(kind, handle, call, "the argument");
  if (handle && !object) return fail_not_live(kind, call, "the argument");
  fh_descriptor_free(kind, object);
  return ACL_SUCCESS;
}

void *fh_descriptor_find(fh_handle_kind kind, const void *handle, const char *call,
                         const char *argument) {
  void *object = fh_handle_object(kind, handle, call, argument);
  if (!handle) {
    fh_fail_null(call, argument);
  } else if (!object) {
    fail_not_live(kind, call, argument);
  }
  return object;
}
