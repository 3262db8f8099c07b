import torch

from harness import BF16, F16, F32, F64, Out, Same, T, call, data, opinfo, record

EPS = 1e-5


def statistics_dtype(dtype):
    return F64 if dtype == F64 else F32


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

# Results are differences of terms of about this size.
TERMS = 4


def offset_rows(shape):
    """A mean that dwarfs the deviation, which a one-pass variance cannot survive."""
    return 1e4 + torch.randn(shape)


record(
    "LayerNorm",
    alias="x",
    reference=lambda x, shape, weight, bias, eps: torch.native_layer_norm(
        x, shape, weight, bias, eps
    ),
    out_dtype={"mean": statistics_dtype, "rstd": statistics_dtype},
    scale=TERMS,
    nonzero="n",
    samples=[
        opinfo("native_layer_norm"),
        lambda m, n: call(T(m, n), [n], T(n), T(n), EPS),
        lambda n: call(T(2, 3, 5, n), [5, n], T(5, n), None, EPS),
        lambda n: call(T(3, n), [n], None, None, EPS, mean=None, rstd=None),
        call(T(2, 40_001), [40_001], None, T(40_001), EPS).on(F32, F16),
        call(T(3, 1000, values=offset_rows), [1000], None, None, EPS).on(F32),
        call(data([[5.0] * 3]), [3], None, None, 0.25).gives([[0.0] * 3], [[5.0]], [[2.0]]),
        call(T(2, 3), [2], None, None, EPS, out=Out(2, 3), mean=None, rstd=None).rejected(
            "shape is [2]"
        ),
        call(T(2, 3), [3], T(2), None, EPS, out=Out(2, 3), mean=None, rstd=None).rejected("weight"),
    ],
)


def group_norm(x, gamma, beta, N, C, HxW, groups, eps):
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
        refused(6, 5, 4).rejected("divisor"),
        refused(6, 5, 0).rejected("groups is 0"),
        refused(5, 5, 1).rejected("C is 5"),
        refused(6, 4, 1).rejected("HxW is 4"),
    ],
)
