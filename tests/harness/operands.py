"""The bytes of one tensor argument: a view, laid out at random inside a poisoned buffer."""

import numpy as np
import torch

import foothill

from .dtypes import BOOL, I8, INT4, decode, dtype_name, element_type, encode

GUARD_BYTES = 256

# Both are NaN in every 16-, 32- and 64-bit floating type. They differ so that an input's guard
# cannot be copied over an output's unnoticed.
_INPUT_POISON, _OUTPUT_POISON = 0xFFFF, 0xFFF5


def _strides(shape, order, spread=lambda stride: stride):
    strides, stride = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis] = stride = spread(stride)
        stride *= max(shape[axis], 1)
    return strides


def choose_layout(spec, shape, rng, *, may_broadcast):
    """Strides and offset: those that the record asks for, else dense without `rng`, else random."""
    order = list(range(len(shape)))
    if spec.strides is not None:
        return tuple(spec.strides), spec.offset
    if spec.order is not None or rng is None:
        return tuple(_strides(shape, spec.order or order)), spec.offset
    if rng.random() < 0.4:
        rng.shuffle(order)
    gappy = rng.random() < 0.7

    def spread(stride):
        if stride == 1:
            return rng.choice((1, 1, 2, 3))
        return stride + rng.choice((0, 0, 1, 5))

    strides = _strides(shape, order, spread) if gappy else _strides(shape, order)
    for axis, extent in enumerate(shape):
        if extent == 1:
            strides[axis] = rng.choice((0, 1, strides[axis], 1009))
        elif may_broadcast and rng.random() < 0.05:
            strides[axis] = 0
    return tuple(strides), spec.offset or rng.randrange(8)


class Operand:
    """`before` is the buffer as the operator receives it: guard, view, guard."""

    def __init__(self, dtype, shape, layout, format, values, *, written):
        self.dtype, self.shape, self.format, self.written = dtype, tuple(shape), format, written
        self.strides, self.offset = layout
        reach = sum((extent - 1) * s for extent, s in zip(shape, self.strides, strict=True))
        span = self.offset + (0 if 0 in shape else reach + 1)
        self.data_bytes = (span + 1) // 2 if dtype == INT4 else span * dtype.itemsize
        words = (2 * GUARD_BYTES + self.data_bytes + 15) // 16 * 8
        poison = np.full(words, _OUTPUT_POISON if written else _INPUT_POISON, np.uint16)
        self.before = poison.view(np.uint8)
        if values is not None and dtype == INT4:
            self.before = self.holding(self.before, encode(values, dtype))
        elif values is not None:
            self._view(self.before)[...] = encode(values, dtype)
        self._acl_dtype = foothill.DType.of(dtype)

    def __str__(self):
        return f"{dtype_name(self.dtype)}{list(self.shape)}/{list(self.strides)}+{self.offset}"

    def tensor(self, buffer_address):
        address, dtype = buffer_address + GUARD_BYTES, self._acl_dtype
        return foothill.Tensor(address, dtype, self.shape, self.strides, self.offset, self.format)

    def elements(self, buffer):
        return self._view(self._unpacked(buffer))

    def native(self):
        """A copy for PyTorch, with the same dtype and strides."""
        if self.dtype == INT4:
            return self.values(self.before).to(I8)
        memory = torch.from_numpy(self.before[GUARD_BYTES:]).clone().view(self.dtype)
        return memory.as_strided(self.shape, self.strides, self.offset)

    def values(self, buffer, count=None):
        """With `count`, only so many leading elements, in row-major order."""
        elements = self.elements(buffer)
        if count is not None:
            elements = elements.flatten()[:count]
        if self.dtype == BOOL:
            assert (elements.flatten().view(np.uint8) <= 1).all(), "a BOOL is neither 0 nor 1"
        return decode(elements, self.dtype)

    def stray_write(self, buffer, count=None):
        """The first changed byte that is not the operator's, counted from the data pointer."""
        if self.written:
            restored = self.elements(self.before)
            if count is not None:
                leading, rest = restored.flatten()[:count], self.elements(buffer).flatten()[count:]
                restored = np.concatenate((leading, rest)).reshape(self.shape)
            buffer = self.holding(buffer, restored)
        if np.array_equal(buffer, self.before):
            return None
        return int(np.flatnonzero(buffer != self.before)[0]) - GUARD_BYTES

    def _unpacked(self, buffer):
        if self.dtype != INT4:
            return buffer
        return np.stack((buffer & 0xF, buffer >> 4), axis=1).reshape(-1)

    def _view(self, unpacked):
        element = element_type(self.dtype)
        guard = 2 * GUARD_BYTES if self.dtype == INT4 else GUARD_BYTES
        start = guard + self.offset * element.itemsize
        strides = [stride * element.itemsize for stride in self.strides]
        return np.ndarray(self.shape, element, unpacked, start, strides)

    def holding(self, buffer, elements):
        """A copy of the buffer, with these raw elements in the view."""
        unpacked = self._unpacked(buffer).copy()
        self._view(unpacked)[...] = elements
        return unpacked[0::2] | unpacked[1::2] << 4 if self.dtype == INT4 else unpacked
