import torch

from harness import BF16, F16, F32, T, call, gradient, record
from ops.norm._samples import EPS, TERMS

OPTIONS = {"dtypes": (F32, BF16, F16), "nonzero": "n"}
FP32 = dict.fromkeys(["mean", "rstd", "dgamma", "dbeta"], F32)


def eighths(shape):
    """Their sums are exact."""
    return torch.randint(-32, 32, shape) / 8


def layer_norm(x, gamma, beta):
    return torch.native_layer_norm(x, gamma.shape, gamma, beta, EPS)


def add_layer_norm(x1, x2, gamma, beta, bias=None):
    total = x1 + x2 if bias is None else x1 + x2 + bias
    return *layer_norm(total, gamma, beta), total


def deep_norm(x, gx, beta, gamma, alpha):
    y, mean, rstd = layer_norm(alpha * x + gx, gamma, beta)
    return mean, rstd, y


def sizes_of_terms(rstd, inputs):
    return *[4 * TERMS * (1 + rstd)] * inputs, *[TERMS * rstd.numel() ** 0.5] * 2


record(
    "AddLayerNorm",
    **OPTIONS,
    reference=add_layer_norm,
    out_dtype=FP32,
    values=eighths,
    scale=TERMS,
    samples=[
        lambda m, n: call(T(m, n), T(m, n), T(n), T(n), None, EPS, True),
        call(T(3, 9), T(3, 9, dtype=F32), T(9), T(9), T(9), EPS, False, xOut=None).on(F16),
    ],
)

record(
    "AddLayerNormGrad",
    **OPTIONS,
    reference=gradient(
        lambda x1, x2, gamma, beta: add_layer_norm(x1, x2, gamma, beta),
        of="x1 gamma beta",
        grads="dy _ _ dsum",
        saved="_ mean rstd",
    ),
    out_dtype=FP32,
    values=eighths,
    scale=lambda rstd: sizes_of_terms(rstd, 1),
    samples=[
        lambda m, n: call(x1=T(m, n), x2=T(m, n), gamma=T(n), beta=T(n)),
        call(x1=T(3, 9), x2=T(3, 9), gamma=T(9), beta=T(9), dsum=None).on(F32),
    ],
)

record(
    "DeepNorm",
    **OPTIONS,
    reference=deep_norm,
    out_dtype=FP32,
    values=eighths,
    scale=TERMS,
    samples=[
        lambda m, n: call(T(m, n), T(m, n), T(n), T(n), 0.75, EPS),
        call(T(3, 2, 9), T(3, 2, 9), T(2, 9), T(2, 9), 2.0, EPS).on(F32),
    ],
)

record(
    "DeepNormGrad",
    **OPTIONS,
    reference=gradient(deep_norm, of="x gx beta gamma", grads="_ _ dy", saved="mean rstd"),
    out_dtype=FP32,
    values=eighths,
    scale=lambda rstd: sizes_of_terms(rstd, 2),
    samples=[lambda m, n: call(x=T(m, n), gx=T(m, n), beta=T(n), gamma=T(n), alpha=0.75)],
)
