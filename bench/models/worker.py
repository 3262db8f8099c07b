"""What runs in each side's own process."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from ..heap import keep_freed_memory
from .jobs import JOBS, Setting, Step

_steps: dict[Setting, Step] = {}


def clear() -> None:
    _steps.clear()
    torch.compiler.reset()


def prepare(job: int, setting: Setting) -> list[float]:
    """Returns a part of the first step's result."""
    keep_freed_memory()
    torch.manual_seed(0)
    step = _steps[setting] = JOBS[job].prepare(JOBS[job].model(), setting)
    return step().flatten()[-100_000:].tolist()


def repeat(setting: Setting, count: int) -> None:
    for _ in range(count):
        _steps[setting]().flatten()[0].item()


def peak_memory(job: int, setting: Setting) -> int:
    """Call it before anything else: it forks, so that each job starts from the same state."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(_growth, job, setting).result()


def _growth(job: int, setting: Setting) -> int:
    before = _kilobytes("VmRSS")
    with torch.device(setting.device):
        model = JOBS[job].model()
    _steps[setting] = JOBS[job].prepare(model, setting)
    repeat(setting, 3)
    return _kilobytes("VmHWM") - before


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])
