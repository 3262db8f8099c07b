"""Notices when other processes share the machine, which spoils timings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TOLERABLE_CORES = 0.1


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
