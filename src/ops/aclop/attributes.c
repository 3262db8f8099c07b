// aclopAttr.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ops/aclop/aclop.h"
#include "tensor/descriptor.h"

// The count, if there is no such entry.
static int index_of(const fh_attributes *attributes, const char *name) {
  int i = 0;
  while (i < attributes->count && strcmp(attributes->entries[i].name, name) != 0) i++;
  return i;
}

const char *fh_attribute(const fh_attributes *attributes, const char *name) {
  const int i = index_of(attributes, name);
  return i < attributes->count ? attributes->entries[i].value : NULL;
}

// A long value is cut short, and then matches no rule.
__attribute__((format(printf, 4, 5))) static fh_status set(const char *call, void *attr,
                                                           const char *name, const char *format,
                                                           ...) {
  fh_attributes *attributes = fh_descriptor_find(FH_HANDLE_OP_ATTR, attr, call, "attr");
  if (!attributes) return fh_last_error();
  if (!name) return fh_fail_null(call, "attrName");
  const int i = index_of(attributes, name);
  if (i == FH_MOST_ATTRIBUTES || strlen(name) >= FH_ATTRIBUTE_BYTES) {
    attributes->has_lost_one = true;
    return fh_fail(
        ACLNN_ERR_PARAM_INVALID, call,
        "there is no room for %.60s: the limits are %d attributes, with names of %d bytes", name,
        FH_MOST_ATTRIBUTES, FH_ATTRIBUTE_BYTES - 1);
  }
  attributes->count += i == attributes->count;
  snprintf(attributes->entries[i].name, FH_ATTRIBUTE_BYTES, "%s", name);
  va_list values;
  va_start(values, format);
  vsnprintf(attributes->entries[i].value, FH_ATTRIBUTE_BYTES, format, values);
  va_end(values);
  return ACL_SUCCESS;
}

void *aclopCreateAttr(void) {
  void *object;
  void *handle = fh_descriptor_create(FH_HANDLE_OP_ATTR, sizeof(fh_attributes), __func__, &object);
  if (handle) memset(object, 0, sizeof(fh_attributes));
  return handle;
}

void aclopDestroyAttr(const void *attr) {
  fh_descriptor_destroy(FH_HANDLE_OP_ATTR, attr, __func__);
}

aclError aclopSetAttrBool(void *attr, const char *attrName, uint8_t attrValue) {
  return set(__func__, attr, attrName, "%s", attrValue ? "true" : "false");
}

aclError aclopSetAttrInt(void *attr, const char *attrName, int64_t attrValue) {
  return set(__func__, attr, attrName, "%" PRId64, attrValue);
}

aclError aclopSetAttrFloat(void *attr, const char *attrName, float attrValue) {
  return set(__func__, attr, attrName, "%.9g", attrValue);
}

aclError aclopSetAttrString(void *attr, const char *attrName, const char *attrValue) {
  if (!attrValue) return fh_fail_null(__func__, "attrValue");
  return set(__func__, attr, attrName, "%s", attrValue);
}

aclError aclopSetAttrDataType(void *attr, const char *attrName, aclDataType attrValue) {
  return set(__func__, attr, attrName, "%s", fh_dtype_name(attrValue));
}

// No operator here has a rule for a list, so only enough is kept to refuse it.
static fh_status set_list(const char *call, void *attr, const char *name, int count,
                          const void *values) {
  if (count > 0 && !values) return fh_fail_null(call, "values");
  return set(call, attr, name, "a list of %d", count);
}

aclError aclopSetAttrListBool(void *attr, const char *attrName, int numValues,
                              const uint8_t *values) {
  return set_list(__func__, attr, attrName, numValues, values);
}

aclError aclopSetAttrListInt(void *attr, const char *attrName, int numValues,
                             const int64_t *values) {
  return set_list(__func__, attr, attrName, numValues, values);
}

aclError aclopSetAttrListFloat(void *attr, const char *attrName, int numValues,
                               const float *values) {
  return set_list(__func__, attr, attrName, numValues, values);
}

aclError aclopSetAttrListListInt(void *attr, const char *attrName, int numLists,
                                 const int *numValues, const int64_t *const *values) {
  (void)numValues;
  return set_list(__func__, attr, attrName, numLists, values);
}
