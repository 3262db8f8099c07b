import math

import torch
from harness import BOOL, C64, C128, F16, F32, F64, I8, I32, I64, U8, Out, T, call, record, scalar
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
    reference=lambda selfRef, mask, value: selfRef.masked_fill(mask != 0, value),
    peer=torch.Tensor.masked_fill_,
    samples=[
        lambda m, n: call(T(m, n), T(m, n, dtype=BOOL), 1),
        lambda m, n: call(T(m, n), T(n, dtype=BOOL), -math.inf).on(*FLOATING),
        lambda m, n: call(T(m, n), T(m, 1, dtype=U8, values=(0, 3)), 2**53 + 1).on(I64),
        call(T(3), T(2, 3, dtype=BOOL), 1).rejected("shape"),
    ],
)

record(
    "InplaceMaskedFillTensor",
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
        call(0, 5, 1, out=Out(4)).rejected("5 elements"),
        call(0, 5, 0, out=Out(4)).rejected("step"),
        call(0, 5, -1, out=Out(0)).rejected("step"),
        call(0, math.inf, 1, out=Out(4)).rejected("finite"),
    ],
    big=call(0, 300_000, 1).on(F32, I32),
)
