import math

from harness import (
    F16,
    F32,
    F64,
    I32,
    I64,
    SPECIAL,
    Out,
    T,
    call,
    data,
    opinfo,
    record,
)

record(
    "Argsort",
    reference=lambda self, dim, descending: self.argsort(
        dim=dim, descending=descending, stable=True
    ),
    out_dtype=I64,
    samples=[
        opinfo(
            "argsort", lambda x, dim=-1, descending=False, stable=True: call(x, dim, descending)
        ),
        lambda m, n, dim=(0, -1), descending=(False, True): call(T(m, n), dim, descending),
        lambda n=(30, 300), descending=(False, True): call(
            T(3, n, values=SPECIAL), 1, descending
        ).on(F32, F16, F64),
        lambda descending=(False, True): call(
            T(2, 500, values=(-(2**63), 2**63 - 1)), 1, descending
        ).on(I64),
        lambda n=(65_536, 65_537): call(T(3, n), 1, True, out=Out(dtype=I32)).on(F32),
        call(T(), 0, False),
        call(data([0.0, math.nan, -0.0, -1.0, math.inf]), 0, True).on(F32).gives([1, 4, 0, 2, 3]),
        call(data([2**63 - 1, -(2**63), 2**63 - 2]), 0, False).on(I64).gives([1, 2, 0]),
        call(T(2, 3), 0, False, out=Out(3, 2)).rejected("expected [2, 3]"),
    ],
)
