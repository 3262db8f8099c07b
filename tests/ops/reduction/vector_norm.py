import math

import torch

from harness import BF16, C64, C128, F16, F32, F64, Out, T, call, data, listed, opinfo, record
from ops.reduction._ranges import far_norm

INF, NAN = math.inf, math.nan
AXES = ([0], [1], [-1], [0, 2], [2, 1], [])


def vector_norm(self, p, dims, keepDim):
    return torch.linalg.vector_norm(self, p, dims or None, keepdim=keepDim)


record(
    "Norm",
    reference=vector_norm,
    out_dtype=lambda dtype: dtype.to_real(),
    ulps=8,
    nonzero="n",
    samples=[
        opinfo(
            "linalg.vector_norm",
            lambda x, ord=2, dim=None, keepdim=False: call(x, ord, listed(dim), keepdim),
        ),
        lambda m, n, p=(2.0, 1, 0, 3, 0.5, -1, INF, -INF): call(T(m, n), p, [1], True),
        lambda n, dims=AXES, p=(2, INF): call(T(3, 21, n), p, dims, False).on(F32, F16, F64),
        lambda p=(2, 1, -INF): call(T(90_000), p, [], False).on(F32),
        lambda p=(2, INF, -INF): call(data([1, NAN, 3]), p, [0], False).on(F32, F64).gives(NAN),
        lambda size=(1e30, 1e-30), dim=(0, 1): call(
            T(20, 20, values=(size, 2 * size)), 2, [dim], False
        ).on(F32, BF16),
        *(
            call(T(5, 19, values=(size, 2 * size)), p, [dim], False)
            .on(dtype)
            .judged(reference=lambda self, p, dims: far_norm(self, p, dims[0]))
            for dtype, p, sizes in (
                (F32, 20, (1e30, 1e-30)),
                (F32, -300, (99, 0.01)),
                (F64, 2, (1e300, 1e-300)),
                (F64, 3, (1e200, 1e-200)),
            )
            for dim, size in enumerate(sizes)
        ),
        call(data([[0, 0], [INF, 1], [NAN, 1]]), 9, [1], False).on(F32).gives([0, INF, NAN]),
        call(data([[0, 2], [INF, INF]]), -9, [1], False).on(F32).gives([0, INF]),
        call(T(3, 0), 2, [1], False).gives([0, 0, 0]),
        call(T(3, 0), INF, [1], False, out=Out(3)).rejected("empty"),
        call(T(3), NAN, [0], False, out=Out()).rejected("NaN"),
    ],
)

record(
    "LinalgVectorNorm",
    reference=vector_norm,
    dtypes=(F32, BF16, C64, C128),
    ulps=8,
    nonzero="n",
    samples=[
        lambda m, n, dtype, p=(2, INF): call(T(m, n), p, [1], False, dtype),
        call(T(50), 2, [], False, F64, out=Out(dtype=F64)).on(F32),
        call(T(3), 2, [], False, F64, out=Out(())).on(F32).rejected("expected DOUBLE"),
    ],
)

record(
    "Renorm",
    inplace=True,
    dtypes=(F32, F16, F64, C64),
    reference=lambda self, p, dim, maxNorm: self.renorm(p, dim, maxNorm),
    ulps=8,
    samples=[
        lambda m, n, p=(2, 1, INF), dim=(0, -1): call(T(m, n), p, dim, 2.5),
        call(T(3, 4, 5), 3, 1, 1).on(F32),
        lambda p=(2, 1), most=(1, 1e-20): call(T(3, 9, values=(2e38, 3e38)), p, 0, most).on(F32),
        call(data([[3e38 + 3e38j, 1e38]], C64), 1, 0, 2).on(C64),
        call(data([[3, 0, 4], [0, 5, 0]]), 0, 0, 1)
        .on(F32)
        .judged(reference=lambda self: self * torch.tensor([[0.5], [1]])),
        call(T(2, 3), -1, 0, 1).rejected("p is -1"),
        call(T(2, 3), 2, 0, -1).rejected("maxNorm is -1"),
    ],
)
