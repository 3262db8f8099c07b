import math

import torch

from harness import BF16, BOOL, C64, F32, F64, I64, U8, Out, T, call, data, record

DTYPES = (BOOL, F32, BF16, F64, I64, C64)


def rarely(truth):
    """About one to a row, so that both answers occur."""
    return lambda shape: ((torch.rand(shape) * max(shape) < 1) == truth).double()


def samples(truth):
    return [
        lambda m, n, dims=([1], [0], []), keep=(False, True): call(
            T(m, n, values=rarely(truth)), dims, keep
        ),
        call(T(), [], False),
        call(data([[math.nan, 0], [math.nan, 1e-300], [-0.0, 0]]), [1], False).on(F64),
        call(data([[2, 4], [0, 8], [0, 0]]), [1], False, out=Out(dtype=U8)).on(U8),
        call(data([[1j, 1], [0, 0]]), [1], False).on(C64),
        call(T(2, 3), [2], False, out=Out(2)).rejected("dims is 2"),
    ]


record(
    "All",
    dtypes=DTYPES,
    out_dtype=BOOL,
    reference=lambda self, dims, keepDim: self.all(dims or None, keepDim),
    samples=samples(False),
)

record(
    "Any",
    dtypes=DTYPES,
    out_dtype=BOOL,
    reference=lambda self, dims, keepDim: self.any(dims or None, keepDim),
    samples=samples(True),
)


def counting(shape):
    return torch.arange(math.prod(shape)).reshape(shape) % 5


record(
    "Equal",
    dtypes=(F32, *DTYPES[2:], BOOL),
    out_dtype=BOOL,
    reference=lambda self, other: torch.tensor([torch.equal(self, other)]),
    samples=[
        lambda m, n: call(T(m, n, values=counting), T(m, n, values=counting)),
        lambda n: call(T(n), T(n)),
        call(data([1, 1]), data([[1, 1]])).gives([False]),
        call(data([math.nan]), data([math.nan])).on(F32).gives([False]),
        call(data([2**60]), data([2**60 + 1])).on(I64).gives([False]),
        call(data([1.0, 0.0]), data([1, 0], I64)).on(F32).gives([True]),
        call(T(2), T(2), out=Out(2)).rejected("out"),
    ],
)
