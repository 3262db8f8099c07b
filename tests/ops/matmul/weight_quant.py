import math

import torch

from harness import ABS, BF16, F16, F32, I8, INT4, Out, T, call, data, record


def reference(x, weight, antiquantScale, antiquantOffset, bias, groupSize):
    k, n = weight.shape

    def per_weight(values):
        if groupSize == 0:
            return values.reshape(1, -1)
        return values.reshape(math.ceil(k / groupSize), n).repeat_interleave(groupSize, 0)[:k]

    shifted = weight if antiquantOffset is None else weight + per_weight(antiquantOffset)
    product = x @ (shifted * per_weight(antiquantScale))
    return product if bias is None else product + bias.reshape(-1)


def scales(*shape, **options):
    return T(*shape, values=(-0.05, 0.05), **options)


def weights(k, n, dtype, **options):
    return T(k, n, dtype=dtype, values=(-128, 128), **options)


def as_ggml_stores(m, k, n, dtype, group=32, x=None, scale_order=(1, 0), **options):
    """Weights and scales that are contiguous along K. An FP32 result shows every error."""
    return call(
        x or T(m, k),
        weights(k, n, dtype, order=(1, 0)),
        scales(math.ceil(k / group) if group else 1, n, order=scale_order),
        groupSize=group,
        y=Out(dtype=F32, order=(0, 1)),
        **options,
    )


def one_row(*values, fill=1.0):
    return data([[*values] + [fill] * (256 - len(values))])


def extremes(dtype, weight):
    """The largest sums that the integer kernels can meet."""
    x = one_row(fill=2047 / 1024)
    w = data(torch.full((256, 4), weight), dtype=dtype, order=(1, 0))
    return call(x, w, data([[1.0] * 4]), y=Out(dtype=F32, order=(0, 1))).on(F16)


KINDS = (I8, INT4)
BOTH_WAYS = [(dtype, m) for dtype in KINDS for m in (1, 2, 3, 4, 7, 16, 17, 70)]
GROUPINGS = [(dtype, m, group) for dtype in KINDS for m in (1, 5) for group in (0, 64, 96, 1024)]

record(
    "WeightQuantBatchMatmulV2",
    reference=reference,
    scale=ABS,
    out_dtype=lambda dtype: dtype,
    peer=lambda x, weight, antiquantScale: (x.float() @ weight.float()).mul_(antiquantScale),
    samples=[
        lambda m, k, n, w=KINDS: call(T(m, k), weights(k, n, w), scales(n)),
        lambda m, k, n, w=KINDS: call(T(m, k), weights(k, n, w), scales(1), T(1), bias=T(1, n)),
        lambda m, k, n, w=KINDS, group=(32, 64, 96): call(
            T(m, k),
            weights(k, n, w),
            scales(math.ceil(k / group), n),
            T(math.ceil(k / group), n),
            bias=T(n, dtype=F32),
            groupSize=group,
        ),
        lambda m, k, n, w=KINDS: call(
            T(m, k),
            weights(k, 2 * n, w, order=(0, 1)),
            scales(math.ceil(k / 64), 2 * n),
            groupSize=64,
        ),
        lambda k, n: call(T(70, k), weights(k, n, I8), scales(n), bias=T(n)).on(BF16),
        call(T(70, 9), weights(9, 5, I8), scales(1)).on(BF16),
        lambda steps, n, c=BOTH_WAYS: as_ggml_stores(c[1], 32 * steps, n, c[0]),
        lambda c=GROUPINGS: as_ggml_stores(c[1], 1184, 9, c[0], c[2], bias=T(9)),
        lambda c=GROUPINGS: as_ggml_stores(c[1], 672, 5, c[0], c[2], scale_order=(0, 1)),
        lambda w=KINDS, special=(math.inf, math.nan, 0.0): as_ggml_stores(
            1, 256, 5, w, x=one_row(*[0.0] * 40, special)
        ),
        lambda w=KINDS: as_ggml_stores(1, 256, 5, w, x=one_row(fill=2.0**-100)).on(BF16),
        lambda c=((I8, -128), (I8, 127), (INT4, -8), (INT4, 7)): extremes(*c),
        call(
            data([[1, 2]]),
            data([[1, -2], [3, 4]], I8),
            data([0.5, 2]),
            data([1, 0]),
            bias=data([1, 1]),
        ).gives([[6, 13]]),
        call(T(2, 3), weights(4, 5, I8), T(5)).rejected("inner sizes"),
        call(T(2, 64), weights(64, 5, I8), T(4, 5), groupSize=16).rejected("groupSize"),
        call(T(2, 64), weights(64, 5, I8), T(2, 5), groupSize=-32).rejected("groupSize"),
        call(T(2, 64), weights(64, 5, I8), T(5), groupSize=32).rejected("antiquantScale"),
        call(T(2, 3), weights(3, 5, I8), T(5), T(4)).rejected("antiquantOffset"),
        call(T(2, 3), weights(3, 5, I8), T(5), bias=T(4)).rejected("bias"),
        call(T(2, 3), weights(3, 5, I8), T(5), quantScale=T(5)).rejected("quantScale"),
    ],
    big=as_ggml_stores(2, 576, 1001, INT4),
)
