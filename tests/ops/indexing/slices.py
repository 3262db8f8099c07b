import numpy as np
import torch

from harness import ABS, BF16, BOOL, C64, F16, F32, I32, I64, Out, T, call, data, opinfo, record
from ops.indexing._samples import places


def take(self, dim, index):
    return torch.from_numpy(np.array(np.take(torch.atleast_1d(self).numpy(), index.numpy(), dim)))


def index_copy(self, dim, index, source):
    """One slice at a time, because PyTorch leaves the order of duplicates open."""
    result = torch.atleast_1d(self)
    slices = torch.atleast_1d(source).movedim(dim, 0)
    for place, value in zip(index.reshape(-1).tolist(), slices, strict=True):
        result.select(dim, place).copy_(value)
    return result


def ints(*values):
    return data(list(values), dtype=I64)


SELECTIONS = [
    lambda i, n, kind=(I32, I64): call(T(11, n), 0, places(i, within=11, dtype=kind)),
    lambda m, i, dim=(1, -1): call(T(m, 7, 7), dim, places(i, within=7)).on(F16, F32),
    call(T(), 0, ints(0)).on(F32),
    call(T(3, 4), 1, places(within=4)).on(F32),
    call(T(3, 4), 0, ints(0, 3), out=Out(2, 4)).on(F32).faults("index holds 3 at position 1"),
    call(T(3, 4), 0, ints(-1), out=Out(1, 4)).on(F32).faults("holds -1"),
    call(T(2, 0), 0, ints(3), out=Out(1, 0)).on(F32).faults("holds 3"),
    call(T(3, 4), 2, ints(0)).on(F32).rejected("dim is 2"),
    call(T(3, 4), 0, ints(0, 1), out=Out(2, 3)).on(F32).rejected("expected [2, 4]"),
    call(T(3), 0, ints(0), out=Out(dtype=F16)).on(F32).rejected("out has dtype"),
]

BIG = call(T(37, 300), 0, places(900, within=37))

record("IndexSelect", reference=take, peer=torch.index_select, ulps=0, big=BIG, samples=SELECTIONS)

record(
    "GatherV2",
    reference=take,
    big=BIG,
    ulps=0,
    dtypes=(F16, F32),
    peer=torch.index_select,
    samples=[
        *SELECTIONS,
        lambda i, j: call(T(3, 9, 5), 1, places(i, j, within=9)),
        call(T(2, 2), 0, places(*[1] * 8, within=2), out=Out(2)).rejected("result of rank 9"),
    ],
)

record(
    "Embedding",
    reference=lambda weight, indices: weight[indices],
    big=call(T(37, 300), places(30, 30, within=37)),
    ulps=0,
    dtypes=(F16, F32),
    peer=torch.embedding,
    samples=[
        lambda i, j, n: call(T(50, n), places(i, j, within=50)),
        call(T(5, 3), places(within=5, dtype=I32)),
        call(T(5, 3), ints(5), out=Out(1, 3)).faults("indices holds 5"),
        call(T(2, 0), ints(3), out=Out(1, 0)).faults("indices holds 3"),
    ],
)

record(
    "IndexCopy",
    inplace=True,
    alias="self",
    reference=index_copy,
    ulps=0,
    peer=torch.index_copy,
    timed=lambda m, n: call(T(2 * m, n), 0, data(torch.randperm(2 * m)[:m], I64), T(m, n)),
    samples=[
        opinfo("index_copy"),
        lambda i, n, kind=(I32, I64): call(T(11, n), 0, places(i, within=11, dtype=kind), T(i, n)),
        lambda m, i: call(T(m, 9), -1, places(i, within=9), T(m, i)).on(F16, F32),
        lambda i: call(T(500, 1), 0, places(i, within=500), T(i, 1)).on(F16),
        # Each way of sharing the work among threads, with many duplicates.
        call(T(9, 300, order=(0, 1)), 0, places(900, within=9), T(900, 300, order=(0, 1))).on(F32),
        call(T(2, 30000, order=(0, 1)), 0, ints(1, 0, 1), T(3, 30000, order=(0, 1))).on(F32),
        call(T(40, 9, order=(0, 1)), 1, places(900, within=9), T(40, 900, order=(0, 1))).on(F32),
        call(T(), 0, ints(0), T()).on(F32),
        call(data([1, 2, 3]), 0, ints(2, 0, 2), data([7, 8, 9])).on(F32).gives([8, 2, 9]),
        call(T(3, 4), 0, ints(0, 3), T(2, 4)).on(F32).faults("index holds 3 at position 1"),
        call(T(3, 4), 0, ints(-1), T(1, 4)).on(F32).faults("holds -1"),
        call(T(3, 4), 0, ints(0, 1), T(1, 4)).on(F32).rejected("source has shape [1, 4]"),
        call(T(3, 4), 0, ints(0), T(1, 4, dtype=F16)).on(F32).rejected("source has dtype"),
    ],
)

