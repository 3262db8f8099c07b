"""Every collective, dtype and reduction against PyTorch, with the ranks as threads."""

import ctypes

import pytest
import torch

from foothill.capi import AclError, api, check
from harness.ranks import Rank, communicator, handle_from, on_each

DTYPES = {
    "INT8": torch.int8,
    "INT16": torch.int16,
    "INT32": torch.int32,
    "INT64": torch.int64,
    "UINT8": torch.uint8,
    "UINT16": torch.uint16,
    "UINT32": torch.uint32,
    "UINT64": torch.uint64,
    "FP16": torch.float16,
    "BFP16": torch.bfloat16,
    "FP32": torch.float32,
    "FP64": torch.float64,
}
REDUCTIONS = {"SUM": torch.sum, "PROD": torch.prod, "MAX": torch.amax, "MIN": torch.amin}
FP32, SUM = api().HCCL_DATA_TYPE_FP32, api().HCCL_REDUCE_SUM
COUNTS = [0, 1, 7, 1000, 300_001]


@pytest.fixture(scope="module", params=[1, 2, 3, 4], ids="{}-ranks".format)
def ranks(request):
    members = communicator(request.param)
    yield members
    for member in members:
        member.leave()


def whole_numbers(*shape, dtype=torch.float32):
    """Their sums and products are exact in FP32, in any order."""
    return torch.randint(-9 if dtype.is_signed else 0, 10, shape).to(dtype)


def poison(*shape, dtype=torch.float32):
    return torch.full(shape, 77).to(dtype)


def same(actual, expected):
    return actual.shape == expected.shape and actual.tolist() == expected.tolist()


def sizes(values):
    return (ctypes.c_uint64 * len(values))(*values)


@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype_and_reduction(ranks, name):
    dtype, size = DTYPES[name], len(ranks)
    code = getattr(api(), f"HCCL_DATA_TYPE_{name}")
    for reduction, fold in REDUCTIONS.items():
        op = getattr(api(), f"HCCL_REDUCE_{reduction}")
        inputs = whole_numbers(size, size * 5, dtype=dtype)
        wide = torch.float64 if dtype.is_floating_point else torch.int64
        expected = fold(inputs.to(wide), 0).to(dtype)
        everyone, at_root = (poison(size, size * 5, dtype=dtype) for _ in range(2))
        parts = poison(size, 5, dtype=dtype)
        for r, own in enumerate(ranks):  # One thread drives them all, so no call may block.
            own.queue("HcclAllReduce", inputs[r], everyone[r], size * 5, code, op)
            own.queue("HcclReduce", inputs[r], at_root[r], size * 5, code, op, size - 1)
            own.queue("HcclReduceScatter", inputs[r], parts[r], 5, code, op)
        for own in ranks:
            own.synchronize()
        assert same(everyone, expected.expand(size, -1))
        assert same(at_root[-1], expected)
        assert same(at_root[:-1], poison(size - 1, size * 5, dtype=dtype))
        assert same(parts.flatten(), expected)


@pytest.mark.parametrize("count", COUNTS)
def test_in_place(ranks, count):
    size = len(ranks)
    inputs = whole_numbers(size, size, count)

    def work(own):
        summed, spread, rooted, scattered, gathered, turned = inputs[own.rank].repeat(6, 1, 1)
        own.queue("HcclAllReduce", summed, summed, size * count, FP32, SUM)
        own.queue("HcclBroadcast", spread, size * count, FP32, size - 1)
        own.queue("HcclReduce", rooted, rooted, size * count, FP32, SUM, 0)
        own.queue("HcclReduceScatter", scattered, scattered[own.rank], count, FP32, SUM)
        own.queue("HcclAllGather", gathered[own.rank], gathered, count, FP32)
        own.run("HcclAlltoAll", turned, count, FP32, turned, count, FP32)
        assert torch.equal(summed, inputs.sum(0))
        assert torch.equal(spread, inputs[-1])
        assert torch.equal(rooted, inputs[own.rank] if own.rank else inputs.sum(0))
        assert torch.equal(scattered[own.rank], inputs.sum(0)[own.rank])
        assert torch.equal(gathered, inputs.diagonal().T)
        assert torch.equal(turned, inputs[:, own.rank])

    on_each(work, ranks)


@pytest.mark.parametrize("count", COUNTS)
def test_out_of_place(ranks, count):
    size = len(ranks)
    inputs = whole_numbers(size, size, count)
    original = inputs.clone()

    def work(own):
        given, (summed, gathered, turned) = inputs[own.rank], poison(3, size, count)
        part = poison(count)
        own.queue("HcclAllReduce", given, summed, size * count, FP32, SUM)
        own.queue("HcclAllGather", given[0], gathered, count, FP32)
        own.queue("HcclAlltoAll", given, count, FP32, turned, count, FP32)
        own.queue("HcclScatter", given if own.rank == 0 else None, part, count, FP32, 0)
        own.run("HcclBarrier")
        assert torch.equal(summed, inputs.sum(0))
        assert torch.equal(gathered, inputs[:, 0])
        assert torch.equal(turned, inputs[:, own.rank])
        assert torch.equal(part, inputs[0, own.rank])

    on_each(work, ranks)
    assert torch.equal(inputs, original)


