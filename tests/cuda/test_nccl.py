"""Collectives on the CUDA device. One thread drives a rank on each GPU."""

import ctypes
import time

import pytest
import torch

from foothill._runtime import start
from foothill.capi import AclError, api, check
from harness.ranks import Rank, on_each, root_info, together

pytestmark = pytest.mark.cuda

DTYPES = {
    **{f"INT{bits}": getattr(torch, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"UINT{bits}": getattr(torch, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{"FP16": torch.half, "BFP16": torch.bfloat16, "FP32": torch.float, "FP64": torch.double},
}
REDUCTIONS = {"SUM": torch.sum, "PROD": torch.prod, "MAX": torch.amax, "MIN": torch.amin}
FP32, SUM = api().HCCL_DATA_TYPE_FP32, api().HCCL_REDUCE_SUM


def require_gpus(wanted):
    start()
    count = ctypes.c_uint32()
    check(api().aclrtGetDeviceCount(ctypes.byref(count)))
    if count.value < wanted:
        pytest.skip(f"needs {wanted} GPUs")


def each_on_its_gpu(items):
    for gpu, item in enumerate(items):
        check(api().aclrtSetDevice(gpu))
        yield item
    check(api().aclrtSetDevice(0))


def all_on_this_thread(size):
    require_gpus(size)
    comms = (ctypes.c_void_p * size)()
    check(api().HcclCommInitAll(size, (ctypes.c_int32 * size)(*range(size)), comms))
    return [Rank(comms[rank], rank, size) for rank in each_on_its_gpu(range(size))]


@pytest.fixture(scope="module", params=[1, 2, 4], ids="{}-ranks".format)
def ranks(request):
    members = all_on_this_thread(request.param)
    yield members
    on_each(Rank.leave, members)


@pytest.fixture
def collective(device):
    """`queue(rank, address)` works on a copy of the rank's row. Returns the rows afterwards."""

    def run(members, rows, queue):
        placed = [device.put(row.clone()) for row in each_on_its_gpu(rows)]
        for own in each_on_its_gpu(members):
            queue(own, placed[own.rank].address)
        on_each(Rank.synchronize, members)
        return torch.stack([device.get(tensor, rows[0]) for tensor in placed])

    return run


def reduced(collective, ranks, inputs, name, reduction):
    """What each rank has after an all-reduce, a reduce to the last, and a reduce-scatter."""
    terms = getattr(api(), f"HCCL_DATA_TYPE_{name}"), getattr(api(), f"HCCL_REDUCE_{reduction}")
    size, count = inputs.shape

    def queue(own, given):
        everyone, at_root, part = (given + i * inputs[0].nbytes for i in (1, 2, 3))
        own.queue("HcclAllReduce", given, everyone, count, *terms)
        own.queue("HcclReduce", given, at_root, count, *terms, size - 1)
        own.queue("HcclReduceScatter", given, part, count // size, *terms)

    given, everyone, at_root, parts = collective(
        ranks, inputs[:, None].repeat(1, 4, 1), queue
    ).unbind(1)
    assert given.view(torch.uint8).equal(inputs.view(torch.uint8))
    return *everyone, at_root[-1], parts[:, : count // size].flatten()


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_every_dtype_and_reduction(collective, ranks, name, reduction):
    dtype = DTYPES[name]
    inputs = torch.randint(-19 if dtype.is_signed else 0, 20, (len(ranks), 20)).to(dtype)
    wide = torch.float64 if dtype.is_floating_point else torch.int64
    expected = REDUCTIONS[reduction](inputs.to(wide), 0).to(dtype)
    for result in reduced(collective, ranks, inputs, name, reduction):
        assert result.tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["FP16", "FP32", "FP64"])
@pytest.mark.parametrize("reduction", ["MAX", "MIN"])
def test_nan_wins(collective, ranks, name, reduction):
    inputs = torch.randn(len(ranks), 16, dtype=DTYPES[name])
    for i, special in enumerate([torch.nan, -torch.nan, torch.inf, -torch.inf]):
        inputs[:, 4 * i :].diagonal().fill_(special)
    for result in reduced(collective, ranks, inputs, name, reduction):
        expected = REDUCTIONS[reduction](inputs, 0)
        torch.testing.assert_close(result, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("count", [0, 7, 100_001])
def test_what_only_moves_data(collective, ranks, count):
    size = len(ranks)
    inputs = torch.randn(size, 5, size, count + 1)[..., :count]

    def queue(own, first):
        spread, gathered, turned, scattered, part = (first + 4 * i * size * count for i in range(5))
        own.queue("HcclBroadcast", spread, size * count, FP32, size - 1)
        own.queue("HcclAllGather", gathered + 4 * own.rank * count, gathered, count, FP32)
        own.queue("HcclAlltoAll", turned, count, FP32, turned, count, FP32)
        own.queue("HcclScatter", scattered, part, count, FP32, 0)
        own.queue("HcclBarrier")

    rows = torch.cat([inputs.flatten(1), torch.zeros(size, 1)], 1)
    after = collective(ranks, rows, queue)[:, :-1].view(inputs.shape)
    assert after[:, 0].equal(inputs[-1, 0].expand(size, -1, -1))
    assert after[:, 1].equal(inputs[:, 1].diagonal().T.expand(size, -1, -1))
    assert after[:, 2].equal(inputs[:, 2].transpose(0, 1))
    assert after[:, 4, 0].equal(inputs[0, 3])


def test_a_ring_of_sends(collective, ranks):
    size = len(ranks)
    inputs = torch.randn(size, 2, 1000)

    def queue(own, sent):
        check(api().HcclGroupStart())
        own.queue("HcclSend", sent, 1000, FP32, (own.rank + 1) % size)
        own.queue("HcclRecv", sent + 4000, 1000, FP32, (own.rank - 1) % size)
        check(api().HcclGroupEnd())

    assert collective(ranks, inputs, queue)[:, 1].equal(inputs[:, 0].roll(1, 0))


def test_a_collective_follows_the_work_before_it(collective, ranks):
    def queue(own, values):
        check(api().aclrtMemsetAsync(values, 4, own.rank + 1, 4, own.stream))
        own.queue("HcclAllReduce", values, values, 4, api().HCCL_DATA_TYPE_UINT8, SUM)

    total = sum(range(len(ranks) + 1))
    assert (collective(ranks, torch.zeros(len(ranks), 4, dtype=torch.uint8), queue) == total).all()


def test_ranks_that_disagree_are_named(collective):
    members, error = all_on_this_thread(2), ctypes.c_int()

    def queue(own, values):
        own.queue("HcclAllReduce", values, values, 15 + own.rank, FP32, SUM)

    with pytest.raises(AclError, match="count 16, but rank 0 is in HcclAllReduce with count 15"):
        collective(members, torch.zeros(2, 16), queue)
        while not error.value:  # NCCL itself may not notice.
            time.sleep(0.01)
            check(api().HcclGetCommAsyncError(members[0].comm, ctypes.byref(error)))
        check(error.value)
    on_each(Rank.leave, members)


def test_a_rank_that_leaves_ends_the_wait_for_it():
    waiter, leaver = all_on_this_thread(2)
    waiter.queue("HcclBarrier")
    leaver.leave()
    with pytest.raises(AclError, match="rank 1 has destroyed the communicator"):
        waiter.synchronize()
    waiter.leave()


def test_two_ranks_cannot_share_a_gpu():
    start()
    info = root_info()
    for outcome in together(lambda rank: Rank.join(info, rank, 2), range(2)):
        assert isinstance(outcome, AclError) and "NCCL failed" in str(outcome)
