import torch

from harness import BF16, F16, F32, F64, I64, Out, T, call, record

record(
    "SplitWithSize",
    dtypes=(F32, F16, I64),
    reference=lambda self, splitSize, dim: list(self.split(splitSize, dim)),
    peer=lambda self, splitSize, dim: list(torch.split_with_sizes_copy(self, splitSize, dim)),
    ulps=0,
    samples=[
        lambda m, n: call(T(m, 2 * n + 1), [n, 0, n + 1], -1),
        call(T(5, 2), [2, 3], 0),
        call(T(5), [2, 2], 0, out=[Out(2), Out(2)]).on(F32).rejected("sum of splitSize is 4"),
    ],
)

record(
    "ChunkCat",
    dtypes=(F32, BF16),
    reference=lambda tensors, dim, numChunks: torch._chunk_cat(tensors, dim, numChunks),
    ulps=0,
    nonzero="m n",
    samples=[
        lambda m, n: call([T(m, n), T(n), T(m + 1, 2, 3)], 0, 4),
        call([T(2, 5, 3), T(2, 1)], 1, 3),
        call([T(7)], 0, 2, out=Out(dtype=F32)).on(BF16),
        call([T(7)], 0, 2, out=Out(2, 3)).on(F32).rejected("expected 4"),
    ],
)


def transform(qkv, qkvBias, numHeads):
    q, k, v = (qkv + qkvBias).unflatten(2, (3, numHeads, -1)).permute(2, 0, 3, 1, 4)
    return q / q.shape[-1] ** 0.5, k, v


record(
    "TransformBiasRescaleQkv",
    dtypes=(F32, F16, F64),
    reference=transform,
    peer=lambda qkv, qkvBias, numHeads: torch._transform_bias_rescale_qkv(qkv, qkvBias, numHeads),
    nonzero="d",
    samples=[
        lambda t, d: call(T(2, t, 12 * d), T(12 * d), 4),
        call(T(1, 2, 9), T(9), 2, **dict.fromkeys(("qOut", "kOut", "vOut"), Out(1, 2, 2, 1)))
        .on(F32)
        .rejected("numHeads"),
    ],
)
