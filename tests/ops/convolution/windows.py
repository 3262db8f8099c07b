import torch
from torch.nn import functional

from harness import Out, T, call, opinfo, record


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
