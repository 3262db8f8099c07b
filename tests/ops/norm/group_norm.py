import torch

from harness import F16, F32, Out, T, call, gradient, record
from ops.norm._samples import EPS, MASKS, TERMS, masked, offset_rows, statistics_dtype


def group_norm(x, gamma, beta, N, C, HxW, groups, eps=EPS):
    gamma = torch.ones(C, dtype=x.dtype) if gamma is None else gamma
    return torch.native_group_norm(x.contiguous(), gamma, beta, N, C, HxW, groups, eps)


def refused(channels, area, groups):
    return call(
        T(2, 6, 5),
        None,
        None,
        2,
        channels,
        area,
        groups,
        EPS,
        out=Out(2, 6, 5),
        mean=None,
        rstd=None,
    )


record(
    "GroupNorm",
    alias="x",
    reference=group_norm,
    out_dtype={"mean": statistics_dtype, "rstd": statistics_dtype},
    scale=TERMS,
    ulps=8,
    nonzero="n",
    samples=[
        lambda m, n, groups=(1, 2, 3): call(T(m, 6, n), T(6), T(6), m, 6, n, groups, EPS),
        lambda n: call(T(2, 4, 7, n), T(4), None, 2, 4, 7 * n, 4, EPS),
        lambda n: call(T(2, 4, 7, n), None, T(4), 2, 4, 7 * n, 2, EPS),
        call(T(3, 16), None, None, 3, 16, 1, 2, EPS),
        call(T(1, 4, 20_001), T(4), T(4), 1, 4, 20_001, 2, EPS).on(F32, F16),
        call(T(2, 12, 90, order=(0, 2, 1), values=offset_rows), T(12), T(12), 2, 12, 90, 4, EPS).on(
            F32
        ),
        call(T(2, 4, 40, values=(-1e30, 1e30)), T(4), T(4), 2, 4, 40, 2, EPS, mean=None).on(F32),
        refused(6, 5, 4).rejected("divisor"),
        refused(6, 5, 0).rejected("groups is 0"),
        refused(5, 5, 1).rejected("C is 5"),
        refused(6, 4, 1).rejected("HxW is 4"),
    ],
)


def backward(x, groups, mask=MASKS[0]):
    batch, channels, area = x.shape
    outputs = masked(mask, "gradInput gradGamma gradBeta")
    return call(
        x=x,
        gamma=T(channels),
        beta=T(channels),
        N=batch,
        C=channels,
        HxW=area,
        groups=groups,
        **outputs,
    )


def size_of_gradients(x, rstd):
    return 4 * TERMS * max(rstd.flatten(), default=0), *[TERMS * x.numel() ** 0.5] * 2


record(
    "GroupNormBackward",
    reference=gradient(
        lambda x, gamma, N, C, HxW, groups, beta=None: group_norm(
            x, gamma, beta, N, C, HxW, groups
        ),
        of="x gamma beta",
        saved="_ mean rstd",
    ),
    out_dtype={"mean": statistics_dtype, "rstd": statistics_dtype},
    scale=size_of_gradients,
    nonzero="n",
    samples=[
        lambda m, n, groups=(2, 1, 3): backward(T(m, 6, n), groups),
        lambda mask=MASKS: backward(T(2, 12, 90, order=(0, 2, 1)), 4, mask).on(F32),
        call(
            x=T(3, 4, 5, 2),
            N=3,
            C=4,
            HxW=10,
            groups=2,
            **masked(MASKS[1], "gradInput gradGamma gradBeta"),
        ),
        backward(T(2, 6, 5), 4, [False] * 3).rejected("divisor"),
    ],
)


def group_norm_swish(x, gamma, beta, groups, swishScale=1, activateSwish=True):
    y, mean, rstd = group_norm(x, gamma, beta, *x.shape, groups)
    return y * (swishScale * y).sigmoid() if activateSwish else y, mean, rstd


SWISH = {"dtypes": (F32, F16), "out_dtype": {"mean": F32, "rstd": F32}, "nonzero": "n", "ulps": 8}

record(
    "GroupNormSilu",
    **SWISH,
    reference=lambda x, gamma, beta, groups: group_norm_swish(x, gamma, beta, groups),
    scale=TERMS,
    samples=[
        lambda m, n: call(T(m, 6, n), T(6), T(6), 2, EPS),
        call(T(2, 4, 9), None, None, 4, EPS),
    ],
)

record(
    "GroupNormSwish",
    **SWISH,
    reference=group_norm_swish,
    scale=TERMS,
    samples=[
        lambda m, n, swish=(True, False): call(T(m, 6, n), T(6), T(6), 2, "NCHW", EPS, swish, 1.5),
        call(T(2, 4, 3), T(4), T(4), 2, "NHWC", EPS, True, 1.0).rejected("dataFormat"),
    ],
)

SWISH_GRAD = {
    "dataFormat": "NCHW",
    "swishScale": 1.5,
    "dgammaIsRequired": True,
    "dbetaIsRequired": True,
}

record(
    "GroupNormSwishGrad",
    **SWISH,
    reference=gradient(
        lambda x, gamma, beta, groups, swishScale: group_norm_swish(
            x, gamma, beta, groups, swishScale
        ),
        of="x gamma beta",
        saved="_ mean rstd",
    ),
    scale=size_of_gradients,
    samples=[lambda m, n: call(x=T(m, 6, n), gamma=T(6), beta=T(6), groups=2, **SWISH_GRAD)],
)
