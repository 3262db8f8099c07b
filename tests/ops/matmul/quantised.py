import torch

from harness import ABS, BF16, E4M3, E5M2, E8M0, F16, F32, I8, I32, Out, T, call, data, record
from ops.matmul._linear import (
    ACTIVATIONS,
    codes,
    exponents,
    int_product,
    linear,
    packed,
    saturated,
    scales,
    sums,
    unscaled,
    words,
)

ROWS, COLUMNS = (0, 1), (1, 0)


def quant_matmul(
    x1, x2, x1Scale, x2Scale, x2Offset, yOffset, bias, transposeX1, transposeX2, dtypes, size=False
):
    x1, x2 = x1.mT if transposeX1 else x1, x2.mT if transposeX2 else x2
    if yOffset is not None and yOffset.numel():
        bias = yOffset
    kinds = dtypes.x1, dtypes.x2, dtypes.out
    result = linear(x1, x2, kinds, bias, x2Scale, x2Offset, x1Scale, size=size)
    return saturated(result) if dtypes.out == I8 else result


def quant_matmul_size(
    x1, x2, x1Scale, x2Scale, x2Offset, yOffset, bias, transposeX1, transposeX2, dtypes
):
    given = x1, x2, x1Scale, x2Scale, x2Offset, yOffset, bias, transposeX1, transposeX2
    return quant_matmul(*given, dtypes, size=True)


def exact(m, k, n, left, right, x=codes):
    out = Out(dtype=I32, order=ROWS)
    return call(x(m, k, order=left), x(k, n, order=right), None, scales(1), bias=sums(n), out=out)


def lowest(*shape, **options):
    return data(torch.full(shape, -128), I8, **options)


def per_token(m, k, n, **options):
    x2 = codes(k, n, order=COLUMNS)
    return call(codes(m, k, order=ROWS), x2, scales(m), scales(n), out=Out(dtype=BF16), **options)


# One for each way through the driver: few rows, several chunks, parts, transposed, short sums.
SHAPES = [(1, 4200, 70), (7, 130, 131), (13, 1100, 70), (50, 2100, 17), (200, 67, 3), (9, 5, 300)]
SHAPES += [(23, 4096, 27)]  # the most room that unpacked weights need
LAYOUTS = [(ROWS, ROWS), (ROWS, COLUMNS), (COLUMNS, ROWS)]


def by_blocks(x1, x2, x1Scale, x2Scale, bias, groupSize, dtypes):
    if dtypes.x2Scale == E8M0:
        return unscaled(x1, x1Scale, -1) @ unscaled(x2, x2Scale, -2) + (0 if bias is None else bias)

    def spread(x, scale, rows, columns):
        each = scale.repeat_interleave(rows, -2).repeat_interleave(columns, -1)
        return x * each[..., : x.shape[-2], : x.shape[-1]]

    m, n, k = groupSize >> 32, groupSize >> 16 & 0xFFFF, groupSize & 0xFFFF
    return spread(x1, x1Scale, m, k) @ spread(x2, x2Scale, k, n)


def in_blocks(*arguments, **options):
    return call(*arguments, **options).judged(reference=by_blocks, scale=ABS)


def fp8(*shape, **options):
    return T(*shape, dtype=E4M3, **options)


QUANT_MATMUL = {
    "dtypes": (I8,),
    "reference": quant_matmul,
    "scale": quant_matmul_size,
    "out_dtype": F16,
    "timed": per_token(512, 1024, 1024),
    "peer": lambda x1, x2, x1Scale, x2Scale: int_product(x1, x2, x1Scale, x2Scale),
}

