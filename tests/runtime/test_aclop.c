// The single-operator interface. Its recurrent operators are tested through torch_npu.
#include "support.h"

void *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims, aclFormat format);
void aclDestroyTensorDesc(const void *desc);
aclError aclSetTensorFormat(void *desc, aclFormat format);
aclError aclGetTensorDescDimV2(const void *desc, size_t index, int64_t *dimSize);
void *aclCreateDataBuffer(void *data, size_t size);
aclError aclDestroyDataBuffer(const void *dataBuffer);
void *aclopCreateAttr(void);
void aclopDestroyAttr(const void *attr);
aclError aclopSetAttrFloat(void *attr, const char *attrName, float attrValue);
aclError aclopCompileAndExecute(const char *opType, int numInputs, const void *const *inputDesc,
                                const void *const *inputs, int numOutputs,
                                const void *const *outputDesc, const void *const *outputs,
                                const void *attr, int engineType, int compileFlag,
                                const char *opPath, aclrtStream stream);

enum { INVALID = 161002, NULLPTR = 161001, UNSUPPORTED = 207000 };

static aclError run(const char *name, const void *desc, const void *from, const void *to,
                    const void *attr) {
  return aclopCompileAndExecute(name, 1, &desc, &from, 1, &desc, &to, attr, 0, 0, NULL, NULL);
}

static void test_identity_and_its_refusals(void **state) {
  (void)state;
  uint8_t *source = new_buffer(6, 7), *target = new_buffer(6, 0);
  void *desc = aclCreateTensorDesc(ACL_UINT8, 2, (int64_t[]){2, 3}, ACL_FORMAT_ND);
  void *from = aclCreateDataBuffer(source, 6), *to = aclCreateDataBuffer(target, 6);
  void *small = aclCreateDataBuffer(target, 5), *attr = aclopCreateAttr();
  assert_ok(run("Identity", desc, from, to, attr));
  assert_int_equal(read_byte(target + 5), 7);

  assert_refused(run("Frobnicate", desc, from, to, attr), UNSUPPORTED, "Frobnicate");
  assert_refused(run(NULL, desc, from, to, attr), NULLPTR, "opType");
  assert_refused(run("Identity", desc, from, small, attr), INVALID, "only 5 bytes");
  assert_refused(run("Identity", desc, NULL, to, attr), NULLPTR, "x");
  assert_refused(run("Identity", from, from, to, attr), INVALID, "aclTensorDesc");
  assert_refused(run("DynamicRNN", desc, from, to, attr), INVALID, "1 inputs; expected 6");
  assert_ok(aclopSetAttrFloat(attr, "keep_prob", 0.5F));
  assert_refused(run("DynamicRNN", desc, from, to, attr), UNSUPPORTED, "keep_prob = 0.5");
  assert_ok(aclSetTensorFormat(desc, ACL_FORMAT_FRACTAL_NZ));
  assert_refused(run("Identity", desc, from, to, NULL), INVALID, "format");

  int64_t size = 0;
  assert_ok(aclGetTensorDescDimV2(desc, 1, &size));
  assert_int_equal(size, 3);
  assert_refused(aclGetTensorDescDimV2(desc, 2, &size), INVALID, "index");
  assert_null(aclCreateTensorDesc(ACL_UINT8, 9, (int64_t[9]){0}, ACL_FORMAT_ND));

  aclopDestroyAttr(attr);
  aclDestroyTensorDesc(desc);
  assert_ok(aclDestroyDataBuffer(from));
  assert_ok(aclDestroyDataBuffer(to));
  assert_ok(aclDestroyDataBuffer(small));
  assert_refused(aclDestroyDataBuffer(small), INVALID, "not a live");
  assert_ok(aclrtFree(source));
  assert_ok(aclrtFree(target));
}

int main(void) {
  const struct CMUnitTest tests[] = {runtime_test(test_identity_and_its_refusals)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
