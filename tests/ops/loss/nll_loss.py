import math

import torch

from harness import F32, I32, I64, U8, Out, T, call, data, gradient, record

REDUCTIONS = (1, 0, 2)


def classes(*shape, count, dtype=I64):
    return T(*shape, dtype=dtype, values=(0, count))


def weights(count):
    return T(count, values=(0.5, 2))


def nll_loss(self, target, weight, reduction, ignoreIndex):
    forward = (
        torch.ops.aten.nll_loss2d_forward if self.dim() == 4 else torch.ops.aten.nll_loss_forward
    )
    return forward(self, target, weight, reduction, ignoreIndex)


def size_of_terms(self, target, weight, reduction, ignoreIndex):
    return nll_loss(self.abs(), target, weight, reduction, ignoreIndex)


def samples(make):
    return [
        lambda m, n, reduction=REDUCTIONS: make(
            T(m, n), classes(m, count=n), weights(n), reduction, 1
        ),
        lambda reduction=REDUCTIONS: make(T(5), classes(count=5), weights(5), reduction, -100).on(
            F32
        ),
        lambda kind=(I32, U8): make(T(9, 4), classes(9, count=4, dtype=kind), None, 1, 0).on(F32),
        make(data([[-math.inf, 1], [2, 3]]), data([-100, 1], I64), None, 1, -100).on(F32),
        make(T(2, 3), data([7, 7], I64), None, 1, 7).on(F32),
    ]


def samples_2d(make):
    return [
        lambda m, n, reduction=REDUCTIONS: make(
            T(2, 5, m, n), classes(2, m, n, count=5), weights(5), reduction, 1
        )
    ]


SCALARS = {"out": Out(()), "totalWeight": Out(())}
FORWARD = {"reference": nll_loss, "scale": size_of_terms, "nonzero": "n"}

record(
    "NLLLoss",
    **FORWARD,
    samples=[
        *samples(call),
        call(T(2, 3), data([0, 3], I64), None, 1, -100, **SCALARS).faults("target"),
        call(T(2, 3), data([-1, 0], I64), T(3), 1, -100, **SCALARS).faults("-1"),
        call(T(2, 3), classes(3, count=3), None, 1, -100, **SCALARS).rejected("target"),
        call(T(2, 3), classes(2, count=3), T(2), 1, -100, **SCALARS).rejected("weight"),
        call(T(2, 3), classes(2, count=3), None, 3, -100, **SCALARS).rejected("reduction"),
    ],
)
record("NLLLoss2d", **FORWARD, samples=samples_2d(call))


def backward(self, target, weight, reduction, ignored):
    return call(Out(), self, target, weight, reduction, ignored)


BACKWARD = {"reference": gradient(nll_loss, saved="_ totalWeight"), "nonzero": "n"}

record("NLLLossBackward", **BACKWARD, samples=samples(backward))
record("NLLLoss2dBackward", **BACKWARD, samples=samples_2d(backward))
