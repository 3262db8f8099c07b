// Sends and receives: alone, in a batch, or gathered between HcclGroupStart and HcclGroupEnd.
#include <stdlib.h>

#include "base/alloc.h"
#include "hccl/api/buffers.h"
#include "plan/executor.h"

enum { MOST_ITEMS = 65536 };

// A call, and what it names its arguments.
typedef struct {
  fh_operator op;
  const char *buffer, *peer;
} form;

// Items that proceed together.
typedef struct batch {
  struct batch *next;
  HcclComm comm;
  aclrtStream stream;
  HcclSendRecvItem *items;
  uint32_t count;
} batch;

static _Thread_local struct {
  int depth;
  batch *batches;  // one for each communicator, in the order of first use
} gathering;

static fh_view bind_item(fh_call *call, const form *names, const HcclSendRecvItem *item) {
  const fh_dtype dtype = fh_bind_hccl_dtype(call, "dataType", item->dataType);
  return fh_bind_buffer(call, names->buffer, item->buf, dtype, item->count, 1);
}

static void add_item(fh_exchange *exchange, const fh_group *group, const form *names,
                     const HcclSendRecvItem *item) {
  fh_call *call = exchange->call;
  const int32_t peer = fh_bind_rank(call, group, names->peer, item->remoteRank);
  if (item->sendRecvType != HCCL_SEND && item->sendRecvType != HCCL_RECV) {
    fh_refuse(call, "sendRecvType is %d; expected HCCL_SEND or HCCL_RECV", (int)item->sendRecvType);
  }
  if (peer == group->rank) return;
  const fh_view buffer = bind_item(call, names, item);
  (item->sendRecvType == HCCL_SEND ? fh_exchange_send : fh_exchange_receive)(exchange, peer,
                                                                             &buffer);
}

static uint32_t next_own(const batch *work, uint32_t i, int32_t rank, HcclSendRecvType type) {
  while (i < work->count &&
         (work->items[i].remoteRank != (uint32_t)rank || work->items[i].sendRecvType != type)) {
    i++;
  }
  return i;
}

// A rank's n-th send to itself is copied to its n-th receive from itself.
static void copy_own_items(fh_call *call, const form *names, const batch *work, int32_t rank) {
  for (uint32_t sent = 0, received = 0; fh_call_ok(call); sent++, received++) {
    sent = next_own(work, sent, rank, HCCL_SEND);
    received = next_own(work, received, rank, HCCL_RECV);
    if (sent == work->count && received == work->count) return;
    if (sent == work->count || received == work->count ||
        work->items[sent].count != work->items[received].count) {
      fh_refuse(call, "%s is %d, which is this rank, and its batch has no item to match",
                names->peer, rank);
      return;
    }
    const fh_view from = bind_item(call, names, &work->items[sent]);
    const fh_view to = bind_item(call, names, &work->items[received]);
    fh_emit_own_part(call, &from, &to);
  }
}

static fh_call plan_batch(const form *names, const batch *work) {
  fh_call call = fh_call_begin(&names->op);
  fh_group *group = fh_bind_group(&call, "comm", work->comm);
  if (work->count > MOST_ITEMS) {
    fh_refuse(&call, "there are %u items; expected at most %d", work->count, MOST_ITEMS);
  }
  if (!work->items && work->count > 0) fh_refuse_null(&call, "sendRecvInfo");
  if (!group || !work->items || !fh_call_ok(&call)) return call;
  fh_exchange exchange = fh_begin_exchange(&call, group, NULL, (int32_t)work->count);
  for (uint32_t i = 0; i < work->count; i++) add_item(&exchange, group, names, &work->items[i]);
  if (gathering.depth == 0) copy_own_items(&call, names, work, group->rank);
  return call;
}

static HcclResult gather(const char *call, const batch *work) {
  batch **link = &gathering.batches;
  while (*link && (*link)->comm != work->comm) link = &(*link)->next;
  if (!*link && (*link = fh_malloc(sizeof **link)))
    **link = (batch){NULL, work->comm, work->stream};
  batch *own = *link;
  if (own && own->stream != work->stream) {
    return fh_fail(ACL_ERROR_INVALID_PARAM, call,
                   "stream differs from that of this communicator's earlier calls in the group");
  }
  HcclSendRecvItem *items =
      own ? fh_realloc(own->items, (own->count + work->count + 1) * sizeof *items) : NULL;
  if (!items) return fh_fail(ACL_ERROR_BAD_ALLOC, call, "out of host memory");
  own->items = items;
  for (uint32_t i = 0; i < work->count; i++) items[own->count++] = work->items[i];
  return HCCL_SUCCESS;
}

// Within a group the plan is made only for its checks.
static HcclResult exchange(const form *names, const batch *work) {
  fh_call call = plan_batch(names, work);
  if (gathering.depth == 0 || !fh_call_ok(&call)) return fh_call_launch(&call, work->stream);
  fh_plan_release(call.plan);
  return gather(names->op.name, work);
}

HcclResult HcclSend(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                    HcclComm comm, aclrtStream stream) {
  static const form names = {{__func__}, "sendBuf", "destRank"};
  HcclSendRecvItem item = {HCCL_SEND, sendBuf, count, dataType, destRank};
  return exchange(&names, &(batch){NULL, comm, stream, &item, 1});
}

HcclResult HcclRecv(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                    HcclComm comm, aclrtStream stream) {
  static const form names = {{__func__}, "recvBuf", "srcRank"};
  HcclSendRecvItem item = {HCCL_RECV, recvBuf, count, dataType, srcRank};
  return exchange(&names, &(batch){NULL, comm, stream, &item, 1});
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *sendRecvInfo, uint32_t itemNum, HcclComm comm,
                             aclrtStream stream) {
  static const form names = {{__func__}, "buf", "remoteRank"};
  return exchange(&names, &(batch){NULL, comm, stream, sendRecvInfo, itemNum});
}

HcclResult HcclGroupStart(void) {
  gathering.depth++;
  return HCCL_SUCCESS;
}

HcclResult HcclGroupEnd(void) {
  static const form names = {{__func__}, "a buffer", "a rank"};
  if (gathering.depth == 0) {
    return fh_fail(ACL_ERROR_INVALID_PARAM, __func__, "this thread has no HcclGroupStart to end");
  }
  if (--gathering.depth > 0) return HCCL_SUCCESS;
  HcclResult status = HCCL_SUCCESS;
  while (gathering.batches) {
    batch *first = gathering.batches;
    gathering.batches = first->next;
    if (status == HCCL_SUCCESS) status = exchange(&names, first);
    free(first->items);
    free(first);
  }
  return status;
}
