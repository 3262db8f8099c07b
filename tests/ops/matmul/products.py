import ctypes

import pytest
import torch

from foothill.capi import api
from harness import (
    ABS,
    BF16,
    C64,
    C128,
    F16,
    F32,
    F64,
    I32,
    I64,
    INVALID,
    U8,
    Out,
    T,
    call,
    data,
    opinfo,
    record,
)

NZ = 29  # ACL_FORMAT_FRACTAL_NZ


def weight(k, n, **options):
    """Contiguous along K, as a linear layer stores it."""
    return T(k, n, order=(1, 0), **options)


def rows(m, k, **options):
    return T(m, k, order=(0, 1), **options)


record(
    "Mm",
    dtypes=(F32, F16, BF16),
    reference=lambda self, mat2: self @ mat2,
    scale=ABS,
    samples=[
        lambda m, k, n, math=(0, 1, 2): call(T(m, k), T(k, n), math),
        lambda k, n, m=(1, 2, 3, 4, 7, 16, 17): call(rows(m, k, dtype=F32), weight(k, n), 2),
        lambda k, n, m=(1, 5): call(T(m, 16 + k), weight(16 + k, n), out=Out(order=(0, 1))),
        lambda m, k, n=(1, 3): call(rows(m, 16 + k), T(16 + k, n), out=Out(order=(1, 0))),
        call(rows(1, 576, dtype=F32), weight(576, 200), 2, out=Out(dtype=F32)),
        call(T(2, 16), T(16, 16, format=NZ)).rejected("format"),
        call(data([[1, 2], [3, 4]]), data([[5, 6], [7, 8]])).gives([[19, 22], [43, 50]]),
        call(T(2, 3), T(4, 5)).rejected("inner sizes"),
        call(T(2, 3), T(3, 5), out=Out(2, 4)).rejected("out"),
        call(T(2, 3), T(3, 5), 5).rejected("cubeMathType"),
    ],
    big=call(rows(3, 300), weight(300, 1001), out=Out(order=(0, 1))),
)

record(
    "BatchMatMul",
    dtypes=(F32, F16, BF16),
    reference=lambda self, mat2: self @ mat2,
    scale=ABS,
    samples=[
        lambda b, m, k, n: call(T(b, m, k), T(b, k, n)),
        lambda b, m, k, n: call(T(1, m, k), T(b, k, n)),
        lambda b, m, k, n: call(T(b, m, k), T(1, k, n)),
        call(T(2, 3, 4), T(3, 4, 5)).rejected("batch axes"),
    ],
    big=call(T(7, 2, 100), T(7, 100, 400, order=(0, 2, 1)), out=Out(order=(0, 1, 2))),
)

record(
    "Matmul",
    dtypes=(F32, F16, BF16),
    reference=lambda self, mat2: torch.matmul(self, mat2),
    scale=ABS,
    samples=[
        opinfo("matmul"),
        lambda b, m, k, n: call(T(b, m, k), T(k, n)),
        lambda a, b, m, k, n: call(T(a, 1, m, k), T(b, k, n)),
        lambda k: call(T(k), T(k)),
        lambda b, k, n: call(T(k), T(b, k, n)),
        lambda b, m, k: call(T(b, m, k), T(k)),
        # Grouped query heads against a cache of keys.
        lambda length, m=(1, 2, 9): call(
            T(1, 2, 3, m, 32, dtype=F32),
            T(1, 2, 1, 32, length, order=(0, 4, 1, 2, 3)),
            1,
            out=Out(dtype=F32),
        ).on(F16, BF16),
        call(T(2, 1, 2, 1, 2, 1, 3, 4), T(2, 1, 2, 1, 2, 4, 5)),
        call(T(2, 1, 2, 1, 2, 1, 3, 4), T(2, 1, 2, 1, 2, 4, 5)).on(F64, I64, C64, C128),
        call(T(2, 150, 190), T(190, 160)).on(I32),
        call(T(3, 9), T(9)).on(U8),
        call(T(3), T(4)).rejected("inner sizes"),
    ],
)

record(
    "Mv",
    dtypes=(F32, F16, BF16),
    reference=lambda self, vec: self @ vec,
    scale=ABS,
    samples=[
        lambda m, k: call(T(m, k), T(k)),
        call(T(2, 3), T(2)).rejected("inner sizes"),
    ],
)

record(
    "TransMatmulWeight",
    reference=lambda weight: weight,
    timed="it has no work to do",
    ulps=0,
    samples=[lambda k, n: call(T(k, n))],
)


def int64s(*values):
    return (ctypes.c_int64 * len(values))(*values)


def test_a_weight_under_the_nz_label_is_read_through_its_strides():
    acl = api()
    x, w, out = (
        torch.tensor([[1.0, 2.0]]),
        torch.tensor([[3.0, 4.0], [5.0, 6.0]]).T,
        torch.zeros(1, 2),
    )

    def describe(tensor, format):
        view = int64s(*tensor.shape), 2, acl.ACL_FLOAT, int64s(*tensor.stride()), 0, format
        return acl.aclCreateTensor(*view, int64s(tensor.numel()), 1, tensor.data_ptr())

    tensors = describe(x, acl.ACL_FORMAT_ND), describe(w, NZ), describe(out, acl.ACL_FORMAT_ND)
    size, executor = ctypes.c_uint64(), ctypes.c_void_p()
    assert acl.aclrtSetDevice(0) == 0
    assert acl.aclnnMmGetWorkspaceSize(*tensors, 2, ctypes.byref(size), ctypes.byref(executor)) == 0
    assert acl.aclnnMm(None, 0, executor, None) == acl.aclrtSynchronizeStream(None) == 0
    for tensor in tensors:
        acl.aclDestroyTensor(tensor)
    assert out.tolist() == [[11, 17]]


@pytest.mark.parametrize(
    ("shape", "dtype", "status", "expected"),
    [
        ((5, 7), "FLOAT16", 0, 70),
        ((5, 7), "FLOAT", 0, 140),
        ((5, 0), "FLOAT", 0, 0),
        ((5, -1), "FLOAT", INVALID, 1),
        ((2**40, 2**40), "FLOAT", INVALID, 1),
        ((5, 7), "BOOL", INVALID, 1),
    ],
)
def test_a_weight_needs_no_padding(shape, dtype, status, expected):
    acl, size = api(), ctypes.c_uint64(1)
    sizes = acl.aclCreateIntArray(int64s(*shape), len(shape))
    got = acl.aclnnCalculateMatmulWeightSizeV2(
        sizes, getattr(acl, f"ACL_{dtype}"), ctypes.byref(size)
    )
    acl.aclDestroyIntArray(sizes)
    assert (got, size.value) == (status, expected)
