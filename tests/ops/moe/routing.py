import torch

from harness import BF16, F16, F32, I8, I32, I64, Out, T, call, data, record
from ops.moe._samples import choices, ints

DTYPES = (F32, BF16)


def init_routing(x, rowIdx, expertIdx, activeNum):
    experts, order = expertIdx.flatten().sort(stable=True)
    numbers = rowIdx.flatten()[order]
    return x[numbers[: activeNum * rowIdx.shape[1]] % max(len(x), 1)], numbers.argsort(), experts


def by_choice(t, each):
    return ints(torch.arange(t * each).view(each, t).T)


record(
    "MoeInitRouting",
    dtypes=DTYPES,
    reference=init_routing,
    out_dtype={"expandedRowIdxOut": I32, "expandedExpertIdxOut": I32},
    ulps=0,
    samples=[
        lambda t, h: call(T(t, h), by_choice(t, 4), choices(t, 4, 8), t),
        call(T(5, 3), by_choice(5, 2), choices(5, 2, 3), 2),
    ],
)

record(
    "MoeComputeExpertTokens",
    reference=lambda sortedExperts, numExperts: torch.searchsorted(
        sortedExperts, torch.arange(numExperts), right=True
    ),
    samples=[
        lambda n: call(T(n, values=lambda shape: torch.randint(0, 9, shape).sort().values), 8)
    ],
)


def re_routing(tokens, expertTokenNumPerRank, perTokenScales, expertTokenNumType, idxType):
    counts = expertTokenNumPerRank
    owners = torch.arange(counts.shape[1]).repeat(len(counts)).repeat_interleave(counts.flatten())
    order, totals = owners.argsort(stable=True), counts.sum(0)
    return (
        tokens[order],
        None if perTokenScales is None else perTokenScales[order],
        order.argsort() if idxType else order,
        totals if expertTokenNumType else totals.cumsum(0),
    )


def re_routing_call(n, h, kind=(1, 0)):
    counts = data([[n, 0, 2], [1, n, 3]], I64)
    return call(T(2 * n + 6, h), counts, T(2 * n + 6, dtype=F32), kind, 1 - kind)


record(
    "MoeReRouting",
    dtypes=(F16, I8),
    reference=re_routing,
    out_dtype={"permutePerTokenScales": F32, "permuteTokenIdx": I32, "expertTokenNum": I64},
    ulps=0,
    samples=[
        re_routing_call,
        call(
            T(3, 2),
            ints([[1, 1]]),
            None,
            1,
            0,
            permuteTokens=Out(3, 2),
            permuteTokenIdx=Out(3),
            permutePerTokenScales=None,
        ).faults("does not add up"),
    ],
)


def lay_out(expertIdx, first, end, capacity):
    """The entry of each row of the buffer (-1 for padding), and the size of each expert."""
    experts = expertIdx.flatten().long()
    groups = [(experts == expert).nonzero()[:, 0] for expert in range(first, end)]
    sizes = torch.tensor([len(group) for group in groups])
    if capacity is not None:
        padding = torch.full((capacity,), -1)
        return torch.stack([torch.cat((group, padding))[:capacity] for group in groups]), sizes
    return experts.where(experts >= first, 2**31).argsort(stable=True), sizes


def quantise(rows, experts, scale, offset, mode):
    if mode == 0:
        return (rows * scale + offset).round().clamp(-128, 127), None
    if scale is not None:
        rows = rows * scale[experts.clamp(0, len(scale) - 1)]
    steps = rows.abs().amax(-1) / 127
    return (rows / steps[..., None]).nan_to_num().round(), steps


def counted(sizes, kind, first, experts):
    if kind < 2:
        return sizes if kind else sizes.cumsum(0)
    listed = torch.zeros(experts, 2, dtype=I64)
    busy = sizes.nonzero()[:, 0]
    listed[: len(busy)] = torch.stack((busy + first, sizes[busy]), 1)
    return listed


def dispatch(
    x,
    expertIdx,
    scale,
    offset,
    activeNum,
    expertCapacity,
    expertNum,
    dropPadMode,
    expertTokensNumType,
    quantMode,
    activeExpertRange,
    rowIdxType,
):
    first, end = activeExpertRange or (0, expertNum)
    entries, sizes = lay_out(expertIdx, first, end, expertCapacity if dropPadMode else None)
    placed = entries.flatten()[: None if dropPadMode else sizes.sum()]
    row_of = torch.full((expertIdx.numel() + 1,), -1).index_put(
        (placed,), torch.arange(len(placed))
    )
    indices = entries if rowIdxType else row_of[:-1]
    entries = entries[: activeNum if activeNum > 0 and not dropPadMode else None]
    tokens, is_real = entries // expertIdx.shape[1], entries >= 0
    if quantMode < 0:
        rows, scales = x[tokens], None if scale is None else scale[tokens]
    else:
        experts = expertIdx.flatten()[entries] - first
        rows, scales = quantise(
            x[tokens], experts.where(experts >= 0, end), scale, offset, quantMode
        )
    scales = None if scales is None else (scales * is_real).flatten()
    counts = counted(sizes, 1 if dropPadMode else expertTokensNumType, first, expertNum)
    return rows * is_real[..., None], indices, counts, scales


