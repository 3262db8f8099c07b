import numpy as np
import torch

from harness import C128, F16, F32, F64, I32, I64, U8, Out, T, call, data, listed, opinfo, record

WIDTHS = (U8, F16, F32, F64, C128)
DENSE = {"order": (0, 1)}
LARGEST = 2**63 - 1

record(
    "Permute",
    reference=lambda self, dims: self.permute(dims),
    ulps=0,
    samples=[
        opinfo("permute"),
        lambda m, n: call(T(m, n), [1, 0]),
        lambda m, n: call(T(m + 16, n + 16, **DENSE), [1, 0], out=Out(**DENSE)).on(*WIDTHS),
        call(T(301, 270, **DENSE), [-1, 0], out=Out(**DENSE)).on(*WIDTHS),
        call(T(3, 9000, **DENSE), [1, 0], out=Out(**DENSE)).on(U8, F32),
        call(T(9000, 3, **DENSE), [1, 0], out=Out(**DENSE)).on(U8, F32),
        lambda k=(2, 4, 7, 15), n=(32, 75): call(T(k, n, **DENSE), [1, 0], out=Out(**DENSE)).on(
            F16, F32
        ),
        lambda k=(2, 4, 7, 15), n=(32, 75): call(T(n, k, **DENSE), [1, 0], out=Out(**DENSE)).on(
            F16, F32
        ),
        lambda m, n, k, dims=([0, 2, 1], [1, 0, 2], [2, 1, 0]): call(T(m, n, k), dims).on(F16),
        call(T(2, 3, 1, 2, 3, 2, 2, 3), [7, 2, 5, 0, 3, 6, 1, 4]).on(F32),
        call(T(), []).on(F32),
        call(T(2, 3), [0]).on(F32).rejected("the length of dims is 1"),
        call(T(2, 3), [1, -1]).on(F32).rejected("axis 1 twice"),
        call(T(2, 3), [0, 2]).on(F32).rejected("dims is 2"),
        call(T(2, 3), [1, 0], out=Out(2, 3)).on(F32).rejected("expected [3, 2]"),
        call(T(2), [0], out=Out(dtype=F16)).on(F32).rejected("out has dtype"),
    ],
)

record(
    "Slice",
    reference=lambda self, dim, start, end, step: torch.from_numpy(
        self.movedim(dim, 0).numpy()[start:end:step].copy()
    ).movedim(0, dim),
    ulps=0,
    dtypes=WIDTHS,
    peer=torch.ops.aten.slice.Tensor,
    samples=[
        lambda m, n, dim=(0, -1), step=(1, 3): call(T(m, n), dim, 1, -1, step),
        call(T(9), 0, -LARGEST - 1, LARGEST, LARGEST).on(F32),
        call(T(9), 0, 7, 2, 1).on(F32),
        call(T(9), 0, 0, 9, 0).on(F32).rejected("step is 0"),
        call(T(9), 1, 0, 9, 1).on(F32).rejected("dim is 1"),
    ],
)

record(
    "Cat",
    reference=lambda tensors, dim: torch.cat(tensors, dim),
    ulps=0,
    samples=[
        opinfo("cat", lambda tensors, dim=0: call(tensors, dim)),
        lambda m, n, k: call([T(m, n), T(m, k), T(m, 1)], -1),
        lambda m, n: call([T(m, 3, n), T(2, 3, n)], 0).on(F16),
        call([T(0), T(2, 3), T(0), T(2, 4)], 1).on(F32),
        call([T(0), T(0)], 0).on(F32),
        call([T(2, 3, dtype=F16), T(1, 3, dtype=I32), T(4, 3)], 0).on(F32),
        call([T(1)] * 40, 0).on(F32),
        call([], 0, out=Out(0)).on(F32).rejected("the length of tensors is 0"),
        call([T(2, 3), T(2, 4)], 0).on(F32).rejected("tensors[1] has shape [2, 4]"),
        call([T(2, 3), T(2)], 0).on(F32).rejected("tensors[1] has shape [2]"),
        call([T(2)], 0, out=Out(dtype=I64)).on(F32).rejected("cannot hold"),
        call([T(2), T(2)], 0, out=Out(5)).on(F32).rejected("expected [4]"),
    ],
)

record(
    "Stack",
    reference=lambda tensors, dim: torch.stack(tensors, dim),
    ulps=0,
    dtypes=WIDTHS,
    samples=[
        lambda m, n, dim=(0, 1, -1): call([T(m, n), T(m, n), T(m, n)], dim),
        call([T(), T(dtype=F16), T(dtype=I32)], 0).on(F32, C128),
        call([], 0, out=Out(0)).on(F32).rejected("the length of tensors is 0"),
        call([T(2), T(3)], 0, out=Out(2, 2)).on(F32).rejected("tensors[1] has shape [3]"),
    ],
)

