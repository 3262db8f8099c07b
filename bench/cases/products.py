"""Addbmm and TransposeQuantBatchMatMul."""

from collections.abc import Iterator
from functools import partial

import torch

from ..blas import blas_routes
from ..case import (
    DTYPE_LABELS,
    Case,
    Compiled,
    Route,
    Workload,
    dims,
    has_onednn_kernel,
    random,
    size_in_bytes,
)

FP32, BF16, FP16 = torch.float32, torch.bfloat16, torch.float16
ACL_BF16 = 27


def addbmm(b: int, m: int, k: int, n: int, dtype: torch.dtype, transposed: str = "") -> Workload:
    """`transposed` names the operands, A and B, that are stored column by column."""
    batch1 = random(b, k, m, dtype=dtype).mT if "A" in transposed else random(b, m, k, dtype=dtype)
    batch2 = random(b, n, k, dtype=dtype).mT if "B" in transposed else random(b, k, n, dtype=dtype)
    addend = random(m, n, dtype=dtype)
    out = addend.clone()  # The libraries add to it.

    def fold(compute: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
        return batch1.transpose(0, 1).reshape(m, -1).to(compute), batch2.reshape(-1, n).to(compute)

    def bundled_onednn(compute: torch.dtype) -> torch.Tensor:
        left, right = fold(compute)
        linear = torch.ops.mkldnn._linear_pointwise
        return torch.add(linear(left, right.T, None, "none", [], ""), addend, out=out)

    # Without FP16 or BF16 instructions PyTorch takes minutes; its way round is through FP32.
    is_native = not out.is_cpu or has_onednn_kernel(dtype)
    peers = blas_routes(batch1, batch2, out)
    if is_native or b * m * k * n < 1 << 26:
        peers["PyTorch addbmm"] = lambda: torch.addbmm(addend, batch1, batch2, out=out)
        peers["PyTorch mm"] = lambda: torch.addmm(addend, *fold(dtype), out=out)
    if dtype != FP32:
        peers["PyTorch mm in FP32"] = lambda: torch.add(torch.mm(*fold(FP32)), addend, out=out)
    if out.is_cpu:
        peers["PyTorch's oneDNN"] = partial(bundled_onednn, dtype if is_native else FP32)

    arguments = (addend, batch1, batch2, 1.0, 1.0, out, 0)
    if m == 1:
        row, matrix = batch1.flatten(), batch2.reshape(-1, n).T
        peers["PyTorch addmv"] = partial(torch.addmv, addend[0], matrix, row, out=out[0])
        return Workload(arguments, peers, size_in_bytes(batch1, batch2))
    return Workload(arguments, peers, 2 * b * m * k * n, "bf16" if dtype == BF16 else "fp32")


def quantised(m: int, b: int, k: int, n: int) -> Workload:
    x1, x2 = random(m, b, k, dtype=torch.float8_e4m3fn), random(b, k, n, dtype=torch.float8_e4m3fn)
    row_scale, column_scale, out = torch.rand(m), torch.rand(n), random(m, b, n, dtype=BF16)

    def convert_multiply_scale(compute: torch.dtype) -> torch.Tensor:
        products = torch.bmm(x1.to(compute).transpose(0, 1), x2.to(compute)).transpose(0, 1)
        return out.copy_(products * (row_scale[:, None, None] * column_scale))

    peers: dict[str, Route] = {}
    for compute in (FP32, BF16) if not out.is_cpu or has_onednn_kernel(BF16) else (FP32,):
        peers[f"PyTorch bmm in {DTYPE_LABELS[compute]}"] = partial(convert_multiply_scale, compute)
    peers["torch.compile"] = Compiled(convert_multiply_scale, [compute])
    orders = [1, 0, 2], [0, 1, 2], [1, 0, 2]
    arguments = (x1, x2, None, row_scale, column_scale, ACL_BF16, 0, *orders, 1, out)
    return Workload(arguments, peers, 2 * m * b * k * n, "bf16")


def addbmm_case(
    shape: tuple[int, int, int, int],
    dtype: torch.dtype,
    target: float,
    share: float = 0,
    transposed: str = "",
) -> Case:
    label = f"{DTYPE_LABELS[dtype]} {dims(*shape)}" + (
        f", {transposed} transposed" if transposed else ""
    )
    prepare = partial(addbmm, *shape, dtype, transposed)
    return Case("Addbmm", label, prepare, target, share, needs_bf16=dtype == BF16)


def cases() -> Iterator[Case]:
    for dtype, target in ((FP32, 1.1), (BF16, 1.1), (FP16, 1.3)):
        share = 0.8 if dtype == FP32 else 0
        yield addbmm_case((4, 1024, 1024, 1024), dtype, target, share)
        yield addbmm_case((16, 256, 256, 256), dtype, target, share)
        yield addbmm_case((64, 64, 64, 64), dtype, target)
    yield addbmm_case((32, 1, 512, 1024), FP32, 1.2)
    yield addbmm_case((32, 1, 512, 1024), BF16, 2)
    yield addbmm_case((10, 3, 4, 5), FP32, 4)
    for shape, target, share in (
        ((1, 16, 512, 128), 15, 0),
        ((32, 16, 512, 128), 6, 0),
        ((128, 128, 512, 128), 3, 0),
        ((512, 8, 1024, 1024), 2, 0.75),
    ):
        label, prepare = dims(*shape), partial(quantised, *shape)
        yield Case("TransposeQuantBatchMatMul", label, prepare, target, share, needs_bf16=True)


def on_gpu() -> Iterator[Case]:
    for dtype in (FP32, BF16, FP16):
        yield addbmm_case((4, 4096, 2048, 4096), dtype, 0.95)
    for shape in ((4096, 128, 512, 128), (4096, 8, 4096, 4096)):
        for cores, target in ((False, 1.2), (True, 2)):
            label = dims(*shape) + ", FP8 cores" * cores
            prepare, settings = partial(quantised, *shape), {"cuda_fp8_cores": int(cores)}
            yield Case("TransposeQuantBatchMatMul", label, prepare, target, settings=settings)


def sweep() -> Iterator[Case]:
    """Shapes beside the main rows, where speed might fall off a cliff."""
    for dtype in (FP32, BF16):
        for shape in (
            (3, 1023, 513, 1025),
            (1, 2048, 512, 2048),
            (17, 127, 131, 129),
            (33, 33, 33, 33),
            (8, 7, 1000, 1000),
            (8, 1000, 1000, 7),
            (4, 1000, 1000, 1),
            (2, 1024, 5, 1024),
            (4096, 16, 16, 16),
        ):
            yield addbmm_case(shape, dtype, 1)
        for transposed in ("A", "B", "AB"):
            yield addbmm_case((4, 512, 512, 512), dtype, 1, transposed=transposed)
    for shape in ((3, 7, 511, 129), (65, 3, 1001, 250), (1000, 2, 64, 33)):
        yield Case("TransposeQuantBatchMatMul", dims(*shape), partial(quantised, *shape))
