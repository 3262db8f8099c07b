import math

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
    I32,
    I64,
    SPECIAL,
    Out,
    T,
    call,
    data,
    listed,
    opinfo,
    record,
)
from ops.reduction._ranges import far_products, swinging

AXES = ([0], [1], [-1], [0, 2], [2, 1], [])


def total(self, dims, keepDim):
    return self.sum(dims or None, keepdim=keepDim) if self.dim() else self


def from_opinfo(x, dtype, dim=None, keepdim=False):
    return call(x, listed(dim), keepdim, dtype)


FOLDS = [
    lambda m, n, dtype, dim=(0, 1): call(T(m, n), [dim], False, dtype),
    lambda m, n, dtype, dims=AXES, keep=(False, True): call(T(3, m, n), dims, keep, dtype),
    lambda dtype: call(T(), [], False, dtype),
]

record(
    "ReduceSum",
    reference=total,
    scale=ABS,
    samples=[
        opinfo("sum", from_opinfo),
        *FOLDS,
        call(T(2, 150_001), [1], False, F32).on(F32),
        call(T(700, 1100, order=(0, 1)), [0], False, F32).on(F32),
        call(T(40_000, 5, order=(0, 1)), [0], True, I64).on(I64),
        call(T(3000, 3, order=(0, 1)), [1], False, F64).on(F64),
        call(T(3, 70, values=SPECIAL), [0], False, F32, out=Out(dtype=F32)).on(F16),
        call(T(9, 300), [1], False, I64, out=Out(dtype=I64)).on(BOOL, I8, I32),
        # Long sums lose nothing to a large running total.
        call(T(1 << 22, strides=(0,), values=(0.1, 0.2)), [0], False, F32).on(F32),
        call(T(1 << 17, 8, strides=(0, 1), values=(0.1, 0.2)), [0], False, F32).on(F32),
        call(data([2**62, 1, -(2**62), 2**53]), [0], False, I64).on(I64).gives(2**53 + 1),
        # Terms are cast to dtype before they are added.
        call(data([0.75, 0.75, -2.5]), [0], False, I32, out=Out(dtype=I32)).on(F32).gives(-2),
        call(data([2049.0, -2048.0]), [0], False, F16, out=Out(dtype=F16)).on(F32).gives(0.0),
        call(T(4, 5), [0, 1], False, F32, out=Out(1))
        .on(F32)
        .judged(reference=lambda self: self.sum().reshape(1)),
        call(T(2, 3), [2], False, F32, out=Out(2)).on(F32).rejected("dims is 2"),
        call(T(2, 3), [1, -1], False, F32, out=Out(2)).on(F32).rejected("twice"),
        call(T(2, 3), [1], True, F32, out=Out(3)).on(F32).rejected("[2, 1]"),
        call(T(2, 3), [1], False, F16, out=Out(2)).on(F32).rejected("expected FLOAT16"),
    ],
)

record(
    "Mean",
    dtypes=(F32, F16, BF16, F64, C64),
    reference=lambda self, dims, keepDim: (self if self.is_complex() else self.double()).mean(
        dims or None, keepdim=keepDim
    ),
    scale=ABS,
    peer=lambda self, dims, keepDim: self.mean(dims, keepDim),
    samples=[
        opinfo("mean", from_opinfo),
        *FOLDS,
        call(T(4, 33), [1], False, F32, out=Out(dtype=F32)).on(I8, BOOL),
        call(data([60000.0] * 49), [0], False, F16).on(F16).gives(60000.0),
        lambda dim=(0, 1): call(T(40, 40, values=(2e38, 3e38)), [dim], False, F32).on(F32),
    ],
)


def with_nans(shape):
    return torch.randn(shape).masked_fill(torch.rand(shape) < 0.3, math.nan)


