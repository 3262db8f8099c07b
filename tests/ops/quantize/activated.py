import torch
import torch.nn.functional as F

from harness import BF16, E4M3, E8M0, F32, I8, I32, I64, INT4, Out, T, call, data, record
from ops.quantize._formats import (
    RANGES,
    by_group,
    codes,
    given,
    microscaled,
    microscaled_groups,
    packed,
    per_token,
)

OPTIONS = {
    "quantised": True,
    "dtypes": (F32, BF16),
    "out_dtype": {"y": I8, "scale": F32, "outScale": F32},
    "scale": (512, 0),
    "ulps": 8,
}


def gelu_quant(self, inputScale, inputOffset, approximate, quantMode, dstType):
    x = F.gelu(self, approximate=approximate) * given(inputScale, 1)
    if quantMode == "dynamic":
        return per_token(x, dstType)
    return codes(x + given(inputOffset, 0), dstType), None


record(
    "GeluQuant",
    reference=gelu_quant,
    samples=[
        lambda m, n: call(T(m, n), T(n, values=(20, 40)), T(n), "tanh", "static", "rint", I8),
        call(T(5, 70), T(70), None, "none", "dynamic", "rint", I8),
        call(T(5, 70), None, None, "none", "dynamic", "rint", E4M3, y=Out(dtype=E4M3)),
    ],
    **OPTIONS,
)


def swiglu(x, left, dim=-1, mode=0, limit=None, alpha=None, bias=None):
    first, second = (x[..., ::2], x[..., 1::2]) if mode == 1 else x.tensor_split(2, dim)
    gate, value = (first, second) if left or mode == 1 else (second, first)
    if mode == 0:
        return F.silu(gate) * value
    gate = gate.clamp(max=limit)
    return gate * torch.sigmoid(alpha * gate) * (value.clamp(-limit, limit) + bias)


def swiglu_quant(
    x, smoothScales, offsets, groupIndex, activateLeft, quantMode, groupListType, dstType
):
    y = swiglu(x, activateLeft) * given(by_group(smoothScales, groupIndex, x, groupListType), 1)
    if quantMode == "static":
        y, scale = y + by_group(offsets, groupIndex, x, groupListType), x.new_zeros(x.shape[:-1])
    else:
        y, scale = per_token(y, dstType)
        scale = 1 / scale
    y = y.clamp(*RANGES[dstType])
    return packed(y.round(), 8) if dstType == INT4 else y, scale


