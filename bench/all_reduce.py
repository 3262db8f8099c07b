"""All-reduce of FP32 through torch_npu's hccl back end, against PyTorch's own gloo on CPU tensors.

make bench-all-reduce, or: foothill run torchrun --nproc-per-node 2 -m bench.all_reduce [LARGEST_MB]
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torch.distributed as dist

BYTES_PER_SIZE = 512 << 20
FEWEST_CALLS, MOST_CALLS = 7, 300


def seconds_of(reduce: Callable[[], object]) -> float:
    start = time.perf_counter()
    reduce()
    return time.perf_counter() - start


def compare(size: int, gloo: dist.ProcessGroup) -> tuple[float, float]:
    """The median times of one call and its wait. The two take turns, and so meet the same noise."""
    on_host = torch.zeros(size // 4)
    on_device = on_host.to("npu")

    def ours() -> None:
        dist.all_reduce(on_device)
        torch.accelerator.synchronize()

    def theirs() -> None:
        dist.all_reduce(on_host, group=gloo)

    calls = max(FEWEST_CALLS, min(BYTES_PER_SIZE // size, MOST_CALLS))
    rounds = [(seconds_of(ours), seconds_of(theirs)) for _ in range(calls)]
    return statistics.median(r[0] for r in rounds), statistics.median(r[1] for r in rounds)


def main(largest_megabytes: int = 256) -> None:
    os.environ.setdefault("GLOO_SOCKET_IFNAME", os.environ.get("HCCL_SOCKET_IFNAME", "lo"))
    torch.accelerator.set_device_index(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("hccl")
    gloo = dist.new_group(backend="gloo")
    assert isinstance(gloo, dist.ProcessGroup)
    lines = ["| Size | hccl, ms | gloo, ms | Speed |", "|---:|---:|---:|---:|"]
    size, ratios = 4 << 10, []
    while size <= largest_megabytes << 20:
        ours, theirs = compare(size, gloo)
        ratios.append(theirs / ours)
        name = f"{size >> 20} MB" if size >> 20 else f"{size >> 10} KB"
        lines.append(f"| {name} | {ours * 1e3:.3f} | {theirs * 1e3:.3f} | {ratios[-1]:.2f}x |")
        size *= 4
    if dist.get_rank() == 0:
        print(*lines, f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x", sep="\n")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
