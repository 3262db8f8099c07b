import math

import torch

import foothill
from harness import C64, F16, F32, F64, I32, SPECIAL, Out, T, call, data, record
from ops.elementwise._samples import COMPLEX, WORKING_FLOATS, every_pair

WITHOUT_FOREACH = ("Rsqrt", "Exp2", "Asinh", "Acosh", "Atanh", "Erfinv")
ON_THE_AXES = [complex(x, y) for x in (-2.0, -0.0, 0.5, 3.0) for y in (-0.0, 0.0, 1e-6, -2.0)]


def floating(function):
    return lambda self: function(self.to(torch.promote_types(self.dtype, F64)))


def on_complex(name):
    if name.startswith("Erf"):
        return []
    samples = [call(T(60, values=(-3, 3))).on(*COMPLEX).judged(ulps=16)]
    if name in ("Sqrt", "Log", "Log1p", "Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh"):
        samples.append(call(data(ON_THE_AXES)).on(C64).judged(ulps=8))
    return samples


for name, values in {
    "Reciprocal": None,
    "Sqrt": (-1, 100),
    "Rsqrt": (-1, 100),
    "Exp": (-110, 95),
    "Exp2": (-155, 130),
    "Expm1": (-20, 20),
    "Log": (-0.1, 4),
    "Log2": (-0.1, 4),
    "Log10": (-0.1, 4),
    "Log1p": (-1.1, 4),
    "Sin": (-200, 200),
    "Cos": (-200, 200),
    "Tan": (-200, 200),
    "Asin": (-1.05, 1.05),
    "Acos": (-1.05, 1.05),
    "Atan": (-9, 9),
    "Sinh": (-9, 9),
    "Cosh": (-9, 9),
    "Tanh": None,
    "Asinh": (-9, 9),
    "Acosh": (0.9, 9),
    "Atanh": (-1.05, 1.05),
    "Erf": (-4, 4),
    "Erfc": (-4, 11),
    "Erfinv": (-1.05, 1.05),
    "Sigmoid": (-110, 30),
}.items():
    function = getattr(torch, name.lower())
    record(
        name,
        inplace=True,
        foreach=name not in WITHOUT_FOREACH,
        alias="self",
        dtypes=WORKING_FLOATS,
        reference=floating(function),
        peer=function,
        ulps=8 if name == "Erfc" else 4,
        values=values,
        samples=[
            lambda n: call(T(n)),
            call(T(60, values=SPECIAL)).on(F32, F64),
            call(data([1, 1e-20, -1e-4, 88.5, -89.2, 1e19, 1e30])).on(F32),
            call(data([0, 1, 3], I32), out=Out(dtype=F32)),
            call(T(3)).on(I32).rejected("INT32"),
            on_complex(name),
        ],
    )

record(
    "Sinc",
    inplace=True,
    dtypes=WORKING_FLOATS,
    reference=floating(torch.sinc),
    peer=torch.sinc,
    scale=1,
    samples=[
        lambda n: call(T(n, values=(-9, 9))),
        call(data([0, 1e-40, 1e38, 3, math.inf], F32)),
        call(T(40, values=(-1, 1))).on(*COMPLEX).judged(ulps=16),
    ],
)

EDGES = (-math.inf, -2.0, -0.0, 0.0, 1.0, 200.0, math.inf, math.nan)

for name, function, scale in (
    ("Atan2", torch.atan2, None),
    ("LogAddExp", torch.logaddexp, 1),
    ("LogAddExp2", torch.logaddexp2, 1),
    ("XLogYTensor", torch.xlogy, None),
):
    record(
        name,
        inplace=name == "Atan2",
        dtypes=WORKING_FLOATS,
        reference=lambda self, other, f=function: f(floating(torch.clone)(self), other),
        peer=function,
        scale=scale,
        samples=[
            lambda n: call(T(n), T(n)),
            call(*every_pair(EDGES)).on(F32, F64),
            call(T(9, dtype=I32, values=(0, 9)), T(9, dtype=F16), out=Out(dtype=F32)),
            [call(T(40), T(40)).on(*COMPLEX).judged(ulps=32)] * (name == "LogAddExp"),
        ],
    )

XLOGY = {"dtypes": (F32, F64), "reference": lambda self, other: torch.xlogy(self, other)}
record("XLogYScalarSelf", samples=[lambda n, x=(1.5, 0): call(x, T(n))], **XLOGY)
record("XLogYScalarOther", inplace=True, samples=[lambda n, y=(1.5, 0): call(T(n), y)], **XLOGY)


def test_exact_logarithms_and_powers():
    exponents = torch.arange(-149.0, 128.0)
    powers, back = torch.empty(277), torch.empty(277)
    foothill.ops.Exp2(exponents, powers)
    foothill.ops.Log2(powers, back)
    assert torch.equal(powers, (2.0 ** exponents.double()).float()) and torch.equal(back, exponents)
    foothill.ops.Log10(10.0 ** torch.arange(10.0), back[:10])
    assert back[:10].tolist() == list(range(10))
