import torch
import torch.nn.functional as F

from harness import F32, SPECIAL, T, call, data, record
from ops.elementwise._samples import FLOATING, unary_samples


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
activation("Hardsigmoid", lambda self: F.hardsigmoid(self), inplace=True)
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
    samples=[lambda n, beta=(2, -0.5): call(T(n), beta, 5)],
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
