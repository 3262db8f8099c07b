"""The products and the attention of a transformer layer, in decoding and in prefill."""

from collections.abc import Iterator
from functools import partial

import torch
from torch.nn.functional import scaled_dot_product_attention

from ..case import DTYPE_LABELS, Case, Route, Workload, dims, has_onednn_kernel, random

FEW_ROWS = 16  # up to here a product is bound by its weights' bandwidth


def linear(m: int, k: int, n: int, dtype: torch.dtype) -> Workload:
    x, weight, out = (random(*shape, dtype=dtype) for shape in ((m, k), (n, k), (m, n)))
    peers: dict[str, Route] = {"PyTorch": lambda: torch.mm(x, weight.T, out=out)}
    if m == 1:
        peers["PyTorch mv"] = partial(torch.mv, weight, x[0], out=out[0])
    if dtype != torch.float32:
        peers["PyTorch in FP32"] = lambda: out.copy_(x.float() @ weight.float().T)
    if has_onednn_kernel(dtype):
        onednn = torch.ops.mkldnn._linear_pointwise
        peers["PyTorch's oneDNN"] = partial(onednn, x, weight, None, "none", [], "")
    arguments = (x, weight.T, out, 0)
    if m <= FEW_ROWS:
        return Workload(arguments, peers)
    return Workload(arguments, peers, 2 * m * k * n, "bf16" if dtype == torch.bfloat16 else "fp32")


def int8_linear(m: int, k: int, n: int) -> Workload:
    x, scale, out = (random(*shape, dtype=torch.bfloat16) for shape in ((m, k), (n,), (m, n)))
    weight = torch.randint(-128, 128, (n, k), dtype=torch.int8)
    peers: dict[str, Route] = {
        "PyTorch": partial(torch.ops.aten._weight_int8pack_mm, x, weight, scale),
        "PyTorch, widened": lambda: torch.mm(x, weight.to(x.dtype).T, out=out).mul_(scale),
    }
    return Workload((x, weight.T, scale, None, None, None, None, 0, out), peers)


def attention(
    m: int, length: int, heads: int, key_heads: int, d: int, dtype: torch.dtype
) -> Workload:
    query, out = (random(1, heads, m, d, dtype=dtype) for _ in range(2))
    key, value = (random(1, key_heads, length, d, dtype=dtype) for _ in range(2))
    hidden = torch.ones(m, length, dtype=torch.bool).triu(1) if m > 1 else None
    attend = partial(scaled_dot_product_attention, key=key, value=value)
    peers: dict[str, Route] = {"PyTorch": partial(attend, query, is_causal=m > 1, enable_gqa=True)}
    if m == 1:
        peers["PyTorch, heads as rows"] = partial(attend, query.view(1, key_heads, -1, d))
    if dtype != torch.float32:
        rows = query.view(1, key_heads, -1, d) if m == 1 else query
        peers["PyTorch in FP32"] = lambda: scaled_dot_product_attention(
            rows.float(), key.float(), value.float(), is_causal=m > 1, enable_gqa=True
        ).to(dtype)
    tensors = (query, [key], [value], None, hidden, *[None] * 19)
    attributes = (heads, d**-0.5, length, length, "BNSD", key_heads, 0, 0, 0, 0, False, 0, 0)
    return Workload((*tensors, *attributes, out, None), peers)


def cases() -> Iterator[Case]:
    for dtype, label in DTYPE_LABELS.items():
        for shape in ((1, 4096, 4096), (8, 2048, 2048), (512, 1024, 1024)):
            yield Case("Mm", f"{label} {dims(*shape)}", partial(linear, *shape, dtype))
    for shape in ((1, 4096, 4096), (256, 1024, 1024)):
        label = f"BF16 INT8 {dims(*shape)}"
        yield Case("WeightQuantBatchMatmulV2", label, partial(int8_linear, *shape))
    for dtype, label in DTYPE_LABELS.items():
        for sizes in ((1, 2048, 32, 8, 128), (512, 512, 12, 4, 64)):
            prepare = partial(attention, *sizes, dtype)
            yield Case("FusedInferAttentionScoreV2", f"{label} {dims(*sizes)}", prepare)


def sweep() -> Iterator[Case]:
    for shape in ((1, 333, 1001), (5, 4097, 77), (19, 700, 900)):
        yield Case("Mm", f"FP32 {dims(*shape)}", partial(linear, *shape, torch.float32))
    for sizes in ((1, 77, 6, 6, 80), (131, 131, 10, 2, 40)):
        prepare = partial(attention, *sizes, torch.float32)
        yield Case("FusedInferAttentionScoreV2", f"FP32 {dims(*sizes)}", prepare)
