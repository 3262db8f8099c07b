"""Rounding, and the divisions that round."""

import math

import torch

from harness import BF16, F16, F32, F64, I8, I32, I64, SPECIAL, U8, Out, T, call, data, record
from ops.elementwise._samples import WORKING, every_pair

HALVES = [-2.5, -1.5, -0.5, -0.3, 0.49999997, 0.5, 1.5, 2.5, 8388607.5, 8388609.0]
ROUNDINGS = {1: torch.round, 2: torch.floor, 3: torch.ceil, 5: torch.trunc, 7: torch.frac}

for function in ROUNDINGS.values():
    name = function.__name__.title()
    record(
        name,
        inplace=name in ("Floor", "Ceil", "Frac"),
        dtypes=(F32, BF16, F64) if name == "Frac" else WORKING,
        reference=lambda self, f=function: f(self),
        ulps=0,
        samples=[
            lambda n: call(T(n, values=(-99, 99))),
            call(T(60, values=SPECIAL)).on(F32, F64),
            call(data(HALVES)).on(F32, F64),
        ],
    )

record(
    "RoundDecimals",
    inplace=True,
    dtypes=(F64,),
    reference=lambda self, decimals: torch.round(self, decimals=decimals),
    timed=lambda n: call(T(n, dtype=F32), 2, out=Out(dtype=F32)),
    samples=[
        lambda n, decimals=(2, 0, -1): call(T(n, values=(-99, 99)), decimals),
        call(data([0.125, 0.375, 1234.567, 3e38, math.inf]), 2).on(F32),
        call(data([1.5]), 50).on(F32).gives([1.5]),
        call(data([15, 25, -25, -26, 14]), -1).on(I32, I64).gives([20, 20, -20, -30, 10]),
        call(data([2**60 + 1]), 3).on(I64).gives([2**60 + 1]),
    ],
)

for name, passed in {"V2": lambda mode: mode, "": lambda mode: data(mode, I8)}.items():
    record(
        f"ForeachRoundOffNumber{name}",
        dtypes=(F32, BF16),
        reference=lambda x, roundMode: [ROUNDINGS[int(roundMode)](member) for member in x],
        ulps=0,
        samples=[
            lambda n, mode=tuple(ROUNDINGS), f=passed: call([T(n), data(HALVES)], f(mode)),
            [call([T(2)], 4, out=[Out(2)]).rejected("roundMode")] if name else [],
        ],
    )


def nonzero(shape):
    return torch.randint(1, 9, shape) * (torch.randint(0, 2, shape) * 2 - 1)


EDGES = (-math.inf, -7.5, -2.0, -0.0, 0.0, 0.1, 1.0, 3.0, math.inf, math.nan)
LOWEST = -(2**63)


def division(name, function, form, *scalars, samples=(), **options):
    """`form` says which operands are tensors."""
    sized = {
        "both": lambda n: call(T(n, values=(-99, 99)), T(n, values=nonzero), *scalars),
        "first": lambda n: call(T(n, values=(-99, 99)), -3, *scalars),
        "second": lambda n: call(-50, T(n, values=nonzero), *scalars),
    }[form]
    record(
        name,
        inplace=form != "second",
        dtypes=WORKING,
        reference=function,
        samples=[sized, *samples],
        **options,
    )


def on_integers(by_zero, lowest):
    return call(data([5, LOWEST], I64), data([0, -1], I64)).on(I64).gives([by_zero, lowest])


def with_mode(self, other, mode):
    self = self.double() if mode == 0 and self.dtype == I64 else self
    return torch.div(self, other, rounding_mode=(None, "trunc", "floor")[mode])


def floor_divide(self, other):
    return torch.floor_divide(self, other)


def fmod(self, other):
    return torch.fmod(self, other)


def remainder(self, other):
    return torch.remainder(self, other)


ON_EDGES = call(*every_pair(EDGES)).on(F32, F64)
HUGE_QUOTIENT = call(data([1e10, -16777215.0, 3e38], F32), data([0.7, 1.1, 3e-38], F32)).gives(
    [
        math.fmod(*torch.tensor(pair).tolist())
        for pair in ((1e10, 0.7), (-16777215.0, 1.1), (3e38, 3e-38))
    ]
)
# As in PyTorch, the divisor is first rounded to FLOAT16.
ROUNDED_DIVISOR = call(data([1.0], F16), 0.1, out=Out(dtype=F16)).gives([2.0**-12])

division("FloorDivide", floor_divide, "both", samples=[ON_EDGES, on_integers(0, LOWEST)])
division("FloorDivides", floor_divide, "first")
division("FmodTensor", fmod, "both", samples=[ON_EDGES, HUGE_QUOTIENT, on_integers(5, 0)], ulps=0)
division("FmodScalar", fmod, "first", samples=[ROUNDED_DIVISOR], ulps=0)
division("RemainderTensorTensor", remainder, "both", samples=[ON_EDGES, on_integers(5, 0)])
division("RemainderTensorScalar", remainder, "first", samples=[ROUNDED_DIVISOR])
division("RemainderScalarTensor", remainder, "second")
for name, form, other in (("DivMod", "both", data([2, -2], I32)), ("DivMods", "first", 2)):
    division(
        name,
        with_mode,
        form,
        1,
        samples=[
            lambda mode=(0, 2), y=other: call(data([7, -7], I32), y, mode, out=Out(dtype=F32)),
            call(data([7, -7], I32), other, 3).rejected("mode"),
        ],
    )

record(
    "Gcd",
    dtypes=(I32, U8, I64),
    reference=lambda self, other: torch.gcd(self, other),
    samples=[
        lambda n: call(T(n, values=(0, 99)), T(n, values=(0, 99))),
        call(*every_pair([0, -6, 4, 3 * 2**40, -(2**45)], I64)).on(I64),
    ],
)