def whole(t, h):
    """Rows whose largest magnitude is 127 / 8, which quantise exactly."""

    def values(shape):
        return torch.randint(-127, 128, shape).index_fill(1, torch.tensor([0]), 127) / 8

    return T(t, h, values=values)


def powers(*shape):
    """One power of two for each row."""
    return data(2.0 ** (torch.arange(shape[0]) % 3)[:, None].expand(shape), F32)


def v3(x, scale=None, offset=None, mode=-1, pads=0, active=-1, kind=1, span=(), by_row=0):
    outputs = {"expandedXOut": Out(dtype=I8)} if mode >= 0 else {}
    if mode == 0 or (mode < 0 and scale is None):
        outputs["expandedScaleOut"] = None
    experts = choices(x.shape[0], 3, 8)
    return call(
        x,
        experts,
        scale,
        offset,
        active,
        2,
        8,
        pads,
        kind,
        True,
        mode,
        list(span) or None,
        by_row,
        **outputs,
    )


SCALE, OFFSET = data([4.0], F32), data([0.25], F32)

record(
    "MoeInitRoutingV3",
    dtypes=DTYPES,
    reference=dispatch,
    out_dtype={
        "expandedRowIdxOut": I32,
        "expertTokensCountOrCumsumOut": I64,
        "expandedScaleOut": F32,
    },
    samples=[
        lambda t, h: v3(T(t, h)),
        lambda kind=(0, 1, 2), by_row=(0, 1): v3(T(7, 5), kind=kind, span=(2, 6), by_row=by_row),
        lambda pads=(0, 1): v3(T(5, 5), T(5, dtype=F32), pads=pads, active=9),
        lambda pads=(0, 1): v3(whole(5, 19), SCALE, OFFSET, mode=0, pads=pads),
        lambda pads=(0, 1), rows=(0, 1, 8): v3(
            whole(5, 19), powers(rows, 19) if rows else None, mode=1, pads=pads
        ),
        v3(whole(5, 19), powers(4, 19), mode=1, span=(2, 6)),
        v3(whole(2, 4), mode=4).rejected("quantMode is 4"),
    ],
)


def older(given):
    """`given` holds the arguments by name, and lacks those of quantisation for MoeInitRoutingV2."""
    pads, flag = given["dropPadMode"], given.pop("expertTokensCountOrCumsumFlag")
    fixed = {"expertTokensNumType": flag - 1, "activeExpertRange": None, "rowIdxType": 0}
    unquantised = {"scale": None, "offset": None, "quantMode": -1}
    rows, indices, counts, scales = dispatch(expertNum=8, **fixed, **(unquantised | given))
    return rows, indices, None if pads or not flag else counts, counts if pads else None, scales


def v2(x, expertIdx, activeNum, expertCapacity, dropPadMode, expertTokensCountOrCumsumFlag):
    return older(dict(locals()))[:4]


def quant_v2(x, expertIdx, scale, offset, activeNum, expertCapacity, dropPadMode, quantMode):
    return older(dict(locals(), expertTokensCountOrCumsumFlag=2))


def older_outputs(pads, flag):
    absent = ["expertTokensBeforeCapacityOut"] * (not pads)
    return dict.fromkeys(absent + ["expertTokensCountOrCumsumOut"] * (pads or not flag))


OLDER = dict.fromkeys(
    ("expandedRowIdxOut", "expertTokensCountOrCumsumOut", "expertTokensBeforeCapacityOut"), I32
)

record(
    "MoeInitRoutingV2",
    dtypes=DTYPES,
    reference=v2,
    out_dtype=OLDER,
    ulps=0,
    samples=[
        lambda t, h, flag=(2, 1, 0): call(
            T(t, h), choices(t, 3, 8), 0, 0, 8, 0, flag, **older_outputs(0, flag)
        ),
        call(T(5, 4), choices(5, 3, 8), 0, 2, 8, 1, 0, True, **older_outputs(1, 0)),
    ],
)

record(
    "MoeInitRoutingQuantV2",
    dtypes=DTYPES,
    reference=quant_v2,
    out_dtype=OLDER | {"expandedXOut": I8, "dynamicQuantScaleOut": F32},
    nonzero="h",
    samples=[
        lambda t, h: call(
            whole(t, h),
            choices(t, 3, 8),
            None,
            None,
            0,
            0,
            8,
            0,
            2,
            False,
            1,
            **older_outputs(0, 2),
        ),
        call(
            whole(5, 4),
            choices(5, 3, 8),
            SCALE,
            OFFSET,
            0,
            2,
            8,
            1,
            2,
            True,
            0,
            dynamicQuantScaleOut=None,
            **older_outputs(1, 2),
        ),
    ],
)
