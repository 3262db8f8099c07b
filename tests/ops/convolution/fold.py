import torch
from torch.nn import functional

from harness import ABS, BF16, C64, F32, I64, Out, T, call, data, record


def fold(gradOutput, inputSize, kernelSize, dilation, padding, stride):
    values = gradOutput if gradOutput.is_complex() else gradOutput.double()
    folded = functional.fold(values, inputSize, kernelSize, dilation, padding, stride)
    return folded.to(gradOutput.dtype)


record(
    "Im2colBackward",
    dtypes=(F32, BF16, C64),
    reference=fold,
    scale=ABS,
    nonzero="c n",
    peer=lambda *inputs: functional.fold(*inputs),
    samples=[
        lambda m, c, n: call(T(m, 6 * c, 4 * n), [5, n + 2], [2, 3], [1, 1], [0, 0], [1, 1]),
        call(T(24, 12), [7, 9], [3, 4], [2, 1], [1, 2], [2, 3]),
        call(T(2, 108, 12), [7, 9], [3, 4], [2, 1], [1, 2], [2, 3]),
        call(T(2, 8, 6), [5, 9], [2, 2], [1, 2], [0, 0], [2, 3]),
        call(data([[1, 2], [3, 4]]), [1, 3], [1, 2], [1], [0], [1]).on(I64).gives([[[1, 5, 4]]]),
        call(T(1, 5, 9), [4, 4], [2, 2], [1], [0], [1], out=Out(1, 1, 4, 4)).rejected("multiple"),
        call(T(1, 4, 8), [4, 4], [2, 2], [1], [0], [1], out=Out(1, 1, 4, 4)).rejected("3 x 3"),
    ],
)

record(
    "UnfoldGrad",
    dtypes=(F32, BF16, C64),
    reference=lambda gradOut, inputSizes, dim, size, step: torch.ops.aten.unfold_backward(
        gradOut, inputSizes, dim, size, step
    ),
    scale=ABS,
    nonzero="n",
    samples=[
        lambda m, n, step=(2, 1, 5, 7): call(T(m, n, 5), [m, (n - 1) * step + 5], -1, 5, step),
        call(T(2, 3, 9), [10, 3], 0, 9, 1),
        call(T(4, 3, 0), [3, 3], 0, 0, 1),
        call(T(1), [], 0, 1, 1),
        call(T(2, 3), [4], 0, 5, 1, out=Out(4)).rejected("size is 5"),
        call(T(2, 3), [4], 0, 2, 1, out=Out(4)).rejected("gradOut"),
    ],
)
