import numpy as np
import torch

from harness import (
    ABS,
    BF16,
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    Out,
    T,
    call,
    data,
    record,
)
from ops.indexing._samples import places

REPLACE, ADD, MULTIPLY = range(3)


def scatter(self, dim, index, src, reduce):
    """By NumPy, whose assignments and `at` methods take duplicates in order."""
    result, index = torch.atleast_1d(self).numpy(), torch.atleast_1d(index).numpy()
    source = tuple(np.indices(index.shape))
    target = list(source)
    target[dim] = index
    values = (
        torch.atleast_1d(src).numpy()[source] if torch.is_tensor(src) else result.dtype.type(src)
    )
    if reduce == REPLACE:
        result[tuple(target)] = values
    else:
        (np.add if reduce == ADD else np.multiply).at(result, tuple(target), values)
    return torch.from_numpy(result)


ARITHMETIC = (F16, BF16, F32, F64, I8, I16, I32, I64, BOOL)

record(
    "Scatter",
    dtypes=(*ARITHMETIC, C64),
    inplace=True,
    alias="self",
    reference=scatter,
    ulps=0,
    peer=lambda self, dim, index, src: self.scatter(dim, index, src),
    timed=lambda m, n: call(T(m, n), 1, places(m, n, within=n), T(m, n), REPLACE),
    samples=[
        lambda m, n, kind=(I32, I64): call(
            T(m + 1, 9), 1, places(m, n, within=9, dtype=kind), T(m + 2, n), REPLACE
        ),
        lambda m, n: call(T(9, n), 0, places(m, n, within=9), T(m, n + 1), REPLACE).on(F32),
        call(T(9, 700), 0, places(60, 700, within=9, order=(0, 1)), T(60, 700, order=(0, 1))).on(
            F32
        ),
        lambda dim=(0, 1, -1), reduce=(ADD, MULTIPLY): (
            call(T(4, 4, 4), dim, places(3, 4, 4, within=4), T(4, 5, 6), reduce)
            .on(*ARITHMETIC)
            .judged(ulps=8, scale=ABS)
        ),
        call(T(9000, 3), 1, places(9000, 4, within=3), T(9000, 4), REPLACE).on(F32),
        call(T(), 0, places(within=1), T(), REPLACE).on(F32),
        # FLOAT16 cannot hold 2049, so this fails if each sum is rounded.
        call(data([2048]), 0, data([0, 0], dtype=I64), data([1, 1]), ADD).on(F16).gives([2050]),
        call(T(3), 0, data([1, 3], dtype=I64), T(2)).on(F32).faults("index holds 3 at position 1"),
        call(T(3), 0, places(2, within=3), T(2), 3).on(F32).rejected("reduce is 3"),
        call(T(3), 0, places(2, within=3), T(1)).on(F32).rejected("rank of src"),
        call(T(3, 2), 0, places(2, 3, within=3), T(2, 3)).on(F32).rejected("except on dim"),
        call(T(3), 0, places(2, within=3), T(2, dtype=F16)).on(F32).rejected("src has dtype"),
    ],
)

record(
    "ScatterValue",
    dtypes=(*ARITHMETIC, C64),
    inplace=True,
    alias="self",
    reference=lambda self, dim, index, value, reduce: scatter(self, dim, index, value, reduce),
    ulps=0,
    peer=lambda self, dim, index, value: self.scatter(dim, index, value),
    samples=[
        lambda m, n: call(T(m, 9), -1, places(m, n, within=9), 1, REPLACE),
        lambda reduce=(ADD, MULTIPLY): (
            call(T(5, 4), 0, places(6, 3, within=5), 3, reduce)
            .on(F16, F32, I32)
            .judged(ulps=8, scale=20)
        ),
        call(T(3), 0, data([-1], dtype=I64), 1).on(F32).faults("holds -1"),
    ],
)

record(
    "ScatterAdd",
    dtypes=(F32, F16, I32, BOOL, C64),
    alias="self",
    reference=lambda self, dim, index, src: scatter(self, dim, index, src, ADD),
    peer=torch.scatter_add,
    ulps=8,
    scale=ABS,
    samples=[
        lambda m, n: call(T(m, n + 1), 1, places(m, n, within=n + 1), T(m, n)),
        # Few elements of many, and then an index that is expanded across whole rows.
        call(T(3, 200), -1, places(3, 4, within=2), T(3, 4)),
        call(
            T(6, 41),
            0,
            places(20, 40, within=6, strides=(1, 0)),
            T(20, 40, order=(0, 1)),
            out=Out(order=(0, 1)),
        ),
    ],
)

record(
    "Gather",
    dtypes=(F32, F16, I8, I64, C64),
    reference=lambda self, dim, index: self.gather(dim, index),
    ulps=0,
    samples=[
        lambda m, n, kind=(I64, I32): call(T(m, n + 1), 1, places(m, n, within=n + 1, dtype=kind)),
        lambda dim=(0, 1, -1): call(T(4, 5, 6), dim, places(3, 5, 2, within=4)).on(F32),
        call(T(), 0, places(3, within=1)).on(F32),
        call(T(3), 0, places(within=3)).on(F32),
        call(T(3), 0, data([1, 3], I64), out=Out(2)).on(F32).faults("index holds 3 at position 1"),
        call(T(3, 2), 0, places(2, 3, within=3), out=Out(2, 3)).on(F32).rejected("except on dim"),
    ],
)

FOLDS = (None, "sum", "prod", "amax", "amin", "mean")

record(
    "ScatterReduce",
    inplace=True,
    alias="self",
    dtypes=(F32, BF16, F64, I8, I64),
    reference=lambda self, dim, index, src, reduce, includeSelf: self.scatter_reduce(
        dim, index, src, FOLDS[reduce], include_self=includeSelf
    ),
    ulps=8,
    scale=ABS,
    samples=[
        lambda m, n: call(T(m, n + 1), 1, places(m, n, within=n + 1), T(m, n), ADD, True),
        [
            call(T(5, 4), 0, places(6, 3, within=5), T(6, 4), reduce, includes)
            .on(F32, F16, I8)
            .judged(scale=20)
            for reduce in range(1, 6)
            for includes in (False, True)
        ],
        lambda reduce=(3, 4): call(
            data([1, torch.nan, 1]), 0, data([0, 0, 1], I64), data([torch.nan, 2, 2]), reduce, True
        ).on(F32, F64),
        call(data([200, 3]), 0, data([0, 1], I64), data([5, 130]), 3, True)
        .on(U8)
        .gives([200, 130]),
    ],
)
