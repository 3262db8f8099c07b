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


def outputs_of(name: str, arguments: Sequence[Any]) -> dict[int, Any]:
    """What one call writes, by the place of its argument. The arguments are left as they were."""
    start()
    operator: foothill.Operator = getattr(foothill.ops, name)
    with ExitStack() as cleanup:
        uploaded = [moved(argument, partial(_upload, cleanup)) for argument in arguments]
        operator(*uploaded)
        return {
            place: _downloaded(uploaded[place], argument)
            for place, argument in enumerate(arguments)
            if operator.parameters[place].written and argument is not None
        }


def _downloaded(uploaded: Any, like: Any) -> Any:
    if isinstance(like, list):
        return [_downloaded(*pair) for pair in zip(uploaded, like, strict=True)]
    size = like.untyped_storage().nbytes()
    host = torch.empty(size, dtype=torch.uint8, device="cpu")
    kind = api().ACL_MEMCPY_DEVICE_TO_HOST
    check(api().aclrtMemcpy(host.data_ptr(), size, uploaded.address, size, kind))
    return host.view(like.dtype).as_strided(like.shape, like.stride(), like.storage_offset())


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
