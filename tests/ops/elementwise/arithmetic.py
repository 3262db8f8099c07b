import torch

import foothill
from harness import (
    BF16,
    BOOL,
    C64,
    C128,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    INTS,
    SPECIAL,
    U8,
    Out,
    T,
    call,
    data,
    forms,
    opinfo,
    record,
)
from ops.elementwise._samples import FLOATING, INTEGRAL, binary_samples, unary_samples

BEYOND_DOUBLE = 2**53 + 1


def magnitudes(self, other, alpha):
    return abs(self * 1.0) + abs(other * 1.0 * alpha)


def combined(function):
    """PyTorch multiplies by a complex 1, which makes NaN beside an infinite part."""

    def reference(self, other, alpha):
        if alpha != 1 or not (self.is_complex() and torch.is_tensor(other) and other.is_complex()):
            return function(self, other, alpha=alpha)
        return torch.complex(function(self.real, other.real), function(self.imag, other.imag))

    return reference


for name, function in {"Add": torch.add, "Sub": torch.sub}.items():
    sign = 1 if name == "Add" else -1
    options = {
        "inplace": True,
        "reference": combined(function),
        "scale": magnitudes,
    }
    record(
        name,
        alias="self other",
        foreach=f"Foreach{name}ListV2 Foreach{name}List",
        samples=[
            *binary_samples(1),
            opinfo(name.lower(), lambda x, y, alpha=1: call(x, y, alpha)),
            lambda n, alpha=(-3, 0, 2): call(T(n), T(n), alpha).on(*INTS),
            lambda n, alpha=(-0.3, 0, 2): call(T(n), T(n), alpha).on(*FLOATING),
            lambda n: call(T(n, values=SPECIAL), T(n, values=SPECIAL), 1),
            lambda n: call(T(n), T(n), 0.5 - 2j).on(C64, C128),
            lambda n: call(T(n, dtype=F32), T(n), 1).on(C64, C128),
            lambda n: call(T(n), T(n), 1, out=Out(dtype=C128)).on(F32, I32),
            call(T(3), T(3), 1j).on(F32).rejected("real"),
            call(T(3), T(3), 1, out=Out(dtype=F32)).on(C64).rejected("COMPLEX64"),
            lambda n: call(T(n, dtype=I32), T(n), 1).on(*FLOATING),
            lambda n: call(T(n, dtype=F16), T(n, dtype=BF16), 1, out=Out(dtype=F32)),
            call(data([BEYOND_DOUBLE]), data([2 * sign]), 1).on(I64).gives([BEYOND_DOUBLE + 2]),
            # INT8 wraps before it is widened for `out`; INT8 with UINT8 promotes to INT16.
            call(data([100], I8), data([100 * sign], I8), 1, out=Out(dtype=I32)).gives([-56]),
            call(data([200], U8), data([100 * sign], I8), 1, out=Out(dtype=F32)).gives([300]),
            call(T(3), T(3), 0.5).on(I32).rejected("alpha"),
            call(T(3, dtype=I32), T(3, dtype=F32), 1, out=Out(dtype=I32)).rejected("INT32"),
            call(T(3), T(2, 3), 1, out=Out(3)).rejected("shape"),
        ],
        **options,
    )
    record(
        f"{name}s",
        alias="self",
        foreach=forms(" ".join(f"Foreach{name}Scalar{s}" for s in ("", "V2", "List")), alpha=1),
        samples=[
            *unary_samples(True if name == "Add" else 3, 1),
            lambda n: call(T(n), 0.7, -1.5).on(*FLOATING),
            lambda n, alpha=(1, 2 - 1j): call(T(n), 0.25 + 3j, alpha).on(C64, C128),
            lambda n: call(T(n), 2 - 0.5j, 1, out=Out(dtype=C64)).on(F32, F16, I32),
            call(data([1.0], F64), 0.1 + 0.3j, 1, out=Out(dtype=C128)).judged(ulps=0),
            lambda n: call(T(n), 0.5, 2, out=Out(dtype=F32)).on(*INTS),
            call(data([1]), BEYOND_DOUBLE * sign, 1).on(I64).gives([BEYOND_DOUBLE + 1]),
            call(T(3), 0.5, 1).on(I32).rejected("INT32"),
        ],
        **options,
    )

