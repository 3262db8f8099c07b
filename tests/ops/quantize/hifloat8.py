"""PyTorch has no HIFLOAT8, so its numbers are worked out from the format's definition."""

import math

import pytest
import torch

import foothill
from harness import F32, U8

HIFLOAT8 = foothill.DType.hifloat8
EXPONENT_BITS = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}


def magnitude(code):
    bits = f"{code:07b}"
    for prefix, width in EXPONENT_BITS.items():
        if bits.startswith(prefix):
            exponent, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            power = int("1" + exponent[1:], 2) * (-1) ** int(exponent[0]) if width else 0
            return (1 + int(fraction, 2) / 2 ** len(fraction)) * 2.0**power
    return 2.0 ** (code - 23) if code else 0.0


FINITE = torch.tensor([magnitude(code) for code in range(128)])
INFINITE = int(FINITE.argmax())
NUMBERS = torch.cat([FINITE, -FINITE])
NUMBERS[[INFINITE, 128, 128 + INFINITE]] = torch.tensor([math.inf, math.nan, -math.inf])


def coded(codes):
    return foothill.Tensor(codes.data_ptr(), HIFLOAT8, codes.shape, codes.stride(), owner=codes)


def cast(x):
    codes = torch.empty(x.shape, dtype=U8)
    foothill.ops.Cast(x, HIFLOAT8, coded(codes))
    return codes.long()


def test_every_code_is_decoded():
    out = torch.empty(256)
    foothill.ops.Cast(coded(torch.arange(256).to(U8)), F32, out)
    torch.testing.assert_close(out, NUMBERS, rtol=0, atol=0, equal_nan=True)
    assert torch.equal(cast(out), torch.arange(256))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tie_goes_away_from_zero(sign):
    sizes, codes = FINITE.sort()
    ties = (sizes[:-1] + sizes[1:]) / 2
    signed = codes + 128 * (sign < 0) * (codes > 0)
    assert torch.equal(cast(sign * ties), signed[1:])
    assert torch.equal(cast(sign * ties.nextafter(torch.zeros(()))), signed[:-1])


def test_a_quantiser_saturates():
    codes, largest = torch.empty(3, dtype=U8), torch.empty(1)
    x, scale = torch.tensor([1e9, -math.inf, 1.5]), torch.tensor([2.0])
    foothill.ops.QuantMax(x, scale, "round", HIFLOAT8.value, coded(codes), largest)
    assert NUMBERS[codes.long()].tolist() == [32768, -32768, 3]


def test_a_product():
    x, weight = torch.randint(8, 48, (3, 5)).to(U8), torch.randint(136, 176, (5, 4)).to(U8)
    scale, out = torch.full([4], 0.5), torch.empty(3, 4)
    foothill.ops.QuantMatmulV5(coded(x), coded(weight), None, scale, *[None] * 5, 0, 0, 0, out)
    assert torch.equal(out, NUMBERS[x.long()] @ NUMBERS[weight.long()] / 2)
