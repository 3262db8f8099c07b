"""Describes the memory of NumPy arrays and DLPack exporters, without copying it."""

import ctypes
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias

from ._dtypes import DType

_ACL_FORMAT_ND = 2


@dataclass(frozen=True)
class Tensor:
    """A strided view of memory: the arguments of aclCreateTensor.

    Operators take arrays directly. Make a Tensor for what an array cannot express, such as device
    memory or packed INT4. Strides and the offset count elements; `owner` keeps the memory alive.
    """

    address: int
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    format: int = _ACL_FORMAT_ND
    writable: bool = True
    owner: object = field(default=None, repr=False, compare=False)


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...


TensorLike: TypeAlias = Tensor | SupportsDLPack


def as_tensor(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    # NumPy's own DLPack export refuses the types of ml_dtypes.
    if hasattr(value, "__array_interface__"):
        return _from_numpy(value)
    if hasattr(value, "__dlpack__"):
        return _from_torch(value) if hasattr(value, "resolve_neg") else _from_dlpack(value)
    raise TypeError(f"expected a NumPy array or a PyTorch tensor, got {type(value).__name__}")


def _from_torch(tensor: Any) -> Tensor:
    """A lazy negation or conjugate is not in its memory, so it becomes a copy that is only read."""
    plain = tensor.detach()
    resolved = plain.resolve_conj().resolve_neg()
    return replace(_from_dlpack(resolved), writable=resolved is plain)


def _from_numpy(array: Any) -> Tensor:
    if hasattr(array, "harden_mask"):
        raise TypeError("a masked array's mask would be ignored; pass its `filled()` or `data`")
    dtype = DType.of(array.dtype)
    if dtype == DType.int4:
        raise TypeError("NumPy keeps one int4 in each byte; pack them in pairs and make a Tensor")
    if any(stride % array.itemsize for stride in array.strides):
        raise ValueError(f"the strides {array.strides} are not whole elements of {array.dtype}")
    address, read_only = array.__array_interface__["data"]
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return Tensor(address, dtype, array.shape, strides, writable=not read_only, owner=array)


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
        ("type_bits", ctypes.c_uint8),
        ("type_lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _DLVersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _DLTensor),
    )


_DLPACK_HOST_DEVICES = (1, 3, 11)  # plain, and pinned for CUDA or for ROCm
_DLPACK_READ_ONLY = 1
_DLPACK_TYPE_NAMES = {
    0: "int{bits}",
    1: "uint{bits}",
    2: "float{bits}",
    4: "bfloat{bits}",
    5: "complex{bits}",
    6: "bool",
    10: "float8_e4m3fn",
    12: "float8_e5m2",
    14: "float8_e8m0fnu",
}
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


def _from_dlpack(exporter: Any) -> Tensor:
    if exporter.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES:
        raise ValueError("the tensor is not in CPU memory")
    # The capsule is borrowed, not consumed: it releases the tensor when it is itself collected.
    try:
        capsule = exporter.__dlpack__(max_version=(1, 0))
    except TypeError:  # from an exporter older than DLPack 1.0
        capsule = exporter.__dlpack__()
    kind = _capsule_name(capsule)
    if kind == b"dltensor":
        view, writable = _DLTensor.from_address(_open_capsule(capsule, kind)), True
    else:
        versioned = _DLVersionedTensor.from_address(_open_capsule(capsule, b"dltensor_versioned"))
        view, writable = versioned.tensor, not versioned.flags & _DLPACK_READ_ONLY
    name = _DLPACK_TYPE_NAMES.get(view.type_code, f"DLPack type {view.type_code}")
    dtype = DType.of(name.format(bits=view.type_bits))
    shape = tuple(view.shape[: view.rank])
    strides = tuple(view.strides[: view.rank]) if view.strides else dense_strides(shape)
    return Tensor(
        view.data + view.byte_offset, dtype, shape, strides, writable=writable, owner=capsule
    )


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return tuple(strides)
