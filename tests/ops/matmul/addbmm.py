import mmap
from math import inf, nan

import pytest
import torch

import foothill
from harness import (
    ABS,
    BF16,
    BOOL,
    C64,
    C128,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    Out,
    T,
    call,
    data,
    opinfo,
    record,
    scalar,
)

A2, A3, FIRST_910, INFERENCE = "Ascend910B3", "Ascend910_9391", "Ascend910A", "Ascend310P3"
ROWS, COLUMNS = (0, 1, 2), (0, 2, 1)


def combine(self, product, beta, alpha):
    """A term whose factor is 0 is left out, NaN and all."""
    result = alpha * product if alpha else torch.zeros_like(product)
    return result + beta * self if beta and result.numel() else result


def addbmm(self, batch1, batch2, beta, alpha):
    return combine(self, (batch1 @ batch2).sum(0), beta, alpha)


def to_fp16(x):
    return x.to(F16).double()


def to_hf32(x):
    fraction, exponent = torch.frexp(x)
    return torch.ldexp((fraction * 2**11).round(), exponent - 11)


def rounding(round_operand):
    return lambda self, batch1, batch2, beta, alpha: addbmm(
        self, round_operand(batch1), round_operand(batch2), beta, alpha
    )


def product(b, m, k, n, left=None, right=None, **options):
    return call(T(m, n), T(b, m, k, order=left), T(b, k, n, order=right), 0.5, -1.5, **options)


def from_opinfo(self, left, right, beta=1, alpha=1):
    return call(self, left, right, beta, alpha)


def on_chip(soc, cube_math_type, dtype=F32):
    return product(2, 9, 40, 33, cubeMathType=cube_math_type).on(dtype).under(soc=soc)


def filled(value, *shape):
    return data(torch.full(shape, float(value)))


def mixed(self, left, right):
    return call(
        T(9, 20, dtype=self),
        T(2, 9, 33, dtype=left),
        T(2, 33, 20, dtype=right),
        2,
        3,
        out=Out(dtype=self),
    )


# One for each way through the driver: streamed, several chunks, parts, blocks, bands, short sums.
SHAPES = [
    (3, 1, 700, 2100),
    (2, 4, 77, 130),
    (1, 50, 1100, 70),
    (40, 13, 63, 32),
    (2, 1100, 290, 17),
    (1, 61, 530, 600),
    (700, 7, 3, 20),
    (1, 9, 5, 4200),
    (2, 300, 40, 1),
]
LAYOUTS = [(ROWS, ROWS), (COLUMNS, ROWS), (ROWS, COLUMNS), (COLUMNS, COLUMNS)]

