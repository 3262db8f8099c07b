"""The toolkit's whole C interface, bound from its headers: `api().aclrtMalloc(...)`.

ctypes releases the GIL for the length of every call.
"""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from ._declarations import Declarations, Variable
from ._toolkit import toolkit_path

_BASIC_TYPES: dict[str, Any] = {
    "void": None,
    "bool": ctypes.c_bool,
    "char": ctypes.c_char,
    "char*": ctypes.c_char_p,
    "int": ctypes.c_int,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
    **{
        f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}


class AclError(RuntimeError):
    """A call failed. `code` is its status, and `message` is what aclGetRecentErrMsg said."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} (error {self.code})"


class Api:
    """Every function, integer constant and structure of one toolkit, as attributes."""

    def __init__(self, root: Path) -> None:
        self._library = ctypes.CDLL(str(root / "lib64" / "libfoothill.so"))
        self.declarations = Declarations(root)

    def __getattr__(self, name: str) -> Any:
        if name in self.declarations.functions:
            bound = self._function(name)
        elif name in self.declarations.structs:
            fields = [(f.name, self._field_type(f)) for f in self.declarations.structs[name]]
            bound = type(name, (ctypes.Structure,), {"_fields_": fields})
        elif name in self.declarations.constants:
            bound = self.declarations.constants[name]
        else:
            raise AttributeError(f"no header of the toolkit declares {name}")
        setattr(self, name, bound)
        return bound

    def ctype(self, c_type: str) -> Any:
        if c_type in _BASIC_TYPES:
            return _BASIC_TYPES[c_type]
        if c_type in self.declarations.structs:
            return getattr(self, c_type)
        if c_type.removesuffix("*") in self.declarations.structs:
            return ctypes.POINTER(getattr(self, c_type.removesuffix("*")))
        if c_type.endswith("*"):
            return ctypes.c_void_p
        return self.ctype(self.declarations.aliases[c_type])

    def _field_type(self, field: Variable) -> Any:
        element = self.ctype(field.type)
        if field.array_length is None:
            return element
        return element * int(
            self.declarations.constants.get(field.array_length, field.array_length)
        )

    def _function(self, name: str) -> Any:
        prototype = self.declarations.functions[name]
        function = self._library[name]
        function.restype = self.ctype(prototype.result)
        function.argtypes = [self.ctype(parameter.type) for parameter in prototype.parameters]
        return function


@cache
def api() -> Api:
    return Api(toolkit_path())


def recent_error(code: int) -> AclError:
    return AclError(code, api().aclGetRecentErrMsg().decode(errors="replace"))


def check(status: int) -> None:
    """Raises AclError unless the status is ACL_SUCCESS."""
    if status != 0:
        raise recent_error(status)
