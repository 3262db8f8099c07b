"""Races the rows on this build against another build of Foothill."""

import ctypes
import mmap
import os
import re
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch

import foothill
from harness.workloads import workload_of

from . import records
from .builds import Build
from .case import Case
from .compiler import build_launches
from .ours import moved
from .paired import SLOWER, Comparison, Pair, compare, in_turns
from .report import duration
from .run import find_cases
from .timing import Repeater, seconds_each

LIBRARY = "lib64/libfoothill.so"
TINY_LAUNCH = "Add", "a tiny launch, as ggml makes it"
TURN_SECONDS = 0.003
SETTLE_SECONDS = 0.0005  # longer than the other build's threads spin
HUGE_PAGE = 2 << 20

Row = tuple[str, str, Sequence[Any]]


def copy_to_pages(cleanup: ExitStack, origin: int, size: int) -> int:
    """Memory like aclrtMalloc's that belongs to neither build, so that both can use the same."""
    pages = cleanup.enter_context(mmap.mmap(-1, size + 2 * HUGE_PAGE, mmap.MAP_PRIVATE))
    pages.madvise(mmap.MADV_HUGEPAGE if size >= HUGE_PAGE else mmap.MADV_NOHUGEPAGE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    address += -address % HUGE_PAGE
    ctypes.memmove(address, origin, size)
    return address


def turn(repeat: Repeater, count: int) -> float:
    time.sleep(SETTLE_SECONDS)
    if count > 1:
        repeat(count // 4 + 1)  # Wakes the threads.
    return seconds_each(repeat, count)


def race(builds: Sequence[Build], operator: str, arguments: Sequence[Any]) -> Comparison:
    def time_both(*in_order: Build) -> Pair:
        """Each pair has new threads, so that their placement favours neither build for long."""
        with ExitStack() as cleanup:
            routes = [build.route(operator, arguments, cleanup) for build in in_order]
            count = 1
            while sum(seconds_each(route, count) for route in routes) * count < TURN_SECONDS:
                count *= 2
            return in_turns(*(partial(turn, route, count) for route in routes))

    return compare(builds[0], builds[1], time_both)


def race_tiny_launch(toolkits: Sequence[Path]) -> Comparison:
    def seconds(program: Path, toolkit: Path) -> float:
        libraries = {"LD_LIBRARY_PATH": str(toolkit / "lib64")}  # It would override the rpath.
        return float(subprocess.check_output(program, env=os.environ | libraries)) / 1e9

    ours, theirs = (partial(seconds, build_launches(toolkit), toolkit) for toolkit in toolkits)
    return compare(ours, theirs, in_turns)


def case_rows(cases: Sequence[Case]) -> Iterator[Row]:
    for case in cases:
        torch.manual_seed(0)
        with ExitStack() as cleanup:
            copy = partial(copy_to_pages, cleanup)
            yield case.operator, case.label, [moved(a, copy) for a in case.prepare().arguments]


def record_rows(options: Namespace) -> Iterator[Row]:
    for record, dtype in records.find_records(options):
        workload = workload_of(record, dtype)
        if workload.case.has_data_dependent_shape:
            continue  # One call shrinks the output's descriptor, so it cannot be repeated.
        with ExitStack() as cleanup:
            addresses = {
                operand: copy_to_pages(cleanup, operand.before.ctypes.data, operand.before.size)
                for operand in workload.case.operands
            }
            yield record.tested, records.label(workload, dtype), workload.case.at(addresses)


def table_row(operator: str, label: str, result: Comparison) -> str:
    verdict = ["**slower**"] * (result.ratio > SLOWER) + ["in doubt"] * result.in_doubt
    times = f"{duration(result.ours)} | {duration(result.theirs)}"
    ratio = f"{result.ratio:.3f} | {result.low:.3f} to {result.high:.3f}"
    return f"| {operator} | {label} | {times} | {ratio} | {', '.join(verdict)} |"


def run(options: Namespace) -> int:
    toolkits = foothill.toolkit_path(), options.against.expanduser().resolve()
    if not (toolkits[1] / LIBRARY).is_file():
        print(f"{toolkits[1]} is not a toolkit: it has no {LIBRARY}.", file=sys.stderr)
        return 2
    torch.set_num_threads(1)  # It only makes the data, and its threads would spin afterwards.
    builds = [Build(toolkit / LIBRARY) for toolkit in toolkits]
    kind = "sweep" if options.sweep else "cases"
    rows = record_rows(options) if options.records else case_rows(find_cases(options.k, kind))
    print(f"{toolkits[0]} against {toolkits[1]}\n")
    print("| Operator | Case | This build | The other | Ratio of times | 99% interval | |")
    print("|---|---|---:|---:|---:|---|---|")
    results: list[tuple[str, str, Comparison]] = []
    failures: list[str] = []

    def report(operator: str, label: str, measure: Callable[[], Comparison]) -> None:
        try:
            results.append((operator, label, measure()))
            print(table_row(*results[-1]), flush=True)
        except foothill.AclError as error:
            failures.append(operator)
            print(f"| {operator} | {label} | | | | | **failed**: {error} |", flush=True)

    if re.search(options.k, " ".join(TINY_LAUNCH), re.IGNORECASE):
        report(*TINY_LAUNCH, partial(race_tiny_launch, toolkits))
    for operator, label, arguments in rows:
        if builds[1].has(operator):
            report(operator, label, partial(race, builds, operator, arguments))
        else:
            print(f"| {operator} | {label} | | absent | | | |")
    if not results:
        print(f"No row that matches {options.k!r} ran on both builds.", file=sys.stderr)
        return 2

    slower = [row for row in results if row[2].ratio > SLOWER]
    mean = statistics.geometric_mean(result.ratio for _, _, result in results)
    print(f"\nThe geometric mean of the ratios is {mean:.3f}.")
    print(f"{len(slower)} of {len(results)} rows are over {SLOWER - 1:.0%} slower.")
    for row in slower:
        print(table_row(*row))
    return 1 if slower or failures else 0
