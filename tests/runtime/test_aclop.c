// The single-operator interface. Its operators' results are tested through torch_npu.
#include "support.h"

void *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims, aclFormat format);
void aclDestroyTensorDesc(const void *desc);
aclError aclSetTensorFormat(void *desc, aclFormat format);
aclError aclSetTensorPlaceMent(void *desc, int memType);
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

static aclError transpose(const void *x_desc, const void *x, const void *perm_desc,
                          const void *perm, const void *y) {
  return aclopCompileAndExecute("Transpose", 2, (const void *[]){x_desc, perm_desc},
                                (const void *[]){x, perm}, 1, &x_desc, &y, NULL, 0, 0, NULL, NULL);
}

static void test_inputs_in_host_memory(void **state) {
  (void)state;
  uint8_t *source = new_buffer(16, 7), *target = new_buffer(4, 0);
  int64_t order[17] = {1, 0};
  void *square = aclCreateTensorDesc(ACL_UINT8, 2, (int64_t[]){2, 2}, ACL_FORMAT_ND);
  void *pair = aclCreateTensorDesc(ACL_INT64, 1, (int64_t[]){2}, ACL_FORMAT_ND);
  void *many = aclCreateTensorDesc(ACL_INT64, 1, (int64_t[]){17}, ACL_FORMAT_ND);
  void *x = aclCreateDataBuffer(source, 16), *y = aclCreateDataBuffer(target, 4);
  void *perm = aclCreateDataBuffer(order, sizeof order), *small = aclCreateDataBuffer(order, 15);
  assert_refused(transpose(square, x, pair, x, y), INVALID, "perm must be a list");
  assert_ok(aclSetTensorPlaceMent(pair, 1));
  assert_ok(aclSetTensorPlaceMent(many, 1));
  assert_ok(transpose(square, x, pair, perm, y));
  assert_int_equal(read_byte(target + 3), 7);
  assert_refused(transpose(square, x, pair, small, y), INVALID, "perm needs 16 bytes");
  assert_refused(transpose(square, x, many, perm, y), INVALID, "at most 16");
  assert_refused(transpose(pair, perm, pair, perm, y), INVALID, "x is in host memory");

  const void *descs[] = {square, pair, many}, *buffers[] = {x, y, perm, small};
  for (int i = 0; i < 3; i++) aclDestroyTensorDesc(descs[i]);
  for (int i = 0; i < 4; i++) assert_ok(aclDestroyDataBuffer(buffers[i]));
  assert_ok(aclrtFree(source));
  assert_ok(aclrtFree(target));
}

int main(void) {
  const struct CMUnitTest tests[] = {runtime_test(test_identity_and_its_refusals),
                                     runtime_test(test_inputs_in_host_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
