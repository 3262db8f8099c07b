"""A case is one concrete call: its operands' bytes, and what the reference expects of them."""

import ctypes
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

import foothill
from foothill.capi import api, check

from .functions import each, members
from .memory import DeviceBuffer, libc
from .operands import Operand
from .samples import Failure


@dataclass(eq=False)
class Case:
    """`arguments` are in prototype order, with an Operand wherever the operator takes a tensor."""

    operator: foothill.Operator
    arguments: list
    expected: dict
    settings: dict = field(default_factory=dict)
    failure: Failure | None = None
    _verified: list = field(default_factory=list, init=False)

    def __str__(self):
        def show(argument):
            return f"[{', '.join(map(str, argument))}]" if isinstance(argument, list) else argument

        pairs = zip(self.operator.parameters, self.arguments, strict=True)
        listed = ", ".join(f"{p.name}={show(a)}" for p, a in pairs if a is not None)
        return f"{self.operator.symbol}({listed}) {self.settings or ''}"

    @cached_property
    def operands(self):
        """Each operand once, with the name that an error message would give it."""
        return {
            member: parameter.name + (f"[{index}]" if member is not argument else "")
            for parameter, argument in zip(self.operator.parameters, self.arguments, strict=True)
            for index, member in enumerate(members(argument))
            if isinstance(member, Operand)
        }

    @property
    def has_data_dependent_shape(self):
        return any(expectation.leading for expectation in self.expected.values())

    def at(self, addresses):
        """The arguments as the operator takes them, with each operand's buffer at its address."""
        return self._with(
            {operand: operand.tensor(address) for operand, address in addresses.items()}
        )

    def _with(self, tensors):
        def value(argument):
            if isinstance(argument, Operand):
                return tensors[argument]
            return foothill.DType.of(argument) if isinstance(argument, torch.dtype) else argument

        return [each(value, argument) for argument in self.arguments]

    @contextmanager
    def placed(self, home=DeviceBuffer):
        """Puts the operands in memory. Gives the arguments by name, and each operand's buffer."""
        buffers = {}
        try:
            for operand in self.operands:
                buffers[operand] = home(operand)
            values = self._with({operand: buffer.tensor for operand, buffer in buffers.items()})
            yield (
                {p.name: v for p, v in zip(self.operator.parameters, values, strict=True)},
                buffers,
            )
        finally:
            for buffer in buffers.values():
                buffer.close()

    def run(self, arguments):
        with self.operator.prepare(**arguments) as call:
            call.plan()
            call.run()
            self.verify_shapes(call)

    def verify_shapes(self, call):
        """Checks the descriptors of outputs whose shape depends on data."""
        for operand, expectation in self.expected.items():
            if expectation.leading:
                got = _view_shape(call.arguments[self.arguments.index(operand)])
                want = list(expectation.values.shape)
                assert got == want, f"{self.operands[operand]} has shape {got}; expected {want}"

    def verify(self, buffers):
        """Checks guards, inputs and results. Runs that left the same bytes get the same number."""
        written = {}
        for operand, buffer in buffers.items():
            if operand.written:
                written[operand] = buffer.read()
            else:
                self._verify_operand(operand, buffer.read())
        for number, earlier in enumerate(self._verified):
            if all(np.array_equal(earlier[o], content) for o, content in written.items()):
                return number
        for operand, content in written.items():
            self._verify_operand(operand, content)
        self._verified.append(written)
        return len(self._verified) - 1

    def _verify_operand(self, operand, content):
        expectation, name = self.expected.get(operand), self.operands[operand]
        count = expectation.count if expectation else None
        byte = operand.stray_write(content, count)
        assert byte is None, f"{self}\n{name}: stray write at byte {byte}"
        if expectation:
            mismatch = expectation.mismatch(operand.values(content, count), operand.dtype)
            assert mismatch is None, f"{self}\n{name}: {mismatch}"


def _view_shape(descriptor):
    extents, rank = ctypes.POINTER(ctypes.c_int64)(), ctypes.c_uint64()
    check(api().aclGetViewShape(descriptor, ctypes.byref(extents), ctypes.byref(rank)))
    shape = extents[: rank.value]
    getattr(libc, "_ZdaPv", libc.free)(extents)  # It is from new[], in a process that has that.
    return shape
