import torch
import torch.nn.functional as F

from harness import BF16, F32, NULLPTR, Out, T, call, data, record
from ops.norm._samples import EPS, MASKS, TERMS, masked, offset_rows, statistics_dtype

POSITIVE = (0.5, 2)


def other_axes(x):
    return [0, *range(2, x.dim())]


def batch_norm(x, weight, bias, runningMean, runningVar, training, momentum, eps):
    variance = mean = torch.zeros(x.shape[1], dtype=x.dtype)
    if x.numel() == 0:
        return runningMean, runningVar, x, mean, variance
    running = [r if r is None else r.clone() for r in (runningMean, runningVar)]
    if not training:
        return (
            *running,
            F.batch_norm(x, *running, weight, bias, False, momentum, eps),
            mean,
            variance,
        )
    variance, mean = torch.var_mean(x, other_axes(x), correction=0)
    out = torch.native_batch_norm(x, weight, bias, *running, True, momentum, eps)[0]
    return *running, out, mean, variance


def forward(x, training, **outputs):
    c = x.shape[1]
    return call(x, T(c), T(c), T(c), T(c, values=POSITIVE), training, 0.1, EPS, **outputs)


record(
    "BatchNorm",
    reference=batch_norm,
    peer=lambda x, weight, bias, runningMean, runningVar, training: (
        *(None, None),
        F.batch_norm(x, runningMean, runningVar, weight, bias, training),
        *(None, None),
    ),
    out_dtype={"saveMean": statistics_dtype, "saveVar": statistics_dtype},
    scale=TERMS,
    ulps=8,
    samples=[
        lambda m, n, training=(True, False): forward(T(8, m, 7, n), training),
        lambda n, training=(True, False): forward(T(30, n), training),
        lambda training=(True, False): forward(T(0, 3, 2), training).on(F32),
        call(T(4, 3, 50), None, None, None, None, True, 0.1, EPS),
        call(T(2, 3, 9), T(3, dtype=F32), None, None, None, True, 0, 0.5).on(BF16),
        call(T(70_000, 3), None, T(3), None, None, True, 0, EPS).on(F32),
        call(data([[1e4 + 1], [1e4 - 1]]), None, None, data([0.0]), data([1.0]), True, 0.5, 0)
        .on(F32)
        .gives([5e3], [1.5], [[1.0], [-1.0]], [1e4], [1.0]),
        call(T(9, 3, 50, values=offset_rows), None, None, None, None, True, 0, EPS).on(F32),
        call(T(2, 3), None, None, None, None, False, 0.1, EPS).rejected("runningMean", NULLPTR),
        call(T(2, 3), T(2), None, None, None, True, 0.1, EPS, out=Out(2, 3)).rejected("weight"),
    ],
)


def batch_norm_backward(
    gradOut, x, weight, runningMean, runningVar, saveMean, saveVar, training, eps
):
    """ATen's own, which saves an inverse deviation."""
    if x.numel() == 0:
        return x, *[torch.zeros(x.shape[1], dtype=x.dtype)] * 2
    saved = (saveMean, (saveVar + eps).rsqrt()) if training else (None, None)
    weight = torch.ones(x.shape[1], dtype=x.dtype) if weight is None else weight
    return torch.ops.aten.native_batch_norm_backward(
        gradOut, x, weight, runningMean, runningVar, *saved, training, eps, [True] * 3
    )


def backward(shape, training, mask=MASKS[0], weighted=True):
    c = shape[1]
    given = (T(c), T(c, values=POSITIVE))
    statistics = (None, None, *given) if training else (*given, None, None)
    outputs = masked(mask, "gradInput gradWeight gradBias")
    return call(
        T(*shape), T(*shape), T(c) if weighted else None, *statistics, training, EPS, **outputs
    )


record(
    "BatchNormBackward",
    reference=batch_norm_backward,
    out_dtype={"gradWeight": statistics_dtype, "gradBias": statistics_dtype},
    scale=lambda x: (4 * TERMS, *[TERMS * x.numel() ** 0.5] * 2),
    samples=[
        lambda m, n, training=(True, False): backward((8, m, 7, n), training),
        lambda n, mask=MASKS: backward((30, n), True, mask).on(F32),
        lambda mask=MASKS: backward((3, 4, 5), False, mask, weighted=False).on(F32),
        backward((0, 3, 2), True).on(F32),
        call(T(2, 3), T(2, 3), training=True, outputMask=[False] * 3).rejected("saveMean", NULLPTR),
    ],
)
