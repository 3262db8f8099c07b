import torch

from harness import BF16, BOOL, F32, I32, I64, Out, T, call, record
from ops.moe._samples import choices

DTYPES = (F32, BF16)


def top(keys, k):
    return keys.argsort(dim=-1, descending=True, stable=True)[..., :k]


def by_softmax(x, finished, k, renorm=0):
    experts = top(x, k)
    y = x.gather(-1, experts).softmax(-1) if renorm else x.softmax(-1).gather(-1, experts)
    return y, experts if finished is None else experts.masked_fill(finished[..., None], x.shape[-1])


def with_row_numbers(x, finished, k):
    y, experts = by_softmax(x, finished, k)
    return y, experts, torch.arange(y.numel()).view(k, *y.shape[:-1]).movedim(0, -1)


record(
    "MoeGatingTopKSoftmax",
    dtypes=DTYPES,
    reference=with_row_numbers,
    peer=lambda x, k: (x.softmax(-1).topk(k).values, None, None),
    out_dtype={"expertIdxOut": I32, "rowIdxOut": I32},
    ulps=16,
    samples=[
        lambda t: call(T(t, 64), None, 4),
        call(T(2, 3, 9), T(2, 3, dtype=BOOL), 9),
        call(T(2, 3), None, 4, yOut=Out(2, 4)).rejected("k is 4"),
    ],
)

record(
    "MoeGatingTopKSoftmaxV2",
    dtypes=DTYPES,
    reference=lambda x, finished, k, renorm, outputSoftmaxResultFlag: (
        *by_softmax(x, finished, k, renorm),
        x.softmax(-1) if outputSoftmaxResultFlag else None,
    ),
    peer=lambda x, k: (x.softmax(-1).topk(k).values, None, None),
    out_dtype={"expertIdxOut": I32, "softmaxResultOut": F32},
    ulps=16,
    samples=[
        lambda t, renorm=(0, 1): call(T(t, 64), None, 4, renorm, False, softmaxResultOut=None),
        call(T(2, 3, 9), T(2, 3, dtype=BOOL), 2, 0, True),
    ],
)


def scores_of(x, normType):
    return x.sigmoid() if normType else x.softmax(-1)


def weights_of(scores, experts, normType, scale, eps):
    y = scores.gather(1, experts)
    return scale * (y / (y.sum(1, keepdim=True) + eps) if normType else y)


def gate(x, bias, k, kGroup, groupCount, groupSelectMode, normType, routedScalingFactor, eps):
    scores = scores_of(x, normType)
    groups = (scores if bias is None else scores + bias).unflatten(1, (groupCount, -1))
    best = top(groups.topk(1 + groupSelectMode).values.sum(2), kGroup)
    hidden = torch.ones(groups.shape[:2], dtype=BOOL).scatter(1, best, False)
    experts = top(groups.masked_fill(hidden[..., None], -torch.inf).flatten(1), k)
    return weights_of(scores, experts, normType, routedScalingFactor, eps), experts, scores


def gate_by_table(x, inputIds, tid2eid, normType, routedScalingFactor, eps):
    scores, experts = scores_of(x, normType), tid2eid[inputIds]
    return weights_of(scores, experts, normType, routedScalingFactor, eps), experts, scores


def logits(t):
    """Far enough apart that FLOAT and DOUBLE choose alike."""
    return T(t, 32, values=lambda shape: (torch.rand(shape).argsort(1) - 16) / 8)


GATING = {"dtypes": DTYPES, "out_dtype": {"expertIdxOut": I32, "outOut": F32}, "ulps": 16}

record(
    "MoeGatingTopK",
    reference=gate,
    samples=[
        lambda t, norm=(1, 0): call(logits(t), None, 4, 2, 4, 0, 0, norm, False, 2.5, 1e-20),
        lambda mode=(0, 1), norm=(0, 1): call(
            logits(9), T(32), 5, 3, 8, mode, 0, norm, True, 1.0, 0.5
        ),
        call(logits(3), T(32), 32, 1, 1, 0, 0, 1, True, 1.0, 0.0),
        call(logits(3), None, 5, 1, 8, 0, 0, 1, True, 1.0, 0.0).rejected("k is 5"),
        call(logits(3), None, 2, 1, 1, 0, 1, 1, True, 1.0, 0.0).rejected("renorm"),
    ],
    **GATING,
)

record(
    "MoeGatingTopKV2",
    reference=gate_by_table,
    samples=[
        lambda t: call(
            logits(t),
            None,
            T(t, dtype=I64, values=(0, 9)),
            choices(9, 3, 32),
            3,
            1,
            1,
            0,
            0,
            1,
            True,
            2.0,
            1e-20,
        )
    ],
    **GATING,
)


def gate_gradient(xNorm, gradY, expertIdx, normType, routedScalingFactor, eps):
    x = (xNorm.logit() if normType else xNorm.log()).requires_grad_()
    y = weights_of(scores_of(x, normType), expertIdx, normType, routedScalingFactor, eps)
    return torch.autograd.grad(y, x, gradY)[0]


def backward_call(t, norm=(1, 0)):
    scores = T(t, 32, dtype=F32, values=lambda shape: scores_of(torch.randn(shape), norm))
    return call(scores, T(t, 4, dtype=BF16), choices(t, 4, 32), 0, norm, 2.5, 1e-20)


record("MoeGatingTopKBackward", reference=gate_gradient, scale=10, samples=[backward_call])
