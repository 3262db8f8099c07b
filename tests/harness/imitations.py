"""Operators written in Python, right or wrong on purpose, on which the harness is itself tested."""

import ctypes
from dataclasses import replace

import numpy as np
import torch

import foothill
from foothill._arguments import Arguments

from .dtypes import BF16, F16, F32, decode, element_type, encode, torch_dtype
from .functions import each
from .samples import INVALID


class Imitation:
    """`signature` is like "x:in[] alpha:aclScalar* out:out[]".

    `compute` takes the other arguments, with tensors in float64, and returns the outputs. Each
    result fills the start of its output. `refuse` may return the name of a bad argument.
    """

    def __init__(self, name, signature, compute, dtypes=(F32, F16, BF16), refuse=None):
        self.name, self.compute, self.refuse = name, compute, refuse
        self.symbol = f"aclnn{name}"
        allowed = tuple(map(foothill.DType.of, dtypes))
        self.parameters = [_parameter(*word.split(":"), allowed) for word in signature.split()]

    def prepare(self, /, **arguments):
        return _Call(self, arguments)

    def describe(self, out, result):
        """The output's descriptor, after the call."""
        return replace(out, shape=result.shape, strides=result.stride())


def _parameter(name, kind, dtypes):
    like = foothill.ops.Abs.parameters[0]
    direction = kind.removesuffix("[]")
    if direction not in ("in", "out"):
        return replace(like, name=name, c_type=kind, rule=None)
    rule = replace(like.rule, read=direction == "in", written=direction == "out", dtypes=dtypes)
    c_type = "aclTensor*" if kind == direction else "aclTensorList*"
    return replace(like, name=name, c_type=c_type, rule=rule)


class _Call(Arguments):
    def __init__(self, operator, values):
        super().__init__()
        self._operator, self._values = operator, values
        self.arguments = [None] * len(values)

    def plan(self):
        if self._operator.refuse and (name := self._operator.refuse(**self._values)):
            raise foothill.AclError(INVALID, name)

    def run(self):
        parameters = self._operator.parameters
        outputs = [p for p in parameters if p.rule and p.rule.written]
        inputs = [each(_read, self._values[p.name]) for p in parameters if p not in outputs]
        results = self._operator.compute(*inputs)
        results = results if isinstance(results, tuple) else [results]
        for parameter, result in zip(outputs, results, strict=True):
            out = self._values[parameter.name]
            if isinstance(out, list):
                for pair in zip(out, result, strict=True):
                    _write(*pair)
                continue
            _write(out, result)
            view = self._operator.describe(out, result)
            descriptor = self.convert("aclTensor*", view)
            self.arguments[parameters.index(parameter)] = descriptor


def _elements(tensor):
    element = element_type(torch_dtype(tensor.dtype))
    start = tensor.address + tensor.offset * element.itemsize
    first = np.frombuffer((ctypes.c_char * element.itemsize).from_address(start), element)
    strides = [stride * element.itemsize for stride in tensor.strides]
    return np.lib.stride_tricks.as_strided(first, tensor.shape, strides)


def _read(value):
    if not isinstance(value, foothill.Tensor):
        return value
    return decode(_elements(value), torch_dtype(value.dtype))


def _write(tensor, result):
    if count := result.numel():
        elements = encode(torch.flatten(result), torch_dtype(tensor.dtype))
        np.atleast_1d(_elements(tensor)).flat[:count] = elements
