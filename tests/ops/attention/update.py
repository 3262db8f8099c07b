"""Joining partial results of attention, and stepping a batch on."""

import math

import torch

from harness import F32, FLOATS, I64, Out, T, call, data, record
from ops.attention._reference import runs_between


def joined(lse, localOut, updateType):
    stack = torch.stack(lse)
    shares = stack.softmax(0).nan_to_num(0)
    return (shares[..., None] * torch.stack(localOut)).sum(0), stack.logsumexp(
        0
    ) if updateType else None


record(
    "AttentionUpdate",
    dtypes=FLOATS,
    reference=joined,
    out_dtype={"lseOut": F32},
    scale=4,
    samples=[
        lambda m, d, parts=(2, 1, 4), kind=(1, 0): call(
            [T(m, dtype=F32)] * parts, [T(m, d)] * parts, kind
        ),
        call([data([-math.inf] * 2, F32), data([-math.inf, 200], F32)], [T(2, 3)] * 2, 1),
        call([T(2, dtype=F32)] * 2, [T(2, 3)], 0).rejected("localOut"),
        call([T(3, dtype=F32)], [T(2, 3)], 0, out=Out(2, 3)).rejected("lse"),
    ],
)


def ring(
    prevAttnOut,
    prevSoftmaxMax,
    prevSoftmaxSum,
    curAttnOut,
    curSoftmaxMax,
    curSoftmaxSum,
    actualSeqQlen,
    inputLayout,
    inputSoftmaxLayout,
):
    peak = torch.maximum(prevSoftmaxMax, curSoftmaxMax)
    weights = (
        prevSoftmaxSum * (prevSoftmaxMax - peak).exp(),
        curSoftmaxSum * (curSoftmaxMax - peak).exp(),
    )
    total = sum(weights)
    share, heads = (weights[0] / total)[..., 0], total.shape[1]
    if inputLayout == "SBH":
        share = share.permute(2, 0, 1).repeat_interleave(prevAttnOut.shape[2] // heads, 2)
    elif inputSoftmaxLayout == "TND":
        share = share[..., None]
    else:
        runs = runs_between(actualSeqQlen.tolist())
        share = torch.cat([share[run].reshape(heads, run.stop - run.start).T for run in runs])[
            ..., None
        ]
    return prevAttnOut * share + curAttnOut * (1 - share), peak, total


def two_results(shape, statistics, *rest):
    def result():
        return T(shape), T(*statistics, 8, dtype=F32), T(*statistics, 8, dtype=F32, values=(1, 9))

    return call(*result(), *result(), *rest)


record(
    "RingAttentionUpdateV2",
    reference=ring,
    out_dtype={"softmaxMaxOut": F32, "softmaxSumOut": F32},
    ulps=8,
    scale=4,
    samples=[
        lambda s, b: two_results((s, b, 96), (b, 3, s), None, "SBH", ""),
        lambda order=("TND", ""): two_results(
            (7, 3, 5), (7, 3), data([0, 2, 7], I64), "TND", order
        ),
        two_results((2, 1, 4), (1, 2, 3), None, "SBH", "").rejected("prevSoftmaxMax"),
    ],
)


def whole(*shape, limit=20):
    return T(*shape, values=(0, limit))


def stepped(
    inputTokens,
    sampledTokenIds,
    inputPositions,
    seqLens,
    slotMapping,
    blockTables,
    numQueries,
    blockSize,
):
    lengths, idle = seqLens[:numQueries], torch.zeros(len(seqLens) - numQueries, dtype=I64)
    pages = blockTables[0, lengths // blockSize] + torch.arange(numQueries) * blockTables.shape[1]
    return (
        torch.cat((sampledTokenIds[:, 0], idle)),
        torch.cat((lengths, idle)),
        torch.cat((lengths + 1, seqLens[numQueries:])),
        torch.cat((pages * blockSize + lengths % blockSize, idle - 1)),
    )


def step(n, width=5):
    return call(whole(n + 2), whole(n, 1), *[whole(n + 2)] * 3, whole(n + 2, width), n + 2, n, 4)


record(
    "AdvanceStep",
    reference=stepped,
    big=step(20_000),
    timed="each call moves the positions on, until they leave the block table",
    samples=[lambda n=(1, 19): step(n), step(30, width=1).faults("out of range")],
)


def speculated(sampledTokenIds, inputPositions, blockTables, specToken, acceptedNum, blockSize):
    last = sampledTokenIds.gather(1, (sampledTokenIds >= 0).sum(1, keepdim=True) - 1)
    positions = inputPositions.view(sampledTokenIds.shape) + acceptedNum[:, None] + 1
    places = blockTables.gather(1, positions // blockSize) * blockSize + positions % blockSize
    return tuple(
        x.flatten() for x in (torch.cat((last, specToken), 1), positions, positions + 1, places)
    )


def padded_tokens(shape):
    return torch.randint(99, shape).masked_fill(
        torch.arange(shape[1]) > torch.randint(4, (shape[0], 1)), -1
    )


def guesses(n):
    tensors = whole(4 * n), whole(n, 6), whole(n, 3), whole(n, limit=4)
    return call(T(n, 4, values=padded_tokens), *tensors, n, n, 4)


record(
    "AdvanceStepV2",
    reference=speculated,
    big=guesses(5000),
    timed="each call moves the positions on, until they leave the block table",
    samples=[guesses(1), guesses(19)],
)
