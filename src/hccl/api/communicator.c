// The calls that make, describe and destroy communicators.
#include "hccl/communicator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "hccl/coordinator.h"
#include "hccl/hccl.h"
#include "hccl/steps.h"
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/object.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

_Static_assert(sizeof(fh_root) <= sizeof(HcclRootInfo), "the root must fit its public form");

static aclError open_root(fh_hccl_settings *settings, fh_root *root) {
  const fh_engine *engine;
  aclError status = fh_load_engine(&engine);
  if (status) return status;
  if ((status = fh_read_hccl_settings(settings))) return status;
  return fh_start_coordinator(settings, root);
}

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo) {
  fh_hccl_settings settings;
  fh_root root;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(rootInfo, "rootInfo"))) return status;
  if ((status = open_root(&settings, &root))) return status;
  memset(rootInfo, 0, sizeof *rootInfo);
  memcpy(rootInfo, &root, sizeof root);
  return HCCL_SUCCESS;
}

static aclError require_size(uint32_t size, const char *name) {
  if (size >= 1 && size <= FH_MAX_RANKS) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_INVALID_PARAM, "%s is %u; wanted 1 to %d", name, size, FH_MAX_RANKS);
}

static void end_group(fh_group *group) {
  if (!fh_is_inherited(group)) fh_communicator_leave(group);
  fh_release(&group->counted);
}

static aclError join(const fh_membership *membership, HcclComm *comm) {
  fh_group *group = NULL;
  aclError status = fh_communicator_join(membership, &group);
  if (status) return status;
  if ((status = fh_object_publish(FH_HANDLE_COMMUNICATOR, group, comm))) end_group(group);
  return status;
}

static aclError join_at_root(const char *call, uint32_t size, const HcclRootInfo *info,
                             uint32_t rank, HcclComm *comm) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_require(info, "rootInfo"))) return status;
  if ((status = fh_require(comm, "comm"))) return status;
  if ((status = require_size(size, "nRanks"))) return status;
  if ((status = fh_require_at_most(rank, size - 1, "rank"))) return status;
  fh_membership membership = {
      .rank = (int32_t)rank, .size = (int32_t)size, .device = fh_current_device()};
  memcpy(&membership.root, info, sizeof membership.root);
  if (memcmp(membership.root.magic, FH_ROOT_MAGIC, sizeof FH_ROOT_MAGIC) != 0) {
    return fh_reject(ACL_ERROR_INVALID_PARAM,
                     "rootInfo is not from HcclGetRootInfo of this version of Foothill");
  }
  if ((status = fh_read_hccl_settings(&membership.settings))) return status;
  return join(&membership, comm);
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm) {
  return join_at_root(__func__, nRanks, rootInfo, rank, comm);
}

// A configuration tunes buffers and routes that do not exist here, or asks for repeatable results,
// which are always given.
HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      HcclCommConfig *config, HcclComm *comm) {
  (void)config;
  return join_at_root(__func__, nRanks, rootInfo, rank, comm);
}

static aclError find_group(const char *call, HcclComm comm, const void *result,
                           const char *result_name, fh_group **group) {
  const aclError status = fh_begin(call);
  if (status) return status;
  *group = fh_object_find(FH_HANDLE_COMMUNICATOR, comm, "comm");
  return *group ? fh_require(result, result_name) : ACL_ERROR_RT_INVALID_HANDLE;
}

static aclError require_members(const fh_group *parent, uint32_t count, const uint32_t *ranks,
                                uint32_t own) {
  aclError status = require_size(count, "rankNum");
  if (status) return status;
  if ((status = fh_require(ranks, "rankIds"))) return status;
  if ((status = fh_require_at_most(own, count - 1, "subCommRankId"))) return status;
  bool is_member[FH_MAX_RANKS] = {0};
  for (uint32_t i = 0; i < count; i++) {
    if (ranks[i] >= (uint32_t)parent->size || is_member[ranks[i]]) {
      return fh_reject(ACL_ERROR_INVALID_PARAM, "rankIds[%u] is %u; wanted distinct ranks below %d",
                       i, ranks[i], parent->size);
    }
    is_member[ranks[i]] = true;
  }
  if (ranks[own] == (uint32_t)parent->rank) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_INVALID_PARAM, "rankIds[subCommRankId] is %u, but this is rank %d",
                   ranks[own], parent->rank);
}

static uint64_t mixed(uint64_t key, uint64_t value) {
  return ((key ^ key >> 29) + value + 1) * UINT64_C(0x9E3779B97F4A7C15);
}

HcclResult HcclCreateSubCommConfig(HcclComm *comm, uint32_t rankNum, uint32_t *rankIds,
                                   uint64_t subCommId, uint32_t subCommRankId,
                                   HcclCommConfig *config, HcclComm *subComm) {
  (void)config;
  fh_group *parent = NULL;
  aclError status = find_group(__func__, comm ? *comm : NULL, subComm, "subComm", &parent);
  if (status) return status;
  if ((status = require_members(parent, rankNum, rankIds, subCommRankId))) return status;
  fh_membership membership = *fh_membership_of(parent);
  membership.group = mixed(membership.group, subCommId);
  for (uint32_t i = 0; i < rankNum; i++) membership.group = mixed(membership.group, rankIds[i]);
  membership.rank = (int32_t)subCommRankId;
  membership.size = (int32_t)rankNum;
  return join(&membership, subComm);
}

