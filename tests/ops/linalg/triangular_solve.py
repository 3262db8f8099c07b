import math

import torch

from harness import C64, Out, Same, T, call, data, record

EITHER = (False, True)


def well_conditioned(shape):
    n = shape[-1]
    return torch.randn(shape) / (2 * max(n, 1)) + 2 * torch.eye(n)


def matrices(*shape):
    return T(*shape, shape[-1], values=well_conditioned)


def solve(b, A, upper, transpose, unitriangular):
    x = torch.linalg.solve_triangular(
        A.mT if transpose else A, b, upper=upper != transpose, unitriangular=unitriangular
    )
    return x, A.expand(*x.shape[:-1], A.shape[-1])


record(
    "TriangularSolve",
    reference=solve,
    scale=1,
    # The reference rounds once for each term of a row, which shows when it too is FP64.
    ulps=lambda A: 4 + math.sqrt(A.shape[-1]),
    big=call(T(3, 100, 150), matrices(3, 100), False, False, False),
    samples=[
        lambda n, k, upper=EITHER, transpose=EITHER, unit=EITHER: call(
            T(n, k), matrices(n), upper, transpose, unit
        ),
        call(
            T(5, 3), T(5, 5, values=lambda s: well_conditioned(s) * (1 + 0.5j)), True, True, False
        ).on(C64),
        lambda n, upper=EITHER: call(T(2, 1, n, 1), matrices(3, n), upper, False, False),
        lambda n: call(T(2, n, 70), matrices(n), True, False, False, xOut=Same("b"), mOut=None),
        call(data([[2.0], [11.0]]), data([[2.0, math.nan], [3.0, 4.0]]), False, False, False).gives(
            [[1.0], [2.0]], None
        ),
        call(T(3, 2), T(3, 4), False, False, False, xOut=Out(3, 2), mOut=None).rejected("square"),
        call(T(2, 3, 2), T(4, 3, 3), False, False, False, xOut=Out(2, 3, 2), mOut=None).rejected(
            "broadcast"
        ),
    ],
)