record(
    "Addbmm",
    dtypes=(F32, F16, BF16),
    inplace=True,
    alias="self",
    reference=addbmm,
    scale=ABS,
    big=product(3, 150, 300, 270),
    peer=lambda self, a, b, beta, alpha: self.addbmm(a, b, beta=beta, alpha=alpha),
    samples=[
        lambda b, m, k, n: product(b, m, k, n),
        *[product(*shape, *LAYOUTS[i % 4]).on(F32, BF16) for i, shape in enumerate(SHAPES)],
        product(2, 2, 1100, 37, ROWS, COLUMNS),
        product(3, 2100, 70, 7, ROWS, ROWS).on(F32),
        *[product(2, 53, 35, 83, *layout) for layout in LAYOUTS],
        lambda b, k, shape=((5,), (1,), (7, 1), (1, 5), (1, 1)): call(
            T(shape), T(b, 7, k), T(b, k, 5), 2, 0.5
        ),
        lambda b, k: call(T(7, 20), T(1, 7, k), T(b, k, 20), 1, 1),
        lambda b, k: call(T(7, 20), T(b, 7, k), T(1, k, 20), 1, 1),
        lambda kind=(F32, F16, F64, I64, I32, I16, I8, U8, BOOL): call(
            T(3, 5), T(2, 3, 4), T(2, 4, 5), scalar(3, kind), scalar(2, kind)
        ).on(F32),
        lambda cube=range(5): product(2, 9, 40, 33, cubeMathType=cube),
        mixed(F32, F16, BF16),
        mixed(F16, F32, F16),
        mixed(BF16, BF16, F32),
        mixed(F32, BF16, BF16).under(soc=A2),
        # A zero factor, or an empty sum.
        call(filled(nan, 1, 1), filled(1, 1, 1, 1), filled(1, 1, 1, 1), 0, 1).gives([[1.0]]),
        call(filled(3, 1, 1), filled(nan, 1, 1, 1), filled(inf, 1, 1, 1), 2, 0).gives([[6.0]]),
        call(filled(nan, 2, 2), T(1, 2, 0), T(1, 0, 2), 0, 1).gives(torch.zeros(2, 2)),
        call(filled(3, 1, 1), T(0, 1, 1), T(0, 1, 1), 2, inf).gives([[6.0]]),
        # Padding must not turn an infinity into NaN.
        call(filled(0, 5, 3), filled(inf, 2, 5, 3), filled(1, 2, 3, 3), 1, 1).gives(
            torch.full((5, 3), inf)
        ),
        # Sums are FP32: in FP16, this one would stop growing at 2048.
        call(filled(0, 1, 1), filled(1, 4096, 1, 1), filled(1, 4096, 1, 1), 1, 1).gives([[4096.0]]),
        call(T(3, 5), T(2, 3, 4), T(3, 4, 5), 1, 1).rejected("batch sizes"),
        call(T(3, 5), T(2, 3, 4), T(2, 6, 5), 1, 1).rejected("as many columns"),
        call(T(3, 4), T(2, 3, 4), T(2, 4, 5), 1, 1, out=Out(3, 5)).rejected("self"),
        call(T(3, 5), T(1, 1, 1), T(1, 1, 1), 1, 1, out=Out(1, 1)).rejected("self"),
        call(T(3, 5), T(2, 3, 4), T(2, 4, 5), 1, 1, out=Out(5, 3)).rejected("out"),
        call(T(3, 5), T(2, 3, 4), T(2, 4, 5), 1, 1, out=Out(3, 5, dtype=F16)).rejected("out"),
        call(T(1, 5), T(2, 0, 4), T(2, 4, 5), 1, 1, out=Out(0, 5)).rejected("both empty"),
        call(T(0, 5), T(2, 3, 4), T(2, 4, 5), 1, 1, out=Out(3, 5)).rejected("both empty"),
        lambda cube=(-1, 5): product(1, 2, 2, 2, cubeMathType=cube).rejected("cubeMathType"),
        call(T(()), T(2, 3, 4), T(2, 4, 5), 2, 3).on(F32, F64, I8, I64, C64),
        call(T(5), T(1, 3, 4), T(2, 4, 5), 0, 1).on(F64, I32, C128),
        # Chips.
        on_chip(A2, 0, F64).rejected("DOUBLE"),
        lambda soc=(A2, A3), cube=(0, 4): on_chip(soc, cube),
        lambda soc=(A2, A3), cube=(1, 3): on_chip(soc, cube).judged(reference=rounding(to_hf32)),
        lambda soc=(A2, FIRST_910, INFERENCE): on_chip(soc, 2).judged(reference=rounding(to_fp16)),
        lambda soc=(FIRST_910, INFERENCE): on_chip(soc, 1).judged(reference=rounding(to_fp16)),
        lambda soc=(A2, FIRST_910), cube=(0, 1, 2): on_chip(soc, cube, F16),
        lambda cube=(0, 1): on_chip(A2, cube, BF16),
        lambda cube=(0, 3, 4): on_chip(INFERENCE, cube).rejected(INFERENCE),
        on_chip(FIRST_910, 3, F16).rejected("cubeMathType 3"),
        on_chip(FIRST_910, 1, BF16).rejected("BF16"),
        on_chip(A2, 2, BF16).rejected("cubeMathType 2"),
        on_chip(A3, 3, F16).rejected("cubeMathType 3"),
        mixed(F32, BF16, F16).under(soc=A2).rejected("BF16"),
        call(T(1, 1), T(1, 1, 1), T(1, 1, 1), scalar(1, BF16), 1).under(soc=A2).rejected("beta"),
        lambda soc=("Ascend310B1", "Ascend950"): on_chip(soc, 1).rejected(soc),
    ],
)

