import pytest
import torch
import torch.nn.functional as F

import foothill
from harness import BF16, F16, F32, F64, I64, T, call, data, record
from ops.random._philox import by_parts, philox, unchecked, uniform


def reference(selfRef, low, high, seed, offset, dtypes, moreOffset=0):
    def draw(like, dtype):
        first, bound = torch.tensor(low, dtype=dtype), torch.tensor(high, dtype=dtype)
        share = uniform(seed, int(offset) + moreOffset, like, dtype)
        last = torch.nextafter(bound, first).double()
        return (first.double() * (1 - share) + bound.double() * share).clamp(max=last)

    return by_parts(draw, selfRef, dtypes.selfRef)


OPTIONS = {"reference": reference, "scale": lambda low, high: max(abs(low), abs(high))}

record(
    "InplaceUniform",
    samples=[
        lambda m, n: call(T(m, n), 0.0, 1.0, 7, 12),
        lambda n, low=(-3.5, 2.0): call(T(n), low, 2.0, 2**63 + 5, 2**40),
        lambda n: call(T(n), -3e38, 3e38, 1, 0).on(F32, BF16),
        call(T(3), 1.0, 0.0, 1, 0).rejected("order"),
        call(T(3), 0.0, 1e5, 1, 0).on(F16).rejected("FLOAT16"),
    ],
    peer=unchecked(lambda selfRef, low, high: selfRef.uniform_(low, high)),
    **OPTIONS,
)

record(
    "InplaceUniformTensor",
    samples=[
        lambda m, n: call(T(m, n), -1.0, 1.0, data([7], I64), data([12], I64), 4),
        lambda n: call(T(n), 0.0, 1.0, data(-5, I64), data(2**40, I64), 0),
        call(T(3), 0.0, 1.0, T(2, dtype=I64), data(0, I64), 0).rejected("seed"),
    ],
    peer=unchecked(lambda selfRef, low, high: selfRef.uniform_(low, high)),
    **OPTIONS,
)


def rrelu(self, lower, upper, training, seed, offset, dtypes):
    """The noise, and the result."""
    if not training:
        return None, F.rrelu(self, lower, upper)
    slopes = lower + (upper - lower) * uniform(seed, offset, self, dtypes.self)
    noise = slopes.where(self <= 0, 1)
    return noise, self * noise


def rrelu_in_place(self, lower, upper, training, seed, offset, dtypes):
    return rrelu(self, lower, upper, training, seed, offset, dtypes)[::-1]


for name, judge in ("RReluWithNoise", rrelu), ("InplaceRReluWithNoise", rrelu_in_place):
    record(
        name,
        reference=judge,
        samples=[
            lambda m, n: call(T(m, n), 0.125, 0.375, True, 3, 4),
            lambda n: call(T(n), 0.125, 0.375, False, 3, 4, noise=None),
            call(T(3), 0.5, 0.25, True, 3, 4).rejected("order"),
        ],
        peer=unchecked(lambda self, lower, upper, training: F.rrelu(self, lower, upper, training)),
    )


def test_the_reference_gives_philoxs_published_answer():
    counter, key = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344), (0xA4093822, 0x299F31D0)
    assert philox(counter, key) == (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1)


@pytest.mark.parametrize("dtype", [F32, F64, F16, BF16])
def test_values_are_even_and_offsets_are_unrelated(dtype):
    first, second = (torch.empty(200_000, dtype=dtype) for _ in range(2))
    foothill.ops.InplaceUniform(first, 0, 1, 42, 0)
    foothill.ops.InplaceUniform(second, 0, 1, 42, 12)
    assert first.min() >= 0 and first.max() < 1
    assert (first.float().histc(4, 0, 1) / len(first) - 0.25).abs().max() < 0.006
    for shift in (0, 12, 48):
        pair = torch.stack([first.roll(-shift), second]).double()
        assert pair.corrcoef()[0, 1].abs() < 0.01
