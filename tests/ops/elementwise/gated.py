import torch
import torch.nn.functional as F

from harness import F32, I64, Out, T, call, data, gradient, record
from ops.elementwise._samples import WORKING_FLOATS


def swiglu(x, dim):
    gate, value = x.tensor_split(2, dim)
    return F.silu(gate) * value


def geglu(self, dim, approximate, activateLeft):
    left, right = self.tensor_split(2, dim)
    gate, value = (left, right) if activateLeft else (right, left)
    activated = F.gelu(gate, approximate="tanh" if approximate else "none")
    return activated * value, activated


record(
    "SwiGlu",
    reference=swiglu,
    samples=[
        lambda m, n, dim=(1, -1): call(T(m, 2 * n), dim),
        lambda a, b, c: call(T(a, 2 * b, c), 1),
        call(T(4, 3), 1).rejected("even"),
        call(T(4, 2), 2).rejected("dim"),
        call(T(4, 2), 0, out=Out(4, 2)).rejected("shape"),
    ],
)

record(
    "GeGluV3",
    reference=geglu,
    scale=1,
    samples=[
        lambda m, n, approximate=(0, 1): call(T(m, 2 * n), -1, approximate, True),
        lambda m, n, approximate=(0, 1): call(T(2 * m, n), 0, approximate, False),
        call(T(4, 3), 1, 0, True).rejected("even"),
        call(T(4, 2), 0, -1, True).rejected("approximate"),
        call(T(4, 2), 0, 0, True, outGelu=Out(4, 2)).on(F32).rejected("outGelu"),
    ],
)

record(
    "Glu",
    dtypes=WORKING_FLOATS,
    reference=lambda self, dim: F.glu(self, dim),
    samples=[lambda m, n: call(T(m, 2 * n), -1), call(T(4, 3), 0)],
)

record(
    "GeluMul",
    dtypes=WORKING_FLOATS,
    reference=lambda input, approximate: geglu(input, -1, approximate == "tanh", True)[0],
    scale=1,
    samples=[lambda m, n, approximate=("none", "tanh"): call(T(m, 2 * n), approximate)],
)


def clipped_swiglu(x, dim, alpha, limit, bias, interleaved):
    gate, value = x.tensor_split(2, dim)
    if interleaved:
        gate, value = (x.flatten()[first::2].reshape(gate.shape) for first in (0, 1))
    gate = gate.clamp(max=limit)
    return gate * torch.sigmoid(alpha * gate) * (value.clamp(-limit, limit) + bias)


record(
    "ClippedSwiglu",
    dtypes=WORKING_FLOATS,
    reference=clipped_swiglu,
    scale=1,
    samples=[
        lambda m, n, interleaved=(True, False): call(T(m, 2 * n), None, -1, 1.7, 1, 1, interleaved),
        call(T(2, 4, 3), data([2], I64), 1, 1.7, 1, 0.5, True),
    ],
)

GRADIENTS = {"dtypes": WORKING_FLOATS, "scale": 4}
record(
    "GluBackward",
    reference=gradient(lambda self, dim: F.glu(self, dim)),
    samples=[lambda m, n: call(T(m, n), T(m, 2 * n), -1), call(T(2, 3), T(4, 3), 0)],
    **GRADIENTS,
)
record(
    "SwiGluGrad",
    reference=gradient(swiglu),
    samples=[
        lambda m, n: call(T(m, n), T(m, 2 * n), -1),
        call(T(2, 3), T(4, 3), 0),
        call(T(4, 3), T(4, 3), 0).rejected("yGrad"),
    ],
    **GRADIENTS,
)
record(
    "GeGluV3Backward",
    reference=gradient(geglu, saved="_ gelu"),
    samples=[
        lambda m, n: call(T(m, n), T(m, 2 * n), -1, 1, True),
        call(T(2, 3), T(4, 3), 0, 0, False),
    ],
    **GRADIENTS,
)
