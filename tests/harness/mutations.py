"""Spoils valid calls. Whatever an operator then decides, it may not crash, hang or write astray."""

import math
from dataclasses import replace

import torch

import foothill

from .dtypes import torch_dtypes
from .memory import FencedBuffer
from .operands import Operand, choose_layout
from .samples import INVALID, NULLPTR, SPECIAL, Out
from .values import random_values

_FAULT = 507035
_REALS = (math.nan, math.inf, -math.inf, 0.0, -1.0, 1e300, 5e-324)
_INTEGERS = (0, -1, 1, 9, 2**31 - 1, 2**31, -(2**31), 2**32 + 1, 2**62, 2**63 - 1, -(2**63))
_SCALARS = (*_REALS, *_INTEGERS, 2**64 - 1, True, 1j)
_HUGE_SIZES = (2**16, 2**26, 2**31, 2**32 + 1, 2**40, 2**50)
_MOST_ELEMENTS = 50_000


class _Unbacked:
    """Stands for an operand that is too large to exist, so that only phase 1 can be tried."""

    def __init__(self, like, shape):
        self.shape = tuple(shape)
        dense, _ = choose_layout(Out(), shape, None, may_broadcast=False)
        strides = [s % 2**63 if like.written else 0 for s in dense]
        self.view = replace(like.tensor(0), shape=self.shape, strides=tuple(strides), offset=0)

    def __str__(self):
        return f"{self.view.dtype.name}{list(self.shape)}/{list(self.view.strides)}"


def _remade(operand, shape=None, dtype=None, values=None):
    """A dense operand. By default it holds zeros, which are valid indices too."""
    shape = operand.shape if shape is None else shape
    if math.prod(shape) > _MOST_ELEMENTS or math.prod(filter(None, shape)) >= 2**56:
        return _Unbacked(operand, shape)
    layout = choose_layout(Out(), shape, None, may_broadcast=False)
    dtype, written = dtype or operand.dtype, operand.written
    contents = random_values(shape, dtype, values) if values else torch.zeros(shape)
    return Operand(dtype, shape, layout, operand.format, contents, written=written)


def _with(items, index, *replacements):
    return [*items[:index], *replacements, *items[index + 1 :]]


def _spoilt_sequence(items, rng, values, filler):
    """Has one entry changed, or all of them, or another length."""
    index, value = rng.randrange(len(items) or 1), rng.choice(values)
    changed = [_with(items, index, value)] * 3 + [[value] * len(items)]
    resized = [[], _with(items, index), [*items, filler], [filler, *items], [filler] * 9]
    return rng.choice(rng.choice((changed, resized)))


def _spoilt_operand(operand, rule, rng):
    if rng.random() < 0.1:
        return _remade(operand, values=SPECIAL)
    if rng.random() < 0.3:
        return _remade(operand, dtype=rng.choice(torch_dtypes(sorted(rule.dtypes))))
    sizes = (0, 1, 2, rng.choice(operand.shape or [2]) + 1, rng.choice(_HUGE_SIZES))
    return _remade(operand, _spoilt_sequence(operand.shape, rng, sizes, rng.choice((1, 2))))


def _spoilt_list(members, rule, rng):
    index = rng.randrange(len(members))
    if rng.random() < 0.6:
        return _with(members, index, _spoilt_operand(members[index], rule, rng))
    return rng.choice(([], _with(members, index), _with(members, index, None), members * 9))


def _spoilt(parameter, argument, rng):
    kind = parameter.c_type
    if parameter.rule and argument:
        spoil = _spoilt_list if kind == "aclTensorList*" else _spoilt_operand
        return spoil(argument, parameter.rule, rng)
    if kind == "aclIntArray*":
        return _spoilt_sequence(argument or [], rng, _INTEGERS, 1)
    if kind == "aclScalarList*":
        return _spoilt_sequence(argument or [], rng, _SCALARS, 1)
    if kind in ("int8_t", "int32_t", "int", "int64_t"):
        limit = 2 ** {"int8_t": 7, "int64_t": 63}.get(kind, 31)
        return min(max(rng.choice(_INTEGERS), -limit), limit - 1)
    if kind in ("uint32_t", "uint64_t"):
        return rng.choice(_INTEGERS) % 2 ** int(kind[4:6])
    choices = {
        "aclScalar*": _SCALARS,
        "aclDataType": (*foothill.DType, -1, 64, 2**31 - 1),
        "char*": ("", "%n%s", "x" * 5000),
        "float": _REALS,
        "double": _REALS,
        "bool": (False, True),
    }
    return rng.choice(choices.get(kind, [None]))


def _operands(arguments):
    members = (m for a in arguments for m in (a if isinstance(a, list) else [a]))
    return [*dict.fromkeys(m for m in members if isinstance(m, Operand | _Unbacked))]


def _substituted(arguments, table):
    def substitute(argument):
        if isinstance(argument, list):
            return [substitute(member) for member in argument]
        if isinstance(argument, torch.dtype):
            return foothill.DType.of(argument)
        return table[argument] if isinstance(argument, Operand | _Unbacked) else argument

    return substitute(arguments)


def _resized_throughout(arguments, rng):
    """Changes a size or two wherever they occur, which gets past the checks that shapes agree."""
    operands = _operands(arguments)
    sizes = sorted({size for operand in operands for size in operand.shape})
    chosen = rng.sample(sizes, min(len(sizes), rng.choice((1, 2, 2))))
    new = {size: rng.choice((0, rng.choice(_HUGE_SIZES))) for size in chosen}
    table = {o: _remade(o, [new.get(size, size) for size in o.shape]) for o in operands}
    return _substituted(arguments, table)


def mutant_of(case, rng):
    """The case's arguments, with one of them spoilt or with sizes changed in all."""
    arguments = [list(a) if isinstance(a, tuple) else a for a in case.arguments]
    if rng.random() < 0.25:
        return _resized_throughout(arguments, rng)
    index = rng.randrange(len(arguments))
    return _with(arguments, index, _spoilt(case.operator.parameters[index], arguments[index], rng))


def describe(operator, arguments):
    def show(argument):
        return (
            f"[{', '.join(map(show, argument))}]" if isinstance(argument, list) else str(argument)
        )

    pairs = zip(operator.parameters, arguments, strict=True)
    return f"{operator.symbol}({', '.join(f'{p.name}={show(a):.400}' for p, a in pairs)})"


def survives(operator, arguments):
    """The call works or fails with a message, and changes nothing but its outputs."""
    operands = _operands(arguments)
    buffers = {o: FencedBuffer(o) for o in operands if isinstance(o, Operand)}
    views = {o: buffers[o].tensor if o in buffers else o.view for o in operands}
    try:
        with operator.prepare(*_substituted(arguments, views)) as call:
            call.plan()
            if len(buffers) == len(operands):
                call.run()
    except foothill.AclError as error:
        assert error.code in (INVALID, NULLPTR, _FAULT), error
        assert operator.name in error.message, error
    for operand, buffer in buffers.items():
        byte = operand.stray_write(buffer.read())
        buffer.close()
        assert byte is None, f"{operand}: stray write at byte {byte}"
