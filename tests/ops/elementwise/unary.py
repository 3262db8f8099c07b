import torch

from harness import BOOL, C64, F32, I32, SPECIAL, Out, T, call, data, record
from ops.elementwise._samples import COMPLEX, NUMBERS, unary_samples

for name, function in {"Abs": torch.abs, "Neg": torch.neg, "Sign": torch.sgn}.items():
    record(
        name,
        alias="self",
        foreach=True,
        dtypes=NUMBERS if name == "Neg" else (*NUMBERS, BOOL),
        reference=lambda self, f=function: f(self.long() if self.dtype == BOOL else self),
        ulps=0,
        samples=[
            *unary_samples(),
            call(T(40)).on(*COMPLEX).judged(ulps=4),
            call(data([0j, 3e30 + 4e30j], C64)).on(C64).judged(ulps=4),
            call(T(3), out=Out(dtype=I32)).on(F32).rejected("out"),
        ],
    )

record(
    "LogicalNot",
    inplace=True,
    reference=lambda self: self == 0,
    values=(-1, 2),
    peer=torch.logical_not,
    timed=lambda n: call(T(n), out=Out(dtype=BOOL)),
    samples=[
        *unary_samples(),
        lambda n: call(T(n, values=SPECIAL), out=Out(dtype=BOOL)),
        call(data([0.0, -0.0, 1e-40, float("nan")], F32)).gives([1, 1, 0, 0]),
    ],
)
