import math

import torch
from torch.nn.functional import scaled_dot_product_attention

from harness import BOOL, F16, F32, U8, Out, T, call, data, record

NO_WINDOW = 2**31 - 1


def by_head(tensor, layout, heads):
    if layout == "BSH":
        tensor = tensor.reshape(*tensor.shape[:2], heads, tensor.shape[2] // heads)
    return tensor if layout == "BNSD" else tensor.transpose(1, 2)


def reference(query, key, value, pseShift, attenMask, numHeads, scale, layout, numKvHeads):
    key_heads = numKvHeads or numHeads
    q = by_head(query, layout, numHeads)
    k, v = (
        by_head(only, layout, key_heads).repeat_interleave(numHeads // key_heads, 1)
        for (only,) in (key, value)
    )
    scores = scale * q @ k.mT
    m, length = scores.shape[2:]
    if pseShift is not None:
        shift = pseShift[..., :m, :length]
        scores = torch.where(shift == -math.inf, shift, scores + shift)
    if attenMask is not None:
        if attenMask.ndim == 2 and m == 1 and len(attenMask) == len(q):
            attenMask = attenMask[:, None]
        hidden = attenMask[:, None] if attenMask.ndim == 3 else attenMask
        scores = scores.masked_fill(hidden[..., :m, :length] != 0, -math.inf)
    sees_nothing = (scores == -math.inf).all(-1, keepdim=True)
    out = scores.softmax(-1).masked_fill(sees_nothing, 0) @ v
    out = out if layout == "BNSD" else out.transpose(1, 2)
    return out.flatten(2) if layout == "BSH" else out, None


def fused(query, key, value, scale):
    """For the timed call, which has no mask."""
    return scaled_dot_product_attention(query, *key, *value, scale=scale, enable_gqa=True), None


def attend(b, m, length, d, heads=(2, 1), layout="BSND", dv=None, **options):
    def tensor(positions, count, size):
        shapes = {"BSND": (positions, count, size), "BNSD": (count, positions, size)}
        return T(b, *shapes.get(layout, (positions, count * size)))

    defaults = {
        "query": tensor(m, heads[0], d),
        "key": [tensor(length, heads[1], d)],
        "value": [tensor(length, heads[1], dv or d)],
        "numHeads": heads[0],
        "numKvHeads": heads[1],
        "scale": max(d, 1) ** -0.5,
        "layout": layout,
        "preTokens": NO_WINDOW,
        "nextTokens": NO_WINDOW,
    }
    return call(**defaults | options)


def band(m, length, before, after):
    """True outside a window around each query, the last of which is level with the last key."""
    distance = torch.arange(length) - torch.arange(length - m, length)[:, None]
    return (distance < -before) | (distance > after)


def as_shift(hidden):
    return data(torch.zeros(hidden.shape).masked_fill(hidden, -math.inf)[None, None])


def sparse_mask(*shape, dtype=BOOL):
    return T(*shape, dtype=dtype, values=lambda shape: (torch.rand(shape) < 0.6) * 1)


def with_one_nan(length, position):
    keys = torch.ones(1, length, 1, 4, dtype=torch.float64)
    keys[0, position] = math.nan
    return [data(keys)]


def refused(**options):
    return attend(1, 2, 3, 4, **options).rejected(next(iter(options)))


HEADS = ((1, 1), (3, 1), (4, 2), (7, 1))
LAYOUTS = ("BSND", "BNSD", "BSH")
BANDS = ((1, 300, 999, -100), (1, 700, 200, 0), (70, 300, 999, 0), (70, 300, 20, 0), (40, 9, 9, 0))

record(
    "FusedInferAttentionScoreV2",
    reference=reference,
    # An error in a score is a relative error in its weight, and the values are of the order of 1.
    ulps=16,
    scale=1,
    samples=[
        lambda b, m, length, d, layout=LAYOUTS, heads=HEADS: attend(b, m, length, d, heads, layout),
        lambda length, d, heads=HEADS: attend(2, 1, 3 * length, d, heads, dv=d + 3),
        lambda m, length: attend(2, m, length, 8, pseShift=T(1, 2, m + 1, length + 2)),
        lambda m, length: attend(2, m, length, 8, attenMask=sparse_mask(m + 2, length + 1)),
        lambda m, length: attend(2, m, length, 8, attenMask=sparse_mask(2, m, length, dtype=U8)),
        lambda length: attend(3, 1, length, 8, attenMask=sparse_mask(3, length)),
        lambda m, length: attend(
            1, m, length, 8, pseShift=T(1, 2, m, length), attenMask=sparse_mask(1, 1, m, length)
        ),
        lambda c=BANDS: attend(1, *c[:2], 64, (6, 2), pseShift=as_shift(band(*c))).on(F16, F32),
        lambda c=BANDS: attend(1, *c[:2], 16, attenMask=data(band(*c), BOOL)).on(F16),
        attend(1, 2, 130, 4, (100, 1)).on(F16),
        attend(1, 9, 5, 1024).on(F16),
        attend(1, 2, 3, 4, (2, 2), numKvHeads=0, preTokens=0, nextTokens=0, innerPrecise=2),
        lambda position=(0, 299): attend(1, 2, 300, 4, key=with_one_nan(300, position)),
        attend(1, 1, 3, 4, key=with_one_nan(3, 1), attenMask=data([[0, 1, 0]], BOOL)),
        attend(
            1,
            1,
            2,
            1,
            (1, 1),
            query=data([[[[0.0]]]]),
            value=[data([[[[2.0]], [[4.0]]]])],
        ).gives([[[[3.0]]]], None),
        attend(1, 2, 3, 1025).rejected("head size"),
        attend(1, 2, 3, 4, (3, 2)).rejected("numKvHeads"),
        attend(1, 2, 3, 4, attenMask=sparse_mask(2, 3), nextTokens=0).rejected("windows"),
        attend(1, 2, 3, 4, numHeads=4).rejected("4 heads"),
        refused(layout="TND"),
        refused(key=[T(1, 3, 1, 4), T(1, 3, 1, 4)]),
        refused(key=[T(1, 3, 1, 5)]),
        refused(value=[T(1, 4, 1, 4)]),
        refused(attentionOut=Out(1, 3, 2, 4)),
        refused(pseShift=T(1, 2, 2, 2)),
        refused(numHeads=0),
        refused(seqLengths=[2]),
        refused(seqLengthsKv=[2]),
        refused(sharedPrefixLen=[2]),
        refused(blockTable=T(1, 1)),
        refused(keyAntiquantScale=T(1)),
        refused(sparseMode=3),
        refused(innerPrecise=4),
        refused(blockSize=128),
        refused(antiquantMode=1),
        refused(keyAntiquantMode=1),
        refused(valueAntiquantMode=1),
        refused(softmaxLseFlag=True),
    ],
    timed=attend(2, 512, 512, 64, (12, 4), "BNSD"),
    peer=fused,
    big=attend(1, 40, 600, 32, (6, 2), pseShift=as_shift(band(40, 600, 999, 0))),
)
