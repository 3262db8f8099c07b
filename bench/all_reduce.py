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

ROUNDS = 7
BYTES_PER_ROUND = 16 << 20
MOST_CALLS_PER_ROUND = 100


def seconds_per_call(reduce: Callable[[], object], calls: int) -> float:
    reduce()  # which lines the ranks up
    start = time.perf_counter()
    for _ in range(calls):
        reduce()
    return (time.perf_counter() - start) / calls


def compare(size: int, gloo: dist.ProcessGroup) -> tuple[float, float]:
    """Each call is waited for. The two take turns, so that they meet the same noise."""
    on_host = torch.zeros(size // 4)
    on_device = on_host.to("npu")

    def ours() -> None:
        dist.all_reduce(on_device)
        torch.accelerator.synchronize()

    def theirs() -> None:
        dist.all_reduce(on_host, group=gloo)

    calls = max(1, min(BYTES_PER_ROUND // size, MOST_CALLS_PER_ROUND))
    rounds = [[seconds_per_call(side, calls) for side in (ours, theirs)] for _ in range(ROUNDS)]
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
