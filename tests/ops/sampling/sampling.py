import math

import torch

from harness import BF16, F32, I32, I64, Out, T, call, data, record

DTYPES = (F32, BF16)


def logits(b, v):
    return T(b, v, values=lambda shape: torch.randn(shape) * 3)


def apply(logits, p, k):
    ascending, tokens = logits.sort(stable=True)
    if k is not None:
        least = ascending.gather(1, (logits.shape[1] - k[:, None]).clamp(min=0))
        ascending = ascending.masked_fill(ascending < least, -math.inf)
    if p is not None:
        in_tail = ascending.softmax(1).cumsum(1) <= 1 - p[:, None]
        in_tail[:, -1] = False
        ascending = ascending.masked_fill(in_tail, -math.inf)
    return logits.scatter(1, tokens, ascending)


def some_k(b):
    return T(b, dtype=I32, values=(1, 50))


record(
    "ApplyTopKTopP",
    dtypes=DTYPES,
    reference=apply,
    ulps=0,
    nonzero="v",
    samples=[
        lambda b, v: call(logits(b, v), T(b, values=(0.5, 1)), some_k(b)),
        call(logits(3, 70), data([0, 0.5, 1])),
        call(data([[1, 3, 2, 2]]), None, data([2], I32)).gives([[-math.inf, 3, 2, 2]]),
        call(logits(3, 7), T(2), out=Out(3, 7)).rejected("p has shape"),
    ],
)


def candidates(row, k, p, min_p, most, is_logits):
    """The tokens that pass, and their probabilities."""
    values, tokens = row.sort(descending=True, stable=True)
    has_k = 1 <= k <= min(most, len(row))
    values, tokens = values[: k if has_k else None], tokens[: k if has_k else None]
    probabilities = values.softmax(0) if is_logits else values
    passes = (probabilities.cumsum(0) - probabilities < p) | (p >= 1)
    passes &= (probabilities >= probabilities[0] * min_p) & (min_p < 1)
    passes[0] = True
    tokens, probabilities = tokens[passes], probabilities[passes]
    order = slice(None) if has_k or p < 1 else tokens.argsort()
    return tokens[order], probabilities[order]


def sample(logits, topK, topP, q, minPs, eps, ksMax, inputIsLogits):
    picked, listed = torch.zeros(len(logits), dtype=I64), torch.zeros_like(logits, dtype=I64)
    shown, masked = (
        torch.full_like(logits, -math.inf if inputIsLogits else 0),
        torch.zeros_like(logits),
    )
    for b, row in enumerate(logits):
        min_p = 0 if minPs is None else minPs[b]
        tokens, probabilities = candidates(row, topK[b], topP[b], min_p, ksMax, inputIsLogits)
        count = len(tokens)
        picked[b] = tokens[
            (probabilities / (1 if q is None else q[b, :count].abs() + eps)).argmax()
        ]
        shown[b, tokens], listed[b, :count], masked[b, :count] = row[tokens], tokens, probabilities
    return picked, shown, listed, masked


def noise(b, v):
    return T(b, v, dtype=F32, values=(0.01, 3))


def mixed(rows, is_logits):
    k = data([5, 0, 0, 20, 3, 9, 0], I32)
    p, min_p = data([1, 0.75, 1, 1, 0, 0.875, 1]), data([0, 0, 0, 0.125, 0, 0.25, 1])
    return call(rows, k, p, noise(7, 40), min_p, 1e-8, True, 32, 16, is_logits, True)


OUTPUTS = {"logitsSelectIdx": I64, "logitsTopKPSelect": F32}

record(
    "TopKTopPSampleV2",
    dtypes=DTYPES,
    reference=sample,
    out_dtype=OUTPUTS | {"logitsIdx": I64, "logitsSortMasked": F32},
    ulps=32,
    nonzero="v",
    samples=[
        lambda v: call(
            logits(4, v),
            some_k(4),
            T(4, values=(0.5, 1)),
            noise(4, v),
            None,
            1e-8,
            True,
            32,
            1024,
            True,
            True,
        ),
        mixed(logits(7, 40), True),
        mixed(T(7, 40, values=lambda shape: torch.randn(shape).softmax(1)), False),
    ],
)

record(
    "TopKTopPSample",
    dtypes=DTYPES,
    reference=lambda logits, topK, topP, q, eps: sample(
        logits, topK, topP, q, None, eps, 1024, True
    )[:2],
    out_dtype=OUTPUTS,
    ulps=0,
    nonzero="v",
    samples=[
        lambda v: call(logits(4, v), some_k(4), T(4, values=(0.5, 1)), noise(4, v), 1e-8, True, 32),
        call(logits(2, 9), some_k(2), data([0.5, 1]), None, 1e-8, True, 32),
    ],
)
