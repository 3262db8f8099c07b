import torch

from harness import ABS, BF16, E4M3, E5M2, F16, F32, Out, T, call, data, record

PAIRS = [(E4M3, E4M3), (E4M3, E5M2), (E5M2, E4M3), (E5M2, E5M2)]


def reference(x1, x2, x1Scale, x2Scale):
    return torch.einsum("mbk,bkn->mbn", x1, x2) * x1Scale[:, None, None] * x2Scale


def product(m=2, b=3, k=4, n=5, pair=PAIRS[0], result=BF16, **changes):
    arguments = {
        "x1": T(m, b, k, dtype=pair[0]),
        "x2": T(b, k, n, dtype=pair[1]),
        "x1Scale": T(m, dtype=F32),
        "x2Scale": T(n, dtype=F32),
        "dtype": {F16: 1, BF16: 27}[result],
        "permX1": [1, 0, 2],
        "permX2": [0, 1, 2],
        "permY": [1, 0, 2],
        "batchSplitFactor": 1,
        "out": Out(m, b, n, dtype=result),
    }
    return call(**arguments | changes)


def ones(*shape, dtype=F32):
    return data(torch.ones(shape), dtype=dtype)


def every_code(dtype, rows):
    """Each code times one, which BF16 holds exactly. Few rows stream; more are packed."""
    codes = torch.arange(256, dtype=torch.uint8).view(dtype).double()
    x2 = torch.zeros(1, 8, 256, dtype=torch.float64)
    x2[0, 3] = codes
    factors = {"x1": ones(rows, 1, 8, dtype=dtype), "x2": data(x2, dtype=dtype)}
    scales = {"x1Scale": ones(rows), "x2Scale": ones(256)}
    return product(rows, 1, 8, 256, **factors, **scales).judged(ulps=0)


def every_finite_pair(pair):
    """Each finite code times each other one. With no NaN nearby, B takes its fastest decoding."""
    left, right = (
        torch.arange(256, dtype=torch.uint8).view(dtype).double().nan_to_num(0, 0, 0)
        for dtype in pair
    )
    x1 = torch.zeros(1, 256, 8, dtype=torch.float64)
    x1[0, torch.arange(256), torch.arange(256) % 8] = left
    factors = {
        "x1": data(x1, dtype=pair[0]),
        "x2": data(right.repeat(256, 8, 1), dtype=pair[1]),
    }
    scales = {"x1Scale": ones(1), "x2Scale": ones(256)}
    return product(1, 256, 8, 256, **factors, **scales).judged(ulps=0)


record(
    "TransposeQuantBatchMatMul",
    dtypes=(E4M3,),
    reference=reference,
    scale=ABS,
    big=product(70, 5, 1100, 130),
    peer=lambda x1, x2, x1Scale, x2Scale: reference(x1.float(), x2.float(), x1Scale, x2Scale),
    samples=[
        lambda m, b, k, n, pair=PAIRS, result=(F16, BF16): product(m, b, k, n, pair, result),
        lambda m=(1, 32), pair=PAIRS: product(m, 2, 512, 128, pair),
        lambda pair=PAIRS: product(
            50,
            2,
            67,
            70,
            x1=T(50, 2, 67, dtype=pair[0], order=(2, 1, 0)),
            x2=T(2, 67, 70, dtype=pair[1], order=(0, 2, 1)),
        ),
        *[every_code(dtype, rows) for dtype in (E4M3, E5M2) for rows in (1, 7)],
        lambda pair=PAIRS: every_finite_pair(pair),
        lambda m=(1, 2, 3, 4), n=(65, 100, 127), pair=PAIRS: product(m, 2, 301, n, pair),
        # Scales of one would hide a product that drops them.
        product(
            1,
            1,
            16,
            1,
            x1=ones(1, 1, 16, dtype=E4M3),
            x2=ones(1, 16, 1, dtype=E4M3),
            x1Scale=data([2.0], dtype=F32),
            x2Scale=data([2.0], dtype=F32),
        ).gives([[[64.0]]]),
        product(groupSize=128),
        product().under(soc="Ascend950"),
        product().under(soc="Ascend910B3").rejected("Ascend910B3"),
        product(bias=T(5, dtype=F32)).rejected("bias"),
        product(x2=T(2, 4, 5, dtype=E4M3)).rejected("x2"),
        product(x2=T(3, 6, 5, dtype=E4M3)).rejected("x2"),
        product(x1Scale=T(3, dtype=F32)).rejected("x1Scale"),
        product(x2Scale=T(1, dtype=F32)).rejected("x2Scale"),
        product(out=Out(3, 2, 5, dtype=BF16)).rejected("out"),
        lambda code=(0, 1, -1): product(dtype=code).rejected("dtype is"),
        lambda factor=(0, 2): product(batchSplitFactor=factor).rejected("batchSplitFactor"),
        lambda name=("permX1", "permX2", "permY"): product(**{name: [2, 1, 0]}).rejected(name),
        lambda name=("permX1", "permX2", "permY"): product(**{name: [1, 0]}).rejected(name),
    ],
)


record(
    "TransposeQuantBatchMatMulWeightNz",
    dtypes=(E4M3,),
    reference=reference,
    scale=ABS,
    timed="it has the plan of TransposeQuantBatchMatMul, which is timed",
    samples=[lambda m, b, k, n: product(m, b, k, n)],
)
