#include "plan/executor.h"

#include "plan/adapt.h"
#include "plan/judge.h"
#include "runtime/launch.h"
#include "tensor/descriptor.h"

typedef struct {
  const fh_operator *op;
  const fh_plan *plan;
  void **addresses;
  uint64_t workspace_wanted;
  bool is_repeatable;
} executor_state;

aclnnStatus fh_call_finish(fh_call *call, uint64_t *workspace_size, aclOpExecutor **executor) {
  if (!workspace_size) fh_refuse_null(call, "workspaceSize");
  if (!executor) fh_refuse_null(call, "executor");
  if (call->chip->family && fh_call_ok(call)) fh_judge_on_chip(call);
  executor_state *state = fh_call_allocate(call, sizeof *state);
  if (!fh_call_seal(call) || !workspace_size || !executor) return call->status;
  *state = (executor_state){call->op, call->plan, call->addresses, fh_call_workspace(call)};
  aclOpExecutor *created = fh_handle_open(FH_HANDLE_EXECUTOR, state);
  if (!created) {
    fh_plan_release(call->plan);
    return fh_fail(ACL_ERROR_BAD_ALLOC, call->op->name, "out of host memory");
  }
  *workspace_size = state->workspace_wanted;
  *executor = created;
  return ACL_SUCCESS;
}

static fh_status refuse_executor(const aclOpExecutor *executor, const char *call) {
  if (!executor) return fh_fail_null(call, "executor");
  return fh_fail(ACLNN_ERR_PARAM_INVALID, call,
                 "executor is not a live aclOpExecutor: it was destroyed, or has run once and was "
                 "not repeatable");
}

static executor_state *find_executor(const aclOpExecutor *executor, const char *call) {
  executor_state *state = fh_handle_object(FH_HANDLE_EXECUTOR, executor, call, "executor");
  if (!state) refuse_executor(executor, call);
  return state;
}

static fh_status check_addresses(const executor_state *state) {
  const fh_plan *plan = state->plan;
  for (int i = 0; i < plan->slot_count; i++) {
    const fh_slot *slot = &plan->slots[i];
    if (!state->addresses[i] && slot->kind == FH_SLOT_ARGUMENT && slot->access &&
        fh_view_count(&slot->view) > 0) {
      return fh_fail(ACLNN_ERR_PARAM_NULLPTR, plan->name,
                     "%s has shape %s, but its data is a null pointer", fh_slot_name(slot).text,
                     fh_shape_text(&slot->view).text);
    }
  }
  return ACL_SUCCESS;
}

static fh_status launch(const executor_state *state, void *workspace, uint64_t workspace_size,
                        aclrtStream stream) {
  const fh_backend *backend;
  fh_launch job = {state->plan, state->addresses, workspace, workspace_size,
                   state->workspace_wanted};
  fh_status status = fh_begin_launch(state->op->name, &backend);
  if (status) return status;
  if (fh_runs_as_it_is(backend, job.plan)) return fh_launch_on_stream(&job, stream);
  if ((status = fh_adapt_plan(backend, state->op, &job.plan, &job.addresses))) return status;
  status = fh_launch_on_stream(&job, stream);
  fh_plan_release(job.plan);
  return status;
}

fh_status fh_call_launch(fh_call *call, aclrtStream stream) {
  if (!fh_call_seal(call)) return call->status;
  const executor_state state = {call->op, call->plan, call->addresses};
  fh_status status = check_addresses(&state);
  if (status == ACL_SUCCESS) status = launch(&state, NULL, 0, stream);
  fh_plan_release(state.plan);
  return status;
}

aclnnStatus fh_execute(const fh_operator *op, void *workspace, uint64_t workspace_size,
                       aclOpExecutor *executor, aclrtStream stream) {
  const executor_state *state = find_executor(executor, op->name);
  if (!state) return fh_last_error();
  if (state->op != op) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, op->name,
                   "executor came from %sGetWorkspaceSize; expected one from %sGetWorkspaceSize",
                   state->op->name, op->name);
  }
  // A one-shot executor is spent even if its launch fails.
  const bool is_spent = !state->is_repeatable;
  if (is_spent && !fh_handle_close(FH_HANDLE_EXECUTOR, executor, op->name, "executor")) {
    return refuse_executor(executor, op->name);
  }
  fh_status status = check_addresses(state);
  if (status == ACL_SUCCESS) status = launch(state, workspace, workspace_size, stream);
  if (is_spent) fh_plan_release(state->plan);
  return status;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor) {
  executor_state *state = find_executor(executor, __func__);
  if (!state) return fh_last_error();
  state->is_repeatable = true;
  return ACL_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor) {
  if (!executor) return ACL_SUCCESS;
  const executor_state *state = fh_handle_close(FH_HANDLE_EXECUTOR, executor, __func__, "executor");
  if (!state) return refuse_executor(executor, __func__);
  fh_plan_release(state->plan);
  return ACL_SUCCESS;
}

