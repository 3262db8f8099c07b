import torch
from torch.nn import functional

from harness import ABS, BF16, F16, F32, I8, I32, I64, Out, T, call, data, record, through_fp32
from ops.matmul._linear import (
    ACTIVATIONS,
    by_groups,
    codes,
    counts,
    int_products,
    linear,
    packed,
    saturated,
    scales,
    spans,
    sums,
    unpacked,
    words,
)

ENDINGS = {
    "": lambda y, x3: y,
    "16cast32": lambda y, x3: y,
    "add": torch.add,
    "mul": torch.mul,
    "relu": lambda y, x3: y.relu(),
    "gelu_tanh": lambda y, x3: ACTIVATIONS[2](y),
    "gelu_erf": lambda y, x3: ACTIVATIONS[3](y),
}

record(
    "FusedMatmul",
    reference=lambda x, x2, bias, x3, fusedOpType: ENDINGS[fusedOpType](
        x @ x2 + (0 if bias is None else bias), x3
    ),
    scale=ABS,
    samples=[
        lambda m, k, n, kind=("add", "mul"): call(T(2, m, k), T(k, n), T(n), T(m, n), kind),
        lambda kind=("", "relu", "gelu_tanh", "gelu_erf"): call(T(3, 9), T(9, 5), T(5), None, kind),
        call(T(3, 9), T(9, 5), None, None, "16cast32", y=Out(dtype=F32)),
        call(T(3, 9), T(9, 5), None, T(3, 5), "relu").rejected("x3"),
        call(T(3, 9), T(9, 5), None, None, "tanh", y=Out(3, 5)).rejected("fusedOpType"),
    ],
)


def transposed_product(x1, x2, scale, permX1, permX2, batchSplitFactor):
    product = (x1.permute(permX1) @ x2.permute(permX2)).transpose(0, 1)
    if scale is not None:
        return saturated(product.flatten(1) * unpacked(scale)[0])[:, None]
    if batchSplitFactor == 1:
        return product
    return product.unflatten(1, (batchSplitFactor, -1)).flatten(2).transpose(0, 1)


def whole(*shape, **options):
    return T(*shape, values=lambda shape: torch.randint(-99, 99, shape), **options)


PLAIN, SWAPPED = [0, 1, 2], [1, 0, 2]
for name in ("TransposeBatchMatMul", "TransposeBatchMatMulWeightNz"):
    record(
        name,
        dtypes=(F32, BF16),
        reference=transposed_product,
        scale=lambda x1, x2, permX1, permX2, batchSplitFactor, results: transposed_product(
            x1.abs(), x2.abs(), None, permX1, permX2, batchSplitFactor
        ).reshape(results.shape),
        samples=[
            lambda m, k, n: call(T(m, 3, k), T(3, k, n), None, None, SWAPPED, PLAIN, SWAPPED, 0, 1),
            call(T(6, 3, 4), T(6, 5, 4), None, None, PLAIN, [0, 2, 1], SWAPPED, 0, 2),
            call(
                whole(2, 3, 9),
                whole(2, 9, 5),
                None,
                packed(10),
                PLAIN,
                PLAIN,
                SWAPPED,
                0,
                1,
                out=Out(dtype=I8),
            ),
            call(
                T(1, 1, 1),
                T(1, 1, 1),
                None,
                None,
                [0, 1, 1],
                PLAIN,
                SWAPPED,
                0,
                1,
                out=Out(1, 1, 1),
            ).rejected("permX1"),
        ],
    )

FFN_ACTIVATIONS = {
    "relu": 1,
    "gelu": 3,
    "fastgelu": 4,
    "silu": 5,
    "reglu": 1,
    "geglu": 3,
    "swiglu": 5,
}


def feed_forward(x, own, activation, dtypes, size):
    def layer(i, x, x_dtype):
        scale = own[f"deqScale{i}"] if x_dtype == I8 else own[f"antiquantScale{i}"]
        kinds = x_dtype, dtypes.weight1, F32
        shift = own[f"antiquantOffset{i}"]
        return linear(x, own[f"weight{i}"], kinds, own[f"bias{i}"], scale, shift=shift, size=size)

    hidden = layer(1, x, dtypes.x)
    function = ACTIVATIONS[0 if size else FFN_ACTIVATIONS[activation]]
    if activation.endswith("glu"):
        first, second = hidden.chunk(2, -1)
        hidden = function(first) * second
    else:
        hidden = function(hidden)
    if dtypes.x == I8:
        hidden = saturated(hidden * own["scale"] + own["offset"])
    return layer(2, hidden, dtypes.x)


