import torch
import torch.nn.functional as F

from harness import BF16, C64, F32, F64, I64, Out, T, call, data, gradient, record

REDUCTIONS = (1, 0, 2)
NAMES = ("none", "mean", "sum")
CHANCES = (0.01, 0.99)


def terms(self, reduction):
    """The losses here are differences of terms of about this size."""
    return 4 * (self.numel() if reduction == 2 else 1)


def slope_terms(self, reduction):
    return 8 / (max(self.numel(), 1) if reduction == 1 else 1)


def loss(name, forward, sample, *more):
    """`sample(m, n)` gives the arguments, by name, but for the reduction."""

    def sized(m, n, reduction=REDUCTIONS):
        return call(reduction=reduction, **sample(m, n))

    options = {"dtypes": (F32, BF16, F64), "ulps": 8}
    record(name, reference=forward, scale=terms, samples=[sized, *more], **options)
    record(
        f"{name}Backward",
        reference=gradient(forward),
        scale=slope_terms,
        samples=[sized],
        **options,
    )


def pair(m, n):
    return {"self": T(m, n), "target": T(m, n)}


loss(
    "MseLoss",
    lambda self, target, reduction: torch.ops.aten.mse_loss(self, target, reduction),
    pair,
    call(T(3, 1), T(4), 1).on(F32),
    call(T(2, 3), T(2), 1, out=Out(())).rejected("target has shape [2]"),
    call(T(2, 3), T(3), 1, out=Out(2)).rejected("out has shape [2]"),
    call(T(3), T(3), 3, out=Out(())).rejected("reduction is 3"),
)

loss(
    "L1Loss",
    lambda self, target, reduction: torch.ops.aten.l1_loss(self, target, reduction),
    pair,
    call(data([2**60 + 1, 0]), data([2**60, 2]), 2).on(I64).gives(3),
    call(T(9), T(9), 1).on(C64),
)

loss(
    "SmoothL1Loss",
    lambda self, target, reduction, beta: F.smooth_l1_loss(
        self, target, reduction=NAMES[reduction], beta=beta
    ),
    lambda m, n: {**pair(m, n), "beta": (0.5, 0.0, 2.0)[m % 3]},
    call(T(3), T(3), 0, -1.0, out=Out(3)).rejected("beta is -1"),
)

loss(
    "SoftMarginLoss",
    lambda self, target, reduction: F.soft_margin_loss(self, target, reduction=NAMES[reduction]),
    pair,
    call(data([200.0]), data([-1.0]), 0).on(F32).gives([200.0]),
)

loss(
    "BinaryCrossEntropy",
    lambda self, target, weight, reduction: F.binary_cross_entropy(
        self, target, weight, reduction=NAMES[reduction]
    ),
    lambda m, n: {
        "self": T(m, n, values=CHANCES),
        "target": T(m, n, values=CHANCES),
        "weight": T(n, values=(0.5, 2)) if m % 2 else None,
    },
    call(data([0, 1, 0]), data([1, 0, 0]), None, 0).on(F32).gives([100, 100, 0]),
    call(data([0.5, 1.5]), data([1, 0]), None, 0).on(F32).faults("from 0 to 1"),
)

loss(
    "BinaryCrossEntropyWithLogits",
    lambda self, target, weight, posWeight, reduction: F.binary_cross_entropy_with_logits(
        self, target, weight, reduction=NAMES[reduction], pos_weight=posWeight
    ),
    lambda m, n: {
        "self": T(m, n),
        "target": T(m, n, values=CHANCES),
        "weight": T(m, 1, values=(0.5, 2)) if m % 2 else None,
        "posWeight": T(n, values=(0.5, 2)) if n % 2 else None,
    },
    call(data([200, -200]), data([0, 0]), None, None, 0).on(F32).gives([200, 0]),
)


def kl_div(self, target, reduction, logTarget):
    return torch.kl_div(self, target, reduction, log_target=logTarget)


def distributions(m, n):
    return {"self": T(m, n), "target": T(m, n, values=CHANCES), "logTarget": n % 2 == 1}


loss("KlDiv", kl_div, distributions, call(data([-1.0]), data([0.0]), 0, False).on(F32).gives([0]))

record(
    "KlDivTargetBackward",
    dtypes=(F32, BF16, F64),
    reference=gradient(kl_div, of="target"),
    scale=lambda self, reduction: 4 * slope_terms(self, reduction),
    samples=[
        lambda m, n, reduction=REDUCTIONS: call(reduction=reduction, **distributions(m, n)),
        call(self=T(3, 4, 5), target=T(4, 1, values=CHANCES), reduction=2, logTarget=True).on(F32),
    ],
)
