import math

from harness import BF16, F16, F32, F64, I8, I32, I64, SPECIAL, Out, T, call, data, record

INF = math.inf
AXES = ([1], [0], [0, 2], [])
FEW = (F32, BF16, F64, I8, I64)

OVER_AXES = [
    lambda m, n, dims=AXES, keep=(False, True): call(T(3, m, n), dims, keep),
    lambda dim=(0, 1): call(T(9, 70, values=SPECIAL), [dim], False).on(F32, F64),
    call(T(), [], False).on(F32),
    call(T(0, 3), [1], False).on(F32),
    call(T(3, 0), [1], False, out=Out(3)).rejected("empty"),
]
OVER_ALL = [lambda m, n: call(T(m, n)), call(T()).on(F32)]
ALONG_AXIS = [
    lambda m, n, dim=(-1, 0), keep=(False, True): call(T(m, n), dim, keep),
    lambda dim=(0, 1): call(T(21, 37, values=SPECIAL), dim, False).on(F32, F16, F64),
    lambda dim=(0, 1): call(T(19, 33, values=(-3, 0)), dim, False).on(I8),
    call(T(0, 3), 1, False).on(F32),
    call(T(), 0, False).on(F32),
]


def least_and_most(self, dims, keepDim):
    return self.amin(dims, keepDim), self.amax(dims, keepDim)


def extremes(name, reference, samples, **options):
    record(name, reference=reference, samples=samples, nonzero="m n", ulps=0, **options)


extremes("Amax", lambda self, dims, keepDim: self.amax(dims, keepDim), OVER_AXES, dtypes=FEW)
extremes("Amin", lambda self, dims, keepDim: self.amin(dims, keepDim), OVER_AXES)
extremes("Max", lambda self: self.max(), [*OVER_ALL, call(T(0), out=Out(())).rejected("empty")])
extremes("Min", lambda self: self.min(), OVER_ALL, dtypes=FEW)
extremes("Aminmax", least_and_most, OVER_AXES[:1], dtypes=FEW)
extremes("AminmaxAll", lambda self: tuple(self.aminmax()), OVER_ALL, dtypes=FEW)
extremes(
    "AminmaxDim",
    lambda self, dim, keepDim: tuple(self.aminmax(dim=dim, keepdim=keepDim)),
    ALONG_AXIS[:1],
    dtypes=FEW,
)

WITH_INDEX = {"samples": ALONG_AXIS, "out_dtype": {"indices": I64}}
extremes("MaxDim", lambda self, dim, keepDim: tuple(self.max(dim, keepDim)), **WITH_INDEX)
extremes(
    "MinDim", lambda self, dim, keepDim: tuple(self.min(dim, keepDim)), **WITH_INDEX, dtypes=FEW
)

POSITIONS = [
    *ALONG_AXIS,
    call(T(3, 140_000), 1, False).on(F32, I8),
    call(T(40_000, 5, order=(0, 1)), 0, False, out=Out(dtype=I64)).on(BF16),
    call(T(3, 0), 1, False, out=Out(3)).rejected("empty"),
    call(T(3), 1, False, out=Out()).rejected("dim is 1"),
]

extremes(
    "ArgMax",
    lambda self, dim, keepDim: self.argmax(dim, keepdim=keepDim),
    [
        *POSITIONS,
        call(data([2**60, 2**60 + 1, 2**60]), 0, False).on(I64).gives(1),
        call(data([-INF, -INF]), 0, False).on(F32).gives(0),
    ],
    out_dtype=I32,
    dtypes=FEW,
)
extremes(
    "ArgMin",
    lambda self, dim, keepDim: self.argmin(dim, keepdim=keepDim),
    [*POSITIONS, call(data([[INF] * 4] * 2), 0, False).on(F32).gives([0] * 4)],
    out_dtype=I32,
    dtypes=FEW,
)
