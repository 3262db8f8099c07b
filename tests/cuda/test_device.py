"""What the operators' records do not reach: sizes at which kernels change, settings and streams."""

import ctypes
import threading
from dataclasses import replace

import pytest
import torch

import foothill
from foothill import ops
from foothill._runtime import borrowed_stream, start
from foothill._tensor import as_tensor
from foothill.capi import api, check

pytestmark = pytest.mark.cuda

ACL_BF16, FAULT = 27, 507035
E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


def small_integers(*shape, dtype=torch.float32):
    """Their products and sums are exact in every precision."""
    return torch.randint(-2, 3, shape).to(dtype)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.float32])
def test_transposition_in_tiles(device, dtype):
    x = torch.randint(256, (3, 131, 70)).to(dtype)
    out = device.run(ops.Permute, x, [2, 0, 1], torch.zeros(70, 3, 131, dtype=dtype))
    assert torch.equal(out, x.permute(2, 0, 1))


def test_a_mask_of_more_chunks_than_a_block_has_threads(device):
    x = torch.arange(1_100_003.0)
    mask = torch.rand(x.shape) < 0.3
    assert torch.equal(device.run(ops.Index, x, [mask], torch.zeros_like(x[mask])), x[mask])


def test_the_lowest_bad_index_is_reported_once_and_the_device_stays_usable(device):
    x, index = torch.arange(10.0), torch.arange(10, 5010)
    index[:700] = 3
    with pytest.raises(foothill.AclError, match="holds 710 at position 700"):
        device.run(ops.Index, x, [index], torch.zeros(5000))
    assert device.run(ops.Index, x, [torch.tensor([-1])], torch.zeros(1)).item() == 9


def queue_index(stream, x, index, out):
    with ops.Index.prepare(x, [index], out) as call:
        size, executor = ctypes.c_uint64(), ctypes.c_void_p()
        results = ctypes.byref(size), ctypes.byref(executor)
        check(api().aclnnIndexGetWorkspaceSize(*call.arguments, *results))
        check(api().aclnnIndex(None, 0, executor, stream))


def test_a_stream_that_stops_on_failure_skips_work_until_the_fault_is_reported(device):
    x, out, stream = device.put(torch.arange(4.0)), device.put(torch.zeros(1)), ctypes.c_void_p()
    bad, good = device.put(torch.tensor([7])), device.put(torch.tensor([2]))
    check(api().aclrtCreateStream(ctypes.byref(stream)))
    check(api().aclrtSetStreamFailureMode(stream, api().ACL_STOP_ON_FAILURE))
    queue_index(stream, x, bad, out)
    queue_index(stream, x, good, out)
    assert api().aclrtSynchronizeStream(stream) == FAULT
    assert device.get(out, torch.zeros(1)).item() == 0
    queue_index(stream, x, good, out)
    assert device.get(out, torch.zeros(1)).item() == 2
    check(api().aclrtDestroyStream(stream))


def test_many_launches_in_flight_report_the_first_fault(device):
    x, out = device.put(torch.arange(4.0)), device.put(torch.zeros(1))
    indices = {i: device.put(torch.tensor([i])) for i in (2, 7, 8)}
    with borrowed_stream() as stream:
        for i in [2] * 600 + [7, 8, 2]:
            queue_index(stream, x, indices[i], out)
        assert api().aclrtSynchronizeStream(stream) == FAULT
        assert b"holds 7" in api().aclGetRecentErrMsg()
        assert api().aclrtSynchronizeStream(stream) == 0


def test_a_misaligned_operand_is_refused(device):
    x = device.put(torch.zeros(4))
    with pytest.raises(foothill.AclError, match="multiple of 4 bytes"):
        ops.Neg(replace(x, address=x.address + 2), device.put(torch.zeros(4)))


def test_host_memory_is_refused(device):
    x = torch.zeros(4)
    with pytest.raises(foothill.AclError, match="not memory of the cuda device"):
        ops.Neg(replace(as_tensor(x), owner=None), device.put(x))


def test_a_staged_operator_reads_pinned_memory(device):
    start()
    b, pinned = torch.arange(6.0).reshape(2, 3), ctypes.c_void_p()
    check(api().aclrtMallocHost(ctypes.byref(pinned), b.nbytes))
    ctypes.memmove(pinned, b.data_ptr(), b.nbytes)
    placed, a = replace(as_tensor(b), address=pinned.value), 2 * torch.eye(2)
    options = True, False, False
    x = device.run(ops.TriangularSolve, placed, a, *options, b.clone(), a.clone(), out=5)
    assert torch.equal(x, b / 2)
    check(api().aclrtFreeHost(pinned))


