// aclTensorDesc and aclDataBuffer.
#include <string.h>

#include "ops/aclop/aclop.h"
#include "tensor/descriptor.h"

static fh_tensor_desc *find(const void *desc, const char *call) {
  return fh_descriptor_find(FH_HANDLE_TENSOR_DESC, desc, call, "desc");
}

static fh_status check_shape(int rank, const int64_t *dims, const char *call) {
  if (rank < 0 || rank > FH_MAX_RANK) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, call, "numDims is %d; expected 0 to %d", rank,
                   FH_MAX_RANK);
  }
  return rank > 0 && !dims ? fh_fail_null(call, "dims") : ACL_SUCCESS;
}

void *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims,
                          aclFormat format) {
  if (check_shape(numDims, dims, __func__)) return NULL;
  void *object;
  void *handle =
      fh_descriptor_create(FH_HANDLE_TENSOR_DESC, sizeof(fh_tensor_desc), __func__, &object);
  if (!handle) return NULL;
  fh_tensor_desc *created = object;
  *created = (fh_tensor_desc){dataType, format, numDims};
  if (numDims > 0) memcpy(created->shape, dims, numDims * sizeof *dims);
  return handle;
}

void aclDestroyTensorDesc(const void *desc) {
  fh_descriptor_destroy(FH_HANDLE_TENSOR_DESC, desc, __func__);
}

// The format of the storage, which an operator refuses unless it is plain.
aclError aclSetTensorFormat(void *desc, aclFormat format) {
  fh_tensor_desc *found = find(desc, __func__);
  if (!found) return fh_last_error();
  found->format = format;
  return ACL_SUCCESS;
}

// The shape of the storage. In a plain format, it adds nothing to the tensor's own.
aclError aclSetTensorShape(void *desc, int numDims, const int64_t *dims) {
  return find(desc, __func__) ? check_shape(numDims, dims, __func__) : fh_last_error();
}

// torch_npu calls this only for a tensor in host memory.
aclError aclSetTensorPlaceMent(void *desc, int memType) {
  fh_tensor_desc *found = find(desc, __func__);
  if (!found) return fh_last_error();
  found->is_on_host = memType != 0;
  return ACL_SUCCESS;
}

// Tensors are told apart by position.
void aclSetTensorDescName(void *desc, const char *name) {
  (void)name;
  find(desc, __func__);
}

aclDataType aclGetTensorDescType(const void *desc) {
  const fh_tensor_desc *found = find(desc, __func__);
  return found ? found->dtype : ACL_DT_UNDEFINED;
}

aclFormat aclGetTensorDescFormat(const void *desc) {
  const fh_tensor_desc *found = find(desc, __func__);
  return found ? found->format : ACL_FORMAT_UNDEFINED;
}

size_t aclGetTensorDescNumDims(const void *desc) {
  const fh_tensor_desc *found = find(desc, __func__);
  return found ? found->rank : 0;
}

aclError aclGetTensorDescDimV2(const void *desc, size_t index, int64_t *dimSize) {
  const fh_tensor_desc *found = find(desc, __func__);
  if (!found) return fh_last_error();
  if (!dimSize) return fh_fail_null(__func__, "dimSize");
  if (index >= (size_t)found->rank) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, __func__, "index is %zu, but desc has rank %d", index,
                   found->rank);
  }
  *dimSize = found->shape[index];
  return ACL_SUCCESS;
}

void *aclCreateDataBuffer(void *data, size_t size) {
  void *object;
  void *handle =
      fh_descriptor_create(FH_HANDLE_DATA_BUFFER, sizeof(fh_data_buffer), __func__, &object);
  if (handle) *(fh_data_buffer *)object = (fh_data_buffer){data, size};
  return handle;
}

aclError aclDestroyDataBuffer(const void *dataBuffer) {
  return fh_descriptor_destroy(FH_HANDLE_DATA_BUFFER, dataBuffer, __func__);
}