record(
    "QuantMatmulV5",
    **QUANT_MATMUL,
    big=per_token(100, 300, 270),
    samples=[
        lambda m, k, n: call(codes(m, k), codes(k, n), scales(m), scales(n), bias=sums(n)),
        *(exact(*shape, *layout) for shape in SHAPES for layout in LAYOUTS),
        exact(13, 2500, 5, ROWS, ROWS, lowest),
        per_token(5, 70, 9, bias=T(9, dtype=BF16)),
        call(codes(2, 1, 3, 9), codes(4, 9, 5), None, scales(1, dtype=BF16), bias=sums(4, 1, 5)),
        call(codes(9, 3), codes(5, 9), None, packed(5), transposeX1=True, transposeX2=True),
        call(
            codes(9, 30), codes(30, 5), None, packed(5, offset=-7), bias=sums(5), out=Out(dtype=I8)
        ),
        call(
            data([[3, 4]]),
            data([[5, 100], [6, 100]]),
            None,
            data([0.25], F32),
            x2Offset=data([1], F32),
            out=Out(dtype=I8),
        ).gives([[11, 127]]),
        call(T(5, 40, dtype=E4M3), T(40, 9, dtype=E5M2), scales(1), scales(9), out=Out(dtype=F32)),
        in_blocks(
            fp8(5, 70), fp8(70, 9), exponents(5, 2, 2), exponents(2, 9, 2), bias=T(9, dtype=F32)
        ),
        in_blocks(
            fp8(2, 3, 32), fp8(32, 4), exponents(2, 3, 1, 2), exponents(1, 4, 2), groupSize=32
        ),
        in_blocks(
            fp8(5, 20), fp8(20, 9), scales(5, 3), scales(3, 2), groupSize=1 << 32 | 8 << 16 | 8
        ),
        in_blocks(
            codes(5, 8), codes(8, 8), scales(2, 2), scales(2, 2), groupSize=4 << 32 | 4 << 16 | 4
        ),
        call(
            fp8(5, 70), fp8(70, 9), exponents(5, 1, 2), exponents(2, 9, 2), out=Out(5, 9)
        ).rejected("x1Scale"),
        call(words(5, 8), words(64, 2), scales(5), scales(16), bias=sums(16)),
        call(words(2, 3, 5), words(5, 7), None, packed(1)),
        call(words(3, 8), words(8, 5), scales(3, 1), scales(2, 5), x2Offset=T(2, 5, dtype=F16)),
        call(
            codes(2, 64),
            words(64, 2),
            scales(2, 1),
            packed(2, 16),
            yOffset=T(16, dtype=F32),
            groupSize=32,
        ),
        call(codes(2, 3), codes(3, 4), None, scales(4), x1Offset=codes(0), yOffset=codes(0)),
        call(codes(2, 3), codes(4, 4), None, scales(4), out=Out(2, 4)).rejected("inner sizes"),
        call(codes(2, 3), codes(3, 4), None, scales(3), out=Out(2, 4)).rejected("x2Scale"),
        call(codes(2, 3), codes(3, 4), scales(3), scales(4), out=Out(2, 4)).rejected("x1Scale"),
        call(codes(2, 3), T(3, 4, dtype=E4M3), None, scales(4), out=Out(2, 4)).rejected("together"),
        call(codes(2, 3), codes(3, 4), None, scales(4), x1Offset=codes(2)).rejected("x1Offset"),
        call(codes(2, 48), words(48, 1), None, scales(2, 8)).rejected("multiple of 32"),
    ],
)
record("QuantMatmulWeightNz", **QUANT_MATMUL, samples=[lambda m, k, n: per_token(m, k, n)])


def before_gelu(x1, x2, x1Scale, x2Scale, bias, dtypes, size=False):
    return linear(x1, x2, (dtypes.x1, dtypes.x2, F32), bias, x2Scale, rows=x1Scale, size=size)


