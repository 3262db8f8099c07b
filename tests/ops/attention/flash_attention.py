"""FlashAttentionScore and its gradient. Each form has the samples that its arguments allow."""

import itertools

import torch
import torch.nn.functional as F

import foothill
from harness import BF16, BOOL, F16, F32, U8, T, call, data, gradient, record
from ops.attention._reference import (
    NO_WINDOW,
    attend,
    by_head,
    hidden_by,
    laid_out,
    names_of,
    restricted,
    runs_between,
    shape_in,
)
from ops.random._philox import words

COPIES, COMPRESSED_ROWS, DRAWN_BYTES = 8, 1024, 32


def bias_of(pse, batch, m, length):
    pse = pse[batch if len(pse) > 1 else 0]
    if pse.shape[1] != COMPRESSED_ROWS or m == COMPRESSED_ROWS:
        return pse
    behind = (torch.arange(m)[:, None] - torch.arange(length)).clamp(min=0)
    return pse.detach()[:, -1].flip(-1)[:, behind]


def mode_of(sparse_mode, index, count):
    if sparse_mode == 7:
        return 4 if index == count - 1 else 3
    return (4 if index == 0 else 2) if sparse_mode == 8 else sparse_mode


def forward(
    query,
    key,
    value,
    pse,
    dropMask,
    attenMask,
    prefix,
    scale,
    keepProb,
    preTokens,
    nextTokens,
    headNum,
    inputLayout,
    sparseMode,
    queryRope=None,
    keyRope=None,
    sink=None,
    actualSeqQLen=None,
    actualSeqKvLen=None,
    pseType=1,
    softmaxLayout="",
    seed=None,
    offset=None,
):
    q = by_head(query, inputLayout, headNum)
    key_heads = key.shape[2] // q.shape[3] if "H" in inputLayout else None
    k, v = (by_head(tensor, inputLayout, key_heads) for tensor in (key, value))
    if queryRope is not None:
        q = torch.cat((q, by_head(queryRope, inputLayout, headNum)), -1)
        k = torch.cat((k, by_head(keyRope, inputLayout, key_heads)), -1)
    sequences = [(q[b], k[b], v[b]) for b in range(len(q))]
    if inputLayout == "TND":
        runs = zip(runs_between(actualSeqQLen), runs_between(actualSeqKvLen), strict=True)
        sequences = [(q[0, :, i], k[0, :, j], v[0, :, j]) for i, j in runs]
    bits = None if dropMask is None else (dropMask[:, None] >> torch.arange(8) & 1).flatten()
    if bits is None and seed is not None:
        draws = [words(seed, offset, bit, DRAWN_BYTES) & 0x7FFFFFFF for bit in range(8)]
        bits = (torch.stack(draws, 1) >= (1 - keepProb) * 2**31).flatten()
    results = []
    for b, tensors in enumerate(sequences):
        m, length, options = tensors[0].shape[1], tensors[1].shape[1], {"sink": sink}
        if pse is not None:
            options["bias"] = bias_of(pse, b, m, length) * (scale if pseType else 1)
        if attenMask is not None:
            mask = attenMask if attenMask.ndim == 2 else attenMask[b % len(attenMask)]
            windows = preTokens, nextTokens, prefix[b] if prefix else 0
            mode = mode_of(sparseMode, b, len(sequences))
            options["hidden"] = hidden_by(mode, mask, m, length, *windows)
        if keepProb < 1:
            kept, bits = bits.tensor_split([headNum * m * length])
            options["dropout"] = kept.reshape(headNum, m, length).double() * (
                keepProb and 1 / keepProb
            )
        results.append(attend(*tensors, scale, **options))
    if inputLayout != "TND":
        nothing = (q @ k[:, :1].mT @ v[:, :1], *[q.new_zeros(*q.shape[:3], 1)] * 2)
        out, peak, total = map(torch.stack, zip(*results, strict=True)) if results else nothing
        return repeated(peak), repeated(total), None, laid_out(out, inputLayout)
    unowned = q[0, :, max(actualSeqQLen) :]
    results.append(attend(unowned, k[0, :, :0], v[0, :, :0], scale, sink=sink))
    out, peak, total = zip(*results, strict=True)

    def statistic(parts):
        ordered = [part.transpose(0, 1) if softmaxLayout else part for part in parts]
        return repeated(torch.cat([part.flatten() for part in ordered]).view(-1, headNum, 1))

    return statistic(peak), statistic(total), None, torch.cat(out, 1).transpose(0, 1)


def repeated(statistic):
    return statistic.repeat_interleave(COPIES, -1)


