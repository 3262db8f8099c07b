from harness import BF16, E4M3, E8M0, F16, F32, I8, I32, Out, T, call, record
from ops.quantize._formats import codes, given, microscaled, per_token

SCALES = (0.02, 0.05)
OUT_DTYPES = {
    **dict.fromkeys(("y", "y1", "y2"), I8),
    **dict.fromkeys(("rstd", "scale1", "scale2"), F32),
    "mxscale": E8M0,
}
OPTIONS = {"quantised": True, "dtypes": (F32, BF16), "out_dtype": OUT_DTYPES, "nonzero": "n"}


def norm(x, gamma, beta, epsilon):
    dims = tuple(range(-gamma.squeeze(0).dim() if gamma.dim() > 1 else -1, 0))
    rstd = (x.square().mean(dims, keepdim=True) + epsilon).rsqrt()
    return x * rstd * gamma + given(beta, 0), rstd


def affine(x, scale, offset, divides, dtype):
    return codes((x / scale if divides else x * scale) + given(offset, 0), dtype)


record(
    "RmsNormQuant",
    reference=lambda x, gamma, beta, scale, offset, epsilon, dtypes: affine(
        norm(x, gamma, beta, epsilon)[0], scale, offset, True, dtypes.y
    ),
    scale=256,
    samples=[
        lambda m, n: call(T(m, n), T(n), T(n), T(1, values=SCALES), T(1, dtype=I8), 1e-6),
        call(T(3, 16), T(1, 16), T(1, 16), T(1), T(1), 1e-6, y=Out(dtype=I32)).on(F16),
        call(T(3, 4), T(3), T(3), T(1), T(1), 1e-6, y=Out(3, 4)).rejected("gamma"),
    ],
    **OPTIONS,
)


def rms_norm_quant(x, gamma, scale, offset, beta, epsilon, divMode, outputRstd, dtypes):
    y, rstd = norm(x, gamma, beta, epsilon)
    return affine(y, scale, offset, divMode, dtypes.y), rstd if outputRstd else None


record(
    "RmsNormQuantV3",
    reference=rms_norm_quant,
    scale=(256, 0),
    samples=[
        lambda m, n: call(T(m, n), T(n), T(n, values=(20, 40)), None, None, 1e-6, False, True),
        call(T(3, 9), T(9), T(1, values=SCALES), T(1), T(9), 1e-6, True, False, y=Out(dtype=E4M3)),
    ],
    **OPTIONS,
)


def add_rms_norm_quant(
    x1, x2, gamma, scales1, scales2, zeroPoints1, zeroPoints2, epsilon, divMode, beta=None
):
    y, _ = norm(x1 + x2, gamma, beta, epsilon)
    second = affine(y, given(scales2, 1), zeroPoints2, divMode, I8)
    return affine(y, scales1, zeroPoints1, divMode, I8), second, x1 + x2, y


def static_call(shape, row, **more):
    scales, zeros = T(row, values=SCALES), T(row, dtype=I32, values=(-9, 9))
    return call(T(shape), T(shape), T(row), scales, zeroPoints1=zeros, epsilon=1e-6, **more)


record(
    "AddRmsNormQuantV2",
    reference=add_rms_norm_quant,
    scale=(256, 256, 0, 8),
    samples=[
        lambda m, n: static_call((m, n), (n,), beta=T(n), divMode=True),
        static_call((2, 3, 5), (3, 5), scales2=T(3, 5, values=(20, 40)), divMode=False),
    ],
    **OPTIONS,
)
record(
    "AddRmsNormQuant",
    reference=lambda x1, x2, gamma, scales1, zeroPoints1, epsilon: add_rms_norm_quant(
        x1, x2, gamma, scales1, None, zeroPoints1, None, epsilon, True
    )[:3],
    scale=(256, 256, 0),
    samples=[lambda m, n: static_call((m, n), (n,), divMode=True)],
    **OPTIONS,
)


def add_rms_norm_dynamic_quant(x1, x2, gamma, smoothScale1, smoothScale2, beta, outputMask):
    y, _ = norm(x1 + x2, gamma, beta, 1e-6)
    wanted = outputMask or [True, smoothScale1 is not None and smoothScale2 is not None]
    (y1, scale1), (y2, scale2) = (
        per_token(y * given(smooth, 1), I8) if is_wanted else (None, None)
        for smooth, is_wanted in zip((smoothScale1, smoothScale2), wanted, strict=True)
    )
    return y1, y2, x1 + x2, scale1, scale2


record(
    "AddRmsNormDynamicQuantV2",
    reference=add_rms_norm_dynamic_quant,
    scale=(256, 256, 0, 0, 0),
    samples=[
        lambda m, n: call(T(m, n), T(m, n), T(n), epsilon=1e-6),
        call(T(2, 3, 40), T(2, 3, 40), T(40), T(40), T(40), T(40), 1e-6),
        call(T(3, 40), T(3, 40), T(40), None, T(40), None, 1e-6, [False, True]),
        call(T(3, 4), T(3, 4), T(4), None, None, None, 1e-6, [True]).rejected("outputMask"),
    ],
    **OPTIONS,
)


def norm_and_microscale(x, gamma, beta, outputRstd):
    y, rstd = norm(x, gamma, beta, 1e-6)
    return *microscaled(y, 448), rstd if outputRstd else None


MX = OPTIONS | {"out_dtype": OUT_DTYPES | {"y": E4M3}, "quantised": False}
record(
    "RmsNormDynamicMxQuant",
    reference=norm_and_microscale,
    scale=(448, 0, 0),
    samples=[
        lambda m, n: call(T(m, n), T(n), None, 1e-6, 0, "rint", E4M3, True),
        call(T(3, 70), T(70), T(70), 1e-6, 0, "rint", E4M3, False),
    ],
    **MX,
)


def add_norm_and_microscale(x1, x2, gamma, beta, outputRstd):
    y, scales, rstd = norm_and_microscale(x1 + x2, gamma, beta, outputRstd)
    return y, x1 + x2, scales, rstd


record(
    "AddRmsNormDynamicMxQuant",
    reference=add_norm_and_microscale,
    scale=(448, 0, 0, 0),
    samples=[lambda m, n: call(T(m, n), T(m, n), T(n), None, 1e-6, 0, "rint", E4M3, True)],
    **MX,
)