@pytest.mark.parametrize("shape", [(300_000, 1), (3, 40_000), (20_000, 40)])
@pytest.mark.parametrize("axis", [0, 1])
def test_reductions_in_pieces(device, shape, axis):
    x = small_integers(*shape)
    total = device.run(ops.ReduceSum, x, [axis], False, 0, torch.zeros(shape[1 - axis]))
    assert torch.equal(total, x.sum(axis))
    x = torch.randint(30_000, shape).float()
    places = device.run(ops.ArgMax, x, axis, False, torch.zeros(shape[1 - axis], dtype=torch.int64))
    assert torch.equal(places, x.argmax(axis))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("length", [16, 512, 4104])
def test_rows_for_a_thread_a_warp_and_a_block(device, dtype, length):
    x, weight = torch.randn(5, length).to(dtype), torch.randn(length).to(dtype)
    softmax = device.run(ops.Softmax, x, 1, torch.zeros_like(x))
    torch.testing.assert_close(softmax, x.double().softmax(1).to(dtype))
    normed = device.run(ops.RmsNorm, x, weight, 1e-6, torch.zeros_like(x), torch.zeros(5, 1), out=3)
    wanted = torch.rms_norm(x.double(), [length], weight.double(), 1e-6)
    torch.testing.assert_close(normed, wanted.to(dtype))


def test_a_batch_longer_than_one_call_of_cublaslt_takes(device):
    a, b = small_integers(33_000, 2, 3), small_integers(33_000, 3, 2)
    assert torch.equal(
        device.run(ops.BatchMatMul, a, b, torch.zeros(33_000, 2, 2), 0, out=2), a @ b
    )


def test_tf32_is_used_only_where_cube_math_type_allows(device, monkeypatch):
    monkeypatch.delenv("NVIDIA_TF32_OVERRIDE", raising=False)
    a, b, out = torch.full((1, 64, 64), 1 + 2**-12), torch.eye(64)[None], torch.zeros(64, 64)
    assert torch.equal(device.run(ops.Addbmm, out, a, b, 0, 1, out, 0, out=5), a[0])
    assert (device.run(ops.Addbmm, out, a, b, 0, 1, out, 1, out=5) - a[0]).abs().max() <= 2**-12
    assert torch.equal(device.run(ops.Mm, a[0], b[0], out, 0, out=2), a[0])
    assert (device.run(ops.Mm, a[0], b[0], out, 1, out=2) - a[0]).abs().max() <= 2**-12


@pytest.mark.parametrize("types", [(E4M3, E4M3), (E4M3, E5M2), (E5M2, E4M3), (E5M2, E5M2)])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 32, 16), (5, 64, 48), (5, 33, 7)])
@pytest.mark.parametrize("cores", [0, 1])
def test_fp8_products_with_and_without_fp8_cores(device, types, m, k, n, cores):
    x1, x2 = small_integers(m, 3, k, dtype=types[0]), small_integers(3, k, n, dtype=types[1])
    scales, orders = (torch.rand(m), torch.rand(n)), ([1, 0, 2], [0, 1, 2], [1, 0, 2])
    arguments = x1, x2, None, *scales, ACL_BF16, 0, *orders, 1, torch.zeros(m, 3, n).bfloat16()
    with foothill.settings(cuda_fp8_cores=cores):
        out = device.run(ops.TransposeQuantBatchMatMul, *arguments)
    wanted = torch.einsum("mbk,bkn,m,n->mbn", *(t.double() for t in (x1, x2, *scales)))
    torch.testing.assert_close(out, wanted.bfloat16())


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
@pytest.mark.parametrize("biased", [False, True])
def test_the_fused_lstm_cell(device, dtype, biased):
    x, y, cx = (torch.randn(7, width).to(dtype) for width in (96, 96, 24))
    biases = [torch.randn(96).to(dtype) if biased else None for _ in range(2)]
    outputs = torch.zeros_like(cx), torch.zeros_like(cx), torch.zeros_like(x)
    hy = device.run(ops.ThnnFusedLstmCell, x, y, cx, *biases, *outputs, out=5)
    i, g, f, o = sum(t.double() for t in (x, y, *biases) if t is not None).chunk(4, 1)
    wanted = o.sigmoid() * (f.sigmoid() * cx.double() + i.sigmoid() * g.tanh()).tanh()
    torch.testing.assert_close(hy, wanted.to(dtype))


