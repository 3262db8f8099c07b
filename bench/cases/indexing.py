"""Index and ScatterList."""

from collections.abc import Iterator
from functools import partial

import numpy
import torch

from ..case import Case, Route, Workload, random


def _index(
    source: torch.Tensor,
    indices: list[torch.Tensor | None],
    out: torch.Tensor,
    peers: dict[str, Route],
) -> Workload:
    peers["PyTorch index"] = lambda: torch.ops.aten.index.Tensor_out(source, indices, out=out)
    whole_axis = torch.empty(0, dtype=torch.int64)
    given = [whole_axis if index is None else index for index in indices]
    return Workload((source, given, out), peers, 2 * out.nbytes)


def select(count: int, axis: int, rows: int, columns: int) -> Workload:
    source = random(rows, columns)
    index = torch.randint(source.shape[axis], (count,))
    out = source.index_select(axis, index)
    spread = index.unsqueeze(1 - axis).expand(out.shape)
    peers: dict[str, Route] = {
        "PyTorch index_select": lambda: torch.index_select(source, axis, index, out=out),
        "PyTorch gather": lambda: torch.gather(source, axis, spread, out=out),
    }
    if source.is_cpu:
        arrays = source.numpy(), index.numpy()
        peers["NumPy take"] = partial(numpy.take, *arrays, axis, out.numpy(), "clip")
    return _index(source, [*[None] * axis, index], out, peers)


def points(count: int, side: int) -> Workload:
    source, out = random(side, side), random(count)
    row, column = torch.randint(side, (count,)), torch.randint(side, (count,))
    flat = torch.empty_like(row)

    def take() -> None:
        torch.take(source, torch.add(column, row, alpha=side, out=flat), out=out)

    return _index(source, [row, column], out, {"PyTorch take": take})


def masked(side: int, density: float) -> Workload:
    source, mask = random(side, side), torch.rand(side, side) < density
    out = source[mask]
    peers: dict[str, Route] = {
        "PyTorch masked_select": lambda: torch.masked_select(source, mask, out=out)
    }
    arrays = mask.flatten().numpy(), source.flatten().numpy()
    peers["NumPy compress"] = partial(numpy.compress, *arrays, out=out.numpy())
    peers["NumPy compress, allocating"] = lambda: torch.from_numpy(numpy.compress(*arrays))
    return _index(source, [mask], out, peers)


def cache_update(
    tokens: int, layers: int = 32, heads: int = 8, length: int = 1024, width: int = 128
) -> Workload:
    caches = [random(heads, length, width, dtype=torch.float16) for _ in range(layers)]
    updates = random(layers, heads, tokens, width, dtype=torch.float16)
    starts = torch.randint(length - tokens + 1, (layers,))
    sources = updates.unbind()

    windows = [c.narrow(1, start, tokens) for c, start in zip(caches, starts.tolist(), strict=True)]

    def copy_each() -> None:
        for window, source in zip(windows, sources, strict=True):
            window.copy_(source)

    peers: dict[str, Route] = {
        "PyTorch copy_": copy_each,
        "PyTorch foreach": lambda: torch._foreach_copy_(windows, sources),
    }
    return Workload((caches, starts, updates, None, "update", -2), peers, 2 * updates.nbytes)


def cases() -> Iterator[Case]:
    yield Case("Index", "8192 rows of 50000x1024", partial(select, 8192, 0, 50000, 1024), 1.2)
    yield Case("Index", "2^20 points of 2048x2048", partial(points, 1 << 20, 2048), 3)
    yield Case("Index", "half-true mask on 2048x2048", partial(masked, 2048, 0.5), 8)
    yield Case("Index", "512 columns of 2048x2048", partial(select, 512, 1, 2048, 2048), 2)
    yield Case("ScatterList", "1 token", partial(cache_update, 1), 8)
    yield Case("ScatterList", "256 tokens", partial(cache_update, 256), 1)


def on_gpu() -> Iterator[Case]:
    """Their only target is a share of copy bandwidth."""
    rows = partial(select, 65536, 0, 200000, 2048)
    yield Case("Index", "65536 rows of 200000x2048", rows, 0, 0.8)
    yield Case("ScatterList", "8192 tokens", partial(cache_update, 8192, length=16384), 0, 0.8)


def sweep() -> Iterator[Case]:
    yield Case("Index", "100003 rows of 99991x3", partial(select, 100003, 0, 99991, 3))
    yield Case("Index", "1001 rows of 5003x129", partial(select, 1001, 0, 5003, 129))
    yield Case("Index", "3 columns of 100003x17", partial(select, 3, 1, 100003, 17))
    yield Case("Index", "sparse mask on 1999x1999", partial(masked, 1999, 0.01))
    yield Case("ScatterList", "17 tokens of width 7", partial(cache_update, 17, width=7))
