import torch

from harness import BF16, F16, F32, Out, Same, T, call, data, gradient, opinfo, record
from ops.norm._samples import EPS, MASKS, TERMS, masked, offset_rows, statistics_dtype


def extremes(shape):
    """Rows whose squares overflow FP32, among others whose squares underflow or do neither."""
    sizes = torch.tensor([1e30, 1, 1e-30], dtype=torch.float64).repeat(shape[0])[: shape[0], None]
    return torch.randn(shape) * sizes


EXTREME_SHAPES = ((3, 4), (70, 5), (7, 300))


def rms_norm(x, gamma, eps):
    axes = tuple(range(-gamma.dim(), 0))
    rstd = (x.square().mean(axes, keepdim=True) + eps).rsqrt()
    return x * rstd * gamma, rstd


def without_last_axis(x, gamma, eps):
    y, rstd = rms_norm(x, gamma, eps)
    return y, rstd.squeeze(-1)


record(
    "RmsNorm",
    alias="x",
    reference=rms_norm,
    out_dtype={"rstd": statistics_dtype},
    samples=[
        lambda m, n: call(T(m, n), T(n), EPS),
        lambda m, n: call(T(2, 3, m, n), T(m, n), 0.5),
        lambda n: call(T(2, 3, n), T(n), EPS).judged(reference=without_last_axis),
        lambda n: call(T(3, n), T(n, dtype=F32), EPS, rstd=None).on(F16, BF16),
        call(T(2, 70_001), T(70_001), EPS).on(F32, BF16),
        lambda shape=EXTREME_SHAPES: call(T(*shape, values=extremes), T(shape[1]), 0.0).on(
            F32, BF16
        ),
        call(T(300, 5), T(5), EPS),
        call(data([[3.0, -3.0]]), data([1.0, 2.0]), 7.0).gives([[0.75, -1.5]], [[0.25]]),
        call(T(2, 3), T(2), EPS, y=Out(2, 3), rstd=Out(2, 1)).rejected("gamma"),
        call(T(2, 3), T(3), EPS, y=Out(2, 3), rstd=Out(3)).rejected("rstd has shape [3]"),
    ],
)


def eighths(shape):
    """Their sums are exact in every dtype, so the reference need not round them."""
    return torch.randint(-64, 64, shape) / 8


record(
    "AddRmsNorm",
    reference=lambda x1, x2, gamma, eps: (*rms_norm(x1 + x2, gamma, eps), x1 + x2),
    out_dtype={"rstd": statistics_dtype},
    values=eighths,
    samples=[
        lambda m, n: call(T(m, n), T(m, n), T(n), EPS),
        lambda n: call(T(3, n), T(n), T(n), EPS, xOut=Same("x1")),
        lambda n: call(T(3, n), T(3, n), T(n), EPS, y=Same("x2")),
        call(T(2, 3), T(2, 2), T(3), EPS, y=Out(2, 3), rstd=Out(2), xOut=Out(2, 3)).rejected("x2"),
    ],
)


record(
    "InplaceAddRmsNorm",
    dtypes=(F32, BF16),
    reference=lambda x1, x2, gamma, eps: (
        rms_norm(x1 + x2, gamma, eps)[0],
        x1 + x2,
        rms_norm(x1 + x2, gamma, eps)[1],
    ),
    out_dtype={"rstd": statistics_dtype},
    values=eighths,
    samples=[lambda m, n: call(T(m, n), T(m, n), T(n), EPS)],
)


def add_rms_norm_cast(x1, x2, gamma, eps):
    y, rstd = rms_norm(x1 + x2, gamma, eps)
    return y, y, rstd, x1 + x2


record(
    "AddRmsNormCast",
    dtypes=(BF16, F16),
    reference=add_rms_norm_cast,
    peer=lambda x1, x2, gamma, eps: add_rms_norm_cast(x1.float(), x2, gamma, eps),
    out_dtype={"y1": F32, "rstd": F32},
    values=eighths,
    samples=[lambda m, n: call(T(m, n), T(m, n), T(n), EPS)],
)

