"""Attention in training, and decoding from a paged cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

import foothill

from ..case import DTYPE_LABELS, Case, Compiled, Route, Workload, dims, random

NO_WINDOW = 2**31 - 1
UPPER_CAUSAL = 2
PAGE = 128


def in_order(operator: str, **given: Any) -> list[Any]:
    """The operator's arguments, with null or 0 for those that are not given."""
    parameters = getattr(foothill.ops, operator).parameters
    return [given.get(p.name, None if p.c_type.endswith("*") else 0) for p in parameters]


def training_arguments(
    sizes: Sequence[int], causal: bool, dtype: torch.dtype
) -> tuple[list[torch.Tensor], dict[str, Any]]:
    """Models pass views of [batch, positions, heads, size], as their projections leave them."""
    batch, heads, length, size = sizes
    inputs = [random(batch, length, heads, size, dtype=dtype).transpose(1, 2) for _ in range(3)]
    return inputs, dict(zip(("query", "key", "value"), inputs, strict=True)) | {
        "attenMask": torch.ones(2048, 2048, dtype=torch.bool).triu(1) if causal else None,
        "sparseMode": UPPER_CAUSAL if causal else 0,
        "scale": size**-0.5,
        "keepProb": 1.0,
        "preTokens": NO_WINDOW,
        "nextTokens": NO_WINDOW,
        "headNum": heads,
        "inputLayout": "BNSD",
        "softmaxMax": torch.empty(batch, heads, length, 8),
        "softmaxSum": torch.empty(batch, heads, length, 8),
    }


def product_work(sizes: Sequence[int], causal: bool) -> float:
    batch, heads, length, size = sizes
    return batch * heads * length * length * size * (1 if causal else 2)


def forward(sizes: Sequence[int], causal: bool, dtype: torch.dtype) -> Workload:
    inputs, given = training_arguments(sizes, causal, dtype)
    attend = partial(scaled_dot_product_attention, is_causal=causal)
    peers: dict[str, Route] = {"PyTorch": partial(attend, *inputs)}
    if dtype != torch.float32:
        query, key, value = inputs
        peers["PyTorch in FP32"] = lambda: attend(query.float(), key.float(), value.float()).to(
            dtype
        )
    arguments = in_order("FlashAttentionScore", **given, attentionOut=random(*sizes, dtype=dtype))
    return Workload(arguments, peers, 2 * product_work(sizes, causal), "fp32")


def backward(sizes: Sequence[int], causal: bool, dtype: torch.dtype) -> Workload:
    inputs, given = training_arguments(sizes, causal, dtype)
    out, lse = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(*inputs, 0.0, causal)
    given["softmaxMax"][:], given["softmaxSum"][:] = lse[..., None], 1
    dy = torch.randn_like(out)
    kernel = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward
    peers: dict[str, Route] = {"PyTorch": partial(kernel, dy, *inputs, out, lse, 0.0, causal)}
    if dtype != torch.float32:
        peers["PyTorch in FP32"] = lambda: tuple(
            grad.to(dtype)
            for grad in kernel(*(x.float() for x in (dy, *inputs, out)), lse, 0.0, causal)
        )
    grads = {name: random(*sizes, dtype=dtype) for name in ("dq", "dk", "dv")}
    arguments = in_order("FlashAttentionScoreGrad", **given, **grads, dy=dy, attentionIn=out)
    return Workload(arguments, peers, 5 * product_work(sizes, causal), "fp32")


def paged_decode(sizes: Sequence[int], dtype: torch.dtype) -> Workload:
    """Lengths run from half of `longest` up to it, and pages are dealt out at random."""
    batch, longest, heads, key_heads, size = sizes
    lengths = torch.linspace(longest, longest // 2, batch).long().tolist()
    table = torch.randperm(batch * -(-longest // PAGE)).view(batch, -1)
    keys, values = (random(table.numel(), PAGE, key_heads, size, dtype=dtype) for _ in range(2))
    query = random(batch, key_heads, heads // key_heads, size, dtype=dtype)
    shown = (torch.arange(table.shape[1] * PAGE) < torch.tensor(lengths)[:, None])[:, None, None]

    def gathered(cache: torch.Tensor, pages: torch.Tensor, work: torch.dtype) -> torch.Tensor:
        rows = cache.index_select(0, pages.flatten()).view(len(pages), -1, key_heads, size)
        return rows.transpose(1, 2).to(work)

    def together(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        key, value = (gathered(cache, table, dtype) for cache in (keys, values))
        return scaled_dot_product_attention(query, key, value, attn_mask=shown)

    def apart(work: torch.dtype) -> torch.Tensor:
        results = []
        for b, length in enumerate(lengths):
            pages = table[b : b + 1, : -(-length // PAGE)]
            key, value = (gathered(cache, pages, work)[:, :, :length] for cache in (keys, values))
            results.append(scaled_dot_product_attention(query[b : b + 1].to(work), key, value))
        return torch.cat(results).to(dtype)

    peers: dict[str, Route] = {
        "PyTorch, padded": partial(together, query, keys, values),
        "PyTorch, by sequence": partial(apart, dtype),
        "torch.compile": Compiled(together, (query, keys, values)),
    }
    if dtype != torch.float32:
        peers["PyTorch in FP32"] = partial(apart, torch.float32)
    arguments = in_order(
        "FusedInferAttentionScoreV3",
        query=query.view(batch, 1, -1),
        key=[keys.flatten(2)],
        value=[values.flatten(2)],
        blockTable=table.int(),
        blockSize=PAGE,
        seqLengthsKv=lengths,
        numHeads=heads,
        numKvHeads=key_heads,
        scale=size**-0.5,
        layout="BSH",
        attentionOut=random(batch, 1, heads * size, dtype=dtype),
    )
    return Workload(arguments, peers, 2 * sum(lengths) * keys[0, 0].nbytes)


def training_cases(
    shapes: Sequence[tuple[Sequence[int], bool]], dtypes: Sequence[torch.dtype]
) -> Iterator[Case]:
    passes: dict[str, Callable[..., Workload]] = {"": forward, "Grad": backward}
    for suffix, workload in passes.items():
        for dtype in dtypes:
            for sizes, causal in shapes:
                label = f"{DTYPE_LABELS[dtype]} {dims(*sizes)}{' causal' * causal}"
                prepare = partial(workload, sizes, causal, dtype)
                yield Case(f"FlashAttentionScore{suffix}", label, prepare, target=1.3)


def decoding_case(sizes: Sequence[int], dtype: torch.dtype) -> Case:
    label = f"{DTYPE_LABELS[dtype]} paged {dims(*sizes)}"
    prepare = partial(paged_decode, sizes, dtype)
    return Case("FusedInferAttentionScoreV3", label, prepare, target=1.5, share_target=0.8)


def cases() -> Iterator[Case]:
    """The shapes of BERT, ViT and GPT-2; then of Llama 3 and SmolLM2, whose pages outgrow L3."""
    shapes = (((8, 12, 128, 64), False), ((4, 12, 197, 64), False), ((1, 12, 1024, 64), True))
    yield from training_cases(shapes, (torch.float32, torch.bfloat16))
    for dtype in (torch.float32, torch.bfloat16):
        for sizes in ((16, 2048, 32, 8, 128), (192, 1024, 9, 3, 64)):
            yield decoding_case(sizes, dtype)


def sweep() -> Iterator[Case]:
    shapes = (((3, 5, 77, 80), True), ((1, 2, 1500, 128), False), ((16, 8, 20, 32), False))
    yield from training_cases(shapes, (torch.float32, torch.float16))
    yield decoding_case((5, 777, 12, 12, 80), torch.float16)
