import torch

from harness import ABS, BF16, E4M3, F16, F32, I8, I32, Out, T, call, record, through_fp32
from ops.matmul._linear import (
    ACTIVATIONS,
    by_groups,
    codes,
    counts,
    linear,
    packed,
    saturated,
    scales,
    spans,
    sums,
    words,
)


def products(a, size=False):
    """`a` has the arguments by name. Returns the results before any activation."""
    x, weight, kinds = a["x"], a["weight"], (a["dtypes"].x, a["dtypes"].weight, a["dtypes"].out)
    group_list, rows = a["groupList"], a.get("perTokenScale") or [None] * len(x)
    if a.get("groupType") == 2:
        left, right = (each[0].abs() if size else each[0] for each in (x, weight))
        return [
            torch.stack([left[:, s] @ right[s] for _, s in spans(group_list, a["groupListType"])])
        ]
    lists = {
        "bias": a["bias"],
        "scale": a["scale"] or a["antiquantScale"],
        "shift": a["antiquantOffset"],
    }
    lists = {name: each for name, each in lists.items() if each}
    if weight[0].dim() == 3:
        weight, lists = weight[0], {name: each[0] for name, each in lists.items()}
    if len(x) > 1:
        parts = [
            linear(
                x[i],
                weight[i],
                kinds,
                rows=rows[i],
                size=size,
                **{n: v[i] for n, v in lists.items()},
            )
            for i in range(len(x))
        ]
        return [torch.cat(parts)] if a["splitItem"] >= 2 else parts
    groups = list(spans(group_list, a.get("groupListType", 0)))
    whole = by_groups(x[0], weight, groups, kinds, rows[0], size, **lists)
    return [whole] if a["splitItem"] >= 2 else [whole[span] for _, span in groups]


def results(a):
    activated = map(ACTIVATIONS[a.get("actType", 0)], products(a))
    return [saturated(each) if a["dtypes"].out == I8 else each for each in activated]


def first(x, weight, bias, scale, antiquantScale, antiquantOffset, groupList, splitItem, dtypes):
    return results(locals())


def first_size(
    x, weight, bias, scale, antiquantScale, antiquantOffset, groupList, splitItem, dtypes
):
    return products(locals(), size=True)


def later(
    x,
    weight,
    bias,
    scale,
    antiquantScale,
    antiquantOffset,
    perTokenScale,
    groupList,
    splitItem,
    groupType,
    groupListType,
    actType,
    dtypes,
):
    return results(locals()), None, None


def later_size(
    x,
    weight,
    bias,
    scale,
    antiquantScale,
    antiquantOffset,
    perTokenScale,
    groupList,
    splitItem,
    groupType,
    groupListType,
    dtypes,
):
    return products(locals(), size=True), None, None


record(
    "GroupedMatmul",
    dtypes=(F16, BF16),
    reference=first,
    scale=first_size,
    timed=call([T(512, 512)], [T(512, 1024), T(512, 1024)], groupList=[100, 512], splitItem=3),
    peer=through_fp32(
        lambda x, weight, groupList: torch.cat(
            [rows @ w for rows, w in zip(x[0].tensor_split(groupList[:-1]), weight, strict=True)]
        )
    ),
    samples=[
        lambda m, k, n, split=(3, 1): call(
            [T(m + 2, k)], [T(k, n), T(k, n), T(k, n)], groupList=[2, 2, m + 2], splitItem=split
        ),
        call([T(2, 3, 4), T(2, 5, 6)], [T(4, 7), T(6, 2)], [T(7), T(2)]),
        call([T(3, 4), T(5, 6)], [T(4, 7), T(6, 7)], groupList=[3, 8], splitItem=2),
        call([T(3, 4), T(5, 6)], [T(4, 7), T(6, 7)], groupList=[4, 8], splitItem=2).rejected(
            "groupList"
        ),
        call(
            [T(5, 4)], [T(4, 7), T(4, 7)], groupList=[3, 2], splitItem=3, out=[Out(5, 7)]
        ).rejected("groupList"),
        call(
            [T(5, 4)], [T(4, 7), T(4, 7)], groupList=[1, 2], splitItem=3, out=[Out(5, 7)]
        ).rejected("rows"),
        call([T(3, 4), T(5, 6)], [T(4, 7), T(6, 7)], [T(7)], out=[Out(3, 7), Out(5, 7)]).rejected(
            "bias"
        ),
    ],
)


def grouped(x, weight, group_list, out=None, **options):
    options = {"splitItem": 3, "groupListType": 1} | options
    if out is not None:
        options["out"] = [out]
    weights = weight if isinstance(weight, list) else [weight]
    unused = {"activationFeatureOut": None, "dynQuantScaleOut": None}
    return call([x], weights, groupList=group_list, **options, **unused)


def bad_list(group_list, list_type):
    return grouped(T(5, 4), T(2, 4, 3), group_list, Out(5, 3), groupListType=list_type)


def loop(x, weight, groupList):
    return torch.cat(
        [rows @ w for rows, w in zip(x[0].split(groupList.tolist()), weight[0], strict=True)]
    )


SIZES = counts(3, 0, 14, 1)
MANY_SIZES = counts(1, 35, 0, 4, 20)
LATER = {
    "reference": later,
    "scale": later_size,
    "big": grouped(T(200, 100), T(3, 100, 150), counts(90, 1, 109)),
    "timed": grouped(T(512, 512), T(4, 512, 1024), counts(100, 28, 256, 128)),
    "peer": through_fp32(loop),
}

