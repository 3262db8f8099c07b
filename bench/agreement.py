"""Checks that each of a peer's routes does the job that Foothill does, before it is timed."""

from collections.abc import Mapping
from typing import Any

import torch

from .case import Workload
from .timing import Repeater

# Of the result's norm: enough for a sum in BF16, and far too little for another result.
_TOLERANCE = 0.03


def require_agreement(
    label: str, workload: Workload, peers: Mapping[str, Repeater], outputs: Mapping[int, Any]
) -> None:
    """`outputs` holds Foothill's results, by their place among the workload's arguments.

    A route returns a result, or writes it where the first output's argument lies. That starts as it
    did for Foothill, so a route that adds to it is right too.
    """
    ours = [_flat(value) for value in outputs.values()]
    given = workload.arguments[min(outputs)]
    members = given if isinstance(given, list) else [given]
    initial = [member.clone() for member in members]
    for name, repeat in peers.items():
        returned = repeat(1)
        found = [given, returned, *(returned if isinstance(returned, tuple | list) else [])]
        if not any(_agrees(_flat(theirs), mine) for theirs in found for mine in ours):
            raise SystemExit(f"{label}: the result of {name} is not Foothill's")
        for member, value in zip(members, initial, strict=True):
            member.copy_(value)


def _flat(value: object) -> torch.Tensor:
    members = value if isinstance(value, tuple | list) else [value]
    tensors = [t.detach().cpu().float().flatten() for t in members if isinstance(t, torch.Tensor)]
    return torch.cat([*tensors, torch.empty(0, device="cpu")])


def _agrees(theirs: torch.Tensor, ours: torch.Tensor) -> bool:
    return theirs.shape == ours.shape and bool((theirs - ours).norm() <= _TOLERANCE * ours.norm())
