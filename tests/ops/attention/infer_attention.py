"""Attention for inference. The forms share a plan, so one has most of the samples."""

import math

import torch
import torch.nn.functional as F

from harness import BF16, BOOL, E4M3, F16, F32, I8, I32, U8, Out, T, call, data, record
from ops.attention._reference import (
    NO_WINDOW,
    attend,
    by_head,
    hidden_by,
    laid_out,
    restricted,
    runs_between,
    shape_in,
)


def nibbles(words):
    return (((words[..., None] >> torch.arange(0, 32, 4) & 15) ^ 8) - 8).flatten(-2)


def factor(given, mode, stored):
    """A scale or an offset, to broadcast to [B or pages, N, S, D]."""
    heads = stored.shape[1]
    if mode == 0:
        return given if given.numel() == 1 else given.reshape(heads, 1, -1)
    if mode == 2:
        return given.reshape(heads, 1, 1)
    return given.reshape(-1, heads if mode in (3, 5) else 1, given.shape[-1], 1)


def dequantised(stored, scale, offset, mode):
    def term(given):
        shaped = factor(given, mode, stored)
        return shaped[..., : stored.shape[2], :] if shaped.ndim == 4 else shaped

    if scale is None:
        return stored
    return (stored + (0 if offset is None else term(offset))) * term(scale)


def lengths_of(given, count, whole):
    return [whole] * count if not given else given * count if len(given) == 1 else given


