import torch
import torch.nn.functional as F

from harness import F32, F64, I8, I64, SPECIAL, T, call, data, record
from ops.elementwise._samples import FLOATING, WORKING_FLOATS, unary_samples


def activation(name, reference, *scalars, samples=(), values=(-12, 12), **options):
    samples = [*unary_samples(*scalars), *samples]
    record(name, alias="self", reference=reference, samples=samples, values=values, **options)


def gelu(self, approximate=0):
    """Not F.gelu, whose 1 + erf and 1 + tanh cancel on the left even in float64."""
    if approximate:
        return self * torch.sigmoid((8 / torch.pi) ** 0.5 * (self + 0.044715 * self**3))
    return self * (torch.erfc(-self / 2**0.5) / 2)


activation("Relu", lambda self: F.relu(self), inplace=True, ulps=0)
activation("Silu", lambda self: F.silu(self))
activation(
    "Hardsigmoid",
    lambda self: F.hardsigmoid(self.double()).to(self.dtype),
    inplace=True,
    dtypes=FLOATING,
    peer=F.hardsigmoid,
    samples=[lambda n: call(T(n)).on(I8, I64)],
)
activation("Hardswish", lambda self: self * F.hardsigmoid(self), inplace=True, peer=F.hardswish)
activation("LeakyRelu", lambda self, slope: F.leaky_relu(self, slope), 0.1, inplace=True)

# The left tail is the exponential of a rounded x^2 or x^3, so it is held to an absolute bound.
activation(
    "Gelu",
    lambda self: gelu(self, 1),
    scale=0.25,
    peer=lambda self: F.gelu(self, approximate="tanh"),
)
activation(
    "GeluV2",
    gelu,
    0,
    scale=0.25,
    peer=lambda self: F.gelu(self),
    samples=[
        lambda n: call(T(n), 1),
        lambda n: call(T(n), 0).judged(reference=lambda self: F.gelu(self), scale=4),
        lambda n: call(T(n), 1).judged(
            reference=lambda self: F.gelu(self, approximate="tanh"), scale=4
        ),
        call(T(3), 2).rejected("approximate"),
    ],
)

activation(
    "Elu",
    lambda self, alpha, scale, input_scale: torch.ops.aten.elu(self, alpha, scale, input_scale),
    1.5,
    0.75,
    0.5,
    inplace=True,
    samples=[lambda n: call(T(n, values=(-1e-4, 1e-4)), 1, 1, 1)],
)

activation(
    "Softplus",
    lambda self, beta, threshold: F.softplus(self, beta, threshold),
    1,
    20,
    samples=[
        lambda n, beta=(2, -0.5): call(T(n), beta, 5),
        call(data([88.0, 99.0], F32), 1, 100).gives([88, 99]),
    ],
)

activation(
    "Threshold",
    lambda self, threshold, value: F.threshold(self, threshold, value),
    2,
    7,
    inplace=True,
    ulps=0,
    samples=[
        lambda n: call(T(n, values=SPECIAL), -0.5, 0.25).on(*FLOATING),
        call(data([1.0, 2.0, 3.0], F32), 2, 9).gives([9, 9, 3]),
    ],
)


def brief(name, reference, *scalars, samples=(), **options):
    samples = [
        lambda n: call(T(n, values=(-6, 6)), *scalars),
        call(T(60, values=SPECIAL), *scalars).on(F32),
        *samples,
    ]
    record(name, dtypes=WORKING_FLOATS, reference=reference, samples=samples, **options)


brief("Mish", lambda self: F.mish(self), inplace=True)
brief("LogSigmoid", lambda self: F.logsigmoid(self))
brief("Hardshrink", lambda self, lambd: F.hardshrink(self, lambd), 1.5, ulps=0)
brief(
    "Softshrink",
    lambda self, lambd: F.softshrink(self, lambd),
    1.5,
    samples=[call(T(2), -1).rejected("lambd")],
)
brief(
    "Celu",
    lambda self, alpha: F.celu(self, alpha),
    2,
    inplace=True,
    samples=[call(T(2), 0).rejected("alpha")],
)
brief(
    "Hardtanh",
    lambda self, min, max: F.hardtanh(self, min, max),
    -1,
    2,
    inplace=True,
    ulps=0,
    samples=[call(T(40), -1, 2).on(I8)],
)

record(
    "LogSigmoidForward",
    dtypes=(F32,),
    reference=lambda self: (F.logsigmoid(self), self.new_empty(0)),
    samples=[lambda n: call(T(n)), lambda n: call(T(n), buffer=None)],
)

record(
    "Logit",
    dtypes=WORKING_FLOATS,
    reference=lambda self, eps: torch.logit(self, None if eps < 0 else eps),
    scale=1,
    values=(-0.1, 1.1),
    samples=[lambda n, eps=(-1, 0.125): call(T(n), eps), call(data([0.0, 1.0], F32), -1)],
)

record(
    "AddRelu",
    inplace=True,
    dtypes=(F32, F64, I64),
    reference=lambda self, other, alpha: F.relu(self + alpha * other),
    scale=lambda self, other, alpha: abs(self * 1.0) + abs(other * 1.0 * alpha),
    samples=[lambda n: call(T(n), T(n), -2), call(T(3, 5), T(5), 1)],
)

record(
    "Prelu",
    dtypes=WORKING_FLOATS,
    reference=lambda self, weight: F.prelu(self, weight.flatten()),
    nonzero="c",
    samples=[
        lambda n, c: call(T(2, c, n), T(1, c, 1)),
        call(T(2, 3, 4, 4), T(3)),
        lambda shape=((), (5,), (2, 3)): call(T(shape), T(1)).on(F32),
        call(T(2, 3, 4), T(4)).rejected("weight"),
    ],
)
brief("FastGelu", lambda self: self * torch.sigmoid(1.702 * self), scale=0.25)
