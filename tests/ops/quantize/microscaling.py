import math

import pytest
import torch

import foothill
from harness import BF16, E4M3, E5M2, E8M0, F32, I32, Out, T, call, data, record
from ops.quantize._formats import RANGES, microscaled, microscaled_groups

OPTIONS = {
    "dtypes": (F32, BF16),
    "out_dtype": dict.fromkeys(("y", "y1", "y2"), E4M3)
    | dict.fromkeys(("mxscale", "mxscale1", "mxscale2"), E8M0),
    "ulps": 0,
}

for version in ("", "V2", "V3"):
    record(
        f"DynamicMxQuant{version}",
        reference=lambda x, axis, dstType, blockSize, scaleAlg: microscaled(
            x, RANGES[dstType][1], axis, blockSize, scaleAlg
        ),
        samples=[
            lambda m, n: call(T(m, n), -1, "rint", E4M3, 32),
            call(T(2, 150, 3), 1, "rint", E5M2, 64, y=Out(dtype=E5M2)),
            call(T(2, 40), -1, "rint", E4M3, 32, 2).rejected("scaleAlg"),
            call(T(20, 70), -1, "rint", E4M3, 32, 1),
            call(data([[448, 1], [450, 1], [0, 0]]), -1, "rint", E4M3, 32, 1),
            call(T(2, 40), -1, "rint", E4M3, 32, mxscale=Out(2, 2, 2)).rejected("mxscale"),
        ],
        **OPTIONS,
    )

for version in ("", "V2"):
    record(
        f"DynamicMxQuantWithDualAxis{version}",
        reference=lambda x: (*microscaled(x, 448, -1), *microscaled(x, 448, -2)),
        samples=[lambda m, n: call(T(m, n), "rint", E4M3)],
        **OPTIONS,
    )

    record(
        f"GroupedDynamicMxQuant{version}",
        reference=lambda x, groupIndex, scaleAlg=0: microscaled_groups(
            x, 448, groupIndex, scaleAlg
        ),
        samples=[
            lambda m, n: call(T(m, n), data([m // 3, m], I32), "rint", E4M3, 32),
            call(T(200, 3), data([0, 65, 70, 199], I32), "rint", E4M3, 32, *[1] * len(version[1:])),
            call(T(4, 3), data([5], I32), "rint", E4M3, 32).faults("holds 5"),
        ],
        **OPTIONS,
    )


def anti_mx_quant(x, mxscale, axis):
    scales = mxscale.movedim(axis % x.dim(), -2).flatten(-2).repeat_interleave(32, -1)
    return x * scales[..., : x.shape[axis]].movedim(-1, axis)


def scales(*shape):
    return T(*shape, 2, dtype=E8M0, values=lambda shape: 2.0 ** torch.randint(-20, 20, shape))


record(
    "AntiMxQuant",
    dtypes=(E4M3, E5M2),
    out_dtype=BF16,
    reference=anti_mx_quant,
    peer=lambda x, mxscale, axis: anti_mx_quant(x.float(), mxscale.float(), axis),
    ulps=0,
    samples=[
        lambda m, n: call(T(m, n), scales(m, (n + 63) // 64), -1, BF16),
        call(T(70, 3), scales(2, 3), 0, BF16),
    ],
)

# PyTorch has no FP4 elements, so these go by hand.
FP4_VALUES = {
    "float4_e2m1fn": [0, 0.5, 1, 1.5, 2, 3, 4, 6],
    "float4_e1m2fn": [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75],
}


def through_fp4(x, name, mode):
    """The codes, the exponents, and what AntiMxQuant makes of them."""
    dtype, (rows, columns) = foothill.DType[name], x.shape
    packed = torch.empty(rows, columns // 2, dtype=torch.uint8)
    exponents = torch.empty(rows, (columns + 63) // 64, 2, dtype=E8M0)
    y, back = foothill.Tensor(packed.data_ptr(), dtype, x.shape, (columns, 1)), torch.empty_like(x)
    foothill.ops.DynamicMxQuant(x, -1, mode, dtype, 32, 0, y, exponents)
    foothill.ops.AntiMxQuant(y, exponents, -1, F32, back)
    return torch.stack((packed & 15, packed >> 4), -1).flatten(-2).long(), exponents, back


@pytest.mark.parametrize("name", FP4_VALUES)
@pytest.mark.parametrize("mode", ["rint", "floor"])
def test_fp4(name, mode):
    values = torch.tensor(FP4_VALUES[name], dtype=torch.float64)
    x = torch.randint(-127, 128, (40, 70), generator=torch.Generator().manual_seed(0)) / 512
    numbers, wanted_scales = microscaled(x.double(), values[-1].item())
    got, got_scales, back = through_fp4(x, name, mode)

    distance = (numbers.abs()[..., None] - values).abs()
    if mode == "rint":
        distance[..., 1::2] += 1e-9  # A tie goes to the even code.
    else:
        distance[numbers.sign()[..., None] * values > numbers[..., None]] = math.inf
    nearest = distance.argmin(-1)
    assert torch.equal(got, nearest + 8 * (x < 0))
    assert torch.equal(got_scales.double(), wanted_scales)
    assert torch.equal(back.double(), anti_mx_quant(values[nearest] * x.sign(), wanted_scales, -1))


def test_a_block_that_is_not_finite_comes_back_as_nan():
    x = torch.ones(3, 32)
    x[0, 5], x[1, 6] = math.inf, math.nan
    _, exponents, back = through_fp4(x, "float4_e2m1fn", "rint")
    assert exponents.view(torch.uint8)[:, 0].tolist() == [[255, 0], [255, 0], [125, 0]]
    assert back[:2].isnan().all() and back[2].eq(1).all()
