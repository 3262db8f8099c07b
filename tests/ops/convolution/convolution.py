import itertools
import math

import torch
from torch.nn import functional

from harness import ABS, BF16, F16, F32, F64, I8, I32, I64, Out, T, call, data, record


def convolution(input, weight, bias, stride, padding, dilation, transposed, outputPadding, groups):
    extra = outputPadding or [0] * len(stride)
    return torch.convolution(
        input, weight, bias, stride, padding, dilation, transposed, extra, groups
    )


def plain(x, w, bias=None, stride=(1,), padding=(0,), dilation=(1,), groups=1, **outputs):
    return call(
        x, w, bias, list(stride), list(padding), list(dilation), False, [], groups, **outputs
    )


def transposed(x, w, bias, stride, padding, dilation, extra, groups=1, **outputs):
    return call(x, w, bias, stride, padding, dilation, True, extra, groups, **outputs)


# Strides and dilations with and without a common factor, and kernels that leave gaps.
PHASES = list(itertools.product((1, 2, 3, 4), (1, 2, 3), (1, 2, 5)))


def dense(*shape):
    return T(*shape, order=tuple(range(len(shape))))


def channels_last(*shape):
    return T(*shape, order=(0, *range(2, len(shape)), 1))


# Input, weight, stride, padding, dilation and groups: between them, every route of the kernels.
LAYERS = [
    ((3, 33, 7, 7), (7, 33, 3, 3), 1, 1, 1, 1),
    ((2, 3, 21, 38), (5, 3, 7, 7), 2, 3, 1, 1),
    ((2, 2, 9, 70), (3, 2, 4, 4), 4, 0, 1, 1),
    ((3, 5, 3, 3), (4, 5, 1, 1), 1, 0, 1, 1),
    ((2, 5, 6, 5), (4, 5, 1, 1), 2, 0, 1, 1),
    ((5, 2, 3, 3), (4, 2, 3, 3), 1, 0, 1, 1),
    ((2, 4, 19, 1), (6, 2, 3, 1), 1, 0, 2, 2),
    ((1, 2, 25, 25), (2, 2, 24, 24), 1, 2, 1, 1),
    ((2, 4, 4, 5, 6), (6, 2, 2, 3, 2), 2, 1, 1, 2),
    ((2, 3, 15, 19), (3, 1, 3, 3), 1, 1, 1, 3),
    ((2, 3, 22, 37), (6, 1, 5, 5), 2, 2, 1, 3),
    ((1, 2, 12, 12), (2, 1, 9, 9), 1, 4, 1, 2),
    ((1, 2, 17, 20), (2, 1, 3, 4), 3, 2, 2, 2),
    ((1, 1, 43, 270), (1, 1, 3, 2), 1, 1, 1, 1),
    ((2, 2, 1190), (2, 1, 4), 1, 3, 1, 2),
    ((1, 2, 4, 5, 6), (2, 1, 3, 2, 3), 1, 1, 1, 2),
    ((1, 1, 6, 6), (9, 1, 3, 3), 1, 1, 1, 1),
    ((2, 83, 4, 5), (83, 1, 3, 3), 1, 1, 1, 83),
    ((1, 17, 9, 8), (17, 1, 2, 3), 2, 3, 2, 17),
    ((1, 16, 70, 67), (16, 1, 2, 2), 1, 1, 1, 16),
]


def layer(number, tensor=dense):
    x, w, *steps, groups = LAYERS[number]
    steps = ([value] * (len(x) - 2) for value in steps)
    return tensor(*x), tensor(*w), *steps, groups


# With cubeMathType 3 these take Winograd's route: odd sizes, padding of each width, groups, and
# several chunks of channels and blocks of tiles.
WIDE_LAYERS = [
    ((2, 33, 7, 9), (25, 33, 3, 3), [1, 1], [1, 1], [1, 1], 1),
    ((1, 130, 6, 4), (24, 130, 3, 3), [1, 1], [0, 2], [1, 1], 1),
    ((1, 48, 5, 61), (50, 24, 3, 3), [1, 1], [1, 0], [1, 1], 2),
]
# And the weight's gradient takes these in parts of the tiles, and in blocks of filters.
SPLIT_LAYERS = [
    ((2, 24, 37, 43), (24, 24, 3, 3), [1, 1], [1, 1], [1, 1], 1),
    ((1, 24, 6, 6), (140, 24, 3, 3), [1, 1], [1, 1], [1, 1], 1),
]


