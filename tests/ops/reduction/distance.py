import math

import torch
import torch.nn.functional as F

from harness import F16, F32, F64, Out, T, call, gradient, record
from ops.reduction._ranges import far_norm

ORDERS = (2.0, 1.0, 0.0, 3.0, 0.5, math.inf)


def cdist(x1, x2, p):
    return torch.cdist(x1, x2, math.inf if p == -1 else p, "donot_use_mm_for_euclid_dist")


def quarters(shape):
    """Their differences are exact, and some tie or are zero."""
    return torch.randint(-8, 8, shape) / 4


record(
    "Cdist",
    dtypes=(F32, F16, F64),
    reference=cdist,
    ulps=16,
    samples=[
        lambda m, n, p=ORDERS: call(T(m, 24), T(n, 24), p, 2),
        call(T(2, 1, 3, 5), T(4, 7, 5), 2.0, 0).on(F32),
        lambda batch=((3, 1, 2, 2, 1, 1), (1, 2, 1, 2, 1, 2), (2,)): call(
            T(*batch, 3, 5), T(3, 2, 1, 2, 1, 2, 4, 5), 3.0, 0
        ).on(F32),
        call(T(2, *[1] * 7), T(3, *[1] * 7), 2.0, 0, out=Out(2, *[1] * 7)).rejected("broadcast"),
        call(T(2, *[1] * 7), T(1, 1), 2.0, 0, out=Out(*[1] * 8)).rejected("broadcast"),
        lambda size=(1e30, 1e-30), p=(2.0, 12.0): (
            call(T(3, 5, values=(0, size)), T(4, 5, values=(-size, 0)), p, 0)
            .on(F32)
            .judged(reference=lambda x1, x2, p: far_norm(x1[:, None] - x2, p, 2))
        ),
        call(T(3, 0), T(4, 0), math.inf, 0).on(F32),
        call(T(2, 3), T(2, 1), 2.0, 0, out=Out(2, 2)).rejected("row length"),
        call(T(2, 3), T(2, 3), -2.0, 0, out=Out(2, 2)).rejected("p is -2"),
    ],
    big=call(T(200, 24), T(150, 24), 2.0, 2),
    timed=call(T(500, 64), T(500, 64), 2.0, 2),
)

record(
    "CdistBackward",
    dtypes=(F32, F64),
    reference=gradient(cdist, saved="cdist"),
    values=quarters,
    ulps=16,
    scale=lambda x2: x2.shape[-2],
    samples=[
        lambda m, n, p=(2.0, 1.0, 0.0, 3.0, 0.5, -1.0): call(x1=T(2, m, 6), x2=T(2, n, 6), p=p),
        call(x1=T(3, 1, 2, 1, 1, 2, 3, 5), x2=T(1, 2, 1, 1, 2, 4, 5), p=2.0).on(F32),
    ],
    big=call(x1=T(200, 24), x2=T(150, 24), p=2.0),
    timed=call(x1=T(500, 64), x2=T(500, 64), p=2.0),
)

record(
    "Pdist",
    dtypes=(F32, F16, F64),
    reference=lambda self, p: F.pdist(self.contiguous(), p),
    ulps=16,
    samples=[
        lambda n, p=ORDERS: call(T(7, n), p),
        lambda points=(0, 1, 33, 70): call(T(points, 3), 2.0).on(F32),
        lambda size=(1e30, 1e-30): call(T(4, 5, values=(0, size)), 2.0).on(F32),
        call(T(3, 2), 2.0, out=Out(2)).rejected("expected [3]"),
    ],
    big=call(T(150, 200), 2.0),
    timed=call(T(700, 128), 2.0),
)
