import math

import torch

from harness import (
    BF16,
    BOOL,
    E4M3,
    E5M2,
    F16,
    F32,
    I8,
    I32,
    I64,
    INT4,
    U8,
    Out,
    T,
    call,
    data,
    record,
)
from ops.quantize._formats import by_group, codes, given, largest

SCALES = (0.01, 0.05)
GAINS = (20, 60)
CODES = {"quantised": True, "scale": 256, "dtypes": (F32, BF16), "out_dtype": I8}


def along(parameter, x, axis):
    if parameter is None or parameter.dim() != 1 or len(parameter) == 1:
        return given(parameter, 0)
    return parameter.reshape(-1, *[1] * (x.dim() - 1 - axis % x.dim()))


def quantize(x, scales, zeroPoints, dtype, axis):
    y = x / along(scales, x, axis) + along(zeroPoints, x, axis)
    return y if dtype == I32 else codes(y, dtype)


record(
    "Quantize",
    reference=quantize,
    samples=[
        lambda m, n: call(T(m, n), T(n, values=SCALES), T(n, dtype=I32, values=(-9, 9)), I8, 1),
        lambda to=(U8, I32, E4M3, E5M2): call(
            T(3, 4, 5), T(4, values=SCALES), None, to, 1, out=Out(dtype=to)
        ),
        call(data([0.5, 1.5, -2.5, 1e9, -math.inf], F32), data([1.0], F32), None, I8, 1).gives(
            [0, 2, -2, 127, -128]
        ),
        call(T(3, 4), T(3), None, I8, 1).rejected("scales"),
        call(T(3, 4), T(4), None, U8, 1).rejected("UINT8"),
    ],
    **CODES,
)


def ascend_quant(x, scale, offset, roundMode, dstType, axis=-1):
    y = x * along(scale, x, axis) + along(offset, x, axis)
    return codes(getattr(torch, roundMode)(y) if roundMode != "rint" else y, dstType)


record(
    "AscendQuantV3",
    reference=ascend_quant,
    samples=[
        lambda m, n: call(T(m, n), T(n, values=GAINS), T(n), False, "rint", I8, -1),
        lambda mode=("round", "floor", "ceil", "trunc"): call(
            T(5, 3), T(5, values=GAINS), None, False, mode, I8, -2
        ).on(F32),
        call(T(3, 16), T(1, 16, values=(2, 5)), None, False, "round", I32, -1, y=Out(dtype=I32)),
        call(T(3, 6), T(6), None, False, "round", INT4, -1, y=Out(dtype=INT4, strides=(8, 1))).on(
            F32
        ),
        call(T(2, 12), T(1), None, False, "rint", I32, -1, y=Out(2, 1, dtype=I32)).rejected(
            "packs"
        ),
        call(T(2), T(1), None, True, "rint", I8, -1).rejected("sqrtMode"),
        call(T(2), T(1), None, False, "floor", E4M3, -1, y=Out(dtype=E4M3)).rejected("roundMode"),
    ],
    **CODES,
)
record(
    "AscendQuant",
    reference=lambda x, scale, offset, dstType: ascend_quant(x, scale, offset, "rint", dstType),
    samples=[lambda m, n: call(T(m, n), T(n, values=GAINS), T(n), False, "round", I8)],
    **CODES,
)


def anti_quant(x, scale, offset, dtypes):
    if dtypes.x == I32:
        x = ((x[..., None] >> torch.arange(0, 32, 4) & 15 ^ 8) - 8).flatten(-2)
    return (x + given(offset, 0)) * scale


record(
    "AscendAntiQuant",
    dtypes=(I8, E4M3),
    out_dtype=F16,
    reference=anti_quant,
    samples=[
        lambda m, n: call(T(m, n), T(n, dtype=F32), T(n, dtype=F32), F16, False),
        call(T(3, 2, values=(-(2**31), 2**31)), T(16, dtype=F32), None, F16, False).on(I32),
        call(T(3, 4, dtype=INT4, strides=(4, 1)), T(1, dtype=BF16), None, F16, False),
        call(T(3, 2), T(2, dtype=F32), None, F16, False, y=Out(3, 16)).on(I32).rejected("scale"),
    ],
)


def group_quant(x, scale, groupIndex, offset, dstType):
    return codes(x * by_group(scale, groupIndex, x) + given(offset, 0), dstType)


