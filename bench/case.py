"""What a benchmark row is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

DTYPE_LABELS = {torch.float32: "FP32", torch.bfloat16: "BF16", torch.float16: "FP16"}


@dataclass(frozen=True)
class Native:
    """A route that repeats itself in C, so that its time holds no Python."""

    repeat: Callable[[int], object]


@dataclass(frozen=True)
class Compiled:
    """A route through torch.compile, which `--quick` leaves out."""

    function: Callable[..., object]
    arguments: Sequence[object]


Route = Callable[[], object] | Native | Compiled


@dataclass(frozen=True)
class Workload:
    """One row's data: the operator's arguments, and every way that a peer can do the same job.

    `work` is in the unit of `limit`: FLOPs for "fp32" and "bf16", bytes moved for "copy".
    """

    arguments: Sequence[Any]
    peers: Mapping[str, Route]
    work: float = 0
    limit: str = "copy"


@dataclass(frozen=True)
class Case:
    """A row. `operator` has no `aclnn`; the targets are a ratio, and a share of the limit."""

    operator: str
    label: str
    prepare: Callable[[], Workload]
    target: float = 1.0
    share_target: float = 0.0
    settings: Mapping[str, int] | None = None
    needs_bf16: bool = False  # whether the targets assume AVX512-BF16


def random(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(shape).to(dtype)


def size_in_bytes(*tensors: torch.Tensor) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def dims(*sizes: int) -> str:
    return ",".join(map(str, sizes))


def has_onednn_kernel(dtype: torch.dtype) -> bool:
    query = f"_is_mkldnn_{DTYPE_LABELS[dtype].lower()}_supported"
    return dtype == torch.float32 or bool(getattr(torch.ops.mkldnn, query)())
