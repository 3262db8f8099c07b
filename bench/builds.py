"""Any build of Foothill, through its C interface alone, so that a process can hold several.

The Python package serves one toolkit, which must be of its own version.
"""

import ctypes
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import foothill
from foothill import DType

from .loop import loop
from .timing import Repeater

_ARRAY_ELEMENTS: dict[str, Any] = {
    "IntArray": c_int64,
    "FloatArray": ctypes.c_float,
    "BoolArray": ctypes.c_bool,
}
_SCALARS: dict[type, tuple[Any, DType]] = {
    bool: (ctypes.c_bool, DType.bool),
    int: (c_int64, DType.int64),
    float: (ctypes.c_double, DType.float64),
    complex: (lambda z: (ctypes.c_double * 2)(z.real, z.imag), DType.complex128),
}


class Build:
    def __init__(self, library: Path) -> None:
        self._path, self._library = library, ctypes.CDLL(str(library))
        self._library.aclGetRecentErrMsg.restype = ctypes.c_char_p

    def has(self, operator: str) -> bool:
        return hasattr(self._library, f"aclnn{operator}")

    def route(self, name: str, arguments: Sequence[Any], cleanup: ExitStack) -> Repeater:
        """Starts the runtime afresh. Tensors are given as `foothill.Tensor`."""
        stream = c_void_p()
        self._check(self._library.aclInit(None))
        cleanup.callback(self._library.aclFinalize)
        self._check(self._library.aclrtSetDevice(0))
        self._check(self._library.aclrtCreateStream(ctypes.byref(stream)))
        cleanup.callback(self._library.aclrtDestroyStream, stream)
        operator: foothill.Operator = getattr(foothill.ops, name)
        pairs = zip(operator.parameters, arguments, strict=True)
        converted = [self._convert(p.c_type, value, cleanup) for p, value in pairs]
        repeat = loop(self._library, operator, converted, stream)
        return lambda count: self._check(repeat(count))

    def _convert(self, c_type: str, value: Any, cleanup: ExitStack) -> Any:
        if c_type == "aclDataType":
            return value if isinstance(value, int) else DType.of(value)
        if value is None or not c_type.endswith("*"):
            return value
        if c_type == "char*":
            return value.encode()
        kind = c_type.removeprefix("acl").removesuffix("*")
        descriptor = self._create(kind, value)
        cleanup.callback(getattr(self._library, f"aclDestroy{kind}"), descriptor)
        return descriptor

    def _create(self, kind: str, value: Any) -> c_void_p:
        arguments: tuple[Any, ...]
        if kind == "Tensor":
            shape, strides = _array(c_int64, value.shape), _array(c_int64, value.strides)[0]
            view = (*shape, value.dtype, strides, c_int64(value.offset), value.format)
            arguments = (*view, *shape, c_void_p(value.address))
        elif kind == "Scalar":
            number = value.item() if hasattr(value, "item") else value
            storage, dtype = _SCALARS[type(number)]
            arguments = (ctypes.byref(storage(number)), dtype)
        elif kind.endswith("List"):
            arguments = _array(c_void_p, [self._create(kind[:-4], member) for member in value])
        else:
            arguments = _array(_ARRAY_ELEMENTS[kind], value)
        create = getattr(self._library, f"aclCreate{kind}")
        create.restype = c_void_p
        return c_void_p(create(*arguments))

    def _check(self, status: int) -> None:
        if status != 0:
            message = self._library.aclGetRecentErrMsg().decode(errors="replace")
            raise foothill.AclError(status, f"{self._path}: {message}")


def _array(element: Any, values: Sequence[Any]) -> tuple[Any, c_uint64]:
    return (element * len(values))(*values), c_uint64(len(values))