record(
    "GemmaRmsNorm",
    reference=lambda x, gamma, eps: rms_norm(x, 1 + gamma, eps),
    out_dtype={"rstd": statistics_dtype},
    samples=[lambda m, n: call(T(m, n), T(n), EPS)],
)

record(
    "RmsNormGrad",
    reference=gradient(lambda x, gamma: rms_norm(x, gamma, EPS), of="x gamma", saved="_ rstd"),
    peer=gradient(lambda x, gamma: torch.rms_norm(x, gamma.shape, gamma, EPS), of="x gamma"),
    out_dtype={"rstd": statistics_dtype, "dgamma": statistics_dtype},
    scale=lambda rstd: (4 * TERMS * rstd, TERMS * rstd.numel() ** 0.5),
    nonzero="n",
    samples=[
        lambda m, n: call(x=T(m, n), gamma=T(n)),
        call(x=T(3, 4, 5), gamma=T(4, 5)).on(F32),
    ],
)


def layer_norm(x, shape, weight, bias, eps=EPS):
    return torch.native_layer_norm(x, shape, weight, bias, eps)


LAYER_NORM = {
    "reference": layer_norm,
    "out_dtype": {"mean": statistics_dtype, "rstd": statistics_dtype},
    "scale": TERMS,
    "nonzero": "n",
}

record("FastLayerNorm", **LAYER_NORM, samples=[lambda m, n: call(T(m, n), [n], T(n), T(n), EPS)])

record(
    "LayerNorm",
    alias="x",
    **LAYER_NORM,
    samples=[
        opinfo("native_layer_norm"),
        lambda m, n: call(T(m, n), [n], T(n), T(n), EPS),
        lambda n: call(T(2, 3, 5, n), [5, n], T(5, n), None, EPS),
        lambda n: call(T(3, n), [n], None, None, EPS, mean=None, rstd=None),
        call(T(2, 40_001), [40_001], None, T(40_001), EPS).on(F32, F16),
        call(T(3, 1000, values=offset_rows), [1000], None, None, EPS).on(F32),
        lambda shape=EXTREME_SHAPES: call(
            T(*shape, values=extremes), [shape[1]], None, None, 0.0, mean=None
        ).on(F32, BF16),
        call(T(40, 24, values=offset_rows), [24], T(24), T(24), EPS).on(F32),
        call(T(0, 2, 3), [3], None, None, EPS, mean=Out(0), rstd=Out(0)).judged(
            reference=lambda x: (x, None, None)
        ),
        call(data([[5.0] * 3]), [3], None, None, 0.25).gives([[0.0] * 3], [[5.0]], [[2.0]]),
        call(T(2, 3), [2], None, None, EPS, out=Out(2, 3), mean=None, rstd=None).rejected(
            "shape is [2]"
        ),
        call(T(2, 3), [3], T(2), None, EPS, out=Out(2, 3), mean=None, rstd=None).rejected("weight"),
    ],
)


record(
    "LayerNormBackward",
    alias="gradOut",
    reference=gradient(
        lambda x, shape, weight, bias: layer_norm(x, shape, weight, bias),
        of="x weight bias",
        saved="_ mean rstd",
    ),
    out_dtype=dict.fromkeys(["mean", "rstd", "gradWeight", "gradBias"], statistics_dtype),
    scale=lambda x, rstd: (4 * TERMS * rstd, *[TERMS * rstd.numel() ** 0.5] * 2),
    nonzero="n",
    samples=[
        lambda m, n: call(x=T(m, n), shape=[n], weight=T(n), bias=T(n), outputMask=MASKS[0]),
        lambda n, mask=MASKS: call(
            x=T(2, 3, 5, n),
            shape=[5, n],
            weight=T(5, n),
            bias=T(5, n),
            **masked(mask, "gradInput gradWeight gradBias"),
        ).on(F32),
        call(x=T(700, 5), shape=[5], **masked(MASKS[1], "gradInput gradWeight gradBias")),
        call(
            x=T(3, 20_001), shape=[20_001], weight=T(20_001), bias=T(20_001), outputMask=MASKS[0]
        ).on(F32, BF16),
        call(T(2, 4), T(2, 3), [3], mean=T(2), rstd=T(2), outputMask=[False] * 3).rejected(
            "gradOut"
        ),
    ],
)
