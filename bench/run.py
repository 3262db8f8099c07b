"""Finds the rows, races them, and reports."""

import ctypes
import importlib
import pkgutil
import re
import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import torch

import foothill
from foothill.capi import api, check

from . import cases, gpu
from .agreement import require_agreement
from .case import Case, Compiled
from .limits import measure_limits
from .ours import foothill_route, outputs_of
from .report import HEADER, Result, duration, table_row, write_json
from .timing import race, repeater


def find_cases(pattern: str, kind: str) -> list[Case]:
    found: list[Case] = []
    for module in pkgutil.iter_modules(cases.__path__, f"{cases.__name__}."):
        found += getattr(importlib.import_module(module.name), kind, list)()
    return [c for c in found if re.search(pattern, f"{c.operator} {c.label}", re.IGNORECASE)]


def with_targets_for(isa: str, case: Case) -> Case:
    """Without the instructions that a row's targets assume, the aim is to match the peers."""
    has_them = isa == "avx512bf16" or (isa == "avx512" and not case.needs_bf16)
    return case if has_them else replace(case, target=1, share_target=0)


def run_case(case: Case, limits: Mapping[str, float], rounds: int, quick: bool) -> Result:
    torch.manual_seed(0)
    workload = case.prepare()
    peers = {
        name: repeater(route)
        for name, route in workload.peers.items()
        if not (quick and isinstance(route, Compiled))
    }
    with ExitStack() as cleanup:
        if case.settings:
            cleanup.enter_context(foothill.settings(**case.settings))
        outputs = outputs_of(case.operator, workload.arguments)
        require_agreement(f"{case.operator} {case.label}", workload, peers, outputs)
        ours = foothill_route(case.operator, workload.arguments, cleanup)
        seconds, peer_seconds = race(ours.repeat, peers, rounds)
    share = workload.work / seconds / limits[workload.limit] if limits else 0
    return Result(
        case.operator,
        case.label,
        seconds,
        peer_seconds,
        case.target,
        workload.limit,
        share,
        case.share_target if limits else 0,
    )


def run(options: Namespace) -> int:
    on_gpu = options.device == "cuda"
    if on_gpu and not torch.cuda.is_available():
        print("skipped: PyTorch finds no NVIDIA GPU")
        return 0
    chosen = find_cases(options.k, "sweep" if options.sweep else "on_gpu" if on_gpu else "cases")
    if not chosen:
        print(f"No row matches {options.k!r}.", file=sys.stderr)
        return 2
    info = api().foothillInfo()
    check(api().foothillGetInfo(ctypes.byref(info)))
    isa, threads = info.isa.decode(), info.threads
    torch.set_num_threads(threads)
    if not on_gpu:
        chosen = [with_targets_for(isa, case) for case in chosen]
    rounds = 3 if options.quick else options.rounds
    if on_gpu:
        machine, name, measure = gpu.start(), "cuda", gpu.measure_limits
    else:
        machine, name = f"{isa} kernels, {threads} threads", isa
        measure = partial(measure_limits, isa, threads)
    title = f"{machine}, PyTorch {torch.__version__}"
    print(title)
    limits = {} if options.quick else measure(rounds)
    if limits:
        fp32, bf16, copy = (limits[kind] / 1e9 for kind in ("fp32", "bf16", "copy"))
        print(f"Limits: {fp32:.0f} GFLOP/s in FP32, {bf16:.0f} in BF16, {copy:.0f} GB/s of copy")

    print(f"\n{HEADER}")
    results = []
    with torch.inference_mode():
        for case in chosen:
            results.append(result := run_case(case, limits, rounds, options.quick))
            print(table_row(result), flush=True)
            if options.verbose:
                print(
                    *(f"    {n}: {duration(t)}" for n, t in result.peer_seconds.items()), sep="\n"
                )
    met = sum(result.meets_target for result in results)
    print(f"\n{met} of {len(results)} rows meet their targets.")

    if not options.quick:
        options.output.mkdir(parents=True, exist_ok=True)
        stem = options.output / (f"{name}-sweep" if options.sweep else name)
        write_json(stem.with_suffix(".json"), {"setting": title, "limits": limits}, results)
        print(f"Wrote {stem}.json")
    return 0
