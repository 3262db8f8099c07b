// The collectives. Each builds a plan, as an operator's phase 1 does, and launches it.
// So it is ordered, captured, traced and checked like any other work.
#include <inttypes.h>

#include "hccl/api/buffers.h"
#include "plan/copy.h"
#include "plan/executor.h"

// Null if the call has failed.
static fh_group *begin(fh_call *call, const fh_operator *op, HcclComm comm) {
  *call = fh_call_begin(op);
  return fh_bind_group(call, "comm", comm);
}

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_view to = fh_bind_buffer(&call, "recvBuf", recvBuf, dtype, count, 1);
  const fh_view from = fh_bind_like(&call, "sendBuf", sendBuf, &to);
  const fh_terms terms = {to.shape[0], dtype, fh_bind_reduction(&call, op)};
  fh_emit_all_reduce(&call, group, terms, &from, 0, &to);
  return fh_call_launch(&call, stream);
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_view from = fh_bind_buffer(&call, "sendBuf", sendBuf, dtype, count, 1);
  const fh_terms terms = {from.shape[0], dtype, fh_bind_reduction(&call, op),
                          fh_bind_rank(&call, group, "root", root)};
  if (terms.root == group->rank) {
    const fh_view to = fh_bind_like(&call, "recvBuf", recvBuf, &from);
    fh_emit_reduce_to_root(&call, group, terms, &from, &to);
  } else {
    fh_emit_reduce_to_root(&call, group, terms, &from, NULL);
  }
  return fh_call_launch(&call, stream);
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                             aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_view from = fh_bind_buffer(&call, "sendBuf", sendBuf, dtype, recvCount, group->size);
  const fh_view own = fh_equal_part(&from, group, group->rank);
  const fh_view to = fh_bind_like(&call, "recvBuf", recvBuf, &own);
  const fh_terms terms = {to.shape[0], dtype, fh_bind_reduction(&call, op)};
  fh_emit_all_reduce(&call, group, terms, &from, own.offset, &to);
  return fh_call_launch(&call, stream);
}

static void expect_own_count(fh_call *call, const char *name, uint64_t count, const fh_view *part) {
  if (count == (uint64_t)part->shape[0]) return;
  fh_refuse(call, "%s is %" PRIu64 ", but this rank's part of the other buffer has %" PRId64, name,
            count, part->shape[0]);
}

// The parts may lie anywhere, and differently on each rank, so they are first put end to end.
static void plan_reduce_scatter(fh_call *call, fh_group *group, fh_rank_reduction reduction,
                                const fh_parts *from, const fh_view *to) {
  int64_t total = 0, own_start = 0;
  for (int32_t rank = 0; rank < group->size; rank++) total += (int64_t)from->counts[rank];
  const fh_view packed = fh_add_temporary(call, to->dtype, 1, &total);
  for (int64_t rank = 0, start = 0; fh_call_ok(call) && rank < group->size; rank++) {
    const fh_view part = fh_part(from, (int32_t)rank);
    const fh_view place = fh_view_slice(&packed, 0, start, part.shape[0], 1);
    fh_emit_copy(call, &place, &part);
    if (rank == group->rank) own_start = start;
    start += part.shape[0];
  }
  fh_emit_all_reduce(call, group, (fh_terms){total, to->dtype, reduction}, &packed, own_start, to);
}

HcclResult HcclReduceScatterV(const void *sendBuf, const void *sendCounts, const void *sendDispls,
                              const void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                              HcclReduceOp op, HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_parts from =
      fh_bind_parts(&call, group, "sendBuf", sendBuf, dtype, sendCounts, sendDispls);
  if (!fh_call_ok(&call)) return fh_call_launch(&call, stream);
  const fh_view own = fh_part(&from, group->rank);
  expect_own_count(&call, "recvCount", recvCount, &own);
  const fh_view to = fh_bind_like(&call, "recvBuf", recvBuf, &own);
  plan_reduce_scatter(&call, group, fh_bind_reduction(&call, op), &from, &to);
  return fh_call_launch(&call, stream);
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_view buffer = fh_bind_buffer(&call, "buf", buf, dtype, count, 1);
  fh_emit_broadcast(&call, group, fh_bind_rank(&call, group, "root", root), &buffer);
  return fh_call_launch(&call, stream);
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_view to = fh_bind_buffer(&call, "recvBuf", recvBuf, dtype, sendCount, group->size);
  const fh_view own = fh_equal_part(&to, group, group->rank);
  const fh_view from = fh_bind_like(&call, "sendBuf", sendBuf, &own);
  fh_emit_all_gather(&call, group, &from, &to);
  return fh_call_launch(&call, stream);
}

