import torch
import torch.nn.functional as F

from harness import BF16, F16, F32, I32, I64, U8, Out, T, call, data, gradient, record

REDUCTIONS = ("mean", "none", "sum")


def classes(rows, count, dtype=I64):
    return T(rows, dtype=dtype, values=(0, count))


def cross_entropy(x, target, weight, reduction, ignoreIndex, labelSmoothing):
    log_probs = x.log_softmax(1)
    picked = F.nll_loss(log_probs, target, weight, ignore_index=ignoreIndex, reduction="none")
    weights = torch.ones(x.shape[1], dtype=x.dtype) if weight is None else weight
    counts = target != ignoreIndex
    spread = -(log_probs * weights).mean(1) * counts if labelSmoothing else 0
    losses = (1 - labelSmoothing) * picked + labelSmoothing * spread
    total = (weights[target] * counts).sum() if reduction == "mean" else 1
    return losses if reduction == "none" else losses.sum() / total, log_probs


def test_reference_is_pytorchs():
    x, target, weight = torch.randn(9, 4), torch.arange(9) % 4, torch.rand(4)
    want = F.cross_entropy(x, target, weight, ignore_index=1, label_smoothing=0.1)
    torch.testing.assert_close(cross_entropy(x, target, weight, "mean", 1, 0.1)[0], want)


def plain(m, n, reduction=REDUCTIONS):
    return call(x=T(m, n), target=classes(m, n), reduction=reduction, ignoreIndex=-100)


def smoothed(reduction=REDUCTIONS, weighted=(True, False)):
    weight = T(7, dtype=F32, values=(0.2, 1)) if weighted else None
    options = {"reduction": reduction, "ignoreIndex": 2, "labelSmoothing": 0.25}
    return call(x=T(20, 7), target=classes(20, 7), weight=weight, **options).on(F32)


def refused(target=(0, 1), **options):
    outputs = {"loss": Out(1), "logProb": Out(2, 3), "zloss": None, "lseForZloss": None}
    return call(T(2, 3), data(list(target), I64), **{"reduction": "mean"} | options, **outputs)


record(
    "CrossEntropyLoss",
    reference=lambda x, target, weight, reduction, ignoreIndex, labelSmoothing: (
        *cross_entropy(x, target, weight, reduction, ignoreIndex, labelSmoothing),
        None,
        None,
    ),
    peer=lambda x, target, reduction: (
        F.nll_loss(logs := x.log_softmax(1), target, reduction=reduction),
        logs,
        None,
        None,
    ),
    scale=1,
    ulps=8,
    nonzero="n",
    samples=[
        plain,
        smoothed,
        refused(target=(0, 3)).faults("target"),
        refused(reduction="batchmean").rejected("reduction"),
        refused(labelSmoothing=1.5).rejected("labelSmoothing"),
        refused(returnZloss=True).rejected("returnZloss"),
        refused(lseSquareScaleForZloss=0.1).rejected("lseSquareScaleForZloss"),
    ],
)

record(
    "CrossEntropyLossGrad",
    reference=gradient(cross_entropy, saved="_ logProb"),
    scale=lambda gradLoss: gradLoss.reshape(-1, 1),
    ulps=8,
    nonzero="n",
    samples=[plain, smoothed],
)


def quarters(shape):
    """Logits made of these are exact in every dtype."""
    return torch.randint(-2, 3, shape) / 4


def packed(bits):
    padded = F.pad(bits.long(), (0, -len(bits) % 8), value=1)
    return (padded.reshape(-1, 8) << torch.arange(8)).sum(1)


def online_max_sum(input, weight, target, vocabStartIndex, vocabEndIndex):
    logits = input @ weight.T
    top = logits.amax(1)
    outside = (target < vocabStartIndex) | (target > vocabEndIndex)
    local = (target - vocabStartIndex).masked_fill(outside, 0)
    lowered = logits - top[:, None]
    predicted = lowered.gather(1, local[:, None])[:, 0].masked_fill(outside, 0)
    return top, lowered.exp().sum(1), predicted, packed(outside), local, logits


def shard(rows, count, hidden=16, **outputs):
    return call(
        T(rows, hidden), T(count, hidden), classes(rows, count + 6), 3, count + 2, **outputs
    )


record(
    "FusedLinearOnlineMaxSum",
    reference=online_max_sum,
    values=quarters,
    out_dtype={
        "logitsMax": F32,
        "sumExpLogits": F32,
        "predictedLogits": F32,
        "targetMask": U8,
        "maskedTarget": I64,
    },
    nonzero="n",
    samples=[
        lambda m, n: shard(m, n),
        shard(520, 260, logits=None).on(BF16),
        call(
            T(1, 4),
            T(2, 4),
            data([2], I32),
            0,
            2,
            logitsMax=Out(1),
            sumExpLogits=Out(1),
            predictedLogits=Out(1),
            targetMask=Out(1),
            maskedTarget=Out(1),
            logits=None,
        ).faults("maskedTarget"),
    ],
    big=shard(600, 300),
    timed=shard(1024, 4096, 256, logits=None),
)

POSITIVE = (1, 9)

record(
    "FusedCrossEntropyLossWithMaxSum",
    reference=lambda logitsMax, sumExpLogits, predictedLogits, logits: (
        sumExpLogits.log() - predictedLogits,
        None if logits is None else (logits - logitsMax[:, None]).exp() / sumExpLogits[:, None],
    ),
    scale=(2, None),
    ulps=8,
    samples=[
        lambda m, n, kind=(F32, F16, BF16): call(
            T(m), T(m, values=POSITIVE), T(m), 0.0, logits=T(m, n, dtype=kind)
        ),
        call(T(5), T(5, values=POSITIVE), T(5), 0.0),
        call(T(5), T(5), T(5), 0.1).rejected("labelSmoothing"),
    ],
)


def linear_gradients(
    grad, input, weight, targetMask, maskedTarget, logitsMax, sumExpLogits, softmax
):
    if softmax is None:
        softmax = (input @ weight.T - logitsMax[:, None]).exp() / sumExpLogits[:, None]
    outside = (targetMask[:, None] >> torch.arange(8) & 1).flatten()[: len(grad)]
    slopes = (softmax - F.one_hot(maskedTarget, len(weight)) * (1 - outside[:, None])) * grad[
        :, None
    ]
    return slopes.to(weight.dtype) @ weight, slopes.T.to(input.dtype) @ input


def backward(rows, count, saved, hidden=16):
    if saved:
        given = {"softmax": T(rows, count, dtype=F32, values=(0, 1))}
    else:
        given = {
            name: T(rows, dtype=F32, values=POSITIVE) for name in ("logitsMax", "sumExpLogits")
        }
    mask = T((rows + 7) // 8, dtype=U8, values=(0, 256))
    matrices = T(rows, hidden), T(count, hidden)
    return call(
        T(rows, dtype=F32, values=(-1, 1)), *matrices, mask, classes(rows, count), 0.0, **given
    )


record(
    "FusedLinearCrossEntropyLossGrad",
    dtypes=(F32, BF16, F16),
    reference=linear_gradients,
    values=quarters,
    scale=lambda input, weight: (len(weight) ** 0.5, len(input) ** 0.5),
    nonzero="n",
    samples=[
        lambda m, n, saved=(False, True): backward(m, n, saved),
        backward(300, 600, False).on(BF16),
    ],
    big=backward(300, 600, True),
    timed=backward(1024, 4096, False, 256),
)