def scattered_mask(*shape, dtype=BOOL):
    return T(*shape, dtype=dtype, values=lambda shape: (torch.rand(shape) < 0.6) * 1)


PATTERN = data([[0, 1], [0, 0]], BOOL)  # It stands for torch_npu's 2048 x 2048, which is not read.
CAUSAL = {"attenMask": PATTERN, "sparseMode": 2}


def dropping(count, keep=0.75):
    return {"dropMask": T(-(-count // 8), dtype=U8, values=(0, 256)), "keepProb": keep}


def samples_of(operator):
    names, is_grad = names_of(operator), "Grad" in operator

    def scores(b, m, length, d, heads=(2, 1), layout="BNSD", dv=None, rope=0, **options):
        def tensor(count, positions, size):
            order = tuple(range(len(layout))) if d >= 32 else None  # as models have them
            return T(shape_in(layout, b, count, positions, size), order=order)

        arguments = {
            "query": tensor(heads[0], m, d),
            "key": tensor(heads[1], length, d),
            "value": tensor(heads[1], length, dv or d),
            "headNum": heads[0],
            "inputLayout": layout,
            "scale": max(d, 1) ** -0.5,
            "keepProb": 1.0,
            "preTokens": NO_WINDOW,
            "nextTokens": NO_WINDOW,
        }
        arguments |= {n: v for n, v in (("pseType", 1), ("softmaxLayout", "")) if n in names}
        if rope:
            arguments["queryRope"] = tensor(heads[0], m, rope)
            arguments["keyRope"] = tensor(heads[1], length, rope)
        return call(**arguments | options)

    def packed(queries, keys, spare=0, heads=(4, 2), **options):
        ends = [list(itertools.accumulate(lengths)) for lengths in (queries, keys)]
        given = {"actualSeqQLen": ends[0], "actualSeqKvLen": ends[1]} | options
        return scores(1, sum(queries) + spare, sum(keys) + spare, 8, heads, "TND", **given)

    is_packed = "VarLen" in operator or "Unpadding" in operator

    def small(**options):
        return (
            packed((3, 0, 18), (5, 2, 18), **options)
            if is_packed
            else scores(2, 9, 7, 8, **options)
        )

    optional = {
        "sink": small(sink=T(4 if is_packed else 2, dtype=F32), attenMask=PATTERN, sparseMode=3),
        "queryRope": small(rope=4),
        "seed": small(keepProb=0.75, seed=7, offset=12),
        "softmaxLayout": packed((2, 11), (4, 3), spare=1, softmaxLayout="same_as_input").on(F32),
    }
    if not is_packed:
        optional["pseType"] = small(pse=T(2, 2, 9, 7), pseType=0).on(F32)
    samples = [small(**dropping(1400)), *(s for name, s in optional.items() if name in names)]
    big = (
        packed((70, 200), (130, 200), **CAUSAL) if is_packed else scores(2, 150, 150, 32, **CAUSAL)
    )
    timed = scores(2, 512, 512, 64, (12, 12))
    if is_packed:
        ends = {"actualSeqQLen": [512, 1024], "actualSeqKvLen": [512, 1024]}
        timed = scores(1, 1024, 1024, 64, (12, 12), "TND", **ends)

    if operator in ("FlashAttentionScore", "FlashAttentionScoreGrad"):
        layouts, groups = ("BNSD", "BSND", "BSH", "SBH"), ((1, 1), (3, 1), (4, 2))
        windows = ((0, 20, 3), (0, -3, 70), (1, 0, 0), (2, 0, 0), (3, 0, 0), (4, 30, -2))
        samples += [
            lambda b, m, length, layout=layouts, heads=groups: scores(
                b, m, length, 6, heads, layout
            ),
            lambda m=(1, 3, 40), d=(1, 17, 32, 80): scores(1, m, 70, d, dv=d + 2),
            lambda w=windows, size=((70, 135), (67, 3), (2, 140)): scores(
                1,
                *size,
                4,
                attenMask=scattered_mask(*size),
                sparseMode=w[0],
                preTokens=w[1],
                nextTokens=w[2],
            ).on(F32),
            lambda mode=(5, 6): scores(
                2,
                70,
                90,
                4,
                attenMask=scattered_mask(2, 1, 70, 90, dtype=U8),
                sparseMode=mode,
                prefix=[25, 80],
            ).on(F32),
            lambda shape=((2, 2, 9, 70), (1, 2, 9, 70), (2, 2, 1, 70)): scores(
                2, 9, 70, 4, pse=T(shape)
            ),
            lambda m=(2, 35), keep=(0.75, 0.0): scores(2, m, 67, 4, **dropping(268 * m, keep)).on(
                F32
            ),
            scores(1, 530, 600, 4, (1, 1), **CAUSAL).on(F32),
            # More than one tile of a lowering, each with its own range of keys.
            scores(1, 130, 2100, 2, (16, 1), attenMask=PATTERN, sparseMode=4, preTokens=99).on(F32),
            scores(1, 3, 1100, 32).on(BF16),
            scores(1, 9, 130, 768, (1, 1)).on(BF16),
            scores(1, 9, 5, 1024, (1, 1)).on(F16),
            scores(1, 2, 3, 4, (3, 2)).rejected("divisor"),
            scores(1, 2, 3, 4, inputLayout="NTD").rejected("inputLayout"),
            scores(1, 2, 2, 4, (1, 1), keepProb=0.5).rejected("dropMask"),
            scores(1, 2, 2, 4, (1, 1), keepProb=1.5).rejected("keepProb"),
            scores(1, 3, 3, 4, (1, 1), **dropping(8)).rejected("dropMask"),
            scores(1, 3, 3, 4, (1, 1), attenMask=PATTERN).rejected("attenMask"),
            scores(1, 2, 2, 4, (1, 1), attenMask=PATTERN, sparseMode=6).rejected("prefix"),
            scores(1, 2, 3, 4, pse=T(1, 2, 2, 4)).rejected("pse"),
        ]
    if operator in ("FlashAttentionVarLenScore", "FlashAttentionUnpaddingScoreGrad"):
        samples += [
            lambda mode=(0, 3, 7, 8): packed(
                (5, 70, 9),
                (5, 90, 20),
                attenMask=scattered_mask(70, 90),
                sparseMode=mode,
                preTokens=40,
                nextTokens=-2,
            ).on(F32),
            packed((4, 3), (0, 5), spare=2, actualSeqQLen=[4, 7, 0], actualSeqKvLen=[0, 5, 0]),
            packed((1, 2) * 35, (2, 3) * 35).on(F32),
            packed((5, 9), (5, 9), pse=T(1, 4, COMPRESSED_ROWS, 9), **CAUSAL).on(F32),
            packed((2, 3), (2, 3), heads=(1, 1), actualSeqQLen=[3, 2]).rejected("actualSeqQLen"),
            packed((2, 3), (2, 3), heads=(1, 1), actualSeqKvLen=[2, 6]).rejected("actualSeqKvLen"),
            packed((2, 3), (2, 3), heads=(1, 1), actualSeqKvLen=[5]).rejected("actualSeqKvLen"),
        ]
    return {"samples": samples, "big": big, "timed": timed} | ({} if is_grad else {"peer": fused})


def fused(query, key, value, inputLayout):
    tensors = (query, key, value)
    if inputLayout == "TND":
        tensors = (tensor.unflatten(0, (2, -1)).transpose(1, 2) for tensor in tensors)
    out = F.scaled_dot_product_attention(*tensors)
    return None, None, None, out.transpose(1, 2) if inputLayout == "TND" else out


STATISTICS = {"softmaxMax": F32, "softmaxSum": F32}
INPUTS = {
    "dq": "query",
    "dqRope": "queryRope",
    "dk": "key",
    "dkRope": "keyRope",
    "dv": "value",
    "dpse": "pse",
    "dsink": "sink",
}

for form in [
    "Score",
    *(f"ScoreV{v}" for v in "234"),
    "VarLenScore",
    *(f"VarLenScoreV{v}" for v in "2345"),
]:
    name = f"FlashAttention{form}"
    # An error in a score is a relative error in its weight, and the values are of the order of 1.
    record(
        name,
        reference=restricted(forward, name),
        out_dtype=STATISTICS,
        ulps=16,
        scale=1,
        **samples_of(name),
    )

    name = name.replace("VarLen", "Unpadding").replace("Score", "ScoreGrad")
    outputs = [p.name for p in getattr(foothill.ops, name).parameters if p.name in INPUTS]
    record(
        name,
        reference=gradient(
            restricted(forward, name),
            of=" ".join(INPUTS[output] for output in outputs),
            grads="_ _ _ dy",
            saved="softmaxMax softmaxSum _ attentionIn",
        ),
        # The gradient works from the saved result, and autograd does not: FP32 keeps them close.
        out_dtype=STATISTICS | {"attentionIn": F32, "dsink": F32},
        ulps=64,
        scale=1,
        **samples_of(name),
    )