def test_fills_host_functions_and_events_keep_their_order(device):
    start()
    pinned, seen, elapsed = ctypes.c_void_p(), [], ctypes.c_float(-1)
    check(api().aclrtMallocHost(ctypes.byref(pinned), 4))
    events = [ctypes.c_void_p(), ctypes.c_void_p()]
    for event in events:
        check(api().aclrtCreateEvent(ctypes.byref(event)))
    look = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(
        lambda _: seen.append(ctypes.string_at(pinned, 4))
    )
    address = device.put(torch.zeros(1)).address
    with borrowed_stream() as stream:
        for value, event in zip(b"ab", events, strict=True):
            check(api().aclrtMemsetAsync(address, 4, value, 4, stream))
            check(api().aclrtMemcpyAsync(pinned, 4, address, 4, 2, stream))
            check(api().aclrtLaunchHostFunc(stream, look, None))
            check(api().aclrtRecordEvent(event, stream))
        check(api().aclrtSynchronizeEvent(events[1]))
    check(api().aclrtEventElapsedTime(ctypes.byref(elapsed), *events))
    assert seen == [b"aaaa", b"bbbb"] and elapsed.value >= 0
    for event in events:
        check(api().aclrtDestroyEvent(event))
    check(api().aclrtFreeHost(pinned))


def test_virtual_memory_is_refused():
    start()
    assert api().aclrtReserveMemAddress(ctypes.byref(ctypes.c_void_p()), 1 << 21, 0, None, 0) != 0
    assert b"does not implement virtual memory" in api().aclGetRecentErrMsg()


CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def test_a_host_function_may_call_the_runtime(device):
    x, event, codes = device.put(torch.ones(1)), ctypes.c_void_p(), []
    check(api().aclrtCreateEvent(ctypes.byref(event)))
    with borrowed_stream() as stream:

        @CALLBACK
        def function(_):
            codes.append(api().aclrtMemsetAsync(x.address, 4, 0, 4, stream))
            codes.append(api().aclrtDestroyEvent(event))

        check(api().aclrtRecordEvent(event, stream))
        check(api().aclrtLaunchHostFunc(stream, function, None))
        check(api().aclrtSynchronizeStream(stream))
    assert codes == [0, 0] and device.get(x, torch.ones(1)).item() == 0


def test_work_behind_a_blocking_callback_does_not_wait_for_it(device):
    """Among that work are a copy that CUDA would wait for, and another stream's wait."""
    x, index, out = (device.put(t) for t in (torch.arange(4.0), torch.tensor([2]), torch.zeros(1)))
    first, second, event = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    thread, early, late, seen = threading.get_ident(), torch.zeros(1), torch.zeros(1), []
    callback = CALLBACK(lambda _: seen.append((early.item(), late.item())))
    check(api().aclrtCreateEvent(ctypes.byref(event)))
    for stream in (first, second):
        check(api().aclrtCreateStream(ctypes.byref(stream)))
    check(api().aclrtSubscribeReport(thread, first))
    check(api().aclrtLaunchCallback(callback, None, api().ACL_CALLBACK_BLOCK, first))
    queue_index(first, x, index, out)
    check(api().aclrtMemcpyAsync(early.data_ptr(), 4, out.address, 4, 2, first))
    check(api().aclrtRecordEvent(event, first))
    check(api().aclrtStreamWaitEvent(second, event))
    check(api().aclrtMemcpyAsync(late.data_ptr(), 4, out.address, 4, 2, second))
    assert api().aclrtSynchronizeStreamWithTimeout(second, 20) != 0
    check(api().aclrtProcessReport(10_000))
    check(api().aclrtSynchronizeStream(second))
    assert seen == [(0, 0)] and early.item() == late.item() == 2
    check(api().aclrtUnSubscribeReport(thread, first))
    for stream in (first, second):
        check(api().aclrtDestroyStream(stream))
    check(api().aclrtDestroyEvent(event))


