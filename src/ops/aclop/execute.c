// Finds an operator by name, and runs both its phases.
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "ops/aclop/aclop.h"
#include "plan/bind.h"
#include "plan/executor.h"
#include "plan/judge.h"
#include "tensor/descriptor.h"

static const fh_aclop *operator_named(const char *name) {
  static const fh_aclop *const tables[] = {
      fh_activation_aclops, fh_distance_aclops, fh_identity_aclops,
      fh_loss_aclops,       fh_movement_aclops, fh_optimizer_aclops,
      fh_ordering_aclops,   fh_product_aclops,  fh_recurrent_aclops};
  for (size_t i = 0; i < FH_COUNT_OF(tables); i++) {
    for (const fh_aclop *aclop = tables[i]; aclop->op.name; aclop++) {
      if (strcmp(aclop->op.name, name) == 0) return aclop;
    }
  }
  return NULL;
}

static bool is_among(const char *value, const char *values) {
  fh_text all, one;
  snprintf(all.text, sizeof all.text, "|%s|", values);
  snprintf(one.text, sizeof one.text, "|%s|", value);
  return strstr(all.text, one.text) && !strchr(value, '|');
}

static fh_status check_attributes(const fh_aclop *aclop, const fh_attributes *attributes) {
  if (attributes->has_lost_one) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, aclop->op.name, "one of its attributes was not set");
  }
  for (int i = 0; i < attributes->count; i++) {
    const char *name = attributes->entries[i].name, *value = attributes->entries[i].value;
    const fh_attribute_rule *rule = aclop->rules ? aclop->rules : &(fh_attribute_rule){0};
    while (rule->name && strcmp(rule->name, name) != 0) rule++;
    if (rule->name && (!rule->values || is_among(value, rule->values))) continue;
    return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, aclop->op.name,
                   "Foothill does not implement the attribute %s = %s", name, value);
  }
  return ACL_SUCCESS;
}

// The inputs, or the outputs.
typedef struct {
  const char *name;
  unsigned role;
  int count;
  const void *const *descs, *const *buffers;
} side;

// The aclTensors that stand for the arguments live until the launch, as a client's would.
typedef struct {
  const fh_aclop *aclop;
  fh_attributes attributes;
  fh_view constants[FH_ACLOP_MOST_TENSORS];
  int count;
  aclTensor *handles[FH_ACLOP_MOST_TENSORS];
  const fh_view *views[FH_ACLOP_MOST_TENSORS];
} arguments;

static void bind_host_input(fh_call *call, int row, const fh_tensor_desc *desc,
                            const fh_data_buffer *buffer, arguments *bound) {
  const fh_parameter *parameter = &call->op->parameters[row];
  const char *name = parameter->name;
  const int64_t count = desc->rank == 0 ? 1 : desc->shape[0];
  if (!(bound->aclop->host_inputs >> row & 1)) {
    return (void)fh_refuse(call, "%s is in host memory", name);
  }
  if (!fh_dtype_in(desc->dtype, parameter->dtypes) || desc->rank > 1 || count < 0 ||
      count > FH_ATTRIBUTE_INTS) {
    return (void)fh_refuse(call, "%s is %s of shape %s; in host memory, expected at most %d of %s",
                           name, fh_dtype_name(desc->dtype),
                           fh_dims_text(desc->rank, desc->shape).text, FH_ATTRIBUTE_INTS,
                           fh_dtype_set_text(parameter->dtypes).text);
  }
  const size_t bytes = count * fh_dtype_bits(desc->dtype) / 8;
  if (bytes > (buffer->data ? buffer->bytes : 0)) {
    return (void)fh_refuse(call, "%s needs %zu bytes, which its buffer does not have", name, bytes);
  }
  int64_t values[2 * FH_ATTRIBUTE_INTS] = {0};  // room for complex numbers too
  if (bytes > 0) memcpy(values, buffer->data, bytes);
  bound->constants[row] = fh_add_constant(call, name, desc->dtype, count, values);
  bound->views[row] = &bound->constants[row];
  if (desc->dtype == ACL_INT64 && fh_call_ok(call)) {
    call->status =
        fh_set_attribute_list(call->op->name, &bound->attributes, name, (fh_ints){count, values});
  }
}