// Each rank waits for the others, so each joins on a thread of its own.
typedef struct {
  fh_membership membership;
  pthread_t thread;
  fh_group *group;
  aclError status;
  char error[FH_ERROR_TEXT_BYTES];
} joiner;

static void *join_on_thread(void *argument) {
  joiner *self = argument;
  fh_set_call("a rank");
  self->status = fh_communicator_join(&self->membership, &self->group);
  snprintf(self->error, sizeof self->error, "%s", fh_error_text());
  return NULL;
}

static aclError join_together(const fh_membership *shared, const int32_t *ids, joiner *joiners) {
  int started = 0, error = 0;
  while (started < shared->size && error == 0) {
    joiner *each = &joiners[started];
    each->membership = *shared;
    each->membership.rank = started;
    each->membership.device = fh_runtime.visible[ids[started]];
    error = fh_start_thread(&each->thread, "foothill-join", join_on_thread, each);
    started += error == 0;
  }
  for (int rank = 0; rank < started; rank++) pthread_join(joiners[rank].thread, NULL);
  if (error) {
    return fh_reject(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "cannot start a thread: %s",
                     strerror(error));
  }
  for (int rank = 0; rank < started; rank++) {
    if (joiners[rank].status) return fh_reject(joiners[rank].status, "%s", joiners[rank].error);
  }
  return ACL_SUCCESS;
}

static aclError require_devices(uint32_t count, const int32_t *ids) {
  aclError status = require_size(count, "ndev");
  if (status) return status;
  if ((status = fh_require(ids, "devices"))) return status;
  bool is_used[FH_MAX_DEVICES] = {0};
  for (uint32_t i = 0; i < count; i++) {
    int device = 0;
    if ((status = fh_device_with_id(ids[i], "an entry of devices", &device))) return status;
    if (is_used[device]) return fh_reject(ACL_ERROR_INVALID_PARAM, "devices has %d twice", ids[i]);
    is_used[device] = true;
  }
  return ACL_SUCCESS;
}

HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms) {
  fh_membership shared = {.size = (int32_t)ndev};
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = require_devices(ndev, devices))) return status;
  if ((status = fh_require(comms, "comms"))) return status;
  if ((status = fh_read_hccl_settings(&shared.settings))) return status;
  shared.settings.host.s_addr = htonl(INADDR_LOOPBACK);
  if ((status = fh_start_coordinator(&shared.settings, &shared.root))) return status;
  joiner *joiners = fh_calloc(ndev, sizeof *joiners);
  if (!joiners) return fh_out_of_host_memory();
  status = join_together(&shared, devices, joiners);
  uint32_t published = 0;
  while (status == ACL_SUCCESS && published < ndev) {
    status = fh_object_publish(FH_HANDLE_COMMUNICATOR, joiners[published].group, &comms[published]);
    published += status == ACL_SUCCESS;
  }
  for (uint32_t rank = 0; status != ACL_SUCCESS && rank < ndev; rank++) {
    if (rank < published) fh_handle_close(FH_HANDLE_COMMUNICATOR, comms[rank], NULL, NULL);
    if (joiners[rank].group) end_group(joiners[rank].group);
  }
  free(joiners);
  return status;
}

HcclResult HcclCommDestroy(HcclComm comm) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require_may_wait())) return status;
  fh_group *group = fh_object_withdraw(FH_HANDLE_COMMUNICATOR, comm, "comm");
  if (!group) return ACL_ERROR_RT_INVALID_HANDLE;
  if (!fh_is_inherited(group)) fh_close_group(group);
  end_group(group);
  return HCCL_SUCCESS;
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank) {
  fh_group *group = NULL;
  const aclError status = find_group(__func__, comm, rank, "rank", &group);
  if (status == ACL_SUCCESS) *rank = group->rank;
  return status;
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize) {
  fh_group *group = NULL;
  const aclError status = find_group(__func__, comm, rankSize, "rankSize", &group);
  if (status == ACL_SUCCESS) *rankSize = group->size;
  return status;
}

HcclResult HcclGetCommName(HcclComm comm, char *commName) {
  fh_group *group = NULL;
  const aclError status = find_group(__func__, comm, commName, "commName", &group);
  if (status) return status;
  const fh_text name = fh_group_name(comm);
  memcpy(commName, name.text, strlen(name.text) + 1);
  return HCCL_SUCCESS;
}

// It sets the error text too, for a watchdog thread to print.
HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError) {
  fh_group *group = NULL;
  const aclError status = find_group(__func__, comm, asyncError, "asyncError", &group);
  if (status) return status;
  const fh_verdict *verdict = fh_verdict_on(group);
  *asyncError = verdict ? fh_reject(verdict->code, "%s", verdict->text) : HCCL_SUCCESS;
  return HCCL_SUCCESS;
}
