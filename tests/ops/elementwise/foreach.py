"""The foreach operators that are no form of an elementwise one."""

import math

import torch

from harness import BF16, BOOL, C64, F16, F32, F64, I64, Out, T, call, data, record

record(
    "ForeachCopy",
    dtypes=(F32, I64, BOOL, C64),
    reference=lambda x: x,
    peer=lambda x: [member.clone() for member in x],
    ulps=0,
    samples=[
        lambda n: call([T(n), T(2, 3), T(())]),
        call([T(9), T(0)], out=[Out(dtype=F16), Out(dtype=F16)]).on(F32),
        call([T(2)], out=[Out(3)]).rejected("shape"),
    ],
)

record(
    "ForeachZeroInplace",
    dtypes=(F32, I64, C64),
    reference=lambda x: [torch.zeros_like(member) for member in x],
    samples=[lambda n: call([T(n), T(2, 3), T(())])],
)

record(
    "ForeachNorm",
    dtypes=(F32, BF16, F64),
    reference=lambda x, order: [torch.linalg.vector_norm(member, order) for member in x],
    ulps=16,
    samples=[
        lambda n, order=(2, 1): call([T(n), T(3, 5), T(())], order),
        call([T(7), T(2, 9)], math.inf),
        call([data([3e30, 4e30]), data([3e-30, 4e-30])], 2),
        call([data([3e300, 4e300])], 2)
        .on(F64)
        .judged(reference=lambda x: [x[0][0].hypot(x[0][1])]),
        call([T(0)], math.inf, out=[Out(1)]).rejected("empty"),
        call([T(2)], 2, out=[Out(2)]).rejected("out"),
    ],
)


def unscaled(scaledGrads, foundInf, invScale):
    is_finite = all(grad.isfinite().all() for grad in scaledGrads)
    return [grad * invScale.item() for grad in scaledGrads], foundInf if is_finite else foundInf**0


record(
    "ForeachNonFiniteCheckAndUnscale",
    dtypes=(F32, F16),
    reference=unscaled,
    samples=[
        lambda n, found=(0.0, 1.0): call([T(n), T(2, 3)], data([found], F32), data(2.0**-20, F32)),
        lambda bad=(math.inf, -math.inf, math.nan): call(
            [T(3), data([1, bad, 2]), T(0), T(4)], data(0.0, F32), data([0.5], F32)
        ),
        call([T(2)], T(2, dtype=F32), data(1.0, F32)).rejected("foundInf"),
    ],
)