def reference(
    query,
    key,
    value,
    pseShift,
    attenMask,
    seqLengthsKv,
    quantScale2,
    quantOffset2,
    numHeads,
    scale,
    layout,
    numKvHeads,
    dtypes,
    seqLengths=None,
    preTokens=0,
    nextTokens=0,
    sparseMode=1,
    antiquantScale=None,
    antiquantOffset=None,
    antiquantMode=0,
    blockTable=None,
    keyAntiquantScale=None,
    keyAntiquantOffset=None,
    keyAntiquantMode=0,
    valueAntiquantScale=None,
    valueAntiquantOffset=None,
    valueAntiquantMode=0,
    keySharedPrefix=None,
    valueSharedPrefix=None,
    sharedPrefixLen=None,
    softmaxLseFlag=None,
    queryRope=None,
    keyRope=None,
    learnableSink=None,
):
    layout, out_layout = layout.split("_")[0], layout.split("_")[-1]
    key_heads, is_packed = numKvHeads or numHeads, "T" in layout
    q = by_head(query, layout, numHeads)
    if queryRope is not None:
        q = torch.cat((q, by_head(queryRope, layout, numHeads)), -1)
    is_single = q.shape[2] == 1 and not is_packed
    is_int4 = dtypes.key == [I32]

    def cached(tensors, prefix=None, scale=None, offset=None, mode=0):
        """The rows of each batch."""
        tensors = tensors if isinstance(tensors, list) else [tensors]
        if blockTable is None:
            parts = [by_head(nibbles(t) if is_int4 else t, layout, key_heads) for t in tensors]
            if prefix is not None:
                shared = by_head(prefix, layout, key_heads)[:, :, :shared_length]
                parts = [torch.cat((shared.expand(len(q), -1, -1, -1), parts[0]), 2)]
            return [row for part in parts for row in dequantised(part, scale, offset, mode)]
        pages = by_head(tensors[0], "BSH" if tensors[0].ndim == 3 else "BNSD", key_heads)
        if mode >= 4:
            pages, scale = dequantised(pages, scale, offset, mode), None
        rows = pages[blockTable.clamp(0, len(pages) - 1)].transpose(1, 2).flatten(2, 3)
        return list(dequantised(rows, scale, offset, mode))

    shared_length = sharedPrefixLen[0] if sharedPrefixLen else 0
    of_keys = keyAntiquantScale, keyAntiquantOffset, keyAntiquantMode
    of_values = valueAntiquantScale, valueAntiquantOffset, valueAntiquantMode
    if antiquantScale is not None:
        offsets = (None, None) if antiquantOffset is None else antiquantOffset
        of_keys, of_values = zip(antiquantScale, offsets, [antiquantMode] * 2, strict=True)
    k, v = cached(key, keySharedPrefix, *of_keys), cached(value, valueSharedPrefix, *of_values)
    if keyRope is not None:
        k = [torch.cat(pair, -1) for pair in zip(k, cached(keyRope), strict=True)]

    count = len(seqLengths) if is_packed else len(q)
    queries = (
        [(0, run) for run in runs_between(seqLengths)]
        if is_packed
        else [
            (b, slice(n))
            for b, n in enumerate(lengths_of(not is_single and seqLengths, count, None))
        ]
    )
    keys = (
        [(0, run) for run in runs_between(seqLengthsKv)]
        if is_packed and blockTable is None
        else [
            (b, slice(n if n is None else n + shared_length))
            for b, n in enumerate(lengths_of(seqLengthsKv, count, None))
        ]
    )
    size = (
        v[0].shape[-1]
        if v
        else by_head(value[0] if isinstance(value, list) else value, layout, key_heads).shape[-1]
    )
    out, lse = q.new_zeros(*q.shape[:3], size), q.new_full((*q.shape[:3], 1), -math.inf)
    if attenMask is not None and attenMask.ndim == 2:
        attenMask = (
            attenMask[:, None] if is_single and len(attenMask) == len(q) else attenMask[None]
        )
    squares = 0
    for index, ((b, i), (c, j)) in enumerate(zip(queries, keys, strict=True)):
        tensors, options = (q[b, :, i], k[c][:, j], v[c][:, j]), {"sink": learnableSink}
        m, length = tensors[0].shape[1], tensors[1].shape[1]
        if pseShift is not None:
            options["bias"] = pseShift[index % len(pseShift), :, :m, :length]
        if sparseMode == 9:
            tree = attenMask[squares : squares + m * m].view(m, m) if is_packed else attenMask[b]
            options["hidden"], squares = F.pad(tree, (length - m, 0)) != 0, squares + m * m
        elif attenMask is not None and not (is_single and attenMask.shape[-1] == 2048):
            mode = 1 if is_single and queryRope is None else sparseMode
            mask = attenMask[index % len(attenMask)]
            options["hidden"] = hidden_by(mode, mask, m, length, preTokens, nextTokens)
        out[b, :, i], peak, total = attend(*tensors, scale, **options)
        lse[b, :, i] = peak + total.log()
    if quantScale2 is not None:
        offset = 0 if quantOffset2 is None else factor(quantOffset2, 0, out)
        out = out * factor(quantScale2, 0, out) + offset
        out = out.round().clamp(-128, 127).long() if dtypes.attentionOut == I8 else out
    if softmaxLseFlag is None:
        return laid_out(out, out_layout)
    return laid_out(out, out_layout), laid_out(
        lse, "TND" if is_packed else "BNSD"
    ) if softmaxLseFlag else None


def arguments(b, m, length, d, heads=(2, 1), layout="BSND", dv=None, **stored):
    def tensor(positions, count, size, **options):
        shape = shape_in(layout.split("_")[0], b, count, positions, size)
        return T(shape, order=tuple(range(len(shape))) if d >= 32 else None, **options)

    return {
        "query": tensor(m, heads[0], d),
        "key": [tensor(length, heads[1], d, **stored)],
        "value": [tensor(length, heads[1], dv or d, **stored)],
        "numHeads": heads[0],
        "numKvHeads": heads[1],
        "scale": max(d, 1) ** -0.5,
        "layout": layout,
    }


def infer(*sizes, dv=None, stored=None, **options):
    windows = {"preTokens": NO_WINDOW, "nextTokens": NO_WINDOW}
    return call(**arguments(*sizes, dv=dv, **stored or {}) | windows | options)


