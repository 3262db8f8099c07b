import math

import torch

from harness import BF16, F32, F64, I32, I64, Out, T, call, data, record

DTYPES = (F32, BF16, F64, I32)
NAN = math.nan
HOLED = data([[2, NAN, 1, NAN, 3], [NAN] * 5, [4, 4, 1, 4, 9]])

for name, function in (("Median", torch.median), ("NanMedian", torch.nanmedian)):
    record(
        name,
        dtypes=DTYPES,
        reference=lambda self, function=function: function(self),
        peer=lambda self, function=function: function(self),
        ulps=0,
        nonzero="m n",
        samples=[lambda m, n: call(T(m, n)), call(T()), call(HOLED).on(F32), call(T(0)).on(F32)],
    )
    record(
        name + "Dim",
        dtypes=DTYPES,
        reference=lambda self, dim, keepDim, function=function: tuple(
            function(self, dim, bool(keepDim))
        ),
        out_dtype={"indicesOut": I64},
        ulps=0,
        nonzero="n",
        samples=[
            lambda m, n, keep=(False, True): call(T(m, n), -1, keep),
            call(T(300, 3), 0),
            call(HOLED, 1).on(F32),
            call(T(2, 0), 1, valuesOut=Out(2), indicesOut=Out(2)).on(F32).rejected("on dim is 0"),
        ],
    )
