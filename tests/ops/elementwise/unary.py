import torch

from harness import BOOL, F32, I32, SPECIAL, Out, T, call, data, gradient, record
from ops.elementwise._samples import FLOATING, INTEGRAL, unary_samples

for name, function in {"Abs": torch.abs, "Neg": torch.neg, "Sign": torch.sign}.items():
    record(
        name,
        alias="self",
        reference=lambda self, f=function: f(self.long() if self.dtype == BOOL else self),
        ulps=0,
        samples=[*unary_samples(), call(T(3), out=Out(dtype=I32)).on(F32).rejected("out")],
    )

for name, values in {
    "Sqrt": (-1, 100),
    "Exp": (-110, 95),
    "Log": (-0.1, 4),
    "Sin": (-200, 200),
    "Cos": (-200, 200),
    "Tanh": None,
    "Sigmoid": (-110, 30),
}.items():
    record(
        name,
        inplace=True,
        foreach=name in ("Sqrt", "Sigmoid"),
        alias="self",
        dtypes=FLOATING,
        reference=lambda self, f=getattr(torch, name.lower()): f(self.double()),  # noqa: B008
        peer=getattr(torch, name.lower()),
        values=values,
        samples=[
            *unary_samples(),
            lambda n: call(T(n), out=Out(dtype=F32)).on(*INTEGRAL),
            call(T(3)).on(I32).rejected("INT32"),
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

record(
    "SigmoidBackward",
    reference=gradient(lambda x: x.sigmoid(), saved="output"),
    samples=[lambda m, n: call(x=T(m, n))],
)
