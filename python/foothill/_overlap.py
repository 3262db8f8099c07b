"""Keeps an operator from overwriting an array that it has yet to read, as NumPy does."""

import ctypes
import math
from bisect import bisect_left, bisect_right
from dataclasses import replace

from ._tensor import Tensor
from .capi import api


class Outputs:
    """The host memory that one call writes."""

    def __init__(self) -> None:
        self._firsts: set[int] = set()
        self._edges: list[int] = []  # of disjoint spans, in order: a start, its end, a start...
        self._filled: list[int] = []  # the bytes that are written in each span

    def add(self, tensor: Tensor) -> Tensor:
        """Refuses what is sure to be written twice. Outputs may be interleaved."""
        if math.prod(tensor.shape) == 0:
            return tensor
        if any(n > 1 and step == 0 for n, step in zip(tensor.shape, tensor.strides, strict=True)):
            raise ValueError("the array is broadcast, so its elements cannot each be written")
        start, end = _span(tensor)
        low, high = bisect_left(self._edges, start), bisect_right(self._edges, end)
        self._edges[low:high] = [start] * (1 - low % 2) + [end] * (1 - high % 2)
        span, joined = low // 2, slice(low // 2, (high + 1) // 2)
        size = math.prod(tensor.shape) * api().aclDataTypeSize(tensor.dtype)
        self._filled[joined] = [size + sum(self._filled[joined])]
        room = self._edges[2 * span + 1] - self._edges[2 * span]
        if tensor.address in self._firsts or self._filled[span] > room:
            raise ValueError("the array overlaps itself or another output")
        self._firsts.add(tensor.address)
        return tensor

    def apart(self, tensor: Tensor) -> Tensor:
        """The input itself, or a copy if an output may lie on it."""
        if math.prod(tensor.shape) == 0:
            return tensor
        start, end = _span(tensor)
        low = bisect_right(self._edges, start)
        if low % 2 == 0 and low == bisect_left(self._edges, end):
            return tensor
        copy = ctypes.create_string_buffer(end - start)
        ctypes.memmove(copy, start, end - start)
        return replace(tensor, address=ctypes.addressof(copy) + tensor.address - start, owner=copy)


def _span(tensor: Tensor) -> tuple[int, int]:
    width = api().aclDataTypeSize(tensor.dtype)
    reaches = [(n - 1) * step for n, step in zip(tensor.shape, tensor.strides, strict=True)]
    below, above = sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0)
    return tensor.address + below * width, tensor.address + (above + 1) * width
