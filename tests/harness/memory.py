"""Homes for an operand's buffer. Each has a `tensor`, `read()` and `close()`."""

import ctypes
import mmap
import random
from collections import defaultdict
from dataclasses import replace

import numpy as np

from foothill.capi import api, check

from .dtypes import INT4
from .operands import GUARD_BYTES

libc = ctypes.CDLL(None)
libc.mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_PROT_NONE = 0
_MAP_NORESERVE = 0x4000
_FAR = 2**32

_idle_fences = defaultdict(list)


def keep_freed_memory():
    """Or malloc unmaps each large temporary, whose page faults cost more than its arithmetic."""
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that glibc allows
    libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


class DeviceBuffer:
    """From aclrtMalloc, on whichever device is in use."""

    def __init__(self, operand):
        self._size = size = operand.before.size
        pointer = ctypes.c_void_p()
        check(api().aclrtMalloc(ctypes.byref(pointer), size, api().ACL_MEM_MALLOC_HUGE_FIRST))
        self.address, self.tensor = pointer.value, operand.tensor(pointer.value)
        self._copy(self.address, operand.before.ctypes.data, api().ACL_MEMCPY_HOST_TO_DEVICE)

    def read(self):
        after = np.empty(self._size, np.uint8)
        self._copy(after.ctypes.data, self.address, api().ACL_MEMCPY_DEVICE_TO_HOST)
        return after

    def close(self):
        check(api().aclrtFree(self.address))

    def _copy(self, destination, source, kind):
        check(api().aclrtMemcpy(destination, self._size, source, self._size, kind))


class FencedBuffer:
    """Host memory that ends at an unreadable page, so that reading past the view is a crash."""

    def __init__(self, operand):
        used = GUARD_BYTES + operand.data_bytes
        size = max(mmap.PAGESIZE, 1 << (used - 1).bit_length())
        self._idle = _idle_fences[size]
        self._fenced = pages, fence = self._idle.pop() if self._idle else _map_fenced(size)
        self._bytes, self._cut_off = pages[-used:], operand.before[used:]
        self._bytes[:] = operand.before[:used]
        self.tensor = operand.tensor(fence - used)

    def read(self):
        return np.concatenate((self._bytes, self._cut_off))

    def close(self):
        self._idle.append(self._fenced)


def _map_fenced(size):
    """Readable pages, and the address of the unreadable one that follows them."""
    pages = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    fence = pages.ctypes.data + size
    assert libc.mprotect(fence, mmap.PAGESIZE, _PROT_NONE) == 0
    return pages[:size], fence


class FarBuffer:
    """Host memory where the offset and an axis's reach pass 2^32, and axes may run backwards."""

    def __init__(self, operand):
        self._operand, self._elements = operand, None
        if operand.dtype == INT4 or 0 in operand.shape:
            self.tensor = operand.tensor(operand.before.ctypes.data)
            return
        rng, strides = random.Random(str(operand)), list(operand.strides)
        if axes := [axis for axis, extent in enumerate(operand.shape) if extent > 1]:
            axis = rng.choice(axes)
            strides[axis] += rng.choice((0, -(-_FAR // (operand.shape[axis] - 1))))
        strides = tuple(stride * rng.choice((1, 1, -1)) for stride in strides)
        near, width = operand.elements(operand.before), operand.dtype.itemsize
        pages = mmap.mmap(-1, 4 * _FAR * width, mmap.MAP_PRIVATE | _MAP_NORESERVE)
        pages.madvise(mmap.MADV_NOHUGEPAGE)
        offset, byte_strides = 2 * _FAR, [stride * width for stride in strides]
        self._elements = np.ndarray(operand.shape, near.dtype, pages, offset * width, byte_strides)
        self._elements[...] = near
        address = self._elements.ctypes.data - offset * width
        self.tensor = replace(operand.tensor(0), address=address, strides=strides, offset=offset)

    def read(self):
        before = self._operand.before
        return before if self._elements is None else self._operand.holding(before, self._elements)

    def close(self):
        del self._elements
