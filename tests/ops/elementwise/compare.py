import operator

import torch

from harness import BOOL, F16, F32, I8, I32, I64, SPECIAL, U8, Out, T, call, data, record
from ops.elementwise._samples import binary_samples, unary_samples

for name, function in {"Eq": operator.eq, "Gt": operator.gt}.items():
    equal = name == "Eq"
    options = {
        "inplace": True,
        "alias": "self",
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
