"""Products with vectors, and the forms for weights that a format cast has left as they were."""

import math

import torch

from harness import (
    ABS,
    BF16,
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I32,
    I64,
    Out,
    T,
    call,
    data,
    record,
    through_fp32,
)

record(
    "Addmv",
    dtypes=(F32, F16, BF16, F64, I32, C64),
    alias="self",
    reference=lambda self, mat, vec, alpha, beta: torch.addmv(
        self.expand(len(mat)), mat, vec, alpha=alpha, beta=beta
    ),
    scale=ABS,
    samples=[
        lambda m, k: call(T(m), T(m, k), T(k), 2, 3),
        lambda m, k: call(T(()), T(m, k), T(k), 1, 1),
        call(data([math.nan]), data([[1, 2]]), data([3, 4]), 2, 0).on(F32, F64).gives([22]),
        call(T(2), T(2, 3), T(4), 1, 1, out=Out(2)).rejected("vec"),
        call(T(2), T(2, 3), T(3), 2.5, 1).on(I32),
    ],
)

record(
    "Addr",
    dtypes=(F32, F16, BF16, F64, I64, C64),
    inplace=True,
    reference=lambda self, vec1, vec2, beta, alpha: torch.addr(
        self, vec1, vec2, beta=beta, alpha=alpha
    ),
    scale=ABS,
    samples=[
        lambda m, n, beta=(3, 0): call(T(m, n), T(m), T(n), beta, 2),
        lambda m, n: call(T(n), T(m), T(n), 1, 1),
        call(T(3, 4), T(3), T(4), True, True).on(BOOL),
        call(T(2, 2), data([1, torch.nan]), data([2, torch.inf]), 1, 0).on(F32),
        call(data([[5]]), data([3]), data([2]), 1.9, 2.6)
        .on(I64)
        .judged(reference=lambda: torch.tensor([[17]])),
        call(T(3, 5), T(3), T(4), 1, 1, out=Out(3, 4)).rejected("self"),
    ],
)

record(
    "Dot",
    reference=lambda self, tensor: self @ tensor,
    scale=ABS,
    big=call(T(300_000), T(300_000)),
    samples=[lambda k: call(T(k), T(k)), call(T(3), T(4), out=Out(())).rejected("inner sizes")],
)

for name, batch in (("MatmulWeightNz", ()), ("BatchMatMulWeightNz", (2,))):
    record(
        name,
        dtypes=(F16,),
        reference=lambda self, mat2: self @ mat2,
        peer=through_fp32(lambda self, mat2: self @ mat2),
        scale=ABS,
        samples=[lambda m, k, n, batch=(batch,): call(T(*batch, m, k), T(*batch, k, n))],
    )

record(
    "AddmmWeightNz",
    dtypes=(F16,),
    reference=lambda self, mat1, mat2, beta, alpha: beta * self + alpha * (mat1 @ mat2),
    scale=ABS,
    peer=through_fp32(
        lambda self, mat1, mat2, beta, alpha: self.addmm(mat1, mat2, beta=beta, alpha=alpha)
    ),
    samples=[lambda m, k, n: call(T(n), T(m, k), T(k, n), 2, 3)],
)
