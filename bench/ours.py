"""Foothill's route: the whole call from C, on memory from aclrtMalloc, as a program makes it."""

import ctypes
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import torch

import foothill
from foothill._runtime import borrowed_stream, start
from foothill._tensor import as_tensor
from foothill.capi import api, check

from .case import Native
from .loop import loop


def foothill_route(name: str, arguments: Sequence[Any], cleanup: ExitStack) -> Native:
    start()
    operator: foothill.Operator = getattr(foothill.ops, name)
    uploaded = [moved(argument, partial(_upload, cleanup)) for argument in arguments]
    call = cleanup.enter_context(operator.prepare(*uploaded))
    repeat = loop(api(), operator, call.arguments, cleanup.enter_context(borrowed_stream()))
    return Native(lambda count: check(repeat(count)))


def moved(value: Any, copy: Callable[[int, int], int]) -> Any:
    """An argument with its tensors in other memory. `copy` takes an address and a size."""
    if isinstance(value, list):
        return [moved(member, copy) for member in value]
    if not isinstance(value, torch.Tensor):
        return value
    host = value.as_strided([value.untyped_storage().nbytes() // value.itemsize], [1], 0).cpu()
    view = as_tensor(host.as_strided(value.shape, value.stride()))
    address = copy(host.data_ptr(), host.nbytes)
    return replace(view, address=address, offset=int(value.storage_offset()), owner=None)


def _upload(cleanup: ExitStack, origin: int, size: int) -> int:
    address, room = ctypes.c_void_p(), max(size, 1)
    check(api().aclrtMalloc(ctypes.byref(address), room, api().ACL_MEM_MALLOC_HUGE_FIRST))
    cleanup.callback(api().aclrtFree, address)
    check(api().aclrtMemcpy(address, room, origin, size, api().ACL_MEMCPY_HOST_TO_DEVICE))
    return address.value or 0
