"""Runs a formula symbolically, for one working type, to get its programs.

A condition that phase 1 can settle is not compiled into a program: it chooses between programs.
"""

import ast
import math
from dataclasses import dataclass, replace

from .dtypes import PARTS, SUFFIXES
from .functions import Functions
from .programs import Instruction, Port, Program
from .values import Arithmetic, Complex, Item, Real, Value

_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"},
    **{ast.BitAnd: "bit_and", ast.BitOr: "bit_or", ast.BitXor: "bit_xor", ast.Invert: "bit_not"},
    **{ast.LShift: "shift_left", ast.RShift: "shift_right", ast.USub: "neg"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "lt", ast.GtE: "le"},
}
_CASTS = {suffix: dtype for dtype, suffix in SUFFIXES.items()}
_POSITION = Port(None, 0, "INT64")

Scope = dict[str, Item]


@dataclass(frozen=True)
class Term:
    """One of a call's inputs or outputs. `op` is what reads it, or "store"."""

    name: str
    op: str
    dtype: str  # "T" for the working type, or "bool"
    is_optional: bool = False
    in_array: bool = False
    is_uniform: bool = False


@dataclass(frozen=True)
class Library:
    functions: Functions
    definitions: dict[str, ast.FunctionDef]


@dataclass(frozen=True)
class Choice:
    condition: str
    yes: "Outcome"
    no: "Outcome"


@dataclass(frozen=True)
class Refusal:
    arguments: tuple[str, ...]  # of printf


@dataclass(frozen=True)
class Compiled:
    program: Program
    truths: frozenset[int]  # the terms that receive one


Outcome = Choice | Refusal | Compiled


class _UndecidedError(Exception):
    """Its argument is a condition, in C."""


def compile_formula(
    body: list[ast.stmt], terms: list[Term], working: str, library: Library, fusion: str
) -> Outcome:
    def explore(assumed: dict[str, bool]) -> Outcome:
        try:
            return _Evaluator(library, terms, working, assumed).run(body, fusion)
        except _UndecidedError as undecided:
            (condition,) = undecided.args
        yes, no = (explore(assumed | {condition: answer}) for answer in (True, False))
        return yes if yes == no else Choice(condition, yes, no)

    return explore({})


