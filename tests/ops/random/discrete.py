from collections import Counter

import pytest
import torch

import foothill
from harness import BF16, BOOL, F16, F32, F64, I8, I32, I64, U8, Out, T, call, data, record
from ops.random._philox import longs, open_uniform, unchecked, uniform

SEED, OFFSET = data([7], I64), data([12], I64)

record(
    "InplaceBernoulliTensor",
    reference=lambda selfRef, prob, seed, offset, dtypes: (
        open_uniform(seed, offset, selfRef, dtypes.prob) < prob
    ),
    dtypes=(F32, BF16, I64, BOOL),
    samples=[
        lambda m, n, kind=(F32, F16, F64): call(T(m, n), T(n, dtype=kind, values=(0, 1)), 7, 12),
        call(T(3), T(4, dtype=F32), 7, 12).rejected("prob"),
    ],
    peer=unchecked(lambda selfRef, prob: selfRef.bernoulli_(prob)),
)
record(
    "BernoulliTensor",
    reference=lambda self, prob, seed, offset: open_uniform(seed, offset, self, F32) < prob,
    dtypes=(F32, I32),
    alias="self",
    samples=[lambda m, n: call(T(m, n), T(n, dtype=F32, values=(0, 1)), 7, 12)],
    peer=unchecked(lambda self, prob: torch.bernoulli(prob.expand_as(self))),
)


def between(selfRef, low, high, seed, offset, moreOffset=0):
    drawn = longs(seed, int(offset) + moreOffset, selfRef.numel())
    values = [low + (bits * (high - low) >> 64) for bits in drawn]
    return torch.tensor(values, dtype=I64).view(selfRef.shape)


def any_count(selfRef, seed, offset, dtypes, moreOffset=0):
    dtype = dtypes.selfRef
    if dtype.is_floating_point:
        last = int(2 / torch.finfo(dtype).eps)
    else:
        last = 1 if dtype == BOOL else torch.iinfo(dtype).max
    return between(selfRef, 0, last + 1, seed, offset, moreOffset)


record(
    "InplaceRandom",
    reference=between,
    samples=[
        lambda m, n: call(T(m, n), 0, 2, 7, 12),
        lambda n: call(T(n), -128, 128, 7, 12).on(F32, I8),
        lambda n: call(T(n), -(2**63), 2**63 - 1, 7, 12).on(I64),
        # Of the numbers in this range, FLOAT16 holds only one.
        call(T(40), 2049, 2052, 7, 12).on(F16).gives([2050] * 40),
        call(T(40), -2051, -2048, 7, 12).on(F16).gives([-2050] * 40),
        call(T(3), 2049, 2050, 7, 12).on(F16).rejected("FLOAT16"),
        call(T(3), 1, 1, 7, 12).rejected("low"),
        call(T(3), 0, 257, 7, 12).on(U8).rejected("UINT8"),
        call(T(3), 0, 10**6, 7, 12).on(F16).rejected("FLOAT16"),
    ],
    peer=unchecked(lambda selfRef, low, high: selfRef.random_(low, high)),
)
record(
    "InplaceRandomTensor",
    reference=between,
    dtypes=(F32, I64),
    samples=[lambda m, n: call(T(m, n), -5, 1000, SEED, OFFSET, 4)],
    peer=unchecked(lambda selfRef, low, high: selfRef.random_(low, high)),
)
record(
    "InplaceRandomWithoutFromTo",
    reference=any_count,
    samples=[lambda m, n: call(T(m, n), 7, 12)],
    peer=unchecked(lambda selfRef: selfRef.random_()),
)
record(
    "InplaceRandomWithoutFromToTensor",
    reference=any_count,
    dtypes=(F32, I64),
    samples=[lambda m, n: call(T(m, n), SEED, OFFSET, 4)],
    peer=unchecked(lambda selfRef: selfRef.random_()),
)


def permutation(n, seed, offset):
    keys = [bits - (bits >> 63 << 64) for bits in longs(seed, offset, n)]
    return torch.tensor(keys, dtype=I64).argsort(descending=True)


