import torch

from harness import C64, F32, F64, I32, I64, INTS, SPECIAL, Out, T, call, data, record
from ops.elementwise._samples import COMPLEX, FLOATING, NUMBERS, binary_samples, unary_samples

record(
    "PowTensorTensor",
    foreach="ForeachPowList",
    inplace=True,
    alias="self exponent",
    dtypes=FLOATING,
    reference=lambda self, exponent: torch.pow(self, exponent),
    values=(-0.5, 4),
    samples=[
        *binary_samples(),
        call(T(40), T(40)).on(*COMPLEX).judged(ulps=32),
        call(data([0j, 0j, 1j]), data([0j, 2 + 0j, 0j])).on(C64).gives([1, 0, 1]),
        lambda n: call(T(n, values=SPECIAL), T(n, values=SPECIAL)),
        lambda n: call(T(n, values=(-9, 9)), T(n, values=(-4, 70))).on(*INTS),
        call(data([3, -1, -1, 2, 0]), data([39, -3, -2, -1, 0]))
        .on(I64)
        .gives([3**39, -1, 1, 0, 1]),
    ],
)

record(
    "PowTensorScalar",
    foreach="ForeachPowScalar ForeachPowScalarV2 ForeachPowScalarList",
    dtypes=NUMBERS,
    inplace=True,
    alias="self",
    reference=lambda self, exponent: torch.pow(self, exponent),
    samples=[
        lambda n: call(T(n, values=(0, 4)), 1.75).on(*FLOATING),
        *unary_samples(2),
        lambda n, exponent=(0, 1, 5): call(T(n), exponent).on(*INTS),
        lambda n, exponent=(-2, -1, -0.5, 0.5, 3): call(T(n), exponent).on(F32, F64),
        lambda exponent=(2, 0.5, -1, 0.5j): call(T(9), exponent).on(C64).judged(ulps=32),
        call(data([4, 9], I32), 0.5, out=Out(dtype=F32)).gives([2, 3]),
        call(T(3), -1).on(I32).rejected("negative"),
    ],
)

record(
    "PowScalarTensor",
    foreach="ForeachPowScalarAndTensor",
    dtypes=NUMBERS,
    alias="exponent",
    reference=lambda self, exponent: torch.pow(self, exponent),
    values=(-3, 6),
    samples=[
        lambda m, n: call(3, T(m, n)),
        lambda n, base=(0.75, 1, 0, -2): call(base, T(n, values=SPECIAL)).on(*FLOATING),
        call(0.5, data([1, -2], I32), out=Out(dtype=F32)).gives([0.5, 4]),
    ],
)
