import pytest
import torch

import foothill
from harness import BF16, C64, C128, F16, F32, F64, I8, I64, T, call, data, record
from ops.random._philox import by_parts, open_uniform, unchecked, uniform


def normal(mean, std, seed, offset, like, dtype):
    def draw(parts, part_dtype):
        radius = (-2 * open_uniform(seed, offset, parts, part_dtype).log()).sqrt()
        angle = 2 * torch.pi * uniform(seed, offset, parts, part_dtype, draw=1)
        return mean + std * radius * angle.cos() * (0.5**0.5 if dtype.is_complex else 1)

    return by_parts(draw, like, dtype)


def in_place(selfRef, mean, std, seed, offset, dtypes, moreOffset=0):
    return normal(mean, std, seed, int(offset) + moreOffset, selfRef, dtypes.selfRef)


def of_tensors(mean, std, seed, offset, dtypes):
    return normal(mean, std, seed, offset, mean + std, dtypes.out)


def spread(mean, std):
    """The angle's rounding is multiplied by a radius of up to 6."""
    return abs(mean) + 8 * std


record(
    "InplaceNormal",
    dtypes=(F32, F16, BF16, F64, C64, C128),
    reference=in_place,
    scale=spread,
    samples=[
        lambda m, n: call(T(m, n), 0.5, 2.0, -7, 12),
        call(T(()), 3.0, 0.0, 1, 0),
        call(T(3), -7.5, 0.01, 1, 0).on(I8, I64).judged(reference=lambda: torch.full([3], -7)),
        call(T(3), 0.0, -1.0, 1, 0).rejected("std"),
    ],
    peer=unchecked(lambda selfRef, mean, std: selfRef.normal_(mean, std)),
)
record(
    "InplaceNormalTensor",
    reference=in_place,
    scale=spread,
    samples=[lambda m, n: call(T(m, n), 0.5, 2.0, data([7], I64), data([12], I64), 4)],
    peer=unchecked(lambda selfRef, mean, std: selfRef.normal_(mean, std)),
)
record(
    "NormalFloatFloat",
    reference=lambda mean, std, seed, offset, dtypes: normal(
        mean, std, seed, offset, torch.empty(300, 257), dtypes.out
    ),
    scale=spread,
    dtypes=(F32, BF16, F64),
    samples=[call(0.5, 2.0, 7, 12)],
    big=call(0.5, 2.0, 7, 12),
    peer=unchecked(lambda mean, std: torch.normal(mean, std, (300, 257))),
)
for name, sample in {
    "NormalTensorTensor": lambda m, n: call(T(m, n), T(n, values=(0, 2)), 7, 12),
    "NormalTensorFloat": lambda m, n: call(T(m, n), 2.0, 7, 12),
    "NormalFloatTensor": lambda m, n: call(0.5, T(m, n, values=(0, 2)), 7, 12),
}.items():
    record(
        name,
        reference=of_tensors,
        scale=spread,
        samples=[sample],
        peer=unchecked(lambda mean, std: torch.normal(mean, std)),
    )

record(
    "SimThreadExponential",
    reference=lambda lambd, seed, offset, selfRef, dtypes: (
        -open_uniform(seed, offset, selfRef, dtypes.selfRef).log() / lambd
    ),
    samples=[
        lambda m, n: call(T(m, n), m * n, 0.5, 7, 12),
        call(T(3), 3, 0.0, 1, 0).rejected("lambd"),
        call(T(3), 4, 1.0, 1, 0).rejected("count"),
    ],
    peer=unchecked(lambda selfRef, lambd: selfRef.exponential_(lambd)),
)


def distance(values, cdf):
    """Kolmogorov's statistic, which exceeds 1.95 one time in a thousand."""
    shares = cdf(values.double().sort().values)
    return (shares - torch.linspace(0, 1, len(values))).abs().max() * len(values) ** 0.5


@pytest.mark.parametrize("dtype", [F32, F64])
def test_distributions(dtype):
    values = torch.empty(100_000, dtype=dtype)
    foothill.ops.InplaceNormal(values, 1, 3, 42, 0)
    assert distance(values, torch.distributions.Normal(1, 3).cdf) < 1.95
    assert torch.stack([values, values.roll(1)]).corrcoef()[0, 1].abs() < 0.012
    foothill.ops.SimThreadExponential(values, len(values), 4, 42, 12)
    assert distance(values, torch.distributions.Exponential(4).cdf) < 1.95


def test_an_exponential_value_is_never_zero():
    values = torch.empty(1000, dtype=F16)
    foothill.ops.SimThreadExponential(values, len(values), 1e7, 42, 0)
    assert values.min() > 0