def ffn(a, size):
    x, tokens, activation, dtypes = (
        a.pop(name) for name in ("x", "expertTokens", "activation", "dtypes")
    )
    is_index = a.pop("tokensIndexFlag")
    if not tokens:
        return feed_forward(x, a, activation, dtypes, size)
    parts = []
    for number, span in spans(tokens, not is_index):
        own = {name: None if each is None else each[number] for name, each in a.items()}
        parts.append(feed_forward(x[span], own, activation, dtypes, size))
    return torch.cat(parts)


def ffn_as(size):
    def function(
        x,
        weight1,
        weight2,
        expertTokens,
        bias1,
        bias2,
        scale,
        offset,
        deqScale1,
        deqScale2,
        antiquantScale1,
        antiquantScale2,
        antiquantOffset1,
        antiquantOffset2,
        activation,
        tokensIndexFlag,
        dtypes,
    ):
        arguments = {name: value for name, value in locals().items() if name != "size"}
        return ffn(arguments, size)

    return function


record(
    "FFNV2",
    dtypes=(F32, F16),
    reference=ffn_as(size=False),
    scale=ffn_as(size=True),
    out_dtype=lambda dtype: F16 if dtype == I8 else dtype,
    timed=call(T(512, 512), T(512, 2048), T(2048, 512), None, T(2048), T(512), activation="gelu"),
    peer=through_fp32(
        lambda x, weight1, weight2, bias1, bias2: functional.linear(
            functional.gelu(functional.linear(x, weight1.T, bias1)), weight2.T, bias2
        )
    ),
    nonzero="k n",
    samples=[
        lambda m, k, n, kind=("gelu", "relu", "fastgelu", "silu"): call(
            T(2, m, k), T(k, n), T(n, k), None, T(n), T(k), activation=kind
        ),
        lambda kind=("reglu", "geglu", "swiglu"): call(T(3, 5), T(5, 8), T(4, 5), activation=kind),
        lambda index=(False, True): call(
            T(7, 5),
            T(3, 5, 4),
            T(3, 4, 5),
            [2, 2, 7] if index else [2, 0, 5],
            T(3, 4),
            activation="relu",
            tokensIndexFlag=index,
        ),
        call(
            T(3, 5),
            codes(5, 4),
            codes(4, 5),
            antiquantScale1=scales(4),
            antiquantScale2=scales(5),
            antiquantOffset1=T(4),
            antiquantOffset2=T(5),
            activation="gelu",
        ),
        call(
            codes(3, 9),
            codes(2, 9, 4),
            codes(2, 4, 9),
            [1, 2],
            sums(2, 4),
            sums(2, 9),
            data([0.5, 2], F32),
            data([1, -3], F32),
            packed(2, 4),
            packed(2, 9),
            activation="relu",
        ).on(I8),
        # The hidden values are exact in BF16.
        call(data([[1, -2]]), data([[3, 1], [1, 1]]), data([[5, 6], [7, 8]]), activation="relu")
        .on(BF16)
        .gives([[5, 6]]),
        call(T(7, 5), T(2, 5, 4), T(2, 4, 5), [2, 3], activation="relu", y=Out(7, 5)).rejected(
            "total"
        ),
        call(T(3, 5), T(5, 4), T(4, 5), activation="tanh", y=Out(3, 5)).rejected("activation"),
    ],
)

SIZES = counts(3, 0, 4)


def routed(a, size):
    signed = torch.abs if size else lambda each: each
    groups, kinds = spans(a["groupList"], a["groupListType"]), (I8, a["dtypes"].weight, F32)
    rows = by_groups(
        a["x"],
        a["weight"],
        groups,
        kinds,
        a["pertokenScale"],
        size,
        scale=a["scale"],
        bias=a["bias"],
    )
    out = rows.new_zeros(4, rows.shape[1])
    if (shared := a["sharedInput"]) is not None:
        out[a["sharedInputOffset"] :][: len(shared)] = signed(shared * a["sharedInputWeight"])
    used = int(a["groupList"].sum() if a["groupListType"] else a["groupList"][-1])
    return out.index_add(0, a["rowIndex"][:used], (rows * signed(a["logit"])[:, None])[:used])


