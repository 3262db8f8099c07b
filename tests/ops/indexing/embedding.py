import torch
from harness import ABS, BF16, F32, I32, I64, Out, T, call, data, record
from ops.indexing._samples import places

ROWS = {"order": (0, 1)}

record(
    "EmbeddingDenseBackward",
    reference=lambda grad, indices, numWeights, paddingIdx, scaleGradByFreq: (
        torch.ops.aten.embedding_dense_backward(
            grad, indices, numWeights, paddingIdx, scaleGradByFreq
        )
    ),
    ulps=8,
    scale=ABS,
    samples=[
        lambda i, n: call(T(i, n), places(i, within=500), 500, -1, False),
        lambda scales=(False, True): call(
            T(3, 9, 181), places(3, 9, within=7, dtype=I32), 7, 2, scales
        ),
        call(T(5, 4200, **ROWS), places(5, within=3), 3, -1, False, out=Out(**ROWS)).on(F32),
        call(T(4), places(within=3), 3, -1, False).on(F32),
        # BF16 cannot hold 257, so this fails if each sum is rounded.
        call(data([[256], [1], [1]]), data([0, 0, 0], I64), 1, -1).on(BF16).gives([[258]]),
        call(T(2, 4), data([0, 3], I64), 3, -1, out=Out(3, 4)).faults("holds 3 at position 1"),
        call(T(2, 4), places(3, within=3), 3, -1, out=Out(3, 4)).rejected("indices has shape"),
    ],
)
