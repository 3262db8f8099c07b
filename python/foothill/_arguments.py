"""Turns Python values into the C arguments of an operator, chosen by the declared C type."""

import ctypes
import operator
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from ._dtypes import DType
from ._overlap import Outputs
from ._tensor import Tensor, as_tensor
from .capi import api, recent_error


class Arguments(ExitStack):
    """Owns the descriptors of one call, and the memory that they describe, until it is closed.

    Convert the written arguments first, so that an input that shares their memory is noticed.
    """

    def __init__(self) -> None:
        super().__init__()
        self._tensors: list[Tensor] = []
        self._outputs = Outputs()
        self.uses_host_arrays = False

    def convert(self, c_type: str, value: Any, *, written: bool = False) -> Any:
        if value is None and c_type.endswith("*"):
            return None
        if c_type == "aclTensor*":
            return self._owned(self._tensor(value, written), api().aclDestroyTensor)
        if c_type == "aclTensorList*":
            return self._list("Tensor", value, lambda member: self._tensor(member, written))
        if c_type == "aclScalarList*":
            return self._list("Scalar", value, _scalar)
        if c_type == "aclScalar*":
            return self._owned(_scalar(value), api().aclDestroyScalar)
        if c_type in _ARRAYS:
            return self._array(_ARRAYS[c_type], value)
        if c_type == "char*":
            return str.encode(value)
        if c_type == "aclDataType":
            return value if isinstance(value, int) else DType.of(value)
        return _number(api().ctype(c_type), value)

    def _owned(self, handle: int | None, destroy: Callable[[int], int]) -> int:
        self.callback(destroy, created := _created(handle))
        return created

    def _tensor(self, value: Any, written: bool) -> int:
        tensor = as_tensor(value)
        if written and not tensor.writable:
            raise ValueError("the array is read-only or a lazy view, but the operator writes to it")
        rank = len(tensor.shape)
        if len(tensor.strides) != rank:
            raise ValueError(f"shape {tensor.shape} and strides {tensor.strides} differ in length")
        if tensor is not value:
            self.uses_host_arrays = True
            tensor = self._outputs.add(tensor) if written else self._outputs.apart(tensor)
        self._tensors.append(tensor)
        shape = (ctypes.c_int64 * rank)(*tensor.shape)
        strides = (ctypes.c_int64 * rank)(*tensor.strides)
        view = (shape, rank, tensor.dtype, strides, tensor.offset, tensor.format)
        return _created(api().aclCreateTensor(*view, shape, rank, tensor.address))

    def _list(self, kind: str, values: Any, create: Callable[[Any], int]) -> int:
        if not isinstance(values, list | tuple):
            raise TypeError(f"expected a list of {kind.lower()}s, got {type(values).__name__}")
        with Arguments() as loose:
            destroy = getattr(api(), f"aclDestroy{kind}")
            members = [v if v is None else loose._owned(create(v), destroy) for v in values]
            array = (ctypes.c_void_p * len(members))(*members)
            handle = getattr(api(), f"aclCreate{kind}List")(array, len(members))
            owned = self._owned(handle, getattr(api(), f"aclDestroy{kind}List"))
            loose.pop_all()  # The list now owns its members.
        return owned

    def _array(self, kind: "_ArrayKind", values: Any) -> int:
        elements = [_number(kind.element, value) for value in values]
        create = getattr(api(), f"aclCreate{kind.name}")
        handle = create((kind.element * len(elements))(*elements), len(elements))
        return self._owned(handle, getattr(api(), f"aclDestroy{kind.name}"))


class _ArrayKind(NamedTuple):
    name: str
    element: Any


_ARRAYS = {
    "aclIntArray*": _ArrayKind("IntArray", ctypes.c_int64),
    "aclFloatArray*": _ArrayKind("FloatArray", ctypes.c_float),
    "aclBoolArray*": _ArrayKind("BoolArray", ctypes.c_bool),
}


def _created(handle: int | None) -> int:
    if handle is None:
        raise recent_error(api().ACLNN_ERR_PARAM_INVALID)
    return handle


def _number(ctype: Any, value: Any) -> Any:
    if ctype in (ctypes.c_float, ctypes.c_double, ctypes.c_bool):
        return ctype(value)
    converted = ctype(operator.index(value))
    if converted.value != value:  # ctypes would wrap it silently.
        raise OverflowError(f"{value} does not fit in {8 * ctypes.sizeof(ctype)} bits")
    return converted


def _scalar(value: Any) -> Any:
    """NumPy scalars and tensors of rank 0 keep their dtype; Python numbers take the widest."""
    if hasattr(value, "dtype"):
        tensor = as_tensor(value.__array__() if hasattr(value, "__array_interface__") else value)
        if tensor.shape:
            raise TypeError(f"expected a scalar, got a tensor of shape {tensor.shape}")
        return api().aclCreateScalar(tensor.address, tensor.dtype)
    storage: Any
    if isinstance(value, bool):
        storage, dtype = ctypes.c_bool(value), DType.bool
    elif isinstance(value, int) and value < 2**63:
        storage, dtype = _number(ctypes.c_int64, value), DType.int64
    elif isinstance(value, int):
        storage, dtype = _number(ctypes.c_uint64, value), DType.uint64
    elif isinstance(value, float):
        storage, dtype = ctypes.c_double(value), DType.float64
    elif isinstance(value, complex):
        storage, dtype = (ctypes.c_double * 2)(value.real, value.imag), DType.complex128
    else:
        raise TypeError(f"expected a number, got {type(value).__name__}")
    return api().aclCreateScalar(ctypes.byref(storage), dtype)
