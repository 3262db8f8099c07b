import math

import torch
import torch.nn.functional as F

from harness import F16, F32, F64, I32, I64, Out, T, call, data, record


def label_lists(shape):
    """Distinct classes, then -1 from a random place."""
    lists = torch.rand(shape).argsort(-1)
    return lists.masked_fill(torch.rand(shape) < 0.2, -1)


record(
    "MultilabelMarginLoss",
    dtypes=(F32, F16, F64),
    reference=lambda self, target, reduction: torch.ops.aten.multilabel_margin_loss_forward(
        self, target, reduction
    ),
    ulps=16,
    scale=1,
    nonzero="m",
    samples=[
        lambda m, reduction=(1, 0, 2): call(
            T(m, 10), T(m, 10, dtype=I64, values=label_lists), reduction
        ),
        call(T(4), data([3, 0, -1, 1], I32), 0),
        call(T(2, 400), T(2, 400, dtype=I64, values=label_lists), 1).on(F32),
        call(T(2), data([2, 0], I64), 0, out=Out(()), isTarget=Out(2)).faults("target"),
    ],
    big=call(T(3000, 10), T(3000, 10, dtype=I64, values=label_lists), 0),
)


def logarithms(shape):
    return torch.randn(shape).log_softmax(-1)


def problem(frames, batch, longest, packed=False, classes=5):
    """The arguments from logProbs to targetLengths. Lengths vary, and the last is empty."""
    lengths = [longest - i * longest // max(batch - 1, 1) for i in range(batch)]
    shape = [sum(lengths)] if packed else [batch, longest]
    targets = T(*shape, dtype=I32 if packed else I64, values=(1, classes))
    log_probs = T(frames, batch, classes, values=logarithms)
    return log_probs, targets, [frames - i % 3 for i in range(batch)], lengths


def ctc_loss(logProbs, targets, inputLengths, targetLengths, blank):
    return F.ctc_loss(logProbs, targets, inputLengths, targetLengths, blank, "none"), None


def forward(frames, batch, longest, spare=0, **options):
    alpha = Out(batch, frames, 2 * longest + 1 + spare)
    return call(*problem(frames, batch, longest, **options), 0, False, logAlpha=alpha)


def single(targets, frames, length, blank=0):
    outputs = {"negLogLikelihood": Out(1), "logAlpha": Out(1, 2, 5)}
    return call(T(2, 1, 3), data([targets], I64), [frames], [length], blank, False, **outputs)


record(
    "CtcLoss",
    reference=ctc_loss,
    ulps=16,
    samples=[
        lambda packed=(False, True): forward(12, 4, 5, 3, packed=packed),
        forward(3, 3, 4).on(F32),
        forward(4, 2, 0).on(F32),
        call(
            data([[math.log(0.5)] * 2] * 2),
            data([1], I64),
            [2],
            [1],
            0,
            False,
            logAlpha=Out(1, 2, 3),
        )
        .on(F64)
        .gives(-math.log(0.75), None),
        single([1, 3], 2, 2).faults("targets"),
        single([1, 2], 3, 2).rejected("inputLengths is 3"),
        single([1, 2], 2, 3).rejected("targetLengths is 3"),
        single([1, 2], 2, 2, blank=3).rejected("blank is 3"),
    ],
    big=forward(40, 200, 15),
    timed=forward(200, 32, 40, classes=32),
)


def ctc_loss_backward(grad, logProbs, targets, inputLengths, targetLengths, blank, zeroInfinity):
    logProbs.requires_grad_()
    losses = F.ctc_loss(logProbs, targets, inputLengths, targetLengths, blank, "none", zeroInfinity)
    return torch.autograd.grad(losses, logProbs, grad)[0]


def backward(frames, batch, longest, zero_infinity=True, **options):
    saved = T(batch), T(batch, frames, 2 * longest + 1)
    return call(T(batch), *problem(frames, batch, longest, **options), *saved, 0, zero_infinity)


record(
    "CtcLossBackward",
    reference=ctc_loss_backward,
    # Occupancies are exponentials of sums that grow with the number of frames.
    scale=lambda grad, logProbs: grad[:, None] * len(logProbs),
    ulps=16,
    samples=[
        lambda packed=(False, True): backward(12, 4, 5, packed=packed),
        lambda zero_infinity=(False, True): backward(3, 3, 4, zero_infinity).on(F32),
    ],
    big=backward(40, 200, 15),
    timed=backward(200, 32, 40, classes=32),
)
