// What hangs a cluster. Rank 0 works on the first stream, in x, and rank 1 on the second, in y.
#include "hccl/hccl.h"
#include "support.h"

static const HcclDataType fp32 = HCCL_DATA_TYPE_FP32;
static const HcclReduceOp sum = HCCL_REDUCE_SUM;
static HcclComm comms[2];

static void meet(void) { ok(HcclCommInitAll(2, (int32_t[]){0, 1}, comms)); }

static void part(void) {
  ok(HcclCommDestroy(comms[1]));
  ok(HcclCommDestroy(comms[0]));
}

static void rank_0_sums(void) { ok(HcclAllReduce(x, x, N, fp32, sum, comms[0], first)); }

void ranks_disagree_on_the_count(bool bug) {
  meet();
  rank_0_sums();
  ok(HcclAllReduce(y, y, N - bug, fp32, sum, comms[1], second));  // error collective: count 15 at
  part();
}

void ranks_disagree_on_the_dtype(bool bug) {
  const HcclDataType type = bug ? HCCL_DATA_TYPE_UINT32 : fp32;
  meet();
  rank_0_sums();
  ok(HcclAllReduce(y, y, N, type, sum, comms[1], second));  // error collective: FLOAT at ranks.c:16
  part();
}

void ranks_disagree_on_the_reduction(bool bug) {
  const HcclReduceOp op = bug ? HCCL_REDUCE_MAX : sum;
  meet();
  rank_0_sums();
  ok(HcclAllReduce(y, y, N, fp32, op, comms[1], second));  // error collective: reduction MAX
  part();
}

void ranks_disagree_on_the_root(bool bug) {
  meet();
  ok(HcclBroadcast(x, N, fp32, 0, comms[0], first));
  ok(HcclBroadcast(y, N, fp32, bug, comms[1], second));  // error collective: with root 1
  part();
}

void ranks_disagree_on_the_order(bool bug) {
  meet();
  rank_0_sums();
  ok(HcclBarrier(comms[0], first));
  if (bug) ok(HcclBarrier(comms[1], second));  // error collective: but rank 0 is in HcclAllReduce
  ok(HcclAllReduce(y, y, N, fp32, sum, comms[1], second));
  if (!bug) ok(HcclBarrier(comms[1], second));
  part();
}

void send_with_no_receive(bool bug) {
  meet();
  ok(HcclSend(x, N, fp32, 1, comms[0], first));  // error collective: rank 1 has destroyed
  if (!bug) ok(HcclRecv(y, N, fp32, 0, comms[1], second));
  part();
}

void both_ranks_send_first(bool bug) {
  meet();
  ok(HcclSend(x, N, fp32, 1, comms[0], first));
  ok(HcclRecv(x, N, fp32, 1, comms[0], first));
  if (bug) ok(HcclSend(y, N, fp32, 0, comms[1], second));  // error collective: neither can go on
  ok(HcclRecv(y, N, fp32, 0, comms[1], second));
  if (!bug) ok(HcclSend(y, N, fp32, 0, comms[1], second));
  part();
}

void result_read_before_its_collective_is_over(bool bug) {
  meet();
  rank_0_sums();
  ok(HcclAllReduce(y, y, N, fp32, sum, comms[1], second));  // other
  finish(bug ? first : second);
  ok(read_back(y));  // error missing-sync: HcclAllReduce, on stream 1, may still be writing
  part();
}

void input_changed_before_its_collective_is_over(bool bug) {
  meet();
  ok(HcclSend(x, N, fp32, 1, comms[0], first));  // other
  ok(HcclRecv(y, N, fp32, 0, comms[1], second));
  if (!bug) order(first, second);
  ok(negate(y, x, second));  // error stream-race: may still be reading it as sendBuf
  part();
}
