"""Times each operator's test record, grown large, against its reference in PyTorch."""

import re
import statistics
import sys
from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch

from foothill._runtime import info
from harness.memory import keep_freed_memory
from harness.records import all_records
from harness.workloads import dtype_to_time, workload_of

from .case import DTYPE_LABELS
from .ours import foothill_route
from .report import duration
from .timing import Repeater, race, repeater

WORST_ROWS = 10
HEADER = "| Operator | Case | Foothill | PyTorch | Ratio |\n|---|---|---:|---:|---:|"


def find_records(options: Namespace) -> list[tuple[Any, torch.dtype]]:
    """An in-place form runs its base's steps, and repeating it would drift from random data."""
    wanted = options.dtype and getattr(torch, options.dtype)
    return [
        (record, dtype)
        for record in all_records()
        if re.search(options.k, record.tested, re.IGNORECASE) and not record.is_in_place_form
        if (dtype := dtype_to_time(record, wanted))
    ]


def label(workload: Any, dtype: torch.dtype) -> str:
    return f"{DTYPE_LABELS.get(dtype, str(dtype).removeprefix('torch.'))} {workload.summary}"


def measure(workload: Any, rounds: int) -> tuple[float, float]:
    """Foothill's seconds and PyTorch's, once their results have been checked."""
    case = workload.case
    with case.placed() as (arguments, buffers), ExitStack() as cleanup:
        case.run(arguments)
        case.verify(buffers)
        peer = repeater(workload.peer(buffers))
        if case.has_data_dependent_shape:  # Each call needs a new descriptor for its output.
            ours = repeater(lambda: case.operator(**arguments))
        else:
            ours = foothill_route(case.operator.name, list(arguments.values()), cleanup).repeat
        peers = {str(n): partial(_on_threads, n, peer) for n in {1, info().threads}}
        seconds, peer_seconds = race(ours, peers, rounds)
    torch.set_num_threads(1)
    return seconds, min(peer_seconds.values())


def _on_threads(threads: int, repeat: Repeater, count: int) -> None:
    """One thread is a route too: OpenMP loses milliseconds a call if a core is taken from it."""
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    repeat(count)


def run(options: Namespace) -> int:
    chosen = find_records(options)
    if not chosen:
        print(f"No record matches {options.k!r}.", file=sys.stderr)
        return 2
    keep_freed_memory()  # A reference allocates its result, which must not cost it page faults.
    torch.set_num_threads(1)
    print(f"{info().isa.decode()} kernels, {info().threads} threads, PyTorch {torch.__version__}\n")
    print(HEADER)
    rows: list[tuple[float, str]] = []
    for record, dtype in chosen:
        try:
            workload = workload_of(record, dtype)
            ours, theirs = measure(workload, 3 if options.quick else options.rounds)
        except (AssertionError, RuntimeError, TypeError, ValueError) as error:
            reason = str(error).strip().rpartition("\n")[2]
            print(f"| {record.tested} | **failed**: {reason} | | | |", flush=True)
            continue
        cells = label(workload, dtype), duration(ours), duration(theirs), f"{theirs / ours:.2f}x"
        rows.append((theirs / ours, f"| {record.tested} | {' | '.join(cells)} |"))
        print(rows[-1][1], flush=True)

    if rows:
        mean = statistics.geometric_mean(ratio for ratio, _ in rows)
        wins = sum(ratio >= 1 for ratio, _ in rows)
        print(f"\nThe geometric mean is {mean:.2f}x; {wins} of {len(rows)} rows beat PyTorch.")
        print("The worst:\n", HEADER, *(row for _, row in sorted(rows)[:WORST_ROWS]), sep="\n")
    if failed := len(chosen) - len(rows):
        print(f"\n{failed} of {len(chosen)} records failed.")
    return 1 if failed else 0