for name in ("FusedQuantMatmul", "FusedQuantMatmulWeightNz"):
    record(
        name,
        dtypes=(I8,),
        out_dtype=F16,
        reference=lambda x1, x2, x1Scale, x2Scale, bias, fusedOpType, dtypes: ACTIVATIONS[
            2 if fusedOpType == "gelu_tanh" else 3
        ](before_gelu(x1, x2, x1Scale, x2Scale, bias, dtypes)),
        scale=lambda x1, x2, x1Scale, x2Scale, bias, dtypes: before_gelu(
            x1, x2, x1Scale, x2Scale, bias, dtypes, size=True
        ),
        peer=lambda x1, x2, x1Scale, x2Scale, bias: ACTIVATIONS[3](
            (torch._int_mm(x1, x2).add_(bias) * x2Scale).mul_(x1Scale[:, None])
        ),
        samples=[
            lambda m, k, n, kind=("gelu_erf", "gelu_tanh"): call(
                codes(m, k), codes(k, n), T(m, dtype=F32), scales(n), bias=sums(n), fusedOpType=kind
            ),
            call(codes(2, 3), codes(3, 4), None, scales(4), fusedOpType="relu").rejected(
                "gelu_erf"
            ),
        ],
    )

record(
    "QuantMatmulReduceSumWeightNz",
    out_dtype=BF16,
    reference=lambda x1, x2, x1Scale, x2Scale: ((x1 @ x2) * x1Scale[..., None]).sum(0) * x2Scale,
    timed=call(
        codes(4, 256, 512),
        codes(4, 512, 1024),
        scales(4, 256),
        scales(1024, dtype=BF16),
        groupSize=-1,
        dims=[0],
    ),
    peer=lambda x1, x2, x1Scale, x2Scale: sum(
        int_product(*each, x2Scale.float()) for each in zip(x1, x2, x1Scale, strict=True)
    ),
    scale=ABS,
    samples=[
        lambda b, m, k, n: call(
            codes(b, m, k),
            codes(b, k, n),
            scales(b, m),
            scales(n, dtype=BF16),
            groupSize=-1,
            dims=[0],
        ),
        call(codes(1, 2, 3), codes(1, 3, 4), scales(1, 2), scales(4), dims=[1]).rejected("dims"),
    ],
)


def weight_quant(x, weight, antiquantScale, antiquantOffset, quantScale, bias, dtypes, size=False):
    kinds = dtypes.x, dtypes.weight, F32
    result = linear(x, weight, kinds, bias, antiquantScale, shift=antiquantOffset, size=size)
    if quantScale is None:
        return result
    return saturated(linear(result, torch.eye(result.shape[-1]), (F32, F32, I8), scale=quantScale))


def whole(*shape):
    return T(*shape, values=lambda shape: torch.randint(-9, 9, shape))


for name in ("WeightQuantBatchMatmulV3", "WeightQuantBatchMatmulNz"):
    record(
        name,
        reference=weight_quant,
        scale=lambda x, weight, antiquantScale, antiquantOffset, bias, dtypes: weight_quant(
            x, weight, antiquantScale, antiquantOffset, None, bias, dtypes, size=True
        ),
        out_dtype=lambda dtype: dtype,
        peer=lambda x, weight, antiquantScale, bias: torch.addcmul(
            bias, x.float() @ weight.float(), antiquantScale
        ),
        nonzero="k",
        samples=[
            lambda m, k, n: call(T(2, m, k), codes(k, n), scales(n), bias=T(n)),
            call(T(3, 64), words(64, 2), scales(2, 16), T(2, 16), groupSize=32),
            call(T(2, 3, 64), words(2, 8, 5), scales(5)),
            call(whole(3, 9), codes(9, 5), whole(5), None, packed(5, offset=3), y=Out(dtype=I8)),
        ],
    )

record(
    "QuantBatchMatmulInplaceAdd",
    reference=lambda x1, x2, x1Scale, x2Scale, yRef: (
        yRef + unscaled(x1, x1Scale, -1) @ unscaled(x2, x2Scale, -2)
    ),
    dtypes=(E4M3, E5M2),
    scale=ABS,
    timed="PyTorch has no product of MX factors on the CPU",
    samples=[
        lambda m, k, n: call(
            T(m, k),
            T(k, n),
            exponents(m, -(-k // 64), 2),
            exponents(-(-k // 64), n, 2),
            T(m, n, dtype=F32),
        ),
    ],
)