record(
    "Mul",
    foreach="ForeachMulList",
    inplace=True,
    alias="self other",
    reference=lambda self, other: self * other,
    samples=[
        *binary_samples(),
        lambda n: call(T(n, values=SPECIAL), T(n, values=SPECIAL)).on(*FLOATING, *INTEGRAL),
        lambda m, n: call(T(m, n, dtype=F32), T(n)).on(C64, C128),
        lambda n: call(T(n), T(n, dtype=BOOL)),
        # A tensor of rank 0 does not widen one of its own kind.
        call(data([100], I8), data(3, I64), out=Out(dtype=I32)).gives([44]),
        call(T(3, dtype=I8), T(3, dtype=I8), out=Out(dtype=BOOL)).rejected("BOOL"),
    ],
)

record(
    "Muls",
    inplace=True,
    foreach="ForeachMulScalarV2 ForeachMulScalar ForeachMulScalarList",
    alias="self",
    reference=lambda self, other: self * other,
    samples=[
        *unary_samples(True),
        lambda n: call(T(n), -3).on(*INTS),
        lambda n: call(T(n), 0.1).on(*FLOATING),
        lambda n: call(T(n), 0.1 - 2j).on(C64, C128),
        # The scalar is not rounded to FLOAT16, in which it would be infinite.
        call(data([2.0**-10], F16), 2.0**20, out=Out(dtype=F16)).gives([1024]),
    ],
)

record(
    "Div",
    foreach="ForeachDivList",
    inplace=True,
    alias="self other",
    dtypes=FLOATING,
    reference=lambda self, other: self.to(torch.promote_types(self.dtype, F64)) / other,
    peer=torch.div,
    samples=[
        *binary_samples(),
        lambda n: call(T(n, values=SPECIAL), T(n, values=SPECIAL)),
        lambda n: call(T(n), T(n, values=(-2, 3)), out=Out(dtype=F32)).on(*INTEGRAL),
        call(T(3), T(3, dtype=F32)).on(I32).rejected("INT32"),
        call(data([-7, 2**31 - 1]), data([2, 1]), out=Out(dtype=torch.int64))
        .on(I32)
        .gives([-3, 2**31 - 1]),
        lambda n: call(T(n), T(n)).on(C64, C128),
        call(data([3e38 + 1e38j, 1e-30j], C64), data([2e38 - 3e38j, 1e-32], C64)).on(C64),
    ],
)

record(
    "Divs",
    foreach="ForeachDivScalarList ForeachDivScalar ForeachDivScalarV2",
    alias="self",
    dtypes=FLOATING,
    reference=lambda self, other: self.double() / other,
    peer=torch.div,
    samples=[
        *unary_samples(3),
        lambda n: call(T(n), 0),
        lambda n: call(T(n), 7, out=Out(dtype=F32)).on(*INTEGRAL),
    ],
)

record(
    "InplaceDivs",
    dtypes=FLOATING,
    reference=lambda selfRef, other: selfRef.div(
        other, rounding_mode="trunc" if selfRef.dtype == torch.int64 else None
    ),
    peer=lambda selfRef, other: selfRef.div_(other),
    samples=[
        lambda m, n: call(T(m, n), 3),
        lambda n, other=(3, 0): call(T(n, values=SPECIAL), other),
        call(T(()), 3),
        lambda n: call(T(n), 2 - 1j).on(C64),
        lambda n, other=(4, -3): call(T(n), other).on(I8, I32, torch.int64),
        call(data([-7, 2**62 + 3]), 2).on(torch.int64).gives([-3, 2**61 + 1]),
        call(T(3), 2.5).on(I32).rejected("INT32"),
    ],
)

record(
    "Ger",
    reference=lambda self, vec2: self[:, None] * vec2,
    samples=[
        lambda m, n: call(T(m), T(n)),
        lambda m, n: call(T(m, dtype=I32), T(n)).on(F32, F64),
        call(T(2), T(3), out=Out(3, 2)).rejected("shape"),
    ],
    big=call(T(600), T(700)),
)


def test_outputs_that_bypass_the_caches():
    """Large enough to be streamed: from aligned and unaligned starts."""
    count = 4_300_003
    for dtype, start in ((F32, 0), (F16, 0), (F32, 1), (BF16, 3)):
        x, y = (torch.randn(count).to(dtype) for _ in range(2))
        for alpha in (1, 2):
            padded = torch.zeros(count + 64, dtype=dtype)
            out = padded[start : start + count]
            foothill.ops.Add(x, y, alpha, out)
            assert torch.equal(out, (x.float() + alpha * y.float()).to(dtype))
            assert not padded[:start].any() and not padded[start + count :].any()
