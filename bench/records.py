"""Times each operator's test record, grown large, against its reference in PyTorch."""

import re
import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

from foothill._runtime import info
from harness.memory import keep_freed_memory
from harness.records import all_records
from harness.workloads import NoPeerError, dtype_to_time, workload_of

from .case import DTYPE_LABELS
from .ours import foothill_route
from .report import Result, duration, write_json
from .timing import Repeater, race, repeater

WORST_ROWS = 10
HEADER = "| Operator | Case | Foothill | PyTorch | Ratio |\n|---|---|---:|---:|---:|"
# A reference of several kernels may not be PyTorch's fastest route, so those rows are kept apart.
DIRECT, COMPOSED = "Records, against one PyTorch kernel", "Records, against several"


def find_records(options: Namespace) -> list[tuple[Any, torch.dtype]]:
    """An in-place form runs its base's steps, and repeating it would drift from random data."""
    wanted = options.dtype and getattr(torch, options.dtype)
    chosen = [
        (record, dtype)
        for record in all_records()
        if re.search(options.k, record.tested, re.IGNORECASE) and not record.is_in_place_form
        if (dtype := dtype_to_time(record, wanted))
    ]
    return chosen or sys.exit(f"No record matches {options.k!r}.")


def label(workload: Any, dtype: torch.dtype) -> str:
    return f"{DTYPE_LABELS.get(dtype, str(dtype).removeprefix('torch.'))} {workload.summary}"


@contextmanager
def noting_failure(name: str, failed: list[str]) -> Iterator[None]:
    """Prints a row that says why there is no figure, and lets the run go on."""
    try:
        yield
    except NoPeerError as reason:
        print(f"| {name} | not timed: {reason} |", flush=True)
    except Exception as error:
        failed.append(name)
        reason_text = str(error).strip().rpartition("\n")[2]
        print(f"| {name} | **failed**: {type(error).__name__}: {reason_text} |", flush=True)


def our_route(case: Any, arguments: dict[str, Any], cleanup: ExitStack) -> Repeater:
    if case.has_data_dependent_shape:  # Each call needs a new descriptor for its output.
        return repeater(lambda: case.operator(**arguments))
    return foothill_route(case.operator.name, list(arguments.values()), cleanup).repeat


def measure(record: Any, dtype: torch.dtype, rounds: int) -> Result:
    workload = workload_of(record, dtype)
    with workload.case.placed() as (arguments, buffers), ExitStack() as cleanup:
        workload.case.run(arguments)
        peer = workload.peer(buffers)
        cleanup.callback(torch.set_num_threads, 1)
        peers = {
            f"{threads} threads": partial(_on_threads, threads, repeater(peer.run))
            for threads in sorted({1, info().threads})
        }
        ours = our_route(workload.case, arguments, cleanup)
        seconds, peer_seconds = race(ours, peers, rounds, brisk=True)
    kind = DIRECT if peer.kernels == 1 else COMPOSED
    return Result(kind, f"{record.tested} {label(workload, dtype)}", seconds, peer_seconds)


def _on_threads(threads: int, repeat: Repeater, count: int) -> None:
    """One thread is a route too: OpenMP loses milliseconds a call if a core is taken from it."""
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    repeat(count)


def _row(result: Result) -> str:
    name, _, case = result.label.partition(" ")
    theirs = duration(result.peer_seconds[result.best_peer])
    theirs += " (several kernels)" if result.operator == COMPOSED else ""
    return f"| {name} | {case} | {duration(result.seconds)} | {theirs} | {result.ratio:.2f}x |"


def _summarise(results: list[Result]) -> None:
    for kind in (DIRECT, COMPOSED):
        if ratios := [result.ratio for result in results if result.operator == kind]:
            mean, wins = statistics.geometric_mean(ratios), sum(ratio >= 1 for ratio in ratios)
            print(f"\n{kind}: the geometric mean is {mean:.2f}x; {wins} of {len(ratios)} rows win.")
    worst = sorted(results, key=lambda result: result.ratio)[:WORST_ROWS]
    print("\nThe worst:\n", HEADER, *map(_row, worst), sep="\n")


def run(options: Namespace) -> int:
    chosen = find_records(options)
    keep_freed_memory()  # A reference allocates its result, which must not cost it page faults.
    torch.set_num_threads(1)
    isa = info().isa.decode()
    title = f"{isa} kernels, {info().threads} threads, PyTorch {torch.__version__}"
    print(f"{title}\n\n{HEADER}")
    results: list[Result] = []
    failed: list[str] = []
    for record, dtype in chosen:
        with noting_failure(record.tested, failed):
            results.append(measure(record, dtype, options.rounds))
            print(_row(results[-1]), flush=True)
    _summarise(results)
    print(f"\n{len(results)} of {len(chosen)} records were timed, and {len(failed)} failed.")
    if not options.quick:
        options.output.mkdir(parents=True, exist_ok=True)
        path = options.output / f"{isa}-records.json"
        write_json(path, {"setting": title}, results)
        print(f"Wrote {path}")
    return 1 if failed else 0