static void bind_next(fh_call *call, const void *desc_handle, const void *buffer_handle,
                      arguments *bound) {
  const int row = bound->count++;
  const char *name = call->op->parameters[row].name;
  const fh_tensor_desc *desc =
      fh_descriptor_find(FH_HANDLE_TENSOR_DESC, desc_handle, call->op->name, name);
  const fh_data_buffer *buffer =
      desc ? fh_descriptor_find(FH_HANDLE_DATA_BUFFER, buffer_handle, call->op->name, name) : NULL;
  if (buffer && desc->is_on_host) return bind_host_input(call, row, desc, buffer, bound);
  const bool is_given = buffer && desc->dtype != ACL_DT_UNDEFINED;
  if (is_given) {
    bound->handles[row] = aclCreateTensor(desc->shape, desc->rank, desc->dtype, NULL, 0,
                                          desc->format, NULL, 0, buffer->data);
  }
  if (!buffer || (is_given && !bound->handles[row])) {
    call->status = fh_last_error();
    return;
  }
  const fh_view *view = bound->views[row] = fh_bind(call, row, bound->handles[row]);
  if (view && (size_t)fh_view_span(view).end > buffer->bytes) {
    fh_refuse(call, "%s has shape %s, but its buffer has only %zu bytes", name,
              fh_shape_text(view).text, buffer->bytes);
  }
}

static void bind_side(fh_call *call, side tensors, arguments *bound) {
  int expected = 0;
  while (call->op->parameters[bound->count + expected].role & tensors.role) expected++;
  if (tensors.count != expected) {
    fh_refuse(call, "it has %d %s; expected %d", tensors.count, tensors.name, expected);
  } else if (!tensors.descs || !tensors.buffers) {
    fh_refuse_null(call, tensors.name);
  } else {
    for (int i = 0; i < expected && fh_call_ok(call); i++) {
      bind_next(call, tensors.descs[i], tensors.buffers[i], bound);
    }
  }
}

// Nothing is compiled, so the last arguments but the stream choose nothing.
aclError aclopCompileAndExecute(const char *opType, int numInputs, const void *const *inputDesc,
                                const void *const *inputs, int numOutputs,
                                const void *const *outputDesc, const void *const *outputs,
                                const void *attr, int engineType, int compileFlag,
                                const char *opPath, aclrtStream stream) {
  static const fh_attributes none;
  (void)engineType, (void)compileFlag, (void)opPath;
  if (!opType) return fh_fail_null(__func__, "opType");
  const fh_aclop *aclop = operator_named(opType);
  if (!aclop) {
    return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                   "Foothill does not implement the operator %.100s", opType);
  }
  const fh_attributes *attributes =
      attr ? fh_descriptor_find(FH_HANDLE_OP_ATTR, attr, __func__, "attr") : &none;
  if (!attributes) return fh_last_error();
  fh_status status = check_attributes(aclop, attributes);
  if (status) return status;

  fh_call call = fh_call_begin(&aclop->op);
  arguments bound = {aclop, *attributes};
  bind_side(&call, (side){"inputs", FH_IN, numInputs, inputDesc, inputs}, &bound);
  bind_side(&call, (side){"outputs", FH_OUT, numOutputs, outputDesc, outputs}, &bound);
  if (fh_call_ok(&call)) aclop->plan(&call, bound.views, &bound.attributes);
  if (call.chip->family && fh_call_ok(&call)) fh_judge_on_chip(&call);
  status = fh_call_launch(&call, stream);
  for (int i = 0; i < bound.count; i++) aclDestroyTensor(bound.handles[i]);
  return status;
}

// This form may change an output's shape, which no operator here does.
aclError aclopCompileAndExecuteV2(const char *opType, int numInputs, void **inputDesc,
                                  void **inputs, int numOutputs, void **outputDesc, void **outputs,
                                  void *attr, int engineType, int compileFlag, const char *opPath,
                                  aclrtStream stream) {
  return aclopCompileAndExecute(opType, numInputs, (const void *const *)inputDesc,
                                (const void *const *)inputs, numOutputs,
                                (const void *const *)outputDesc, (const void *const *)outputs, attr,
                                engineType, compileFlag, opPath, stream);
}

// Nothing is compiled, so no option has an effect.
aclError aclSetCompileopt(int opt, const char *value) {
  (void)opt, (void)value;
  return ACL_SUCCESS;
}
