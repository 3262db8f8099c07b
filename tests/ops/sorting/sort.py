import math

import torch

from harness import BF16, BOOL, F32, F64, I8, I64, SPECIAL, Out, T, call, data, record

DTYPES = (F32, BF16, F64, I8, I64, BOOL)
INDICES = {"indicesOut": I64}


def in_order(self, dim, descending, first, count):
    whole = torch.atleast_1d(self).sort(dim=dim, descending=descending, stable=True)
    return tuple(part.narrow(dim, first, count) for part in whole)


def nearly_equal(shape):
    """Keys that tie in their leading bits, among some that span the whole range."""
    return torch.randint(-(2**30), 2**30, shape) * 2**32 * (
        torch.rand(shape) < 0.3
    ) + torch.randint(0, 50, shape)


record(
    "Sort",
    dtypes=DTYPES,
    alias="self",
    reference=lambda self, dim, descending: tuple(
        self.sort(dim=dim, descending=descending, stable=True)
    ),
    out_dtype=INDICES,
    ulps=0,
    samples=[
        lambda m, n, dim=(-1, 0), descending=(False, True): call(T(m, n), True, dim, descending),
        lambda descending=(False, True): call(T(2, 300, values=SPECIAL), False, 1, descending),
        call(T(2, 400, values=nearly_equal), True, 1, False).on(I64),
        call(T(70_000), True, 0, True).on(F64),
        call(T(), True, 0, False).on(F32),
        call(T(2, 3), True, 0, False, valuesOut=Out(3, 2)).on(F32).rejected("expected [2, 3]"),
    ],
)

record(
    "Topk",
    dtypes=DTYPES,
    reference=lambda self, k, dim, largest: in_order(self, dim, largest, 0, k),
    peer=lambda self, k, dim, largest: self.topk(k, dim, largest),
    out_dtype=INDICES,
    ulps=0,
    samples=[
        lambda m, n, largest=(True, False): call(T(m, n + 8), 8, -1, largest, True),
        lambda k=(0, 1, 70, 200, 700): call(T(700, 2), k, 0, True, False).on(F32, I8),
        lambda largest=(True, False): call(T(2, 300, values=SPECIAL), 20, 1, largest).on(F32, F64),
        call(T(2, 900, values=nearly_equal), 400, 1, False).on(I64),
        call(T(2, 66_000), 50, 1, True).on(BF16),
        call(data([1, math.nan, 3, 3]), 3, 0, True).on(F32).gives([math.nan, 3, 3], [1, 2, 3]),
        call(T(3), 4, 0, valuesOut=Out(4), indicesOut=Out(4)).on(F32).rejected("k is 4"),
    ],
)

record(
    "Kthvalue",
    dtypes=DTYPES[:-1],
    reference=lambda self, k, dim, keepdim: tuple(
        part if keepdim else part.squeeze(dim) for part in in_order(self, dim, False, k - 1, 1)
    ),
    peer=lambda self, k, dim, keepdim: self.kthvalue(k, dim, keepdim),
    out_dtype=INDICES,
    ulps=0,
    samples=[
        lambda m, n, keepdim=(False, True): call(T(m, n + 1), n // 2 + 1, -1, keepdim),
        lambda k=(1, 450, 900): call(T(900, 2, values=nearly_equal), k, 0).on(I64),
        call(T(), 1, 0).on(F32),
        call(T(3), 4, 0, valuesOut=Out(()), indicesOut=Out(())).on(F32).rejected("k is 4"),
    ],
)
