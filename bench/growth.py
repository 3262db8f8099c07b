"""Runs each operator's test record at two sizes, to find time or memory that outgrows the job."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch

import foothill
from harness.workloads import NoPeerError, tenfold

from .machine import MemoryGrowth
from .records import find_records, label, noting_failure, our_route
from .report import duration
from .timing import BRISK_PEER, Repeater, repeater, sample

HEADER = (
    "| Operator | Larger case | Time | Growth in bytes | In time | Extra memory | Verdict |\n"
    "|---|---|---:|---:|---:|---:|---|"
)
# The larger size leaves the caches that the smaller fits.
TOLERABLE_SLOWDOWN = 3
# A neighbour that takes the shared cache for a moment slows only the larger size.
ATTEMPTS = 3
# Extra memory may be this multiple of the operands' bytes, beside each thread's scratch memory.
TOLERABLE_MEMORY, SCRATCH_BYTES = 8, 18 << 20


@dataclass(frozen=True)
class Cost:
    seconds: float
    extra_bytes: int


def _best(repeat: Repeater, rounds: int) -> float:
    return min(sample(repeat, BRISK_PEER) for _ in range(rounds))


def _cost(workload: Any, rounds: int) -> Cost:
    # The runtime restarts here, so that no stream still holds the memory of earlier temporaries.
    with (
        foothill.settings(num_threads=1),
        workload.case.placed() as (arguments, _),
        ExitStack() as cleanup,
    ):
        route = our_route(workload.case, arguments, cleanup)
        memory = MemoryGrowth()
        return Cost(_best(route, rounds), memory.peak())


def _peer_seconds(workload: Any, rounds: int) -> float:
    with workload.case.placed() as (arguments, buffers):
        workload.case.run(arguments)
        return _best(repeater(workload.peer(buffers).run), rounds)


def _verdict(small: Any, large: Any, slowdown: float, extra_bytes: int, rounds: int) -> str:
    """A product or a sort outgrows its operands; PyTorch's time then shows how the job grows."""
    if extra_bytes > TOLERABLE_MEMORY * large.size_in_bytes + SCRATCH_BYTES:
        return "**memory**"
    if slowdown <= TOLERABLE_SLOWDOWN * large.size_in_bytes / small.size_in_bytes:
        return ""
    job = _peer_seconds(large, rounds) / _peer_seconds(small, rounds)
    return f"{'**time**; ' if slowdown > 2 * job else ''}PyTorch's time grows {job:.0f}x"


def _outgrows(record: Any, dtype: torch.dtype, rounds: int) -> bool:
    if not (workloads := tenfold(record, dtype)):
        raise NoPeerError("no sample has a size to grow")
    small, large = workloads
    for _ in range(ATTEMPTS):
        before, after = _cost(small, rounds), _cost(large, rounds)
        slowdown = after.seconds / before.seconds
        verdict = _verdict(small, large, slowdown, after.extra_bytes, rounds)
        if not verdict.startswith("**time"):
            break
    cells = (
        record.tested,
        label(large, dtype),
        duration(after.seconds),
        f"{large.size_in_bytes / small.size_in_bytes:.1f}x",
        f"{slowdown:.1f}x",
        f"{after.extra_bytes / 2**20:.0f} MiB",
        verdict,
    )
    print(f"| {' | '.join(cells)} |", flush=True)
    return verdict.startswith("**")


def run(options: Namespace) -> int:
    chosen = find_records(options)
    torch.set_num_threads(1)
    print(HEADER)
    failed: list[str] = []
    for record, dtype in chosen:
        with noting_failure(record.tested, failed):
            if _outgrows(record, dtype, options.rounds):
                failed.append(record.tested)
    print(f"\n{len(failed)} of {len(chosen)} records failed or outgrew their jobs.", *failed)
    return 1 if failed else 0
