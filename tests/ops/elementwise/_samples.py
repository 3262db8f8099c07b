"""Dtype groups and samples that the elementwise records share."""

from harness import BF16, BOOL, C64, C128, F16, F32, F64, I8, I64, INTS, SPECIAL, Out, T, call, data

FLOATING = (F32, F16, BF16, F64)
NUMBERS = FLOATING + INTS
INTEGRAL = (*INTS, BOOL)
COMPLEX = (C64, C128)
# One for each working type. The records of Add, Abs and Cast try every dtype and layout.
WORKING_FLOATS = (F32, BF16, F64)
WORKING = (*WORKING_FLOATS, I8, I64)


def unary_samples(*scalars):
    return [
        lambda m, n: call(T(m, n), *scalars),
        lambda n: call(T(n, values=SPECIAL), *scalars),
        lambda a, b, c: call(T(a, 2, b, c), *scalars).on(F32),
        lambda n: call(T(n, dtype=F16), *scalars, out=Out(dtype=F32)),
        call(T(()), *scalars),
        call(T(2, 3), *scalars, out=Out(3, 2)).rejected("shape"),
    ]


def binary_samples(*scalars):
    """Every way in which two operands can broadcast."""
    return [
        lambda m, n: call(T(m, n), T(m, n), *scalars),
        lambda m, n: call(T(m, n), T(n), *scalars),
        lambda m, n: call(T(m, n), T(m, 1), *scalars),
        lambda a, b, c: call(T(a, 1, c), T(b, 1), *scalars).on(F32, F16),
        lambda n: call(T(n), T(()), *scalars),
        call(T(5, 67), T(5, 1), *scalars),
        lambda n: call(T(n, dtype=F32), T(n, dtype=F16), *scalars),
        call(T(2, 1, 2, 1, 2, 1, 2, 3), T(2, 2, 1, 2, 1, 2, 1, 3), *scalars).on(F32),
        call(T(2, 3), T(4), *scalars).rejected("broadcast"),
    ]


def every_pair(values, dtype=None):
    """Two arguments, which between them hold each pair of the values."""
    return data([[a] for a in values], dtype), data(list(values), dtype)
