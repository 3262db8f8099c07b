// aclTensor: creation and getters.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "tensor/descriptor.h"

static int kept_rank(uint64_t rank) { return rank < FH_MAX_RANK ? (int)rank : FH_MAX_RANK; }

static fh_view describe_view(const int64_t *shape, int rank, fh_dtype dtype, const int64_t *stride,
                             int64_t offset) {
  fh_view view = fh_view_dense(dtype, rank, shape);
  view.offset = offset;
  for (int axis = 0; stride && axis < rank; axis++) view.stride[axis] = stride[axis];
  return view;
}

static fh_status describe(fh_tensor *tensor, const char *call, const int64_t *shape, uint64_t rank,
                          fh_dtype dtype, const int64_t *stride, int64_t offset, aclFormat format,
                          const int64_t *storage_shape, uint64_t storage_rank, void *data) {
  if (rank > 0 && !shape) return fh_fail_null(call, "viewDims");
  tensor->view = describe_view(shape, kept_rank(rank), dtype, stride, offset);
  fh_release((fh_counted *)tensor->found);
  tensor->found = NULL;
  tensor->rank = rank;
  tensor->is_representable = fh_view_is_representable(&tensor->view);
  tensor->format = format;
  tensor->data = data;
  tensor->storage_rank = storage_shape ? storage_rank : 0;
  for (int axis = 0; axis < kept_rank(tensor->storage_rank); axis++) {
    tensor->storage_shape[axis] = storage_shape[axis];
  }
  return ACL_SUCCESS;
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData) {
  void *tensor;
  aclTensor *handle = fh_descriptor_create(FH_HANDLE_TENSOR, sizeof(fh_tensor), __func__, &tensor);
  if (!handle) return NULL;
  ((fh_tensor *)tensor)->found = NULL;
  if (describe(tensor, __func__, viewDims, viewDimsNum, dataType, stride, offset, format,
               storageDims, storageDimsNum, tensorData) != ACL_SUCCESS) {
    aclDestroyTensor(handle);
    return NULL;
  }
  return handle;
}

aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t *stride, int64_t offset,
                          aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum,
                          void *tensorData) {
  fh_tensor *object = fh_descriptor_find(FH_HANDLE_TENSOR, tensor, __func__, "tensor");
  if (!object) return fh_last_error();
  return describe(object, __func__, viewDims, viewDimsNum, dataType, stride, offset, format,
                  storageDims, storageDimsNum, tensorData);
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor) {
  return fh_descriptor_destroy(FH_HANDLE_TENSOR, tensor, __func__);
}

static void free_found_size(fh_counted *counted) { free(counted); }

fh_found_size *fh_await_size(fh_tensor *tensor, int axis) {
  if (tensor->found && tensor->found->axis == axis) return tensor->found;
  fh_found_size *found = fh_malloc(sizeof *found);
  if (!found) return NULL;
  *found = (fh_found_size){{1, free_found_size}, axis, tensor->view.shape[axis]};
  fh_release((fh_counted *)tensor->found);
  return tensor->found = found;
}

// The tensor, if it is live and the getter has somewhere to put its answer.
static const fh_tensor *queried(const aclTensor *tensor, const char *call, const void *result,
                                const char *result_name) {
  if (result) return fh_descriptor_find(FH_HANDLE_TENSOR, tensor, call, "tensor");
  fh_fail_null(call, result_name);
  return NULL;
}

// C++ callers release the getters' arrays with delete[], so use operator new[](size_t, nothrow_t)
// whenever the program has one.
extern void *cxx_new_array(size_t bytes, const void *nothrow) __asm__("_ZnamRKSt9nothrow_t")
    __attribute__((weak));

static fh_status hand_over(const char *call, const int64_t *source, uint64_t rank, int64_t **values,
                           uint64_t *count) {
  if (!count) return fh_fail_null(call, "count");
  if (rank > FH_MAX_RANK) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, call, "tensor has rank %" PRIu64 "; the limit is %d",
                   rank, FH_MAX_RANK);
  }
  const size_t bytes = fh_max((int64_t)rank, 1) * sizeof *source;
  int64_t *copy = cxx_new_array ? cxx_new_array(bytes, "") : fh_malloc(bytes);
  if (!copy) return fh_fail(ACL_ERROR_BAD_ALLOC, call, "out of host memory");
  *values = memcpy(copy, source, rank * sizeof *source);
  *count = rank;
  return ACL_SUCCESS;
}

aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **values, uint64_t *count) {
  const fh_tensor *t = queried(tensor, __func__, values, "values");
  if (!t) return fh_last_error();
  const fh_view view = fh_tensor_view(t);
  return hand_over(__func__, view.shape, t->rank, values, count);
}

aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **values, uint64_t *count) {
  const fh_tensor *t = queried(tensor, __func__, values, "values");
  return t ? hand_over(__func__, t->view.stride, t->rank, values, count) : fh_last_error();
}

aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **values, uint64_t *count) {
  const fh_tensor *t = queried(tensor, __func__, values, "values");
  return t ? hand_over(__func__, t->storage_shape, t->storage_rank, values, count)
           : fh_last_error();
}

aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset) {
  const fh_tensor *t = queried(tensor, __func__, offset, "offset");
  if (t) *offset = t->view.offset;
  return t ? ACL_SUCCESS : fh_last_error();
}

aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format) {
  const fh_tensor *t = queried(tensor, __func__, format, "format");
  if (t) *format = t->format;
  return t ? ACL_SUCCESS : fh_last_error();
}

aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType) {
  const fh_tensor *t = queried(tensor, __func__, dataType, "dataType");
  if (t) *dataType = t->view.dtype;
  return t ? ACL_SUCCESS : fh_last_error();
}

aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr) {
  const fh_tensor *t = queried(tensor, __func__, addr, "addr");
  if (t) *addr = t->data;
  return t ? ACL_SUCCESS : fh_last_error();
}
