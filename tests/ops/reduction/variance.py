import math

import torch

from harness import BF16, C64, F32, F64, Out, T, call, data, record


def var_mean(self, dims, correction, keepDim):
    """torch.var_mean updates its sums in order, and loses several units in FP64."""
    axes = dims or None
    squares = (self - self.mean(axes, keepdim=True)).abs().square().sum(axes, keepdim=keepDim)
    length = math.prod(self.shape[axis] for axis in dims or range(self.dim()))
    return squares / max(length - correction, 0), self.mean(axes, keepdim=keepDim)


def std_mean(self, dims, correction, keepDim):
    variance, mean = var_mean(self, dims, correction, keepDim)
    return variance.sqrt(), mean


def without_mean(function):
    return lambda self, dims, correction, keepDim: function(self, dims, correction, keepDim)[0]


def peer(function):
    return lambda self, dims, correction: function(self, dims or None, correction=correction)


def offset(shape):
    return 1e4 + torch.randn(shape)


def typical(m, n, dims=([1], [0], []), correction=(1, 0)):
    return call(T(m, n), dims, correction, False)


OPTIONS = {"dtypes": (F32, BF16, F64, C64), "ulps": 8}

record(
    "VarMean",
    reference=var_mean,
    peer=peer(torch.var_mean),
    scale=(None, 1),
    **OPTIONS,
    samples=[
        typical,
        call(T(5, 7, 60), [0, 2], 3, True),
        lambda dim=(0, 1): call(T(70, 50, values=offset), [dim], 1, False).on(F32),
        call(data([1e9 + 1, 1e9 - 1]), [], 0, False).on(F64).gives(1, 1e9),
        call(T(70_000, 3, order=(0, 1)), [0], 1, False).on(F32),
        call(T(2, 70_000), [1], 1, False).on(BF16),
        call(data([1, 2]), [], 5, False).on(F32).gives(math.inf, 1.5),
        call(T(), [], 0, False).on(F32),
        call(T(2, 3), [1], 1, False, meanOut=Out(3)).rejected("meanOut"),
    ],
)
record(
    "VarCorrection",
    reference=without_mean(var_mean),
    peer=peer(torch.var),
    **OPTIONS,
    samples=[typical],
)
record(
    "Std",
    reference=without_mean(std_mean),
    peer=peer(torch.std),
    **OPTIONS,
    samples=[typical, call(data([3e30, -3e30]), [0], 0, False).on(F32).gives(3e30)],
)
record(
    "StdMeanCorrection",
    reference=std_mean,
    peer=peer(torch.std_mean),
    scale=(None, 1),
    **OPTIONS,
    samples=[typical],
)
