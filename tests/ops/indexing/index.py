import numpy as np
import torch

from harness import (
    BF16,
    BOOL,
    C64,
    C128,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    Out,
    T,
    call,
    data,
    record,
)
from ops.indexing._samples import mask, places

COLON = T(0)
WIDTHS = (U8, F16, F32, F64)


def by_numpy(self, indices, colon=slice(None)):
    keys = [colon if index.shape == (0,) else index.numpy() for index in indices]
    return torch.from_numpy(np.array(torch.atleast_1d(self).numpy()[tuple(keys)]))


def really_empty(self, indices):
    return by_numpy(self, indices, colon=np.zeros(0, dtype=np.int64))


def ints(*values):
    return data(list(values), dtype=I64)


def flags(*values):
    return data(list(values), dtype=BOOL)


INTEGER_SAMPLES = [
    lambda i, n, kind=(I32, I64): call(T(37, n), [places(i, 1, within=37, wraps=True, dtype=kind)]),
    lambda i, m: call(T(m, 41), [COLON, places(i + 1, within=41, wraps=True)]).on(*WIDTHS),
    lambda i, j: call(T(9, 7), [places(i, 1, within=9), places(j + 1, within=7, dtype=I32)]).on(
        F32
    ),
    lambda i: call(T(9, 7), [places(i + 1, within=9), places(i + 1, within=7)]).on(*WIDTHS),
    # Adjacent indexed axes stay in place; separated ones go first.
    call(T(2, 5, 6, 3), [COLON, places(4, 1, within=5), places(7, within=6)]).on(F32),
    call(T(2, 5, 3, 6), [COLON, places(4, within=5), COLON, places(4, within=6)]).on(F32),
    call(T(5, 3, 6, 2), [places(7, 1, within=5), COLON, places(4, within=6)]).on(F32),
    call(T(*[2] * 8), [places(3, within=2, wraps=True)] * 8).on(F16),
    call(T(5), [places(*[2] * 8, within=5)]).on(F16),
    call(T(3, 4), [COLON, T(0, dtype=I64)]).on(F32),
    call(T(3, 4), []).on(F32),
    call(T(3, 4), [COLON, places(within=4)]).on(F32),
    call(T(), [ints(0, -1, 0)]).on(F32),
    call(T(3, 70000, order=(0, 1)), [ints(2, 0)], out=Out(order=(0, 1))).on(F32),
    call(T(5, 40000, order=(0, 1)), [COLON, places(300, within=40000)]).on(F32),
    lambda n=(1, 3, 40): call(T(20000, n), [places(3000, within=20000)]).on(F16),
    call(T(3, 50), [COLON, places(70000, within=50)]).on(I8),
    call(T(300, 200), [places(30000, within=300), places(30000, within=200)]).on(F32),
    call(data([[1, 2, 3, 4], [5, 6, 7, 8]]), [ints(0), ints(2)]).on(F32).gives([3]),
]

MASK_SAMPLES = [
    lambda m, n, share=(0.02, 0.5, 1): call(T(m, n), [mask(m, n, share=share)]).on(*WIDTHS),
    lambda share=(0.001, 0.5, 1): call(
        T(70001, order=(0,)), [mask(70001, share=share, order=(0,))], out=Out(order=(0,))
    ).on(*WIDTHS),
    lambda m, n: call(T(m + 1, n), [mask(m + 1)]).on(F16, F32),
    lambda m, n: call(T(m, 5, 7, n), [COLON, mask(5, 7)]).on(F32),
    call(T(300, 210), [mask(300, 210)]).on(F32),
    call(T(3, 40000), [COLON, mask(40000)]).on(F32),
    call(T(900, 17), [COLON, mask(17)]).on(F32),
    call(T(4, 5), [mask(4, 5, true=0)]).on(F32),
    call(T(), [flags(True)]).on(F32),
    call(T(), [flags(False)]).on(F32),
    lambda true=(0, 1, 4): call(T(6, 3, 4, 2), [mask(6, true=true), mask(3, 4, true=true)]).on(F32),
    lambda true=(1, 4): call(T(6, 2, 7), [mask(6, true=true), COLON, places(3, 4, within=7)]).on(
        F32
    ),
    call(T(6, 7), [places(3, 1, within=6), mask(7, true=5)]).on(F32),
    call(T(6, 7), [mask(6, true=1), mask(7, true=5)]).on(F32),
    call(T(6, 7), [mask(6, true=1), mask(7, true=0)]).on(F32),
    call(T(90, 200, 3), [mask(90, 200), ints(-1)]).on(F32),
]