@pytest.mark.parametrize("shape", [(20_003,), (130, 129), (129, 136)])
@pytest.mark.parametrize("dtype", [torch.uint8, torch.bfloat16, torch.float32, torch.float64])
def test_a_specialised_map_and_the_columns_that_it_leaves(device, shape, dtype):
    x, y = torch.randint(9, shape).to(dtype), torch.randint(9, (*shape[:-1], 1)).to(dtype)
    assert torch.equal(device.run(ops.Mul, x, y, torch.zeros(shape)), (x * y).float())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, E4M3, E5M2])
def test_narrow_floats_are_rounded_once_and_decoded_exactly(device, dtype):
    bits = torch.arange(256**dtype.itemsize).to(torch.int16 if dtype.itemsize > 1 else torch.uint8)
    values, code = bits.view(dtype).float(), foothill.DType.of(dtype)
    decoded = device.run(ops.Cast, bits.view(dtype), 0, torch.zeros_like(values))
    torch.testing.assert_close(decoded, values, rtol=0, atol=0, equal_nan=True)
    steps = values[values.isfinite()].double().unique()
    ties = (steps[1:] + steps[:-1]) / 2
    nudge = ties.abs() * 2**-40
    given = torch.cat([ties - nudge, ties, ties + nudge])
    wanted = torch.cat([steps[:-1], ties.float().to(dtype).double(), steps[1:]])
    assert torch.equal(
        device.run(ops.Cast, given, code, wanted.to(dtype).clone().zero_()).double(), wanted
    )


@pytest.mark.parametrize("shape", [(1, 70_001), (3, 5000), (600, 70)])
def test_scans_in_pieces(device, shape):
    x = small_integers(*shape)
    assert torch.equal(device.run(ops.Cumsum, x, 1, 0, torch.zeros(shape)), x.cumsum(1))
    places = device.run(ops.Cummax, x, 1, torch.zeros(shape), torch.zeros(shape, dtype=torch.int64))
    assert torch.equal(places, x.cummax(1).indices)


@pytest.mark.parametrize("width", [1, 5])
@pytest.mark.parametrize("shares_indices", [False, True])
def test_a_long_scatter_keeps_its_order(device, width, shares_indices):
    source, target = torch.randn(3000, width), torch.zeros(40, width)
    index = torch.randint(39, (3000, 1 if shares_indices else width)).expand(3000, width)
    for mode, wanted in enumerate(
        [target.scatter(0, index, source), target.scatter_add(0, index, source)]
    ):
        got = device.run(ops.Scatter, target, 0, index, source, mode, target.clone())
        assert torch.equal(got, wanted)


@pytest.fixture
def megabytes_in_use(request):
    """Gives the most that the temporaries have taken at once since the test began."""
    if request.config.getoption("device") != "simulated":
        pytest.skip("a GPU's free memory depends on its other processes")

    def measure():
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        check(api().aclrtGetMemInfo(api().ACL_HBM_MEM, ctypes.byref(free), ctypes.byref(total)))
        return (total.value - free.value) / 2**20

    start()
    measure()
    return measure


def test_attention_holds_one_tile_at_a_time(device, megabytes_in_use):
    """All the scores take 8 MB, and each tile's copy of the values a quarter of one."""
    query, key, value = (torch.randn(1, 1, *s).half() for s in ((2048, 4), (1024, 4), (1024, 64)))
    peak, wanted = torch.zeros(1, 1, 2048, 8), (query.double() @ key.double().mT).softmax(-1)
    wanted = (wanted @ value.double()).half()
    options = *[None] * 5, 1.0, 1.0, 2**30, 2**30, 1, "BNSD", 0, 0
    outputs = peak, peak, None, torch.zeros_like(wanted)
    out = device.run(ops.FlashAttentionScore, query, key, value, *options, *outputs)
    torch.testing.assert_close(out, wanted)
    assert 1 < megabytes_in_use() < 2


def test_convolution_holds_one_tile_at_a_time(device, megabytes_in_use):
    """All the windows take 48 MB."""
    x, weight = small_integers(1, 1, 3 * 2**14 + 255), small_integers(1, 1, 256)
    wanted, options = torch.conv1d(x, weight), (None, [1], [0], [1], False, [0], 1)
    out = device.run(ops.Convolution, x, weight, *options, torch.zeros_like(wanted), 0, out=-2)
    assert torch.equal(out, wanted) and 8 < megabytes_in_use() < 24