record(
    "GroupedMatmulV5",
    dtypes=(F32, BF16),
    **LATER,
    samples=[
        lambda m, k, n: grouped(T(m + 3, k), T(3, k, n), counts(2, 0, m), bias=[T(3, n)]),
        lambda k, n: grouped(
            T(9, k), [T(k, n), T(k, n)], counts(4, 9), bias=[T(n), T(n)], groupListType=0
        ),
        lambda m, n: grouped(T(m, 20), T(20, n), SIZES, groupType=2),
        grouped(T(3, 0), T(0, 4), counts(0, 0), groupType=2),
        grouped(T(9, 4), T(4, 4, 5), counts([3, 2], [1, 7], [1, 0]), groupListType=2),
        # Enough groups share a loop: more than one loop takes, by every route, and in INT8.
        grouped(T(300, 3), T(300, 3, 2), counts(*[1] * 300)),
        grouped(T(60, 1100), T(5, 1100, 70), MANY_SIZES),
        grouped(T(60, 70), T(5, 70, 33, order=(0, 2, 1)), MANY_SIZES),
        grouped(codes(60, 70), codes(5, 70, 65), MANY_SIZES, Out(dtype=I32)).on(F32),
        lambda act=(1, 2, 4, 5): grouped(
            codes(18, 70),
            codes(4, 70, 65),
            SIZES,
            Out(dtype=F16),
            bias=[sums(4, 65)],
            scale=[scales(4, 65)],
            perTokenScale=[T(18, dtype=F32)],
            actType=act,
        ).on(F16),
        grouped(
            codes(5, 9),
            [codes(9, 4), codes(9, 4)],
            counts(1, 3),
            Out(dtype=I8),
            scale=[packed(4), packed(4)],
        ).on(I8),
        grouped(codes(20, 9), codes(4, 9, 4), SIZES, Out(dtype=I32)).on(I32),
        grouped(
            T(18, 64),
            codes(4, 64, 5),
            SIZES,
            antiquantScale=[scales(4, 5)],
            antiquantOffset=[T(4, 5)],
        ),
        grouped(
            T(18, 64), words(4, 64, 2), SIZES, antiquantScale=[scales(4, 2, 16)], bias=[T(4, 16)]
        ),
        grouped(
            words(18, 8),
            words(4, 64, 1),
            SIZES,
            Out(dtype=F16),
            scale=[packed(4, 1, 8)],
            perTokenScale=[T(18, dtype=F32)],
        ).on(F16),
        grouped(T(18, 9, dtype=E4M3), T(4, 9, 5, dtype=E4M3), SIZES, scale=[scales(4)]).on(BF16),
        bad_list(counts(3, 2), 0).faults("-1"),
        bad_list(counts(3, 6), 0).faults("groupList"),
        bad_list(counts(3, 3), 1).faults("total of groupList holds 6"),
        bad_list(counts(-1, 3), 1).faults("groupList"),
        bad_list(counts([2, 1]), 2).faults("groupList"),
        bad_list(counts([1, 1], [1, 1]), 2).faults("2"),
        bad_list(counts(1, 1, 1), 1).rejected("groupList"),
        grouped(T(18, 4), T(4, 4, 3), SIZES, Out(18, 3), actType=3).rejected("actType"),
        grouped(T(18, 4), T(4, 4, 3), SIZES, Out(18, 3), activationInput=[T(1)]).rejected(
            "activationInput"
        ),
        grouped(T(18, 4), codes(4, 4, 3), SIZES, Out(18, 3)).rejected("needs a scale"),
    ],
)
for name in ("GroupedMatmulV4", "GroupedMatmulWeightNz"):
    record(
        name,
        dtypes=(F16,),
        **LATER,
        samples=[
            lambda k, n: grouped(T(18, k), T(4, k, n), SIZES, bias=[T(4, n)], actType=1),
            grouped(T(5, 4), [T(4, 3), T(4, 3)], counts(2, 5), splitItem=1, groupListType=0),
        ],
    )


def added(x, weight, groupList, yRef, transposeX, list_type):
    x = x.T if transposeX else x
    parts = [x[:, span] @ weight[span] for _, span in spans(groupList, list_type)]
    return yRef + torch.stack(parts).reshape(yRef.shape)


record(
    "GroupedMatmulAdd",
    dtypes=(F16, BF16),
    reference=lambda x, weight, groupList, yRef, transposeX: added(
        x, weight, groupList, yRef, transposeX, 0
    ),
    scale=ABS,
    samples=[
        lambda m, n: call(T(9, m), T(9, n), counts(2, 2, 8), T(3, m, n, dtype=F32), True, False, 2),
        call(T(4, 9), T(9, 5), counts(2, 9), T(8, 5, dtype=F32), False, False, 2),
        call(T(9, 4), T(9, 5), counts(2, 9), T(3, 4, 5), True, False, 2).rejected("yRef"),
    ],
)
record(
    "GroupedMatmulAddV2",
    dtypes=(BF16,),
    reference=lambda x, weight, groupList, yRef: added(x, weight, groupList, yRef, True, 1),
    peer=lambda x, weight, groupList, yRef: added(
        x.float(), weight.float(), groupList, yRef, True, 1
    ),
    scale=ABS,
    samples=[
        lambda m, n: call(T(18, m), T(18, n), SIZES, T(4, m, n, dtype=F32), True, False, 2, 1)
    ],
)