record(
    "IndexFillTensor",
    inplace=True,
    alias="self",
    reference=lambda self, dim, index, value: self.index_fill(
        dim, torch.tensor(index, dtype=I64), value
    ),
    ulps=0,
    samples=[
        lambda m, n, dim=(0, -1): call(T(m + 5, 3, n + 5), dim, [4, -5, 2, 4], 1),
        call(T(3, 4), 1, [], 2.5).on(F32),
        call(T(), 0, [0], 2.5).on(F32),
        call(T(3, 4), 0, [0, 3], 1).on(F32).rejected("index[1] is 3"),
        call(T(3, 4), 0, [-(2**63)], 1).on(F32).rejected("out of range"),
    ],
)

record(
    "IndexFill",
    inplace=True,
    alias="self",
    dtypes=(F32, F16, I64, C64),
    reference=lambda self, dim, index, value: self.index_fill(dim, index, value),
    ulps=0,
    samples=[
        lambda m, n, dim=(0, -1): call(T(m + 5, n + 5), dim, places(4, within=5, wraps=True), 1),
        call(T(), 0, places(within=1, dtype=I32), 2),
        call(T(3, 4), 0, ints(0, 3), 1, out=Out(3, 4)).on(F32).faults("index holds 3"),
    ],
)

ROWS = {"order": (0, 1)}

record(
    "IndexAdd",
    alias="self",
    dtypes=(F32, BF16, I32, C64),
    reference=lambda self, dim, index, source, alpha: self.index_add(
        dim, index, source, alpha=alpha
    ),
    ulps=8,
    scale=ABS,
    samples=[
        lambda i, n, alpha=(1, -3): call(
            T(200, n, **ROWS), 0, places(i, within=200), T(i, n, **ROWS), alpha, out=Out(**ROWS)
        ),
        lambda dim=(0, 1, 2), alpha=(1, 3): call(
            T(9, 9, 9), dim, places(9, within=4), T(9, 9, 9), alpha
        ),
        call(T(3), 0, places(5, within=3), T(5), 1).on(BOOL).judged(scale=0),
        call(T(), 0, places(within=1), T(), 2).on(F32),
        call(T(3, 9), 0, ints(0, -1), T(2, 9), 2, out=Out(3, 9)).on(F32).faults("index holds -1"),
        call(T(3, 4), 0, ints(0), T(2, 4), 1, out=Out(3, 4)).on(F32).rejected("source has shape"),
    ],
)


def coalesce(uniqueLen, uniqueIndices, indices, values):
    count = len(uniqueLen)
    merged = indices.new_zeros(count, indices.shape[1]).index_put((uniqueIndices,), indices)
    return merged, values.new_zeros(count, *values.shape[1:]).index_add(0, uniqueIndices, values)


def entries(i, n):
    where = torch.arange(i) * 5 % 7
    coordinates = torch.stack((where // 3, where % 3), 1)
    return call(T(7, dtype=I32), data(where, I32), data(coordinates, I32), T(i, n))


record(
    "CoalesceSparse",
    dtypes=(F32, I32),
    reference=coalesce,
    out_dtype={"newIndices": I32},
    ulps=16,
    scale=ABS,
    samples=[entries],
)

record(
    "IndexAddV2",
    dtypes=(F32, BF16),
    reference=lambda self, dim, index, source, alpha: self.index_add(
        dim, index, source, alpha=alpha
    ),
    ulps=8,
    scale=ABS,
    samples=[lambda i, n: call(T(200, n), 0, places(i, within=200), T(i, n), 2)],
)

record(
    "GatherV3",
    dtypes=(F32, F16),
    reference=lambda self, dim, index: take(self, dim, index),
    peer=lambda self, index: torch.embedding(self, index),
    ulps=0,
    samples=[
        lambda i, n: call(T(50, n), 0, places(i, 3, within=50), 0, 1),
        call(T(5, 3), 0, ints(0), 1, 1).rejected("batchDims"),
    ],
    big=call(T(50, 300), 0, places(400, 3, within=50), 0, 1),
)


def scatter_nd(varRef, indices, updates):
    varRef.numpy()[tuple(indices.movedim(-1, 0).numpy())] = updates.numpy()
    return varRef


record(
    "ScatterNdUpdate",
    dtypes=(F32, F16, I64),
    reference=scatter_nd,
    peer=lambda varRef, indices, updates: varRef.index_put_(indices.unbind(-1), updates),
    ulps=0,
    samples=[
        lambda i, n: call(T(30, 30, n), places(i, 2, within=30), T(i, n)),
        call(T(4, 5), places(2, 3, 2, within=4, dtype=I32), T(2, 3)),
        call(T(4, 5), places(1, within=4), T(5)),
        call(T(4, 5), data([[0], [4]], I64), T(2, 5)).faults("indices holds 4"),
        call(T(4), places(2, 2, within=4), T(2)).rejected("last size of indices is 2"),
    ],
)
