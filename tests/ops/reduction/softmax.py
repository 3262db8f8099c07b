import math

import torch

import foothill
from harness import F16, F32, F64, Out, T, call, data, gradient, opinfo, record

INF, NAN = math.inf, math.nan

SAMPLES = [
    opinfo("softmax"),
    lambda m, n, dim=(-1, 0): call(T(m, n), dim),
    lambda n, dim=(0, 1, 2): call(T(3, 70, n), dim),
    lambda n: call(T(4, n, values=(-80, 80)), 1),
    call(T(), 0),
    call(T(200, 3, order=(0, 1)), 1),
    call(T(3000, 20, order=(0, 1)), 0).on(F32),
    call(T(2, 40_000), 1).on(F32),
    call(T(530_000), 0).on(F32),
    call(T(270_000), 0).on(F64),
    call(T(3, 40), 1, out=Out(dtype=F32)).on(F16),
    lambda dim=(0, 1): call(
        data([[1, -INF, 2, 0], [-INF] * 4, [1, NAN, 0, 0], [1, INF, 0, 0]]), dim
    ),
    call(T(2, 3), 2, out=Out(2, 3)).rejected("dim is 2"),
    call(T(2, 3), 1, out=Out(2, 4)).rejected("expected [2, 3]"),
]


def distance_from_maximum(self, dim):
    """Rounding x - max costs the exponential half a unit for each unit of the difference."""
    if self.numel() == 0:
        return 0
    return (self.amax(dim, keepdim=True) - self).nan_to_num(0, 0, 0)


def softmax(self, dim):
    """Tensor.softmax sums a long row in order and loses a dozen units; Tensor.sum does not."""
    if self.numel() == 0:
        return self
    exponentials = (self - self.amax(dim, keepdim=True)).exp()
    return exponentials / exponentials.sum(dim, keepdim=True)


record(
    "Softmax",
    alias="self",
    reference=softmax,
    peer=lambda self, dim: self.softmax(dim),
    ulps=lambda self, dim: 6 + distance_from_maximum(self, dim) / 2,
    samples=SAMPLES,
)


def log_softmax(self, dim):
    """Tensor.log_softmax loses as much on a long row."""
    if self.numel() == 0:
        return self
    shifted = self - self.amax(dim, keepdim=True)
    return shifted - shifted.exp().sum(dim, keepdim=True).log()


record(
    "LogSoftmax",
    alias="self",
    reference=log_softmax,
    peer=lambda self, dim: self.log_softmax(dim),
    scale=1,
    samples=SAMPLES,
)


GRADIENT_SAMPLES = [
    lambda m, n, dim=(-1, 0): call(dim=dim, x=T(m, n)),
    call(dim=0, x=T()),
    call(dim=1, x=T(3, 20, 50)),
    call(dim=1, x=T(2, 20_001)).on(F32, F16),
    call(T(2, 3), dim=1, output=T(3, 2), out=Out(2, 3)).rejected("output"),
]


def size_of_terms(gradOutput, output, dim):
    return gradOutput.abs() + gradOutput.abs().sum(dim, keepdim=True) * output.exp()


record(
    "SoftmaxBackward",
    alias="gradOutput output",
    reference=gradient(lambda x, dim: x.softmax(dim), saved="output"),
    scale=lambda output: 4 * output,
    samples=GRADIENT_SAMPLES,
)

record(
    "LogSoftmaxBackward",
    alias="gradOutput",
    reference=gradient(lambda x, dim: x.log_softmax(dim), saved="output"),
    scale=size_of_terms,
    samples=GRADIENT_SAMPLES,
)


def test_gradients_that_bypass_the_caches():
    """Every other row starts in the middle of a cache line."""
    for dtype, rows in ((F32, 2100), (F16, 4200)):
        grad, result = torch.rand(2, rows, 1024).to(dtype)
        padded, want = torch.zeros(rows, 1024 + 32 // dtype.itemsize, dtype=dtype), grad.clone()
        foothill.ops.SoftmaxBackward(grad, result, 1, padded[:, :1024])
        foothill.ops.SoftmaxBackward(want, result, 1, want)
        assert torch.equal(padded[:, :1024], want) and not padded[:, 1024:].any()


def cross_entropy(logits, labels):
    return -(labels * logits.log_softmax(1)).sum(1), logits.softmax(1) - labels


record(
    "SoftmaxCrossEntropyWithLogits",
    reference=cross_entropy,
    scale=1,
    ulps=8,
    samples=[
        lambda m, n: call(T(m, n), T(m, n, values=(0, 1))),
        lambda n: call(T(3, n), T(1, n, values=(0, 1))),
        call(data([[0.0, 0.0]]), data([[1.0, 0.0]])).on(F32).gives([math.log(2)], [[-0.5, 0.5]]),
        call(T(2, 3), T(2, 4), loss=Out(2), backprop=Out(2, 3)).rejected("labels"),
    ],
)