class _Evaluator:
    def __init__(
        self, library: Library, terms: list[Term], working: str, assumed: dict[str, bool]
    ) -> None:
        self._library, self._terms, self._working, self._assumed = library, terms, working, assumed
        self._math = Arithmetic(library.functions, working)
        self._constants: Scope = {
            "pi": math.pi,
            "inf": math.inf,
            "nan": math.nan,
            "integral": working.startswith("INT"),
            "is_complex": working in PARTS,
            "is_double": self._math.real_type == "DOUBLE",
            "type_bits": 32 if self._math.real_type in ("FLOAT", "INT32") else 64,
            "position": self._math.emit(Instruction("ramp", "INT64", port=_POSITION)),
        }

    def run(self, body: list[ast.stmt], fusion: str) -> Compiled | Refusal:
        scope: Scope = {}
        for name in {term.name: None for term in self._terms if term.op != "store"}:
            numbers = [n for n in self._numbers(name) if self._terms[n].op != "store"]
            items = tuple(map(self._input, numbers)) if self._is_given(numbers[0]) else None
            scope[name] = items if not items or self._terms[numbers[0]].in_array else items[0]
        for statement in body:
            if not isinstance(statement, ast.Assert):
                self._execute(statement, scope)
            elif self._settle(self._value(statement.test, scope)) is False:
                return self._refusal(statement.msg, scope)
        results, truths = [], set()
        for name in {term.name: None for term in self._terms if term.op == "store"}:
            numbers = [n for n in self._numbers(name) if self._terms[n].op == "store"]
            if not self._is_given(numbers[0]):
                continue
            result = self._lookup(name, scope)
            members = result if isinstance(result, tuple) else (result,)
            for number, item in zip(numbers, members, strict=True):
                parts = (item.real, item.imag) if isinstance(item, Complex) else (_real(item),)
                for part, real in enumerate(parts):
                    value = self._typed(real)
                    results.append((Port(number, part, value.dtype), value.number))
                    truths |= {number} if value.is_truth else set()
        fusion = fusion and ("pairs" if self._working in PARTS else fusion)
        return Compiled(self._math.builder.finish(results, fusion), frozenset(truths))

    def _typed(self, item: Real) -> Value:
        if isinstance(item, bool):
            return self._math.truth(item)
        return item if isinstance(item, Value) else self._math.cast(item, self._math.real_type)

    def _numbers(self, name: str) -> list[int]:
        return [number for number, term in enumerate(self._terms) if term.name == name]

    def _is_given(self, number: int) -> bool:
        member = "number" if self._terms[number].op == "argument" else "view"
        return not self._terms[number].is_optional or self._decide(f"terms[{number}].{member}")

    def _input(self, number: int) -> Item:
        term = self._terms[number]
        dtype = {"T": self._math.real_type, "bool": "INT32"}.get(term.dtype, term.dtype)

        def part(index: int) -> Value:
            known = f"terms[{number}].number->{('real', 'imag')[index]}"
            instruction = Instruction(
                term.op, dtype, port=Port(number, index, dtype, term.is_uniform)
            )
            return self._math.emit(instruction, known if term.op == "argument" else "")

        if term.dtype == "T" and self._working in PARTS:
            return Complex(part(0), part(1))
        return self._math.truth(part(0)) if term.dtype == "bool" else part(0)

    def _decide(self, condition: str) -> bool:
        if condition not in self._assumed:
            raise _UndecidedError(condition)
        return self._assumed[condition]

    def _truth(self, item: Item) -> Real:
        if isinstance(item, Complex):
            return _real(self._call("ne", [item, 0]))
        real = _real(item)
        return self._math.truth(real) if isinstance(real, Value) else bool(real)

    def _settle(self, item: Item) -> bool | None:
        """None if only the data can."""
        truth = self._truth(item)
        if not isinstance(truth, Value):
            return bool(truth)
        return self._decide(truth.host) if truth.host else None

    def _refusal(self, message: ast.expr | None, scope: Scope) -> Refusal:
        text, values = "", []
        for piece in message.values if isinstance(message, ast.JoinedStr) else [message]:
            if isinstance(piece, ast.FormattedValue):
                item = self._value(piece.value, scope)
                values.append(self._typed(item.real if isinstance(item, Complex) else _real(item)))
                text += "%g"
            elif isinstance(piece, ast.Constant):
                text += str(piece.value).replace("%", "%%")
        return Refusal((f'"{text}"', *(value.host for value in values)))

    def _execute(self, statement: ast.stmt, scope: Scope) -> None:
        if not isinstance(statement, ast.Assign):
            raise ValueError(f"expected an assignment, got {ast.unparse(statement)!r}")
        item, target = self._value(statement.value, scope), statement.targets[0]
        if isinstance(target, ast.Tuple) and isinstance(item, tuple):
            scope |= dict(zip(map(ast.unparse, target.elts), item, strict=True))
        else:
            scope[ast.unparse(target)] = item

    def _lookup(self, name: str, scope: Scope) -> Item:
        if name not in scope and name not in self._constants:
            raise ValueError(f"{name} has no value")
        return scope[name] if name in scope else self._constants[name]

    def _value(self, node: ast.expr, scope: Scope) -> Item:
        def each(*nodes: ast.expr) -> list[Item]:
            return [self._value(node, scope) for node in nodes]

        match node:
            case ast.Constant(value=None | int() | float() as literal):
                return literal
            case ast.Name(name):
                return self._lookup(name, scope)
            case ast.Tuple(members):
                return tuple(each(*members))
            case ast.Subscript(array, at) if isinstance(index := self._value(at, scope), int):
                return _members(self._value(array, scope))[index]
            case ast.Attribute(owner, "real" | "imag" as part):
                pair = _complex(self._value(owner, scope))
                return pair.real if part == "real" else pair.imag
            case ast.IfExp(test, yes, no):
                condition = self._value(test, scope)
                settled = self._settle(condition)
                if settled is None:
                    return self._select(self._truth(condition), *each(yes, no))
                return self._value(yes if settled else no, scope)
            case ast.BoolOp(op, operands):
                return self._connect(isinstance(op, ast.Or), operands, scope)
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._truth(self._value(operand, scope))
                return self._call("bit_not", [truth]) if isinstance(truth, Value) else not truth
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(value=None)]):
                return (self._value(left, scope) is None) == isinstance(op, ast.Is)
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                order = -1 if isinstance(op, ast.Gt | ast.GtE) else 1
                return self._call(_OPERATORS[type(op)], each(left, right)[::order])
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self._call(_OPERATORS[type(op)], each(left, right))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._call(_OPERATORS[type(op)], each(operand))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, each(*arguments))
        raise ValueError(f"a formula cannot say {ast.unparse(node)!r}")

    def _connect(self, is_or: bool, operands: list[ast.expr], scope: Scope) -> Real:
        """`or` or `and`, which stops at a literal that settles it."""
        result: Real = not is_or
        for operand in operands:
            truth = self._truth(self._value(operand, scope))
            if truth is is_or:
                return is_or
            if isinstance(truth, Value):
                name = "bit_or" if is_or else "bit_and"
                result = (
                    truth if isinstance(result, bool) else self._math.apply(name, [result, truth])
                )
        return result

    def _select(self, truth: Real, *branches: Item) -> Item:
        if not any(isinstance(branch, Complex) for branch in branches):
            return self._math.apply("select", [truth, *map(_real, branches)])
        yes, no = map(_complex, branches)
        real, imag = ([truth, yes.real, no.real], [truth, yes.imag, no.imag])
        return Complex(self._math.apply("select", real), self._math.apply("select", imag))

    def _call(self, name: str, items: list[Item]) -> Item:
        definitions = self._library.definitions
        if f"complex_{name}" in definitions and any(isinstance(item, Complex) for item in items):
            name, items = f"complex_{name}", list(map(_complex, items))
        if name in definitions:
            *statements, last = definitions[name].body
            names = [argument.arg for argument in definitions[name].args.args]
            if len(names) != len(items) or not (isinstance(last, ast.Return) and last.value):
                raise ValueError(f"{name} takes {len(names)} values, and must end with a return")
            scope = dict(zip(names, items, strict=True))
            for statement in statements:
                self._execute(statement, scope)
            return self._value(last.value, scope)
        return self._built_in(name, list(map(_real, items)))

    def _built_in(self, name: str, items: list[Real]) -> Item:
        match name, items:
            case "complex", [real, imag]:
                return Complex(real, imag)
            case "T", [item]:
                return self._math.cast(item, self._math.real_type)
            case _, [item] if name in _CASTS:
                return self._math.cast(item, _CASTS[name])
            case "is_whole", [Value(host=host)] if host:
                return replace(self._math.truth(True), host=f"fh_is_whole({host})")
            case "is_whole", [item]:  # Only an assertion asks, and it does not look at data.
                return isinstance(item, Value) or item == int(item)
            case "random_bits", [seed, offset, int(draw)]:
                values = tuple(self._math.cast(item, "INT64").number for item in (seed, offset))
                return self._math.emit(Instruction("random", "INT32", values, _POSITION, draw))
        return self._math.apply(name, items)


def _real(item: Item) -> Real:
    if not isinstance(item, Value | int | float):
        kind = "absent" if item is None else "complex" if isinstance(item, Complex) else "a tuple"
        raise ValueError(f"a value is {kind} where a real one is needed")
    return item


def _complex(item: Item) -> Complex:
    return item if isinstance(item, Complex) else Complex(_real(item), 0)


def _members(item: Item) -> tuple[Item, ...]:
    if not isinstance(item, tuple):
        raise ValueError("only a tuple has members")
    return item
