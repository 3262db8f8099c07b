"""Who gets in, and what happens when a rank is wrong, late or gone. All of it is on loopback."""

import ctypes
import itertools
import os
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path

import pytest
import torch

from foothill.capi import AclError, api, check
from harness.ranks import Rank, communicator, on_each, root_info, together

FP32, INT32 = api().HCCL_DATA_TYPE_FP32, api().HCCL_DATA_TYPE_INT32
SUM, MAX = api().HCCL_REDUCE_SUM, api().HCCL_REDUCE_MAX
X, Y = torch.zeros(2, 64)
TOKEN_OFFSET = 32


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setenv("HCCL_CONNECT_TIMEOUT", "30")
    monkeypatch.setenv("HCCL_EXEC_TIMEOUT", "30")


def address_in(info):
    port, host = struct.unpack_from("!H4s", bytes(info), 18)
    return socket.inet_ntoa(host), port


def failures(ranks, *calls):
    """What each rank is told. A rank with no call does nothing."""

    def work(own):
        own.run(*calls[own.rank])
        own.run("HcclBarrier")

    errors = together(work, [own for own in ranks if calls[own.rank]])
    assert all(isinstance(error, AclError) for error in errors), errors
    return errors


def all_reduce(count=4, dtype=FP32, op=SUM):
    return "HcclAllReduce", X, Y, count, dtype, op


@pytest.mark.parametrize(
    ("usual", "odd", "words"),
    [
        (all_reduce(), all_reduce(count=8), "rank 2 is in HcclAllReduce with count 8, but rank"),
        (all_reduce(), all_reduce(count=0), "with count 0"),
        (all_reduce(), all_reduce(dtype=INT32), "with dtype INT32"),
        (all_reduce(), all_reduce(op=MAX), "with reduction MAX"),
        (all_reduce(), ("HcclBarrier",), "rank 2 is in HcclBarrier, but rank"),
        (("HcclBroadcast", X, 4, FP32, 0), ("HcclBroadcast", Y, 4, FP32, 2), "with root 2"),
        (all_reduce(), ("HcclSend", X, 4, FP32, 0), "HcclSend to rank 0"),
    ],
)
def test_every_rank_hears_of_a_disagreement(usual, odd, words):
    ranks = communicator(3)
    for own, error in zip(ranks, failures(ranks, usual, usual, odd), strict=True):
        assert words in error.message
        status = ctypes.c_int()
        check(api().HcclGetCommAsyncError(own.comm, ctypes.byref(status)))
        assert status.value == error.code
        with pytest.raises(AclError, match=words):
            own.queue("HcclBarrier")
        own.leave()


def test_a_message_that_is_too_long_is_not_delivered():
    ranks, received = communicator(2), torch.ones(64)
    for error in failures(ranks, ("HcclSend", X, 64, FP32, 1), ("HcclRecv", received, 4, FP32, 0)):
        assert "HcclRecv from rank 0 with count 4" in error.message
    assert received.eq(1).all()
    on_each(Rank.leave, ranks)


def test_a_late_rank_is_named(monkeypatch):
    monkeypatch.setenv("HCCL_EXEC_TIMEOUT", "1")
    ranks = communicator(3)
    for error in failures(ranks, all_reduce(), None, all_reduce()):
        assert "has waited 1 s (HCCL_EXEC_TIMEOUT) for rank 1" in error.message
    on_each(Rank.leave, ranks)


def test_a_rank_may_leave_unless_it_is_needed():
    first, *others = ranks = communicator(3)
    first.leave()
    on_each(
        lambda o: o.run("HcclSend" if o.rank == 1 else "HcclRecv", X, 4, FP32, 3 - o.rank), others
    )
    for error in failures(ranks, None, all_reduce(), all_reduce()):
        assert "rank 0 has destroyed the communicator" in error.message
    on_each(Rank.leave, others)
    with pytest.raises(AclError, match="comm is not an HcclComm, or has been destroyed"):
        first.queue("HcclBarrier")


