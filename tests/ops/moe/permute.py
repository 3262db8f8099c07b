import torch

from harness import ABS, BF16, F32, I32, Out, T, call, data, record
from ops.moe._samples import choices, ints, rows_or_zeros, shuffled

DTYPES = (F32, BF16)


def permute(tokens, indices, numOutTokens):
    order = indices.flatten().argsort(stable=True)
    each = indices.shape[1] if indices.dim() == 2 else 1
    return tokens[order[: numOutTokens or None] // each], order.argsort()


def unpermute(permutedTokens, sortedIndices, probs):
    rows = rows_or_zeros(permutedTokens, sortedIndices)
    if probs is None:
        return rows
    return (rows.unflatten(0, probs.shape) * probs[..., None]).sum(1)


def unpermute_grad(permutedTokens, unpermutedTokensGrad, sortedIndices, probs):
    inputs = [x.requires_grad_() for x in (permutedTokens, probs) if x is not None]
    out = unpermute(permutedTokens, sortedIndices, probs)
    return (*torch.autograd.grad(out, inputs, unpermutedTokensGrad), None)[:2]


record(
    "MoeTokenPermute",
    dtypes=DTYPES,
    reference=permute,
    out_dtype={"sortedIndicesOut": I32},
    ulps=0,
    samples=[
        lambda t, h: call(T(t, h), choices(t, 4, 8), 0),
        lambda kept=(5, -3, 99): call(T(6, 3), choices(6, 2, 3), kept),
        call(T(6, 3), T(6, dtype=I32), 0),
        call(T(6, 3), choices(6, 2, 3), 0, True).rejected("paddedMode"),
    ],
)

record(
    "MoeTokenPermuteGrad",
    dtypes=DTYPES,
    reference=lambda permutedOutputGrad, sortedIndices, numTopk: (
        rows_or_zeros(permutedOutputGrad, sortedIndices).unflatten(0, (-1, numTopk)).sum(1)
    ),
    scale=ABS,
    nonzero="t",
    samples=[
        lambda t, h: call(T(4 * t, h), shuffled(4 * t), 4),
        call(T(7, 20), shuffled(12), 2),
        call(T(2, 3), ints([0, 2]), 1).faults("out of range"),
    ],
)

record(
    "MoeTokenUnpermute",
    dtypes=DTYPES,
    reference=unpermute,
    scale=ABS,
    samples=[
        lambda t, h: call(T(4 * t, h), shuffled(4 * t), T(t, 4)),
        call(T(7, 20), shuffled(12), T(4, 3, dtype=F32), False, [1]),
        call(T(5, 3), shuffled(5)),
        call(T(6, 3), shuffled(6), T(2, 3), out=Out(3, 3)).rejected("probs has shape"),
    ],
)

record(
    "MoeTokenUnpermuteGrad",
    dtypes=DTYPES,
    reference=unpermute_grad,
    scale=ABS,
    samples=[
        lambda t, h: call(T(4 * t, h), T(t, h), shuffled(4 * t), T(t, 4)),
        call(T(7, 20), T(4, 20), shuffled(12), T(4, 3)),
        call(T(5, 3), T(5, 3), shuffled(5), probsGradOut=Out(())),
    ],
)


def finalize(expandedX, expandedRowIdx, x1, x2, bias, scales, expertIdx, dropPadMode=0, k=1):
    each = k if scales is None else scales.shape[1]
    places = expandedRowIdx.view(each, -1).T if dropPadMode < 2 else expandedRowIdx.view(-1, each)
    terms = rows_or_zeros(expandedX.flatten(0, -2), places)
    terms = terms + (0 if bias is None else bias[expertIdx])
    total = (terms * (1 if scales is None else scales[..., None])).sum(1)
    return total + sum(skip for skip in (x1, x2) if skip is not None)


def everything(**more):
    named = {"x1": T(5, 19), "x2": T(5, 19), "bias": T(4, 19), "scales": T(5, 3)}
    return call(T(15, 19), expandedRowIdx=shuffled(15), expertIdx=choices(5, 3, 4), **named, **more)


FINALIZING = {"dtypes": DTYPES, "scale": 50, "nonzero": "t"}

record(
    "MoeFinalizeRouting",
    reference=lambda expandedX, x1, x2, bias, scales, expandedRowIdx, expertIdx: finalize(
        expandedX, expandedRowIdx, x1, x2, bias, scales, expertIdx
    ),
    samples=[
        lambda t, h: call(T(4 * t, h), T(t, h), scales=T(t, 4), expandedRowIdx=shuffled(4 * t)),
        everything(),
    ],
    **FINALIZING,
)

record(
    "MoeFinalizeRoutingV2",
    reference=lambda expandedX, expandedRowIdx, x1, x2, bias, scales, expertIdx, dropPadMode: (
        finalize(expandedX, expandedRowIdx, x1, x2, bias, scales, expertIdx, dropPadMode)
    ),
    samples=[
        lambda t, h, mode=(2, 0): call(
            T(4 * t, h), shuffled(4 * t), scales=T(t, 4), dropPadMode=mode
        ),
        lambda mode=(0, 2): everything(dropPadMode=mode),
        call(T(2, 2, 5), ints([3, -1, 0]), bias=T(2, 5), expertIdx=choices(3, 1, 2), dropPadMode=1),
        call(data([[256], [1], [1]]), ints([0, 1, 2]), scales=data([[1, 1, 1]])).gives([[258]]),
    ],
    **FINALIZING,
)

record(
    "MoeFinalizeRoutingV4",
    reference=lambda expandedX, expandedRowIdx, x1, x2, bias, scales, expertIdx, dropPadMode, k: (
        finalize(expandedX, expandedRowIdx, x1, x2, bias, scales, expertIdx, dropPadMode, k)
    ),
    samples=[lambda t, h: call(T(4 * t, h), shuffled(4 * t), k=4), everything(dropPadMode=2, k=1)],
    **FINALIZING,
)
