"""All-reduce of FP32 through torch_npu's hccl back end, against PyTorch's own gloo on CPU tensors.

make bench-all-reduce, or: foothill run torchrun --nproc-per-node 2 -m bench.all_reduce [LARGEST_MB]
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.distributed as dist

WORK, OUTPUT = "All-reduce on two ranks, against gloo", Path("build/bench/all-reduce.json")
BYTES_PER_SIZE = 512 << 20
FEWEST_CALLS, MOST_CALLS = 7, 300


def seconds_of(reduce: Callable[[], object]) -> float:
    start = time.perf_counter()
    reduce()
    return time.perf_counter() - start


def compare(size: int, gloo: dist.ProcessGroup) -> tuple[float, float]:
    """The median times of one call and its wait. The two take turns, and so meet the same noise."""
    data = torch.randn(size // 4)
    on_host, on_device = data.clone(), data.to("npu")

    def ours() -> None:
        dist.all_reduce(on_device)
        torch.accelerator.synchronize()

    def theirs() -> None:
        dist.all_reduce(on_host, group=gloo)

    def time_both() -> tuple[float, float]:
        on_device.copy_(data)  # or the sums would grow to infinity
        dist.barrier(gloo)
        seconds = seconds_of(ours)
        on_host.copy_(data)
        dist.barrier(gloo)
        return seconds, seconds_of(theirs)

    calls = max(FEWEST_CALLS, min(BYTES_PER_SIZE // size, MOST_CALLS))
    rounds = [time_both() for _ in range(calls)]
    return statistics.median(r[0] for r in rounds), statistics.median(r[1] for r in rounds)


def main(largest_megabytes: int = 256) -> None:
    os.environ.setdefault("GLOO_SOCKET_IFNAME", os.environ.get("HCCL_SOCKET_IFNAME", "lo"))
    torch.accelerator.set_device_index(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("hccl")
    gloo = dist.new_group(backend="gloo")
    assert isinstance(gloo, dist.ProcessGroup)
    lines = ["| Size | hccl, ms | gloo, ms | Speed |", "|---:|---:|---:|---:|"]
    size, ratios = 4 << 10, dict[str, float]()
    while size <= largest_megabytes << 20:
        ours, theirs = compare(size, gloo)
        name = f"{size >> 20} MB" if size >> 20 else f"{size >> 10} KB"
        ratios[name] = theirs / ours
        lines.append(f"| {name} | {ours * 1e3:.3f} | {theirs * 1e3:.3f} | {ratios[name]:.2f}x |")
        size *= 4
    if dist.get_rank() == 0:
        mean = statistics.geometric_mean(ratios.values())
        print(*lines, f"\nGeometric mean: {mean:.2f}x", sep="\n")
        rows = [{"operator": WORK, "label": name, "ratio": each} for name, each in ratios.items()]
        OUTPUT.parent.mkdir(parents=True, exist_ok=True)
        OUTPUT.write_text(json.dumps({"rows": rows}, indent=1))
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