def ones_but(value):
    x = torch.ones(1, 24, 6, 6)
    x[0, 0, 2, 2:4] = torch.tensor([value, -value if math.isfinite(value) else 1])
    return T(*x.shape, values=lambda shape: x, order=(0, 1, 2, 3))


def forward(x, w, stride, padding, dilation, groups, **more):
    out = Out(order=x.order)
    return plain(x, w, T(w.shape[0]), stride, padding, dilation, groups, out=out, **more)


record(
    "Convolution",
    dtypes=(F32, F16, BF16),
    reference=convolution,
    scale=ABS,
    nonzero="n c",
    big=plain(T(3, 32, 60, 60), T(16, 32, 3, 3), T(16), (1, 1), (1, 1), (1, 1)),
    timed=plain(T(8, 64, 56, 56), T(64, 64, 3, 3), T(64), (1, 1), (1, 1), (1, 1)),
    samples=[
        *(forward(*layer(i)).on(F32, (BF16, F16)[i % 3 == 2]) for i in range(len(LAYERS))),
        *(forward(*layer(i, channels_last)).on(F32) for i in (0, 3, 9, 19)),
        *(
            forward(dense(*x), weight(*w), *rest, cubeMathType=3).on(F32)
            for x, w, *rest in WIDE_LAYERS
            for weight in (dense, channels_last)
        ),
        # Winograd's transforms would overflow, or subtract one infinity from another.
        *(
            forward(
                ones_but(value),
                T(24, 24, 3, 3, values=(-0.2, 0.2), order=(0, 1, 2, 3)),
                [1],
                [1],
                [1],
                1,
                cubeMathType=3,
            ).on(F32)
            for value in (3e38, math.inf)
        ),
        call(
            data([[[1, 2, math.inf, 3]]]), data([[[1, 1]]]), None, [3], [1], [1], False, [], 1
        ).gives([[[1, math.inf]]]),
        lambda m, c, n: plain(T(m, c, n + 2), T(5, c, 3), T(5)),
        lambda n, groups=(1, 2, 4): plain(
            T(2, 4, 9, n + 4), T(8, 4 // groups, 2, 3), T(8), (2, 1), (1, 3), (1, 2), groups
        ),
        lambda c, n: plain(T(2, c, n + 3), T(c, 1, 4), groups=c),
        plain(T(2, 3, 4, 150, order=(0, 1, 2, 3)), T(6, 1, 3, 3), T(6), (1, 1), (1, 1), (1, 1), 3),
        lambda c, n: plain(T(2, c, 5, n), T(7, c, 1, 1), None, (1, 1), (0, 0), (1, 1)),
        lambda n, groups=(1, 2, 4): transposed(
            T(2, 4, 5, n), T(4, 3, 3, 4), T(3 * groups), [2, 3], [1, 0], [1, 2], [1, 2], groups
        ),
        *(
            transposed(
                T(1, 2, 7),
                T(2, 3, taps),
                T(3),
                [stride],
                [pad],
                [dilation],
                [max(stride, dilation) - 1],
            ).on(F32)
            for (stride, dilation, taps), pad in zip(
                PHASES, itertools.cycle((0, 1, 3, 2, 0)), strict=False
            )
        ),
        # Its groups take two tiles.
        transposed(dense(1, 6, 190, 190), dense(6, 1, 3, 3), T(6), [2], [1], [1], [1], 6).on(F32),
        transposed(T(2, 4, 2, 3, 4), T(4, 3, 3, 2, 3), T(6), [2, 1, 2], [1], [1], [1, 0, 0], 2),
        *(forward(*layer(i)).on(F64) for i in (3, 8, 10)),
        *(forward(*layer(i)).on(I64) for i in (3, 4, 6, 8, 17)),
        forward(*layer(5)).on(I8, I32),
        transposed(T(2, 4, 3, 4), T(4, 3, 3, 2), T(6), [2, 3], [1, 0], [1, 2], [1, 0], 2).on(I64),
        plain(data([[[2**60, 1, 3]]]), data([[[2, 1]]]), data([1]))
        .on(I64)
        .gives([[[2**61 + 2, 6]]]),
        plain(T(1, 2, 5), T(3, 2, 2, dtype=F32)).on(I64).rejected("weight has dtype"),
        lambda channels=(3, 1), taps=(1, 3): (
            plain(
                T(2, channels, 6, 7),
                T(channels, channels, taps, taps),
                None,
                (2, 1),
                (1, 2, 0, 3),
                (1, 1),
            )
            .on(F32)
            .judged(
                reference=lambda input, weight: functional.conv2d(
                    functional.pad(input, (0, 3, 1, 2)), weight, None, (2, 1)
                )
            )
        ),
        transposed(T(1, 2, 4, 5), T(2, 3, 3, 3), None, [2], [1, 2, 0, 3], [1], [0])
        .on(F32)
        .judged(
            reference=lambda input, weight: functional.conv_transpose2d(input, weight, None, 2)[
                ..., 1:-2, :-3
            ]
        ),
        # Lowered, this takes two tiles.
        plain(T(1, 2, 70, 300), T(2, 2, 11, 11), T(2), (1, 1), (4, 0), (1, 1)).on(F32),
        plain(T(2, 3, 20), T(4, 3, 3, dtype=F16)).on(F32),
        plain(T(1, 2, 2), T(3, 2, 1), stride=(9,), padding=(4,)),
        plain(data([[[1, 2, 3]]]), data([[[1, 10]]]), data([0.5])).gives([[[21.5, 32.5]]]),
        plain(T(1, 4, 9), T(2, 3, 3), out=Out(1, 2, 7)).rejected("weight has shape"),
        plain(T(1, 4, 9), T(2, 4, 3), groups=0, out=Out(1, 2, 7)).rejected("groups is 0"),
        plain(T(1, 4, 2), T(2, 4, 3), out=Out(1, 2, 1)).rejected("window"),
        plain(T(1, 4, 9), T(2, 4, 3), stride=(0,), out=Out(1, 2, 7)).rejected("stride is 0"),
        plain(T(1, 4, 9), T(2, 4, 3), dilation=(2**62,), out=Out(1, 2, 7)).rejected("dilation"),
        plain(T(1, 4, 9), T(2, 4, 3), T(3), out=Out(1, 2, 7)).rejected("bias"),
        plain(T(1, 4, 9), T(2, 4, 3), out=Out(1, 2, 8)).rejected("[1, 2, 7]"),
        transposed(T(1, 1, 3), T(1, 1, 2), None, [2], [0], [1], [2], out=Out(1, 1, 8)).rejected(
            "outputPadding"
        ),
    ],
)


def gradients(function, gradient, *inputs):
    inputs = [each.clone().requires_grad_() for each in inputs]
    return torch.autograd.grad(function(*inputs), inputs, gradient)


def convolution_backward(
    gradOutput,
    input,
    weight,
    stride,
    padding,
    dilation,
    transposed,
    outputPadding,
    groups,
    outputMask,
):
    settings = stride, padding, dilation, transposed, outputPadding, groups
    bias = input.new_zeros(gradOutput.shape[1])
    found = gradients(lambda *each: convolution(*each, *settings), gradOutput, input, weight, bias)
    return tuple(each if wanted else None for each, wanted in zip(found, outputMask, strict=True))


def backward(
    x, w, stride, padding, dilation, groups, extra=None, mask=(True,) * 3, tensor=T, **outputs
):
    settings = stride, padding, dilation, extra is not None, extra or [0] * len(stride), groups
    shape = convolution(torch.zeros(x.shape), torch.zeros(w.shape), None, *settings).shape
    for name, wanted in zip(("gradInput", "gradWeight", "gradBias"), mask, strict=True):
        if not wanted:
            outputs[name] = None
        elif tensor is not T and name != "gradBias":
            outputs[name] = Out(order=x.order)
    return call(tensor(*shape), x, w, [shape[1]], *settings, list(mask), **outputs)


def rounded_weight_gradient(gradient, x, layout):
    shape = gradient.shape[1], x.shape[1], 3, 3
    outputs = {"gradInput": None, "gradWeight": Out(order=layout(*shape).order), "gradBias": None}
    settings = None, [1], [1], [1], False, [], 1, [False, True, False]
    return call(gradient, x, dense(*shape), *settings, cubeMathType=3, **outputs).on(F32)


record(
    "ConvolutionBackward",
    dtypes=(F32, F16, BF16),
    reference=convolution_backward,
    scale=ABS,
    nonzero="c n",
    big=backward(T(3, 16, 40, 40), T(16, 16, 3, 3), [1, 1], [1, 1], [1, 1], 1),
    timed=backward(
        dense(4, 128, 28, 28), dense(128, 128, 3, 3), [1, 1], [1, 1], [1, 1], 1, tensor=dense
    ),
    peer=lambda gradOutput, input, weight, biasSizes, *rest: torch.ops.aten.convolution_backward(
        gradOutput, input, weight, biasSizes, *rest[:7]
    ),
    samples=[
        lambda m, c, n: backward(T(m, c, n + 2), T(5, c, 3), [2], [1], [1], 1),
        *(
            backward(*layer(i), tensor=dense).on(F32, (BF16, F16)[i % 3 == 2])
            for i in range(len(LAYERS))
        ),
        *(backward(*layer(i, channels_last), tensor=channels_last).on(F32) for i in (0, 3, 9, 19)),
        *(
            backward(dense(*x), dense(*w), *rest, tensor=dense, cubeMathType=3).on(F32)
            for x, w, *rest in (*WIDE_LAYERS, *SPLIT_LAYERS)
        ),
        rounded_weight_gradient(dense(2, 25, 7, 9), dense(2, 33, 7, 9), channels_last),
        rounded_weight_gradient(
            T(1, 24, 6, 6, values=(0.5, 1), order=(0, 1, 2, 3)), ones_but(math.inf), dense
        ),
        lambda groups=(1, 4): backward(
            T(2, 4, 5, 3), T(4, 3, 3, 4), [2, 3], [1, 0], [1, 2], groups, extra=[1, 2]
        ),
        lambda only=(0, 1, 2): backward(*layer(4), mask=[i == only for i in range(3)]).on(F32),
        *(backward(*layer(i)).on(F64) for i in (3, 8)),
        # An infinite input that only the second tap meets.
        call(
            data([[[1, 1]]]),
            data([[[1, 2, math.inf]]]),
            T(1, 1, 2),
            None,
            [1],
            [0],
            [1],
            False,
            [],
            1,
            [False, True, False],
            gradInput=None,
            gradBias=None,
        ),
        backward(*layer(4), gradInput=Out(2, 5, 6, 6)).rejected("gradInput"),
        backward(*layer(4), gradWeight=Out(4, 4, 1, 1)).rejected("gradWeight"),
        backward(*layer(4), gradBias=Out(5)).rejected("gradBias"),
    ],
)

record(
    "ConvDepthwise2d",
    dtypes=(F32, F16, BF16),
    reference=lambda self, weight, bias, stride, padding, dilation: functional.conv2d(
        self, weight, bias, stride, padding, dilation, self.shape[1]
    ),
    scale=ABS,
    nonzero="c n",
    timed=call(dense(8, 96, 56, 56), dense(96, 1, 3, 3), [3, 3], None, [1, 1], [1, 1], [1, 1]),
    samples=[
        lambda c, n: call(T(2, c, 5, n), T(2 * c, 1, 3, 2), [3, 2], T(2 * c), [2, 1], [1], [1, 2]),
        call(T(1, 2, 5, 5), T(2, 1, 3, 3), [2], None, [1], [0], [1]).rejected("weight"),
    ],
)

record(
    "ConvTbc",
    dtypes=(F32, F16, BF16),
    reference=lambda self, weight, bias, pad: torch.conv_tbc(self, weight, bias, pad),
    scale=ABS,
    nonzero="t c n",
    timed=call(T(512, 8, 256), T(3, 256, 256), T(256), 1),
    samples=[
        lambda t, c, n, pad=(0, 2): call(T(t + 2, 2, c), T(3, c, n), T(n), pad),
        call(T(5, 2, 3), T(3, 3, 4), T(4), -1, out=Out(1, 2, 4)).rejected("padding is -1"),
    ],
)

record(
    "ConvTbcBackward",
    dtypes=(F32, F16, BF16),
    reference=lambda self, input, weight, bias, pad: gradients(
        lambda *each: torch.conv_tbc(*each, pad), self, input, weight, bias
    ),
    scale=ABS,
    nonzero="t c n",
    timed=call(T(512, 8, 256), T(512, 8, 256), T(3, 256, 256), T(256), 1),
    peer=lambda self, input, weight, bias, pad: torch.ops.aten.conv_tbc_backward(
        self, input, weight, bias, pad
    ),
    samples=[
        lambda t, c, n, pad=(0, 2): call(
            T(t + 2 * pad, 2, n), T(t + 2, 2, c), T(3, c, n), T(n), pad
        )
    ],
)
