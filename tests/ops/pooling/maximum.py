import math

import pytest
import torch
from torch.nn import functional

import foothill
from harness import (
    ABS,
    BF16,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    SPECIAL,
    Out,
    T,
    call,
    data,
    gradient,
    record,
)

EITHER = (False, True)
CHANNELS_LAST = (0, 2, 3, 1)
STEM = [3, 3], [2, 2], [1, 1], [1, 1], False
SOME_DTYPES = (F32, BF16, F64, I8)


def ties(shape):
    return torch.randint(3, shape).double()


def maximum(self, kernel, strides, pads, dilations, ceilMode):
    padding = pads[::2] if len(pads) == 4 else pads
    return functional.max_pool2d(self, kernel, strides, padding, dilations, ceilMode)


record(
    "MaxPool",
    reference=maximum,
    nonzero="n",
    timed=lambda m: call(T(m, 16, 56, 56), [3, 3], [2, 2], 0, [1] * 4, [1, 1], False),
    samples=[
        lambda m, n: call(T(m, 3, 6, n + 2), [2, 3], [1, 1], 0, [0] * 4, [1, 1], False),
        lambda ceil=EITHER: call(T(2, 8, 19), [3, 4], [2, 3], 0, [1, 1, 2, 2], [2, 1], ceil).on(
            F32
        ),
        lambda n: call(T(2, 6, n + 1, values=SPECIAL), [2], [2], 0, [1], [1], False).on(F32, F16),
        call(T(1, 2, 2), [2], [1], 0, [1], [3], False).on(F32),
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


def located(self, kernel, stride, padding, dilation, ceilMode):
    pool = functional.max_pool3d if len(kernel) == 3 else functional.max_pool2d
    return pool(self, kernel, stride or kernel, padding, dilation, ceilMode, return_indices=True)


def adaptive(self, size):
    pool = functional.adaptive_max_pool3d if len(size) == 3 else functional.adaptive_max_pool2d
    return pool(self, size, return_indices=True)


record(
    "MaxPool2dWithIndices",
    dtypes=SOME_DTYPES,
    reference=located,
    out_dtype={"indices": I32},
    samples=[
        lambda m: call(T(m, 3, 20, 38), *STEM),
        lambda values=(ties, SPECIAL): call(
            T(2, 9, 21, values=values), [3, 4], [2, 1], [1, 2], [2, 3], True, indices=Out(dtype=I64)
        ).on(F32),
        call(T(1, 70, 5, 131, order=CHANNELS_LAST, values=ties), *STEM).on(F32, F16),
        call(T(1, 70, 6, 131, order=CHANNELS_LAST, values=ties), [5], [2], [1], [1], True).on(F32),
        call(T(2, 3, 1500, values=ties), [2, 400], [1, 300], [0], [1, 2], False).on(F32),
        call(data([[[-math.inf] * 3] * 3]), *STEM).on(F32),
    ],
)
record(
    "MaxPool3dWithArgmax",
    dtypes=SOME_DTYPES,
    reference=located,
    out_dtype={"indices": I32},
    samples=[
        lambda m: call(T(m, 2, 5, 6, 7), [2, 3, 2], [1, 2, 2], [1, 1, 0], [2, 1, 1], True),
        lambda values=(ties, SPECIAL): call(
            T(2, 4, 5, 6, values=values), [2] * 3, [], [0], [1], False
        ).on(F32),
    ],
)
record(
    "AdaptiveMaxPool2d",
    reference=adaptive,
    out_dtype={"indices": I64},
    samples=[
        lambda m: call(T(m, 3, 20, 23), [7, 7]),
        lambda size=([1, 1], [4, 700]): call(T(2, 3, 600, values=ties), size).on(F32),
    ],
)
record(
    "AdaptiveMaxPool3d",
    reference=adaptive,
    out_dtype={"indices": I32},
    samples=[lambda m: call(T(m, 2, 5, 7, 9), [2, 8, 4])],
)

BACKWARD = {"scale": ABS, "out_dtype": {"indices": I32}}
record(
    "MaxPool2dWithIndicesBackward",
    reference=gradient(located, saved="_ indices"),
    samples=[
        lambda m: call(Out(), T(m, 3, 20, 38), *STEM),
        call(Out(), T(2, 9, 21), [3, 4], [2, 1], [1, 2], [2, 3], True).on(F32),
    ],
    **BACKWARD,
)
record(
    "MaxPool3dWithArgmaxBackward",
    reference=gradient(located, saved="_ indices"),
    samples=[lambda m: call(Out(), T(m, 2, 5, 6, 7), [2, 3, 2], [1, 2, 2], [1, 1, 0], [1], True)],
    **BACKWARD,
)
record(
    "AdaptiveMaxPool2dBackward",
    reference=gradient(lambda self, size: adaptive(self, size), saved="_ indices"),
    samples=[lambda m: call(Out(), T(m, 3, 20, 23), size=[7, 30])],
    **BACKWARD,
)
record(
    "AdaptiveMaxPool3dBackward",
    reference=gradient(lambda self, size: adaptive(self, size), saved="_ indices"),
    samples=[lambda m: call(Out(), T(m, 2, 5, 7, 9), size=[2, 8, 4])],
    **BACKWARD,
)


def mask_shape(pooled, taps):
    *planes, height, width = pooled
    return *planes, taps, 32 * (math.ceil(height * width / 16) + 1)


def as_mask(indices, taps):
    mask = torch.zeros(mask_shape(indices.shape, taps), dtype=I8)
    if taps > 1:
        words = indices.flatten(-2)
        mask.flatten(-2).view(I32)[..., : words.shape[-1]] = words
    return mask


def masked(self, kernel, stride, padding, dilation, ceilMode):
    values, indices = located(self, kernel, stride, padding, dilation, ceilMode)
    return values, as_mask(indices, math.prod(kernel))


record(
    "MaxPool2dWithMask",
    dtypes=SOME_DTYPES,
    reference=lambda self, kernel, stride, padding, dilation, ceilMode: (
        located(self, kernel, stride, padding, dilation, ceilMode)[0],
        None,
    ),
    samples=[
        lambda m: call(T(m, 3, 20, 38), *STEM, mask=Out(mask_shape((m, 3, 10, 19), 9), dtype=I8)),
        call(T(1, 4, 4), *STEM, out=Out(1, 2, 2), mask=Out(1, 9, 4, dtype=I8)).rejected(
            "[1, 9, 64]"
        ),
    ],
)
record(
    "MaxPool2dWithMaskBackward",
    reference=gradient(masked, saved="_ mask"),
    scale=lambda gradOutput: float(gradOutput.abs().max()) if gradOutput.numel() else 0,
    out_dtype={"mask": I8},
    samples=[
        lambda m: call(Out(), T(m, 3, 20, 38), *STEM),
        lambda kernel=([1, 1], [1, 2]): call(
            Out(), T(2, 9, 21), kernel, [2, 1], [0], [1], False
        ).on(F32),
    ],
)


@pytest.mark.parametrize("gap", [1, 3])
@pytest.mark.parametrize("kernel", [[1, 1], [1, 2], [3, 3]])
def test_a_mask_leads_the_gradient_back(kernel, gap):
    options = kernel, [2, 1], [0], [1], False
    x = torch.randn(2, 3, 9, 21, requires_grad=True)
    want = located(x, *options)[0]
    *outer, width = mask_shape(want.shape, math.prod(kernel))
    mask = torch.empty(*outer, width * gap, dtype=I8)[..., ::gap]
    grad, grad_input = torch.randint_like(want, 9), torch.empty_like(x)
    foothill.ops.MaxPool2dWithMask(x.detach(), *options, torch.empty_like(grad), mask)
    foothill.ops.MaxPool2dWithMaskBackward(grad, x.detach(), mask, *options, grad_input)
    assert torch.equal(grad_input, torch.autograd.grad(want, x, grad)[0])


def distinct(limit):
    def draw(shape):
        planes, count = math.prod(shape[:2]), math.prod(shape[2:])
        return torch.rand(planes, limit).argsort()[:, :count].reshape(shape)

    return draw


record(
    "MaxUnpool2d",
    dtypes=SOME_DTYPES,
    reference=lambda self, indices, size: torch._C._nn.max_unpool2d(
        self.double(), indices, size
    ).to(self.dtype),
    peer=torch._C._nn.max_unpool2d,
    samples=[
        lambda m: call(T(m, 3, 5, 6), T(m, 3, 5, 6, dtype=I64, values=distinct(120)), [10, 12]),
        call(data([[[1, 2]]]), data([[[3, 4]]], dtype=I32), [2, 2], out=Out(1, 2, 2))
        .on(F32)
        .faults("4"),
    ],
)
record(
    "MaxUnpool3d",
    dtypes=SOME_DTYPES,
    reference=lambda self, indices, size: torch._C._nn.max_unpool3d(
        self.double(), indices, size, [2] * 3, [0] * 3
    ).to(self.dtype),
    peer=lambda self, indices, size: torch._C._nn.max_unpool3d(
        self, indices.long(), size, [2] * 3, [0] * 3
    ),
    samples=[
        lambda m: call(
            T(m, 2, 2, 3, 2),
            T(m, 2, 2, 3, 2, dtype=I32, values=distinct(96)),
            [4, 6, 4],
            [2] * 3,
            [0] * 3,
        )
    ],
)
