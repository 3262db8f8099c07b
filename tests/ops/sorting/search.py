import math

import torch

from harness import BF16, BOOL, F16, F32, F64, I8, I32, I64, Out, T, call, data, record

DTYPES = (F32, BF16, F64, I8, I64)


def ascending(*shape):
    return T(*shape, values=lambda shape: torch.randint(-20, 20, shape).sort().values)


def probes(*shape, **options):
    return T(*shape, values=lambda shape: torch.randint(-22, 22, shape), **options)


def search_sorted(sortedSequence, self, right, sorter):
    return torch.searchsorted(sortedSequence, self, right=bool(right), sorter=sorter)


record(
    "SearchSorted",
    dtypes=DTYPES,
    reference=search_sorted,
    out_dtype=I64,
    samples=[
        lambda m, n, right=(False, True): call(ascending(m, n), probes(m, n + 2), False, right),
        call(ascending(33), probes(2, 3, 300), True, out=Out(dtype=I32)).on(F32),
        call(ascending(5), T(9, dtype=F32, values=(-20, 20))).on(I64),
        call(data([3, 1, 2]), data([2, 0]), False, True, data([1, 2, 0], I32))
        .on(F32)
        .gives([2, 0]),
        call(data([1, 2, math.nan]), data([math.nan, 2, 9]), out=Out(3)).on(F32).gives([3, 1, 2]),
        call(data([1, 2]), T(1), sorter=data([0, 2], I64), out=Out(1))
        .on(F32)
        .faults("sorter holds 2"),
        call(ascending(2, 3), T(3, 3), out=Out(3, 3)).on(F32).rejected("expected [2, 3]"),
        call(ascending(3), T(3), True).on(F32).rejected("expected INT32"),
    ],
)

record(
    "SearchSorteds",
    dtypes=(F32, I8),
    reference=search_sorted,
    out_dtype=I64,
    big=call(ascending(100_000), 3),
    samples=[
        lambda n, value=(3, 2.5, 300), right=(False, True): call(ascending(n), value, False, right)
    ],
)

record(
    "Bucketize",
    dtypes=(F32, I64),
    reference=lambda self, boundaries, right: torch.bucketize(self, boundaries, right=right),
    out_dtype=I64,
    samples=[lambda m, n, right=(False, True): call(probes(m, n), ascending(100), False, right)],
)

record(
    "IsInTensorScalar",
    dtypes=(F32, F16, I64),
    reference=lambda element, testElement, invert: torch.isin(element, testElement, invert=invert),
    out_dtype=BOOL,
    samples=[lambda m, n, invert=(False, True): call(probes(m, n), 3, False, invert)],
)

record(
    "IsInScalarTensor",
    dtypes=(F32, I8),
    reference=lambda element, testElements, invert: (testElements == element).any() != invert,
    out_dtype=BOOL,
    samples=[
        lambda m, n, invert=(False, True): call(3, probes(m, n), False, invert),
        lambda element=(2.5, 258): call(element, data([2, 3])),
        call(0.1, data([0.1])).on(F16).gives(True),
    ],
)