record(
    "Repeat",
    reference=lambda self, repeats: self.repeat(repeats),
    ulps=0,
    dtypes=WIDTHS,
    timed=lambda m, n: call(T(m, n), [2, 3]),
    samples=[
        opinfo("repeat"),
        lambda m, n, repeats=([1, 1], [2, 3], [3, 1, 2], [0, 2]): call(T(m, n), repeats),
        lambda m, n: call(T(m, 1, **DENSE), [1, n], out=Out(**DENSE)),
        call(T(2, 3, 2, 2, 3, 2), [2, 2, 3, 2, 2, 2]).on(F16),
        call(T(), []).on(F32),
        call(T(2, 3), [2]).on(F32).rejected("the length of repeats is 1"),
        call(T(2), [-1]).on(F32).rejected("repeats holds -1"),
        call(T(2), [LARGEST], out=Out(2)).on(F32).rejected("overflow"),
    ],
)

record(
    "RepeatInterleaveIntWithDim",
    reference=lambda self, repeats, dim: self.repeat_interleave(repeats, dim),
    ulps=0,
    dtypes=WIDTHS,
    timed=lambda m, n: call(T(m, n), 3, 0, 3 * m),
    samples=[
        lambda m, n, repeats=(0, 1, 3): call(T(m, n), repeats, 0, m * repeats),
        lambda m, n, repeats=(2, 19): call(T(m, n), repeats, -1, n * repeats),
        call(T(*[2] * 8), 3, 4, 6).on(F32),
        call(T(2), 3, 0, 5).on(F32).rejected("outputSize is 5; expected 6"),
        call(T(2), -3, 0, 6).on(F32).rejected("repeats holds -3"),
    ],
)

record(
    "RepeatInterleaveInt",
    reference=lambda self, repeats: self.repeat_interleave(repeats),
    ulps=0,
    dtypes=(F16, F32),
    samples=[lambda m, n: call(T(m, n), 3, 3 * m * n), call(T(), 2, 2)],
)

record(
    "Roll",
    reference=lambda self, shifts, dims: self.roll(shifts, dims),
    ulps=0,
    dtypes=WIDTHS,
    timed=lambda m, n: call(T(m, n), [1, 5], [-1, 0]),
    samples=[
        opinfo("roll", lambda x, shifts, dims=None: call(x, listed(shifts), listed(dims))),
        lambda m, n, shift=(0, 1, -40): call(T(m, n), [shift, 5], [-1, 0]),
        lambda m, n: call(T(m, n), [7], []).on(F32),
        call(T(4, 5), [2, 4], [1, -1]).on(F32),
        call(data([1, 2, 3]), [-LARGEST - 1], [0]).on(F32).gives([3, 1, 2]),
        call(T(), [3], []).on(F32),
        call(T(4, 5), [1, 2], [0]).on(F32).rejected("the length of shifts is 2"),
        call(T(4, 5), [1], [2]).on(F32).rejected("dims is 2"),
    ],
)

record(
    "Flip",
    reference=lambda self, dims: self.flip(dims),
    ulps=0,
    dtypes=WIDTHS,
    samples=[
        lambda m, n, dims=([-1], [0], [1, 0], []): call(T(m, n), dims),
        call(T(3, 131, **DENSE), [1], out=Out(**DENSE)),
        call(T(), [0]).on(F32),
        call(T(2, 3), [1, -1], out=Out(2, 3)).on(F32).rejected("axis 1 twice"),
    ],
)

record(
    "ChannelShuffle",
    reference=lambda self, groups: torch.channel_shuffle(self, groups),
    ulps=0,
    dtypes=(F16, F32),
    nonzero="m n",
    samples=[
        lambda m, n, groups=(3, 1, 12): call(T(2, 12, m, n), groups),
        call(T(1, 5, 2), 2, out=Out(1, 5, 2)).on(F32).rejected("groups is 2"),
    ],
)

record(
    "ConfusionTranspose",
    reference=lambda self, perm, shape, transposeFirst: (
        self.permute(perm).reshape(shape) if transposeFirst else self.reshape(shape).permute(perm)
    ).contiguous(),
    ulps=0,
    dtypes=(F16, F32),
    samples=[
        lambda m, n: call(T(m, 4, n), [1, 0, 2], [4 * m, n], True),
        lambda m, n: call(T(m, 4 * n), [1, 0, 2], [m, 4, n], False),
        call(T(2, 3), [1, 0], [5], True, out=Out(5)).rejected("as many elements"),
    ],
)


def strided(subscript, *arguments, shape=(4, 5, 6)):
    return call(T(*shape), *arguments).judged(
        reference=lambda self: torch.from_numpy(self.numpy()[subscript].copy())
    )


record(
    "StridedSlice",
    reference=lambda self: self[1:, ::2].contiguous(),
    ulps=0,
    dtypes=(F16, F32),
    samples=[
        lambda m, n: call(T(m, n), [1, 0], [0, 0], [1, 2], 2, 3),
        strided(np.s_[::-1, 9:-9:-2], [0, 9], [0, -9], [-1, -2], 1, 1),
        strided(np.s_[None, ..., -2], [0, 0, -2], [0, 0, 0], [1, 1, 1], 0, 0, 2, 1, 4),
        strided(np.s_[3:1], [3], [1], [1]),
        call(T(4), [0], [4], [0], out=Out(4)).rejected("strides[0] is 0"),
        call(T(4), [4], [5], [1], 0, 0, 0, 0, 1, out=Out(())).rejected("begin is 4"),
    ],
)
