// The arrays and lists.
#include <inttypes.h>
#include <string.h>

#include "tensor/descriptor.h"

enum { MAX_ARRAY_LENGTH = INT32_MAX };

static void *create(fh_handle_kind kind, const char *call, const void *values, uint64_t count,
                    size_t element_size, uint64_t limit) {
  if (count > limit) {
    fh_fail(ACLNN_ERR_PARAM_INVALID, call, "size is %" PRIu64 "; the limit is %" PRIu64, count,
            limit);
    return NULL;
  }
  if (count > 0 && !values) {
    fh_fail_null(call, "value");
    return NULL;
  }
  void *object;
  void *handle = fh_descriptor_create(kind, sizeof(fh_array) + count * element_size, call, &object);
  if (!handle) return NULL;
  fh_array *array = object;
  array->count = (int64_t)count;
  if (count > 0) memcpy(array->elements, values, count * element_size);
  return handle;
}

// Some clients destroy members themselves, or list one twice, so a dead member is no error.
static fh_status destroy_list(fh_handle_kind kind, fh_handle_kind member_kind, const void *handle,
                              const char *call) {
  const fh_array *list = fh_handle_object(kind, handle, NULL, NULL);
  for (int64_t i = 0; list && i < list->count; i++) {
    fh_descriptor_free(member_kind,
                       fh_handle_close(member_kind, fh_list_member(list, i), NULL, NULL));
  }
  return fh_descriptor_destroy(kind, handle, call);
}

static fh_status get_size(fh_handle_kind kind, const void *handle, const char *call,
                          uint64_t *size) {
  if (!size) return fh_fail_null(call, "size");
  const fh_array *array = fh_descriptor_find(kind, handle, call, "array");
  if (!array) return fh_last_error();
  *size = array->count;
  return ACL_SUCCESS;
}

aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size) {
  return create(FH_HANDLE_INT_ARRAY, __func__, value, size, sizeof *value, MAX_ARRAY_LENGTH);
}

aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size) {
  return create(FH_HANDLE_FLOAT_ARRAY, __func__, value, size, sizeof *value, MAX_ARRAY_LENGTH);
}

aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size) {
  return create(FH_HANDLE_BOOL_ARRAY, __func__, value, size, sizeof *value, MAX_ARRAY_LENGTH);
}

aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size) {
  return create(FH_HANDLE_TENSOR_LIST, __func__, value, size, sizeof *value, FH_MAX_LIST_LENGTH);
}

aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size) {
  return create(FH_HANDLE_SCALAR_LIST, __func__, value, size, sizeof *value, FH_MAX_LIST_LENGTH);
}

aclnnStatus aclDestroyIntArray(const aclIntArray *array) {
  return fh_descriptor_destroy(FH_HANDLE_INT_ARRAY, array, __func__);
}

aclnnStatus aclDestroyFloatArray(const aclFloatArray *array) {
  return fh_descriptor_destroy(FH_HANDLE_FLOAT_ARRAY, array, __func__);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray *array) {
  return fh_descriptor_destroy(FH_HANDLE_BOOL_ARRAY, array, __func__);
}

aclnnStatus aclDestroyTensorList(const aclTensorList *array) {
  return destroy_list(FH_HANDLE_TENSOR_LIST, FH_HANDLE_TENSOR, array, __func__);
}

aclnnStatus aclDestroyScalarList(const aclScalarList *array) {
  return destroy_list(FH_HANDLE_SCALAR_LIST, FH_HANDLE_SCALAR, array, __func__);
}

aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size) {
  return get_size(FH_HANDLE_INT_ARRAY, array, __func__, size);
}

aclnnStatus aclGetFloatArraySize(const aclFloatArray *array, uint64_t *size) {
  return get_size(FH_HANDLE_FLOAT_ARRAY, array, __func__, size);
}

aclnnStatus aclGetBoolArraySize(const aclBoolArray *array, uint64_t *size) {
  return get_size(FH_HANDLE_BOOL_ARRAY, array, __func__, size);
}

aclnnStatus aclGetTensorListSize(const aclTensorList *array, uint64_t *size) {
  return get_size(FH_HANDLE_TENSOR_LIST, array, __func__, size);
}

aclnnStatus aclGetScalarListSize(const aclScalarList *array, uint64_t *size) {
  return get_size(FH_HANDLE_SCALAR_LIST, array, __func__, size);
}
