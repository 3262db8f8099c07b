import torch

from harness import BOOL, I8, I32, I64, U8, U64, T, call, data, record

DTYPES = (I32, BOOL, U8, I64)

for name in ("And", "Or", "Xor"):
    function = getattr(torch, f"bitwise_{name.lower()}")
    options = {
        "inplace": name != "Or",
        "dtypes": DTYPES,
        "reference": lambda self, other, f=function: f(self, other),
    }
    record(
        f"Bitwise{name}Tensor",
        samples=[lambda n: call(T(n), T(n)), call(T(3, 1), T(9)).on(BOOL, U64)],
        **options,
    )
    record(
        f"Bitwise{name}Scalar",
        samples=[
            lambda n: call(T(n), -6).on(I32, I8, I64),
            call(T(9), True).on(BOOL),
            call(T(2), 0.5).rejected("FLOAT"),
        ],
        **options,
    )

record("BitwiseNot", dtypes=DTYPES, reference=lambda self: ~self, samples=[lambda n: call(T(n))])

SHIFTED = (I32, I8, I64)
BEYOND = data([-1, 32, 64, 100], I32)
record(
    "LeftShift",
    dtypes=SHIFTED,
    reference=lambda self, other: self << other,
    samples=[
        lambda n: call(T(n), T(n, values=(-2, 70))),
        call(data([-5], I32), BEYOND).gives([0] * 4),
    ],
)
record(
    "LeftShifts",
    dtypes=SHIFTED,
    reference=lambda self, other: self << other,
    samples=[lambda n, count=(3, 40): call(T(n), count)],
)
record(
    "RightShift",
    dtypes=SHIFTED,
    reference=lambda self, other: self >> other,
    samples=[
        lambda n: call(T(n), T(n, values=(-2, 70))),
        call(data([-5], I32), BEYOND).gives([-1] * 4),
    ],
)