EMPTY_SAMPLES = [
    call(T(3, 4), [T(0, dtype=I64)]).judged(reference=really_empty),
    call(T(3, 4), [T(0, dtype=I32), ints(1)]).judged(reference=really_empty),
    call(T(0, 4), [T(0, dtype=BOOL)]),
    call(T(3, 4), [COLON, T(0, dtype=I64)], out=Out(3, 0)).gives(torch.zeros(3, 0)),
]

FAULTS = [
    call(T(2, 0), [ints(3)], out=Out(1, 0)).faults("holds 3 at position 0"),
    call(T(2, 4), [ints(0), ints(4)], out=Out(1)).faults("indices[1] holds 4 at position 0"),
    call(T(2, 4), [ints(1, -3, 2)], out=Out(3, 4)).faults("holds -3 at position 1"),
    call(T(2, 4), [ints(0, 0, 9), ints(0, 7, 0)], out=Out(3)).faults("indices[1] holds 7"),
    call(T(2), [ints(*[0] * 20, -(2**63), *[2**63 - 1] * 20)], out=Out(41)).faults("position 20"),
    call(T(2), [ints(*[0] * 50000, 2**32, 5)], out=Out(50002)).faults("position 50000"),
    call(T(9, 4), [COLON, ints(0, 4, 1)], out=Out(9, 3)).faults("holds 4 at position 1"),
    call(T(0, 4), [ints(0)], out=Out(1, 4)).faults("axis of size 0"),
    call(T(6), [mask(6, true=4)], out=Out(3)).faults("indices[0] has 4 true elements"),
    call(T(6), [mask(6, true=1)], out=Out(3)).faults("needs 3"),
    call(T(6), [mask(6, true=2)], out=Out(0)).faults("needs 0"),
    call(T(6, 7), [mask(6, true=3), mask(7, true=2)], out=Out(3)).faults("indices[1] has 2"),
    call(T(6, 7), [mask(6, true=1), mask(7, true=1)], out=Out(3)).faults("has 1 true"),
    call(T(6, 7), [mask(6, true=3), ints(0, 1)], out=Out(2)).faults("has 3 true"),
]

REFUSALS = [
    call(T(3), [ints(0)], out=Out(1, dtype=F16)).rejected("out has dtype FLOAT16"),
    call(T(3, dtype=C64), [ints(0)], out=Out(1, dtype=C64))
    .under(soc="Ascend910B3")
    .rejected("self cannot have dtype COMPLEX64"),
    call(T(3), [data(True, BOOL)], out=Out(1, 3)).rejected("mask of rank 0"),
    call(T(3), [T(2)], out=Out(2)).rejected("indices[0] has dtype FLOAT"),
    call(T(3), [T(3, dtype=U8)], out=Out(3)).rejected("indices[0] has dtype UINT8"),
    call(T(3), [ints(0), ints(0)], out=Out(1)).rejected("the length of indices is 2"),
    call(T(), [ints(0), ints(0)], out=Out(1)).rejected("the length of indices is 2"),
    call(T(3, 4), [ints(0), mask(4, 2)], out=Out(1)).rejected("indices[1] reaches axis 2"),
    call(T(3, 4), [mask(4)], out=Out(1, 4)).rejected("mask of shape [4]; expected [3]"),
    call(T(3, 4), [ints(0, 1), ints(0, 1, 2)], out=Out(3)).rejected("does not broadcast"),
    call(T(3, 4), [ints(0, 1)], out=Out(2, 5)).rejected("expected [2, 4]"),
    call(T(3, 4), [ints(0, 1)], out=Out(8)).rejected("expected rank 2"),
    call(T(3, 4), [COLON], out=Out(0, 4)).rejected("expected [3, 4]"),
    call(T(3), [mask(3)], out=Out(4)).rejected("no mask can have 4"),
    call(T(2, 2), [places(*[1] * 8, within=2)], out=Out(2)).rejected("expected rank 9"),
]