record(
    "GroupQuant",
    reference=group_quant,
    samples=[
        lambda m, n: call(T(m, n), T(3, n, values=GAINS), data([m // 3, m // 3, m], I64), T(1), I8),
        call(T(4, 8), T(2, 8), data([1, 4], I32), None, I32, y=Out(dtype=I32)),
        call(T(4, 8), T(2, 8), data([1, 5], I32), None, I8).faults("5"),
        call(T(4, 8), T(3, 8), data([1, 4], I32), None, I8, y=Out(4, 8)).rejected("scale"),
    ],
    **CODES,
)

FP8_E4M3 = 36
record(
    "QuantMax",
    dtypes=(F32, BF16),
    out_dtype={"y": E4M3},
    reference=lambda x, scale: (codes(x * scale, E4M3), largest(x.flatten())),
    samples=[
        lambda m, n: call(T(m, n), data([200.0], F32), "rint", FP8_E4M3),
        call(T(3), data([1.0], F32), "rint", 35).rejected("E5M2"),
    ],
)


def grouped_quant_max(x, scale, groupList):
    groups = x.tensor_split(groupList[:-1].tolist())
    y = torch.cat([group * gain for group, gain in zip(groups, scale, strict=True)])
    return codes(y, E4M3), torch.stack([largest(group.flatten()) for group in groups])


record(
    "GroupedQuantMax",
    dtypes=(F32, BF16),
    out_dtype={"y": E4M3},
    reference=grouped_quant_max,
    samples=[
        lambda m, n: call(
            T(m, 2, n), T(3, values=GAINS), data([m // 2, m // 2, m], I64), "rint", FP8_E4M3
        )
    ],
)


def dequant_bias(x, weightScale, activateScale, bias):
    early, late = (0, bias) if bias is None or bias.is_floating_point() else (bias, 0)
    rows = 1 if activateScale is None else activateScale[:, None]
    return (x + early) * weightScale * rows + given(late, 0)


record(
    "DequantBias",
    out_dtype=F16,
    reference=dequant_bias,
    scale=8,
    samples=[
        lambda m, n, bias=(I32, F32): call(
            T(m, n), T(n, dtype=F32), T(m, dtype=F32), T(n, dtype=bias), 1
        ),
        call(T(3, 4), T(4, dtype=BF16), None, None, 1),
        call(T(3, 4), T(4, dtype=F32), T(4, dtype=F32), None, 1).rejected("activateScale"),
    ],
)


def trans_quant_param(scale, offset, roundMode=0):
    if roundMode:
        fraction, exponent = scale.frexp()
        scale = torch.ldexp((fraction * 2**11).round() / 2**11, exponent)
    word = scale.float().view(I32).long() & 0xFFFFE000 | 1 << 46
    return word if offset is None else word | (offset.round().clamp(-256, 255).long() & 511) << 37


record(
    "TransQuantParamV3",
    out_dtype=I64,
    reference=trans_quant_param,
    samples=[
        lambda n, mode=(0, 1): call(T(n), T(n, values=(-300, 300)), mode),
        call(data([1.0]), data([-1.0, 2.5]), 0).gives([0x7FE03F800000, 0x40403F800000]),
    ],
)
record(
    "TransQuantParamV2",
    out_dtype=I64,
    reference=lambda scale, offset: trans_quant_param(scale, offset),
    samples=[lambda n: call(T(1, n), None)],
)


def powers_of_two(shape):
    """Their reciprocals are exact, so FP32 and FP64 agree on every tie."""
    return 2.0 ** torch.randint(-6, -2, shape)


def fake_per_tensor(self, scale, zeroPoint, fakeQuantEnabled, quantMin, quantMax):
    if fakeQuantEnabled < 1:
        return self, torch.ones_like(self, dtype=BOOL)
    return torch.ops.aten.fake_quantize_per_tensor_affine_cachemask(
        self, scale.item(), zeroPoint.item(), quantMin, quantMax
    )


record(
    "FakeQuantPerTensorAffineCachemask",
    dtypes=(F32, F16),
    out_dtype={"mask": BOOL},
    reference=fake_per_tensor,
    samples=[
        lambda n, on=(1, 0): call(T(n), T(1, values=powers_of_two), data([3], I32), on, -8, 20),
        call(T(2), T(1), data([3], I32), 1, 5, 4).rejected("quantMax"),
    ],
)
record(
    "FakeQuantPerChannelAffineCachemask",
    dtypes=(F32, F16),
    out_dtype={"mask": BOOL},
    reference=lambda self, scale, zeroPoint, axis, quantMin, quantMax: (
        torch.ops.aten.fake_quantize_per_channel_affine_cachemask(
            self.float(), scale.float(), zeroPoint.int(), axis, quantMin, quantMax
        )
    ),
    nonzero="c",
    samples=[
        lambda c, n: call(
            T(2, c, n), T(c, values=powers_of_two), T(c, dtype=I32, values=(-8, 8)), 1, -8, 20
        )
    ],
)
