import itertools

import torch

from harness import ABS, BF16, F32, F64, I32, I64, U8, Out, T, call, data, record
from ops.indexing._samples import places

ROWS = {"order": (0, 1)}

record(
    "EmbeddingDenseBackward",
    reference=lambda grad, indices, numWeights, paddingIdx, scaleGradByFreq: (
        torch.ops.aten.embedding_dense_backward(
            grad, indices, numWeights, paddingIdx, scaleGradByFreq
        )
    ),
    ulps=8,
    scale=ABS,
    samples=[
        lambda i, n: call(T(i, n), places(i, within=500), 500, -1, False),
        lambda scales=(False, True): call(
            T(3, 9, 181), places(3, 9, within=7, dtype=I32), 7, 2, scales
        ),
        call(T(5, 4200, **ROWS), places(5, within=3), 3, -1, False, out=Out(**ROWS)).on(F32),
        call(T(4), places(within=3), 3, -1, False).on(F32),
        # BF16 cannot hold 257, so this fails if each sum is rounded.
        call(data([[256], [1], [1]]), data([0, 0, 0], I64), 1, -1).on(BF16).gives([[258]]),
        call(T(2, 4), data([0, 3], I64), 3, -1, out=Out(3, 4)).faults("holds 3 at position 1"),
        call(T(2, 4), places(3, within=3), 3, -1, out=Out(3, 4)).rejected("indices has shape"),
    ],
)

record(
    "EmbeddingRenorm",
    dtypes=(F32, BF16, F64),
    reference=lambda selfRef, indices, maxNorm, normType: torch.embedding_renorm_(
        selfRef, indices, maxNorm, normType
    ),
    ulps=16,
    samples=[
        lambda i, n, order=(2.0, 1.0, 3.5): call(T(i + 1, n), places(i, within=i + 1), 1.5, order),
        call(T(3, 4, values=(2e38, 3e38)), data([2, 0], I64), 1.0, 2.0).on(F32, BF16),
        call(T(3, 4), data([3], I64), 1.0, 2.0).on(F32).faults("indices holds 3"),
    ],
)


def one_hot(self, numClasses, onValue, offValue, axis):
    hot = self.unsqueeze(-1) == torch.arange(numClasses)
    return torch.where(hot, onValue.reshape(()), offValue.reshape(())).movedim(-1, axis)


record(
    "OneHot",
    dtypes=(I64, I32, U8),
    reference=one_hot,
    peer=lambda self, numClasses: torch.nn.functional.one_hot(self, numClasses),
    samples=[
        lambda m: call(T(m, values=(0, 37)), 37, data([1]), data([0]), -1),
        lambda axis=(0, 1, 2): call(
            T(3, 4, values=(-2, 7)), 5, T(dtype=F32), T(dtype=F32), axis, out=Out(dtype=F32)
        ).on(I32),
    ],
)


def embedding_bag(weight, indices, offsets, mode, perSampleWeights, includeLastOffset, paddingIdx):
    ends = offsets.tolist() + [len(indices)] * (not includeLastOffset)
    rows = weight[indices] * (1 if perSampleWeights is None else perSampleWeights[:, None])
    output = weight.new_zeros(len(ends) - 1, weight.shape[1])
    winners, sizes = torch.zeros_like(output, dtype=I64), torch.zeros(len(output), dtype=I64)
    for bag, (start, end) in enumerate(itertools.pairwise(ends)):
        kept = start + (indices[start:end] != paddingIdx).nonzero()[:, 0]
        sizes[bag] = len(kept)
        if len(kept) and mode == 2:
            output[bag], places = rows[kept].max(0)
            winners[bag] = indices[kept][places]
        elif len(kept):
            output[bag] = rows[kept].sum(0) / (len(kept) if mode else 1)
    bags = torch.searchsorted(offsets, torch.arange(len(indices)), right=True) - 1
    return output, bags.clamp(max=len(output) - 1), sizes, winners if mode == 2 else None


def bagged(*offsets, mode=0, weights=None, last=False, padding=-1):
    arguments = T(6, 21), places(12, within=6), data(list(offsets), I64)
    unused = {} if mode == 2 else {"maxIndices": Out(0)}
    return call(*arguments, False, mode, False, weights, last, padding, **unused)


record(
    "EmbeddingBag",
    dtypes=(F32, BF16, F64),
    reference=embedding_bag,
    peer=lambda weight, indices, offsets, mode: (
        torch.embedding_bag(weight, indices, offsets, False, mode)[0],
        None,
        None,
        None,
    ),
    out_dtype=dict.fromkeys(("offset2bag", "bagSize", "maxIndices"), I64),
    scale=20,
    samples=[
        lambda b, n: call(
            T(500, n),
            places(8 * b, within=500),
            data(torch.arange(b) * 8, I64),
            paddingIdx=-1,
            maxIndices=Out(0),
        ),
        lambda mode=(0, 1, 2): bagged(0, 0, 5, 6, 12, mode=mode, padding=2),
        lambda mode=(0, 1, 2): bagged(0, 4, 10, mode=mode, last=True),
        bagged(0, 3, weights=T(12)),
        bagged(0, 5, 3)
        .judged(
            reference=lambda weight: (torch.zeros(3, 21), torch.zeros(12), torch.zeros(3), None)
        )
        .on(F32)
        .faults("offsets does not start at 0 and ascend"),
    ],
)
