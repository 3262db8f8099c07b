import math

import torch

from harness import BOOL, F32, I8, I32, SPECIAL, Out, T, call, data, opinfo, record
from ops.elementwise._samples import FLOATING, NUMBERS, WORKING, binary_samples, unary_samples

COMMON = {"alias": "self", "dtypes": NUMBERS, "ulps": 0}

record(
    "Clamp",
    reference=lambda self, min, max: self.clamp(min, max),
    samples=[
        *unary_samples(0, 1),
        lambda n: call(T(n), None, 1),
        lambda n: call(T(n), 1, None),
        lambda n: call(T(n), 5, 2),
        lambda n: call(T(n, values=SPECIAL), -math.inf, 0.5).on(*FLOATING),
        lambda n: call(T(n), math.nan, 1).on(*FLOATING),
        call(data([0, 3], I32), 0.5, 2.5, out=Out(dtype=F32)).gives([0.5, 2.5]),
        call(data([-128, 127]), -(2**40), 2**40).on(I8, I32).gives([-128, 127]),
        call(T(3), None, None).rejected("min"),
    ],
    **COMMON,
)

record(
    "ClampTensor",
    reference=lambda self, min, max: self.clamp(min, max),
    samples=[
        opinfo("clamp"),
        lambda m, n: call(T(m, n), T(n), T(m, 1)),
        lambda n: call(T(n, values=SPECIAL), T(n, values=SPECIAL), T(n, values=SPECIAL)),
        lambda n: call(T(n), None, T(n)),
        lambda n: call(T(n), T(n), None),
        call(T(3), None, None).rejected("min"),
    ],
    **COMMON,
)


def scalar_forms(name):
    return " ".join(f"Foreach{name}Scalar{suffix}" for suffix in ("", "V2", "List"))


def at_least(self, min):
    return self.clamp(min=min)


def at_most(self, max):
    return self.clamp(max=max)


record(
    "ClampMin",
    foreach=scalar_forms("Maximum"),
    reference=at_least,
    samples=unary_samples(1),
    **COMMON,
)
record(
    "ClampMax",
    inplace=True,
    foreach=scalar_forms("Minimum"),
    reference=at_most,
    samples=unary_samples(1),
    **COMMON,
)
record("ClampMinTensor", inplace=True, reference=at_least, samples=binary_samples(), **COMMON)
record("ClampMaxTensor", inplace=True, reference=at_most, samples=binary_samples(), **COMMON)

for name, function in {"Maximum": torch.maximum, "Minimum": torch.minimum}.items():
    record(
        name,
        foreach=f"Foreach{name}List",
        reference=lambda self, other, f=function: f(self, other),
        samples=[
            lambda n: call(T(n), T(n)),
            call(T(99, values=SPECIAL), T(99, values=SPECIAL)).on(F32, BOOL),
        ],
        **COMMON | {"dtypes": WORKING},
    )