@pytest.mark.parametrize(
    ("arrivals", "words"),
    [
        ([(0, 4), (2, 4)], "ranks 1 and 3 of 4 did not arrive within 1 s"),
        ([(0, 2), (0, 2)], "two callers are rank 0"),
        ([(0, 2), (1, 3)], "ranks, but another says"),
        ([(2, 2)], "rank is 2; wanted 0 to 1"),
        ([(0, 0)], "nRanks is 0"),
    ],
)
def test_a_gathering_that_cannot_succeed(monkeypatch, arrivals, words):
    monkeypatch.setenv("HCCL_CONNECT_TIMEOUT", "1")
    info = root_info()
    for error in together(lambda arrival: Rank.join(info, *arrival), arrivals):
        assert words in error.message


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("HCCL_EXEC_TIMEOUT", "soon"),
        ("HCCL_CONNECT_TIMEOUT", "-1"),
        ("HCCL_SOCKET_IFNAME", "no-such-interface"),
        ("HCCL_SOCKET_IFNAME", "=l"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(AclError, match=f'{variable} is "{value}"'):
        root_info()


@pytest.mark.parametrize("interfaces", ["", "lo", "=lo", "no-such-interface,lo"])
def test_it_listens_on_loopback(monkeypatch, interfaces):
    monkeypatch.setenv("HCCL_SOCKET_IFNAME", interfaces)
    info = root_info()
    assert address_in(info)[0] == "127.0.0.1"
    Rank.join(info, 0, 1).leave()


def is_dropped(connection):
    with suppress(ConnectionError):
        return connection.recv(1) == b""
    return True


def test_strangers_are_dropped_without_harm():
    info = root_info()
    forged = type(info).from_buffer_copy(info)
    (ctypes.c_uint8 * 1).from_buffer(forged, TOKEN_OFFSET)[0] ^= 1
    with pytest.raises(AclError, match=r"hung up.*loopback only: set HCCL_SOCKET_IFNAME"):
        Rank.join(forged, 0, 2)
    with pytest.raises(AclError, match="rootInfo is not from HcclGetRootInfo"):
        Rank.join(type(info)(), 0, 2)

    silent = [socket.create_connection(address_in(info), timeout=30) for _ in range(100)]
    for noise in (b"\1\0\0\0" * 2**20, bytes(2**12), b"\xff" * 2**12):
        with socket.create_connection(address_in(info), timeout=30) as connection:
            with suppress(ConnectionError):
                connection.sendall(noise)
            assert is_dropped(connection)
    assert is_dropped(silent[0])

    ranks = on_each(lambda rank: Rank.join(info, rank, 2), range(2))
    on_each(lambda own: own.run("HcclBarrier"), ranks)
    on_each(Rank.leave, ranks)
    for connection in silent:
        with connection:
            assert is_dropped(connection)


def test_nothing_is_left_behind():
    def holdings():
        return {
            f"{kind}/{n}" for kind in ("fd", "task") for n in os.listdir(Path("/proc/self", kind))
        }

    api().aclInit(None)
    before = holdings()
    ranks = communicator(3)
    failures(ranks, all_reduce(), all_reduce(), all_reduce(count=5))
    on_each(Rank.leave, ranks)
    deadline = time.monotonic() + 30
    while len(holdings()) > len(before) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert len(holdings()) <= len(before)


@pytest.mark.parametrize("persistent", [False, True])
def test_any_allocation_may_fail(persistent):
    """From the root info to a collective's end. The coordinator's count too."""
    x = torch.ones(8, dtype=torch.float16)
    for successes in itertools.count():
        own, y = None, torch.zeros_like(x)
        api().foothillFailAllocationAfter(successes, persistent)
        try:
            own = Rank.join(root_info(), 0, 1)
            own.run("HcclAllReduce", x, y, 8, api().HCCL_DATA_TYPE_FP16, SUM)
        except AclError as error:
            assert api().foothillFailAllocationAfter(-1, False) > 0, error
        else:
            failed = api().foothillFailAllocationAfter(-1, False)
            assert torch.equal(x, y)
            if not failed:
                break
        finally:
            if own:
                own.leave()
    assert successes > 5