HcclResult HcclAllGatherV(const void *sendBuf, uint64_t sendCount, const void *recvBuf,
                          const void *recvCounts, const void *recvDispls, HcclDataType dataType,
                          HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_dtype dtype = fh_bind_hccl_dtype(&call, "dataType", dataType);
  const fh_parts to =
      fh_bind_parts(&call, group, "recvBuf", recvBuf, dtype, recvCounts, recvDispls);
  if (!fh_call_ok(&call)) return fh_call_launch(&call, stream);
  const fh_view own = fh_part(&to, group->rank);
  expect_own_count(&call, "sendCount", sendCount, &own);
  const fh_view from = fh_bind_like(&call, "sendBuf", sendBuf, &own);
  fh_emit_own_part(&call, &from, &own);
  fh_exchange exchange =
      fh_begin_exchange(&call, group, &(fh_terms){.dtype = dtype}, 2 * group->size);
  for (int32_t peer = 0; peer < group->size; peer++) {
    if (peer == group->rank) continue;
    const fh_view theirs = fh_part(&to, peer);
    fh_exchange_receive(&exchange, peer, &theirs);
    fh_exchange_send(&exchange, peer, &from);
  }
  return fh_call_launch(&call, stream);
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                       uint32_t root, HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_terms terms = {(int64_t)recvCount, fh_bind_hccl_dtype(&call, "dataType", dataType),
                          .root = fh_bind_rank(&call, group, "root", root)};
  fh_exchange exchange = fh_begin_exchange(&call, group, &terms, group->size);
  if (terms.root != group->rank) {
    const fh_view to = fh_bind_buffer(&call, "recvBuf", recvBuf, terms.dtype, recvCount, 1);
    fh_exchange_receive(&exchange, terms.root, &to);
    return fh_call_launch(&call, stream);
  }
  const fh_view from =
      fh_bind_buffer(&call, "sendBuf", sendBuf, terms.dtype, recvCount, group->size);
  for (int32_t peer = 0; peer < group->size; peer++) {
    const fh_view part = fh_equal_part(&from, group, peer);
    if (peer != group->rank) fh_exchange_send(&exchange, peer, &part);
  }
  const fh_view own = fh_equal_part(&from, group, group->rank);
  const fh_view to = fh_bind_like(&call, "recvBuf", recvBuf, &own);
  fh_emit_own_part(&call, &own, &to);
  return fh_call_launch(&call, stream);
}

static void plan_all_to_all(fh_call *call, fh_group *group, fh_terms terms, fh_parts from,
                            const fh_parts *to) {
  if (!fh_call_ok(call) || !from.counts || !to->counts) return;
  if (from.whole.dtype != to->whole.dtype) fh_refuse(call, "sendType and recvType differ");
  if (from.counts[group->rank] != to->counts[group->rank]) {
    fh_refuse(call, "this rank sends itself %" PRIu64 " elements, but receives %" PRIu64,
              from.counts[group->rank], to->counts[group->rank]);
  }
  // In place, a part could arrive before the one that it replaces has left.
  if (call->addresses[from.whole.slot] == call->addresses[to->whole.slot]) {
    const fh_view copy = fh_add_temporary(call, terms.dtype, 1, from.whole.shape);
    fh_emit_copy(call, &copy, &from.whole);
    from.whole = copy;
  }
  fh_exchange exchange = fh_begin_exchange(call, group, &terms, 2 * group->size);
  for (int32_t peer = 0; fh_call_ok(call) && peer < group->size; peer++) {
    const fh_view sent = fh_part(&from, peer), received = fh_part(to, peer);
    if (peer == group->rank) {
      fh_emit_own_part(call, &sent, &received);
    } else {
      fh_exchange_receive(&exchange, peer, &received);
      fh_exchange_send(&exchange, peer, &sent);
    }
  }
}

static fh_parts bind_equal_parts(fh_call *call, const fh_group *group, const char *name,
                                 const void *address, fh_dtype dtype, uint64_t count) {
  uint64_t *counts = fh_call_allocate(call, 2 * sizeof *counts * group->size);
  if (!counts) return (fh_parts){0};
  uint64_t *starts = counts + group->size;
  for (int32_t rank = 0; rank < group->size; rank++) {
    counts[rank] = count;
    starts[rank] = rank * count;
  }
  return fh_bind_parts(call, group, name, address, dtype, counts, starts);
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType,
                        const void *recvBuf, uint64_t recvCount, HcclDataType recvType,
                        HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_terms terms = {(int64_t)sendCount, fh_bind_hccl_dtype(&call, "sendType", sendType)};
  const fh_parts from = bind_equal_parts(&call, group, "sendBuf", sendBuf, terms.dtype, sendCount);
  const fh_parts to = bind_equal_parts(&call, group, "recvBuf", recvBuf,
                                       fh_bind_hccl_dtype(&call, "recvType", recvType), recvCount);
  plan_all_to_all(&call, group, terms, from, &to);
  return fh_call_launch(&call, stream);
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sendDispls,
                         HcclDataType sendType, const void *recvBuf, const void *recvCounts,
                         const void *recvDispls, HcclDataType recvType, HcclComm comm,
                         aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (!group) return fh_call_launch(&call, stream);
  const fh_terms terms = {.dtype = fh_bind_hccl_dtype(&call, "sendType", sendType)};
  const fh_parts from =
      fh_bind_parts(&call, group, "sendBuf", sendBuf, terms.dtype, sendCounts, sendDispls);
  const fh_parts to =
      fh_bind_parts(&call, group, "recvBuf", recvBuf,
                    fh_bind_hccl_dtype(&call, "recvType", recvType), recvCounts, recvDispls);
  plan_all_to_all(&call, group, terms, from, &to);
  return fh_call_launch(&call, stream);
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream) {
  static const fh_operator self = {__func__};
  fh_call call;
  fh_group *group = begin(&call, &self, comm);
  if (group) fh_emit_barrier(&call, group);
  return fh_call_launch(&call, stream);
}
