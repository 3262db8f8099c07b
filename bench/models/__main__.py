"""python -m bench.models, under `foothill run`: whole models beside PyTorch's CPU back end."""

import argparse
import copy
import json
import multiprocessing
import re
import statistics
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from ..machine import warning_if_busy
from ..report import duration
from ..timing import Repeater, race
from .jobs import JOBS, Job, Setting, Step

_DTYPES = {"FP32": torch.float32, "BF16": torch.bfloat16}
# How far a route's output may lie from eager PyTorch's. Dropout and GELU's form account for most.
_AGREEMENT = {"FP32": 0.02, "BF16": 0.1}


@dataclass(frozen=True)
class Row:
    model: str
    size: str
    dtype: str
    seconds: float
    eager: float  # PyTorch's time over Foothill's
    compiled: float | None
    memory: float | None  # Foothill's peak over PyTorch's


def _repeater(step: Step) -> Repeater:
    return lambda count: [step().flatten()[0].item() for _ in range(count)]


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def _grown_by(job_index: int, setting: Setting) -> int:
    before, job = _kilobytes("VmRSS"), JOBS[job_index]
    with torch.device(setting.device):
        model = job.model()
    _repeater(job.prepare(model, setting))(3)
    return _kilobytes("VmHWM") - before


def _memory_ratio(job: Job) -> float:
    """Each in a process of its own, forked before this one has started any threads."""
    peaks = []
    for device in ("npu", "cpu"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            peaks.append(pool.submit(_grown_by, JOBS.index(job), Setting(device, torch.float32)))
    return peaks[0].result() / peaks[1].result()


def _time(job: Job, label: str, memory: float | None, options: argparse.Namespace) -> Row:
    dtype = _DTYPES[label]
    settings = {"eager": Setting("cpu", dtype), "Foothill": Setting("npu", dtype)}
    if job.convolves:
        settings["eager, channels last"] = Setting("cpu", dtype, channels_last=True)
    if label == "FP32" and not options.quick:
        settings["compiled"] = Setting("cpu", dtype, compiled=True, channels_last=job.convolves)
    torch.manual_seed(0)
    torch.compiler.reset()
    model = job.model()
    steps = {name: job.prepare(copy.deepcopy(model), s) for name, s in settings.items()}
    expected, *outputs = (step().cpu().double() for step in steps.values())
    for name, output in zip(list(steps)[1:], outputs, strict=True):
        if not (output - expected).norm() <= _AGREEMENT[label] * expected.norm():
            sys.exit(f"{job.name} in {label}: the output of {name} is not PyTorch's")

    peers = {name: _repeater(step) for name, step in steps.items()}
    seconds, times = race(peers.pop("Foothill"), peers, options.rounds)
    compiled = times.pop("compiled", None)
    eager = min(times.values()) / seconds
    return Row(job.name, job.size, label, seconds, eager, compiled and compiled / seconds, memory)


def _ratio(value: float | None) -> str:
    return f"{value:.2f}x" if value else ""


def _mean(values: list[float | None]) -> str:
    return _ratio(statistics.geometric_mean(filter(None, values)) if any(values) else None)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.models", description=__doc__)
    parser.add_argument("-k", default="", metavar="REGEX", help="only the models that match")
    parser.add_argument("--dtype", choices=_DTYPES, help="only this one")
    parser.add_argument("--quick", action="store_true", help="no torch.compile, memory or files")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each route gets")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), metavar="DIR")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    jobs = [job for job in JOBS if re.search(options.k, job.name, re.IGNORECASE)]
    memory = {} if options.quick else {(job.name, "FP32"): _memory_ratio(job) for job in jobs}

    print(f"{torch.get_num_threads()} threads, PyTorch {torch.__version__}\n")
    print("| Model | Size | Type | Foothill | Against eager | Against compiled | Peak memory |")
    print("|---|---|---|---:|---:|---:|---:|")
    rows: list[Row] = []
    for label in [options.dtype] if options.dtype else _DTYPES:
        for job in jobs:
            rows.append(row := _time(job, label, memory.get((job.name, label)), options))
            ratios = " | ".join(map(_ratio, (row.eager, row.compiled, row.memory)))
            print(f"| {row.model} | {row.size} | {label} | {duration(row.seconds)} | {ratios} |")
        these = rows[-len(jobs) :]
        means = (_mean([getattr(r, key) for r in these]) for key in ("eager", "compiled", "memory"))
        print(f"| **Geometric mean** | | {label} | | {' | '.join(means)} |")
    if not options.quick:
        options.output.mkdir(parents=True, exist_ok=True)
        listed = [
            {"operator": f"Models, {row.dtype}, against {peer}", "label": row.model, "ratio": ratio}
            for peer in ("eager", "compiled")
            for row in rows
            if (ratio := getattr(row, peer))
        ]
        (options.output / "models.json").write_text(json.dumps({"rows": listed}, indent=1))


if __name__ == "__main__":
    with warning_if_busy():
        main()