def test_unequal_parts(ranks):
    """The parts lie in reverse order, with gaps, and some are empty."""
    size = len(ranks)
    inputs = whole_numbers(size, size, 8)
    starts = sizes([8 * r for r in reversed(range(size))])
    counts = [(3 * r + 3) % 6 for r in range(size)]

    def padded(rows):
        return torch.stack([torch.cat([row, poison(8 - len(row))]) for row in rows]).flip(0)

    def work(own):
        r, (turned, gathered), part = own.rank, poison(2, size, 8), poison(8)
        given = inputs[r].flip(0)
        sent, received = (
            [(r + 2 * p) % 5 for p in range(size)],
            [(p + 2 * r) % 5 for p in range(size)],
        )
        own.queue(
            "HcclAlltoAllV", given, sizes(sent), starts, FP32, turned, sizes(received), starts, FP32
        )
        own.queue("HcclAllGatherV", inputs[r, 0], counts[r], gathered, sizes(counts), starts, FP32)
        own.run("HcclReduceScatterV", given, sizes(counts), starts, part, counts[r], FP32, SUM)
        assert torch.equal(turned, padded(inputs[p, r, :n] for p, n in enumerate(received)))
        assert torch.equal(gathered, padded(inputs[p, 0, :n] for p, n in enumerate(counts)))
        assert torch.equal(part, padded([inputs.sum(0)[r, : counts[r]]])[0])

    on_each(work, ranks)


@pytest.mark.parametrize("count", COUNTS)
def test_a_ring_of_sends(ranks, count):
    size = len(ranks)
    if size == 1:
        with pytest.raises(AclError, match="destRank is 0, which is this rank"):
            ranks[0].run("HcclSend", poison(count), count, FP32, 0)
        return
    inputs = whole_numbers(size, count)

    def work(own):
        singly, batched, grouped = poison(3, count)
        after, before = (own.rank + 1) % size, (own.rank - 1) % size
        calls = [("HcclSend", inputs[own.rank], after), ("HcclRecv", singly, before)]
        for call, buffer, peer in calls if own.rank else reversed(calls):
            own.queue(call, buffer, count, FP32, peer)
        items = (api().HcclSendRecvItem * 2)(
            (api().HCCL_SEND, inputs[own.rank].data_ptr(), count, FP32, after),
            (api().HCCL_RECV, batched.data_ptr(), count, FP32, before),
        )
        check(api().HcclGroupStart())
        for call, buffer, peer in (
            ("HcclSend", inputs[own.rank], after),
            ("HcclRecv", grouped, before),
        ):
            check(api().HcclGroupStart())
            own.queue(call, buffer, count, FP32, peer)
            check(api().HcclGroupEnd())
        check(api().HcclGroupEnd())
        assert api().HcclGroupEnd() == api().ACL_ERROR_INVALID_PARAM
        own.run("HcclBatchSendRecv", items, 2)
        assert torch.equal(grouped, inputs[before])
        assert torch.equal(singly, inputs[before])
        assert torch.equal(batched, inputs[before])

    on_each(work, ranks)


def test_a_batch_may_include_the_rank_itself(ranks):
    inputs = whole_numbers(len(ranks), len(ranks), 3)

    def work(own):
        received = poison(own.size, 3)
        check(api().HcclGroupStart())
        for peer in range(own.size):
            own.queue("HcclRecv", received[peer], 3, FP32, peer)
            own.queue("HcclSend", inputs[own.rank, peer], 3, FP32, peer)
        check(api().HcclGroupEnd())
        own.synchronize()
        assert torch.equal(received, inputs[:, own.rank])

    on_each(work, ranks)


def all_reduce(ranks, inputs, dtype=FP32, op=SUM):
    outputs = torch.empty_like(inputs)
    count = inputs.shape[1]
    on_each(
        lambda o: o.run("HcclAllReduce", inputs[o.rank], outputs[o.rank], count, dtype, op), ranks
    )
    return outputs


def test_halves_are_summed_in_fp32(ranks):
    terms = torch.tensor([[60000, 2048], [60000, 1], [-60000, 1], [-60000, 0]])[: len(ranks)]
    inputs = torch.cat([terms.roll(shift, 0) for shift in range(4)], 1).half()
    outputs = all_reduce(ranks, inputs, api().HCCL_DATA_TYPE_FP16)
    assert same(outputs[0], inputs.double().sum(0).half())


@pytest.mark.parametrize("op", ["MAX", "MIN"])
def test_nan_wins(ranks, op):
    inputs = torch.eye(len(ranks)).where(torch.eye(len(ranks)) == 0, torch.nan)
    assert all_reduce(ranks, inputs, op=getattr(api(), f"HCCL_REDUCE_{op}")).isnan().all()


