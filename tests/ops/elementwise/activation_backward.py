import torch
import torch.nn.functional as F

from harness import C64, F32, T, call, data, gradient, record
from ops.elementwise._samples import WORKING_FLOATS

aten = torch.ops.aten
CORNERS = [-3.0, -1.5, -0.0, 0.0, 1.5, 2.0, 3.0]


def backward(name, forward, *scalars, samples=(), ulps=4, **options):
    """A slope may cancel, so errors count against the incoming gradient."""
    record(
        name,
        dtypes=WORKING_FLOATS,
        reference=gradient(forward),
        scale=lambda gradOutput: gradOutput,
        ulps=ulps,
        samples=[
            lambda n: call(T(n), T(n, values=(-6, 6)), *scalars),
            call(T(7), data(CORNERS), *scalars).on(F32),
            *samples,
        ],
        **options,
    )


def far_out(*scalars):
    return call(data([1.0, 1.0], F32), data([-1e30, 1e30], F32), *scalars).gives([0, 1])


backward(
    "ThresholdBackward",
    lambda self, threshold: F.threshold(self, threshold, 9),
    1.5,
    peer=lambda grad, self, threshold: aten.threshold_backward(grad, self, threshold),
)
backward(
    "LeakyReluBackward",
    lambda self, negativeSlope: F.leaky_relu(self, negativeSlope),
    0.1,
    False,
    samples=[call(T(2), T(2), -1, True).rejected("negativeSlope")],
)
backward("HardtanhBackward", lambda self, min, max: F.hardtanh(self, min, max), -1.5, 2)
# PyTorch's own gradient has 1 / 6 in FP32.
backward("HardsigmoidBackward", lambda self: F.hardtanh(self, -3, 3) / 6)
backward("HardswishBackwardV2", lambda self: self * (F.hardtanh(self, -3, 3) + 3) / 6)
backward(
    "HardswishBackward",
    lambda self: self * torch.where(self.abs() <= 3, self + 3, 6.0 * (self > 0)) / 6,
    peer=lambda grad, self: aten.hardswish_backward(grad, self),
)
backward("HardshrinkBackward", lambda self, lambd: F.hardshrink(self, lambd), 1.5)
backward("SoftshrinkBackward", lambda self, lambd: F.softshrink(self, lambd), 1.5)
backward("SoftplusBackward", lambda self, beta, threshold: F.softplus(self, beta, threshold), 2, 5)
backward("SiluBackward", lambda self: F.silu(self), samples=[far_out()], ulps=8)
backward("MishBackward", lambda self: F.mish(self), samples=[far_out()], ulps=8)
backward(
    "FastGeluBackward", lambda self: self * (1.702 * self).sigmoid(), samples=[far_out()], ulps=8
)
backward("LogSigmoidBackward", lambda self: F.logsigmoid(self), samples=[call(T(9), T(9), T(0))])
backward("GeluBackward", lambda self: F.gelu(self, approximate="tanh"), samples=[far_out()], ulps=8)
backward(
    "GeluBackwardV2",
    lambda self, approximate: F.gelu(self, approximate=approximate),
    "none",
    ulps=8,
    samples=[
        call(T(99), T(99), "tanh"),
        far_out("none"),
        call(T(2), T(2), "tan").rejected("approximate"),
    ],
)

for name, function in {"Sigmoid": torch.sigmoid, "Tanh": torch.tanh}.items():
    record(
        f"{name}Backward",
        dtypes=(*WORKING_FLOATS, C64),
        reference=gradient(lambda x, f=function: f(x), saved="output"),
        scale=lambda gradOutput, output: abs(gradOutput) * (1 + abs(output) ** 2),
        samples=[lambda n: call(x=T(n))],
    )

record(
    "EluBackward",
    dtypes=WORKING_FLOATS,
    reference=lambda grad, alpha, scale, inputScale, isResult, selfOrResult: aten.elu_backward(
        grad, alpha, scale, inputScale, isResult, selfOrResult
    ),
    samples=[
        lambda n, is_result=(False, True): call(T(n), 1.5, 0.75, 0.5, is_result, T(n)),
        call(T(2), -1, 1, 1, True, T(2)).rejected("alpha"),
    ],
)

record(
    "LogitGrad",
    dtypes=WORKING_FLOATS,
    reference=gradient(
        lambda self, eps: torch.logit(self, None if eps < 0 else eps), grads="gradOutput"
    ),
    samples=[lambda n, eps=(-1, 0.125): call(T(n, values=(-0.1, 1.1)), T(n), eps)],
)

record(
    "PreluBackward",
    dtypes=WORKING_FLOATS,
    reference=gradient(lambda self, weight: F.prelu(self, weight), of="self weight"),
    scale=lambda gradOutput, self: (0, (gradOutput * self).abs().sum()),
    nonzero="c",
    samples=[
        lambda n, c: call(T(2, c, n), T(2, c, n), T(c)),
        lambda shape=((), (5,), (2, 3)): call(T(shape), T(shape), T(1)).on(F32),
        call(T(2, 3), T(2, 3), T(2)).rejected("weight"),
    ],
)
