"""python -m bench.models, under `foothill run`: whole models beside PyTorch's CPU back end."""

import argparse
import json
import multiprocessing
import os
import re
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..machine import warning_if_busy
from ..report import duration
from ..timing import Repeater, race
from . import prepare_process, worker
from .jobs import JOBS, Job, Setting

_DTYPES = {"FP32": torch.float32, "BF16": torch.bfloat16}
# How far a route's output may lie from eager PyTorch's. Dropout and GELU's form account for most.
_AGREEMENT = {"FP32": 0.02, "BF16": 0.1}
_SIDES: dict[str, ProcessPoolExecutor] = {}


@dataclass(frozen=True)
class Row:
    model: str
    size: str
    dtype: str
    seconds: float
    eager: float  # PyTorch's time over Foothill's
    compiled: float | None
    memory: float | None  # Foothill's peak over PyTorch's


def _start(device: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepare_process, (device,))


def _call(function: Callable[..., Any], job: Job, setting: Setting) -> Any:
    return _SIDES[setting.device].submit(function, JOBS.index(job), setting).result()


def _repeater(setting: Setting) -> Repeater:
    return lambda count: _SIDES[setting.device].submit(worker.repeat, setting, count).result()


def _memory_ratio(job: Job) -> float:
    ours, theirs = (_call(worker.peak_memory, job, Setting(d, torch.float32)) for d in _SIDES)
    return float(ours / theirs)


def _time(job: Job, label: str, memory: float | None, options: argparse.Namespace) -> Row:
    dtype = _DTYPES[label]
    settings = {"eager": Setting("cpu", dtype), "Foothill": Setting("npu", dtype)}
    if job.convolves:
        settings["eager, channels last"] = Setting("cpu", dtype, channels_last=True)
    if label == "FP32" and not options.quick:
        settings["compiled"] = Setting("cpu", dtype, compiled=True, channels_last=job.convolves)
    for side in _SIDES.values():
        side.submit(worker.clear).result()
    outputs = {name: torch.tensor(_call(worker.prepare, job, s)) for name, s in settings.items()}
    for name, output in outputs.items():
        if not (output - outputs["eager"]).norm() <= _AGREEMENT[label] * outputs["eager"].norm():
            sys.exit(f"{job.name} in {label}: the output of {name} is not PyTorch's")

    peers = {name: _repeater(setting) for name, setting in settings.items()}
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
    parser.add_argument("--quick", action="store_true", help="no torch.compile or memory")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each route gets")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), metavar="DIR")
    options = parser.parse_args()
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    _SIDES.update({device: _start(device) for device in ("npu", "cpu")})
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
    options.output.mkdir(parents=True, exist_ok=True)
    listed = [
        {"operator": f"Models, {row.dtype}, against {peer}", "label": row.model, "ratio": ratio}
        for peer in ("eager", "compiled")
        for row in rows
        if (ratio := getattr(row, peer))
    ]
    (options.output / "models.json").write_text(json.dumps({"rows": listed}, indent=1))


with warning_if_busy():
    main()
    for side in _SIDES.values():
        side.shutdown()
