"""The fused products, on a group of one rank. tests/hccl/test_products.py has several."""

from harness import ABS, Out, T, call, record
from harness.ranks import lone_group


def product(x1, x2, bias):
    return x1 @ x2 + (0 if bias is None else bias)


def summed(*tensors, reduction="sum", **named):
    return call(*tensors, group=lone_group(), reduceOp=reduction, streamMode=1, **named)


def gathered(*tensors, **named):
    return call(*tensors, group=lone_group(), streamMode=1, **named)


record(
    "MatmulAllReduce",
    reference=product,
    scale=ABS,
    samples=[
        lambda m, k, n: summed(T(m, k), T(k, n), T(n)),
        lambda: summed(T(2, 3, 5), T(5, 4)),
        lambda: summed(T(2, 3), T(4, 2)).rejected("inner sizes"),
        lambda: summed(T(2, 3), T(3, 2), reduction="max").rejected("reduceOp"),
        call(T(2, 3), T(3, 2), None, "world", "sum", 0, 1).rejected("HcclGetCommName"),
    ],
)
record(
    "MatmulAllReduceV2",
    reference=lambda x1, x2, bias, x3: product(x1, x2, bias) + (0 if x3 is None else x3),
    scale=ABS,
    samples=[
        lambda m, k, n: summed(T(m, k), T(k, n), T(n), T(m, n)),
        lambda: summed(T(2, 3), T(3, 2), None, T(3, 2), output=Out(2, 2)).rejected("x3"),
    ],
)
record(
    "MatmulReduceScatter",
    reference=product,
    scale=ABS,
    samples=[
        lambda m, k, n: summed(T(m, k), T(k, n), T(n)),
        lambda: summed(T(2, 3), T(3, 2), T(3)).rejected("bias"),
    ],
)
record(
    "AllGatherMatmul",
    reference=lambda x1, x2, bias: (product(x1, x2, bias), x1),
    scale=ABS,
    samples=[
        lambda m, k, n: gathered(T(m, k), T(k, n), T(n)),
        lambda: gathered(T(2, 3), T(3, 4), gatherOut=None),
        lambda: gathered(T(2, 3), T(3, 4), gatherOut=Out(3, 3)).rejected("gatherOut"),
    ],
)