record(
    "Randperm",
    reference=permutation,
    dtypes=(I64, I32, F32),
    samples=[
        lambda n: call(n, 7, 12),
        call(256, 7, 12).on(U8, BF16),
        call(257, 7, 12).on(U8).rejected("UINT8"),
        call(3, 7, 12, out=Out(4)).rejected("out"),
    ],
    big=call(40_000, 7, 12),
    timed=call(1_000_000, 7, 12),
    peer=unchecked(lambda n: torch.randperm(n)),
)


def multinomial(self, numSamples, replacement, seed, offset, dtypes, moreOffset=0):
    offset = int(offset) + moreOffset
    if replacement and numSamples > 1:
        sums, like = self.cumsum(-1), torch.empty(*self.shape[:-1], numSamples)
        return torch.searchsorted(sums, (1 - uniform(seed, offset, like, F64)) * sums[..., -1:])
    waits = -open_uniform(seed, offset, self, dtypes.self).log()
    return (self / waits).topk(numSamples).indices


WEIGHTS = {
    "reference": multinomial,
    "values": (0.01, 1),
    "nonzero": "n",
    "out_dtype": I64,
    "peer": unchecked(
        lambda self, numSamples, replacement: self.multinomial(numSamples, replacement)
    ),
}

record(
    "Multinomial",
    samples=[
        lambda m, n: call(T(m, n), 1, False, 7, 12),
        lambda n: call(T(n), min(n, 5), False, 7, 12),
        lambda m, n: call(T(m, n), 9, True, 7, 12),
        [
            call(data([[1.0, 1.0], bad]), samples, True, 7, 12)
            .on(F32)
            .judged(reference=lambda numSamples: torch.zeros(2, numSamples))
            .faults("position 1")
            for bad in ([0.0, 0.0], [-1.0, 3.0], [1.0, torch.inf], [torch.nan, 1.0])
            for samples in (1, 2)
        ],
        call(T(3), 4, False, 7, 12, out=Out(4)).rejected("numSamples"),
    ],
    **WEIGHTS,
)
record(
    "MultinomialTensor",
    dtypes=(F32,),
    samples=[lambda m, n, samples=(1, 3): call(T(m, n), samples, True, SEED, OFFSET, 4)],
    **WEIGHTS,
)


def fits(counts, shares):
    """Each count is within four standard deviations."""
    expected = shares * counts.sum()
    return ((counts - expected).abs() <= 4 * (expected * (1 - shares)).sqrt()).all()


@pytest.mark.parametrize(("samples", "replacement"), [(1, False), (3, False), (3, True)])
def test_classes_come_as_often_as_their_weights_say(samples, replacement):
    weights = torch.tensor([0.0, 1, 2, 0, 5, 0.125, 0])
    drawn = torch.empty(30_000, samples, dtype=I64)
    foothill.ops.Multinomial(weights.expand(len(drawn), -1), samples, replacement, 42, 0, drawn)
    shares = weights / weights.sum()
    assert fits(drawn[:, 0].bincount(minlength=7), shares)
    if samples > 1:
        if not replacement:
            shares[4] = 0
        assert fits(drawn[drawn[:, 0] == 4, 1].bincount(minlength=7), shares / shares.sum())


def test_whole_numbers_and_coins_are_fair():
    drawn = torch.empty(100_000, dtype=I64)
    foothill.ops.InplaceRandom(drawn, 0, 7, 42, 0)
    assert fits(drawn.bincount(), torch.full([7], 1 / 7))
    foothill.ops.InplaceBernoulli(drawn, 0.3, 42, 12)
    assert fits(drawn.bincount(), torch.tensor([0.7, 0.3]))


def test_every_order_is_as_likely():
    order, counts = torch.empty(3, dtype=I64), Counter()
    for offset in range(0, 7200, 12):
        foothill.ops.Randperm(3, 42, offset, order)
        counts[tuple(order.tolist())] += 1
    assert len(counts) == 6 and fits(torch.tensor([*counts.values()]), torch.full([6], 1 / 6))
