import math
from functools import cache

import torch
import torch.nn.functional as F

import foothill
from harness import BOOL, F16, F32, I64, SPECIAL, U8, Out, T, call, data, record
from ops.random._philox import unchecked, words


def mask_bytes(count):
    return -(-count // 128) * 16


def mask(shape, prob, seed, offset, moreOffset=0):
    count, offset = mask_bytes(math.prod(shape)), int(offset) + moreOffset
    outcomes = (words(seed, offset, bit, count) & 0x7FFFFFFF for bit in range(8))
    return sum((outcome >= round(prob * 2**31)) << bit for bit, outcome in enumerate(outcomes))


def unpacked(mask):
    return (mask.long().reshape(-1, 1) >> torch.arange(8) & 1).flatten()


def dropped(self, mask, prob):
    keep = mask if mask.dtype == BOOL else unpacked(mask)[: self.numel()].view(self.shape)
    return self * keep * (1 / (1 - prob) if prob < 1 else 0)


def mask_peer(shape, prob):
    return torch.empty(shape, dtype=BOOL).bernoulli_(1 - prob)


SEED, OFFSET = data([7], I64), data([12], I64)
for name, sample in {
    "DropoutGenMask": lambda shape, prob: call(shape, prob, 7, 12),
    "DropoutGenMaskV2": lambda shape, prob: call(shape, prob, 7, 12, F16),
    "DropoutGenMaskV2Tensor": lambda shape, prob: call(shape, prob, SEED, OFFSET, 4, F32),
}.items():
    record(
        name,
        reference=mask,
        dtypes=(U8,),
        samples=[
            [sample([3, 1000], prob) for prob in (0.1, 0.0, 1.0)],
            sample([], 0.5),
            sample([0, 2], 0.5),
            sample([8], -0.5).rejected("probability"),
            sample([-1, -8], 0.5).rejected("shape"),
            sample([129], 0.5).judged(reference=lambda: torch.zeros(16)).rejected("bit"),
        ],
        big=sample([300, 1000], 0.1),
        timed=sample([4096, 4096], 0.1),
        peer=unchecked(mask_peer),
    )


@cache
def some_mask(shape):
    return torch.rand(shape) < 0.9


def bits(count):
    return T(mask_bytes(count), dtype=U8, values=(0, 256))


record(
    "DropoutDoMask",
    reference=dropped,
    alias="self",
    samples=[
        lambda m, n, prob=(0.1, 1.0): call(T(m, n), bits(m * n), prob),
        lambda n: call(T(n, values=SPECIAL), bits(n), 0.0),
        lambda m, n: call(T(m, n), T(m, n, dtype=BOOL), 0.5),
        call(T(()), T(2, 8, dtype=U8), 0.5),
        call(T(129), bits(128), 0.5, out=Out(129)).rejected("mask"),
        call(T(8), bits(8), 1.5).rejected("probability"),
    ],
    peer=unchecked(
        lambda self, prob: torch.ops.aten.native_dropout_backward(
            self, some_mask(self.shape), 1 / (1 - prob)
        )
    ),
)


def dropout(input, p, seed, offset):
    made = mask(input.shape, p, seed, offset)
    return dropped(input, made, p), made


record(
    "DropoutV3",
    reference=dropout,
    out_dtype={"maskOut": U8},
    samples=[lambda m, n: call(T(m, n), None, 0.25, 7, 12)],
    peer=unchecked(lambda input, p: F.dropout(input, p)),
)
record(
    "InplaceBernoulli",
    reference=lambda selfRef, prob, seed, offset: unpacked(
        mask(selfRef.shape, 1 - prob, seed, offset)
    )[: selfRef.numel()].view(selfRef.shape),
    samples=[
        lambda m, n, prob=(0.25, 0.0, 1.0): call(T(m, n), prob, 7, 12),
        call(T(3), 1.5, 7, 12).rejected("prob"),
    ],
    peer=unchecked(lambda selfRef, prob: selfRef.bernoulli_(prob)),
)


def test_bits_are_kept_as_often_as_asked_and_independently():
    made = torch.empty(50_000, dtype=U8)
    foothill.ops.DropoutGenMask([8 * len(made)], 0.1, 42, 0, made)
    kept = unpacked(made).view(-1, 8).double()
    assert (kept.mean(0) - 0.9).abs().max() < 0.006
    assert (kept.T.corrcoef() - torch.eye(8)).abs().max() < 0.02
