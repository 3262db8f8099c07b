import torch

from harness import C64, E4M3, F16, F32, F64, U8, Out, T, call, data, record

WIDTHS = (U8, F16, F32, F64)

record(
    "ConstantPadNd",
    reference=lambda self, pad, value: torch.constant_pad_nd(self, pad, value),
    ulps=0,
    dtypes=(*WIDTHS, C64),
    timed=lambda m, n: call(T(m, n), [1, 1, 1, 1], 7),
    samples=[
        lambda m, n, pad=([], [1, 2], [0, 3, 2, 0], [1, 1, 1, 1]): call(T(m, n), pad, 7),
        lambda pad=([-1, 2, 1, -2], [-2, -1], [-5, 3], [2, -5]): call(T(4, 5), pad, -0.5).on(F32),
        call(data([1, 2]), [1, 2], 9).on(F32).gives([9, 1, 2, 9, 9]),
        call(data([1]), [0, 1], 1e6).on(E4M3).gives([1, 448]),
        call(data([1]), [0, 1], -torch.inf).on(E4M3).gives([1, -448]),
        call(T(3), [1], 0).on(F32).rejected("pad has 1 entries"),
        call(T(3), [1, 1, 1, 1], 0).on(F32).rejected("at most 2"),
        call(T(3), [-2, -2], 0).on(F32).rejected("pad holds (-2, -2)"),
        call(T(3), [2**63 - 1, 1], 0, out=Out(3)).on(F32).rejected("overflow"),
        call(T(3), [1, 1], 0, out=Out(4)).on(F32).rejected("expected [5]"),
    ],
)
