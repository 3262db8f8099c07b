// aclopAttr.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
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

bool fh_attribute_flag(const fh_attributes *attributes, const char *name) {
  const char *value = fh_attribute(attributes, name);
  return value && strcmp(value, "true") == 0;
}

int64_t fh_attribute_integer(fh_call *call, const fh_attributes *attributes, const char *name) {
  const char *text = fh_attribute(attributes, name);
  char *end = NULL;
  const int64_t value = text ? strtoll(text, &end, 10) : 0;
  if (end == text || *end)
    fh_refuse(call, "%s is %s; expected an integer", name, text ? text : "not set");
  return value;
}

fh_ints fh_attribute_list(fh_call *call, const fh_attributes *attributes, const char *name) {
  const int i = index_of(attributes, name);
  if (i < attributes->count && attributes->entries[i].length >= 0) {
    return (fh_ints){attributes->entries[i].length, attributes->entries[i].list};
  }
  fh_refuse(call, "%s must be a list of at most %d integers, in host memory", name,
            FH_ATTRIBUTE_INTS);
  return (fh_ints){0};
}

// A long value is cut short, and then matches no rule.
static fh_status set_text(const char *call, fh_attributes *attributes, const char *name,
                          const char *text) {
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
  snprintf(attributes->entries[i].value, FH_ATTRIBUTE_BYTES, "%s", text);
  attributes->entries[i].length = -1;
  return ACL_SUCCESS;
}

fh_status fh_set_attribute_list(const char *call, fh_attributes *attributes, const char *name,
                                fh_ints list) {
  char text[FH_ATTRIBUTE_BYTES];
  snprintf(text, sizeof text, "a list of %" PRId64, list.count);
  const fh_status status = set_text(call, attributes, name, text);
  if (status || list.count < 0 || list.count > FH_ATTRIBUTE_INTS) return status;
  const int i = index_of(attributes, name);
  attributes->entries[i].length = (int)list.count;
  for (int j = 0; j < list.count; j++) attributes->entries[i].list[j] = list.values[j];
  return ACL_SUCCESS;
}

__attribute__((format(printf, 4, 5))) static fh_status set(const char *call, void *attr,
                                                           const char *name, const char *format,
                                                           ...) {
  fh_attributes *attributes = fh_descriptor_find(FH_HANDLE_OP_ATTR, attr, call, "attr");
  if (!attributes) return fh_last_error();
  char text[FH_ATTRIBUTE_BYTES];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  return set_text(call, attributes, name, text);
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

// No operator here takes the other lists, so only enough is kept to refuse it.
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
  if (numValues > 0 && !values) return fh_fail_null(__func__, "values");
  fh_attributes *attributes = fh_descriptor_find(FH_HANDLE_OP_ATTR, attr, __func__, "attr");
  if (!attributes) return fh_last_error();
  return fh_set_attribute_list(__func__, attributes, attrName, (fh_ints){numValues, values});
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