def routed_as(size):
    def function(
        x,
        weight,
        scale,
        bias,
        pertokenScale,
        groupList,
        sharedInput,
        logit,
        rowIndex,
        sharedInputWeight,
        sharedInputOffset,
        groupListType,
        dtypes,
    ):
        return routed(locals(), size)

    return function


def routing(x, weight, scale, targets=(0, 3, 1, 1, 3, 0, 2, 99), **options):
    options = {"groupList": SIZES, "groupListType": 1} | options
    per_row = {
        "pertokenScale": T(8, dtype=F32),
        "logit": T(8, dtype=F32),
        "rowIndex": counts(*targets),
    }
    return call(x, weight, scale, **per_row, **options)


def routed_quickly(
    x,
    weight,
    scale,
    pertokenScale,
    groupList,
    sharedInput,
    logit,
    rowIndex,
    sharedInputWeight,
    sharedInputOffset,
):
    used = int(groupList.sum())
    rows = int_products(x[:used], weight, (pertokenScale * logit)[:used], scale, groupList)
    out = rows.new_zeros(4, rows.shape[1])
    if sharedInput is not None:
        out[sharedInputOffset:][: len(sharedInput)] = sharedInput * sharedInputWeight
    return out.index_add_(0, rowIndex[:used], rows)


LARGE_SIZES = counts(100, 28, 256, 128)
for form in ("V2", "V3", "WeightNz", "WeightNzV2"):
    record(
        f"GroupedMatmulFinalizeRouting{form}",
        reference=routed_as(size=False),
        scale=routed_as(size=True),
        out_dtype=F32,
        timed=call(
            codes(512, 512),
            codes(4, 512, 1024),
            scales(4, 1024),
            pertokenScale=scales(512),
            logit=scales(512),
            rowIndex=T(512, dtype=I64, values=(0, 4)),
            groupList=LARGE_SIZES,
            groupListType=1,
        ),
        peer=routed_quickly,
        samples=[
            lambda k, n: routing(
                codes(8, k),
                codes(3, k, n),
                scales(3, n),
                sharedInput=T(2, n, dtype=BF16),
                sharedInputWeight=0.5,
                sharedInputOffset=1,
            ),
            routing(
                codes(8, 32),
                words(3, 32, 1),
                packed(3, 1, 8),
                bias=T(3, 8, dtype=F32),
                groupList=counts(3, 3, 7),
                groupListType=0,
            ),
            routing(codes(8, 2), codes(3, 2, 2), scales(3, 2), [4] * 8, out=Out(4, 2)).faults("4"),
        ],
    )


def swiglu_quant(x, weight, scale, rows, groups, dtypes, bias=None, smoothing=None):
    groups = list(groups)
    first, second = by_groups(
        x, weight, groups, (dtypes.x, dtypes.weight, F32), rows, scale=scale, bias=bias
    ).chunk(2, -1)
    gated = functional.silu(first) * second
    for number, span in groups if smoothing is not None else ():
        gated[span] *= smoothing[number]
    scale = gated.abs().amax(-1) / 127
    return (gated / scale[:, None]).nan_to_num().round().long(), scale


def swiglu_quant_v2(
    x, weight, weightScale, weightAssistMatrix, xScale, smoothScale, groupList, dtypes
):
    bias, groups = weightAssistMatrix[0] if weightAssistMatrix else None, spans(groupList, 1)
    return swiglu_quant(x, weight[0], weightScale[0], xScale, groups, dtypes, bias, smoothScale)


def swiglu_quickly(x, weight, scale, rows, sizes):
    first, second = int_products(x, weight, rows, scale, sizes).chunk(2, -1)
    gated = functional.silu(first).mul_(second)
    scale = gated.abs().amax(-1) / 127
    return gated.div_(scale[:, None]), scale


def fixed(*shape, low=-128, high=128, dtype=I8):
    """The same in every run, so that no result lies on a tie by chance."""
    return data(torch.randint(low, high, shape, generator=torch.Generator().manual_seed(1)), dtype)


def powers(*shape):
    return data(2.0 ** -(5 + torch.arange(torch.Size(shape).numel()) % 3).reshape(shape), F32)


