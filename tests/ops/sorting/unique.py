import math

import torch

from harness import BF16, BOOL, F32, I8, I64, Out, T, call, data, record

DTYPES = (F32, BF16, I64, BOOL)
INDICES = {"inverseOut": I64, "countsOut": I64}
NO_DIM = 1000


def few(*shape, kinds=5):
    return T(*shape, values=lambda shape: torch.randint(0, kinds, shape))


def dense(rank):
    return Out(order=tuple(range(rank)))


def asked(results, *flags):
    return tuple(part if flag else None for part, flag in zip(results, flags, strict=False))


def size_on(self, dim):
    return (self.numel() if dim == NO_DIM else self.shape[dim],)


record(
    "Unique",
    dtypes=(F32, I8),
    reference=lambda self, returnInverse: asked(self.unique(True, True), True, returnInverse),
    largest={"valueOut": lambda self: (self.numel(),)},
    out_dtype={"inverseOut": I64},
    ulps=0,
    samples=[
        lambda m, n: call(T(m, n), True, True),
        call(few(40), False, False, inverseOut=None),
        call(T(), True, True),
    ],
)

record(
    "Unique2",
    dtypes=DTYPES,
    reference=lambda self, returnInverse, returnCounts: asked(
        self.unique(True, True, True), True, returnInverse, returnCounts
    ),
    largest=dict.fromkeys(("valueOut", "countsOut"), lambda self: (self.numel(),)),
    out_dtype=INDICES,
    ulps=0,
    samples=[
        lambda m, n: call(few(m, n, kinds=100), True, True, True),
        call(few(40), True, False, True, inverseOut=None),
        call(data([math.inf, 1, 1, -math.inf]), True, True, True).on(F32),
    ],
)

record(
    "UniqueDim",
    dtypes=DTYPES,
    reference=lambda self, dim: self.unique(True, True, True, dim),
    largest={"valueOut": lambda self: self.shape, "countsOut": size_on},
    out_dtype=INDICES,
    ulps=0,
    nonzero="n",
    samples=[
        lambda m, n: call(few(m, n, kinds=2), True, True, 0),
        call(few(50, 5, kinds=2), True, True, 0),
        # Rows that tie for long, and some that differ only in the sign of a zero.
        call(
            data([[0.0] * 70 + [k % 3] + [(0.0, -0.0)[k % 2]] * 9 for k in range(8)]), True, True, 0
        ),
        lambda dim=(1, -1): call(few(2, 20, 2, kinds=2), True, True, dim, valueOut=dense(3)),
        call(few(2, 9), True, True, 1, valueOut=Out(order=(1, 0))).rejected("expected a dense"),
    ],
)

record(
    "UniqueConsecutive",
    dtypes=DTYPES,
    reference=lambda self, dim: self.unique_consecutive(True, True, None if dim == NO_DIM else dim),
    largest={
        "valueOut": lambda self, dim: size_on(self, dim) if dim == NO_DIM else self.shape,
        "countsOut": size_on,
    },
    out_dtype=INDICES,
    ulps=0,
    samples=[
        lambda m, n: call(few(m, n, kinds=2), True, True, NO_DIM),
        lambda dim=(0, 1): call(few(2, 30, kinds=2), True, True, dim, valueOut=dense(2)),
    ],
)
