"""PyTorch has these only for GPUs, so the references are formulas."""

import torch

import foothill
from harness import BF16, F32, I32, Out, T, call, data, record
from ops.norm._samples import EPS, TERMS

OPTIONS = {"dtypes": (F32, BF16), "nonzero": "m n"}
POSITIVE = (0.5, 2)
OTHER_AXES = (0, 2)


def sums(x):
    return TERMS * x.numel() ** 0.5


def batch_norm_stats(x, eps):
    variance, mean = torch.var_mean(x, OTHER_AXES, correction=0)
    return mean, (variance + eps).rsqrt()


record(
    "BatchNormStats",
    **OPTIONS,
    reference=batch_norm_stats,
    out_dtype=F32,
    scale=1,
    samples=[
        lambda m, n: call(T(4, m, n), EPS),
        call(T(2, 3, 4), EPS, mean=Out(2)).rejected("mean"),
    ],
)

record(
    "BatchNormReduce",
    **OPTIONS,
    reference=lambda x: (x.sum(OTHER_AXES), x.square().sum(OTHER_AXES)),
    out_dtype=F32,
    scale=sums,
    samples=[lambda m, n: call(T(4, m, n))],
)


def gathered(mean, variance, count, runningMean, runningVar, momentum, eps):
    unbiased = variance * count / (count - 1)
    running = [
        None if old is None else old.lerp(new, momentum)
        for old, new in ((runningMean, mean), (runningVar, unbiased))
    ]
    return *running, mean, (variance + eps).rsqrt()


def gather_stats(mean, invstd, runningMean, runningVar, momentum, eps, counts):
    shares = (counts / counts.sum())[:, None]
    overall = (mean * shares).sum(0)
    squares = ((invstd**-2 - eps + mean**2) * shares).sum(0)
    return gathered(
        overall, squares - overall**2, counts.sum(), runningMean, runningVar, momentum, eps
    )


COUNTS = data([4, 0, 9], F32)

record(
    "BatchNormGatherStatsWithCounts",
    **OPTIONS,
    reference=gather_stats,
    scale=TERMS,
    samples=[
        lambda n: call(T(1, n), T(3, n), T(3, n, values=POSITIVE), T(n), T(n), 0.25, EPS, COUNTS),
        call(T(1, 2), T(3, 2), T(3, 2, values=POSITIVE), None, None, 0.25, EPS, COUNTS),
    ],
)


def gather_sums(sum, squareSum, counts, runningMean, runningVar, momentum, eps):
    count = counts.sum().item()
    mean = sum.sum(0) / count
    return gathered(
        mean, squareSum.sum(0) / count - mean**2, count, runningMean, runningVar, momentum, eps
    )


record(
    "SyncBatchNormGatherStats",
    **OPTIONS,
    reference=gather_sums,
    scale=TERMS,
    samples=[
        lambda n: call(
            T(2, n), T(2, n, values=(20, 30)), data([6, 7], I32), T(n), T(n), 0.25, 0.125
        )
    ],
)


def batch_norm_elemt(x, weight, bias, mean, invstd):
    unit = (x - mean[:, None]) * invstd[:, None]
    return unit if weight is None else unit * weight[:, None] + bias[:, None]


record(
    "BatchNormElemt",
    **OPTIONS,
    reference=batch_norm_elemt,
    scale=4 * TERMS,
    samples=[
        lambda m, n: call(T(4, m, n), T(m), T(m), T(m), T(m), EPS),
        call(T(2, 3, 5), None, None, T(3), T(3), EPS),
    ],
)


def test_results_that_bypass_the_caches():
    for dtype, batch in ((F32, 100), (BF16, 200)):
        x, per_channel = torch.randn(batch, 32, 1024).to(dtype), torch.randn(4, 32)
        out = torch.empty_like(x)
        foothill.ops.BatchNormElemt(x, *per_channel, EPS, out)
        foothill.ops.BatchNormElemt(x, *per_channel, EPS, x)
        assert torch.equal(out, x)


def reduce_backward(gradOut, x, mean, invstd):
    total, products = gradOut.sum(OTHER_AXES), (gradOut * (x - mean[:, None])).sum(OTHER_AXES)
    return total, products, products * invstd, total


record(
    "BatchNormReduceBackward",
    **OPTIONS,
    reference=reduce_backward,
    out_dtype=F32,
    scale=sums,
    samples=[
        lambda m, n: call(T(4, m, n), T(4, m, n), T(m), T(m), T(m), True, True, True),
        call(
            T(2, 3, 5),
            T(2, 3, 5),
            T(3),
            T(3),
            None,
            False,
            True,
            False,
            sumDy=None,
            sumDyXmu=None,
            gradBias=None,
        ),
    ],
)


def elemt_backward(gradOut, x, mean, invstd, weight, sumDy, sumDyXmu, counts):
    slope, shift = (sumDyXmu * invstd**2 / counts.sum())[:, None], (sumDy / counts.sum())[:, None]
    return (gradOut - shift - (x - mean[:, None]) * slope) * (invstd * weight)[:, None]


record(
    "BatchNormElemtBackward",
    **OPTIONS,
    reference=elemt_backward,
    scale=4 * TERMS,
    samples=[
        lambda m, n: call(
            T(4, m, n), T(4, m, n), T(m), T(m, values=POSITIVE), T(m), T(m), T(m), COUNTS
        )
    ],
)
