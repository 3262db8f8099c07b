import math

import torch

from harness import (
    BF16,
    BOOL,
    C64,
    C128,
    E4M3,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    U16,
    U64,
    Out,
    T,
    call,
    data,
    record,
    scalar,
)
from ops.elementwise._samples import FLOATING, NUMBERS

record(
    "InplaceZero",
    reference=lambda selfRef: torch.zeros_like(selfRef),
    samples=[lambda m, n: call(T(m, n)), call(T(()))],
)

record(
    "InplaceOne",
    reference=lambda selfRef: torch.ones_like(selfRef),
    samples=[lambda m, n: call(T(m, n))],
)

record(
    "InplaceFillScalar",
    reference=lambda selfRef, value: torch.full_like(selfRef, value),
    samples=[
        lambda m, n: call(T(m, n), 3),
        lambda n, value=(0.1, -math.inf, math.nan): call(T(n), value).on(*FLOATING),
        lambda n: call(T(n), 1.5).on(C64, C128),
        call(T(2), 2**62 + 1).on(I64),
        call(T(2), -2.9).on(I32).gives([-2, -2]),
        call(T(2), 0.5).on(BOOL).gives([True, True]),
        # Rounding to FLOAT on the way would make this a tie, and so 1.
        call(T(1), 1 + 2.0**-11 + 2.0**-40).on(F16).gives([1 + 2.0**-10]),
    ],
)

record(
    "InplaceFillTensor",
    reference=lambda selfRef, value: value.reshape(()).expand(selfRef.shape),
    samples=[
        lambda m, n: call(T(m, n), T(())),
        lambda n: call(T(n), T(1, dtype=I8)).on(F32, I64),
        call(T(3), T(3)).rejected("value"),
    ],
)

record(
    "InplaceMaskedFillScalar",
    dtypes=(*NUMBERS, BOOL, C64),
    reference=lambda selfRef, mask, value: selfRef.masked_fill(mask != 0, value),
    peer=torch.Tensor.masked_fill_,
    samples=[
        lambda m, n: call(T(m, n), T(m, n, dtype=BOOL), 1),
        lambda m, n: call(T(m, n), T(n, dtype=BOOL), -math.inf).on(*FLOATING),
        lambda m, n: call(T(m, n), T(m, 1, dtype=U8, values=(0, 3)), 2**53 + 1).on(I64),
        call(data([1, 2]), data([True, False], BOOL), 3).on(E4M3, U16, U64, C64).gives([3, 2]),
        call(T(3), T(2, 3, dtype=BOOL), 1).rejected("shape"),
    ],
)

record(
    "InplaceMaskedFillTensor",
    dtypes=(*NUMBERS, BOOL, C64),
    reference=lambda selfRef, mask, value: torch.where(mask, value.reshape(()), selfRef),
    samples=[
        lambda m, n: call(T(m, n), T(m, n, dtype=BOOL), T(())),
        lambda n: call(T(n), T(n, dtype=BOOL), T(1, dtype=I8)).on(F32, I64),
        call(T(3), T(3, dtype=BOOL), T(3)).rejected("value"),
    ],
)


def arange(start, end, step):
    integral = all(isinstance(number, int) for number in (start, end, step))
    return torch.arange(start, end, step, dtype=I64 if integral else F64)


record(
    "Arange",
    dtypes=NUMBERS,
    reference=arange,
    peer=lambda start, end, step, dtypes: torch.arange(start, end, step, dtype=dtypes.out),
    samples=[
        lambda n, step=(1, 3): call(2, n + 2, step),
        lambda n: call(n, 0, -2),
        lambda n: call(0.25, n + 0.25, 0.1).on(*FLOATING),
        call(2**62 + 1, 2**62 + 4, 1).on(I64),
        call(-(2**63), 2**63 - 1, 2**63 - 1, out=Out(3)).on(I64).gives([-(2**63), -1, 2**63 - 2]),
        # A caller that counts in FLOAT finds 100 steps here; in DOUBLE there are 101.
        call(scalar(0, F32), scalar(1, F32), scalar(0.01, F32), out=Out(100))
        .on(F32)
        .gives([0.01 * i for i in range(100)]),
        # The scalars are truncated, and the length may come from them before or after that.
        call(0, 5.5, 1, out=Out(6)).on(I64).gives([0, 1, 2, 3, 4, 5]),
        call(0, 5.5, 1, out=Out(5)).on(I64).gives([0, 1, 2, 3, 4]),
        call(0.5, 5.5, 1.5, out=Out(4)).on(I64, I32).gives([0, 1, 2, 3]),
        call(0, 5, 1, out=Out(4)).rejected("5 elements"),
        call(0, 5, 0, out=Out(4)).rejected("step"),
        call(0, 5, -1, out=Out(0)).rejected("step"),
        call(0, math.inf, 1, out=Out(4)).rejected("finite"),
    ],
    big=call(0, 300_000, 1).on(F32, I32),
)

