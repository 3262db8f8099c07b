import torch
from torch.nn import functional

from harness import ABS, BF16, F32, I8, I64, Out, T, call, data, gradient, record

EITHER = (False, True)
CHANNELS_LAST = (0, 2, 3, 1)


def average(self, kernel, stride, padding, ceilMode, countIncludePad, divisorOverride):
    pool = functional.avg_pool3d if len(kernel) == 3 else functional.avg_pool2d
    options = ceilMode, countIncludePad, divisorOverride or None
    return pool(self, kernel, stride or kernel, padding, *options)


record(
    "AvgPool2d",
    reference=average,
    scale=ABS,
    nonzero="n",
    timed=lambda m: call(T(m, 16, 56, 56), [3, 3], [2, 2], [1, 1], False, True, 0),
    samples=[
        lambda m, n: call(T(m, 3, 6, n + 2), [2, 3], [1, 1], [0, 0], False, True, 0),
        lambda ceil=EITHER, counts=EITHER, divisor=(0, 7): call(
            T(2, 8, 19), [3, 4], [2, 3], [1, 2], ceil, counts, divisor
        ).on(F32),
        lambda ceil=EITHER: call(T(1, 2, 5, 7), [2], [], [0], ceil, True, 0).on(F32),
        call(T(2, 70, 4, 131, order=CHANNELS_LAST), [3], [1], [1], False, False, 0).on(F32, BF16),
        call(T(1, 70, 6, 131, order=CHANNELS_LAST), [5], [2], [1], False, True, 0).on(F32, BF16),
        call(T(2, 2, 1500), [1, 700], [1, 300], [0, 100], True, False, 0).on(F32),
        call(T(2, 3, 20, 20), [20, 20], [1, 1], [0, 0], False, True, 0),
        lambda ceil=EITHER, counts=EITHER, divisor=(0, -7): call(
            T(2, 8, 19, values=(-(2**58), 2**58)), [3, 4], [2, 3], [1, 2], ceil, counts, divisor
        ).on(I64),
        call(T(2, 3, 5, 6), [2, 3], [1], [0], False, True, 0).on(I8),
        call(data([[[2**63 - 1, 2**63 - 2, -(2**63), 1 - 2**63]]]), [1, 2], [], [0], False, True, 0)
        .on(I64)
        .judged(reference=lambda: torch.tensor([[[2**63 - 2, 1 - 2**63]]])),
        call(T(1, 4, 4), [2], [2], [0], False, True, 2**31).on(I64).rejected("below 2^31"),
        call(T(1, 4, 4), [2], [2], [2], False, True, 0, out=Out(1, 4, 4)).rejected("padding is 2"),
        call(T(1, 4, 4), [2], [2], [0], False, True, 0, 9, out=Out(1, 2, 2)).rejected(
            "cubeMathType"
        ),
    ],
)
record(
    "AvgPool3d",
    reference=average,
    scale=ABS,
    samples=[
        lambda m: call(T(m, 2, 5, 6, 7), [2, 3, 2], [1, 2, 2], [1, 1, 0], True, False, 0),
        call(T(2, 5, 4, 3), [3, 2, 2], [], [1], True, True, -3).on(F32, I64),
        call(T(2, 2, 5, 6, 7), [2, 3, 2], [1, 2, 2], [1, 1, 0], True, False, 0).on(I64),
    ],
)
record(
    "AvgPool2dBackward",
    reference=gradient(average),
    scale=ABS,
    samples=[
        lambda m: call(Out(), T(m, 3, 14, 18), [3, 3], [2, 2], [1, 1], False, True, 0),
        lambda ceil=EITHER, divisor=(0, 7): call(
            Out(), T(2, 8, 19), [3, 2], [2, 3], [1, 1], ceil, False, divisor
        ).on(F32),
    ],
)
record(
    "AvgPool3dBackward",
    reference=gradient(average),
    scale=ABS,
    samples=[
        lambda m: call(Out(), T(m, 2, 7, 6, 7), [2, 3, 2], [3, 2, 1], [0, 1, 1], False, True, 0)
    ],
)


def adaptive(self, size):
    pool = functional.adaptive_avg_pool3d if len(size) == 3 else functional.adaptive_avg_pool2d
    return pool(self, size)


record(
    "AdaptiveAvgPool2d",
    reference=adaptive,
    scale=ABS,
    samples=[
        lambda m: call(T(m, 3, 20, 23), [7, 7]),
        lambda size=([1, 1], [9, 40], [0, 2], [5, 1]): call(T(2, 5, 17), size).on(F32),
        call(T(1, 0, 4), [2, 2], out=Out(1, 2, 2)).on(F32).rejected("a spatial size of self is 0"),
        call(T(1, 4, 4), [2, -1], out=Out(1, 2, 2)).on(F32).rejected("outputSize is -1"),
    ],
)
record(
    "AdaptiveAvgPool3d",
    reference=adaptive,
    scale=ABS,
    samples=[
        lambda m: call(T(m, 2, 5, 7, 9), [2, 3, 4]),
        lambda size=([1, 1, 1], [4, 2, 7]): call(T(2, 3, 4, 5), size).on(F32),
    ],
)
record(
    "AdaptiveAvgPool2dBackward",
    reference=gradient(lambda self, size: adaptive(self, size)),
    scale=ABS,
    samples=[
        lambda m: call(Out(), T(m, 3, 20, 23), size=[7, 7]),
        lambda size=([1, 1], [9, 40]): call(Out(), T(2, 5, 17), size=size).on(F32),
    ],
)
record(
    "AdaptiveAvgPool3dBackward",
    reference=gradient(lambda self, size: adaptive(self, size)),
    scale=ABS,
    samples=[lambda m: call(Out(), T(m, 2, 5, 7, 9), size=[2, 8, 4])],
)
