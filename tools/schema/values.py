"""The values of a formula, and the rules of their types."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from .dtypes import PARTS, same_width_integer
from .functions import Functions
from .programs import Builder, Instruction, constant


@dataclass(frozen=True)
class Value:
    """`host` is its C expression, if phase 1 can know it. A truth is an integer, 0 or -1."""

    number: int
    dtype: str
    is_truth: bool = False
    host: str = ""


@dataclass(frozen=True)
class Complex:
    real: "Real"
    imag: "Real"


Real = Value | float
Item = Real | Complex | tuple["Item", ...] | None

_FOLDED: dict[str, Callable[..., float]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "pow")},
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le")},
    **{name: getattr(math, name) for name in ("sqrt", "log")},
    "div": operator.truediv,
}
_ON_HOST = {
    **{"add": "({} + {})", "sub": "({} - {})", "mul": "({} * {})", "neg": "-{}"},
    **{"eq": "({} == {})", "ne": "({} != {})", "lt": "({} < {})", "le": "({} <= {})"},
}
_LOGIC = {
    "bit_and": "({} && {})",
    "bit_or": "({} || {})",
    "bit_xor": "({} != {})",
    "bit_not": "!{}",
}


class Arithmetic:
    """Applies the table's functions to real values. A literal takes the type of its partners."""

    def __init__(self, functions: Functions, working: str) -> None:
        self.builder = Builder()
        self._functions = functions
        self.real_type = PARTS.get(working, working)

    def emit(self, instruction: Instruction, host: str = "", *, is_truth: bool = False) -> Value:
        return Value(self.builder.add(instruction), instruction.dtype, is_truth, host)

    def cast(self, item: Real, dtype: str) -> Value:
        """A truth becomes 1 or 0."""
        if not isinstance(item, Value):
            host = repr(float(item)) if math.isfinite(item) else ""
            return self.emit(constant(item, dtype), host)
        if item.is_truth:
            mask = self._resized(item, same_width_integer(dtype))
            values = (mask.number, self.cast(1, dtype).number, self.cast(0, dtype).number)
            return self.emit(Instruction("select", dtype, values), item.host)
        return self._resized(item, dtype)

    def truth(self, item: Real, dtype: str = "") -> Value:
        """Whether it is not zero, in the width of `dtype`."""
        if not isinstance(item, Value):
            mask = constant(-bool(item), same_width_integer(dtype or self.real_type))
            return self.emit(mask, "true" if item else "false", is_truth=True)
        if not item.is_truth:
            item = self._apply("ne", [item, 0])
        return self._resized(item, same_width_integer(dtype or item.dtype))

    def _resized(self, value: Value, dtype: str) -> Value:
        if value.dtype == dtype:
            return value
        host = value.host if value.is_truth or not dtype.startswith("INT") else ""
        return self.emit(Instruction("cast", dtype, (value.number,)), host, is_truth=value.is_truth)

    def apply(self, name: str, items: list[Real]) -> Real:
        if name in _FOLDED and not any(isinstance(item, Value) for item in items):
            return _FOLDED[name](*items)
        return self._apply(name, items)

    def _apply(self, name: str, items: list[Real]) -> Value:
        data = items[1:] if name == "select" else items
        truths = [item for item in data if isinstance(item, Value) and item.is_truth]
        is_logic = len(truths) == len(data) and (name in _LOGIC or name == "select")
        types = {item.dtype for item in data if isinstance(item, Value) and not item.is_truth}
        if len(types) > 1:
            raise ValueError(f"{name} mixes {' and '.join(sorted(types))}; cast one")
        dtype = truths[0].dtype if is_logic else next(iter(types), self.real_type)
        function = self._functions.get((name, dtype))
        if function is None or len(function.arguments) != len(items):
            raise ValueError(f"there is no function {name} of {len(items)} values of type {dtype}")
        values = [
            self.truth(item, dtype) if is_logic or argument == "truth" else self.cast(item, dtype)
            for argument, item in zip(function.arguments, items, strict=True)
        ]
        form = (_LOGIC if is_logic else _ON_HOST).get(name, "")
        host = form.format(*(v.host for v in values)) if all(v.host for v in values) else ""
        instruction = Instruction(name, function.result, tuple(v.number for v in values))
        return self.emit(instruction, host, is_truth=is_logic or function.gives_truth)
