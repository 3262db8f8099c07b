import torch

from harness import ABS, BF16, F16, F32, F64, I32, I64, Out, T, call, data, record


def counts(n, dtype=I64):
    """0, 1, 2, 3, 0, 1..., and their sum."""
    repeats = torch.arange(n) % 4
    return data(repeats, dtype), int(repeats.sum())


def with_dim(m, n, dim=(0, -1), kind=(I64, I32)):
    repeats, total = counts((m, n)[dim], kind)
    return call(T(m, n), repeats, dim, total)


def grad(m, n, dim=(0, 1)):
    repeats, total = counts((m, n)[dim])
    return call(T(m, total) if dim else T(total, n), repeats, dim)


def summed(yGrad, repeats, axis):
    shape = list(yGrad.shape)
    shape[axis] = len(repeats)
    return yGrad.new_zeros(shape).index_add(axis, torch.repeat_interleave(repeats), yGrad)


record(
    "RepeatInterleaveWithDim",
    dtypes=(F32, F16),
    reference=lambda self, repeats, dim: self.repeat_interleave(repeats, dim),
    ulps=0,
    samples=[
        with_dim,
        call(T(2, 3), data(2, I64), 1, 6),
        call(T(2), data([1, 1], I64), 0, 3, out=Out(3)).faults("does not add up"),
        call(T(2), data([4, -1], I64), 0, 3, out=Out(3)).faults("is negative"),
        call(T(2), data([1, 1, 1], I64), 0, 3, out=Out(3)).rejected("does not broadcast"),
    ],
)

record(
    "RepeatInterleave",
    dtypes=(F32, I64),
    reference=lambda self, repeats: self.repeat_interleave(repeats),
    ulps=0,
    samples=[lambda m, n: call(T(m, n), *counts(m * n)), call(T(), data([3], I64), 3)],
)

record(
    "RepeatInterleaveTensor",
    reference=lambda repeats: torch.repeat_interleave(repeats),
    samples=[lambda n, dtype: call(*counts(n, dtype))],
)

record(
    "RepeatInterleaveGrad",
    dtypes=(F32, BF16, F64),
    reference=lambda yGrad, repeats, axis: summed(yGrad, repeats, axis),
    scale=ABS,
    samples=[grad],
)
