"""python -m bench.scaling: time against threads and size, memory beyond the operands, idle CPU."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import foothill

from .case import Workload
from .cases.indexing import cache_update, masked, points, select
from .cases.lstm import lstm_cell
from .cases.products import BF16, FP16, FP32, addbmm, quantised
from .machine import MemoryGrowth
from .ours import foothill_route
from .report import duration
from .timing import sample

ROUNDS = 15

LARGE_PRODUCTS: Mapping[str, Callable[[], Workload]] = {
    "Addbmm FP32 4,1024,1024,1024": partial(addbmm, 4, 1024, 1024, 1024, FP32),
    "Addbmm BF16 4,1024,1024,1024": partial(addbmm, 4, 1024, 1024, 1024, BF16),
    "Addbmm FP16 4,1024,1024,1024": partial(addbmm, 4, 1024, 1024, 1024, FP16),
    "TransposeQuantBatchMatMul 512,8,1024,1024": partial(quantised, 512, 8, 1024, 1024),
}

# Each at `x` times its size.
GROWING: Mapping[str, Callable[[int], Workload]] = {
    "Addbmm FP32 4,1024x,1024,1024": lambda x: addbmm(4, 1024 * x, 1024, 1024, FP32),
    "Addbmm BF16 4,1024,1024,1024x": lambda x: addbmm(4, 1024, 1024, 1024 * x, BF16),
    "Addbmm FP16 4x,1024,1024,1024": lambda x: addbmm(4 * x, 1024, 1024, 1024, FP16),
    "TransposeQuantBatchMatMul 512,8x,1024,1024": lambda x: quantised(512, 8 * x, 1024, 1024),
    "ThnnFusedLstmCell FP32 1024x,2048": lambda x: lstm_cell(1024 * x, 2048, FP32),
    "Index 8192x rows": lambda x: select(8192 * x, 0, 50000, 1024),
    "Index 2^20x points": lambda x: points(x << 20, 2048),
    "Index mask of 2^22x": lambda x: masked(round(2048 * x**0.5), 0.5),
    "ScatterList 32x caches, 256 tokens": lambda x: cache_update(256, 32 * x),
}


def measure(row: str, workload: Workload, threads: int, rounds: int = 1) -> tuple[float, float]:
    """The time of a call, and how far the calls raise the process's resident memory, in MiB."""
    with foothill.settings(num_threads=threads), ExitStack() as cleanup:
        route = foothill_route(row.split()[0], workload.arguments, cleanup)
        memory = MemoryGrowth()
        seconds = min(sample(route.repeat) for _ in range(rounds))
        return seconds, memory.peak() / 2**20


def main() -> None:
    print("| Case | x = 1 | x = 10 | Growth | Extra memory |\n|---|---:|---:|---:|---:|")
    for row, prepare in GROWING.items():
        # A new thread starts with no scratch memory, so what it touches is counted.
        with ThreadPoolExecutor(1) as thread:
            large, memory = thread.submit(measure, row, prepare(10), 2, ROUNDS).result()
        small, _ = measure(row, prepare(1), 2, ROUNDS)
        times = f"{duration(small)} | {duration(large)}"
        print(
            f"| {row} | {times} | {large / small:.1f}x | {memory:.0f} MiB |",
            flush=True,
        )

    print("\n| Case | 1 thread | 2 threads | Gain |\n|---|---:|---:|---:|")
    for row, make in LARGE_PRODUCTS.items():
        workload = make()
        turns = [[measure(row, workload, threads)[0] for threads in (1, 2)] for _ in range(ROUNDS)]
        one, two = map(min, zip(*turns, strict=True))
        print(f"| {row} | {duration(one)} | {duration(two)} | {one / two:.2f}x |", flush=True)

    with ExitStack() as cleanup:
        foothill_route("Addbmm", addbmm(1, 512, 512, 512, FP32).arguments, cleanup).repeat(1)
        time.sleep(0.1)
        before = time.process_time()
        time.sleep(1)
        print(f"\nCPU time in one idle second: {duration(time.process_time() - before)}")


if __name__ == "__main__":
    main()
