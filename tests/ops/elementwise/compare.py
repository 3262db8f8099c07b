import math
import operator

import torch

from harness import (
    BOOL,
    C64,
    E4M3,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    SPECIAL,
    U8,
    U16,
    U64,
    Out,
    T,
    call,
    data,
    record,
)
from ops.elementwise._samples import (
    COMPLEX,
    FLOATING,
    WORKING,
    binary_samples,
    every_pair,
    unary_samples,
)

for name, function in {"Eq": operator.eq, "Gt": operator.gt}.items():
    equal = name == "Eq"
    options = {
        "inplace": True,
        "alias": "self",
        "dtypes": (*WORKING, F16, BOOL),
        "reference": lambda self, other, f=function: f(self, other),
        "values": lambda shape: torch.randint(0, 2, shape),
    }
    record(
        f"{name}Tensor",
        timed=lambda n: call(T(n), T(n), out=Out(dtype=BOOL)),
        samples=[
            *binary_samples(),
            lambda n: call(T(n, values=SPECIAL), T(n, values=SPECIAL), out=Out(dtype=BOOL)),
            lambda n, out=(I32, F16, F32): call(T(n), T(n), out=Out(dtype=out)).on(F32, I32),
            call(data([2**53 + 1]), data([2**53])).on(I64).gives([not equal]),
            call(data([255], U8), data([-1], I8), out=Out(dtype=BOOL)).gives([not equal]),
            # A tensor of rank 0 does not widen one of its own kind.
            call(data([0.1], F16), data(0.1, F32), out=Out(dtype=BOOL)).gives([equal]),
            call(data([0.1], F16), data(0.1, F64), out=Out(dtype=BOOL)).gives([equal]),
            call(data([0.1], F32), data(0.1, F64), out=Out(dtype=BOOL)).gives([equal]),
            call(data([44], I8), data(300, I64), out=Out(dtype=BOOL)).gives([equal]),
            [lambda n: call(T(n), T(n), out=Out(dtype=BOOL)).on(*COMPLEX, E4M3, U16, U64)]
            if equal
            else [],
        ],
        **options,
    )
    record(
        f"{name}Scalar",
        timed=lambda n: call(T(n), 0, out=Out(dtype=BOOL)),
        samples=[
            *unary_samples(0),
            lambda n: call(T(n, values=SPECIAL), 1, out=Out(dtype=BOOL)),
            # As in PyTorch, the scalar is first rounded to a floating tensor's dtype.
            call(data([0.3]), 0.3).on(F16, F32).gives([equal]),
            call(data([1, 2]), 1.5).on(I32).gives([False, not equal]),
            call(data([0]), -(2**32)).on(I8, I32).gives([not equal]),
        ],
        **options,
    )

EDGES = (-math.inf, -1.0, -0.0, 0.0, 1.0, math.inf, math.nan)


def small(shape):
    return torch.randint(0, 3, shape)


def predicate(name, reference, *samples, dtypes=WORKING, **options):
    record(name, reference=reference, samples=samples, dtypes=dtypes, out_dtype=BOOL, **options)


def binary_predicate(name, function, *samples, inplace=True):
    predicate(
        name,
        lambda self, other: function(self, other),
        lambda n: call(T(n), T(n)),
        call(*every_pair(EDGES, F32)),
        call(T(5), T(5), out=Out(dtype=F32)).on(F32),
        lambda n: call(T(n), T(n)).on(BOOL),
        *samples,
        values=small,
        inplace=inplace,
    )


def scalar_predicate(name, function, inplace=True):
    predicate(
        name,
        lambda self, other: function(self, other),
        lambda n: call(T(n), 1),
        call(data(EDGES, F32), 0, out=Out(dtype=F32)),
        call(data([0.3], F16), 0.3).gives([function(0, 0)]),
        lambda n: call(T(n), 1).on(BOOL),
        values=small,
        inplace=inplace,
    )


ON_COMPLEX = call(data([0j, 1j, 1 + 0j, 1j], C64), data([1j, 1j, 0j, 1 + 1j], C64))

binary_predicate("NeTensor", operator.ne, ON_COMPLEX)
for name in ("Ge", "Lt", "Le"):
    binary_predicate(f"{name}Tensor", getattr(operator, name.lower()))
for name in ("Ne", "Ge", "Lt", "Le"):
    scalar_predicate(f"{name}Scalar", getattr(operator, name.lower()))
scalar_predicate("LessScalar", operator.le, inplace=False)
for name in ("And", "Or", "Xor"):
    function = getattr(torch, f"logical_{name.lower()}")
    on_bool = call(*every_pair([False, True], BOOL))
    binary_predicate(f"Logical{name}", function, ON_COMPLEX, on_bool, inplace=name != "Xor")

for name in ("IsFinite", "IsPosInf", "IsNegInf", "Signbit"):
    predicate(
        name,
        lambda self, f=getattr(torch, name.lower()): f(self),  # noqa: B008
        lambda n: call(T(n)),
        call(data(EDGES[:-1], F16)),
        call(data(EDGES, F64)),
        [call(data([1j, complex(0, math.inf), complex(math.nan, 0)], C64))] * (name == "IsFinite"),
    )

predicate(
    "IsClose",
    lambda self, other, rtol, atol, equalNan: torch.isclose(self, other, rtol, atol, equalNan),
    lambda n: call(T(n), T(n), 0.25, 0.5, False),
    lambda equal_nan=(False, True): call(*every_pair(EDGES, F32), 1e-5, 1e-8, equal_nan),
    call(T(40), T(40), 0.25, 0.5, False).on(*COMPLEX, BOOL),
    # The tolerances are not rounded to FLOAT16, in which this one would be 2**-24.
    call(data([2.0**-24], F16), data([0.0], F16), 0, 5e-8, False).gives([False]),
    call(T(2), T(2), -1, 0, False).rejected("rtol"),
)

record(
    "SWhere",
    dtypes=(*WORKING, BOOL, C64, E4M3),
    alias="self other",
    reference=lambda condition, self, other: torch.where(condition.bool(), self, other),
    samples=[
        lambda n: call(T(n, dtype=BOOL), T(n), T(n)),
        lambda m, n: call(T(n, dtype=U8, values=(0, 3)), T(m, 1), T(())).on(F16),
        call(T(9, dtype=BOOL), T(9, dtype=I32, values=(-9, 9)), T(9, values=SPECIAL)).on(F32),
        call(T(3, dtype=BOOL), T(2), T(2)).rejected("broadcast"),
    ],
)

record(
    "NanToNum",
    inplace=True,
    dtypes=WORKING,
    ulps=0,
    reference=lambda self, nan, posinf, neginf: self.nan_to_num(nan, posinf, neginf),
    samples=[
        lambda n: call(T(n), 1, 2, 3),
        call(data(EDGES), 0.5, 7, -9).on(*FLOATING),
        call(data([complex(math.nan, -math.inf), complex(2, math.inf)]), 1, 7, -9).on(C64),
    ],
)
