"""What each operator accepts."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from ._dtypes import DType
from .capi import api


@dataclass(frozen=True)
class TensorRule:
    read: bool
    written: bool
    optional: bool
    dtypes: tuple[DType, ...]
    ranks: range


@cache
def catalog() -> dict[str, tuple[TensorRule, ...]]:
    """Each operator, less its prefix, with a rule for each tensor or list in its prototype."""
    operators = api().declarations.operators
    return {name: tuple(map(_rule, entry["tensors"])) for name, entry in operators.items()}


def _rule(tensor: dict[str, Any]) -> TensorRule:
    lowest, highest = tensor["ranks"]
    dtypes, ranks = tuple(map(DType, tensor["dtypes"])), range(lowest, highest + 1)
    return TensorRule(tensor["read"], tensor["written"], tensor["optional"], dtypes, ranks)