// The position of the index-th parameter that has one of `roles`, or -1.
static int32_t find_parameter(const fh_operator *op, unsigned roles, size_t index) {
  for (int32_t i = 0; op->parameters[i].name; i++) {
    if ((op->parameters[i].role & roles) && index-- == 0) return i;
  }
  return -1;
}

// A parameter's slots are consecutive, so a list's member is found without a search through it.
static int32_t find_slot(const fh_plan *plan, int32_t parameter, int64_t list_index) {
  for (int64_t first = 0; parameter >= 0 && first < plan->slot_count; first++) {
    if (plan->slots[first].parameter != parameter) continue;
    const int64_t i = list_index < 0 ? first : first + list_index;
    const bool matches = i < plan->slot_count && plan->slots[i].parameter == parameter &&
                         plan->slots[i].list_index == list_index;
    return matches ? (int32_t)i : -1;
  }
  return -1;
}

static fh_status set_address(const char *call, aclOpExecutor *executor, unsigned roles,
                             size_t index, int64_t list_index, const aclTensor *tensor,
                             void *address) {
  executor_state *state = find_executor(executor, call);
  fh_tensor *descriptor =
      state ? fh_descriptor_find(FH_HANDLE_TENSOR, tensor, call, "tensor") : NULL;
  if (!descriptor) return fh_last_error();
  const int32_t slot = find_slot(state->plan, find_parameter(state->op, roles, index), list_index);
  if (slot < 0) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, call, "index is %zu, where this call of %s has no %s",
                   index, state->op->name, list_index < 0 ? "tensor" : "such list member");
  }
  state->addresses[slot] = descriptor->data = address;
  return ACL_SUCCESS;
}

static fh_status set_member_address(const char *call, aclOpExecutor *executor, unsigned roles,
                                    size_t index, size_t member, const aclTensorList *tensors,
                                    void *address) {
  const fh_array *list = fh_descriptor_find(FH_HANDLE_TENSOR_LIST, tensors, call, "tensors");
  if (!list) return fh_last_error();
  if (member >= (size_t)list->count) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, call,
                   "relativeIndex is %zu, but the list has %zu tensors", member,
                   (size_t)list->count);
  }
  return set_address(call, executor, roles, index, (int64_t)member,
                     fh_list_member(list, (int64_t)member), address);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor, void *addr) {
  return set_address(__func__, executor, FH_IN_OUT, index, -1, tensor, addr);
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor *executor, size_t irIndex, size_t relativeIndex,
                                    aclTensorList *tensors, void *addr) {
  return set_member_address(__func__, executor, FH_IN_OUT, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                  void *addr) {
  return set_address(__func__, executor, FH_IN, index, -1, tensor, addr);
}

aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor *executor, size_t irIndex,
                                         size_t relativeIndex, aclTensorList *tensors, void *addr) {
  return set_member_address(__func__, executor, FH_IN, irIndex, relativeIndex, tensors, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                   void *addr) {
  return set_address(__func__, executor, FH_OUT, index, -1, tensor, addr);
}

aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor *executor, size_t irIndex,
                                          size_t relativeIndex, aclTensorList *tensors,
                                          void *addr) {
  return set_member_address(__func__, executor, FH_OUT, irIndex, relativeIndex, tensors, addr);
}

// The setters' other spelling.
__typeof__(aclSetTensorAddr) AclSetTensorAddr __attribute__((alias("aclSetTensorAddr")));
__typeof__(aclSetInputTensorAddr) AclSetInputTensorAddr
    __attribute__((alias("aclSetInputTensorAddr")));
__typeof__(aclSetOutputTensorAddr) AclSetOutputTensorAddr
    __attribute__((alias("aclSetOutputTensorAddr")));
__typeof__(aclSetDynamicTensorAddr) AclSetDynamicTensorAddr
    __attribute__((alias("aclSetDynamicTensorAddr")));
__typeof__(aclSetDynamicInputTensorAddr) AclSetDynamicInputTensorAddr
    __attribute__((alias("aclSetDynamicInputTensorAddr")));
__typeof__(aclSetDynamicOutputTensorAddr) AclSetDynamicOutputTensorAddr
    __attribute__((alias("aclSetDynamicOutputTensorAddr")));