record(
    "Baddbmm",
    dtypes=(F32, F16, BF16),
    alias="self",
    reference=lambda self, batch1, batch2, beta, alpha: combine(self, batch1 @ batch2, beta, alpha),
    scale=ABS,
    big=call(T(5, 70, 130), T(5, 70, 600), T(5, 600, 130), 0.5, 2),
    peer=lambda self, a, b, beta, alpha: self.baddbmm(a, b, beta=beta, alpha=alpha),
    samples=[
        opinfo("baddbmm", from_opinfo),
        lambda b, m, k, n: call(T(b, m, n), T(b, m, k), T(b, k, n), 0.5, 2),
        # A shared factor turns the batch into more rows, or more columns.
        lambda b, m, k, n: call(T(n), T(b, m, k), T(1, k, n), 1, 1),
        lambda b, m, k, n: call(T(b, m, n), T(1, m, k), T(b, k, n), 1, 1),
        lambda b, m, k: call(T(b, m, 1), T(1, m, k), T(b, k, 1), 1, 1),
        lambda b, m, k, n: call(
            T(()), T(b, m, k, order=(1, 0, 2)), T(1, k, n), 1, 1, out=Out(order=(1, 0, 2))
        ),
        call(T(3, 9, 20), T(3, 9, 2500), T(3, 2500, 20), 1, 1),
        call(T(2, 3, 5), T(2, 3, 4), T(2, 4, 5), 1, 1, out=Out(dtype=F32)).on(F16, BF16),
        call(filled(nan, 1, 1, 1), filled(1, 1, 1, 1), filled(1, 1, 1, 1), 0, 1).gives([[[1.0]]]),
        call(filled(1, 2, 1, 1), T(2, 1, 0), T(2, 0, 1), 1, 1).gives([[[1.0]], [[1.0]]]),
        call(data([[10.0]]), data([[[1.0]], [[2.0]]]), data([[[3.0]], [[4.0]]]), 1, 1).gives(
            [[[13.0]], [[18.0]]]
        ),
        call(T(3, 3, 5), T(2, 3, 4), T(2, 4, 5), 1, 1, out=Out(2, 3, 5)).rejected("self"),
        call(T(5), T(2, 3, 4), T(3, 4, 5), 1, 1, out=Out(2, 3, 5)).rejected("batch sizes"),
    ],
)

record(
    "Addmm",
    dtypes=(F32, F16, BF16),
    inplace=True,
    alias="self",
    reference=lambda self, mat1, mat2, beta, alpha: combine(self, mat1 @ mat2, beta, alpha),
    scale=ABS,
    big=call(T(40, 50), T(40, 9000), T(9000, 50), 0.5, 2),
    peer=lambda self, a, b, beta, alpha: self.addmm(a, b, beta=beta, alpha=alpha),
    samples=[
        opinfo("addmm", from_opinfo),
        lambda m, k, n, beta=(0, 1, -0.5): call(T(m, n), T(m, k), T(k, n), beta, 2),
        lambda m, k, n: call(T(n), T(m, k), T(k, n, order=(1, 0)), 1, 1),
        lambda m, k, n: call(T(n), T(m, k), T(k, n), 2, 3).on(F64, I64),
        call(T(3, 5), T(3, 4), T(4, 5), 1j, 2 - 1j).on(C64),
        call(T(3, 5), T(3, 4), T(4, 5), 1j, 1, out=Out(3, 5)).rejected("beta is complex"),
        call(T(3, 5), T(3, 4), T(6, 5), 1, 1, out=Out(3, 5)).rejected("as many columns"),
    ],
)


@pytest.mark.parametrize("far_axis", range(3))
@pytest.mark.parametrize("rows", [2, 20])
def test_offsets_past_2_to_the_31(rows, far_axis):
    pages = mmap.mmap(-1, 5 << 30, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory = torch.frombuffer(pages, dtype=BF16)  # Only the pages that are touched are real.

    def spread(shape, offset):
        strides = [80 * 80, 80, 1]
        strides[far_axis] += 2**31 // (shape[far_axis] - 1)
        return memory.as_strided(shape, strides, offset).copy_(torch.randint(-2, 3, shape))

    batch1, batch2 = spread((2, rows, 70), 0), spread((2, 70, 66), 1 << 14)
    out = torch.zeros(rows, 66)
    foothill.ops.InplaceAddbmm(out, batch1, batch2, 1, 1, 0)
    assert torch.equal(out, (batch1.float() @ batch2.float()).sum(0))
