import math

import torch
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from harness import BF16, F32, F64, I32, I64, T, call, data, record

DTYPES = (F32, BF16, F64)
POSITIVE = (0.01, 1)
# Exact in FP32, as which some of the operators take them.
LR, BETA1, BETA2, DECAY, EPS = 0.125, 0.875, 0.984375, 0.25, 2**-10


def adam_w(var, m, v, most, grad, step, amsgrad, maximize):
    most = most if amsgrad else None
    adamw(
        [var], [grad], [m], [v], [most] if amsgrad else [], [torch.tensor(float(step))],
        amsgrad=amsgrad, beta1=BETA1, beta2=BETA2, lr=LR, weight_decay=DECAY, eps=EPS,
        maximize=maximize,
    )  # fmt: skip
    return var, m, v, most


def state(n):
    return T(n), T(n), T(n, values=POSITIVE)


def numbers(*values):
    return [data([value], F64) for value in values]


record(
    "ApplyAdamWV2",
    dtypes=DTYPES,
    reference=lambda varRef, mRef, vRef, maxGradNormRef, grad, step, amsgrad, maximize: adam_w(
        varRef, mRef, vRef, maxGradNormRef, grad, step, amsgrad, maximize
    ),
    scale=(4, 4, 0, 0),
    samples=[
        lambda n: call(*state(n), None, T(n), data(0.0, F32), LR, BETA1, BETA2, DECAY, EPS),
        call(
            *state(40), T(40, values=POSITIVE), T(40), data([6], I64),
            LR, BETA1, BETA2, DECAY, EPS, True, True,
        ),
        call(*state(4), None, T(3), data(0.0, F32), LR, BETA1, BETA2, DECAY, EPS).rejected("grad"),
    ],
)  # fmt: skip

AFTER_THREE = numbers(BETA1**3, BETA2**3, LR, DECAY, BETA1, BETA2, EPS)
record(
    "ApplyAdamW",
    dtypes=DTYPES,
    reference=lambda varRef, mRef, vRef, maxGradNormRef, grad, amsgrad, maximize: adam_w(
        varRef, mRef, vRef, maxGradNormRef, grad, 3, amsgrad, maximize
    ),
    scale=(4, 4, 0, 0),
    samples=[
        lambda n: call(*state(n), *AFTER_THREE, T(n)),
        call(*state(40), *AFTER_THREE, T(40), T(40, values=POSITIVE), True, True),
        call(*state(4), T(2), *AFTER_THREE[1:], T(4)).rejected("beta1Power"),
    ],
)


def adam(varRef, mRef, vRef, grad, useNesterov):
    m, v = mRef.lerp(grad, 1 - BETA1), vRef.lerp(grad * grad, 1 - BETA2)
    heading = m.lerp(grad, 1 - BETA1) if useNesterov else m
    return varRef - LR * math.sqrt(1 - 0.75) / (1 - 0.5) * heading / (v.sqrt() + EPS), m, v


record(
    "ApplyAdam",
    dtypes=DTYPES,
    reference=adam,
    scale=(4, 4, 0),
    samples=[
        lambda n, nesterov=(False, True): call(
            *state(n), *numbers(0.5, 0.75, LR, BETA1, BETA2, EPS), T(n), False, nesterov
        )
    ],
)


def fused_sgd(
    params, grads, momentumBuffers, gradScale, dampening, nesterov, maximize, isFirstStep
):
    grads = grads if gradScale is None else [grad / gradScale.item() for grad in grads]
    buffers = [None] * len(params) if isFirstStep or not momentumBuffers else momentumBuffers
    sgd(
        params, [grad.clone() for grad in grads], buffers, weight_decay=DECAY,
        momentum=BETA1 if momentumBuffers else 0, lr=LR, dampening=dampening, nesterov=nesterov,
        maximize=maximize,
    )  # fmt: skip
    return params, grads, buffers if momentumBuffers else []


def lists(n):
    return [[T(n), T(2, 3)] for _ in range(3)]


record(
    "FusedSgd",
    dtypes=DTYPES,
    reference=fused_sgd,
    scale=4,
    samples=[
        lambda n: call(*lists(n), None, DECAY, BETA1, LR, 0.25),
        call(*lists(9), data(4.0, F32), DECAY, BETA1, LR, 0, True, True),
        call(*lists(9), None, DECAY, BETA1, LR, 0.25, False, False, True),
        call(*lists(9)[:2], [], None, DECAY, 0, LR),
        call([T(2)], [T(3)], [T(2)], None, DECAY, BETA1, LR).rejected("grads"),
    ],
)


def update_scale(scale, tracker, found, growth, backoff, interval):
    scale, tracker = scale.float(), tracker.int()
    return torch._amp_update_scale_(
        scale, tracker, found.float(), growth, backoff, interval
    ), tracker


STATES = ((8.0, 0, 0.0), (8.0, 2, 0.0), (8.0, 2, 1.0), (3e38, 2, 0.0))


def scaler(scale, tracker, found):
    return call(data([scale], F32), data([tracker], I32), data([found], F32), 2, 0.5, 3)


record(
    "AmpUpdateScale",
    dtypes=(F32,),
    out_dtype={"updatedGrowthTracker": I32},
    reference=update_scale,
    big=scaler(*STATES[0]),
    samples=[scaler(*values) for values in STATES],
)
