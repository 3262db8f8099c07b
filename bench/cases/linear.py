"""The products of linear layers: plain, in INT8, and in groups for a mixture of experts."""

from collections.abc import Iterator
from functools import partial

import torch

from ..case import DTYPE_LABELS, Case, Compiled, Route, Workload, dims, random

FP32, BF16 = torch.float32, torch.bfloat16


def codes(*shape: int) -> torch.Tensor:
    return torch.randint(-128, 128, shape, dtype=torch.int8)


def limited(
    arguments: tuple[object, ...], peers: dict[str, Route], rows: int, weight: torch.Tensor
) -> Workload:
    """`rows` meet each weight. A few are limited by reading the weights."""
    if rows <= 8:
        return Workload(arguments, peers, weight.nbytes)
    return Workload(
        arguments, peers, 2 * rows * weight.numel(), "fp32" if weight.dtype == FP32 else "bf16"
    )


def linear(m: int, k: int, n: int, dtype: torch.dtype, transposed: str) -> Workload:
    """A layer's result has B transposed, its input's gradient neither, and its weight's A."""
    x = random(k, m, dtype=dtype).T if "A" in transposed else random(m, k, dtype=dtype)
    weight = random(n, k, dtype=dtype).T if "B" in transposed else random(k, n, dtype=dtype)
    bias, out = random(n, dtype=dtype), random(m, n, dtype=dtype)
    peers: dict[str, Route] = {"PyTorch": lambda: torch.addmm(bias, x, weight, out=out)}
    onednn = torch.ops.mkldnn._linear_pointwise
    peers["PyTorch's oneDNN"] = lambda: onednn(x, weight.T, bias, "none", [], "")
    return limited((bias, x, weight, 1.0, 1.0, out, 0), peers, m, weight)


def int8(m: int, k: int, n: int, transposed: str) -> Workload:
    """oneDNN's quantised layer has weights that it laid out beforehand, and one scale for x."""
    x, weight = codes(m, k), codes(n, k).T if transposed else codes(k, n)
    row_scale, scale, out = torch.ones(m), torch.rand(n) / 1024, random(m, n, dtype=BF16)
    unsigned, zeros = (x.int() + 128).to(torch.uint8), torch.zeros(n, dtype=torch.int64)
    laid_out = torch.ops.onednn.qlinear_prepack(weight.T.contiguous(), [m, k])

    def scaled(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return (torch._int_mm(x, weight) * scale * row_scale[:, None]).to(BF16)

    peers: dict[str, Route] = {
        "PyTorch _int_mm": lambda: out.copy_(torch._int_mm(x, weight) * scale),
        "torch.compile": Compiled(scaled, (x, weight)),
        "PyTorch's oneDNN": lambda: torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, laid_out, scale, zeros, None, 1.0, 0, BF16, "none", [], ""
        ),
    }
    arguments = (x, weight, row_scale, scale, *[None] * 5, False, False, 0, out)
    return limited(arguments, peers, m, weight)


def grouped(experts: int, m: int, k: int, n: int, dtype: torch.dtype) -> Workload:
    sizes = torch.randint(experts, [m]).bincount(minlength=experts)
    x, weight = random(m, k, dtype=dtype), random(experts, k, n, dtype=dtype)
    out, listed, ends = random(m, n, dtype=dtype), sizes.tolist(), sizes.cumsum(0).int()
    parts = list(zip(torch.split(x, listed), weight, torch.split(out, listed), strict=True))
    parts = [part for part in parts if len(part[0])]

    def loop() -> torch.Tensor:
        for rows, matrix, results in parts:
            torch.mm(rows, matrix, out=results)
        return out

    def by_onednn() -> torch.Tensor:
        layer = torch.ops.mkldnn._linear_pointwise
        return torch.cat([layer(rows, matrix.T, None, "none", [], "") for rows, matrix, _ in parts])

    def each(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return torch.cat([rows @ weight[i] for i, rows in enumerate(torch.split(x, listed))])

    peers: dict[str, Route] = {
        "PyTorch mm for each": loop,
        "PyTorch's oneDNN for each": by_onednn,
        "torch.compile": Compiled(each, (x, weight)),
        "PyTorch _grouped_mm": lambda: torch._grouped_mm(x, weight, ends),
    }
    arguments = (
        [x],
        [weight],
        *[None] * 6,
        sizes,
        *[None] * 3,
        3,
        0,
        1,
        0,
        None,
        [out],
        None,
        None,
    )
    return limited(arguments, peers, m // experts, weight)


def linear_case(shape: tuple[int, int, int], dtype: torch.dtype, transposed: str) -> Case:
    label = f"{DTYPE_LABELS[dtype]} {dims(*shape)}" + f", {transposed} transposed" * bool(
        transposed
    )
    return Case(
        "Addmm", label, partial(linear, *shape, dtype, transposed), needs_bf16=dtype == BF16
    )


def int8_case(shape: tuple[int, int, int], transposed: str) -> Case:
    label = f"INT8 {dims(*shape)}" + ", B transposed" * bool(transposed)
    return Case("QuantMatmulV5", label, partial(int8, *shape, transposed), needs_bf16=True)


def cases() -> Iterator[Case]:
    for m in (1, 128, 1024):
        yield linear_case((m, 768, 3072), FP32, "B")
    for m in (1, 16, 64, 1024):
        yield int8_case((m, 2048, 2048), "B")
    for dtype in (FP32, BF16):
        for shape in ((16, 64, 1024, 768), (8, 1024, 1024, 768)):
            label = f"{DTYPE_LABELS[dtype]} {dims(*shape)}"
            yield Case(
                "GroupedMatmulV5",
                label,
                partial(grouped, *shape, dtype),
                1.2,
                needs_bf16=dtype == BF16,
            )


def sweep() -> Iterator[Case]:
    for m in (1, 4, 12, 32, 197, 1024):
        for transposed in ("B", ""):
            yield int8_case((m, 2048, 2048), transposed)
            for dtype in (FP32, BF16):
                yield linear_case((m, 768, 3072), dtype, transposed)
    for dtype in (FP32, BF16):
        yield linear_case((512, 3072, 768), dtype, "B")
        yield linear_case((768, 512, 3072), dtype, "A")