record(
    "Range",
    dtypes=(F32, BF16, I64),
    reference=lambda start, end, step: (
        start + step * torch.arange((end - start) // step + 1, dtype=F64)
    ),
    peer=lambda start, end, step, dtypes: torch.arange(start, end + step, step, dtype=dtypes.out),
    samples=[
        lambda n, step=(1, 3): call(2, n + 2, step),
        call(1.5, -1.0, -0.25).on(F32),
        call(0, 5, 1, out=Out(5)).rejected("6 elements"),
    ],
    big=call(0, 300_000, 1).on(F32),
)


def spaced(function):
    def reference(start, end, steps, dtypes, base=None):
        options = {} if base is None else {"base": base}
        wide = C128 if dtypes.out.is_complex else F64 if dtypes.out.is_floating_point else I64
        return function(start, end, steps, dtype=wide, **options)

    return reference


record(
    "Linspace",
    dtypes=(F32, F16, F64, I32, C64),
    reference=lambda start, end, steps, dtypes: spaced(torch.linspace)(start, end, steps, dtypes),
    peer=lambda start, end, steps, dtypes: torch.linspace(start, end, steps, dtype=dtypes.out),
    scale=8,
    big=call(-3, 7.5, 300_000).on(F32),
    samples=[
        lambda n: call(-3, 7.5, n).on(*FLOATING, C64),
        call(-3.5, 7.5, 8).on(I32),  # With 7, PyTorch rounds the exact middle, 2, down to 1.
        call(1 + 2j, -1j, 4).on(C64),
        call(-1.5e308, 1.5e308, 3).on(F64).gives([-1.5e308, 0, 1.5e308]),
        call(0, 1, 3, out=Out(4)).on(F32).rejected("expected 3"),
    ],
)

record(
    "LogSpace",
    dtypes=(F32, F16, I32, C64),
    reference=lambda start, end, steps, base, dtypes: spaced(torch.logspace)(
        start, end, steps, dtypes, base
    ),
    peer=lambda start, end, steps, base, dtypes: torch.logspace(
        start, end, steps, base, dtype=dtypes.out
    ),
    big=call(-3, 2.5, 50_000, 10.0).on(F32),
    samples=[
        lambda n: call(-3, 2.5, n, 10.0).on(F32, F16),
        call(0, 10, 6, 2.0).on(I32),
        lambda base=(3.0, -2.0): call(1 + 2j, -1j, 4, base).on(C64),
    ],
)

record(
    "Eye",
    dtypes=(F32, F16, I64, BOOL, C64),
    reference=lambda n, m: torch.eye(n, m, dtype=F64),
    peer=lambda n, m, dtypes: torch.eye(n, m, dtype=dtypes.out),
    big=call(600, 500).on(F32),
    samples=[lambda m, n: call(m, n), call(2, 3, out=Out(3, 2)).rejected("expected [2, 3]")],
)

record(
    "InplaceFillDiagonal",
    dtypes=(F32, I8, C64),
    reference=lambda selfRef, fillValue, wrap: selfRef.contiguous().fill_diagonal_(
        fillValue, bool(wrap)
    ),
    big=call(T(100_000, 2), 3, True),
    samples=[
        lambda m, n, wrap=(False, True): call(T(m, n), 3, wrap),
        lambda rows=(7, 8, 9, 10): call(T(rows, 3), 3, True).on(F32),
        call(T(3, 3, 3), 3),
        call(T(3, 3, 2), 3).rejected("equal sizes"),
    ],
)
