import math

import torch

from harness import (
    BF16,
    BOOL,
    C32,
    C64,
    C128,
    E4M3,
    E5M2,
    E8M0,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    INTS,
    SPECIAL,
    U16,
    U32,
    U64,
    Out,
    T,
    call,
    data,
    record,
)
from ops.elementwise._samples import FLOATING

REAL = (*FLOATING, E4M3, E5M2, *INTS, U16, U32, U64, BOOL)


def cast(source, to):
    return call(source, to, out=Out(dtype=to))


def converted(values, to):
    if to == BOOL:
        return values != 0
    return values.real if values.is_complex() and not to.is_complex else values


record(
    "Cast",
    dtypes=REAL,
    reference=converted,
    ulps=0,
    samples=[
        lambda m, n: cast(T(m, n), F16).on(F32, BF16),
        lambda n, to=REAL: cast(T(n, values=(0, 120)), to),
        lambda n, to=(*FLOATING, E5M2, BOOL): cast(T(n, values=SPECIAL), to).on(*FLOATING),
        lambda n, to=(*INTS, BOOL): cast(T(n, values=SPECIAL), to).on(*INTS),
        lambda n, to=(C64, C128): cast(T(n), to).on(C64, C128, F32, I8),
        lambda n, to=(F32, F64, BOOL): cast(T(n), to).on(C64, C128),
        cast(data([-1.9, 1e30, -1e30, math.nan]), I32)
        .on(F32, F64)
        .gives([-1, 2**31 - 1, -(2**31), 0]),
        cast(data([2**62 + 1], I64), U64).gives([2**62 + 1]),
        # Each lies just above a tie, which a rounding on the way would turn into one.
        cast(data([1 + 2.0**-11 + 2.0**-40], F64), F16).gives([1 + 2.0**-10]),
        cast(data([2**60 + 2**52 + 1], I64), BF16).gives([2.0**60 + 2.0**53]),
        call(T(3), F16, out=Out(dtype=F32)).rejected("dtype"),
        call(T(2, 3), F16, out=Out(6, dtype=F16)).rejected("shape"),
    ],
)

record(
    "InplaceCopy",
    dtypes=(*REAL, C32, C64, C128),
    reference=lambda selfRef, src: torch.broadcast_to(src, selfRef.shape),
    ulps=0,
    samples=[
        lambda m, n: call(T(m, n), T(m, n)),
        lambda m, n: call(T(m, n), T(m, 1)),
        lambda m, n: call(T(m, n), T(n, dtype=F16)).on(*FLOATING),
        lambda m, n: call(T(m, n), T(m, n, dtype=F32, order=(1, 0))).on(F16, F64),
        lambda n: call(T(n), T((), dtype=I32)).on(F32, I64),
        call(T(()), T(1)).judged(reference=lambda src: src[0]),
        call(T(3), T(2, 3)).rejected("shape"),
        call(data([1.0, 1.0], E8M0), data([0.5, 2.0**100], E8M0)),
        call(T(2), data([0.5, 2.0], E8M0)).rejected("E8M0"),
    ],
)
