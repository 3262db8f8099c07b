import torch
from torch.nn import functional

from harness import ABS, F16, F32, I64, SPECIAL, Out, T, call, data, opinfo, record

EITHER = (False, True)


def unfold(self, kernel, dilation, padding, stride):
    """By position, because PyTorch unfolds floats alone."""
    places = torch.arange(1, self.numel() + 1, dtype=torch.float64).reshape(self.shape)
    chosen = functional.unfold(places, kernel, dilation, padding, stride).long()
    return torch.cat([self.new_zeros(1), self.flatten()])[chosen]


def unfold_call(x, kernel, dilation=1, padding=0, stride=1):
    return call(
        x, *([v, v] if isinstance(v, int) else v for v in (kernel, dilation, padding, stride))
    )


record(
    "Im2col",
    reference=unfold,
    nonzero="n",
    peer=lambda *inputs: functional.unfold(*inputs),
    samples=[
        opinfo("nn.functional.unfold", unfold_call),
        lambda m, n: call(T(m, 3, 5, n + 2), [2, 3], [1, 1], [0, 0], [1, 1]),
        lambda n: call(T(2, 7, n + 3), [3, 2], [2, 3], [1, 2], [2, 3]),
        call(T(1, 1, 2, 2), [3, 3], [1, 1], [0, 0], [1, 1], out=Out(1, 9, 1)).rejected("window"),
        call(T(1, 1, 4, 4), [2, 2], [1, 1], [-1, 0], [1, 1], out=Out(1, 4, 9)).rejected(
            "padding is -1"
        ),
        call(T(1, 1, 4, 4), [2, 2, 2], [1, 1], [0, 0], [1, 1], out=Out(1, 4, 9)).rejected(
            "3 values"
        ),
        call(T(1, 1, 4, 4), [2, 2], [1, 1], [2**31 - 1] * 2, [1, 1], out=Out(1, 4, 9)).rejected(
            "too large"
        ),
    ],
)


def average(self, kernel, stride, padding, ceilMode, countIncludePad, divisorOverride):
    return functional.avg_pool2d(
        self, kernel, stride or kernel, padding, ceilMode, countIncludePad, divisorOverride or None
    )


record(
    "AvgPool2d",
    reference=average,
    scale=ABS,
    nonzero="n",
    samples=[
        lambda m, n: call(T(m, 3, 6, n + 2), [2, 3], [1, 1], [0, 0], False, True, 0),
        lambda n, ceil=EITHER, counts=EITHER, divisor=(0, 7): call(
            T(2, 8, n + 1), [3, 4], [2, 3], [1, 2], ceil, counts, divisor
        ),
        lambda n, ceil=EITHER: call(T(1, 2, 5, n + 1), [2], [], [0], ceil, True, 0),
        call(T(2, 3, 20, 20), [20, 20], [1, 1], [0, 0], False, True, 0),
        call(T(1, 4, 4), [2], [2], [2], False, True, 0, out=Out(1, 4, 4)).rejected("padding is 2"),
        call(T(1, 4, 4), [2], [2], [0], False, True, 0, 9, out=Out(1, 2, 2)).rejected(
            "cubeMathType"
        ),
    ],
)


def maximum(self, kernel, strides, pads, dilations, ceilMode):
    padding = pads[::2] if len(pads) == 4 else pads
    return functional.max_pool2d(self, kernel, strides, padding, dilations, ceilMode)


record(
    "MaxPool",
    reference=maximum,
    nonzero="n",
    samples=[
        lambda m, n: call(T(m, 3, 6, n + 2), [2, 3], [1, 1], 0, [0] * 4, [1, 1], False),
        lambda n, ceil=EITHER: call(T(2, 8, n + 3), [3, 4], [2, 3], 0, [1, 1, 2, 2], [2, 1], ceil),
        lambda n: call(T(2, 6, n + 1, values=SPECIAL), [2], [2], 0, [1], [1], False).on(F32, F16),
        call(data([[[-1, -2, -3]]]), [1, 2], [1], 0, [0, 0, 1, 0], [], False)
        .on(F32)
        .gives([[[-1, -1, -2]]]),
        call(data([[[2**60, 2**60 + 1]]]), [1, 2], [], 0, [], [], False)
        .on(I64)
        .gives([[[2**60 + 1]]]),
        call(T(1, 4, 4), [2], [2], 1, [0], [1], False, out=Out(1, 2, 2)).rejected("autoPad"),
        call(T(1, 4, 4), [2], [2], 0, [0] * 3, [1], False, out=Out(1, 2, 2)).rejected("3 values"),
    ],
)
