"""Starts the runtime when it is first needed, and restarts it when the settings change."""

import atexit
import ctypes
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .capi import api, check

_SETTINGS = (
    "async",
    "check",
    "cuda_fp8_cores",
    "lower",
    "device",
    "device_count",
    "device_memory",
    "isa",
    "lstm_gates",
    "num_threads",
    "soc",
)

_lock = threading.Lock()
_started = False
_idle_streams: list[ctypes.c_void_p] = []

# A child process cannot use its parent's streams.
os.register_at_fork(after_in_child=_idle_streams.clear)


def start() -> None:
    """Initialises the runtime, and gives this thread a device if it has none."""
    global _started
    with _lock:
        if not _started:
            status = api().foothillInit()
            check(0 if status == api().ACL_ERROR_REPEAT_INITIALIZE else status)
            _started = True
    if api().aclrtGetDevice(ctypes.byref(ctypes.c_int32())) != 0:
        check(api().aclrtSetDevice(0))


def info() -> Any:
    """The foothillInfo structure: what the settings came to."""
    start()
    result = api().foothillInfo()
    check(api().foothillGetInfo(result))
    return result


@atexit.register
def _destroy_idle_streams() -> None:
    while _idle_streams:
        check(api().aclrtDestroyStream(_idle_streams.pop()))


def _stop() -> None:
    global _started
    with _lock:
        _destroy_idle_streams()
        if _started:
            _started = False
            check(api().aclFinalize())


@contextmanager
def borrowed_stream() -> Iterator[ctypes.c_void_p]:
    """A stream that no other thread is using, so that a fault reaches the call that caused it."""
    try:
        stream = _idle_streams.pop()
    except IndexError:
        stream = ctypes.c_void_p()
        check(api().aclrtCreateStream(ctypes.byref(stream)))
    try:
        yield stream
    finally:
        _idle_streams.append(stream)


@contextmanager
def settings(**values: str | int | None) -> Iterator[None]:
    """Runs a block under other settings: `soc="Ascend310P3"` sets FOOTHILL_SOC, and None unsets.

    Settings belong to the process. The runtime restarts on entry and on exit, so no other thread
    may be in a call at those moments.
    """
    if unknown := [name for name in values if name not in _SETTINGS]:
        raise TypeError(f"there is no setting {unknown[0]!r}; choose from {', '.join(_SETTINGS)}")
    wanted = {f"FOOTHILL_{name.upper()}": value for name, value in values.items()}
    previous = {variable: os.environ.get(variable) for variable in wanted}
    try:
        _restart_with(wanted)
        start()
        yield
    finally:
        _restart_with(previous)


def _restart_with(variables: Mapping[str, str | int | None]) -> None:
    _stop()
    for variable, value in variables.items():
        if value is None:
            os.environ.pop(variable, None)
        else:
            os.environ[variable] = str(value)