record(
    "SwiGluQuantV2",
    reference=swiglu_quant,
    nonzero="n",
    samples=[
        lambda m, n: call(
            T(m, 2 * n), T(2, n), None, data([m // 2, m], I32), True, "dynamic", 0, I8
        ),
        call(T(6, 10), T(3, values=(9, 30)), T(3), data([1, 0, 5], I32), False, "static", 1, I8),
        call(T(3, 12), None, None, None, False, "dynamic", 0, INT4),
    ],
    **OPTIONS,
)


def dequant_swiglu_quant(
    x, weightScale, activationScale, bias, quantScale, quantOffset, groupIndex, activateLeft,
    quantMode, dtypes, activateDim=-1, swigluMode=0, clampLimit=0, gluAlpha=0, gluBias=0,
):  # fmt: skip
    def each(table, default):
        return given(by_group(table, groupIndex, x, has_sizes=True), default)

    rows = 1 if activationScale is None else activationScale.reshape(*x.shape[:-1], 1)
    y = (x + each(bias, 0)) * each(weightScale, 1) * rows
    y = swiglu(y, activateLeft, activateDim, swigluMode, clampLimit, gluAlpha, gluBias)
    if quantMode == "dynamic":
        return per_token(y * each(quantScale, 1), dtypes.y)
    return codes(y / each(quantScale, 1) + each(quantOffset, 0), dtypes.y), y.new_zeros(
        y.shape[:-1]
    )


def grouped(m, n, **more):
    return call(
        T(m, 2 * n, dtype=I32),
        T(2, 2 * n, dtype=F32, values=(0.01, 0.03)),
        T(m, 1, dtype=F32, values=(0.5, 1)),
        quantScale=T(2, n, dtype=F32),
        groupIndex=data([m // 3, m - m // 3], I64),
        activateLeft=True,
        quantMode="dynamic",
        **more,
    )


V2 = {"dstType": I8, "roundMode": "rint", "activateDim": -1}
CLIPPED = {"clampLimit": 1.5, "gluAlpha": 1.702, "gluBias": 2.5}
STATIC = {"quantScale": T(1, values=(0.02, 0.04)), "quantOffset": T(1), "quantMode": "static"}

record(
    "DequantSwigluQuantV2",
    reference=dequant_swiglu_quant,
    nonzero="n",
    samples=[
        lambda m, n: grouped(m, n, **V2),
        lambda mode=(1, 2): call(T(4, 18), quantMode="dynamic", swigluMode=mode, **V2, **CLIPPED),
        call(T(4, 6), **STATIC, **V2 | {"activateDim": 0}),
        call(
            T(4, 18, dtype=I32), T(18, values=(0.01, 0.02)), None, T(18, dtype=I32), **STATIC, **V2
        ),
        grouped(4, 2, **V2 | {"activateDim": 0}).rejected("groupIndex"),
    ],
    **OPTIONS,
)
record(
    "DequantSwigluQuant",
    reference=dequant_swiglu_quant,
    nonzero="n",
    samples=[lambda m, n: grouped(m, n), call(T(4, 6), **STATIC)],
    **OPTIONS,
)

MX = {"activateDim": -1, "axis": -1, "dstType": E4M3, "roundMode": "rint"}
record(
    "SwigluMxQuant",
    dtypes=(F32, BF16),
    out_dtype={"y": E4M3, "mxscale": E8M0},
    reference=lambda x, activateLeft, swigluMode, axis: microscaled(
        swiglu(x, activateLeft, -1, swigluMode, *CLIPPED.values()), 448, axis
    ),
    scale=(448, 0),
    samples=[
        lambda m, n: call(T(m, 2 * n), activateLeft=True, **MX),
        call(T(40, 6), swigluMode=1, **CLIPPED, **MX | {"axis": 0}),
        call(T(4, 6), data([4], I64), **MX).rejected("groupIndex"),
    ],
)


def both_ways(x, groupIndex, scaleAlg):
    across = microscaled(x, 448, rounds_up=scaleAlg)
    return *across, *microscaled_groups(x, 448, groupIndex, scaleAlg)


def swiglu_gradient(x, yGrad, activateLeft):
    with torch.enable_grad():
        return torch.autograd.grad(swiglu(x.requires_grad_(), activateLeft), x, yGrad)[0]


DUAL = {
    "dtypes": (F32, BF16),
    "out_dtype": {"y1": E4M3, "mxscale1": E8M0, "y2": E4M3, "mxscale2": E8M0},
    "scale": (448, 0, 448, 0),
}
record(
    "SwigluMxQuantWithDualAxis",
    reference=lambda x, groupIndex, activateLeft, scaleAlg: both_ways(
        swiglu(x, activateLeft), groupIndex, scaleAlg
    ),
    samples=[
        lambda m, n: call(T(m, 2 * n), None, True, "rint", 0, E4M3),
        call(T(100, 12), data([33, 100], I64), False, "rint", 1, E4M3),
    ],
    **DUAL,
)
record(
    "SwigluBackwardMxQuantWithDualAxis",
    reference=lambda x, yGrad, groupIndex, activateLeft, scaleAlg: both_ways(
        swiglu_gradient(x, yGrad, activateLeft), groupIndex, scaleAlg
    ),
    samples=[
        lambda m, n: call(T(m, 2 * n), T(m, n), None, True, "rint", 0, E4M3),
        call(T(100, 12), T(100, 6), data([33, 100], I64), False, "rint", 1, E4M3),
    ],
    **DUAL,
)
