"""One aclnn operator as a Python callable: both phases and the synchronisation."""

import ctypes
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ._arguments import Arguments
from ._catalog import TensorRule, catalog
from ._runtime import borrowed_stream, info, start
from .capi import api, check


@dataclass(frozen=True)
class Parameter:
    """A parameter of phase 1. Tensors and tensor lists have a rule."""

    name: str
    c_type: str
    rule: TensorRule | None

    @property
    def written(self) -> bool:
        return self.rule is not None and self.rule.written


class Operator:
    """Takes the arguments of `aclnn<name>GetWorkspaceSize`, less the last two."""

    def __init__(self, name: str) -> None:
        rules = iter(catalog()[name])
        self.symbol: str = api().declarations.operators[name]["symbol"]
        declared = api().declarations.functions[f"{self.symbol}GetWorkspaceSize"].parameters[:-2]
        self.name = self.__name__ = name
        self.__doc__ = "{summary}\n\n#include <{header}>\n{prototype};".format(
            **api().declarations.operators[name]
        )
        self.parameters = tuple(
            Parameter(p.name, p.type, next(rules) if p.type.startswith("aclTensor") else None)
            for p in declared
        )
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(p.name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
                for p in self.parameters
            ]
        )

    def __repr__(self) -> str:
        return f"<{self.symbol}{self.__signature__}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> None:
        with self.prepare(*args, **kwargs) as call:
            if call.uses_host_arrays and info().device != b"cpu":
                raise ValueError("arrays are in host memory, which needs FOOTHILL_DEVICE=cpu")
            call.plan()
            call.run()

    def prepare(self, /, *args: Any, **kwargs: Any) -> "Call":
        """Makes the descriptors for a call. An optional tensor that is left out is null."""
        values = {p.name: None for p in self.parameters if p.rule and p.rule.optional}
        values |= self.__signature__.bind_partial(*args, **kwargs).arguments
        if missing := [p.name for p in self.parameters if p.name not in values]:
            raise TypeError(f"{self.symbol} needs {', '.join(missing)}")
        start()
        return Call(self, values)


class Call(Arguments):
    """One use of an operator, a phase at a time. Close it to release the descriptors."""

    def __init__(self, operator: Operator, values: Mapping[str, Any]) -> None:
        super().__init__()
        self._name = operator.symbol
        self._workspace_size = ctypes.c_uint64()
        self._executor = ctypes.c_void_p()
        try:
            outputs_first = sorted(operator.parameters, key=lambda p: not p.written)
            converted = {p.name: self._convert(p, values[p.name]) for p in outputs_first}
            self.arguments = [converted[p.name] for p in operator.parameters]
        except BaseException:
            self.close()
            raise
        self.callback(self._discard_executor)

    def _convert(self, parameter: Parameter, value: Any) -> Any:
        try:
            return self.convert(parameter.c_type, value, written=parameter.written)
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"{self._name}: {parameter.name}: {error}") from None

    def plan(self) -> None:
        """Phase 1: checks the arguments, and reads no data."""
        self._discard_executor()
        results = ctypes.byref(self._workspace_size), ctypes.byref(self._executor)
        check(getattr(api(), f"{self._name}GetWorkspaceSize")(*self.arguments, *results))

    def run(self) -> None:
        """Phase 2, and the wait for its result."""
        workspace, size = ctypes.c_void_p(), self._workspace_size.value
        with borrowed_stream() as stream:
            if size:
                policy = api().ACL_MEM_MALLOC_HUGE_FIRST
                check(api().aclrtMalloc(ctypes.byref(workspace), size, policy))
                self.callback(api().aclrtFree, workspace)
            executor, self._executor = self._executor, ctypes.c_void_p()  # Phase 2 releases it.
            check(getattr(api(), self._name)(workspace, size, executor, stream))
            check(api().aclrtSynchronizeStream(stream))

    def _discard_executor(self) -> None:
        if self._executor:
            api().aclDestroyAclOpExecutor(self._executor)
            self._executor = ctypes.c_void_p()


@cache
def find_operator(name: str) -> Operator:
    return Operator(name)