record(
    "Index",
    reference=lambda self, indices: by_numpy(self, indices),
    ulps=0,
    big=call(T(37, 300), [places(900, within=37)]),
    peer=lambda self, indices: self.index_select(0, indices[0]),
    timed=call(T(5000, 1024), [places(1024, within=5000)]),
    samples=[
        *INTEGER_SAMPLES,
        *MASK_SAMPLES,
        *(sample.on(F32) for sample in EMPTY_SAMPLES + FAULTS + REFUSALS),
        lambda soc=("Ascend910A", "Ascend310P3"): (
            call(T(3), [ints(0)]).on(BF16).under(soc=soc).rejected("BF16")
        ),
        call(T(3), [ints(0)]).on(BF16).under(soc="Ascend910B3"),
    ],
)


def index_put(selfRef, indices, values, accumulate):
    result = torch.atleast_1d(selfRef).numpy()
    keys = tuple(slice(None) if index.dtype == F64 else index.numpy() for index in indices)
    if accumulate:
        np.add.at(result, keys, values.numpy())
    else:
        result[keys] = values.numpy()
    return torch.from_numpy(result).reshape(selfRef.shape)


ROWS = {"order": (0, 1)}
SKIP = T(0, dtype=F32)

record(
    "IndexPutImpl",
    dtypes=(F32, BF16, I64, BOOL, C128),
    reference=index_put,
    ulps=8,
    scale=10,
    samples=[
        lambda i, n, accumulate=(True, False): call(
            T(300, n, **ROWS), [places(i + 1, within=300, wraps=True)], T(i + 1, n), accumulate
        ),
        lambda accumulate=(False, True): call(
            T(3, 5, 6, 2),
            [SKIP, places(4, 1, within=5), places(7, within=6)],
            T(4, 1, 2),
            accumulate,
        ),
        call(T(5, 3, 6), [places(2, 3, within=5), SKIP, places(3, within=6)], T(), True),
        call(T(9, 40, **ROWS), [places(5, 6, within=9, wraps=True)], T(40, order=(0,)), True),
        call(T(3, 4), [places(within=3)], T(1, 1, 4)).on(F32),
        call(T(3, 4), [], T(4), True).on(F32),
        call(T(3), [T(0, dtype=I64)], T()).on(F32, I64),
        call(T(2, 3), [T(0, dtype=I64), T(0, dtype=I64)], T())
        .on(I64)
        .judged(reference=lambda selfRef: selfRef, scale=0),
        call(data([[1, 2], [3, 4]]), [T(0, dtype=I64), ints(1)], data(9))
        .on(I64)
        .gives([[1, 9], [3, 9]]),
        call(T(3, 4), [ints(0, 3)], T(4)).on(F32).faults("indices[0] holds 3 at position 1"),
        call(T(3, 4), [data([[0], [3]], I64), ints(0, 1)], T())
        .on(F32)
        .faults("indices[0] holds 3"),
        call(T(3, 4), [mask(3)], T(4)).on(F32).rejected("holds a mask"),
        call(T(3, 4), [ints(0, 1)], T(3)).on(F32).rejected("does not broadcast to [2, 4]"),
    ],
)