record(
    "ReduceNansum",
    dtypes=(F32, BF16, F64),
    reference=lambda self, dims, keepDim: self.nansum(dims or None, keepdim=keepDim),
    scale=ABS,
    values=with_nans,
    samples=[
        FOLDS[0],
        call(data([math.inf, math.nan]), [], False, F32).on(F32).gives(math.inf),
        call(data([3, 4]), [0], True, I64, out=Out(dtype=I64)).on(I8).gives([7]),
    ],
)

record(
    "Trace",
    dtypes=(F32, F16, I64, C64),
    reference=lambda self: self.trace(),
    scale=ABS,
    samples=[lambda m, n: call(T(m, n)), call(T(9, 9), out=Out(dtype=I64)).on(I8)],
)

PRODUCTS = {"dtypes": (F32, BF16, F64), "values": (0.99, 1.01)}

record(
    "Prod",
    **PRODUCTS,
    reference=lambda self: self.prod(),
    ulps=lambda self: 4 + self.numel() ** 0.5,
    samples=[
        lambda m, n, dtype: call(T(m, n), dtype),
        call(T(2, 3), C64).on(C64),
        call(data([1e30, 1e30, 1e-30, 1e-30] * 400), F32)
        .on(F32)
        .judged(reference=lambda self: far_products(self)[-1]),
        *(
            call(T(length, values=swinging(power, period)), dtype)
            .on(dtype)
            .judged(reference=lambda self: far_products(self)[-1])
            for dtype, length, power, period in (
                (F32, 600, -100, 300),
                (F32, 80_000, 1, 40_000),
                (F64, 64, 900, 1),
                (C64, 48, 100, 24),
            )
        ),
        # The first two factors leave only a few bits.
        call(data([3e-162, 1e-161, 1e161, 1e162]), F64)
        .on(F64)
        .judged(reference=lambda self: far_products(self)[-1]),
        call(data([1e300, 1e300, 0]), F64).on(F64).judged(reference=lambda self: self[2]),
        call(data([1e-300, -1e-300, math.inf]), F64)
        .on(F64)
        .judged(reference=lambda self: -self[2]),
        lambda size=(1e30, 1e-30): call(data([-size] * 99), F32).on(F32),
        call(T(3), F64, out=Out(())).on(F32).rejected("expected DOUBLE"),
    ],
)

record(
    "ProdDim",
    **PRODUCTS,
    reference=lambda self, dim, keepDim: self.prod(dim, keepDim),
    ulps=lambda self, dim: 4 + (self.shape[dim] if self.dim() else 0) ** 0.5,
    samples=[
        # Repeated factors round alike, in the reference too, so FP64 results are spared them.
        lambda m, n, dtype, dim=(-1, 0), keep=(False, True): call(
            T(m, n, values=PRODUCTS["values"]), dim, keep, dtype
        ),
        lambda dim=(0, 1): call(T(70, 300, strides=(1, 0)), dim, False, F32).on(F32),
        lambda dim=(0, 1): call(T(19, 41, values=(1, 4)), dim, False, I64, out=Out(dtype=I64)).on(
            I8
        ),
        lambda n, dim=(0, 1): call(T(3, 2, n), dim, False, C64).on(C64),
        lambda order=((0, 1), (1, 0)): (
            call(T(160, 19, values=swinging(100, 80), order=order), 0, False, F32)
            .on(F32)
            .judged(reference=lambda self: far_products(self)[-1])
        ),
        call(T(), 0, False, F32).on(F32),
    ],
)

record(
    "LogSumExp",
    dtypes=(F32, F16, F64),
    reference=lambda self, dims, keepDim: self.logsumexp(dims, keepDim),
    scale=1,
    samples=[
        lambda m, n, dims=([1], [0], [0, 1]): call(T(m, n), dims, False),
        call(T(3, 20, values=(900, 1000)), [1], True).on(F32),
        call(T(30, 3, values=SPECIAL), [1], False).on(F32),
        call(T(3, 4, values=(0, 1)), [1], False).on(C64),
        call(T(3, 4), [1], False, out=Out(dtype=F32))
        .on(I8)
        .judged(reference=lambda self: self.double().logsumexp(1)),
    ],
)