def fixed_words(*shape):
    return fixed(*shape, low=-(2**31), high=2**31, dtype=I32)


# The scale is a product of two sums and a sigmoid, so it has the errors of all three.
SWIGLU = {"dtypes": (I8,), "ulps": 8}
for name in ("GroupedMatmulSwigluQuantV2", "GroupedMatmulSwigluQuantWeightNzV2"):
    record(
        name,
        **SWIGLU,
        out_dtype={"output": I8, "outputScale": F32},
        reference=swiglu_quant_v2,
        timed=call(
            codes(512, 512),
            [codes(4, 512, 1024)],
            [scales(4, 1024)],
            xScale=scales(512),
            groupList=LARGE_SIZES,
            groupListType=1,
        ).judged(quantised=True),
        peer=lambda x, weight, weightScale, xScale, groupList: swiglu_quickly(
            x, weight[0], weightScale[0], xScale, groupList
        ),
        big=call(
            fixed(64, 512),
            [fixed(2, 512, 16)],
            [powers(2, 16)],
            xScale=powers(64),
            groupList=counts(40, 24),
            groupListType=1,
        ),
        samples=[
            call(
                fixed(8, 9),
                [fixed(3, 9, 12)],
                [powers(3, 12)],
                xScale=powers(8),
                groupList=SIZES,
                groupListType=1,
            ),
            call(
                fixed(7, 64),
                [fixed_words(3, 64, 2)],
                [powers(3, 2, 16)],
                [powers(3, 16)],
                xScale=powers(7),
                groupList=SIZES,
                dequantMode=1,
                groupListType=1,
            ),
            lambda smoothing=((3,), (3, 4)): call(
                fixed_words(7, 4),
                [fixed_words(3, 32, 1)],
                [powers(3, 8)],
                xScale=powers(7),
                smoothScale=powers(*smoothing),
                groupList=SIZES,
                groupListType=1,
            ).on(I32),
        ],
    )
record(
    "GroupedMatmulSwigluQuantWeightNZ",
    **SWIGLU,
    out_dtype={"output": I8, "outputScale": F32, "outputOffset": F32},
    reference=lambda x, weight, weightScale, xScale, groupList, dtypes: (
        *swiglu_quant(x, weight, weightScale, xScale, spans(groupList, 0), dtypes),
        torch.zeros((), dtype=torch.float64),
    ),
    timed="it has the steps of GroupedMatmulSwigluQuantV2, which is timed",
    big=call(
        fixed(64, 512), fixed(2, 512, 16), None, None, powers(2, 16), powers(64), counts(40, 64)
    ),
    samples=[
        call(fixed(8, 9), fixed(3, 9, 12), None, None, powers(3, 12), powers(8), counts(3, 3, 7))
    ],
)


def add_lora(y, x, weightB, indices, weightA, layerIdx, scale, yOffset):
    chosen = indices.clamp(min=0)
    narrow = x[..., None] if weightA is None else weightA[chosen, layerIdx] @ x[..., None]
    change = (weightB[chosen, layerIdx] @ narrow)[..., 0] * scale * (indices >= 0)[:, None]
    y = y.clone()
    y[:, yOffset : yOffset + change.shape[1]] += change
    return y, y


record(
    "AddLora",
    reference=add_lora,
    scale=lambda y, x, weightB, indices, weightA, layerIdx, scale, yOffset: add_lora(
        y.abs(),
        x.abs(),
        weightB.abs(),
        indices,
        None if weightA is None else weightA.abs(),
        layerIdx,
        scale,
        yOffset,
    ),
    samples=[
        lambda m, k, n: call(
            T(m, n + 3),
            T(m, k),
            T(3, 2, n, 4),
            T(m, dtype=I32, values=(-1, 3)),
            T(3, 2, 4, k),
            1,
            0.5,
            2,
            n,
        ),
        call(T(2, 5), T(2, 4), T(3, 1, 5, 4), counts(2, 0), None, 0, 2, 0, 5),
        call(T(2, 5), T(2, 4), T(3, 1, 5, 4), counts(3, 0), None, 0, 2, 0, 5, out=Out(2, 5)).faults(
            "3"
        ),
        call(
            T(2, 5), T(2, 4), T(3, 1, 5, 4), counts(2, 0), None, 0, 2, 1, 5, out=Out(2, 5)
        ).rejected("yOffset"),
    ],
)