@pytest.mark.parametrize("count", [1000, 300_001])
def test_every_rank_and_run_gets_the_same_bits(ranks, count):
    inputs = torch.randn(len(ranks), count)
    outputs = torch.cat([all_reduce(ranks, inputs) for _ in range(2)])
    assert (outputs == outputs[0]).all()


def test_streams_take_turns_in_the_order_of_the_calls(ranks):
    streams = [handle_from(api().aclrtCreateStream) for _ in range(3 * len(ranks))]
    values = torch.ones(len(ranks), 30, 30)
    for own in ranks:
        for count, row in enumerate(values[own.rank], 1):
            stream = streams[3 * own.rank + count % 3]
            own.queue("HcclAllReduce", row, row, count, FP32, SUM, stream=stream)
    for stream in streams:
        check(api().aclrtSynchronizeStream(stream))
        check(api().aclrtDestroyStream(stream))
    assert torch.equal(values, 1 + (len(ranks) - 1) * torch.ones_like(values).tril())


def test_subgroups(ranks):
    def work(own):
        members = list(reversed(range(own.rank % 2, own.size, 2)))
        place, ids = members.index(own.rank), (ctypes.c_uint32 * len(members))(*members)
        create, parent = api().HcclCreateSubCommConfig, ctypes.byref(own.comm)
        sub = Rank(handle_from(create, parent, len(ids), ids, 7, place, None), place, len(ids))
        given, gathered = torch.tensor([float(own.rank)]), poison(len(ids))
        sub.run("HcclAllGather", given, gathered, 1, FP32)
        sub.leave()
        assert gathered.tolist() == members

    on_each(work, ranks)


def test_a_graph_replays_a_collective(ranks):
    def work(own):
        value = torch.ones(3)
        check(api().aclmdlRICaptureBegin(own.stream, api().ACL_MODEL_RI_CAPTURE_MODE_RELAXED))
        own.queue("HcclAllReduce", value, value, 3, FP32, SUM)
        graph = handle_from(api().aclmdlRICaptureEnd, own.stream)
        for _ in range(3):
            check(api().aclmdlRIExecuteAsync(graph, own.stream))
        own.synchronize()
        check(api().aclmdlRIDestroy(graph))
        assert value.tolist() == [own.size**3] * 3

    on_each(work, ranks)


def test_a_copy_does_not_wait_for_another_rank(ranks):
    value, copy = torch.ones(len(ranks)), poison(1)
    for own in ranks:
        own.queue("HcclAllReduce", value[own.rank], value[own.rank], 1, FP32, SUM)
        check(
            api().aclrtMemcpy(copy.data_ptr(), 4, b"\0\0\0\0", 4, api().ACL_MEMCPY_HOST_TO_DEVICE)
        )
    on_each(Rank.synchronize, ranks)
    assert (value.tolist(), copy.item()) == ([len(ranks)] * len(ranks), 0)


BUFFER, ONES, HUGE = torch.zeros(64), sizes([1] * 4), sizes([2**63] * 4)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("HcclAllReduce", None, BUFFER, 1, FP32, SUM), "sendBuf is a null"),
        (("HcclAllReduce", BUFFER, None, 1, FP32, SUM), "recvBuf is a null"),
        (("HcclAllReduce", BUFFER, BUFFER, 1, 99, SUM), "dataType is 99"),
        (("HcclAllReduce", BUFFER, BUFFER, 1, FP32, 4), "op is 4"),
        (("HcclAllReduce", BUFFER, BUFFER.data_ptr() + 1, 1, FP32, SUM), "not aligned"),
        (("HcclAllGather", BUFFER, BUFFER, 2**63, FP32), "too large"),
        (("HcclBroadcast", BUFFER, 1, FP32, 4), "root is 4"),
        (("HcclScatter", BUFFER, BUFFER, 1, FP32, 4), "root is 4"),
        (("HcclRecv", BUFFER, 1, FP32, 2**32 - 1), "srcRank is 4294967295"),
        (("HcclBatchSendRecv", None, 1), "sendRecvInfo is a null"),
        (("HcclAlltoAll", BUFFER, 1, FP32, BUFFER, 2, FP32), "sends itself 1"),
        (("HcclAlltoAll", BUFFER, 1, FP32, BUFFER, 1, 0), "recvType differ"),
        (("HcclAlltoAllV", BUFFER, ONES, None, FP32, BUFFER, ONES, ONES, FP32), "are null"),
        (("HcclAllGatherV", BUFFER, 1, BUFFER, ONES, HUGE, FP32), "too far"),
        (("HcclAllGatherV", BUFFER, 2, BUFFER, ONES, ONES, FP32), "sendCount is 2"),
        (("HcclReduceScatterV", BUFFER, ONES, ONES, BUFFER, 2, FP32, SUM), "recvCount is 2"),
    ],
)
def test_a_bad_argument_is_refused_and_harms_nothing(ranks, arguments, complaint):
    with pytest.raises(AclError, match=complaint):
        ranks[0].queue(*arguments)
    on_each(lambda own: own.run("HcclBarrier"), ranks)