def pages(lengths, size, d, key_heads=2, layout="BSH", **stored):
    """A cache whose pages are dealt out at random. The table's unused entries are not pages."""
    width = -(-max(lengths) // size) + 1
    table = torch.randperm(len(lengths) * width, generator=torch.Generator().manual_seed(0))
    table = table.view(-1, width).masked_fill(
        torch.arange(width) * size >= torch.tensor(lengths)[:, None], -1
    )
    shape = shape_in(layout, table.numel(), key_heads, size, d)
    order = tuple(range(len(shape))) if d >= 32 else None
    cache = {name: [T(shape, order=order, **stored)] for name in ("key", "value")}
    return cache | {
        "blockTable": data(table, I32),
        "blockSize": size,
        "seqLengthsKv": list(lengths),
    }


def band(m, length, before, after):
    return hidden_by(4, None, m, length, before, after)


def as_shift(hidden):
    return data(torch.zeros(hidden.shape).masked_fill(hidden, -math.inf)[None, None])


def sparse_mask(*shape, dtype=BOOL):
    return T(*shape, dtype=dtype, values=lambda shape: (torch.rand(shape) < 0.6) * 1)


def with_one_nan(length, position):
    keys = torch.ones(1, length, 1, 4, dtype=torch.float64)
    keys[0, position] = math.nan
    return [data(keys)]


def refused(**options):
    return infer(1, 2, 3, 4, **options).rejected(next(iter(options)))


def small(*shape):
    return T(*shape, dtype=F32, values=(0.004, 0.012))


def scales(mode, *shape):
    return {
        name + part: value
        for name in ("keyAntiquant", "valueAntiquant")
        for part, value in (
            ("Scale", small(*shape)),
            ("Offset", T(*shape, dtype=F32)),
            ("Mode", mode),
        )
    }


BYTES = {"dtype": I8, "values": (-128, 128)}
HEADS = ((1, 1), (3, 1), (4, 2), (7, 1))
LAYOUTS = ("BSND", "BNSD", "BSH", "BNSD_BSND", "BSH_BNSD", "BSND_NBSD")
BANDS = ((1, 300, 999, -100), (1, 700, 200, 0), (70, 300, 999, 0), (70, 300, 20, 0), (40, 9, 9, 0))
SCALES = ((0, 1), (0, 2, 1, 8), (0, 16), (1, 3, 75), (2, 2), (3, 3, 2, 70))
PATTERN = data([[0, 1], [0, 0]], BOOL)  # It stands for torch_npu's 2048 x 2048, which is not read.
LOWER_CAUSAL = {"attenMask": PATTERN, "sparseMode": 3}
LATENT = {"queryRope": T(2, 3, 4, 4), "keyRope": T(2, 70, 1, 4)}


def peer(query, key, value):
    return F.scaled_dot_product_attention(
        query, *(t[0] if isinstance(t, list) else t for t in (key, value))
    )


def record_form(name, samples, big, timed):
    # An error in a score is a relative error in its weight, and the values are of the order of 1.
    options = {"ulps": 16, "scale": 1, "out_dtype": {"softmaxLse": F32}, "peer": peer}
    record(
        name,
        reference=restricted(reference, name),
        samples=samples,
        big=big,
        timed=timed,
        **options,
    )


BIG = infer(1, 40, 600, 32, (6, 2), pseShift=as_shift(band(40, 600, 999, 0)))
TIMED = infer(1, 512, 512, 64, (12, 12), "BNSD")

record_form(
    "FusedInferAttentionScoreV2",
    [
        lambda b, m, length, d, layout=LAYOUTS, heads=HEADS: infer(b, m, length, d, heads, layout),
        lambda length, d, heads=HEADS: infer(2, 1, 3 * length, d, heads, dv=d + 3),
        lambda m, length: infer(2, m, length, 8, pseShift=T(1, 2, m + 1, length + 2)).on(F16),
        lambda m, length: infer(2, m, length, 8, attenMask=sparse_mask(m + 2, length + 1)).on(F32),
        infer(2, 9, 70, 8, attenMask=sparse_mask(2, 9, 70, dtype=U8)),
        infer(3, 1, 70, 8, attenMask=sparse_mask(3, 70), nextTokens=0, sparseMode=3),
        infer(1, 1, 5, 8, attenMask=T(2048, 2048, dtype=BOOL, strides=(0, 0)), sparseMode=2).on(
            F16
        ),
        infer(1, 9, 70, 8, pseShift=T(1, 2, 9, 70), attenMask=sparse_mask(1, 1, 9, 70)),
        lambda c=BANDS: infer(1, *c[:2], 64, (6, 2), pseShift=as_shift(band(*c))).on(F16),
        lambda c=BANDS: infer(1, *c[:2], 16, attenMask=data(band(*c), BOOL)).on(F16),
        infer(1, 2, 130, 4, (100, 1)).on(F16),
        infer(1, 9, 5, 1024).on(F16),
        infer(1, 2, 3, 4, (2, 2), numKvHeads=0, preTokens=0, nextTokens=0, innerPrecise=2),
        lambda position=(0, 599): infer(1, 2, 600, 4, key=with_one_nan(600, position)).on(F32),
        lambda m=(1, 9): infer(
            1, m, 3, 4, key=with_one_nan(3, 1), attenMask=data([[0, 1, 0]] * m, BOOL)
        ),
        infer(
            1, 1, 2, 1, (1, 1), query=data([[[[0.0]]]]), value=[data([[[[2.0]], [[4.0]]]])]
        ).gives([[[[3.0]]]], None),
        infer(1, 2, 3, 1025).rejected("head size"),
        infer(1, 2, 3, 4, (3, 2)).rejected("numKvHeads"),
        infer(1, 2, 3, 4, numHeads=4).rejected("4 heads"),
        refused(layout="SBH"),
        refused(key=[T(1, 3, 1, 4), T(1, 3, 1, 4)], value=[T(1, 3, 1, 4), T(1, 3, 1, 4)]),
        refused(key=[T(1, 3, 1, 5)]),
        refused(key=[T(1, 3, 1, 4, dtype=I8)]),
        refused(value=[T(1, 4, 1, 4)]),
        refused(attentionOut=Out(1, 3, 2, 4)),
        refused(pseShift=T(1, 2, 2, 2)),
        refused(numHeads=0),
        refused(seqLengths=[3]),
        refused(seqLengthsKv=[-1]),
        refused(keyAntiquantScale=T(3)),
        refused(quantScale2=T(1)),
        refused(kvPaddingSize=T(1)),
        refused(sparseMode=5),
        refused(innerPrecise=4),
    ],
    BIG,
    TIMED,
)
record_form(
    "FusedInferAttentionScoreV3",
    [
        lambda mode=(0, 1, 2, 3, 4): infer(
            3,
            70,
            90,
            4,
            seqLengths=[70, 3, 0],
            seqLengthsKv=[90, 2, 7],
            attenMask=sparse_mask(70, 90),
            sparseMode=mode,
            preTokens=9,
            nextTokens=2,
            softmaxLseFlag=True,
        ).on(F32),
        lambda layout=("TND", "NTD_TND", "TND_NTD"): infer(
            1,
            21,
            90,
            8,
            (4, 2),
            layout,
            seqLengths=[1, 19, 20],
            seqLengthsKv=[70, 88, 90],
            softmaxLseFlag=True,
            **LOWER_CAUSAL,
        ).on(F16),
        infer(1, 5, 9, 8, (4, 2), "NSD", seqLengthsKv=[7]).on(F16),
        lambda layout=("BSH", "BNSD"), size=(16, 24, 128): infer(
            3, 1, 0, 32, (6, 2), **pages((130, 1, 600), size, 32, layout=layout)
        ).on(BF16),
        infer(
            1,
            41,
            0,
            8,
            (4, 2),
            "TND",
            seqLengths=[40, 41],
            **pages((70, 33), 16, 8),
            **LOWER_CAUSAL,
        ),
        infer(2, 1, 0, 8, **pages((5, 9), 4, 8, 1) | {"seqLengthsKv": [9, 9]})
        .on(F16)
        .faults("blockTable"),
        infer(2, 1, 0, 8, **pages((5, 9), 4, 8, 1) | {"seqLengthsKv": [5, 17]}).rejected(
            "seqLengthsKv"
        ),
        infer(2, 1, 0, 8, **pages((5, 9), 4, 8, 1) | {"blockSize": 8}).rejected("blockSize"),
        infer(
            2, 3, 0, 4, key=[T(1, 9, 1, 4), T(1, 2, 1, 4)], value=[T(1, 9, 1, 4), T(1, 2, 1, 4)]
        ).on(F16),
        infer(
            2,
            3,
            9,
            4,
            keySharedPrefix=T(1, 6, 1, 4),
            valueSharedPrefix=T(1, 6, 1, 4),
            sharedPrefixLen=[5],
            seqLengthsKv=[9, 4],
            **LOWER_CAUSAL,
        ).on(F16),
        infer(2, 3, 70, 8, (4, 1), **LATENT, **LOWER_CAUSAL),
        lambda s=SCALES, m=(1, 5): infer(3, m, 70, 8, (4, 2), stored=BYTES, **scales(*s)).on(F16),
        lambda s=((1, 2, 64), (4, 8, 16), (5, 8, 2, 16)): infer(
            2, 1, 0, 8, (4, 2), **pages((40, 3), 16, 8, **BYTES), **scales(*s)
        ).on(BF16),
        infer(2, 1, 9, 8, stored=BYTES, antiquantScale=small(2, 2, 9), antiquantMode=1).on(F16),
        infer(2, 1, 9, 8, stored={"dtype": E4M3}, antiquantScale=T(2)).on(BF16),
        infer(
            2,
            1,
            9,
            2,
            query=T(2, 1, 2, 16),
            stored={"dtype": I32, "values": (-(2**31), 2**31)},
            scale=0.25,
            antiquantScale=T(2, 16, values=(0.1, 0.2)),
        ).on(F16),
        lambda shape=((1,), (2, 4)): infer(
            1,
            2,
            3,
            4,
            quantScale2=T(shape, values=(50, 200)),
            quantOffset2=T(shape),
            attentionOut=Out(dtype=I8),
        ).on(F32),
    ],
    infer(4, 1, 0, 64, (8, 2), **pages((1500, 700, 90, 1100), 128, 64)),
    TIMED,
)
for name in ("FusedInferAttentionScoreV4", "FusedInferAttentionScoreV5"):
    record_form(
        name,
        [
            lambda m=(1, 9): infer(
                2, m, 600, 4, learnableSink=T(2, values=(3, 8)), softmaxLseFlag=True
            ),
            infer(2, 3, 70, 8, (4, 1), attenMask=sparse_mask(2, 3, 3), sparseMode=9, **LATENT).on(
                F16
            ),
            infer(
                1,
                5,
                0,
                8,
                (4, 2),
                "TND",
                seqLengths=[2, 5],
                attenMask=sparse_mask(13),
                sparseMode=9,
                **pages((7, 33), 16, 8),
            ).on(F16),
            refused(attenMask=sparse_mask(1, 1, 1), sparseMode=9),
            infer(1, 2, 3, 4, quantScale2=T(1), attentionOut=Out(dtype=E4M3)).on(F16),
            refused(dequantScaleQuery=T(1)),
        ],
        BIG,
        TIMED,
    )


def prompt(*sizes, **options):
    given = arguments(*sizes) | {"preTokens": NO_WINDOW} | options
    return call(**given | {"key": given["key"][0], "value": given["value"][0]})


record_form(
    "PromptFlashAttentionV3",
    [
        prompt(
            2,
            9,
            20,
            8,
            attenMask=sparse_mask(9, 20),
            pseShift=T(2, 2, 9, 20),
            seqLengths=[9, 4],
            seqLengthsKv=[11],
        )
    ],
    prompt(1, 150, 150, 32),
    prompt(1, 512, 512, 64, (12, 12), "BNSD"),
)
record_form(
    "IncreFlashAttentionV4",
    [
        call(**arguments(2, 1, 70, 8), attenMask=sparse_mask(2, 1, 1, 70), seqLengthsKv=[70, 4]),
        call(
            **arguments(2, 1, 0, 8, (4, 2)) | pages((40, 3), 16, 8, **BYTES),
            antiquantScale=small(2, 16),
        ),
    ],
    call(**arguments(2, 1, 1500, 64, (8, 2))),
    call(**arguments(4, 1, 2048, 128, (8, 8), "BNSD")),
)
