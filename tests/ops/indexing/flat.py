import numpy as np
import torch

from harness import BF16, BOOL, C64, F32, I32, I64, U8, Out, T, call, data, record
from ops.indexing._samples import mask, places

DTYPES = (F32, BF16, I64, C64)


def put(selfRef, index, source, accumulate):
    result, keys, values = (x.flatten().numpy() for x in (selfRef, index, source))
    np.add.at(result, keys, values) if accumulate else result.put(keys, values)
    return torch.from_numpy(result).reshape(selfRef.shape)


record(
    "Take",
    dtypes=DTYPES,
    reference=lambda self, index: self.take(index),
    ulps=0,
    samples=[
        lambda m, n: call(T(90, 70), places(m, n, within=6300, wraps=True)),
        call(T(), places(within=1, dtype=I32)),
        call(T(2, 3), data([6], I64), out=Out(1)).on(F32).faults("index holds 6"),
    ],
)

record(
    "InplacePut",
    dtypes=DTYPES,
    reference=put,
    peer=torch.Tensor.put_,
    scale=10,
    samples=[
        lambda m, n, accumulate=(False, True): call(
            T(90, 70), places(m, n, within=6300, wraps=True), T(n, m), accumulate
        ),
        call(T(2), places(9, within=2), T(9), True),
        call(T(3), places(2, within=3), T(3)).on(F32).rejected("the size of source is 3"),
    ],
)

record(
    "InplaceMaskedScatter",
    dtypes=DTYPES,
    reference=lambda selfRef, mask, source: selfRef.masked_scatter(mask != 0, source),
    peer=torch.Tensor.masked_scatter_,
    ulps=0,
    samples=[
        lambda m, n: call(T(m, n), mask(m, n), T(m, n)),
        call(T(3, 5, 7), mask(3, 5, 1, true=4), T(30)),
        call(T(3, 5), T(5, dtype=U8, values=(0, 3)), T(15)).on(F32),
        call(T(), data(True, BOOL), T(1)).on(F32),
        call(T(4), mask(4, true=0), T(0)).on(F32),
        call(T(4), mask(4, true=3), T(2)).on(F32).faults("source has fewer elements"),
    ],
)
