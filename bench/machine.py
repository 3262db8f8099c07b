"""What the system knows: this process's memory, and whether others share the machine."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TOLERABLE_CORES = 0.1


def _status_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


class MemoryGrowth:
    """How far resident memory has risen since this was made."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
        self._before = _status_bytes("VmRSS")

    def peak(self) -> int:
        return _status_bytes("VmHWM") - self._before


def _others_seconds() -> float:
    ticks = [int(count) for count in Path("/proc/stat").read_text().split()[1:9]]
    user, nice, system, _idle, _waiting, _irq, _soft_irq, stolen = ticks
    return (user + nice + system + stolen) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


@contextmanager
def warning_if_busy() -> Iterator[None]:
    others, begin = _others_seconds(), os.times().elapsed
    yield
    cores = (_others_seconds() - others) / max(os.times().elapsed - begin, 1)
    if cores > _TOLERABLE_CORES:
        print(f"\nOther work took {cores:.1f} cores on average. Run this again on an idle machine.")
