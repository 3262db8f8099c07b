import math

import torch

from harness import ABS, F16, F32, F64, I32, I64, U8, Out, T, call, data, record

record(
    "Bincount",
    dtypes=(I64, I32, U8),
    reference=lambda self, weights, minlength: self.bincount(weights, minlength),
    out_dtype=I64,
    scale=ABS,
    samples=[
        lambda n: call(T(n, values=(0, 100)), None, 3),
        call(T(50, values=(0, 9)), T(50, dtype=F32), 20, out=Out(dtype=F32)),
        call(T(50, values=(0, 9)), T(50, dtype=I32), 0, out=Out(dtype=F64)),
        call(data([0, 3]), None, 0, out=Out(3)).on(I64).faults("self holds 3"),
        call(data([0]), None, 4, out=Out(3)).on(I64).rejected("at least 4"),
    ],
)

record(
    "Histc",
    dtypes=(F32, F16, F64, I32),
    reference=lambda self, bins, min, max: self.double().histc(bins, min, max),
    peer=lambda self, bins, min, max: self.histc(bins, min, max),
    ulps=0,
    samples=[
        lambda m, n: call(T(m, n, values=lambda shape: torch.randint(-90, 90, shape)), 64, -64, 64),
        call(data([0, 1, 4, math.nan, -math.inf]), 4, 0, 4).on(F32).gives([1, 1, 0, 1]),
        call(data([-3e38, 3e38]), 2, -3.1e38, 3.1e38).on(F32).gives([1, 1]),
        call(T(3), 4, 1, 1, out=Out(4)).on(F32).rejected("not empty"),
    ],
)
