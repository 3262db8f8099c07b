from harness import (
    ABS,
    BF16,
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I8,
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
from ops.reduction._ranges import far_products, swinging

record(
    "Cumsum",
    dtypes=(F32, F16, F64, I8, I32, I64, C64),
    alias="self",
    reference=lambda self, dim: self.cumsum(dim),
    scale=ABS,
    samples=[
        opinfo("cumsum", lambda x, dim, dtype: call(x, dim, dtype)),
        lambda m, n, dtype, dim=(0, -1): call(T(m, n), dim, dtype),
        lambda n, dtype: call(T(3, 5, n), 1, dtype),
        lambda dtype: call(T(), 0, dtype),
        call(T(2, 50_000, values=(0.1, 0.2)), 1, F32).on(F32),
        call(T(3, 700, 2, order=(0, 1, 2)), 2, F32).on(F32),
        call(T(3, 700), 1, I64, out=Out(dtype=I64)).on(BOOL, I8),
        call(data([2**60, 1, 1]), 0, I64).on(I64).gives([2**60, 2**60 + 1, 2**60 + 2]),
        call(data([1.5, 1.5]), 0, I32, out=Out(dtype=I32)).on(F32).gives([1, 2]),
        call(T(3), 0, F64, out=Out(3)).on(F32).rejected("expected DOUBLE"),
        call(T(3), -2, F32, out=Out(3)).on(F32).rejected("dim is -2"),
    ],
)

record(
    "Cumprod",
    dtypes=(F32, BF16, F64),
    alias="self",
    reference=lambda self, dim: self.cumprod(dim),
    ulps=lambda self, dim: 4 + self.shape[dim] ** 0.5,
    samples=[
        lambda m, n, dtype, dim=(-1, 0): call(T(m, n, values=(0.9, 1.1)), dim, dtype),
        lambda dim=(0, 1): call(T(9, 70, values=(-3, 4)), dim, I64, out=Out(dtype=I64)).on(I8),
        call(T(3, 11), 1, C64).on(C64),
        lambda power=(100, -100), order=((0, 1), (1, 0)): (
            call(T(80, 19, values=swinging(power, 40), order=order), 0, F32)
            .on(F32)
            .judged(reference=far_products)
        ),
        call(data([1e-300, 1e300, 1e300, 1e-300, 0, 1e300]), 0, F64).on(F64),
        call(T(3), 0.0, F32, out=Out(3)).on(F32).rejected("dim has dtype"),
    ],
)

EXTREMES = {
    "dtypes": (F32, F16, F64, I8, I64, BOOL),
    "out_dtype": {"indices": I64},
    "ulps": 0,
    "samples": [
        lambda m, n, dim=(-1, 0): call(T(m, n), dim),
        lambda dim=(0, 1): call(T(9, 30, values=SPECIAL), dim).on(F32),
        call(T(2, 2500, values=(0, 9)), 1, indices=Out(dtype=I32)).on(I64),
        call(T(), 0).on(F32),
        call(T(2, 3), 1, indices=Out(3, 2)).rejected("indices"),
    ],
}

record("Cummax", reference=lambda self, dim: tuple(self.cummax(dim)), **EXTREMES)
record("Cummin", reference=lambda self, dim: tuple(self.cummin(dim)), **EXTREMES)
