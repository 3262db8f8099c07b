"""Short names for PyTorch's dtypes, and conversions between their values and raw elements."""

from functools import cache

import numpy as np
import torch

F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
E4M3, E5M2, E8M0 = torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e8m0fnu
INT4, I8, I16, I32, I64 = torch.int4, torch.int8, torch.int16, torch.int32, torch.int64
U8, U16, U32, U64 = torch.uint8, torch.uint16, torch.uint32, torch.uint64
C32, C64, C128 = torch.complex32, torch.complex64, torch.complex128
BOOL = torch.bool

FLOATS = (F32, F16, BF16)
INTS = (I8, U8, I16, I32, I64)


def torch_dtype(dtype):
    """From a foothill.DType."""
    return getattr(torch, dtype.name)


def torch_dtypes(dtypes):
    """Those that PyTorch has."""
    return [torch_dtype(dtype) for dtype in dtypes if hasattr(torch, dtype.name)]


def dtype_name(dtype):
    return str(dtype).removeprefix("torch.")


def wide_dtype(dtype):
    """The type in which a reference sees values of this one."""
    if dtype.is_complex:
        return C128
    return F64 if dtype.is_floating_point else BOOL if dtype == BOOL else I64


@cache
def element_type(dtype):
    """A NumPy type of the same width, which copies every bit. INT4 takes a byte until packed."""
    return np.dtype(f"u{dtype.itemsize}" if dtype.itemsize <= 8 else f"V{dtype.itemsize}")


def encode(values, dtype):
    """Rounds or wraps the values to `dtype`, and returns the raw elements."""
    narrow = values.to(I8) & 0xF if dtype == INT4 else values.to(dtype)
    flat = torch.empty(narrow.numel(), dtype=narrow.dtype).copy_(narrow.reshape(-1))
    return flat.view(U8).numpy().view(element_type(dtype)).reshape(values.shape)


def decode(elements, dtype):
    raw = torch.from_numpy(elements.flatten().view(np.uint8))
    if raw.numel() == 0:
        return torch.empty(elements.shape, dtype=wide_dtype(dtype))
    values = (raw.view(I8) << 4) >> 4 if dtype == INT4 else raw.view(dtype)
    return values.to(wide_dtype(dtype)).reshape(elements.shape)


def rounded(values, dtype):
    """What is left of the values after a trip through `dtype`."""
    return decode(encode(values, dtype), dtype)
