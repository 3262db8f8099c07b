"""Arithmetic beyond the four operations."""

import math

import torch

from harness import (
    ABS,
    BOOL,
    C32,
    C64,
    C128,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    Out,
    T,
    call,
    data,
    record,
)
from ops.elementwise._samples import WORKING, WORKING_FLOATS


def magnitudes(self, other, alpha):
    return (abs(self * 1.0) + abs(other * 1.0)) * abs(alpha)


for name, function, sample in (
    ("Rsub", torch.rsub, lambda n, alpha=(1, -3): call(T(n), T(n), alpha)),
    ("Rsubs", torch.rsub, lambda n, alpha=(1, -3): call(T(n), 5, alpha)),
    ("AddV3", torch.add, lambda n, alpha=(1, -3): call(5, T(n), alpha)),
):
    record(
        name,
        dtypes=(*WORKING, C64),
        reference=lambda self, other, alpha, f=function: f(self, other, alpha=alpha),
        scale=magnitudes,
        samples=[sample],
    )

record(
    "Addcdiv",
    inplace=True,
    foreach="ForeachAddcdivScalarList ForeachAddcdivScalar ForeachAddcdivScalarV2",
    dtypes=(*WORKING_FLOATS, F16, C64),
    alias="self tensor1 tensor2",
    reference=lambda self, tensor1, tensor2, value: self.addcdiv(tensor1, tensor2, value=value),
    scale=ABS,
    samples=[
        lambda m, n: call(T(m, n), T(m, n), T(m, n), 0.3),
        lambda m, n: call(T(m, n), T(m, 1), T(n, dtype=F16), -2).on(F32),
        call(data([1.0], F32), data([1e30], F32), data([1e-10], F32), 1e-3),
        call(data([0.0], F32), data([1e-30], F32), data([1e20], F32), 1e20),
        call(data([0.0], F32), data([1e30], F32), data([1e30], F32), 1e20),
        call(data([1.0, 1, 1], F32), data([0, 1, math.inf], F32), data([0.0, 0, 1], F32), 2),
        call(T(3), T(3), T(2), 1).rejected("broadcast"),
    ],
)

record(
    "Addcmul",
    inplace=True,
    foreach="ForeachAddcmulScalarList ForeachAddcmulScalar ForeachAddcmulScalarV2",
    dtypes=(*WORKING_FLOATS, C64),
    alias="self tensor1 tensor2",
    reference=lambda self, tensor1, tensor2, value: self.addcmul(tensor1, tensor2, value=value),
    scale=ABS,
    samples=[
        lambda n: call(T(n), T(n), T(n), 0.3),
        call(T(4, 9), T(4, 1), T(9), -2).on(I8, I64, F16),
        call(data([1.0], F32), data([1e30], F32), data([1e10], F32), 1e-3),
        call(data([0.0], F32), data([1e-30], F32), data([1e-20], F32), 1e20),
    ],
)

LERP = {
    "inplace": True,
    "dtypes": (*WORKING_FLOATS, C64),
    "reference": lambda self, end, weight: self.lerp(end, weight),
    "scale": lambda self, end, weight: (abs(self) + abs(end)) * (1 + abs(weight)),
}
record(
    "Lerp",
    foreach="ForeachLerpList",
    samples=[lambda n: call(T(n), T(n), T(n)), call(T(3, 5), T(5), T(3, 1)).on(F32)],
    **LERP,
)
record(
    "Lerps",
    foreach="ForeachLerpScalar",
    samples=[
        lambda n, weight=(0.1, 0.9): call(T(n), T(n), weight),
        lambda weight=(0, 1): call(T(40), T(40), weight).on(F32).judged(ulps=0),
        call(data([-3e38], F32), data([3e38], F32), 0.25),
    ],
    **LERP,
)

record(
    "MaskedScale",
    dtypes=WORKING_FLOATS,
    reference=lambda self, mask, scale: self * mask * scale,
    samples=[lambda n: call(T(n), T(n, dtype=BOOL), 1.25)],
)

for name, function in {"Complex": torch.complex, "Polar": torch.polar}.items():
    record(
        name,
        dtypes=(F32, F64, F16),
        out_dtype={F32: C64, F64: C128, F16: C32}.get,
        reference=lambda first, second, f=function: f(first, second),
        samples=[
            lambda n: call(T(n), T(n)),
            call(T(3, 1), T(5)).on(F32),
            call(T(3), T(3), out=Out(dtype=F32)).rejected("out"),
        ],
    )

record(
    "AngleV2",
    dtypes=(F32, C64, C128),
    out_dtype=lambda dtype: dtype.to_real(),
    reference=lambda self: torch.angle(self if self.dtype != I64 else self.double()),
    samples=[
        lambda n: call(T(n)),
        call(data([-0.0, math.nan, -math.inf], F32)),
        call(data([-1, 0, 2], I32), out=Out(dtype=F32)),
    ],
)

record(
    "LinalgCross",
    dtypes=(*WORKING, C64),
    reference=lambda self, other, dim: torch.linalg.cross(self, other, dim=dim),
    scale=lambda self, other, dim: abs(self * 1.0).sum(dim, True) * abs(other * 1.0).sum(dim, True),
    samples=[
        lambda n: call(T(n, 3), T(n, 3), -1),
        call(T(2, 3, 1), T(1, 3, 5), 1).on(F32),
        call(T(2, 3), T(2, 3), 0).rejected("size 3"),
        call(T(2, 3), T(4, 3), 1).rejected("other"),
    ],
)
