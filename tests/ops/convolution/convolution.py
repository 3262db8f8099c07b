import itertools

import torch

from harness import ABS, F16, F32, Out, T, call, data, record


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

record(
    "Convolution",
    reference=convolution,
    scale=ABS,
    nonzero="n c",
    big=plain(T(3, 32, 60, 60), T(16, 32, 3, 3), T(16), (1, 1), (1, 1), (1, 1)),
    timed=plain(T(8, 64, 56, 56), T(64, 64, 3, 3), T(64), (1, 1), (1, 1), (1, 1)),
    samples=[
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
        # Columns for two images at a time, then for the last.
        plain(T(3, 8, 132, 132), T(2, 8, 3, 3), T(2), (1, 1), (0, 0), (1, 1)).on(F32),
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
